"""Logging in: as a member, with a second factor, as a guest, or with the tokens of an earlier login."""

import contextlib
import secrets
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from voice_npc.errors import InputError, TransportError
from voice_npc.settings import Settings
from voice_npc.transports.rp1.discovery import is_local
from voice_npc.transports.rp1.link import Link, Refused
from voice_npc.transports.rp1.wire import Fields
from voice_npc.transports.rp1.wire.structures import ANY_DOOR, GRANTED_DOOR, GUEST_CONTACT, RESUME_DOOR, TRUST_DOOR

AskCode = Callable[[str], Awaitable[str]]
"""Shows a question and returns the one-time code; or "done", once a confirmation link has been followed."""

ANONYMOUS = "anonymous"
"""As an address in a local world: an account that is made up, whatever the settings hold."""

_MAX_ROUNDS = 8
_MAX_CODES = 3
_NO_TRUST_TOKEN = "X"
_NOT_A_BROWSER = dict.fromkeys(("bBrowser_Brand", "bSystem_Brand", "bSystem_Product", "bSystem_Type"), 255)


class LoginRefused(TransportError):
    """Trying again cannot help, and might lock the account."""


@dataclass(frozen=True)
class Account:
    email: str
    password: str = field(repr=False)
    avatar: str | None = None
    """Which of its personas, by name or number. By default, RP1's default."""
    alias: str | None = None
    """The name to take, for an account that has none of its own."""
    ask_code: AskCode | None = field(default=None, repr=False, compare=False)

    def __post_init__(self) -> None:
        if len(self.email.strip()) > 64 or max(self.email, default="") > "\xff":
            raise InputError("RP1 takes an e-mail address of at most 64 Latin characters.")

    @classmethod
    def made_up(cls, name: str) -> "Account":
        """For a local world, which admits anyone."""
        return cls(
            f"{name.encode('ascii', 'ignore').decode()[:19]}@{secrets.token_hex(4)}.invalid", "local", None, name
        )

    @classmethod
    def guest(cls, name: str) -> "Account":
        return cls(GUEST_CONTACT, GUEST_CONTACT, None, name)

    @property
    def is_guest(self) -> bool:
        return self.email == GUEST_CONTACT


@dataclass
class Tokens:
    device: str = field(default="", repr=False)
    trust: str = field(default="", repr=False)
    """Shows that this device has passed the second factor."""
    resume: str = field(default="", repr=False)
    """Logs in without the password, until a logout."""


def is_guest_address(email: str | None) -> bool:
    return (email or "").strip().lower() in ("guest", GUEST_CONTACT)


def choose_account(
    url: str,
    name: str,
    settings: Settings,
    email: str | None,
    password: str | None,
    avatar: str | None = None,
    ask_code: AskCode | None = None,
) -> Account:
    email = email or settings.rp1_email
    password = password or (settings.rp1_password.get_secret_value() if settings.rp1_password else None)
    if is_guest_address(email):
        return Account.guest(name)
    if email and password and email != ANONYMOUS:
        is_own = email.lower() == (settings.rp1_email or email).lower()  # another account has other avatars
        return Account(email, password, avatar or (settings.rp1_avatar if is_own else None), ask_code=ask_code)
    if is_local(url):
        return Account.made_up(name)
    raise InputError("This world needs an account. Set RP1_EMAIL and RP1_PASSWORD.")


async def connect(link: Link, tokens: Tokens) -> None:
    reply = await link.request("CONNECT", {"pFingerprint": _NOT_A_BROWSER, "acToken64U_Device": tokens.device})
    tokens.device = reply["acToken64U_Device"]


async def log_in(link: Link, account: Account, tokens: Tokens) -> int:
    """Returns the user's index, and brings the tokens up to date."""
    if tokens.resume:
        resuming = {
            "twSecureDoorIx": RESUME_DOOR,
            "acToken64U_Login": tokens.trust,
            "acToken64U_Session": tokens.resume,
        }
        try:
            return await _go_through_doors(link, account, tokens, resuming)
        except LoginRefused:
            tokens.resume = ""
    request = {"sContact": account.email.strip(), "sPassword": account.password.strip(), "twSecureDoorIx": ANY_DOOR}
    return await _go_through_doors(link, account, tokens, {**request, "bRemember": int(not account.is_guest)})


async def _go_through_doors(link: Link, account: Account, tokens: Tokens, request: Fields) -> int:
    reason = "it never came to an end"
    for _ in range(_MAX_ROUNDS):
        try:
            door = await link.request("LOGIN", request)
        except Refused as refusal:
            reason = refusal.reason
            break
        kind, lock = door["twSecureDoorTypeIx"], door["twSecureLockTypeIx"]
        if door["dwResult"] or kind not in (GRANTED_DOOR, TRUST_DOOR) or (kind == GRANTED_DOOR and lock):
            reason = f"code {door['dwResult']}"
            break
        if kind == GRANTED_DOOR:
            tokens.resume = door["acToken64U"]
            return int(door["twObjectIx"])
        request = {**request, "twUserIx": door["twObjectIx"]}
        if lock == ANY_DOOR and (tokens.trust or request["twSecureDoorIx"] == ANY_DOOR):
            request["acToken64U_Login"] = tokens.trust or _NO_TRUST_TOKEN
        elif lock == 0:
            tokens.trust = door["acToken64U"]
            request |= {"acToken64U_Login": tokens.trust, "twSecureDoorIx": ANY_DOOR}
        elif lock != ANY_DOOR and "sContact" in request:
            tokens.trust = ""
            await _meet_challenge(link, account, door)
            request |= {"acToken64U_Login": "", "twSecureDoorIx": door["twSecureDoorIx"]}
        else:
            reason = "this device is not trusted"
            break
    advice = "It may not take guests: use an account." if account.is_guest else "Check RP1_EMAIL and RP1_PASSWORD."
    raise LoginRefused(f"The world refused the login of {account.email} ({reason}). {advice}")


async def _meet_challenge(link: Link, account: Account, door: Fields) -> None:
    if account.ask_code is None:
        raise LoginRefused(
            f"{account.email} needs a second factor. Give it once with `voice-npc doctor --world`, "
            "after which this device is trusted."
        )
    unlocking = {"twUserIx": door["twObjectIx"], "twSecureDoorIx": door["twSecureDoorIx"]}
    question = f"The code sent to {account.email} (or `done`, once you have followed a link instead)"
    for _ in range(_MAX_CODES):
        if (code := (await account.ask_code(question)).strip()).lower() in ("", "done"):
            return
        with contextlib.suppress(Refused):
            reply = await link.request("UNLOCK", {**unlocking, "sContact": account.email.strip(), "sPhrase": code})
            if not reply["dwResult"]:
                return
        question = "That code was refused. Another"
    raise LoginRefused(f"The world refused {_MAX_CODES} codes for {account.email}.")

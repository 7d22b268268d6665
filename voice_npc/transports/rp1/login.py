"""Connecting and logging in as a member."""

import secrets
from dataclasses import dataclass, field

from voice_npc.errors import InputError, TransportError
from voice_npc.settings import Settings
from voice_npc.transports.rp1.discovery import is_local
from voice_npc.transports.rp1.link import Link, Refused
from voice_npc.transports.rp1.wire import Fields
from voice_npc.transports.rp1.wire.structures import ANY_DOOR, GRANTED_DOOR, TRUST_DOOR

_MAX_ROUNDS = 6
_NO_TRUST_TOKEN = "X"
_NOT_A_BROWSER = dict.fromkeys(("bBrowser_Brand", "bSystem_Brand", "bSystem_Product", "bSystem_Type"), 255)


@dataclass(frozen=True)
class Account:
    email: str
    password: str = field(repr=False)

    def __post_init__(self) -> None:
        if len(self.email.strip()) > 64 or max(self.email, default="") > "\xff":
            raise InputError("RP1 takes an e-mail address of at most 64 Latin characters.")

    @classmethod
    def made_up(cls, name: str) -> "Account":
        """For a local world, which admits anyone."""
        return cls(f"{name.encode('ascii', 'ignore').decode()[:19]}@{secrets.token_hex(4)}.invalid", "local")


def choose_account(url: str, name: str, settings: Settings, email: str | None, password: str | None) -> Account:
    email = email or settings.rp1_email
    password = password or (settings.rp1_password.get_secret_value() if settings.rp1_password else None)
    if email and password:
        return Account(email, password)
    if is_local(url):
        return Account.made_up(name)
    raise InputError("This world needs an account. Set RP1_EMAIL and RP1_PASSWORD.")


async def log_in(link: Link, account: Account) -> int:
    """Returns the user's index."""
    await link.request("CONNECT", {"pFingerprint": _NOT_A_BROWSER})
    request: Fields = {
        "sContact": account.email.strip(),
        "sPassword": account.password.strip(),
        "twSecureDoorIx": ANY_DOOR,
    }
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
            return int(door["twObjectIx"])
        if lock not in (0, ANY_DOOR):
            raise TransportError(f"{account.email} needs a second factor to log in, which voice-npc cannot give.")
        token = _NO_TRUST_TOKEN if lock else door["acToken64U"]
        request |= {"twUserIx": door["twObjectIx"], "acToken64U_Login": token}
    raise TransportError(
        f"The world refused the login of {account.email} ({reason}). Check RP1_EMAIL and RP1_PASSWORD."
    )

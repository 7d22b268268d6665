"""Who may log in. Anyone may, with one persona; but an address that is listed goes through RP1's doors."""

import hashlib
import secrets
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from cachetools import FIFOCache
from pydantic import Field

from voice_npc.audio import TICKS_PER_S
from voice_npc.transports.rp1.wire import Fields
from voice_npc.transports.rp1.wire.structures import ANY_DOOR, GRANTED_DOOR, GUEST_CONTACT, RESUME_DOOR, TRUST_DOOR
from voice_npc.util.documents import Table, read_toml, validate

BAD_OBJECT, BAD_SESSION, BAD_USER_SESSION, BAD_USER, NO_RIGHTS, BAD_STATE, NOT_FOR_GUESTS = (
    65536 - code for code in (3, 18, 34, 36, 37, 40, 45)
)
_MAX_TOKENS = 10_000
_LOGIN_TICKS = 24 * 3600 * TICKS_PER_S
_CODE_DOOR, _CODE_LOCK = 1, 6


class Refusal(Exception):
    """With a result code."""


class Member(Table):
    email: str = Field(min_length=1, max_length=64)
    password: str = Field(min_length=1, max_length=32, repr=False)
    code: str | None = Field(default=None, repr=False, coerce_numbers_to_str=True)
    """The second factor, which a device is asked for once."""
    avatars: tuple[str, ...] | None = Field(default=None, max_length=16)


class Rules(Table):
    version: Literal[1] = 1
    guests: bool = True
    linger_s: float = Field(default=0, ge=0, le=3600)
    """How long an avatar stays after its socket has dropped. Meanwhile, entering gets error 3200."""
    members: tuple[Member, ...] = ()

    @classmethod
    def read(cls, path: Path) -> "Rules":
        return validate(cls, read_toml(path, "accounts file"), path)


@dataclass
class User:
    index: int
    personas: dict[int, str] = field(default_factory=dict)
    is_guest: bool = False


def index_for(text: str) -> int:
    """The same next time, so that NPCs know a visitor again. It is even, and the first persona's is the next."""
    return 2 + 2 * int.from_bytes(hashlib.sha256(text.lower().encode(errors="replace")).digest()[:5])


class TokenTable(FIFOCache[str, User]):
    """Tokens in memory. The oldest make way."""

    def __init__(self) -> None:
        super().__init__(_MAX_TOKENS)

    def issue(self, user: User) -> str:
        self[token := secrets.token_urlsafe(48)] = user
        return token


class Doors:
    """The login of one socket."""

    def __init__(self, rules: Rules, resumable: TokenTable) -> None:
        self.device = ""
        self.user: User | None = None
        self._rules, self._resumable = rules, resumable
        self._resume_token = ""
        self._unlocked: Member | None = None

    def log_in(self, request: Fields, tick: int) -> Fields:
        contact = request["sContact"]
        if request["twSecureDoorIx"] == RESUME_DOOR:
            if (user := self._resumable.pop(request["acToken64U_Session"], None)) is None:
                raise Refusal(BAD_USER_SESSION)
        elif contact.lower() == GUEST_CONTACT:
            if not self._rules.guests:
                raise Refusal(NOT_FOR_GUESTS)
            user = User(index_for(secrets.token_hex()), is_guest=True)
        else:
            member, index = self._member(contact), index_for(contact)
            if member and (door := self._check(member, request)):
                return {"twSecureDoorTypeIx": TRUST_DOOR, "twObjectIx": index, **door}
            names = member.avatars if member and member.avatars is not None else (contact.partition("@")[0],)
            user = User(index, {index + 1 + 2 * number: name for number, name in enumerate(names)})
        self.user, self._resume_token = user, self._resumable.issue(user)
        granted = {"twSecureDoorTypeIx": GRANTED_DOOR, "twObjectIx": user.index, "tmAcquire": 1}
        return {**granted, "tmExpire": tick + _LOGIN_TICKS, "acToken64U": self._resume_token}

    def unlock(self, request: Fields) -> Fields:
        member = self._member(request["sContact"])
        if not member or request["twSecureDoorIx"] != _CODE_DOOR or request["sPhrase"] != member.code:
            raise Refusal(NO_RIGHTS)
        self._unlocked = member
        return {"twSecureDoorTypeIx": TRUST_DOOR, "twSecureDoorIx": _CODE_DOOR, "twObjectIx": request["twUserIx"]}

    def log_out(self) -> None:
        self._resumable.pop(self._resume_token, None)
        self.user = None

    def _member(self, contact: str) -> Member | None:
        return next((each for each in self._rules.members if each.email.lower() == contact.lower()), None)

    def _check(self, member: Member, request: Fields) -> Fields | None:
        """The door that is still shut, if any."""
        if request["sPassword"] != member.password:
            raise Refusal(BAD_USER)
        # Derived, not stored, so that a device stays trusted when the world restarts.
        trust = hashlib.sha256(f"{member.email} {member.password} {member.code} {self.device}".encode()).hexdigest()
        if request["acToken64U_Login"] == trust:
            return None
        if not request["twUserIx"]:
            return {"twSecureLockTypeIx": ANY_DOOR}
        if member.code and self._unlocked is not member:
            return {"twSecureLockTypeIx": _CODE_LOCK, "twSecureDoorIx": _CODE_DOOR}
        return {"acToken64U": trust}

"""Flags, counters and texts: their names, their limits, and what a change makes of one."""

import keyword
import math
from collections.abc import Mapping
from dataclasses import dataclass

from voice_npc.errors import InputError
from voice_npc.scene import MAX_TEXT_CHARACTERS, valid_text

Value = bool | int | float | str
Values = Mapping[str, Value]
"""By the names that a condition uses: `arrested`, `visitor.has_locket` and `trust`."""

VISITOR, TRUST = "visitor.", "trust"
MAX_TRUST = 5
MAX_NAME_CHARACTERS, MAX_NUMBER = 80, 10**15
_RESERVED = ("visitor", "true", "false")


@dataclass(frozen=True)
class Change:
    name: str
    """As a condition has it."""
    value: Value | None
    """None clears it."""
    adds: bool = False

    def applied_to(self, old: Value | None) -> Value | None:
        """Only a number can be added to, so anything else counts as 0."""
        if not self.adds or isinstance(self.value, str | None):
            return self.value
        total = (0 if isinstance(old, str | bool | None) else old) + self.value
        return max(-MAX_NUMBER, min(total, MAX_NUMBER))


def is_same(first: Value | None, second: Value | None) -> bool:
    """To Python, True is 1."""
    return first == second and isinstance(first, bool) == isinstance(second, bool)


def check_name(name: str) -> str:
    """In lower case, since the keys of a persona file are."""
    if not isinstance(name, str):
        raise InputError(f"A name in the story must be a str, not {type(name).__name__}.")
    bare = (folded := name.strip().lower()).removeprefix(VISITOR)
    if len(bare) > MAX_NAME_CHARACTERS:
        raise InputError(f"A name in the story has {len(bare):,} characters; the limit is {MAX_NAME_CHARACTERS}.")
    if not bare.isidentifier():
        raise InputError(f"{name!r} cannot be a name in the story. Use letters, digits and _, as in gate_open.")
    if keyword.iskeyword(bare) or bare in _RESERVED:
        raise InputError(f"{name!r} cannot be a name in the story, since a condition has its own use for that word.")
    return TRUST if bare == TRUST else folded


def check_change(name: str, value: object, *, adds: bool = False) -> Change:
    name = check_name(name)
    if not isinstance(value, Value | None):
        raise InputError(f"{name} can be true, false, a number or a text, but not a {type(value).__name__}.")
    if (adds or name == TRUST) and isinstance(value, str | bool | None):
        raise InputError(f"{name} needs a number{' to add' * adds}.")
    if isinstance(value, str) and len(value) > MAX_TEXT_CHARACTERS:
        raise InputError(f"{name} has {len(value):,} characters; the limit is {MAX_TEXT_CHARACTERS:,}.")
    if isinstance(value, int | float) and (abs(value) > MAX_NUMBER or math.isnan(value)):
        raise InputError(f"{name} must be a number between -{MAX_NUMBER:,} and {MAX_NUMBER:,}.")
    return Change(name, valid_text(value) if isinstance(value, str) else value, adds)

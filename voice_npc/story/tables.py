"""The keys with which a persona file reads and changes the story."""

import contextlib
from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from voice_npc.errors import InputError
from voice_npc.story.conditions import parse
from voice_npc.story.values import VISITOR, Change, Value, check_change, check_name
from voice_npc.util.documents import Table


@contextlib.contextmanager
def _as_value_error() -> Iterator[None]:
    """So that the message gets the file's name and the key."""
    try:
        yield
    except InputError as error:
        raise ValueError(str(error).rstrip(".")) from None


@_as_value_error()
def _condition(text: str) -> str:
    return text and parse(text).text


@_as_value_error()
def _changes(table: Any, *, adds: bool) -> dict[str, Value | None]:
    """TOML reads `visitor.has_locket = true` as a table inside the table."""
    if not isinstance(table, dict):
        raise InputError("write a table of names and values, as in { gate_open = true, visitor.clues = 1 }")
    inner = table["visitor"] if isinstance(table.get("visitor"), dict) else None
    flat = {name: value for name, value in table.items() if inner is None or value is not inner}
    flat |= {f"{VISITOR}{name}": value for name, value in (inner or {}).items()}
    return {each.name: each.value for each in (check_change(name, value, adds=adds) for name, value in flat.items())}


When = Annotated[str, AfterValidator(_condition)]
Name = Annotated[str, AfterValidator(_as_value_error()(check_name))]


class Effects(Table):
    sets: Annotated[dict[str, Value], BeforeValidator(lambda table: _changes(table, adds=False))] = Field(default={})
    adds: Annotated[dict[str, int | float], BeforeValidator(lambda table: _changes(table, adds=True))] = Field(
        default={}
    )

    @property
    def changes(self) -> tuple[Change, ...]:
        added = (Change(name, amount, adds=True) for name, amount in self.adds.items())
        return *(Change(name, value) for name, value in self.sets.items()), *added

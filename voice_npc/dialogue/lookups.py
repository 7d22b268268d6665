"""Runs a builder's read-only functions, and turns what they return into evidence."""

import asyncio
from collections.abc import Callable, Mapping
from typing import Any

from pydantic_core import to_json

from voice_npc.events import Error, Event
from voice_npc.personas.actions import BuilderFunction, folded
from voice_npc.personas.evidence import Evidence
from voice_npc.scene import Visitor, without_markup

DEADLINE_S = 5.0
MAX_RESULT_CHARACTERS = 2000
FAILED = "You could not find out. Say that you cannot tell just now"


def _json(value: object) -> str:
    return to_json(value, fallback=str).decode()


def _written(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list | tuple | set):
        return ", ".join(map(_written, value)) or "none"
    return without_markup(value if isinstance(value, str) else "none" if value is None else _json(value))


class Lookups:
    def __init__(self, emit: Callable[[Event], object]) -> None:
        self.functions: dict[str, BuilderFunction] = {}
        self._emit = emit

    def add(self, function: BuilderFunction) -> None:
        self.functions[folded(function.name)] = function

    async def run(self, function: BuilderFunction, arguments: Mapping[str, Any], visitor: Visitor) -> Evidence:
        """A failure is evidence too, so that the character does not guess."""
        try:
            async with asyncio.timeout(DEADLINE_S):
                result = _written(await function.call(arguments, visitor))
        except Exception as error:
            self._emit(Error(message=f"The look-up {function.name} failed: {error!r}", source="lookup"))
            result = FAILED
        if len(result) > MAX_RESULT_CHARACTERS:
            message = f"The result of {function.name} was cut at {MAX_RESULT_CHARACTERS:,} characters."
            self._emit(Error(message=message, source="lookup", recovered=True))
        given = ", ".join(f"{name}: {_written(value)}" for name, value in arguments.items())
        subject, result = function.description + (given and f" ({given})"), result[:MAX_RESULT_CHARACTERS]
        text = f"You have looked up {subject}. The answer is: {result}."
        call = f"{function.name}({', '.join(map(_json, arguments.values()))})"
        return Evidence("lookup", function.name, text, call)

"""Runs a builder's read-only functions, and turns what they return into evidence."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from pydantic_core import to_json

from voice_npc.dialogue.requests import menu
from voice_npc.events import Error, Event
from voice_npc.personas.actions import NO_ACTION, BuilderFunction, folded
from voice_npc.personas.evidence import Evidence
from voice_npc.providers.protocols import Message, Prompt
from voice_npc.scene import Visitor, without_markup

DEADLINE_S = 5.0
MAX_RESULT_CHARACTERS = 2000
FAILED = "You could not find out. Say that you cannot tell just now."


def _written(value: object) -> str:
    return without_markup(value if isinstance(value, str) else to_json(value, fallback=str).decode())


def question(name: str, functions: Sequence[BuilderFunction], line: str) -> Prompt:
    task = f"Say which look-up is needed to answer the visitor.\n{menu(functions)}\n{NO_ACTION}: anything else"
    choices = (*(function.name for function in functions), NO_ACTION)
    return Prompt((Message("system", task), Message("user", line)), f"lookup/{name}", 24, 0, choices=choices)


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
        text = f"You check {function.description}{given and f' ({given})'}. Result: {result[:MAX_RESULT_CHARACTERS]}"
        return Evidence("lookup", function.name, text)

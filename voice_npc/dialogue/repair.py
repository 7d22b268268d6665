"""Repairs what a model writes. Speech is asked for as plain words, but some models answer in JSON regardless."""

import contextlib
import json
import re
from collections.abc import AsyncGenerator
from typing import Any

import json_repair

from voice_npc.personas.actions import folded

_SPEECH_KEYS = ("speech", "say", "reply", "response", "text", "message", "dialogue")
_SPEECH_BEGINS = re.compile(r'(?i)"speech"\s{0,40}:\s{0,40}"')
_SPEECH_BEGINS_CHARACTERS = 100
_SPEECH_GOES_ON = re.compile(r'(?:[^"\\]|\\["\\/nt])+')
_MAX_HELD_CHARACTERS = 8000


def read_fields(text: str) -> dict[str, Any]:
    """The JSON object in a text, however fenced or broken, with folded keys. Empty if there is none."""
    try:
        found = json_repair.loads(text[text.index("{") :][:_MAX_HELD_CHARACTERS])
    except (ValueError, RecursionError):
        return {}
    table = next((each for each in (found if isinstance(found, list) else [found]) if isinstance(each, dict)), {})
    return {folded(key): value for key, value in table.items()}


async def speech_in(stream: AsyncGenerator[str, None], fields: dict[str, Any]) -> AsyncGenerator[str, None]:
    """Passes words on as they come, out of a JSON object too. Its other keys are put into `fields`."""
    held = passed = ""
    read_to = 0  # in `held`, once the speech has begun
    async with contextlib.aclosing(stream):
        async for piece in stream:
            if not held:
                plain = re.split(r"[{`]", piece)[0]
                if plain:
                    yield plain
                piece = piece[len(plain) :]
            unsearched = max(0, len(held) - _SPEECH_BEGINS_CHARACTERS)
            held = (held + piece)[:_MAX_HELD_CHARACTERS]
            if not read_to and (key := _SPEECH_BEGINS.search(held, unsearched)):
                read_to = key.end()
            if read_to and (match := _SPEECH_GOES_ON.match(held, read_to)):
                fresh, read_to = json.loads(f'"{match[0]}"', strict=False), match.end()
                passed += fresh
                yield fresh
    found = read_fields(held)
    fields |= found
    if found or re.match(r"\W*(json\s*)?\{\s*+([\"'}]|$)", held):
        speech = next((found[key] for key in _SPEECH_KEYS if isinstance(found.get(key), str)), "")
        held = speech[len(passed) :] if speech.startswith(passed) else ""
    if held:
        yield held

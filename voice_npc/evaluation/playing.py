"""Plays each case as a new visitor, and records what comes back."""

import asyncio
import contextlib
import tempfile
from collections.abc import AsyncGenerator, Mapping
from pathlib import Path

from voice_npc.evaluation.scoring import Result, Turn
from voice_npc.evaluation.script import Case, Script
from voice_npc.events import Outcome
from voice_npc.memory.lore.files import SUFFIXES
from voice_npc.memory.visitors import admin
from voice_npc.memory.visitors.database import Database
from voice_npc.npc import SmartNPC
from voice_npc.personas.persona import Persona
from voice_npc.providers.protocols import LanguageModel
from voice_npc.scene import Action, Scene, Visitor


async def play(
    scripts: Mapping[str, Script], llm: str | LanguageModel | None, grounding: str | None = None
) -> AsyncGenerator[Result, None]:
    """Memories go to a store that lasts for the run alone, and only where a script checks them."""
    personas = [_as_played(script, grounding) for script in scripts.values()]
    async with contextlib.AsyncExitStack() as stack:
        store = Path(stack.enter_context(tempfile.TemporaryDirectory()), "memory.db")
        memory = any(persona.remembers for persona in personas) and f"sqlite:///{store}"
        npc = await stack.enter_async_context(SmartNPC(personas[0], llm=llm, memory=memory))
        for persona, (name, script) in zip(personas, scripts.items(), strict=True):
            await npc.set_persona(persona)
            actions = tuple(Action(*item) for item in script.actions.items())
            given = await asyncio.to_thread(_all_given, persona)
            for number, case in enumerate(script.cases):
                visitor = Visitor(f"eval:{name}/{number}", certain=True)
                scene = Scene(visitor, case.situation, actions, nearby=script.nearby)
                turns, last = await _converse(npc, case, scene)
                facts = await asyncio.to_thread(_facts, store, visitor) if case.checks_memory else []
                yield Result(name, case, turns, last, facts, " ".join((given, *script.nearby)), persona.language)


def _as_played(script: Script, grounding: str | None) -> Persona:
    assert script.persona
    remembers = script.persona.remembers and any(case.checks_memory for case in script.cases)
    return script.persona.model_copy(update={"remembers": remembers} | ({"grounding": grounding} if grounding else {}))


async def _converse(npc: SmartNPC, case: Case, scene: Scene) -> tuple[list[Turn], int]:
    """Returns the turns, and which of them has the case's last line."""
    turns, log, clock = list[Turn](), npc._log, asyncio.get_running_loop().time

    async def say(line: str) -> None:
        seen, began = log.count, clock()
        reply = await npc.ask(line, situation=scene)
        events = log.since(seen)
        outcomes = [event for event in events if isinstance(event, Outcome)]
        turns.append(Turn(line, reply, outcomes, any(each.type == "unanswered" for each in events), clock() - began))

    async def confirm(since: int) -> None:
        if "?" in turns[-1].reply.text and not any(turn.outcomes for turn in turns[since:]):
            await say(case.yes)

    await npc.greet(speaker=scene.speaker)
    for line in case.say[:-1]:
        await say(line)
    if case.after:
        await confirm(0)
    last = len(turns)
    await say(case.say[-1])
    if case.is_order:
        await confirm(last)
    return turns, last


def _all_given(persona: Persona) -> str:
    """The text in which a reply's names and numbers are looked for."""
    files = [file for path in persona.lore for file in (path, *path.rglob("*")) if file.is_file()]
    lore = (file.read_text("utf-8-sig", "replace") for file in files if file.suffix.lower() in SUFFIXES)
    return " ".join((*_texts(persona.model_dump(exclude_defaults=True, exclude={"lore", "voice"})), *lore))


def _texts(value: object) -> list[str]:
    value = list(value.values()) if isinstance(value, dict) else value
    return [text for each in value for text in _texts(each)] if isinstance(value, list | tuple) else [str(value)]


def _facts(store: Path, visitor: Visitor) -> list[str] | None:
    """None if the visitor was not stored at all."""
    with contextlib.closing(Database(store)) as database:
        return next((each["facts"] for each in admin.export(database) if each["visitor"] == visitor.id), None)

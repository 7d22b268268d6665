"""The personas that are served. Each has one NPC for written turns, which also keeps its models loaded."""

import asyncio
import contextlib
import gc
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from voice_npc.errors import InputError
from voice_npc.events import Event
from voice_npc.npc import SmartNPC
from voice_npc.personas.files import available, load_persona, members
from voice_npc.personas.persona import Persona
from voice_npc.providers import registry
from voice_npc.providers.context import Context
from voice_npc.server.messages import StoryOrder, StoryValue
from voice_npc.settings import load_settings
from voice_npc.util.documents import nearest
from voice_npc.util.tasks import stop


class UnknownPersona(InputError):
    pass


def personas_named(names: Sequence[str]) -> dict[str, Persona]:
    """By the id that a game uses. With no names, all that can be found."""
    personas = {}
    for name in [member for each in names for member in members(each)] or available():
        path = Path(name).absolute()
        folder = path.parent if path.name.lower() == "persona.toml" else path
        key = (folder.name if folder.is_dir() else path.stem).lower()
        if key in personas:
            raise InputError(f"Two personas would be served as {key!r}. Rename one of the files.")
        personas[key] = load_persona(name)
    return personas


async def carry_out(order: StoryOrder, npc: SmartNPC) -> StoryValue:
    """Returns the value afterwards."""
    if order.op == "add":
        if isinstance(amount := 1 if order.value is None else order.value, bool | str):
            raise InputError("Only a number can be added.")
        return await npc.story.add(order.name, amount, order.visitor)
    if order.op == "set":
        await npc.story.set(order.name, order.value, order.visitor)
    return await npc.story.get(order.name, order.visitor)


class Cast:
    """`options` are those of `SmartNPC`. Making one checks them, and loads nothing."""

    def __init__(
        self, personas: Mapping[str, Persona], options: Mapping[str, Any], report: Callable[[str, Event], object]
    ) -> None:
        self.personas, self.report, self._options = personas, report, options
        self.residents = {key: self.create(key) for key in personas}
        self._opening = {key: asyncio.Lock() for key in personas}
        self._open, self._voiced = set[str](), set[str]()
        self._closing = contextlib.AsyncExitStack()

    def key_of(self, name: str) -> str:
        """A persona's id, or its character's name."""
        names = {persona.name.casefold(): key for key, persona in self.personas.items()}
        if (key := (names | {key: key for key in self.personas}).get(name.strip().casefold())) is None:
            raise UnknownPersona(f"No persona {name!r} is served here.{nearest(name, self.personas)}")
        return key

    def create(self, key: str) -> SmartNPC:
        return SmartNPC(self.personas[key], **self._options)

    async def resident(self, key: str) -> SmartNPC:
        async with self._opening[key]:
            npc = self.residents[key]
            if key not in self._open:
                await self._closing.enter_async_context(npc)
                self._closing.push_async_callback(stop, asyncio.create_task(self._follow(key, npc)))
                self._open.add(key)
            return npc

    async def keep_voiced(self, key: str) -> None:
        """From a persona's first session on, so that the next one need not load the recogniser and the voice."""
        await self.resident(key)
        async with self._opening[key]:
            if key in self._voiced or str(self._options.get("mode")).lower() == "realtime":
                return
            context = Context(load_settings(self._options.get("data_dir")))
            for stage in ("stt", "tts"):
                provider = registry.create(stage, self._options.get(stage) or context.settings.choice(stage), context)
                await provider.open()
                self._closing.push_async_callback(provider.close)
            await provider.prepare(self.personas[key].voice_choice)
            self._voiced.add(key)
            gc.freeze()  # a full collection of all that is loaded by now would make every session miss ticks

    async def close(self) -> None:
        await self._closing.aclose()

    async def _follow(self, key: str, npc: SmartNPC) -> None:
        async for event in npc.events():
            self.report(key, event)

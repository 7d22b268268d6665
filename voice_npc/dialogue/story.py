"""Connects one NPC to the story that it shares, as soon as it has a use for it."""

import asyncio
import contextlib
import functools
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from voice_npc.events import Event, EventLog
from voice_npc.memory.lore.library import Lore
from voice_npc.memory.story.shared import SharedStory
from voice_npc.personas.engine import PersonaEngine
from voice_npc.providers.context import Context
from voice_npc.scene import Visitor
from voice_npc.story.conditions import holds, parse
from voice_npc.story.values import TRUST, Change

if TYPE_CHECKING:
    from voice_npc.memory.visitors.store import Store


def shared_store(context: Context, place: str | Path) -> contextlib.AbstractAsyncContextManager["Store"]:
    def connect() -> "Store":
        from voice_npc.memory.visitors.database import Database
        from voice_npc.memory.visitors.store import Store

        return Store(Database(place))

    async def opened(stack: contextlib.AsyncExitStack) -> "Store":
        store = await asyncio.to_thread(connect)
        stack.push_async_callback(asyncio.to_thread, store.database.close)
        return store

    return context.shared.use(("store", place), opened)


class StoryLink:
    """`place` is the store's, or None if memory is off."""

    def __init__(self, place: str | Path | None, context: Context, log: EventLog) -> None:
        self._place, self._context, self._log = place, context, log
        self._story: SharedStory | None = None
        self._opening, self._closing = asyncio.Lock(), contextlib.AsyncExitStack()

    async def opened(self) -> SharedStory:
        async with self._opening:
            if self._story is None:
                using = self._context.shared.use(("story", self._place), self._open)
                self._story = story = await self._closing.enter_async_context(using)
                self._closing.enter_context(story.reporting_to(self._log))
                self._closing.push_async_callback(story.flush, self._log)
            return self._story

    async def close(self) -> None:
        self._story = None
        await self._closing.aclose()

    async def refresh(self, engine: PersonaEngine, visitor: Visitor, lore: Lore | None) -> None:
        """Gives the engine the story as it stands for this visitor, with what that locks and unlocks."""
        persona, readers = engine.persona, engine.persona.names_and_factions
        passages = list(lore.conditional(readers)) if lore else []
        conditions = {*engine.conditions, *(condition for each in passages for condition in each.when)}
        engine.reads_trust = bool(persona.trust) or any(TRUST in parse(each).names for each in conditions)
        if not (conditions or engine.changes_story or engine.visitor_state(visitor).unlocked):
            return
        values = await (await self.opened()).read(visitor)
        known = engine.keep(visitor, engine.visitor_state(visitor))
        known.story = values
        is_met = functools.cache(functools.partial(holds, values=(story := engine.story_of(visitor))))
        known.unlocked = lore.unlocked(readers, story) if lore else ()
        secrets = (text for each in persona.secrets if not is_met(each.when) for text in (each.text, each.line))
        known.lock([*secrets, *(each.text for each in passages if not all(map(is_met, each.when)))])

    def change(self, visitor: Visitor, changes: Sequence[Change]) -> Sequence[Event]:
        return self._story.change(visitor, changes, self._log) if self._story and changes else ()

    async def _open(self, stack: contextlib.AsyncExitStack) -> SharedStory:
        story_store = None
        if self._place is not None:
            store = await stack.enter_async_context(shared_store(self._context, self._place))
            from voice_npc.memory.story.store import StoryStore

            story_store = StoryStore(store.database)
        stack.push_async_callback((story := SharedStory(story_store)).close)
        await story.open()
        return story

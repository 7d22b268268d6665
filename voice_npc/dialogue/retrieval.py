"""Brings lore and memory to a persona engine before each draft, and files each turn that it commits."""

import asyncio
import contextlib
import functools
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from voice_npc.events import Error, Event, EventLog, Outcome
from voice_npc.language import claims, readers, wording
from voice_npc.language.intents import Statement
from voice_npc.language.statements import statements_in
from voice_npc.memory.lore.library import Lore, relevant
from voice_npc.memory.visitors.cache import MemoryCache
from voice_npc.memory.visitors.facts import Note, facts_in
from voice_npc.memory.visitors.note_index import gist
from voice_npc.memory.visitors.records import Pair, TurnRecord
from voice_npc.memory.visitors.summaries import Summariser
from voice_npc.personas import prompts
from voice_npc.personas.engine import PersonaEngine
from voice_npc.personas.evidence import Evidence
from voice_npc.personas.persona import Persona
from voice_npc.personas.steps import State
from voice_npc.providers.context import Context
from voice_npc.providers.local.embeddings import Embedder
from voice_npc.providers.protocols import Capabilities, LanguageModel, Message
from voice_npc.scene import Scene, Visitor
from voice_npc.util.tasks import stop

if TYPE_CHECKING:
    from voice_npc.memory.visitors.store import Store

_MAX_CONTEXT_CHARACTERS = 300


async def _connect(place: str | Path, stack: contextlib.AsyncExitStack) -> "Store":
    def connect() -> "Store":
        from voice_npc.memory.visitors.database import Database
        from voice_npc.memory.visitors.store import Store

        return Store(Database(place))

    store = await asyncio.to_thread(connect)
    stack.push_async_callback(asyncio.to_thread, store.database.close)
    return store


class Found(NamedTuple):
    evidence: list[Evidence]
    told: str
    """What the visitor once said that seems to answer their question now."""
    closest: Sequence[Evidence] = ()
    """The best lore, if none was relevant enough for `evidence`. It often answers a question that is put indirectly."""


class EvidenceRetriever:
    """`lore` is added to each persona's own. `memory` is as the option; None leaves it to the settings."""

    def __init__(self, lore: Sequence[Path], memory: bool | str | None, context: Context, log: EventLog) -> None:
        self.embedder = Embedder(context.settings)
        self._shared_lore, self._store, self._context, self._log = (
            lore,
            context.settings.memory_store(memory),
            context,
            log,
        )
        self._lores: dict[tuple[tuple[Path, ...], str], Lore] = {}
        self._memory: MemoryCache | None = None
        self._summariser: Summariser | None = None
        self._closing = contextlib.AsyncExitStack()

    async def open(self) -> None:
        self._closing.push_async_callback(self.embedder.close)
        if self._store is None or self._memory:
            return
        store = self._context.shared.use(("store", self._store), functools.partial(_connect, self._store))
        self._memory = MemoryCache(await self._closing.enter_async_context(store), self.embedder, self._log)
        self._closing.push_async_callback(self._memory.close)
        await self._memory.open()
        self._summariser = Summariser(self._memory)

    def start_summarising(self, llm: LanguageModel) -> Callable[[], Awaitable[None]]:
        """Returns what stops it, which must be called before the model is closed."""
        stack = contextlib.AsyncExitStack()
        if self._summariser:
            self._summariser.stand_back()
            stack.push_async_callback(stop, asyncio.create_task(self._summariser.run(llm)))
        return stack.aclose

    async def close(self) -> None:
        await self._closing.aclose()
        self._lores.clear()
        self._memory = None

    async def make_ready_for(self, engine: PersonaEngine) -> None:
        persona, engine.has_store = engine.persona, self._store is not None
        if not self._lore_of(persona):
            key = "lore", (paths := (*persona.lore, *self._shared_lore)), persona.lore_text, self._context.settings
            lore = self._context.shared.use(key, functools.partial(self._load_lore, paths, persona.lore_text))
            self._lores[persona.lore, persona.lore_text] = await self._closing.enter_async_context(lore)
        if self._summariser and persona.keeps_memories:
            self._summariser.characters[persona.key] = persona.name, engine.max_history

    async def _load_lore(self, paths: Sequence[Path], inline: str, stack: contextlib.AsyncExitStack) -> Lore:
        """With embedders of its own, since it may outlive the NPC that loaded it."""
        settings = self._context.settings
        small, large = Embedder(settings), None if settings.voice_npc_embeddings else Embedder(settings, large=True)
        lore = Lore(paths, inline, small, settings.voice_npc_data_dir / "lore-cache.db", large)
        for close in (small.close, (large or small).close, lore.close):
            stack.push_async_callback(close)
        await lore.load()
        return lore

    def depends_on_words(self, engine: PersonaEngine, visitor: Visitor) -> bool:
        lore, pair = self._lore_of(engine.persona), self._pair(engine, visitor)
        remembers = pair and self._memory and self._memory.note_index(pair).notes
        return bool(remembers or (lore and lore.is_searched(engine.persona.names_and_factions)))

    async def gather(
        self, engine: PersonaEngine, text: str, scene: Scene, model: Capabilities, *, replying: bool = False
    ) -> Found:
        """Brings the engine up to date, and returns what bears on these words."""
        if self._summariser:
            self._summariser.stand_back(replying=replying)
        text = prompts.bare(text)
        memories = await self._recall(engine, text, scene.speaker, 2 if model.reads_slowly else 3)
        found, closest = list[Evidence](), list[Evidence]()
        personal = wording.asks(text) and readers.is_of_themselves(text)
        told = " ".join([gist(note) for note in memories if note.is_statement and personal][-1:])
        if lore := self._lore_of(engine.persona):
            await lore.refresh(self._complaint("lore"))
            engine.standing_lore = lore.standing(names := engine.persona.names_and_factions)
            last = (prompts.bare(message.content) for message in engine.visitor_state(scene.speaker).history[-2:])
            exchange = " ".join(each[:_MAX_CONTEXT_CHARACTERS] for each in last)
            if not (model.small and told):  # it would mix up "my sister" with one in the lore
                scored = await lore.find(text, exchange, scene.place, 1 if model.reads_slowly else 3, names)
                found = [Evidence("lore", each.headings, str(each)) for each in relevant(text, scored)]
                # With no subject, as in "Who are you?", the closest is chance, yet a small model answers from it.
                if not found and (claims.topic_words(text) or readers.points_back(text)):
                    closest = [Evidence("lore", each.headings, str(each)) for each, _ in scored]
        return Found(found + [Evidence("memory", note.kind, note.text) for note in memories], told, closest)

    async def reserve(
        self, engine: PersonaEngine, visitor: Visitor, states: dict[str, State], events: Sequence[Event]
    ) -> bool:
        outcomes = [event for event in events if isinstance(event, Outcome)]
        if not (outcomes and self._memory and (pair := self._pair(engine, visitor))):
            return True
        earlier = engine.visitor_state(visitor).states
        return await self._memory.reserve(TurnRecord(pair, visitor.name, (), (), states, earlier, outcomes))

    def file(
        self,
        engine: PersonaEngine,
        scene: Scene,
        heard: str,
        said: str,
        states_before: dict[str, State],
        events: Sequence[Event] = (),
        statements: Sequence[Statement] = (),
    ) -> None:
        if self._summariser:
            self._summariser.stand_back()
        if not (self._memory and (pair := self._pair(engine, scene.speaker)) and (heard or said)):
            return
        known, note_index = engine.visitor_state(scene.speaker), self._memory.note_index(pair)
        notes = facts_in((*statements, *statements_in("", said)), hostile=scene.hostile)
        replaced = [old for note in notes if (old := note_index.add(note)) and old != note]
        # Changing what stands before the history makes a model read all of it again, so only a falsehood is worth it.
        if any(old.text in known.recalled for old in replaced):
            known.recalled = note_index.up_front()
        messages = [
            message
            for message in (Message("user", prompts.bare(heard) or heard), Message("assistant", said))
            if message.content
        ]
        states = {role: state for role, state in known.states.items() if state != states_before.get(role)}
        outcomes = [event for event in events if isinstance(event, Outcome)]
        self._memory.file(TurnRecord(pair, scene.speaker.name, messages, notes, states, states_before, outcomes))

    async def _recall(self, engine: PersonaEngine, text: str, visitor: Visitor, limit: int) -> list[Note]:
        if not (self._memory and (pair := self._pair(engine, visitor))):
            return []
        if not engine.knows(visitor):
            self._memory.evict(pair)
        if stored := await self._memory.news_of(pair, engine.max_history):
            known = engine.keep(visitor, engine.visitor_state(visitor))
            known.restore(stored.messages, stored.states, self._memory.note_index(pair).up_front(), engine.max_history)
        notes, known = await self._memory.recall(pair, text, limit), engine.visitor_state(visitor)
        # A small model overlooks what was said some turns ago, but needs no reminder of the last exchange.
        at_hand = " ".join((known.recalled, *(message.content for message in known.history[-2:])))
        return [note for note in notes if wording.asks(text) or gist(note) not in at_hand]

    def _lore_of(self, persona: Persona) -> Lore | None:
        return self._lores.get((persona.lore, persona.lore_text))

    def _pair(self, engine: PersonaEngine, visitor: Visitor) -> Pair | None:
        if visitor.id and visitor.is_known and engine.persona.keeps_memories:
            return Pair(engine.persona.key, visitor.id)
        return None

    def _complaint(self, source: str) -> Callable[[str], None]:
        def complain(message: str) -> None:
            self._log.emit(Error(message=message, source=source))

        return complain

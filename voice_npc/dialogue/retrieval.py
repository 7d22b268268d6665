"""Brings lore, memory, story and gossip to a persona engine before each draft, and files each turn that it commits."""

import contextlib
import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from voice_npc.dialogue import gossip
from voice_npc.dialogue.story import StoryLink, shared_store
from voice_npc.events import Error, Event, EventLog, Outcome
from voice_npc.language import claims, readers, wording
from voice_npc.language.intents import Statement
from voice_npc.language.statements import statements_in
from voice_npc.memory.lore.library import Lore, relevant
from voice_npc.memory.lore.passages import Passage
from voice_npc.memory.visitors.cache import MemoryCache
from voice_npc.memory.visitors.facts import facts_in
from voice_npc.memory.visitors.recall import Budget, Memory, dated
from voice_npc.memory.visitors.records import Gossip, Pair, TurnRecord
from voice_npc.personas import prompts
from voice_npc.personas.engine import PersonaEngine
from voice_npc.personas.evidence import Evidence
from voice_npc.personas.persona import Persona
from voice_npc.personas.steps import State
from voice_npc.providers.context import Context
from voice_npc.providers.local.embeddings import embedders
from voice_npc.providers.protocols import Capabilities, Message
from voice_npc.scene import Scene, Visitor

if TYPE_CHECKING:
    from voice_npc.memory.visitors.database import Database

_MAX_CONTEXT_CHARACTERS = 300
_SEARCHED_PASSAGES, PROMPT_PASSAGES = 6, 3
_ANSWERS, _AS_GOOD = 0.37, 0.8  # a memory's score, and its share of the best one's


class Found(NamedTuple):
    evidence: list[Evidence]
    told: str
    """What the visitor once said that seems to answer their question now."""
    closest: Sequence[Evidence] = ()
    """The best lore, relevant or not. It often answers a question that is put indirectly."""
    rumour: gossip.Heard | None = None


class EvidenceRetriever:
    """`lore` is added to each persona's own. `memory` is as the option; None leaves it to the settings."""

    def __init__(self, lore: Sequence[Path], memory: bool | str | None, context: Context, log: EventLog) -> None:
        self.embedder, self.large_embedder = embedders(context.settings)
        self._shared_lore, self._store, self._context, self._log = (
            lore,
            context.settings.memory_store(memory),
            context,
            log,
        )
        self._lores: dict[tuple[tuple[Path, ...], str, str], Lore] = {}
        self._memory: MemoryCache | None = None
        self.database: Database | None = None
        self.story = StoryLink(self._store, context, log)
        self._closing = contextlib.AsyncExitStack()

    async def open(self) -> None:
        for embedder in filter(None, (self.embedder, self.large_embedder)):
            self._closing.push_async_callback(embedder.close)
        if self._store is None or self._memory:
            return
        store = await self._closing.enter_async_context(shared_store(self._context, self._store))
        self._memory, self.database = MemoryCache(store, self.embedder, self._log), store.database
        self._closing.push_async_callback(self._memory.close)
        await self._memory.open()
        if days := self._context.settings.voice_npc_memory_days:
            await self._memory.start_expiring(days)

    async def close(self) -> None:
        try:
            await self.story.close()
        finally:
            await self._closing.aclose()
            self._lores.clear()
            self._memory = self.database = None

    async def make_ready_for(self, engine: PersonaEngine) -> None:
        persona, engine.has_store = engine.persona, self._store is not None
        if not self._lore_of(persona):
            paths = *persona.lore, *self._shared_lore
            key = "lore", paths, persona.lore_text, persona.language, self._context.settings
            lore = self._context.shared.use(key, functools.partial(self._load_lore, paths, persona.lore_text))
            self._lores[persona.lore, persona.lore_text, persona.language] = await self._closing.enter_async_context(
                lore
            )

    async def _load_lore(self, paths: Sequence[Path], inline: str, stack: contextlib.AsyncExitStack) -> Lore:
        """With embedders of its own, since it may outlive the NPC that loaded it."""
        settings = self._context.settings
        small, large = embedders(settings)
        lore = Lore(paths, inline, small, settings.voice_npc_data_dir / "lore-cache.db", large)
        for close in (small.close, (large or small).close, lore.close):
            stack.push_async_callback(close)
        await lore.load()
        return lore

    def pronunciations(self, persona: Persona) -> dict[str, str]:
        """By the word as written, from its lore and then from the persona itself."""
        lore = self._lore_of(persona)
        return (lore.pronunciations if lore else {}) | persona.pronunciations

    def depends_on_words(self, engine: PersonaEngine, visitor: Visitor) -> bool:
        lore, pair = self._lore_of(engine.persona), self._pair(engine, visitor)
        remembers = pair and self._memory and self._memory.has_met(pair)
        return bool(remembers or (lore and lore.is_searched(engine.persona.names_and_factions)))

    async def gather(self, engine: PersonaEngine, text: str, scene: Scene, model: Capabilities) -> Found:
        """Brings the engine up to date, and returns what bears on these words."""
        text, visitor = prompts.bare(text), scene.speaker
        await self.load_visitor(engine, visitor)
        memories = await self._recall(engine, text, visitor, Budget.of(text, reads_slowly=model.reads_slowly))
        found, closest = list[Evidence](), list[Evidence]()
        told = _answer_among(memories) if wording.asks(text) and readers.is_of_themselves(text) else ""
        if lore := self._lore_of(engine.persona):
            await lore.refresh(self._complaint("lore"))
        await self.story.refresh(engine, visitor, lore)
        if lore:
            engine.standing_lore = lore.standing(names := engine.persona.names_and_factions)
            engine.standing_passages = list(map(as_evidence, lore.standing_passages(names)))
            last = (prompts.bare(message.content) for message in engine.visitor_state(visitor).history[-2:])
            exchange = " ".join(each[:_MAX_CONTEXT_CHARACTERS] for each in last)
            if not (model.small and told):  # it would mix up "my sister" with one in the lore
                scored = await lore.find(
                    text, exchange, scene.place, _SEARCHED_PASSAGES, names, engine.story_of(visitor)
                )
                chosen = relevant(text, scored[: 1 if model.reads_slowly else PROMPT_PASSAGES])
                found = list(map(as_evidence, chosen))
                # With no subject, as in "Who are you?", the closest is chance, yet a small model answers from it.
                if found or claims.topic_words(text) or readers.points_back(text):
                    closest = [as_evidence(each) for each, _ in scored]
        # Oldest first, so that the newest has the last word.
        found += [Evidence("memory", note.kind, dated(note)) for note, _ in sorted(memories, key=lambda m: m.note.at)]
        rumour = None if told else await self._rumour(engine, text, visitor)
        return Found([*found, *([rumour.evidence] if rumour else ())], told, closest, rumour)

    async def load_visitor(self, engine: PersonaEngine, visitor: Visitor) -> None:
        if not (self._memory and (pair := self._pair(engine, visitor))):
            return
        if not engine.knows(visitor):
            self._memory.evict(pair)
        if stored := await self._memory.news_of(pair, engine.max_history):
            known = engine.keep(visitor, engine.visitor_state(visitor))
            known.restore(stored.messages, stored.states, self._memory.note_index(pair).up_front(), engine.max_history)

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
        passed_on: Gossip | None = None,
        about: str | None = None,
        trace: dict[str, Any] | None = None,
    ) -> None:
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
        states, outcomes = _changed(known.states, states_before), [each for each in events if isinstance(each, Outcome)]
        self._memory.file(
            TurnRecord(
                pair, scene.speaker.name, messages, notes, states, states_before, outcomes, passed_on, about, trace
            )
        )

    def file_states(self, engine: PersonaEngine, visitor: Visitor, before: dict[str, State]) -> None:
        if self._memory and (pair := self._pair(engine, visitor)):
            states = _changed(engine.visitor_state(visitor).states, before)
            self._memory.file(TurnRecord(pair, visitor.name, (), (), states, before))

    async def _recall(self, engine: PersonaEngine, text: str, visitor: Visitor, budget: Budget) -> list[Memory]:
        if not (self._memory and (pair := self._pair(engine, visitor))):
            return []
        memories, known = await self._memory.recall(pair, text, budget), engine.visitor_state(visitor)
        # A small model overlooks what was said some turns ago, but needs no reminder of the last exchange.
        at_hand = " ".join((known.recalled, *(message.content for message in known.history[-2:])))
        is_needed = wording.asks(text)
        return [each for each in memories if (is_needed and each.note.is_statement) or each.note.gist not in at_hand]

    async def _rumour(self, engine: PersonaEngine, text: str, visitor: Visitor) -> gossip.Heard | None:
        if not (text and self._memory and (persona := engine.persona).circles):
            return None
        rumours = await self._memory.hearsay(persona.key, persona.circles, visitor.is_known * (visitor.id or ""))
        return await gossip.bearing_on(text, rumours, engine.visitor_state(visitor), self.embedder)

    def _lore_of(self, persona: Persona) -> Lore | None:
        return self._lores.get((persona.lore, persona.lore_text, persona.language))

    def _pair(self, engine: PersonaEngine, visitor: Visitor) -> Pair | None:
        if visitor.id and visitor.is_known and engine.persona.keeps_memories:
            return Pair(engine.persona.key, visitor.id)
        return None

    def _complaint(self, source: str) -> Callable[[str], None]:
        def complain(message: str) -> None:
            self._log.emit(Error(message=message, source=source))

        return complain


def as_evidence(passage: Passage) -> Evidence:
    return Evidence("lore", passage.headings, str(passage), keywords=passage.keywords, is_restricted=bool(passage.only))


def _changed(states: dict[str, State], before: dict[str, State]) -> dict[str, State]:
    return {name: state for name, state in states.items() if state != before.get(name)}


def _answer_among(memories: Sequence[Memory]) -> str:
    """Of those that fit about as well as the best, the newest."""
    fitting = [note for note, score in memories if score >= max(_ANSWERS, _AS_GOOD * memories[0].score)]
    return next((note.gist for note in sorted(fitting, key=lambda note: -note.at) if note.is_statement), "")

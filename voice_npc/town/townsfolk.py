"""The characters of a town, each with a mind of its own, on one model and one store."""

import asyncio
import contextlib
import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from voice_npc.conversation.announcer import heard
from voice_npc.conversation.knowledge import Knowledge
from voice_npc.conversation.mind import Mind
from voice_npc.conversation.reports import Reports
from voice_npc.conversation.speech import written_out
from voice_npc.conversation.text import MAX_DRAFTS
from voice_npc.errors import ProviderError
from voice_npc.events import Acted, Error, EventLog, Said
from voice_npc.personas.deciding import Decision
from voice_npc.personas.engine import Draft, PersonaEngine
from voice_npc.providers import registry
from voice_npc.providers.context import Context
from voice_npc.providers.protocols import LanguageModel
from voice_npc.scene import Scene
from voice_npc.settings import Settings
from voice_npc.town import perception
from voice_npc.town.casting import HISTORY_MESSAGES, persona_of
from voice_npc.town.conduct import answer_for
from voice_npc.transports.nwn.messages import Answer, Creature, Request, Wording

TEMPERATURE = 0.2
MAX_CHARACTERS = 2000


@dataclass(frozen=True)
class Thought:
    """A reply that has changed nothing yet."""

    mind: Mind
    draft: Draft
    answer: Answer


class Townsfolk:
    def __init__(
        self,
        llm: str | LanguageModel | None,
        lore: Sequence[Path],
        memory: bool | str | None,
        settings: Settings,
        log: EventLog,
    ) -> None:
        choice = llm or settings.voice_npc_llm
        self._llm: LanguageModel = registry.create("llm", choice, Context(settings, log.emit))
        self.capacity: int = getattr(self._llm, "capacity", settings.voice_npc_max_requests)
        """How many replies are worth working on at once."""
        self._frugal = registry.is_frugal(registry.names_in({"llm": choice}))
        self._log, self._knowledge = log, Knowledge(lore, memory, settings, log)
        self._reports = Reports(None, settings.voice_npc_data_dir / "reports", log)
        self._minds: dict[Creature, Mind] = {}  # least recently needed first
        self._casting = asyncio.Lock()

    async def open(self, stack: contextlib.AsyncExitStack) -> None:
        """A made-up townsman goes first, so that bad lore is refused and the model is warm before anyone waits."""
        for close in (self._reports.flush, self._knowledge.close):
            stack.push_async_callback(close)
        await self._knowledge.open()
        mind = await self._mind_of(somebody := Creature(id="somebody", quests=()))
        await self._llm.open()
        stack.push_async_callback(self._llm.close)
        try:
            await mind.prepare("", Scene(actions=perception.actions_of(somebody), nearby=("it",)), self._llm)
        except ProviderError as fault:
            if fault.lasting:
                raise
            self._log.emit(Error(message=str(fault), source="llm"))
        stack.push_async_callback(self._knowledge.start_summarising(self._llm))

    async def think(self, request: Request, wording: Wording) -> Thought:
        for _ in range(MAX_DRAFTS):
            thought = await self._think(request, wording)
            if await thought.mind.reserve(thought.draft):
                break
        return thought

    async def _think(self, request: Request, wording: Wording) -> Thought:
        mind, (text, note) = await self._mind_of(request.npc), perception.words_of(request)
        draft = await mind.draft(text, perception.scene_of(request), note=note)
        draft = dataclasses.replace(draft, prompt=dataclasses.replace(draft.prompt, temperature=TEMPERATURE))
        speech = mind.speech()
        speech.may_be_silent = True
        words = wording.fit(await written_out(lambda: speech.reply(draft, self._llm)))
        # A gesture asks for nothing, and in a fight there is no time for a second question.
        unasked = request.kind in ("emote", "pain") and "action" not in speech.fields
        decision = Decision() if unasked else await mind.decide(draft, words, speech, self._llm)
        allowed, likeness = [action.name for action in draft.actions], self._knowledge.embedder.likeness
        return Thought(mind, draft, await answer_for(request, words, decision, speech.fields, allowed, likeness))

    async def commit(self, request: Request, thought: Thought) -> None:
        """Returns once the turn is stored."""
        log, answer, visitor = self._log, thought.answer, thought.draft.scene.speaker
        log.turn, log.npc = log.turn + 1, thought.mind.persona.name
        if request.kind == "chat":
            log.emit(heard(request.message, visitor))
        events = thought.mind.commit(thought.draft, answer.speech, False)
        said = Said(text=answer.speech, to=visitor.name, interrupted=False)
        thought.mind.conclude(said, events, Decision(), visitor, log.turn)
        if answer.action != "NONE":
            emotion = None if answer.emotion == "NONE" else answer.emotion
            log.emit(Acted(action=answer.action, target=answer.target or None, emotion=emotion))
        log.npc = ""
        await log.released()

    async def _mind_of(self, creature: Creature) -> Mind:
        character = creature.model_copy(update={"object": "", "stores": None, "quests": None})
        if character not in self._minds:
            async with self._casting:
                if character not in self._minds:
                    self._minds[character] = await self._cast(character)
        self._minds[character] = mind = self._minds.pop(character)
        if len(self._minds) > MAX_CHARACTERS:
            del self._minds[next(iter(self._minds))]
        return mind

    async def _cast(self, creature: Creature) -> Mind:
        persona = await asyncio.to_thread(persona_of, creature)
        engine = PersonaEngine(persona, {}, frugal=self._frugal)
        engine.max_history = persona.history_messages or HISTORY_MESSAGES
        # A script may change a variable such as the mood, and it is still the same character.
        if earlier := next((mind for mind in self._minds.values() if mind.persona.key == persona.key), None):
            engine.take_over_from(earlier.engine)
        await self._knowledge.make_ready_for(engine)
        return Mind(engine, self._log, self._knowledge, self._reports)

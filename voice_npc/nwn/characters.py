"""The characters of a town, each with a turn runner of its own, on one model and one store."""

import asyncio
import contextlib
import functools
import weakref
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cachetools import LRUCache

from voice_npc.dialogue.grounding import Grounder
from voice_npc.dialogue.reply_text import Audience
from voice_npc.dialogue.reports import Reports
from voice_npc.dialogue.retrieval import EvidenceRetriever
from voice_npc.dialogue.runner import TurnRunner
from voice_npc.dialogue.turn import Turn
from voice_npc.errors import ProviderError
from voice_npc.events import Acted, Error, EventLog, Heard, Said
from voice_npc.language import languages
from voice_npc.nwn import perception
from voice_npc.nwn.casting import HISTORY_MESSAGES, persona_of
from voice_npc.nwn.conduct import answer_for
from voice_npc.personas.actions import Decision
from voice_npc.personas.advice import warn_of_language
from voice_npc.personas.engine import PersonaEngine
from voice_npc.providers import registry
from voice_npc.providers.context import Context
from voice_npc.providers.failover import FailoverChat
from voice_npc.providers.protocols import LanguageModel
from voice_npc.runtime.runtime import Runtime
from voice_npc.scene import Scene
from voice_npc.settings import Settings
from voice_npc.transports.nwn.messages import Answer, Creature, Request, Wording

TEMPERATURE = 0.2
MAX_CHARACTERS = 2000


@dataclass(frozen=True)
class PreparedAnswer:
    """It has changed nothing yet."""

    runner: TurnRunner
    turn: Turn
    answer: Answer


class Characters:
    def __init__(
        self,
        llm: str | LanguageModel | None,
        lore: Sequence[Path],
        memory: bool | str | None,
        settings: Settings,
        log: EventLog,
        grounding: str = "lore",
    ) -> None:
        self._grounding = grounding
        self._log, self._context = log, Context(settings, log.emit)
        self.llm: FailoverChat = registry.create("llm", llm or settings.voice_npc_llm, self._context)
        self._retriever = EvidenceRetriever(lore, memory, self._context, log)
        self.story = self._retriever.story
        self._reports = Reports(None, settings.voice_npc_data_dir / "reports", log)
        self._runners = LRUCache[Creature, TurnRunner](MAX_CHARACTERS)
        self._engines = weakref.WeakValueDictionary[str, PersonaEngine]()
        self._casting, self._grounder = asyncio.Lock(), Grounder(self._context.settings)

    async def open(self, stack: contextlib.AsyncExitStack) -> None:
        """A made-up townsman goes first, so that bad lore is refused and the model is warm before anyone waits."""
        self._runtime = Runtime.current()
        self._context.shared = self._runtime.shared
        for close in (self._reports.flush, self._retriever.close, self._grounder.close):
            stack.push_async_callback(close)
        await self._retriever.open()
        runner = await self._runner_of(somebody := Creature(id="somebody", quests=()))
        await self.llm.open()
        stack.push_async_callback(self.llm.close)
        try:
            await runner.prepare("", Scene(actions=perception.actions_of(somebody), nearby=("it",)), self.llm)
        except ProviderError as fault:
            if fault.lasting:
                raise
            self._log.emit(Error(message=str(fault), source="llm"))

    async def prepare(self, request: Request, wording: Wording) -> PreparedAnswer:
        runner = await self._runner_of(request.npc)
        with languages.speaking(runner.persona.language):
            return await self._prepare(runner, request, wording)

    async def _prepare(self, runner: TurnRunner, request: Request, wording: Wording) -> PreparedAnswer:
        (text, note), answers = perception.words_of(request), list[Answer]()

        async def decide(turn: Turn) -> None:
            # A gesture asks for nothing, and in a fight there is no time for a second question.
            unasked = request.kind in ("emote", "pain") and "action" not in turn.text.fields and not turn.toolbox
            decision = Decision() if unasked else await runner.decide(turn)
            if decision.problem:
                self._log.emit(Error(message=decision.problem, source="action"))
            allowed, likeness = [action.name for action in turn.draft.actions], self._retriever.embedder.likeness
            answers.append(
                await answer_for(request, wording.fit(turn.words), decision, turn.text.fields, allowed, likeness)
            )

        scene, audience = perception.scene_of(request), Audience(temperature=TEMPERATURE, accepts_silence=True)
        turn = await runner.write(functools.partial(runner.draft, text, scene, self.llm, audience, note=note), decide)
        return PreparedAnswer(runner, turn, answers[-1])

    async def commit(self, request: Request, prepared: PreparedAnswer) -> None:
        """Returns once the turn is stored."""
        log, runner, turn, answer = self._log, prepared.runner, prepared.turn, prepared.answer
        log.turn, log.npc, visitor = log.turn + 1, runner.persona.name, turn.draft.scene.speaker
        if request.kind == "chat":
            log.emit(Heard.of(request.message, visitor))
        said = Said(text=answer.speech, to=visitor.name, interrupted=False)
        with languages.speaking(runner.persona.language):
            runner.report(said, runner.commit(turn, answer.speech, False), turn, log.turn)
        if answer.action != "NONE":
            emotion = None if answer.emotion == "NONE" else answer.emotion
            log.emit(Acted(action=answer.action, target=answer.target or None, emotion=emotion))
        log.npc = ""
        await log.released()

    async def _runner_of(self, creature: Creature) -> TurnRunner:
        character = creature.model_copy(update={"object": "", "stores": None, "quests": None})
        if character not in self._runners:
            async with self._casting:
                if character not in self._runners:
                    self._runners[character] = await self._cast(character)
        return self._runners[character]

    async def _cast(self, creature: Creature) -> TurnRunner:
        persona = await asyncio.to_thread(persona_of, creature, self._grounding)
        engine = PersonaEngine(persona, {})
        engine.max_history = persona.history_messages or HISTORY_MESSAGES
        # A script may change a variable such as the mood, and it is still the same character.
        if earlier := self._engines.get(persona.key):
            engine.take_over_from(earlier)
        self._engines[persona.key] = engine
        with languages.speaking(persona.language):
            await self._retriever.make_ready_for(engine)
        warn_of_language(persona, self.llm.capabilities)
        return TurnRunner(engine, self._log, self._retriever, self._reports, self._grounder)

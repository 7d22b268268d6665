"""The persona engine at work: its model, its clock and its effects on the world. Every mode thinks through this."""

import asyncio
import contextlib
import dataclasses
import functools
from collections.abc import Sequence

from voice_npc import wording
from voice_npc.conversation.knowledge import Found, Knowledge
from voice_npc.conversation.reports import Reports
from voice_npc.conversation.speech import Audience, SentenceFilter, Speech
from voice_npc.conversation.turns import Manners
from voice_npc.errors import ProviderError, blame
from voice_npc.events import Acted, Error, Event, EventLog, Outcome, Phase, Said
from voice_npc.personas import prompts
from voice_npc.personas.actions import OwnAction
from voice_npc.personas.deciding import Decider, Decision
from voice_npc.personas.engine import PHASES, Draft, PersonaEngine
from voice_npc.personas.guards import remembering
from voice_npc.personas.persona import Persona
from voice_npc.personas.requests import action_question
from voice_npc.providers.protocols import LanguageModel
from voice_npc.scene import Scene, Visitor, without_markup
from voice_npc.tasks import Chores, call_back

ACTION_DEADLINE_S = 30.0


def _now() -> float:
    return asyncio.get_running_loop().time()


def _owned(events: Sequence[Event], visitor: Visitor) -> list[Event]:
    return [dataclasses.replace(each, speaker_id=visitor.id) if isinstance(each, Outcome) else each for each in events]


class Mind:
    def __init__(self, engine: PersonaEngine, log: EventLog, knowledge: Knowledge, reports: Reports) -> None:
        self.engine = engine
        self.filter: SentenceFilter | None = None
        self.chores = Chores()
        self.knowledge = knowledge
        self._log, self._reports = log, reports
        self._primed: object = None

    @property
    def persona(self) -> Persona:
        return self.engine.persona

    def must_read_first(self, visitor: Visitor) -> bool:
        """Whether a reply depends on the visitor's words as text, even for a model that hears them itself."""
        ruled = self.persona.phases or self.persona.roles or self.persona.secret or self.filter
        return bool(ruled) or self.knowledge.depends_on_words(self.engine, visitor)

    def manners(self, visitor: Visitor) -> Manners:
        persona, phase = self.persona, self.engine.phase(visitor)
        exits = (*persona.exit_phrases, *(phase.exit_phrases if phase else ()))
        return Manners(
            persona.interruptible,
            persona.patience_s if not phase or phase.patience_s is None else phase.patience_s,
            (phase and phase.max_turn_s) or persona.max_turn_s,
            functools.lru_cache(1)(lambda text: wording.is_exit(text, exits, persona.name)),  # asked on every tick
        )

    def owes_greeting(self, visitor: Visitor) -> bool:
        return self.persona.speaks_first and visitor.id is not None and not self.engine.acquaintance(visitor).greeted

    async def draft(self, text: str, scene: Scene, *, is_cue: bool = False, note: str = "") -> Draft:
        """With no words, the character speaks first. Only a cue and `note` can speak for the engine."""
        text = text if is_cue else f"{without_markup(text)}\n{prompts.note(note)}".strip()
        with blame("reply"):
            found = await self.look_up(text, scene, replying=True)
            if not text:
                return self.engine.greeting(scene)
            if is_cue:
                return self.engine.remark(text, scene)
            draft = self.engine.draft(text, scene, _now(), found.texts)
        if found.told and self.engine.frugal:
            return dataclasses.replace(draft, step=remembering(draft.step, found.told))
        return draft

    async def look_up(self, text: str, scene: Scene, *, replying: bool = False) -> Found:
        self.engine.let_strangers_go(_now())
        return await self.knowledge.look_up(self.engine, text, scene, replying=replying)

    async def prepare(self, text: str, scene: Scene, llm: LanguageModel) -> None:
        with blame("reply"):
            found = await self.look_up(text := without_markup(text), scene)
            draft = self.engine.anticipate(text, scene, found.texts)
        if draft.actions and self._primed != (self.engine, draft.actions):
            await llm.prepare(action_question(self.persona.name, draft.actions, ""))
            self._primed = self.engine, draft.actions
        await llm.prepare(draft.prompt)

    def speech(self, audience: Audience | None = None) -> Speech:
        return Speech(self.persona, self.filter, self._log.emit, audience or Audience())

    async def decide(self, draft: Draft, said: str, speech: Speech, llm: LanguageModel) -> Decision:
        """Asked after the speech, which it therefore never delays. If the model fails now, nothing is done."""
        try:
            with blame("action"):
                decider = Decider(self.persona, draft, said, speech.fields, llm)
                return await decider.decide(self.knowledge.embedder.likeness)
        except ProviderError as fault:
            self._log.emit(Error(message=f"No action could be chosen. {fault}", source="action"))
            return Decision()

    def commit(self, draft: Draft, delivered: str, cut_short: bool) -> Sequence[Event]:
        visitor = draft.scene.speaker
        states = self.engine.acquaintance(visitor).states
        events = _owned(self.engine.commit(draft, delivered, _now(), cut_short=cut_short), visitor)
        if draft.owner == PHASES:
            self._reports.update(self.persona, self.engine.acquaintance(visitor).states[PHASES])
        self.knowledge.file(self.engine, draft.scene, draft.text, delivered if draft.text else "", states, events)
        return events

    async def reserve(self, draft: Draft) -> bool:
        """For a reply that is sure to be delivered whole. False if another process has overtaken its outcomes."""
        events = _owned(draft.step.events, draft.scene.speaker)
        return await self.knowledge.reserve(self.engine, draft.scene.speaker, {draft.owner: draft.step.state}, events)

    def commit_line(self, visitor: Visitor, delivered: str, cut_short: bool) -> Sequence[Event]:
        self.engine.commit_line(visitor, delivered)
        self.knowledge.file(self.engine, Scene(visitor), "", delivered, self.engine.acquaintance(visitor).states)
        return ()

    def conclude(
        self, said: Said, events: Sequence[Event], decision: Decision, visitor: Visitor, turn: int
    ) -> tuple[Said, "asyncio.Task[None] | None"]:
        """Reports a reply that is over, and starts the builder's function if it called for one."""
        for event in events:
            if isinstance(event, Phase):
                self._log.emit(event, turn)
        said, action = self._log.emit(said, turn), decision.action
        if not said.interrupted and (action or (decision.emotion and self.persona.emotions)):
            name, arguments = action.name if action else None, dict(decision.arguments)
            self._log.emit(
                Acted(action=name, target=decision.target, emotion=decision.emotion, arguments=arguments), turn
            )
        for event in events:
            if not isinstance(event, Phase):
                self._log.emit(event, turn)
        if decision.problem and not said.interrupted:
            self._log.emit(Error(message=decision.problem, source="action"), turn)
        if said.interrupted or not isinstance(action, OwnAction):
            return said, None
        if self.chores.full:
            self._log.emit(Error(message=f"{action.name} was not run: too many actions are running.", source="action"))
            return said, None
        return said, self.chores.start(self._run(action, decision, visitor))

    async def warm_quietly(self, scene: Scene, llm: LanguageModel) -> None:
        with contextlib.suppress(ProviderError):  # the reply will meet the same fault, and report it
            await self.prepare("", scene, llm)

    async def _run(self, action: OwnAction, decision: Decision, visitor: Visitor) -> None:
        arguments = {**decision.arguments, **dict.fromkeys(action.visitor_parameters, visitor)}
        try:
            async with asyncio.timeout(ACTION_DEADLINE_S):
                await call_back(action.function, **arguments)
        except Exception as error:  # a builder's bug must not end the conversation
            self._log.emit(Error(message=f"The action {action.name} failed: {error!r}", source="action"))

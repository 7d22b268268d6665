"""The one path from words to a committed reply, which voice, text and Neverwinter Nights all take."""

import asyncio
import contextlib
import dataclasses
from collections import deque
from collections.abc import Awaitable, Callable, Sequence

from voice_npc.dialogue import gossip, requests
from voice_npc.dialogue.emotions import Colouring, colouring_of
from voice_npc.dialogue.grounding import Grounder, is_grounded, is_read_for
from voice_npc.dialogue.intents import IntentReader, read_by_rule
from voice_npc.dialogue.lookup_question import question
from voice_npc.dialogue.lookups import Lookups
from voice_npc.dialogue.planner import Helpers
from voice_npc.dialogue.reply_text import Audience, ReplyTextStream, SentenceFilter, written_out
from voice_npc.dialogue.reports import Reports
from voice_npc.dialogue.request_reader import RequestReader, recipe_for_actions
from voice_npc.dialogue.retrieval import EvidenceRetriever, Found
from voice_npc.dialogue.tools import Toolbox
from voice_npc.dialogue.turn import Turn
from voice_npc.errors import ProviderError, blame
from voice_npc.events import Acted, Error, Event, EventLog, Outcome, Phase, Said, Unanswered
from voice_npc.language.intents import Intent
from voice_npc.personas import prompts
from voice_npc.personas.actions import BuilderFunction, Decision
from voice_npc.personas.engine import NEW_CONVERSATION_AFTER_S, PHASES, Draft, PersonaEngine
from voice_npc.personas.evidence import Evidence
from voice_npc.personas.guards import naming_teller, remembering
from voice_npc.personas.persona import Persona
from voice_npc.personas.steps import Improvise
from voice_npc.providers.failover import FailoverChat
from voice_npc.providers.voices import VoiceChoice
from voice_npc.scene import Scene, Visitor, without_markup
from voice_npc.util.tasks import BackgroundTasks

ACTION_DEADLINE_S = 30.0
MAX_DRAFTS = 3  # of one reply, while other processes keep changing the visitor's record
MAX_NOTICES, MAX_RARE_NAMES = 3, 12
_DECISION_DEADLINE_S = 120.0


def _now() -> float:
    return asyncio.get_running_loop().time()


def _owned(events: Sequence[Event], visitor: Visitor) -> list[Event]:
    return [dataclasses.replace(each, speaker_id=visitor.id) if isinstance(each, Outcome) else each for each in events]


def _with_rumour(draft: Draft, rumour: gossip.Heard, *, is_small: bool) -> Draft:
    """A small model that is asked for it garbles who said what of whom."""
    step = naming_teller(draft.step, rumour.line, rumour.teller, draft.text, exactly=is_small)
    if is_small and rumour.is_asked_for and all(isinstance(part, Improvise) for part in step.parts):
        step = dataclasses.replace(step, parts=(rumour.line,))
    return dataclasses.replace(draft, step=step)


class TurnRunner:
    """A caller takes a turn through `draft` or `write`, then `commit` and `report`, then `decide` and `act`."""

    def __init__(
        self, engine: PersonaEngine, log: EventLog, retriever: EvidenceRetriever, reports: Reports, grounder: Grounder
    ) -> None:
        self.engine, self.retriever, self._grounder = engine, retriever, grounder
        self.filter: SentenceFilter | None = None
        self.lookups = Lookups(log.emit)
        self.reader = IntentReader(retriever.embedder, retriever.large_embedder, grounder.readers)
        self.decisions, self.actions = BackgroundTasks(), BackgroundTasks()
        self._log, self._reports = log, reports
        self._notices: deque[tuple[Evidence, float]] = deque(maxlen=MAX_NOTICES)
        self._last_late_decision: asyncio.Task[None] | None = None
        self._primed: object = None
        self._feeling = engine, Colouring(), 0.0

    @property
    def persona(self) -> Persona:
        return self.engine.persona

    @property
    def colouring(self) -> Colouring:
        """An emotion is chosen once a reply is written, so that it delays nothing. It colours the next one."""
        engine, colouring, since = self._feeling
        return colouring if engine is self.engine and _now() - since < NEW_CONVERSATION_AFTER_S else Colouring()

    def voice(self, colouring: Colouring) -> VoiceChoice:
        voice, sounds = self.persona.voice_choice, self.retriever.pronunciations(self.persona)
        said = tuple((word.casefold(), sound) for word, sound in sounds.items())
        pace, pitch = voice.pace * colouring.pace, voice.pitch + colouring.pitch
        return dataclasses.replace(voice, pace=pace, pitch=pitch, pronunciations=said)

    @property
    def rare_names(self) -> list[str]:
        """Those with a pronunciation, which a recogniser would not spell unless it expected them."""
        words = reversed(self.retriever.pronunciations(self.persona))
        names = dict.fromkeys(f"{word[0].upper()}{word[1:]}" for word in words)
        return [name for name in names if name not in self.persona.name.split()][:MAX_RARE_NAMES]

    def must_read_first(self, visitor: Visitor) -> bool:
        """Whether a reply depends on the visitor's words as text, even for a model that hears them itself."""
        is_checked = self.persona.is_ruled or self.filter or is_grounded(self.persona)
        return bool(is_checked) or self.retriever.depends_on_words(self.engine, visitor)

    def owes_greeting(self, visitor: Visitor) -> bool:
        return self.persona.speaks_first and visitor.id is not None and not self.engine.visitor_state(visitor).greeted

    def notice(self, happening: str) -> str:
        """Returns the cue to react to it. For a while, the character knows of it whoever it talks with."""
        news = " ".join(without_markup(f"This has just happened: {happening}").split())
        self._notices.append((Evidence("notice", "", news), _now()))
        return prompts.note(f"{news} React to it aloud, in your own words.")

    async def gather(self, text: str, scene: Scene, llm: FailoverChat) -> Found:
        self.engine.let_strangers_go(_now())
        self.engine.flow.capabilities = llm.capabilities
        found = await self.retriever.gather(self.engine, text, scene, llm.capabilities)
        notices = [notice for notice, at in self._notices if _now() - at < NEW_CONVERSATION_AFTER_S]
        return found._replace(evidence=[*notices, *found.evidence])

    async def prepare(self, text: str, scene: Scene, llm: FailoverChat) -> None:
        """Has the model read what it will need, given the visitor's words so far."""
        with blame("reply"):
            found = await self.gather(text := without_markup(text), scene, llm)
            # Where the reading model searches the lore, the chat model will need a sentence of it at most.
            is_read = is_read_for(self.persona, llm.capabilities)
            draft = self.engine.anticipate(
                text, scene, [e for e in found.evidence if not (is_read and e.kind == "lore")]
            )
            await self._grounder.prepare(self.engine, draft, llm, found.closest)
            await self.reader.prepare(self.engine, text, scene.speaker, llm)
        known = self.engine.visitor_state(scene.speaker)
        prompt = dataclasses.replace(
            draft.prompt, lasting=not (text or known.history or known.recalled or scene.speaker.name)
        )
        if llm.capabilities.tools:
            return await llm.prepare(Toolbox(draft, self.lookups).offered_with(prompt))
        if draft.actions and llm.capabilities.small and self._primed != (self.engine, draft.actions):
            asking = requests.action_question(self.persona.name, draft.actions, "")
            await llm.prepare(dataclasses.replace(asking, lasting=True))
            if llm.capabilities.odds:
                await (await self._helpers(draft, llm)).purpose_of("", is_live=False)
            self._primed = self.engine, draft.actions
        if functions := list(self.lookups.functions.values()):
            await llm.prepare(question(self.persona, functions, text, known.last_lookup))
        await llm.prepare(prompt)

    def text_stream(self, audience: Audience | None = None) -> ReplyTextStream:
        return ReplyTextStream(self.persona, self.filter, self._log.emit, audience or Audience())

    async def draft(
        self,
        text: str,
        scene: Scene,
        llm: FailoverChat,
        audience: Audience | None = None,
        *,
        is_cue: bool = False,
        note: str = "",
    ) -> Turn:
        """With no words, the character speaks first. Only a cue and `note` can speak for the engine."""
        text = text if is_cue else f"{without_markup(text)}\n{prompts.note(note)}".strip()
        with blame("reply"):
            found = await self.gather(text, scene, llm)
            if not text:
                intent = await self.reader.understand(self.engine, "", scene.speaker, llm, audience or Audience())
                draft = self.engine.greeting(scene, intent)
            elif is_cue:
                draft = self.engine.remark(text, read_by_rule(self.engine, text, scene.speaker), scene)
            else:
                intent = await self.reader.understand(self.engine, text, scene.speaker, llm, audience or Audience())
                draft = self.engine.draft(text, intent, scene, _now(), found.evidence)
        if found.told and not is_cue and llm.capabilities.small:
            draft = dataclasses.replace(draft, step=remembering(draft.step, found.told))
        if found.rumour and not (draft.owner or is_cue):
            draft = _with_rumour(draft, found.rumour, is_small=llm.capabilities.small)
        lookups = self.lookups if text and not is_cue else Lookups(self._log.emit)
        stream = self.text_stream(audience)
        with blame("reply"):
            check = await self._grounder.check(self.engine, draft, llm, stream.audience.is_waiting, is_cue)
        if check and check.is_delicate:
            draft = dataclasses.replace(draft, step=dataclasses.replace(draft.step, delicate=True))
        helpers = await self._helpers(draft, llm)
        turn = Turn(self.engine, draft, llm, stream, lookups, helpers, check, found.closest)
        if not (check or is_cue):
            turn.occasion = await self._grounder.occasion_of(self.persona, draft, llm, stream.audience.is_waiting())
        turn.about = found.rumour.about if found.rumour else None
        return turn

    async def _helpers(self, draft: Draft, llm: FailoverChat) -> Helpers:
        recipe = recipe_for_actions(self.persona, draft.actions, llm.capabilities)
        reader = await self._grounder.readers.optional(recipe) if recipe else None
        return Helpers(self.reader.classifier, RequestReader(reader) if reader else None)

    def revise(self, turn: Turn, text: str, intent: Intent | None = None) -> None:
        """For a model that answered the sound, before the words were transcribed."""
        text = without_markup(text)
        intent = intent or read_by_rule(turn.engine, text, turn.draft.scene.speaker)
        turn.draft = turn.engine.draft(text, intent, turn.draft.scene, _now(), turn.draft.evidence)

    async def write(
        self, make: Callable[[], Awaitable[Turn]], also: Callable[[Turn], Awaitable[None]] | None = None
    ) -> Turn:
        """A reply that is sure to be delivered whole. It is made again if another process overtakes its outcomes.

        `also` is further work that must be done before they are settled.
        """
        for _ in range(MAX_DRAFTS):
            await written_out((turn := await make()).phrases)
            if also:
                await also(turn)
            draft, visitor = turn.draft, turn.draft.scene.speaker
            states, events = {draft.owner: draft.step.state}, _owned(draft.step.events, visitor)
            if await self.retriever.reserve(turn.engine, visitor, states, events):
                break
        return turn

    def commit(self, turn: Turn, delivered: str, cut_short: bool) -> Sequence[Event]:
        engine, visitor = turn.engine, turn.draft.scene.speaker
        draft = turn.draft = turn.final_draft()
        states = engine.visitor_state(visitor).states
        committed = engine.commit(draft, delivered, _now(), cut_short=cut_short)
        events = _owned(committed.events, visitor)
        if turn.toolbox and (action := turn.toolbox.decision.action) and not (cut_short or turn.text.was_replaced):
            engine.visitor_state(visitor).last_action = f"With your last reply you called {action.name}."
        if draft.owner == PHASES:
            self._reports.update(engine, visitor)
        said = delivered if draft.text else ""
        statements, passed_on = (
            draft.intent.statements,
            gossip.passed_on(engine.persona, draft, committed.deeds, events),
        )
        self.retriever.file(
            engine, draft.scene, draft.text, said, states, events, statements, passed_on, turn.about, turn.trace
        )
        events += self.retriever.story.change(visitor, committed.changes)
        if turn.unanswered:
            events.append(Unanswered(text=turn.unanswered, speaker_id=visitor.id))
        return events

    def commit_line(self, visitor: Visitor, delivered: str, cut_short: bool) -> Sequence[Event]:
        self.engine.commit_line(visitor, delivered)
        states, trace = self.engine.visitor_state(visitor).states, {"rule": "a line that it was given", "sources": []}
        self.retriever.file(self.engine, Scene(visitor), "", delivered, states, trace=trace)
        return ()

    def report(self, said: Said, events: Sequence[Event], turn: Turn | None, number: int) -> Said:
        for event in events:
            if isinstance(event, Phase):
                self._log.emit(event, number)
        said = self._log.emit(dataclasses.replace(said, sources=turn.sources if turn else ()), number)
        for event in events:
            if not isinstance(event, Phase):
                self._log.emit(event, number)
        return said

    async def decide(self, turn: Turn, *, background: bool = False) -> Decision:
        """Asked after the words are written, which it therefore never delays. If the model fails, nothing is done."""
        try:
            with blame("action"):
                async with asyncio.timeout(_DECISION_DEADLINE_S):
                    decision = await turn.decide(background=background)
        except ProviderError as fault:
            return Decision(problem=f"No action could be chosen. {fault}")
        if decision.emotion and self.persona.emotions and not turn.text.audience.is_reading:
            with contextlib.suppress(ProviderError):  # the embedding model is missing, and the voice stays as it is
                self._feeling = (
                    turn.engine,
                    await colouring_of(decision.emotion, self.reader.classifier.likeness, decision.emotion_odds),
                    _now(),
                )
        return decision

    def act(self, decision: Decision, visitor: Visitor, number: int) -> "asyncio.Task[None] | None":
        """Reports a decision, and starts the builder's function if it calls for one."""
        action, problem = decision.action, decision.problem
        if action or (decision.emotion and self.persona.emotions):
            name, arguments = action.name if action else None, dict(decision.arguments)
            self._log.emit(
                Acted(action=name, target=decision.target, emotion=decision.emotion, arguments=arguments), number
            )
        if isinstance(action, BuilderFunction):
            if not self.actions.full:
                return self.actions.start(self._run(action, decision, visitor))
            problem = f"{action.name} was not run: too many actions are running."
        if problem:
            self._log.emit(Error(message=problem, source="action"), number)
        return None

    def act_when_decided(self, deciding: "asyncio.Task[Decision]", visitor: Visitor, number: int) -> None:
        """The conversation goes on meanwhile. Actions keep the order of their turns."""

        async def act_later() -> None:
            await asyncio.wait(waits)
            self.act(deciding.result(), visitor, number)

        if waits := [task for task in (deciding, self._last_late_decision) if task and not task.done()]:
            self._last_late_decision = self.decisions.start(act_later())
        else:
            self.act(deciding.result(), visitor, number)

    async def _run(self, action: BuilderFunction, decision: Decision, visitor: Visitor) -> None:
        try:
            async with asyncio.timeout(ACTION_DEADLINE_S):
                await action.call(decision.arguments, visitor)
        except Exception as error:  # a builder's bug must not end the conversation
            self._log.emit(Error(message=f"The action {action.name} failed: {error!r}", source="action"))

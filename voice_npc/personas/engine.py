"""Decides what a character says to whom. A draft changes nothing; only a commit does. No I/O, and no clock."""

import dataclasses
import functools
import math
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from cachetools import FIFOCache

from voice_npc.events import Ended, Event, Outcome, StoryChange
from voice_npc.language import languages, wording
from voice_npc.language.intents import Concern, Intent
from voice_npc.personas import prompts
from voice_npc.personas.actions import BuilderFunctions, allowed_actions
from voice_npc.personas.evidence import Evidence
from voice_npc.personas.guards import guarded
from voice_npc.personas.persona import Persona
from voice_npc.personas.phases.flow import Flow
from voice_npc.personas.phases.scenario import Scenario
from voice_npc.personas.phases.schema import Phase
from voice_npc.personas.steps import Deed, Improvise, Rank, State, Step
from voice_npc.personas.topics import TOPICS, topic_step
from voice_npc.personas.trust import Trust
from voice_npc.personas.visitor_state import MAX_HISTORY_MESSAGES, VisitorState, joined
from voice_npc.providers.protocols import Message, Prompt
from voice_npc.scene import Action, Scene, Visitor, without_markup
from voice_npc.story.conditions import holds
from voice_npc.story.values import TRUST, Change, Values

MAX_VISITORS = 1000
NEW_CONVERSATION_AFTER_S = 300
PHASES = "phases"
_REPLY_TOKENS = 150
_MAX_KEPT_MEMORY_CHARACTERS = 600
_FRESH = 6  # messages


@dataclass(frozen=True)
class Draft:
    text: str
    """The visitor's words; empty when the character speaks first."""
    scene: Scene
    step: Step
    owner: str
    """Whose state the step holds, if anybody's."""
    states: dict[str, State]
    """Those of the roles that let this turn pass."""
    actions: tuple[Action, ...]
    situation: str
    visitor_turn: str
    prompt: Prompt
    """For the step's `Improvise`."""
    instructions: str
    """The prompt without its history, for a model that keeps the conversation itself."""
    history: tuple[Message, ...]
    evidence: tuple[Evidence, ...]
    turns: int = 0
    intent: Intent = dataclasses.field(default_factory=Intent)


class Committed(NamedTuple):
    events: list[Event]
    changes: Sequence[Change] = ()
    """To the story that characters share."""
    deeds: Sequence[Deed] = ()


class PersonaEngine:
    def __init__(self, persona: Persona, own_actions: BuilderFunctions, scenario: Scenario | None = None) -> None:
        self.persona = persona
        self.max_history = MAX_HISTORY_MESSAGES
        self.standing_lore = ""
        self.standing_passages: Sequence[Evidence] = ()
        """What `standing_lore` is made of, and what the story may add to it."""
        self.has_store = self.reads_trust = False
        self.conditions = {each for _, conditions, _ in persona.story_rules() for each in conditions if each}
        self.changes_story = any(effects.changes for _, _, effects in persona.story_rules())
        self.trust = persona.trust or Trust()
        self.flow = Flow(persona.phases, scenario or Scenario())
        self._own_actions = own_actions
        self._visitors = FIFOCache[tuple[str | None, str, bool], VisitorState](MAX_VISITORS)  # only `keep` renews one
        self._stranger = uuid.uuid4().hex

    def visitor_state(self, visitor: Visitor) -> VisitorState:
        return self._visitors.get(visitor.key) or VisitorState(thread=f"{self._stranger}/{visitor.key}")

    def take_over_from(self, earlier: "PersonaEngine") -> None:
        """The same character, edited. A place in phases that have changed means nothing."""
        if self.persona.phases == earlier.persona.phases:
            self._visitors = earlier._visitors

    def let_strangers_go(self, now: float) -> None:
        """After a goodbye or a while, an uncertain speaker is likely somebody else."""
        for key, known in list(self._visitors.items()):
            has_left = not known.turns or now - known.last_turn_at > NEW_CONVERSATION_AFTER_S
            if not key[-1] and known.last_turn_at > -math.inf and has_left:
                del self._visitors[key]
                self._stranger = uuid.uuid4().hex

    def knows(self, visitor: Visitor) -> bool:
        return visitor.key in self._visitors

    def keep(self, visitor: Visitor, known: VisitorState) -> VisitorState:
        self._visitors[visitor.key] = known
        return known

    def phase(self, visitor: Visitor) -> Phase | None:
        return self.flow.current(self.visitor_state(visitor).states.get(PHASES, {}))

    def story_of(self, visitor: Visitor, states: dict[str, State] | None = None) -> Values:
        """With the character's trust, as it is or as `states` would have it."""
        known = self.visitor_state(visitor)
        return {**known.story, TRUST: self.trust.standing((states or {}).get(TRUST, known.states.get(TRUST, {}))).level}

    def unlocked_for(self, visitor: Visitor) -> list[str]:
        """The persona's own words that have a condition which holds."""
        story, quests = self.story_of(visitor), self.persona.all_quests.values()
        secrets = (wording.as_sentences(each.text) for each in self.persona.secrets if holds(each.when, story))
        return [*secrets, *(quest.introduction for quest in quests if quest.when and holds(quest.when, story))]

    def move_trust(self, visitor: Visitor, changes: Sequence[Change], state: State | None = None) -> list[Event]:
        known, before = self.keep(visitor, self.visitor_state(visitor)), self.story_of(visitor)[TRUST]
        if state := self.trust.after_rules(state or known.states.get(TRUST, {}), changes):
            known.states = known.states | {TRUST: state}
        level = self.story_of(visitor)[TRUST]
        return [StoryChange(name=TRUST, value=level, speaker_id=visitor.id)] if level != before else []

    def draft(self, text: str, intent: Intent, scene: Scene, now: float, evidence: Sequence[Evidence] = ()) -> Draft:
        persona, known = self.persona, self.visitor_state(scene.speaker)
        turns = 1 + (known.turns if now - known.last_turn_at < NEW_CONVERSATION_AFTER_S else 0)
        limit, owner, states = persona.max_turns or turns + 1, "", dict[str, State]()
        # An insult counts against the very question that it comes with.
        standing = self.trust.after_words(known.states.get(TRUST, {}), intent.manner, hostile=scene.hostile)
        story = self.story_of(scene.speaker, moved := {TRUST: standing} if standing and not persona.phases else {})
        if turns > limit:
            step = Step({}, (persona.farewell,))
        elif intent.leaves:
            step, turns = Step({}, (persona.farewell,), (Ended(reason="exit_phrase"),)), 0
            states = self._passed_over(known)
        elif intent.concern:
            (owner, step), states = self._meet(intent.concern), self._passed_over(known)
        elif persona.phases:
            owner, step = PHASES, self.flow.step(text, intent, scene, known.states.get(PHASES, {}))
        else:
            owner, step, states = self._apply_rules(intent, scene, known, story)
        if turns == limit:
            ending = (*step.events, Ended(reason="turn_limit"))
            step = dataclasses.replace(step, parts=(*step.parts, persona.farewell), events=ending)
        if step.conveys:
            evidence = ()  # a model would sooner tell what was looked up
        draft = self._compile(text, scene, guarded(step, persona, text, intent), evidence, moved)
        return dataclasses.replace(draft, owner=owner, states=states | moved, turns=turns, intent=intent)

    def with_evidence(self, draft: Draft, more: Sequence[Evidence]) -> Draft:
        again = self._compile(draft.text, draft.scene, draft.step, (*draft.evidence, *more), draft.states)
        return dataclasses.replace(
            again, owner=draft.owner, states=draft.states, turns=draft.turns, intent=draft.intent
        )

    def greeting(self, scene: Scene, intent: Intent | None = None) -> Draft:
        """The character speaks first."""
        if not self.persona.phases:
            return self._compile("", scene, Step({}, (self.persona.greeting,)), ())
        step = self.flow.step("", intent or Intent(), scene, {})
        return dataclasses.replace(self._compile("", scene, step, ()), owner=PHASES)

    def remark(self, cue: str, intent: Intent, scene: Scene) -> Draft:
        """On something that no visitor said, such as another character's line. No role or action can come of it."""
        known, roles = self.visitor_state(scene.speaker), self.persona.roles
        story = self.story_of(scene.speaker)
        steps = (role.step(Intent(), scene, known.states.get(name, {}), story) for name, role in roles.items())
        guards = tuple(guard for step in steps for guard in step.guards)
        draft = self._compile(cue, scene, guarded(Step({}, guards=guards), self.persona, cue, intent), ())
        return dataclasses.replace(draft, actions=(), turns=max(known.turns, 1), intent=intent)

    def at_rest(self, scene: Scene) -> Draft:
        """The prompt as it stands between turns."""
        direction = self.flow.direction(self.visitor_state(scene.speaker).states.get(PHASES, {}))
        return self._compile("", scene, Step({}, direction=direction), ())

    def anticipate(self, text: str, scene: Scene, evidence: Sequence[Evidence] = ()) -> Draft:
        """The draft whose prompt the model will need next, given the visitor's words so far."""
        state = self.visitor_state(scene.speaker).states.get(PHASES, {})
        if self.persona.phases and (step := self.flow.after_form(scene, state)):
            return self._compile(text, scene, step, ())
        return self._compile(text, scene, Step({}, direction=self.flow.direction(state)), evidence)

    def commit(self, draft: Draft, delivered: str, now: float, *, cut_short: bool = False) -> Committed:
        """Records the exchange with as much of the reply as the visitor really got, which may be nothing."""
        known, step = self.keep(draft.scene.speaker, self.visitor_state(draft.scene.speaker)), draft.step
        known.greeted = True
        fixed = " ".join(part for part in step.parts if isinstance(part, str))
        due = fixed or "".join(part.otherwise for part in step.parts if isinstance(part, Improvise))
        if step.unheard_state is not None and cut_short and len(delivered) < len(due) / 2:
            step = dataclasses.replace(step, state=step.unheard_state, events=(), changes=(), deeds=())
        state = self.flow.record(step.state, delivered) if draft.owner == PHASES else step.state
        events = [*step.events, *self.move_trust(draft.scene.speaker, step.changes, draft.states.get(TRUST))]
        others = {name: each for name, each in draft.states.items() if name != TRUST}
        known.states = known.states | others | ({draft.owner: state} if draft.owner else {})
        if draft.text and draft.turns <= (self.persona.max_turns or draft.turns):
            known.turns, known.last_turn_at = draft.turns, now
        if step.is_aside:
            return Committed(events)
        if step.cue:
            known.history, known.thread = [], draft.prompt.thread
            delivered = delivered.removeprefix(fixed).strip()  # that was the coach, and this is the part it plays
        if draft.text or step.cue:
            known.situation, known.last_action = draft.situation, ""
            known.last_lookup = prompts.bare(draft.text), next((each.call for each in draft.evidence if each.call), "")
            known.add(Message("user", _as_kept(draft)), self.max_history)
        if draft.text or draft.owner:  # a plain greeting is in every prompt already
            self.commit_line(draft.scene.speaker, delivered)
        return Committed(events, [each for each in step.changes if each.name != TRUST], step.deeds)

    def commit_line(self, visitor: Visitor, delivered: str) -> None:
        if delivered:
            self.keep(visitor, self.visitor_state(visitor)).add(Message("assistant", delivered), self.max_history)

    def _meet(self, concern: Concern) -> tuple[str, Step]:
        persona = self.persona
        if concern == "handoff" and persona.handoff:
            return concern, Step({}, (persona.handoff.line,), (Outcome(what="handoff", subject=persona.name),))
        if concern == "doubtful_handoff" and persona.handoff:
            return "handoff", Step({}, (persona.handoff.confirm_line,))
        return "", Step({}, (persona.deflection if concern == "forbidden" else persona.disclosure,))

    def _passed_over(self, known: VisitorState) -> dict[str, State]:
        """The states after a turn that no role or topic took: the next "yes" answers no question of theirs."""
        roles = {name: role for name, role in self.persona.roles.items() if name in known.states}
        states = {name: role.passed_over(known.states[name]) for name, role in roles.items()}
        return states | ({TOPICS: known.states[TOPICS] | {"confirming": ""}} if TOPICS in known.states else {})

    def _apply_rules(
        self, intent: Intent, scene: Scene, known: VisitorState, story: Values
    ) -> tuple[str, Step, dict[str, State]]:
        """The turn goes to a role that settles something, or else to a topic, or else to a role that has a line.

        If there is none, the model talks under all their guards.
        """
        persona, roles = self.persona, self.persona.roles
        steps = {name: role.step(intent, scene, known.states.get(name, {}), story) for name, role in roles.items()}
        speaking = [name for name, step in steps.items() if any(isinstance(each, str) for each in step.parts)]
        states = self._passed_over(known) | {name: step.state for name, step in steps.items() if name not in speaking}
        guards = tuple(guard for step in steps.values() for guard in step.guards)
        owner = min(speaking, key=lambda name: (not steps[name].events, steps[name].rank), default="")
        raised = known.states.get(TOPICS, {})
        topic = topic_step(persona.topics, intent, raised, story, persona.unsure_line, persona.declined_line)
        if topic and not (owner and (steps[owner].events or steps[owner].rank is Rank.AWAITED)):
            return TOPICS, dataclasses.replace(topic, guards=() if topic.conveys else guards), states
        if owner:
            return owner, dataclasses.replace(steps[owner], guards=guards), states
        note = " ".join(dict.fromkeys(map(_note_of, steps.values()))).strip()
        spare = (part.otherwise for step in steps.values() for part in step.parts if isinstance(part, Improvise))
        part = Improvise(note, next(filter(None, spare), ""))
        return "", Step({}, (part,), guards=guards, delicate=any(s.delicate for s in steps.values())), states

    def _compile(
        self, text: str, scene: Scene, step: Step, evidence: Sequence[Evidence], states: dict[str, State] | None = None
    ) -> Draft:
        known, actions = self.visitor_state(scene.speaker), allowed_actions(self.persona, scene, self._own_actions)
        history, thread = (
            ([], f"{known.thread[:32]}/{hash((known.thread, step.cue))}") if step.cue else (known.history, known.thread)
        )
        situation = prompts.situation(scene, self.trust.manner(int(self.story_of(scene.speaker, states)[TRUST])))
        unlocked = prompts.unlocked(known.unlocked, self.unlocked_for(scene.speaker))
        looked_up = [each.text for each in evidence if each.kind != "lookup"]
        results = [each.text for each in evidence if each.kind == "lookup"]
        note = " ".join([*results, *[prompts.TELL_RESULT] * bool(results), _note_of(step)]).strip()
        # What the last turns have told need not be paid for twice.
        news = [each for each in looked_up if not any(each in message.content for message in history[-_FRESH:])]
        context = ["" if history and situation == known.situation else situation, known.last_action, *news]
        turn = prompts.visitor_turn(step.cue or text, context, scene.gesture, note)
        if step.direction:
            opening: tuple[Message, ...] = (Message("system", step.direction),)
        else:
            opening = prompts.opening(
                self.persona, scene.speaker, self.standing_lore, known.recalled, actions, unlocked
            )
        messages = functools.reduce(joined, (*history, Message("user", turn)), list(opening))
        # With the adapter, a free character would deny its general knowledge.
        prompt = Prompt(tuple(messages), thread, _REPLY_TOKENS, brief=True, adapted=_is_adapted(self.persona))
        this_turn = prompts.visitor_turn(step.cue, looked_up, scene.gesture, note)
        instructions = prompts.instructions(
            opening, scene.speaker, *map(without_markup, (known.recalled, unlocked, situation)), this_turn
        )
        return Draft(
            text, scene, step, "", {}, actions, situation, turn, prompt, instructions, tuple(history), tuple(evidence)
        )


def _is_adapted(persona: Persona) -> bool:
    """The adapter knows only English and no phases, and does sums worse than the published model."""
    is_wanted = persona.grounding != "free" if persona.adapter is None else persona.adapter
    return is_wanted and not persona.phases and languages.load(persona.language).is_english


def _as_kept(draft: Draft) -> str:
    """Many memories would soon crowd the talk itself out of the history. A few stay, and with them a model's cache."""
    turn, memories = (
        draft.visitor_turn,
        [prompts.note(each.text)[1:-1] for each in draft.evidence if each.kind == "memory"],
    )
    for memory in memories if sum(map(len, memories)) > _MAX_KEPT_MEMORY_CHARACTERS else ():
        turn = turn.replace(f" {memory}", "", 1).replace(memory, "", 1)
    return turn.removeprefix("[]\n")


def _note_of(step: Step) -> str:
    return next((part.note for part in step.parts if isinstance(part, Improvise)), "")

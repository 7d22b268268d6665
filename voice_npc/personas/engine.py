"""Decides what a character says to whom. A draft changes nothing; only a commit does. No I/O, and no clock."""

import dataclasses
import functools
import math
import uuid
from collections.abc import Sequence
from dataclasses import dataclass

from cachetools import FIFOCache

from voice_npc.events import Ended, Event, Outcome
from voice_npc.language.intents import Concern, Intent
from voice_npc.personas import prompts
from voice_npc.personas.actions import BuilderFunctions, allowed_actions
from voice_npc.personas.evidence import Evidence
from voice_npc.personas.guards import guarded
from voice_npc.personas.persona import Persona
from voice_npc.personas.phases.flow import Flow
from voice_npc.personas.phases.scenario import Scenario
from voice_npc.personas.phases.schema import Phase
from voice_npc.personas.steps import Improvise, State, Step
from voice_npc.personas.visitor_state import MAX_HISTORY_MESSAGES, VisitorState, joined
from voice_npc.providers.protocols import Message, Prompt
from voice_npc.scene import Action, Scene, Visitor, without_markup

MAX_VISITORS = 1000
NEW_CONVERSATION_AFTER_S = 300
PHASES = "phases"
_REPLY_TOKENS = 150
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


class PersonaEngine:
    def __init__(self, persona: Persona, own_actions: BuilderFunctions, scenario: Scenario | None = None) -> None:
        self.persona = persona
        self.max_history = MAX_HISTORY_MESSAGES
        self.standing_lore = ""
        self.has_store = False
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

    def draft(self, text: str, intent: Intent, scene: Scene, now: float, evidence: Sequence[Evidence] = ()) -> Draft:
        persona, known = self.persona, self.visitor_state(scene.speaker)
        turns = 1 + (known.turns if now - known.last_turn_at < NEW_CONVERSATION_AFTER_S else 0)
        limit, owner, states = persona.max_turns or turns + 1, "", dict[str, State]()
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
            owner, step, states = self._apply_roles(intent, scene, known)
        if turns == limit:
            ending = (*step.events, Ended(reason="turn_limit"))
            step = dataclasses.replace(step, parts=(*step.parts, persona.farewell), events=ending)
        draft = self._compile(text, scene, guarded(step, persona, text, intent), evidence)
        return dataclasses.replace(draft, owner=owner, states=states, turns=turns, intent=intent)

    def with_evidence(self, draft: Draft, more: Sequence[Evidence]) -> Draft:
        again = self._compile(draft.text, draft.scene, draft.step, (*draft.evidence, *more))
        return dataclasses.replace(
            again, owner=draft.owner, states=draft.states, turns=draft.turns, intent=draft.intent
        )

    def greeting(self, scene: Scene) -> Draft:
        """The character speaks first."""
        if not self.persona.phases:
            return self._compile("", scene, Step({}, (self.persona.greeting,)), ())
        return dataclasses.replace(self._compile("", scene, self.flow.step("", Intent(), scene, {}), ()), owner=PHASES)

    def remark(self, cue: str, intent: Intent, scene: Scene) -> Draft:
        """On something that no visitor said, such as another character's line. No role or action can come of it."""
        known, roles = self.visitor_state(scene.speaker), self.persona.roles
        steps = (role.step(Intent(), scene, known.states.get(name, {})) for name, role in roles.items())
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

    def commit(self, draft: Draft, delivered: str, now: float, *, cut_short: bool = False) -> Sequence[Event]:
        """Records the exchange with as much of the reply as the visitor really got, which may be nothing."""
        known, step = self.keep(draft.scene.speaker, self.visitor_state(draft.scene.speaker)), draft.step
        known.greeted = True
        state, events = step.state, step.events
        fixed = " ".join(part for part in step.parts if isinstance(part, str))
        if step.unheard_state is not None and cut_short and len(delivered) < len(fixed) / 2:
            state, events = step.unheard_state, ()
        if draft.owner == PHASES:
            state = self.flow.record(state, delivered)
        known.states = known.states | draft.states | ({draft.owner: state} if draft.owner else {})
        if draft.text and draft.turns <= (self.persona.max_turns or draft.turns):
            known.turns, known.last_turn_at = draft.turns, now
        if step.cue:
            known.history, known.thread = [], draft.prompt.thread
            delivered = delivered.removeprefix(fixed).strip()  # that was the coach, and this is the part it plays
        if draft.text or step.cue:
            known.situation, known.last_action = draft.situation, ""
            known.last_lookup = prompts.bare(draft.text), next((each.call for each in draft.evidence if each.call), "")
            known.add(Message("user", draft.visitor_turn), self.max_history)
        if draft.text or draft.owner:  # a plain greeting is in every prompt already
            self.commit_line(draft.scene.speaker, delivered)
        return events

    def commit_line(self, visitor: Visitor, delivered: str) -> None:
        if delivered:
            self.keep(visitor, self.visitor_state(visitor)).add(Message("assistant", delivered), self.max_history)

    def _meet(self, concern: Concern) -> tuple[str, Step]:
        persona = self.persona
        if concern == "handoff" and persona.handoff:
            return concern, Step({}, (persona.handoff.line,), (Outcome(what="handoff", subject=persona.name),))
        return "", Step({}, (persona.deflection if concern == "forbidden" else persona.disclosure,))

    def _passed_over(self, known: VisitorState) -> dict[str, State]:
        """The roles' states after a turn that was none of theirs: the next "yes" answers no question of theirs."""
        # A lesson would take the turn for a wrong answer, and its question may well stand.
        roles = {name: role for name, role in self.persona.roles.items() if name in known.states and name != "lesson"}
        return {name: role.step(Intent(), Scene(), known.states[name]).state for name, role in roles.items()}

    def _apply_roles(self, intent: Intent, scene: Scene, known: VisitorState) -> tuple[str, Step, dict[str, State]]:
        """The first role with a line of its own takes the turn. If none has, the model talks under all their guards."""
        roles = self.persona.roles
        steps = {name: role.step(intent, scene, known.states.get(name, {})) for name, role in roles.items()}
        passing = {name: step for name, step in steps.items() if not any(isinstance(each, str) for each in step.parts)}
        states = {name: step.state for name, step in passing.items()}
        guards = tuple(guard for step in steps.values() for guard in step.guards)
        if owner := next((name for name in steps if name not in passing), ""):
            return owner, dataclasses.replace(steps[owner], guards=guards), states
        note = " ".join(_note_of(step) for step in steps.values()).strip()
        spare = (part.otherwise for step in steps.values() for part in step.parts if isinstance(part, Improvise))
        part = Improvise(note, next(filter(None, spare), ""))
        return "", Step({}, (part,), guards=guards, delicate=any(s.delicate for s in steps.values())), states

    def _compile(self, text: str, scene: Scene, step: Step, evidence: Sequence[Evidence]) -> Draft:
        known, actions = self.visitor_state(scene.speaker), allowed_actions(self.persona, scene, self._own_actions)
        history, thread = (
            ([], f"{known.thread[:32]}/{hash((known.thread, step.cue))}") if step.cue else (known.history, known.thread)
        )
        situation, looked_up = prompts.situation(scene), [each.text for each in evidence if each.kind != "lookup"]
        results = [each.text for each in evidence if each.kind == "lookup"]
        note = " ".join([*results, *[prompts.TELL_RESULT] * bool(results), _note_of(step)]).strip()
        # What the last turns have told need not be paid for twice.
        news = [each for each in looked_up if not any(each in message.content for message in history[-_FRESH:])]
        context = ["" if history and situation == known.situation else situation, known.last_action, *news]
        turn = prompts.visitor_turn(step.cue or text, context, scene.gesture, note)
        if step.direction:
            opening: tuple[Message, ...] = (Message("system", step.direction),)
        else:
            opening = prompts.opening(self.persona, scene.speaker, self.standing_lore, known.recalled, actions)
        messages = functools.reduce(joined, (*history, Message("user", turn)), list(opening))
        prompt = Prompt(tuple(messages), thread=thread, max_tokens=_REPLY_TOKENS, brief=True)
        this_turn = prompts.visitor_turn(step.cue, looked_up, scene.gesture, note)
        instructions = prompts.instructions(
            opening, scene.speaker, without_markup(known.recalled), without_markup(situation), this_turn
        )
        return Draft(
            text, scene, step, "", {}, actions, situation, turn, prompt, instructions, tuple(history), tuple(evidence)
        )


def _note_of(step: Step) -> str:
    return next((part.note for part in step.parts if isinstance(part, Improvise)), "")

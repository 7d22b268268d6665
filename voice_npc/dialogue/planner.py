"""Closed questions that choose a look-up, an action, an emotion or a thought, where no tool call has.

A small model that is asked for speech and action together gets one of them wrong. So each is a question of its own,
with a closed list of answers, and whatever comes back is checked against that list again.
"""

import dataclasses
import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from voice_npc.dialogue import lookup_question, probes, requests
from voice_npc.dialogue.classifier import Classifier
from voice_npc.dialogue.emotions import known_as
from voice_npc.dialogue.repair import read_fields
from voice_npc.dialogue.request_reader import RequestReader
from voice_npc.dialogue.targets import Likeness, target_called, target_meant
from voice_npc.language import claims, languages, orders, replies, wording
from voice_npc.personas import prompts
from voice_npc.personas.actions import NO_ACTION, BuilderFunction, Decision, folded
from voice_npc.personas.engine import Draft
from voice_npc.personas.persona import Persona
from voice_npc.providers.answers import whole_answer
from voice_npc.providers.failover import FailoverChat
from voice_npc.providers.protocols import Message, Prompt
from voice_npc.scene import TARGET, Action

_MAX_EXCERPT_CHARACTERS = 400
_MAX_THOUGHT_CHARACTERS = 500
_READ_ACTIONS = 2
_ANY_WISH = 0.7  # the probe is sure of any order, even one that no action meets
_ANY_PURPOSE = requests.Purpose(0.5, 0)
_UNCHOSEN = 0.15  # beside the choice of a model that gives no odds, so that only a much closer meaning overrules it


def _pick(answer: object, names: Sequence[str]) -> str | None:
    return next((name for name in names if folded(name) == folded(answer)), None)


def _named(answer: object, actions: Sequence[Action]) -> Action | None:
    return next((action for action in actions if folded(action.name) == folded(answer)), None)


class Helpers(NamedTuple):
    """The models that help a small one to choose."""

    classifier: Classifier
    reader: RequestReader | None

    async def purpose_of(self, text: str, *, is_live: bool) -> requests.Purpose:
        if not (self.reader and probes.suit(self.reader.reader)):
            return await requests.classified(self.classifier, prompts.bare(text))
        odds = await probes.WISH.odds(self.reader.reader, prompts.bare(text), is_live=is_live)
        return requests.Purpose(min(odds["wish"], _ANY_WISH), odds["refusal"])


@dataclasses.dataclass
class Planner:
    persona: Persona
    draft: Draft
    speech: str
    given: dict[str, Any]
    """What the model has already said about its reply, unasked."""
    llm: FailoverChat
    urgency: dict[str, Any]
    """Fields of each `Prompt`."""
    helpers: Helpers
    asked: dict[str, Action | None]
    """What a small model has made of each line. One turn's planners share it."""

    async def wished(self) -> Decision:
        """What the visitor's line asks of a small model, before it has said anything."""
        line = next(requests.wishes(self.draft.text, self.draft.history, ""), "")
        action = await self._asked_for(line) if line and self.draft.actions else None
        return Decision(action) if isinstance(action, BuilderFunction) else await self._aimed(action)

    async def look_up(self, functions: Sequence[BuilderFunction], earlier: tuple[str, str] | None) -> Decision:
        question = lookup_question.question(self.persona, functions, prompts.bare(self.draft.text), earlier)
        answer = await self._answer(question)
        if not isinstance(function := _named(answer.partition("(")[0], functions), BuilderFunction):
            return Decision()
        try:
            return Decision.to_call(function, lookup_question.arguments_in(answer, function))
        except ValueError:
            return await self._call(function)

    async def decide(self, chosen: Decision | None) -> Decision:
        """`chosen` is the action, if that is settled."""
        decision = chosen or await self._choose()
        emotion, odds = await self._emotion()
        return dataclasses.replace(decision, emotion=emotion, emotion_odds=odds, thought=await self._thought())

    async def _choose(self) -> Decision:
        action = await self._action()
        return await self._call(action) if isinstance(action, BuilderFunction) else await self._aimed(action)

    async def _aimed(self, action: Action | None) -> Decision:
        if not (action and action.takes_target):
            return Decision(action)
        target = await self._target(action, action.targets or self.draft.scene.nearby)
        return Decision(action, target) if target else Decision()

    @property
    def _exchange(self) -> str:
        earlier = self.draft.history[-2:] if len(self.draft.text.split()) < 8 else ()  # "Yes, do that."
        lines = [(message.role == "user", prompts.bare(message.content)) for message in earlier]
        lines += [(True, self.draft.text), (False, self.speech)]
        return "\n".join(
            f"{'Visitor' if by_visitor else self.persona.name}: {text[-_MAX_EXCERPT_CHARACTERS:]}"
            for by_visitor, text in lines
            if text
        )

    async def _ask(self, topic: str, task: str, *more: Message, **options: Any) -> str:
        """About the exchange. A thread for each kind of question keeps its fixed part cached."""
        messages = Message("system", task), Message("user", self._exchange), *more
        options = {"max_tokens": 24, "temperature": 0, **options}
        return await self._answer(Prompt(messages, thread=f"{topic}/{self.persona.name}", **options))

    async def _answer(self, prompt: Prompt) -> str:
        answer = await whole_answer(self.llm, dataclasses.replace(prompt, **self.urgency))
        self.given = read_fields(answer) | self.given
        return answer

    async def _action(self) -> Action | None:
        name, actions = self.persona.name, self.draft.actions
        if "action" in self.given or not actions:
            return _named(self.given.get("action", NO_ACTION), actions)
        if not self.llm.capabilities.small:
            task = (
                f"Answer with the action that {name} takes now, or {NO_ACTION}. The actions:\n{requests.menu(actions)}"
            )
            answer = await self._ask("action", task, choices=(*(each.name for each in actions), NO_ACTION))
            return _named(self.given.get("action", answer), actions)
        if not replies.refuses(self.speech):
            # A model that gives odds has been told what is wanted, so a promise of anything else is its own idea.
            is_bound = self.llm.capabilities.odds and not requests.gives_cause(self.draft.text, self.draft.scene)
            for line in requests.wishes(self.draft.text, self.draft.history, "" if is_bound else self.speech):
                if action := await self._asked_for(line):
                    return None if await self._turns_down(line, action) else action
        return None

    async def _turns_down(self, line: str, action: Action) -> bool:
        """An enemy is always defiant. And to the reading model, a promise to stay put sounds like a refusal."""
        classifier, reader = self.helpers
        if not reader or self.draft.scene.hostile:
            return False
        if not claims.denies(self.speech) and await requests.promises_one_of([action], self.speech, classifier):
            return False
        return await reader.refuses(line, self.speech, is_live=self._is_live)

    async def _asked_for(self, line: str) -> Action | None:
        if line not in self.asked:
            self.asked[line] = await self._matched(line)
        return self.asked[line]

    async def _matched(self, line: str) -> Action | None:
        draft, reader, odds = self.draft, self.helpers.reader, dict[str, float]()
        question = requests.action_question(self.persona.name, draft.actions, line)
        gives_odds, is_adapted = self.llm.capabilities.odds, self.llm.capabilities.adapted and question.adapted
        purpose = await self.helpers.purpose_of(draft.text, is_live=self._is_live) if gives_odds else _ANY_PURPOSE
        if purpose.asks_nothing(is_adapted=is_adapted) and not requests.gives_cause(draft.text, draft.scene):
            return None
        answer = await self._answer(dataclasses.replace(question, report_odds=odds.update))
        if not odds:
            chosen = _named(self.given.pop("action", answer), draft.actions)
            odds = {each.name: 1 if each == chosen else _UNCHOSEN for each in draft.actions}
            return chosen and (await requests.ranked(draft.actions, odds, line, self._likeness))[0][0]
        scores = dict((await requests.ranked(draft.actions, odds, line, self._likeness))[:_READ_ACTIONS])
        read = {each: await reader.wants(line, each, is_live=self._is_live) if reader else 0 for each in scores}
        action = max(scores, key=lambda each: scores[each] + read[each] / 2)
        is_wanted = requests.is_wanted(action.name, odds, purpose.wish, read[action], is_adapted=is_adapted)
        return action if is_wanted else None

    @property
    def _is_live(self) -> bool:
        return "is_live" in self.urgency and self.urgency["is_live"]()

    @property
    def _likeness(self) -> Likeness:
        """Only a model that gives its odds has had the large embedding model loaded."""
        classifier = self.helpers.classifier
        return classifier.fine_likeness if self.llm.capabilities.odds else classifier.likeness

    async def _target(self, action: Action, things: Sequence[str]) -> str | None:
        if isinstance(loose := self.given.get("target") or self.given.get("actiontarget"), str):
            return await target_called(loose, things, self._likeness)
        if not self.llm.capabilities.small:
            task = (
                f"Someone is about to {action.description}. Answer with the target: {', '.join(things)} or {NO_ACTION}."
            )
            return _pick(await self._ask("target", task, choices=(*things, NO_ACTION)), things)
        line = requests.in_context(self.draft.text, self.draft.history) or self.speech
        target = await target_meant(line, self.speech or line, things, self._likeness, self.draft.instructions)
        return target or await self._target_left_unsaid(action, things)

    async def _target_left_unsaid(self, action: Action, things: Sequence[str]) -> str | None:
        """As in "Would you take me?", or under a name that embeddings do not know."""
        if not (reader := self.helpers.reader) or not things:
            return None
        line = prompts.bare(self.draft.text)
        if not orders.things_in(line):  # what was spoken of before is not meant if something else is named
            line = " ".join([*(prompts.bare(each.content) for each in self.draft.history[-2:-1]), line])
        likeness = await self._likeness([line[-_MAX_EXCERPT_CHARACTERS:]], things)
        target = things[likeness.index(max(likeness))]
        aimed = Action(action.name, action.description.replace(TARGET, target))
        return target if await reader.wants(line, aimed, is_live=self._is_live) > 0 else None

    async def _call(self, function: BuilderFunction) -> Decision:
        """A model that gets the details wrong is told why, once."""
        task = (
            f"Someone is about to {function.description}. From the conversation, fill in the details. "
            f"Answer with one JSON object of this schema: {json.dumps(schema := function.schema)}"
        )
        room = 120 if self.llm.capabilities.schemas else 300  # for whatever it writes around the object
        corrections, answer, problem = list[Message](), "", ""
        for _ in range(2):
            if schema["properties"]:
                answer = await self._ask(f"call {function.name}", task, *corrections, schema=schema, max_tokens=room)
            try:
                return Decision.to_call(function, function.checked(read_fields(answer)))
            except ValueError as error:
                corrections, problem = (
                    [Message("assistant", answer), Message("user", f"{error}. Answer again.")],
                    str(error),
                )
        return Decision.invalid(function.name, problem)

    async def _emotion(self) -> tuple[str | None, float]:
        """With the model's odds for it, if it gives any."""
        emotions, answer, odds = self.persona.emotions, "", dict[str, float]()
        names = dict(zip(emotions, emotions, strict=True))
        if emotions and "emotion" not in self.given:
            if self.llm.capabilities.odds and not languages.current().is_english:  # it would go by the first syllable
                known = {await known_as(each, self.helpers.classifier.likeness): each for each in emotions}
                names = known if len(known) == len(names) else names
            task = f"Say how {self.persona.name} feels, in one word: {wording.listed(names, 'or')}."
            answer = await self._ask("emotion", task, choices=tuple(names), report_odds=odds.update)
        given = self.given.get("emotion", names.get(answer, answer))
        word = folded(given)[:20] if isinstance(given, str) and len(given.split()) == 1 else ""
        return _pick(given, emotions) if emotions else word or None, odds.get(answer, 1)

    async def _thought(self) -> str | None:
        answer = ""
        if self.persona.thinks and "thought" not in self.given:
            question = Message("user", prompts.note("What do you think to yourself? One short sentence."))
            messages = (*self.draft.prompt.messages, Message("assistant", self.speech), question)
            thread = f"thought/{self.persona.name}"
            answer = await self._answer(Prompt(messages, thread, 40, brief=True, adapted=self.draft.prompt.adapted))
        thought = self.given.get("thought", answer)
        return (" ".join(thought.split())[:_MAX_THOUGHT_CHARACTERS] or None) if isinstance(thought, str) else None

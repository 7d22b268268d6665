"""Chooses what a character does, once it has spoken.

A small model that is asked for speech and action together gets one of them wrong. So each is a question of its own,
with a closed list of answers, and whatever comes back is checked against that list again.
"""

import dataclasses
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic import ValidationError

from voice_npc import wording
from voice_npc.personas import prompts, requests
from voice_npc.personas.actions import OwnAction, folded
from voice_npc.personas.engine import Draft
from voice_npc.personas.output import read_fields
from voice_npc.personas.persona import Persona
from voice_npc.personas.targets import Likeness, target_called, target_meant
from voice_npc.providers.answers import whole_answer
from voice_npc.providers.protocols import LanguageModel, Message, Prompt
from voice_npc.scene import Action

_MAX_EXCERPT_CHARACTERS = 400
_MAX_THOUGHT_CHARACTERS = 500


@dataclass(frozen=True)
class Decision:
    action: Action | None = None
    target: str | None = None
    arguments: Mapping[str, Any] = field(default_factory=dict)
    emotion: str | None = None
    thought: str | None = None
    problem: str = ""
    """Why an action that was chosen cannot be taken."""


def _pick(answer: object, names: Sequence[str]) -> str | None:
    return next((name for name in names if folded(name) == folded(answer)), None)


class Decider:
    """For one reply. `given` holds what the model has already said about it unasked."""

    def __init__(self, persona: Persona, draft: Draft, speech: str, given: dict[str, Any], llm: LanguageModel) -> None:
        self._persona, self._draft, self._speech, self._given, self._llm = persona, draft, speech, dict(given), llm

    async def decide(self, likeness: Likeness) -> Decision:
        self._likeness = likeness
        decision = Decision()
        if self._draft.text and self._speech != self._persona.deflection and (action := await self._action()):
            if isinstance(action, OwnAction):
                decision = await self._call(action)
            elif not action.takes_target:
                decision = Decision(action)
            elif target := await self._target(action.targets or self._draft.scene.nearby):
                decision = Decision(action, target)
        return dataclasses.replace(decision, emotion=await self._emotion(), thought=await self._thought())

    @property
    def _exchange(self) -> str:
        earlier = self._draft.history[-2:] if len(self._draft.text.split()) < 8 else ()  # "Yes, do that."
        lines = [(message.role == "user", prompts.bare(message.content)) for message in earlier]
        lines += [(True, self._draft.text), (False, self._speech)]
        return "\n".join(
            f"{'Visitor' if by_visitor else self._persona.name}: {text[-_MAX_EXCERPT_CHARACTERS:]}"
            for by_visitor, text in lines
        )

    async def _ask(self, topic: str, *messages: Message, **options: Any) -> str:
        """A thread for each kind of question keeps its fixed part cached."""
        options = {"max_tokens": 24, "temperature": 0, **options}
        return await self._answer(Prompt(messages, thread=f"{topic}/{self._persona.name}", **options))

    async def _answer(self, prompt: Prompt) -> str:
        answer = await whole_answer(self._llm, prompt)
        self._given = read_fields(answer) | self._given
        return answer

    async def _action(self) -> Action | None:
        draft = self._draft
        if "action" in self._given:
            return self._offered(self._given["action"])
        if not draft.actions or requests.refuses(self._speech):
            return None
        for wish in requests.wishes(draft.text, draft.history, self._speech):
            answer = await self._answer(requests.action_question(self._persona.name, draft.actions, wish))
            if action := self._offered(self._given.pop("action", answer)):
                scores = await self._likeness([wish], [requests.described(each) for each in draft.actions])
                return requests.second_opinion(action, dict(zip(draft.actions, scores, strict=True)))
        return None

    def _offered(self, name: object) -> Action | None:
        return next((action for action in self._draft.actions if folded(action.name) == folded(name)), None)

    async def _target(self, things: Sequence[str]) -> str | None:
        draft, loose = self._draft, self._given.get("target") or self._given.get("actiontarget")
        if isinstance(loose, str):
            return await target_called(loose, things, self._likeness)
        line = requests.in_context(draft.text, draft.history) or self._speech
        return await target_meant(line, self._speech, things, self._likeness)

    async def _call(self, action: OwnAction) -> Decision:
        """A model that gets the details wrong is told why, once."""
        names, schema = list(action.parameters.model_fields), action.parameters.model_json_schema()
        task = (
            f"Someone is about to {action.description}. From the conversation, fill in the details. "
            f"Answer with one JSON object of this schema: {json.dumps(schema)}"
        )
        messages, found = [Message("system", task), Message("user", self._exchange)], dict[str, Any]()
        for _ in range(2):
            if names:
                found = read_fields(await self._ask(f"call {action.name}", *messages, schema=schema, max_tokens=120))
            try:
                values = {name: found[folded(name)] for name in names if folded(name) in found}
                arguments = dict(action.parameters.model_validate(values))
            except ValidationError as error:
                problem = "; ".join(f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
                messages += Message("assistant", json.dumps(values)), Message("user", f"{problem}. Answer again.")
                continue
            target = next((value for value in arguments.values() if isinstance(value, str)), None)
            return Decision(action, target, arguments)
        return Decision(problem=f"The action {action.name} was not run, since its arguments were invalid. {problem}.")

    async def _emotion(self) -> str | None:
        emotions, answer = self._persona.emotions, ""
        if emotions and "emotion" not in self._given:
            task = f"Say how {self._persona.name} feels, in one word: {wording.listed(emotions, 'or')}."
            answer = await self._ask(
                "emotion", Message("system", task), Message("user", self._exchange), choices=emotions
            )
        given = self._given.get("emotion", answer)
        word = folded(given)[:20] if isinstance(given, str) and len(given.split()) == 1 else ""
        return _pick(given, emotions) if emotions else word or None

    async def _thought(self) -> str | None:
        answer = ""
        if self._persona.thinks and "thought" not in self._given:
            question = Message("user", prompts.note("What do you think to yourself? One short sentence."))
            messages = (*self._draft.prompt.messages, Message("assistant", self._speech), question)
            answer = await self._ask("thought", *messages, max_tokens=40, temperature=None, brief=True)
        thought = self._given.get("thought", answer)
        return (" ".join(thought.split())[:_MAX_THOUGHT_CHARACTERS] or None) if isinstance(thought, str) else None

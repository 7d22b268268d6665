"""Offers a draft's actions and look-ups to a model that calls tools. Its choice stands, once it is found valid."""

import contextlib
import dataclasses
import re
from collections.abc import AsyncGenerator, Sequence
from typing import Any

from pydantic import TypeAdapter, ValidationError

from voice_npc.dialogue.lookups import Lookups
from voice_npc.personas.actions import BuilderFunction, Decision, folded
from voice_npc.personas.engine import Draft
from voice_npc.personas.evidence import Evidence
from voice_npc.providers.protocols import LanguageModel, Message, Prompt, Tool, ToolCall
from voice_npc.scene import TARGET, Action

MAX_ROUNDS = 4
MAX_CALLS_A_ROUND = 8
_CALL_TOKENS = 150
_ARGUMENTS = TypeAdapter(dict[str, Any])
INSTRUCTIONS = (
    "Never guess what a tool can tell you: call it first. To do something, call its tool in the reply in which you "
    "agree to it. Never mention tools."
)
_ACCEPTED = "It is done as you finish speaking."


class Toolbox:
    """For one reply. Look-ups run at once and gather in `evidence`; an action only waits in `decision`."""

    def __init__(self, draft: Draft, lookups: Lookups) -> None:
        self.evidence: list[Evidence] = []
        self.decision = Decision()
        self._scene, self._lookups = draft.scene, lookups
        self._offered: dict[str, Action] = {}
        for function in (*draft.actions, *lookups.functions.values()):
            name = re.sub(r"[^\w-]+", "_", function.name, flags=re.ASCII)[:60]  # as the services demand
            self._offered[f"{name}{len(self._offered)}" if name in self._offered else name] = function
        self.tools = tuple(self._tool(name, function) for name, function in self._offered.items())

    def offered_with(self, prompt: Prompt) -> Prompt:
        if not self.tools:
            return prompt
        system, *rest = prompt.messages
        messages = Message("system", f"{system.content} {INSTRUCTIONS}"), *rest
        return dataclasses.replace(
            prompt, messages=messages, tools=self.tools, max_tokens=prompt.max_tokens + _CALL_TOKENS
        )

    async def stream(self, prompt: Prompt, llm: LanguageModel) -> AsyncGenerator[str, None]:
        """The model's words, over as many requests as its calls need."""
        prompt, has_spoken = self.offered_with(prompt), False
        for _ in range(MAX_ROUNDS):
            reports, text = list[Sequence[ToolCall]](), ""
            async with contextlib.aclosing(
                llm.stream(dataclasses.replace(prompt, report_calls=reports.append))
            ) as pieces:
                async for piece in pieces:
                    text += piece
                    yield piece
            calls, has_spoken = (
                tuple(reports[-1][:MAX_CALLS_A_ROUND] if reports else ()),
                has_spoken or bool(text.strip()),
            )
            results = await self.answer(calls)
            if not self.goes_on(results, has_spoken=has_spoken):
                return
            yield "\n" * bool(text.strip())  # so that what it has said is not held back as an unfinished sentence
            prompt = dataclasses.replace(
                prompt, messages=(*prompt.messages, Message("assistant", text, calls=calls), *results)
            )

    async def answer(self, calls: Sequence[ToolCall]) -> list[Message]:
        return [Message("tool", await self._result(call), calls=(call,)) for call in calls]

    def goes_on(self, results: Sequence[Message], *, has_spoken: bool) -> bool:
        """Words that came with an accepted action need no further request."""
        return any(not has_spoken or result.content != _ACCEPTED for result in results)

    def _targets(self, action: Action) -> Sequence[str]:
        return action.targets or (self._scene.nearby if action.takes_target else ())

    def _tool(self, name: str, function: Action) -> Tool:
        if isinstance(function, BuilderFunction):
            return Tool(name, function.description, function.schema)
        target = {"target": {"type": "string", "enum": list(targets)}} if (targets := self._targets(function)) else {}
        parameters = {"type": "object", "properties": target, "required": list(target)}
        return Tool(name, function.description.replace(TARGET, "the target"), parameters)

    async def _result(self, call: ToolCall) -> str:
        if (function := self._offered.get(call.name)) is None:
            self._refuse(Decision(problem=f"The model called {call.name[:80]!r}, which it was not offered."))
            return "Not done: there is no such tool."
        is_lookup = any(function is each for each in self._lookups.functions.values())
        try:
            decision = self._validated(function, _ARGUMENTS.validate_json(call.arguments.strip() or "{}"))
        except ValueError as error:
            problem = "The arguments must be one JSON object" if isinstance(error, ValidationError) else error
            self._refuse(Decision() if is_lookup else Decision.invalid(function.name, problem))
            return f"Not done. {problem}."
        if is_lookup and isinstance(function, BuilderFunction):
            self.evidence.append(await self._lookups.run(function, decision.arguments, self._scene.speaker))
            return self.evidence[-1].text
        if self.decision.action and self.decision != decision:
            return "Not done: you can do only one thing in each reply."
        self.decision = decision
        return _ACCEPTED

    def _validated(self, function: Action, given: dict[str, Any]) -> Decision:
        if isinstance(function, BuilderFunction):
            return Decision.to_call(function, function.checked(given))
        targets = self._targets(function)
        target = next((each for each in targets if folded(each) == folded(given.get("target"))), None)
        if targets and not target:
            raise ValueError("The target must be one of those listed")
        return Decision(function, target)

    def _refuse(self, refusal: Decision) -> None:
        self.decision = self.decision if self.decision.action else refusal

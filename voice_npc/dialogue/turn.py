"""One reply in the making, for voice, text or a game. Nothing in it has any effect until the runner commits it."""

import contextlib
from collections.abc import AsyncGenerator
from dataclasses import replace
from typing import Any

from voice_npc.dialogue.lookups import Lookups
from voice_npc.dialogue.planner import Planner
from voice_npc.dialogue.reply_text import ReplyTextStream
from voice_npc.dialogue.targets import Likeness
from voice_npc.dialogue.tools import Toolbox
from voice_npc.errors import ToolsRefused, blame
from voice_npc.personas.actions import BuilderFunction, Decision
from voice_npc.personas.engine import Draft, PersonaEngine
from voice_npc.personas.steps import Aside, Improvise
from voice_npc.providers.failover import FailoverChat

_FAITHFUL_TEMPERATURE = 0.2  # at the usual one, a small model talks around a result


class Turn:
    def __init__(
        self,
        engine: PersonaEngine,
        draft: Draft,
        llm: FailoverChat,
        text: ReplyTextStream,
        lookups: Lookups,
        likeness: Likeness,
    ) -> None:
        self.engine, self.draft, self.text = engine, draft, text
        self.toolbox = Toolbox(draft, lookups) if llm.capabilities.tools else None
        """None if the planner chooses for this model."""
        self.words = ""
        """All that has been written."""
        self._llm, self._lookups, self._likeness = llm, lookups, likeness

    async def phrases(self) -> AsyncGenerator[str, None]:
        """It can be run again after a fault."""
        self.words = ""
        with blame("llm"):
            for part in self.draft.step.parts:
                async with contextlib.aclosing(self._phrases_of(part)) as phrases:
                    async for phrase in phrases:
                        self.words = f"{self.words} {phrase}".lstrip()
                        yield phrase

    def _phrases_of(self, part: str | Improvise | Aside) -> AsyncGenerator[str, None]:
        if isinstance(part, str):
            return self.text.line(part)
        if isinstance(part, Aside):
            return self.text.checked(self._llm.stream(self.text.fitted(part.prompt)), self.draft, part)
        return self.text.checked(self._written(), self.draft, part)

    async def _written(self) -> AsyncGenerator[str, None]:
        if self.toolbox:
            self.toolbox = Toolbox(self.draft, self._lookups)  # whatever an earlier try chose was never said
            pieces = self.toolbox.stream(self.text.fitted(self.draft.prompt), self._llm)
            try:
                async with contextlib.aclosing(pieces):
                    async for piece in pieces:
                        yield piece
                self.text.has_acted = self.toolbox.decision.action is not None
                return
            except ToolsRefused:
                self.toolbox = None
        await self._look_up()
        async with contextlib.aclosing(self._llm.stream(self.text.fitted(self.draft.prompt))) as pieces:
            async for piece in pieces:
                yield piece

    async def _look_up(self) -> None:
        functions = list(self._lookups.functions.values())
        if functions and not any(each.kind == "lookup" for each in self.draft.evidence):
            earlier = self.engine.visitor_state(self.draft.scene.speaker).last_lookup
            call = await self._planner(is_live=self.text.audience.is_waiting).look_up(functions, earlier)
            if isinstance(call.action, BuilderFunction):
                found = await self._lookups.run(call.action, call.arguments, self.draft.scene.speaker)
                draft = self.engine.with_evidence(self.draft, [found])
                self.draft = replace(draft, prompt=replace(draft.prompt, temperature=_FAITHFUL_TEMPERATURE))

    def final_draft(self) -> Draft:
        """With what the model has looked up for itself."""
        found = self.toolbox.evidence if self.toolbox else []
        return self.engine.with_evidence(self.draft, found) if found else self.draft

    async def decide(self, *, background: bool) -> Decision:
        planner, called = self._planner(background=background), self.toolbox.decision if self.toolbox else Decision()
        if not self.draft.text or self.words == self.engine.persona.deflection:
            return await planner.decide(Decision())
        if not self.toolbox or not any(isinstance(part, Improvise) for part in self.draft.step.parts):
            return await planner.decide(None)
        if self.text.was_replaced:  # what a guard kept from being said is not done either
            return await planner.decide(Decision())
        return await planner.decide(called if called.action or "action" not in self.text.fields else None)

    def _planner(self, **options: Any) -> Planner:
        return Planner(
            self.engine.persona, self.draft, self.words, self.text.fields, self._llm, self._likeness, options
        )

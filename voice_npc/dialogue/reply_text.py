"""From a draft to the phrases that may be said: the model's words repaired and guarded, then the operator's filter."""

import asyncio
import contextlib
import dataclasses
import math
from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from typing import Any

from voice_npc.dialogue.grounding_check import Check, Instead
from voice_npc.dialogue.repair import speech_in
from voice_npc.errors import ProviderError
from voice_npc.events import Error, Event
from voice_npc.language import languages
from voice_npc.language.phrases import spoken_phrases, spoken_sentences, whole
from voice_npc.personas.engine import Draft
from voice_npc.personas.persona import Persona
from voice_npc.personas.steps import Aside, Guard, Improvise
from voice_npc.providers.protocols import Prompt
from voice_npc.util.tasks import call_back

SentenceFilter = Callable[[str], str | Awaitable[str | None] | None]

FILTER_DEADLINE_S = 5.0


async def _at_once() -> None:
    """Nobody is there to wait for."""


@dataclasses.dataclass(frozen=True)
class Audience:
    """How the words are being taken up. The default is a reader, who gets nothing until all is written."""

    queued_s: Callable[[], float] = lambda: math.inf
    is_waiting: Callable[[], bool] = lambda: True
    worthwhile: Callable[[], Awaitable[object]] = _at_once
    """Returns when more words are worth writing."""
    temperature: float | None = None
    accepts_silence: bool = False
    """As a game does that has a gesture to show."""

    @property
    def is_reading(self) -> bool:
        return self.worthwhile is _at_once


async def _guarded(pieces: AsyncGenerator[str, None], guards: Sequence[Guard]) -> AsyncGenerator[str, None]:
    written = ""
    async with contextlib.aclosing(pieces):
        async for piece in pieces:
            verdicts = (guard(piece, written) for guard in guards)
            if instead := next((each for each in verdicts if each is not None), None):
                yield Instead(instead)
                return
            if instead is None:
                written = f"{written} {piece}".lstrip()
                yield piece


class ReplyTextStream:
    """One reply's words. `fields` gathers whatever else the model put into its answer."""

    def __init__(
        self, persona: Persona, operator_filter: SentenceFilter | None, emit: Callable[[Event], object], to: Audience
    ) -> None:
        self.fields: dict[str, Any] = {}
        self.was_replaced = self.may_just_agree = False
        self._persona, self._filter, self._emit, self.audience = persona, operator_filter, emit, to

    def fitted(self, prompt: Prompt) -> Prompt:
        audience = self.audience
        temperature = audience.temperature if prompt.temperature is None else prompt.temperature
        return dataclasses.replace(
            prompt, is_live=audience.is_waiting, whole=audience.is_reading, temperature=temperature
        )

    async def line(self, text: str) -> AsyncGenerator[str, None]:
        async for sentence in spoken_sentences(whole(text), self._persona.name) if self._filter else whole(text):
            allowed = await self._filtered(sentence)
            async for phrase in spoken_phrases(whole(allowed), self._persona.name, self.audience.queued_s):
                yield phrase

    async def checked(
        self, raw: AsyncGenerator[str, None], draft: Draft, part: Improvise | Aside, check: Check | None = None
    ) -> AsyncGenerator[str, None]:
        must_be_whole = draft.step.whole_sentences or self._filter is not None
        by_sentence = must_be_whole or bool(check and check.by_sentence)
        names, written = (self._persona.name, draft.scene.speaker.name or ""), False
        stream = speech_in(self._paced(raw), self.fields)
        stream = check.until_lost(stream) if check else stream
        pieces = (
            spoken_sentences(stream, *names, (Audience() if must_be_whole else self.audience).queued_s)
            if by_sentence
            else spoken_phrases(stream, names[0], self.audience.queued_s, names[1])
        )
        pieces = _guarded(pieces, draft.step.guards)
        async with contextlib.aclosing(check.vetted(pieces) if check else pieces) as allowed:
            async for piece in allowed:
                written = True
                async for phrase in self.line(piece) if by_sentence or isinstance(piece, Instead) else whole(piece):
                    yield phrase
                if isinstance(piece, Instead):
                    self.fields.clear()
                    self.was_replaced = True
        if not written and not (check and check.wants_rewrite):
            line = part.otherwise
            if not line and len(draft.step.parts) == 1 and not self.audience.accepts_silence:
                line = languages.line("agreement") if self.fields or self.may_just_agree else self._persona.fault_line
                if not (self.fields or self.may_just_agree):
                    self._emit(Error(message="The model wrote nothing that can be said aloud.", source="reply"))
            async for phrase in self.line(line):
                yield phrase

    async def _paced(self, stream: AsyncGenerator[str, None]) -> AsyncGenerator[str, None]:
        async with contextlib.aclosing(stream):
            async for text in stream:
                yield text
                await self.audience.worthwhile()

    async def _filtered(self, sentence: str) -> str:
        """A filter that fails lets nothing through."""
        if self._filter is None:
            return sentence
        try:
            async with asyncio.timeout(FILTER_DEADLINE_S):
                allowed = await call_back(self._filter, sentence)
            if not isinstance(allowed, str | None):
                raise TypeError("a filter returns the sentence to say, or None")
        except Exception as error:
            self._emit(Error(message=f"The filter failed, so a sentence was held back: {error!r}", source="filter"))
            return ""
        return allowed or ""


async def written_out(phrases: Callable[[], AsyncGenerator[str, None]]) -> str:
    """The whole reply. Nothing has been shown yet, so a stream that is cut can start over."""
    try:
        return " ".join([phrase async for phrase in phrases()])
    except ProviderError as fault:
        if not fault.in_mid_stream:
            raise
        return " ".join([phrase async for phrase in phrases()])

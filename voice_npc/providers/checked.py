"""Wrappers that hold any provider, ours or a builder's, to what the protocols promise.

Whatever goes wrong inside comes out as a `ProviderError`, in bounded time, so that it costs one turn at most.
"""

import asyncio
import contextlib
import dataclasses
import math
import re
from collections.abc import AsyncGenerator, Iterable
from typing import Any, Generic, TypeVar

import numpy as np

from voice_npc.errors import InputError, ProviderError, ToolsRefused, provider_faults
from voice_npc.events import Error
from voice_npc.providers.context import Context
from voice_npc.providers.protocols import Capabilities, Clip, LanguageModel, Message, Prompt, Provider, TextToSpeech
from voice_npc.providers.reasoning import ReasoningFilter
from voice_npc.providers.streams import OutOfTokens, gathered, within_deadline
from voice_npc.providers.voices import VoiceChoice
from voice_npc.scene import MAX_TEXT_CHARACTERS

P = TypeVar("P", bound=Provider)

DEADLINE_S = 20.0
REASONING_TOKENS = 2000
_MAX_WRITTEN_CHARACTERS = 40_000  # reasoning included
_MAX_WORD_CHARACTERS = 40
_MAX_PHRASE_S = 120
_FIRST_REPLY_WAIT_S = 2.0


class _Checked(Generic[P]):
    """A provider that keeps its own deadlines sets `keeps_deadlines`."""

    def __init__(self, provider: P, context: Context) -> None:
        self.provider, self._context = provider, context
        self._name = str(getattr(provider, "service", type(provider).__name__))
        self._deadline_s = (
            None if getattr(provider, "keeps_deadlines", False) else context.settings.voice_npc_deadline_s or DEADLINE_S
        )

    def __getattr__(self, name: str) -> Any:
        return getattr(self.provider, name)

    async def open(self) -> None:
        await self.provider.open()

    async def close(self) -> None:
        await self.provider.close()


class CheckedChat(_Checked[LanguageModel]):
    """The text has no reasoning in it, is valid Unicode, and is at most about 4,000 characters long."""

    def __init__(self, provider: LanguageModel, context: Context) -> None:
        super().__init__(provider, context)
        self.reasons = False
        """Whether the model has been seen to, or to need room for it."""
        self._extra_tokens = 0
        self._reasons_unmarked: bool | None = None

    @property
    def capabilities(self) -> Capabilities:
        declared, settings = getattr(self.provider, "capabilities", None), self._context.settings
        declared = declared if isinstance(declared, Capabilities) else Capabilities()
        # `capacity` is how the first release let a provider say so.
        concurrency = declared.concurrency or getattr(self.provider, "capacity", 0) or settings.voice_npc_max_requests
        return dataclasses.replace(declared, tools=declared.tools and settings.voice_npc_tools, concurrency=concurrency)

    async def prepare(self, prompt: Prompt) -> None:
        messages, tools = _taking_turns(prompt.messages), prompt.tools if self.capabilities.tools else ()
        with provider_faults(self._name):
            await self.provider.prepare(dataclasses.replace(prompt, messages=messages, tools=tools))

    async def stream(self, prompt: Prompt) -> AsyncGenerator[str, None]:
        if prompt.tools and not self.capabilities.tools:
            raise ToolsRefused(f"{self._name} takes no tools.")
        messages = _taking_turns(prompt.messages)
        with provider_faults(self._name):
            while True:
                extra = self._extra_tokens
                request = dataclasses.replace(prompt, messages=messages, max_tokens=prompt.max_tokens + extra)
                try:
                    async with contextlib.aclosing(self._limited(request)) as pieces:
                        async for piece in pieces:
                            yield piece
                    return
                except OutOfTokens:
                    self.reasons, self._extra_tokens = True, REASONING_TOKENS
                    if extra:
                        raise ProviderError(
                            f"{self._name} spent its whole reply on reasoning. Choose another model, "
                            "or switch thinking off with the provider's _EXTRA_BODY setting."
                        ) from None

    async def _spoken(self, prompt: Prompt) -> AsyncGenerator[str, None]:
        """Raises `OutOfTokens` if the reply ends before its reasoning does."""
        reasoning, written, has_spoken, ran_out = ReasoningFilter(), 0, False, False
        try:
            async with contextlib.aclosing(self._pieces(prompt)) as pieces:
                async for piece in pieces:
                    text = reasoning.push(piece[: _MAX_WRITTEN_CHARACTERS - written].encode(errors="ignore").decode())
                    self.reasons |= reasoning.reasoned
                    self._reasons_unmarked = reasoning.took_back or self._reasons_unmarked
                    if reasoning.took_back and has_spoken:
                        raise ProviderError(f"{self._name} began its reply with unmarked reasoning.", retry_after_s=0)
                    if has_spoken := has_spoken or bool(text.strip()):
                        yield text
                    if (written := written + len(piece)) >= _MAX_WRITTEN_CHARACTERS:
                        raise ProviderError(f"{self._name} wrote {_MAX_WRITTEN_CHARACTERS:,} characters and no reply.")
        except OutOfTokens:
            ran_out = True
        if (rest := reasoning.flush()).strip():
            yield rest
        elif not has_spoken and (ran_out or reasoning.reasoned):
            raise OutOfTokens
        self._reasons_unmarked = bool(self._reasons_unmarked)

    def _pieces(self, prompt: Prompt) -> AsyncGenerator[str, None]:
        """Unmarked reasoning shows only where it ends, so text is held back as long as that costs little."""
        pieces = self.provider.stream(prompt)
        if self._deadline_s:
            pieces = within_deadline(pieces, self._deadline_s, self._name)
        # A provider that never leaks reasoning sets the gap to 0.
        if not (pause_s := getattr(self.provider, "reasoning_gap_s", 0.002)):
            return gathered(pieces, math.inf, math.inf) if self._reasons_unmarked else pieces
        if prompt.whole or self._reasons_unmarked:
            return gathered(pieces, math.inf, math.inf)
        return gathered(pieces, pause_s, _FIRST_REPLY_WAIT_S) if self._reasons_unmarked is None else pieces

    async def _limited(self, prompt: Prompt) -> AsyncGenerator[str, None]:
        """Past the limit, the word in progress is finished."""
        room = MAX_TEXT_CHARACTERS
        async with contextlib.aclosing(self._spoken(prompt)) as pieces:
            async for piece in pieces:
                space = re.compile(r"\s").search(piece, max(room, 0), room + _MAX_WORD_CHARACTERS)
                if space or len(piece) >= room + _MAX_WORD_CHARACTERS:
                    message = f"The reply of {self._name} was cut at {MAX_TEXT_CHARACTERS:,} characters."
                    prompt.emit(Error(message=message, source="llm", recovered=True))
                    yield piece[: space.start() if space else room + _MAX_WORD_CHARACTERS]
                    return
                room -= len(piece)
                yield piece


def _taking_turns(messages: Iterable[Message]) -> tuple[Message, ...]:
    """Services refuse an empty message, and many templates two in a row from one side. The last may be unfinished."""
    *earlier, last = messages
    turns: list[Message] = []
    for message in (*(each for each in earlier if each.content.strip() or each.jpeg or each.calls), last):
        if turns and turns[-1].role == message.role and not (turns[-1].jpeg or turns[-1].calls):
            message = dataclasses.replace(message, content=f"{turns.pop().content}\n{message.content}")
        turns.append(message)
    return tuple(turns)


class CheckedSpeaker(_Checked[TextToSpeech]):
    async def prepare(self, voice: VoiceChoice) -> None:
        try:
            await self.provider.prepare(voice)
        except InputError:  # a voice that does not exist is the builder's to mend, and no cause for a fallback
            raise
        except Exception:
            with provider_faults(self._name):
                raise

    async def speak(self, text: str, voice: VoiceChoice) -> AsyncGenerator[Clip, None]:
        length_s, began = 0.0, asyncio.get_running_loop().time()
        with provider_faults(self._name):
            async with contextlib.aclosing(self.provider.speak(text, voice)) as clips:
                while True:
                    try:  # the time runs on as long as speech is made, so a trickle ends like a silence
                        async with asyncio.timeout_at(self._deadline_s and began + self._deadline_s + 3 * length_s):
                            clip = await anext(clips, None)
                    except TimeoutError:
                        raise ProviderError(f"{self._name} did not speak within {self._deadline_s} s.") from None
                    if clip is None:
                        return
                    if (length_s := length_s + len(clip.samples) / clip.rate_hz) > _MAX_PHRASE_S:
                        raise ProviderError(f"{self._name} made over {_MAX_PHRASE_S} s of sound for one phrase.")
                    yield Clip(
                        np.nan_to_num(clip.samples, posinf=1, neginf=-1), clip.rate_hz, getattr(clip, "timings", None)
                    )

"""Turns phrases into a reply's audio."""

import asyncio
import contextlib
import math
from collections.abc import AsyncGenerator

import numpy as np

from voice_npc.audio import SAMPLE_RATE_HZ
from voice_npc.audio.resampler import Resampler
from voice_npc.conversation.output.reply import SpokenReply
from voice_npc.dialogue.emotions import Colouring
from voice_npc.dialogue.runner import TurnRunner
from voice_npc.errors import ProviderError, blame
from voice_npc.providers.protocols import TextToSpeech

_MAX_QUEUED_S = 30.0
_MAX_GATHERED_CHARACTERS = 300  # where a reply was cut can only be estimated within a phrase


class ReplySynthesiser:
    def __init__(self, runner: TurnRunner, tts: TextToSpeech) -> None:
        self._runner, self._tts = runner, tts

    async def say(self, line: str, reply: SpokenReply) -> None:
        await self.speak(self._runner.text_stream(reply.audience).line(line), reply)

    async def speak(self, stream: AsyncGenerator[str, None], reply: SpokenReply) -> None:
        """Synthesises each phrase as soon as it is written, while those before it play."""
        playout, resamplers, colouring = reply.playout, dict[int, Resampler](), self._runner.colouring
        async with contextlib.aclosing(self._gathered(stream, reply)) as phrases:
            async for phrase in phrases:
                reply.note_text()
                with blame("tts"):
                    await self._synthesise(phrase, colouring, reply, resamplers)
                while playout.queued_s > _MAX_QUEUED_S:  # noqa: ASYNC110
                    await asyncio.sleep(1)
        for resampler in resamplers.values():
            playout.add(resampler.flush())
        playout.finish()

    async def _gathered(self, stream: AsyncGenerator[str, None], reply: SpokenReply) -> AsyncGenerator[str, None]:
        """Joins phrases, for a provider that prefers few requests, while there is enough speech in hand."""
        playout, held = reply.playout, ""
        try:
            async with contextlib.aclosing(stream):
                async for phrase in stream:
                    held = f"{held} {phrase}".lstrip()
                    in_hand = playout.queued_s > getattr(self._tts, "gather_above_s", math.inf)
                    if not in_hand or len(held) > _MAX_GATHERED_CHARACTERS:
                        yield held
                        held = ""
        except ProviderError:
            if held:
                yield held
            raise
        if held:
            yield held

    async def _synthesise(
        self, phrase: str, colouring: Colouring, reply: SpokenReply, resamplers: dict[int, Resampler]
    ) -> None:
        reply.playout.begin_phrase(phrase)
        async with contextlib.aclosing(self._tts.speak(phrase, self._runner.voice(colouring))) as clips:
            async for clip in clips:
                reply.playout.time_phrase(clip.timings)
                # One resampler for the whole reply, so that there is no seam between phrases.
                resampler = resamplers.setdefault(clip.rate_hz, Resampler(clip.rate_hz, SAMPLE_RATE_HZ))
                # In half-second pieces with a breath between, so that a long clip cannot make the pacer late.
                for start in range(0, len(clip.samples), clip.rate_hz // 2):
                    piece = clip.samples[start : start + clip.rate_hz // 2]
                    reply.playout.add(
                        resampler.push(np.clip(piece * np.float32(10 ** (colouring.loudness / 20)), -1, 1))
                    )
                    reply.note_audio()
                    await asyncio.sleep(0)
        reply.playout.end_phrase()

"""Recognition over a socket, for any service that hears a stream and reports turns.

The stream is paid for by the minute, so it opens when the local detector hears a voice and closes when the voices
have stopped. While it is open every frame is sent, silence too: a service's turns advance only while audio arrives.
The local detector is also the watchdog. A turn that it opened is always ended, whatever the service does.
"""

import asyncio
import contextlib
from collections import deque
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from typing import Protocol

from voice_npc.audio import RECOGNITION_RATE_HZ, to_pcm16
from voice_npc.audio.resampler import Resampler
from voice_npc.audio.slicer import Slicer
from voice_npc.errors import ProviderError
from voice_npc.providers.protocols import FRAME_S, PRE_ROLL_FRAMES, Frame, Started, TurnEnded, TurnReport
from voice_npc.providers.remote.budget import Budget
from voice_npc.providers.remote.service import Service
from voice_npc.util.tasks import task_group

IDLE_CLOSE_S = 10.0
NOISE_AFTER_S = 1.0
FORCED_END_S = 2.0
_CHUNK_S = 0.08
_BILLING_BLOCK_S = 2.0
_MAX_UNSENT_FRAMES = round(120 / FRAME_S)
_SUSTAINED_FRAMES = 3
_SURELY_SPEECH_FRAMES = round(0.5 / FRAME_S)


class Stream(Protocol):
    async def send(self, pcm: bytes) -> None: ...

    async def force_end(self) -> None: ...

    def reports(self) -> AsyncIterator[TurnReport | None]:
        """None is a sign of life. It ends when the socket does."""


@dataclass(frozen=True)
class StreamSource:
    service: Service
    budget: Budget
    rate_hz: int
    stalled_after_s: float
    """How long after the voice the service should have ended the turn by itself."""
    connect: Callable[[], contextlib.AbstractAsyncContextManager[Stream]]


class _Finished(Exception):
    """This stream is of no more use, and nothing is lost with it."""


class StreamedRecognition:
    def __init__(self, source: StreamSource, report: Callable[[TurnReport], None]) -> None:
        self._source, self._report = source, report
        self._now = asyncio.get_running_loop().time
        self._unsent: deque[Frame] = deque(maxlen=_MAX_UNSENT_FRAMES)
        self._wanted, self._fed = asyncio.Event(), asyncio.Event()
        self._voiced_frames = 0
        self._last_voice = self._last_sign = self._turn_began = self._now()
        self._turn_open = self._acknowledged = self._must_end = False
        self._forced_at: float | None = None
        self._text = ""

    def feed(self, frame: Frame) -> None:
        self._unsent.append(frame)
        self._fed.set()
        if frame.voiced:
            self._voiced_frames += 1
            self._last_voice = self._now()
        elif not frame.in_speech and not self._turn_open:
            self._voiced_frames = 0
        if self._voiced_frames >= _SUSTAINED_FRAMES and not self._turn_open:
            self._turn_open, self._turn_began = True, self._now()
            self._wanted.set()
            self._report(Started())
        while not self._wanted.is_set() and len(self._unsent) > PRE_ROLL_FRAMES:
            self._unsent.popleft()

    def end_turn(self) -> None:
        self._must_end = True

    async def run(self) -> None:
        while True:
            await self._wanted.wait()
            await self._source.budget.spend(audio_s=_BILLING_BLOCK_S)
            try:
                async with self._source.connect() as stream, task_group() as group:
                    self._last_voice = self._last_sign = self._now()  # the service is only now hearing it
                    group.create_task(self._send(stream))
                    async for report in stream.reports():
                        self._take(report)
                    raise self._source.service.cut_off() if self._turn_open else _Finished
            except _Finished:
                pass
            except ProviderError as fault:
                if self._turn_open or fault.lasting:
                    raise
            if not self._turn_open:
                self._wanted.clear()

    async def _send(self, stream: Stream) -> None:
        source, credit_s = self._source, _BILLING_BLOCK_S
        resampler, chunker = Resampler(RECOGNITION_RATE_HZ, source.rate_hz), Slicer(round(_CHUNK_S * source.rate_hz))
        while True:
            await self._fed.wait()
            self._fed.clear()
            async with source.service.deadline():
                while self._unsent:
                    if (credit_s := credit_s - FRAME_S) < 0:
                        await source.budget.spend(audio_s=_BILLING_BLOCK_S)
                        credit_s += _BILLING_BLOCK_S
                    for chunk in chunker.push(resampler.push(self._unsent.popleft().samples)):
                        await stream.send(to_pcm16(chunk).tobytes())
                await self._watch(stream)

    async def _watch(self, stream: Stream) -> None:
        now, source = self._now(), self._source
        quiet_s = now - self._last_voice
        if not self._turn_open:
            if quiet_s > IDLE_CLOSE_S:
                raise _Finished
        elif self._forced_at is not None:
            if now - self._forced_at > FORCED_END_S:
                if not self._text:
                    raise source.service.silent()
                self._take(TurnEnded(self._text))
                raise _Finished  # its idea of the turn is no longer ours
        elif self._must_end or (self._acknowledged and quiet_s > source.stalled_after_s):
            self._forced_at = now
            await stream.force_end()
        elif not self._acknowledged:
            alive = self._last_sign > self._last_voice
            if quiet_s > NOISE_AFTER_S and (alive or self._voiced_frames < _SURELY_SPEECH_FRAMES):
                self._take(TurnEnded(""))
            elif now - max(self._last_sign, self._turn_began) > source.service.deadline_s:
                raise source.service.silent()

    def _take(self, report: TurnReport | None) -> None:
        self._last_sign = self._now()
        if report is None:
            return
        self._turn_open = self._acknowledged = not isinstance(report, TurnEnded)
        self._text = getattr(report, "text", self._text)
        if isinstance(report, TurnEnded):
            self._text, self._voiced_frames, self._must_end, self._forced_at = "", 0, False, None
        elif not isinstance(report, Started):
            self._last_voice = max(self._last_voice, self._now() - NOISE_AFTER_S)  # it hears what the detector missed
        self._report(report)

"""The microphone and loudspeakers, with the loudspeakers' echo cancelled."""

import asyncio
import contextlib
from collections import deque
from typing import Any

import numpy as np

from voice_npc.audio import SAMPLE_RATE_HZ, SLICE_SAMPLES, TICKS_PER_S, Samples, silence
from voice_npc.audio.jitter import JitterBuffer
from voice_npc.audio.resampler import Resampler
from voice_npc.errors import TransportError, VoiceNPCError
from voice_npc.scene import Scene, Visitor
from voice_npc.transports.devices import Device, find_pair, portaudio
from voice_npc.transports.echo_canceller import EchoCanceller
from voice_npc.transports.protocol import Inbound, Outbound
from voice_npc.util.tasks import in_thread

_BLOCK_S = 0.01
_LATENCY_S = 0.04
_MAX_BLOCKS = 500
_REOPEN_AFTER_TICKS, _DEAD_AFTER_TICKS = TICKS_PER_S, 5 * TICKS_PER_S


class Microphone:
    """One duplex stream, so that each captured block comes with the block that was being played at that moment."""

    input_gain = 1.0

    def __init__(
        self, input_device: str | int | None = None, output_device: str | int | None = None, speaker: str | None = None
    ) -> None:
        self.muted = False
        self._choices = input_device, output_device
        self._scene = Scene(Visitor.named("microphone", speaker))
        self._stream: Any = None
        self._blocks: deque[tuple[Samples, Samples]] = deque(maxlen=_MAX_BLOCKS)
        self._heard = JitterBuffer(5, cushion=2 * SLICE_SAMPLES)
        self._ticks_without_audio = 0
        self._reopening: asyncio.Task[None] | None = None

    def find_devices(self) -> tuple[Device, Device]:
        """Blocks. Lets a command fail before it loads any model."""
        return find_pair(*self._choices)

    async def open(self) -> None:
        await in_thread(self._start)

    async def close(self) -> None:
        if self._reopening:
            await asyncio.wait([self._reopening])
        await in_thread(self._stop)

    def read(self) -> Inbound:
        self._ticks_without_audio = 0 if self._blocks else self._ticks_without_audio + 1
        if self._ticks_without_audio == _REOPEN_AFTER_TICKS and (not self._reopening or self._reopening.done()):
            self._reopening = asyncio.create_task(in_thread(self._reopen))
        if self._ticks_without_audio > _DEAD_AFTER_TICKS:
            raise TransportError(
                "The audio device stopped delivering sound. Was it unplugged? Plug it in and start again, "
                "or choose another from `voice-npc talk --list-devices`."
            )
        if blocks := [self._blocks.popleft() for _ in range(len(self._blocks))]:
            captured, played = (np.concatenate(signal) for signal in zip(*blocks, strict=True))
            # The canceller goes on learning the room while muted.
            self._heard.write(self._canceller.push(captured, played))
        audio = self._heard.read()
        return Inbound(silence() if self.muted else audio, self._scene)

    def write(self, outbound: Outbound) -> None:
        if outbound.audio is not None:
            self._to_play.write(self._to_device.push(outbound.audio))

    def _stop(self) -> None:
        if self._stream is not None:
            stream, self._stream = self._stream, None
            stream.close()

    def _reopen(self) -> None:
        """On a busy machine, PortAudio can give a stream up after an underrun. If this fails too, `read` says so."""
        with contextlib.suppress(VoiceNPCError, portaudio().PortAudioError):
            self._stop()
            self._start()

    def _start(self) -> None:
        sounddevice, (source, sink) = portaudio(), self.find_devices()
        failure: Exception | None = None
        for rate_hz in dict.fromkeys((source.rate_hz, sink.rate_hz, 48_000, 44_100, 16_000)):
            try:
                return self._start_at(rate_hz, source, sink)
            except sounddevice.PortAudioError as error:
                failure = failure or error
        raise TransportError(
            f"Could not open {source.name!r} with {sink.name!r}: {failure}. Close other programs that use them, "
            "allow microphone access, or choose others from `voice-npc talk --list-devices`."
        )

    def _start_at(self, rate_hz: int, source: Device, sink: Device) -> None:
        self._canceller = EchoCanceller(rate_hz)
        self._to_device = Resampler(SAMPLE_RATE_HZ, rate_hz)
        self._to_play = JitterBuffer(2, cushion=round(_LATENCY_S * rate_hz), catch_up=False)
        stream = portaudio().Stream(
            rate_hz,
            round(_BLOCK_S * rate_hz),
            (source.index, sink.index),
            channels=(1, min(2, sink.outputs)),
            dtype="float32",
            latency=_LATENCY_S,
            callback=self._exchange,
        )
        try:
            stream.start()
        except BaseException:
            stream.close()
            raise
        self._stream = stream

    def _exchange(self, captured: Samples, to_play: Samples, frames: int, time: Any, status: Any) -> None:
        """Runs on PortAudio's thread, so it only copies."""
        played = self._to_play.read(frames)
        to_play[:] = played[:, None]
        self._blocks.append((captured[:, 0].copy(), played))

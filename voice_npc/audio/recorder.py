"""The two-channel record of a conversation: left is what reached the NPC, right is what it sent."""

import asyncio
import wave
from pathlib import Path

import numpy as np

from voice_npc.audio import SAMPLE_RATE_HZ, SLICE_SAMPLES, TICKS_PER_S, Samples, to_pcm16
from voice_npc.errors import InputError, VoiceNPCError
from voice_npc.util.tasks import in_thread

MAX_HOURS = 12  # a WAV file ends at 4 GiB
_MAX_PENDING_SLICES = 60 * TICKS_PER_S
_WRITE_EVERY_S = 0.5


class Recorder:
    """Slices are placed by their tick, so those that a stalled disk had no room for become silence, not a shift.

    The `wave` module mends the header after every write, so even a killed run leaves a playable file.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._pending: list[tuple[int, Samples, Samples | None]] = []
        self._next_tick = 0
        try:
            self._file = path.open("wb")
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}.") from None
        self._wave = wave.Wave_write(self._file)
        self._wave.setparams((2, 2, SAMPLE_RATE_HZ, 0, "NONE", ""))

    def add(self, tick: int, heard: Samples, sent: Samples | None) -> None:
        if len(self._pending) < _MAX_PENDING_SLICES:
            self._pending.append((tick, heard, sent))

    async def run(self) -> None:
        """Writes until cancelled, then finishes the file."""
        try:
            try:
                while True:
                    await asyncio.sleep(_WRITE_EVERY_S)
                    await self._write_pending()
            finally:
                with self._file, self._wave:
                    await self._write_pending()
        except OSError as error:
            raise VoiceNPCError(f"Cannot go on writing {self._path}: {error.strerror}.") from None

    async def _write_pending(self) -> None:
        batch, self._pending = self._pending, []
        await in_thread(lambda: self._write(batch))

    def _write(self, batch: list[tuple[int, Samples, Samples | None]]) -> None:
        for tick, heard, sent in batch:
            if tick >= MAX_HOURS * 3600 * TICKS_PER_S:
                raise VoiceNPCError(f"{self._path} has reached the limit of {MAX_HOURS} hours and ends there.")
            for _ in range(self._next_tick, tick):
                self._wave.writeframesraw(bytes(4 * SLICE_SAMPLES))
            self._next_tick = tick + 1
            stereo = np.column_stack([heard, np.zeros_like(heard) if sent is None else sent])
            self._wave.writeframesraw(to_pcm16(stereo).tobytes())
        self._wave.writeframes(b"")

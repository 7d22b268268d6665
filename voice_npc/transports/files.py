"""Recordings played to an NPC in real time, as a patient visitor would say them."""

import asyncio
from collections import deque
from collections.abc import Sequence
from pathlib import Path

from voice_npc.audio import TICKS_PER_S, Samples
from voice_npc.audio.files import read_recording
from voice_npc.audio.slicer import Slicer
from voice_npc.scene import Scene, Visitor
from voice_npc.transports.protocol import Inbound, Outbound

_LEAD_IN_TICKS = TICKS_PER_S // 4
_QUIET_TICKS_BETWEEN = TICKS_PER_S


async def read_recordings(paths: Sequence[Path]) -> list[Samples]:
    return [await asyncio.to_thread(read_recording, path) for path in paths]


class Recordings:
    """Each starts once the NPC has been idle for a second after the one before. After the last, the talk ends."""

    input_gain = 1.0

    def __init__(self, clips: Sequence[Samples], speaker: str | None = None) -> None:
        self.begun = 0
        """How many of the clips have started to play."""
        self._clips = deque(clips)
        self._scene = Scene(Visitor.named("file", speaker))
        self._slices: deque[Samples] = deque()
        self._ticks_to_wait = _LEAD_IN_TICKS

    async def open(self) -> None:
        """The clips are already in memory."""

    async def close(self) -> None:
        self._clips.clear()

    def read(self) -> Inbound | None:
        if not self._slices and self._ticks_to_wait <= 0:
            if not self._clips:
                return None
            slicer = Slicer()
            self._slices.extend(slicer.push(self._clips.popleft()) + slicer.flush())
            self._ticks_to_wait, self.begun = _QUIET_TICKS_BETWEEN, self.begun + 1
        return Inbound(self._slices.popleft(), self._scene) if self._slices else Inbound(scene=self._scene)

    def write(self, outbound: Outbound) -> None:
        busy = self._slices or outbound.state != "listening"
        self._ticks_to_wait = _QUIET_TICKS_BETWEEN if busy else self._ticks_to_wait - 1

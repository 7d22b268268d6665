"""A transport that says clips on demand, and notes when the NPC was audible."""

import asyncio
from collections import deque

from voice_npc import Inbound, Scene, Visitor
from voice_npc.audio import SAMPLE_RATE_HZ, SLICE_SAMPLES, TICKS_PER_S, peak
from voice_npc.audio.slicer import Slicer

AUDIBLE = 0.01


class Probe:
    """Times are the loop's clock. A slice is handed over when its last sample would have been captured."""

    input_gain = 1.0

    def __init__(self):
        self.scene = Scene(Visitor("probe:1", certain=True))
        self.state = "listening"
        self.events = []
        self.audible = []
        self.sent, self.sent_at = [], []
        self._slices = deque()
        self._now = asyncio.get_running_loop().time
        self._last_busy = self._now()

    async def open(self):
        self.is_open = True

    async def close(self):
        self.is_open = False

    def read(self):
        if not self._slices:
            return Inbound(scene=self.scene)
        if not self._started.done():
            self._started.set_result(self._now() - SLICE_SAMPLES / SAMPLE_RATE_HZ)
        return Inbound(self._slices.popleft(), self.scene)

    def write(self, outbound):
        self.state = outbound.state
        self.events += outbound.events
        if self._slices or outbound.state != "listening":
            self._last_busy = self._now()
        if outbound.audio is not None:
            self.sent.append(outbound.audio)
            self.sent_at.append(self._now())
            if peak(outbound.audio) > AUDIBLE:
                self.audible.append(self._now())

    async def say(self, clip):
        """Starts a clip, and returns the time of its first sample."""
        slicer = Slicer()
        self._started = asyncio.get_running_loop().create_future()
        self._slices.extend(slicer.push(clip) + slicer.flush())
        return await self._started

    async def until(self, condition, deadline_s=120):
        async with asyncio.timeout(deadline_s):
            while not condition():
                await asyncio.sleep(1 / TICKS_PER_S)

    async def settle(self, idle_s=1.0):
        """Until the clip is over and the NPC has been idle for a while."""
        began = self._now()
        await self.until(lambda: self._now() - max(self._last_busy, began) >= idle_s, deadline_s=300)

    def audible_between(self, start, end=float("inf")):
        return [time for time in self.audible if start <= time < end]

    def of_type(self, kind):
        return [event for event in self.events if event.type == kind]

    def texts(self, kind):
        return [event.text for event in self.of_type(kind)]

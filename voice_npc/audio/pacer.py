"""The 64 Hz clock that all audio moves by."""

import asyncio
import math
import weakref
from collections.abc import AsyncIterator
from dataclasses import dataclass

from voice_npc.audio import TICKS_PER_S

MAX_CATCH_UP_TICKS = 4

_sleepers: weakref.WeakValueDictionary[tuple[asyncio.AbstractEventLoop, int], asyncio.Event]
_sleepers = weakref.WeakValueDictionary()


@dataclass(frozen=True, slots=True)
class Tick:
    index: int
    missed: bool
    """Too late to send anything: a world plays audio by its stamp, and must not get a burst."""
    late_s: float = 0.0


async def ticks() -> AsyncIterator[Tick]:
    """Every tick in order, the first at once. Deadlines are absolute, so lateness never adds up.

    All pacers keep the same beat, since waking the event loop costs more than most ticks do.
    """
    loop = asyncio.get_running_loop()
    first = beat = math.floor(loop.time() * TICKS_PER_S)
    while True:
        if beat / TICKS_PER_S <= loop.time():
            await asyncio.sleep(0)  # lets sockets be read between the ticks of a catch-up
        else:
            if (due := _sleepers.get((loop, beat))) is None:
                due = _sleepers[loop, beat] = asyncio.Event()
                loop.call_at(beat / TICKS_PER_S, due.set)
            await due.wait()
        late_s = loop.time() - beat / TICKS_PER_S
        yield Tick(beat - first, late_s * TICKS_PER_S > MAX_CATCH_UP_TICKS, late_s)
        beat += 1

"""The 64 Hz clock that all audio moves by."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import dataclass

from voice_npc.audio import TICKS_PER_S

MAX_CATCH_UP_TICKS = 4


@dataclass(frozen=True, slots=True)
class Tick:
    index: int
    missed: bool
    """Too late to send anything: a world plays audio by its stamp, and must not get a burst."""


async def ticks() -> AsyncIterator[Tick]:
    """Every tick in order, none before its time. Deadlines are absolute, so lateness never adds up."""
    loop = asyncio.get_running_loop()
    start = loop.time()
    index = 0
    while True:
        # Sleeping even when late lets sockets be read between the ticks of a catch-up.
        await asyncio.sleep(max(0.0, start + index / TICKS_PER_S - loop.time()))
        late_ticks = (loop.time() - start) * TICKS_PER_S - index
        yield Tick(index, missed=late_ticks > MAX_CATCH_UP_TICKS)
        index += 1

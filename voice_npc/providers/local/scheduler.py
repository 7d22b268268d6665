"""The one thread that runs local inference.

Two models at once on the same cores can be ten times slower than one after the other, and none can be interrupted.
So all work is cut into short steps (an encoder pass, a batch of prompt, one token, one phrase) that run one at a
time, most urgent first. A cancelled caller costs at most the step in progress.
"""

import asyncio
import heapq
import itertools
import threading
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, TypeVar

from voice_npc.errors import ProviderError

T = TypeVar("T")

MAX_WAITING_STEPS = 1024
_LINGER_S = 0.01
_tickets = itertools.count()


class Priority(IntEnum):
    SPEECH = 0
    RECOGNITION = 1
    LIVE_REPLY = 2
    DRAFT = 3
    SIGHT = 4
    BACKGROUND = 5


def take_ticket() -> int:
    """A place in line for a job of several steps, so that equal jobs finish in turn instead of alternating."""
    return next(_tickets)


@dataclass(order=True)
class _Job:
    rank: tuple[Priority, int]
    work: Callable[[], Any] = field(compare=False)
    result: Future[Any] = field(compare=False, default_factory=Future)


class Scheduler:
    """Serves every event loop in the process. Its thread exists only while there is work."""

    def __init__(self) -> None:
        self._steps: list[_Job] = []
        self._changed = threading.Condition()
        self._thread: threading.Thread | None = None

    async def run(self, priority: Priority, work: Callable[[], T], ticket: int | None = None) -> T:
        step = _Job((priority, take_ticket() if ticket is None else ticket), work)
        with self._changed:
            if len(self._steps) >= MAX_WAITING_STEPS:
                raise ProviderError("The local models have more work waiting than they can catch up with.")
            heapq.heappush(self._steps, step)
            self._changed.notify()
            if self._thread is None:
                # Not a daemon: native code that is still running at exit aborts the process.
                self._thread = threading.Thread(target=self._serve, name="voice-npc inference", daemon=False)
                self._thread.start()
        result: T = await asyncio.wrap_future(step.result)
        return result

    async def settle(self) -> None:
        """Waits for the step in progress, and for the thread to end unless somebody else still has work."""
        with self._changed:
            thread = self._thread if all(step.result.cancelled() for step in self._steps) else None
        if thread is not None:
            await asyncio.to_thread(thread.join, 1.5)

    def _serve(self) -> None:
        last: _Job | None = None
        while step := self._next_step(last):
            if not step.result.set_running_or_notify_cancel():
                continue
            try:
                step.result.set_result(step.work())
            except Exception as error:
                step.result.set_exception(error)
            last = step

    def _next_step(self, last: _Job | None) -> _Job | None:
        with self._changed:
            if last is not None:
                # The caller just served needs a moment to ask for its next step. Without that, lesser work would
                # slip in between every two tokens of a reply.
                lesser = self._steps[0].rank if self._steps and self._steps[0].rank > last.rank else None
                self._changed.wait_for(
                    lambda: bool(self._steps) and (lesser is None or self._steps[0].rank < lesser), _LINGER_S
                )
            if self._steps:
                return heapq.heappop(self._steps)
            self._thread = None
            return None


scheduler = Scheduler()

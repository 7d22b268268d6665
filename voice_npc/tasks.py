"""The few things about lifetimes that asyncio leaves to its caller."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable, Coroutine
from typing import Any, TypeVar

T = TypeVar("T")

MAX_CHORES = 32
_GRACE_S = 0.3


async def stop(task: "asyncio.Task[Any]") -> None:
    """Cancels a task and waits until it is gone. Its failure is raised; its cancellation is not."""
    task.cancel()
    await asyncio.wait([task])
    if not task.cancelled():
        task.result()


async def in_thread(function: Callable[[], T]) -> T:
    """`asyncio.to_thread` for short jobs on a file: a cancelled caller waits for the job, so it can close the file."""
    job = asyncio.get_running_loop().run_in_executor(None, function)
    try:
        return await asyncio.shield(job)
    finally:
        if not job.done():
            await asyncio.wait([job])


@contextlib.asynccontextmanager
async def task_group() -> AsyncIterator[asyncio.TaskGroup]:
    """A task group that raises its first failure as it is, since callers want one error with one message."""
    try:
        async with asyncio.TaskGroup() as group:
            yield group
    except BaseExceptionGroup as failures:
        first = failures.exceptions[0]
        raise first from first.__cause__


class Chores:
    """Owns tasks that nobody waits for. They must handle their own failures."""

    def __init__(self) -> None:
        self._tasks: set[asyncio.Task[None]] = set()

    @property
    def full(self) -> bool:
        return len(self._tasks) >= MAX_CHORES

    def start(self, chore: Coroutine[Any, Any, None]) -> "asyncio.Task[None]":
        task = asyncio.create_task(chore)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def close(self) -> None:
        """Gives them a moment to finish, then cancels them."""
        if self._tasks:
            _, unfinished = await asyncio.wait(self._tasks, timeout=_GRACE_S)
            for task in unfinished:
                await stop(task)

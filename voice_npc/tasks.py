"""The few things about lifetimes that asyncio leaves to its caller."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable
from typing import Any, TypeVar

T = TypeVar("T")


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

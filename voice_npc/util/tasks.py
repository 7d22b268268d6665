"""The few things about lifetimes that asyncio leaves to its caller."""

import asyncio
import contextlib
import contextvars
import functools
import inspect
import threading
from collections.abc import AsyncIterator, Callable, Coroutine
from concurrent.futures import Executor, Future
from typing import Any, TypeVar

T = TypeVar("T")

MAX_BACKGROUND_TASKS = 32
MAX_CALLBACK_THREADS = 256
_GRACE_S = 0.3


async def stop(task: "asyncio.Task[Any]") -> None:
    """Cancels a task and waits until it is gone. Its failure is raised; its cancellation is not."""
    task.cancel()
    await asyncio.wait([task])
    if not task.cancelled():
        task.result()


async def in_thread(function: Callable[[], T]) -> T:
    """`asyncio.to_thread` for short jobs on a file: a cancelled caller waits for the job, so it can close the file."""
    job = asyncio.get_running_loop().run_in_executor(None, contextvars.copy_context().run, function)
    try:
        return await asyncio.shield(job)
    finally:
        if not job.done():
            await asyncio.wait([job])


class _ThreadPerCall(Executor):
    """Daemons, since a function that never returns cannot be stopped and must not hold up the exit."""

    _free = threading.BoundedSemaphore(MAX_CALLBACK_THREADS)

    def submit(self, function: Callable[..., T], /, *arguments: Any, **keywords: Any) -> Future[T]:
        def run() -> None:
            try:
                future.set_result(function(*arguments, **keywords))
            except BaseException as error:  # even sys.exit() ends only the call
                future.set_exception(error if isinstance(error, Exception) else RuntimeError(repr(error)))
            finally:
                self._free.release()

        if not self._free.acquire(blocking=False):
            raise RuntimeError(f"{MAX_CALLBACK_THREADS} earlier calls have not returned")
        future: Future[T] = Future()
        future.set_running_or_notify_cancel()
        threading.Thread(target=run, name="voice-npc callback", daemon=True).start()
        return future


async def call_back(function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
    """Runs a builder's function. A plain one may block, so it stays out of the pool that memory and lore need."""
    call = functools.partial(function, *arguments, **keywords)
    if inspect.iscoroutinefunction(function):
        return await call()
    result = await asyncio.get_running_loop().run_in_executor(_ThreadPerCall(), contextvars.copy_context().run, call)
    return await result if inspect.isawaitable(result) else result


@contextlib.asynccontextmanager
async def task_group() -> AsyncIterator[asyncio.TaskGroup]:
    """A task group that raises its first failure as it is, since callers want one error with one message."""
    try:
        async with asyncio.TaskGroup() as group:
            yield group
    except BaseExceptionGroup as failures:
        first = failures.exceptions[0]
        raise first from first.__cause__


class BackgroundTasks:
    """Owns tasks that nobody waits for. They must handle their own failures."""

    def __init__(self) -> None:
        self._tasks: set[asyncio.Task[Any]] = set()

    @property
    def full(self) -> bool:
        return len(self._tasks) >= MAX_BACKGROUND_TASKS

    def start(self, work: Coroutine[Any, Any, T]) -> "asyncio.Task[T]":
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def wait(self) -> None:
        if self._tasks:
            await asyncio.wait(self._tasks)

    async def close(self) -> None:
        """Gives them a moment to finish, then cancels them."""
        if self._tasks:
            _, unfinished = await asyncio.wait(self._tasks, timeout=_GRACE_S)
            for task in unfinished:  # all first, since one may be waiting for another
                task.cancel()
            for task in unfinished:
                await stop(task)

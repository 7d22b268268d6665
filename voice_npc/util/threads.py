"""Runs an asynchronous context on a thread, for programs that have no event loop."""

import asyncio
import contextlib
import threading
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor


@contextlib.contextmanager
def run_in_thread(context: contextlib.AbstractAsyncContextManager[None]) -> Iterator[None]:
    """Entering waits until the context is entered; leaving waits until it is left. Its errors are raised here."""
    entered = threading.Event()
    leave: Future[None] = Future()

    async def hold() -> None:
        task, leaving = asyncio.current_task(), asyncio.wrap_future(leave)
        assert task is not None
        leaving.add_done_callback(lambda _: entered.is_set() or task.cancel())  # Ctrl-C during a slow start
        with contextlib.suppress(asyncio.CancelledError):
            async with context:
                entered.set()
                await leaving

    with ThreadPoolExecutor(1, "voice-npc") as pool:
        done = pool.submit(asyncio.run, hold())
        try:
            while not entered.wait(0.1):  # in steps, or Windows would not deliver Ctrl-C
                if done.done():
                    done.result()
            yield
        finally:
            leave.set_result(None)
        done.result()

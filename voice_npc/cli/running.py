"""Running a command's coroutine until it ends or the user stops it."""

import asyncio
import contextlib
import os
import signal
from collections.abc import Coroutine
from typing import Any


def run(command: Coroutine[Any, Any, None]) -> None:
    """Ctrl-C and SIGTERM cancel the command, which then tidies up. A second one ends the process at once."""

    async def supervised() -> None:
        loop, task = asyncio.get_running_loop(), asyncio.current_task()
        assert task is not None
        first_signal_at: float | None = None

        def on_signal(number: int, frame: object) -> None:
            nonlocal first_signal_at
            if first_signal_at is None:
                first_signal_at = loop.time()
                if not loop.is_closed():
                    loop.call_soon_threadsafe(task.cancel)
            elif loop.time() - first_signal_at > 1:  # `make` and `timeout` pass one signal on twice
                os._exit(1)

        # Not loop.add_signal_handler, which Windows lacks.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, on_signal)
        with contextlib.suppress(asyncio.CancelledError):
            await command

    asyncio.run(supervised())

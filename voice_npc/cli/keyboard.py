"""Standard input, as lines or as single keys, without ever blocking the event loop."""

import asyncio
import concurrent.futures
import contextlib
import io
import os
import sys
import threading
from collections.abc import AsyncIterator, Callable, Iterator

from voice_npc.providers.local.children import take_stdin


async def typed_lines() -> AsyncIterator[str]:
    """The lines that are not blank."""
    loop = asyncio.get_running_loop()
    lines: asyncio.Queue[str | None] = asyncio.Queue(1)
    is_terminal = sys.stdin.isatty()
    descriptor = 0 if is_terminal else take_stdin()

    def pump() -> None:
        # A read cannot be cancelled, so this thread is a daemon, on a stream of its own: were it holding the lock of
        # `sys.stdin`, the interpreter would abort at exit.
        stream = io.TextIOWrapper(io.FileIO(descriptor, closefd=False), encoding="utf-8-sig", errors="replace")
        source = sys.stdin if sys.platform == "win32" and is_terminal else stream  # a console is not bytes
        with contextlib.suppress(RuntimeError, concurrent.futures.CancelledError):  # the loop has closed
            try:
                for line in filter(str.strip, source):
                    asyncio.run_coroutine_threadsafe(lines.put(line), loop).result()
            finally:
                asyncio.run_coroutine_threadsafe(lines.put(None), loop).result()

    threading.Thread(target=pump, name="voice-npc stdin", daemon=True).start()
    while (line := await lines.get()) is not None:
        yield line


@contextlib.contextmanager
def single_keys() -> Iterator[Callable[[], str]]:
    """Gives a function that returns the keys pressed since it was last called."""
    if not sys.stdin.isatty():
        yield lambda: ""
    elif sys.platform == "win32":
        import msvcrt

        yield lambda: "".join(msvcrt.getwch() for _ in iter(msvcrt.kbhit, False))
    else:
        import select
        import termios
        import tty

        before = termios.tcgetattr(0)
        tty.setcbreak(0)
        try:
            yield lambda: os.read(0, 256).decode(errors="ignore") if select.select([0], [], [], 0)[0] else ""
        finally:
            termios.tcsetattr(0, termios.TCSANOW, before)

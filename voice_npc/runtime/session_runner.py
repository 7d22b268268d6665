"""An NPC's time on one transport: the task that owns it, and the sessions that run on it, one for each mode."""

import asyncio
import contextlib
from collections.abc import Callable

from voice_npc.conversation.mode import Mode
from voice_npc.conversation.session import Session
from voice_npc.events import Error, Event, EventLog


class SessionRunner:
    """`stack` holds the open transport, and is closed on every way out."""

    def __init__(
        self, mode: Mode, begin: Callable[[Mode], Session], stack: contextlib.AsyncExitStack, log: EventLog
    ) -> None:
        self.session: Session | None = begin(mode)
        self.failure: tuple[Event, Exception] | None = None
        self._begin, self._log = begin, log
        self._next: tuple[Mode, asyncio.Future[None]] | None = None
        self._task = asyncio.create_task(self._attend(stack))

    async def wait(self) -> None:
        await asyncio.wait([self._task])

    async def change_mode(self, mode: Mode) -> None:
        """Returns once the old mode's providers are no longer in use."""
        if self.session:
            changed = asyncio.get_running_loop().create_future()
            self._next = mode, changed
            self.session.end()
            await asyncio.wait([changed, self._task], return_when=asyncio.FIRST_COMPLETED)

    async def leave(self) -> None:
        if self.session:  # without one it is already leaving, and must be let finish
            self._task.cancel()
        await self.wait()

    async def _attend(self, stack: contextlib.AsyncExitStack) -> None:
        try:
            async with stack:
                while self.session:
                    try:
                        await self.session.run()
                    finally:
                        self.session = None
                    if self._next:
                        (mode, changed), self._next = self._next, None
                        self.session = self._begin(mode)
                        changed.set_result(None)
        except Exception as error:
            self.failure = self._log.emit(Error(message=str(error) or repr(error), source="connection")), error

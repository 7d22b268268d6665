"""Keeps an account in a world: the first entry, and coming back whenever the link is lost."""

import asyncio
import contextlib
import random
from collections.abc import Callable
from typing import Protocol

from voice_npc.errors import InputError, StoreError, TransportError
from voice_npc.transports.rp1.connection import Connection, StillInWorld
from voice_npc.transports.rp1.discovery import Address, is_local, locate
from voice_npc.transports.rp1.login import Account, LoginRefused, Tokens
from voice_npc.transports.rp1.wire import Fields
from voice_npc.transports.rp1.wire.packets import Packet
from voice_npc.transports.rp1.world_settings import WorldSettings
from voice_npc.util.tasks import stop, task_group

STILL_IN_WORLD_PATIENCE_S = 90.0
_ENTER_RETRY_S = 3.0
_MAX_PAUSE_S = {True: 2, False: 64}  # by whether the world is on this machine; 64 is RP1's own
_STEADY_AFTER_S = 30.0
_LOGGED_OUT_AGAIN_S = 300.0

_in_use: set[tuple[str, str]] = set()


class Occupant(Protocol):
    @property
    def position(self) -> Fields: ...

    def take(self, packet: Packet) -> None: ...

    def complain(self, problem: str) -> None: ...

    async def while_connected(self, connection: Connection, address: Address) -> None:
        """Runs while the connection is in the world, and is cancelled when it is lost."""


class Reconnector:
    """`connection` is None while the avatar is out of the world. `tell` gets news for the operator."""

    def __init__(
        self,
        address: Address,
        account: Account,
        occupant: Occupant,
        world_settings: WorldSettings | None,
        tell: Callable[[str], None],
    ) -> None:
        self.connection: Connection | None = None
        self.failure: TransportError | None = None
        self._address, self._account, self._occupant, self._tell = address, account, occupant, tell
        # Guests and made-up accounts do not come again.
        self._world_settings = None if account.alias else world_settings
        self._claim = address.url, account.email.strip().lower()
        self._tokens = Tokens()
        self._now = asyncio.get_running_loop().time
        self._renewal = asyncio.Event()
        self._closing = contextlib.AsyncExitStack()

    async def open(self) -> None:
        async with contextlib.AsyncExitStack() as stack:
            if not self._account.is_guest:
                if self._claim in _in_use:
                    raise TransportError(
                        f"The avatar of {self._account.email} is already in the world. Each needs its own account."
                    )
                _in_use.add(self._claim)
                stack.callback(_in_use.discard, self._claim)
            if self._world_settings:
                self._tokens = await self._world_settings.tokens(self._account.email)
            stack.push_async_callback(self._save_tokens)
            stack.push_async_callback(self._leave)
            self.connection = await self._connect()
            stack.push_async_callback(stop, asyncio.create_task(self._reconnect_when_lost()))
            self._closing = stack.pop_all()

    async def close(self) -> None:
        await self._closing.aclose()

    def renew(self) -> None:
        """Leaves and comes straight back."""
        self._renewal.set()

    async def _leave(self) -> None:
        if self.connection:
            connection, self.connection = self.connection, None
            await connection.close()

    async def _connect(self) -> Connection:
        occupant = self._occupant
        connection = Connection(self._address.url, self._account, self._tokens, occupant.take, occupant.complain)
        try:
            await connection.connect()
            await connection.log_in()
            await self._save_tokens()
            await connection.choose_persona(occupant.position)
            await self._enter(connection)
        except BaseException:
            await connection.close()
            raise
        return connection

    async def _enter(self, connection: Connection) -> None:
        give_up_at, told = self._now() + STILL_IN_WORLD_PATIENCE_S, False
        while True:
            try:
                return await connection.enter(self._occupant.position)
            except StillInWorld as error:
                if self._now() > give_up_at:
                    raise
                if not told:
                    self._tell(f"{error} Waiting for it.")
                told = True
            await asyncio.sleep(_ENTER_RETRY_S)

    async def _reconnect_when_lost(self) -> None:
        pause_s, logged_out_at = 0, float("-inf")
        try:
            while connection := self.connection:
                arrived_at = self._now()
                reason = await self._until_lost(connection)
                if connection.logged_out.is_set():
                    if self._now() - logged_out_at < _LOGGED_OUT_AGAIN_S:
                        raise LoginRefused(f"{reason} That is twice, so the account may be in use elsewhere.")
                    logged_out_at = self._now()
                if reason:
                    self._tell(f"{reason} Reconnecting.")
                await self._leave()
                # A world that takes the avatar in and drops it at once must not be hammered either.
                pause_s = await self._reconnect(0 if self._now() - arrived_at > _STEADY_AFTER_S else pause_s)
        except LoginRefused as error:
            self.failure = error

    async def _until_lost(self, connection: Connection) -> str:
        self._renewal.clear()
        async with task_group() as group:
            endings = connection.link.lost(), connection.logged_out.wait(), self._renewal.wait()
            tasks = [group.create_task(each) for each in endings]
            working = group.create_task(self._occupant.while_connected(connection, self._address))
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            for task in (*tasks, working):
                task.cancel()
        if connection.logged_out.is_set():
            return f"The world logged {self._account.email} out."
        return str(connection.link.failure or "")

    async def _reconnect(self, pause_s: int) -> int:
        local, reported = is_local(self._address.url), ""
        while True:
            await asyncio.sleep(pause_s + (0 if local or not pause_s else random.uniform(0, 2)))
            pause_s = min(max(1, 2 * pause_s), _MAX_PAUSE_S[local])
            try:
                if reported and self._address.document:  # the world may have moved
                    with contextlib.suppress(TransportError, InputError):
                        self._address = await locate(self._address.document)
                self.connection = await self._connect()
                return pause_s
            except LoginRefused:
                raise
            except TransportError as error:
                if not reported:
                    self._tell(reported := f"{error} Still trying.")

    async def _save_tokens(self) -> None:
        try:
            if self._world_settings and self._tokens != Tokens():
                await self._world_settings.save_tokens(self._account.email, self._tokens)
        except (StoreError, InputError) as error:
            self._tell(f"{error} The next login may ask for a second factor again.")

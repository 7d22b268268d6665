"""The local world: its tick, and the socket that speaks RP1's protocol."""

import asyncio
import contextlib
import logging
import time
from collections.abc import Callable
from typing import Self

from aiohttp import web

from voice_npc.audio.pacer import ticks
from voice_npc.transports.rp1.discovery import LOCAL_MSF_PATH
from voice_npc.transports.rp1.wire import BrokenConversation, MalformedPacket
from voice_npc.transports.rp1.wire.clock import tick_at
from voice_npc.util.tasks import stop
from voice_npc.world.accounts import Rules
from voice_npc.world.port import LOOPBACK, Port
from voice_npc.world.services import Services
from voice_npc.world.session import Accounts, ServerSession
from voice_npc.world.sockets import Client, Misbehaving, Sockets
from voice_npc.world.space import Space

MAX_CONNECTIONS = 256
_log = logging.getLogger(__name__)


class LocalWorld:
    """Use it with `async with`. Port 0 takes any free one."""

    def __init__(self, port: int | Port = 0, rules: Rules | None = None) -> None:
        self.space = Space()
        self.on_tick: set[Callable[[int], None]] = set()
        self.unreachable = False
        """Plays a dead link: sockets stay open, but nothing is read or sent."""
        self._port = port if isinstance(port, Port) else Port(port)
        self._accounts = Accounts(rules or Rules())
        self._sockets = Sockets(MAX_CONNECTIONS)
        self._sessions: dict[ServerSession, Client] = {}
        self._tick = tick_at(time.time_ns() // 1_000_000)
        self._closing = contextlib.AsyncExitStack()
        services = Services(self.space, self._accounts.for_services)
        self._port.add_wire_routes([web.get("/WS", self._serve), *services.routes])

    @property
    def port(self) -> int:
        return self._port.local_number

    @property
    def url(self) -> str:
        return f"ws://{LOOPBACK}:{self.port}/WS"

    @property
    def msf_url(self) -> str:
        return f"http://{LOOPBACK}:{self.port}{LOCAL_MSF_PATH}"

    async def __aenter__(self) -> Self:
        await self._closing.enter_async_context(self._port)
        self._closing.push_async_callback(stop, asyncio.create_task(self._run_ticks()))
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._closing.aclose()

    def log_everyone_out(self) -> None:
        """Plays a server that ends its logins."""
        for session, client in self._sessions.items():
            with contextlib.suppress(Misbehaving):
                client.send(session.throw_out())

    async def _run_ticks(self) -> None:
        first_tick = tick_at(time.time_ns() // 1_000_000)
        async for tick in ticks():
            self._tick = first_tick + tick.index
            if tick.missed or self.unreachable:
                continue
            self.space.advance(self._tick)
            for session, client in self._sessions.items():
                for packet in () if client.is_behind else session.news(self._tick):
                    client.send(packet)
            for watcher in self.on_tick:
                watcher(tick.index)

    async def _serve(self, request: web.Request) -> web.StreamResponse:
        async with self._sockets.accept(request) as (client, socket):
            session = ServerSession(self.space, self._accounts)
            self._sessions[session] = client
            try:
                await self._receive(client, session)
            finally:
                session.drop(self._tick)
                del self._sessions[session]
        return socket

    async def _receive(self, client: Client, session: ServerSession) -> None:
        complained = False
        async for message in client.messages():
            if isinstance(message, str):
                raise Misbehaving("a message that is not a binary packet")
            try:
                for packet in () if self.unreachable else session.receive(message, self._tick):
                    client.send(packet)
            except BrokenConversation as error:
                raise Misbehaving(str(error)) from None
            except MalformedPacket as error:
                if not complained:
                    _log.warning("Ignoring a client's bad packets, the first being %s.", error)
                complained = True

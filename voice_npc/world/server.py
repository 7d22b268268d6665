"""The local world's port: its socket and its MSF document."""

import asyncio
import contextlib
import logging
import os
import time
from typing import Self
from urllib.parse import urlsplit

from aiohttp import WSCloseCode, WSMsgType, web

from voice_npc.audio import TICKS_PER_S
from voice_npc.audio.pacer import ticks
from voice_npc.errors import TransportError
from voice_npc.tasks import stop
from voice_npc.transports.rp1.discovery import is_local
from voice_npc.transports.rp1.wire import BrokenConversation, MalformedPacket
from voice_npc.transports.rp1.wire.clock import tick_at
from voice_npc.transports.rp1.wire.packets import MAX_PACKET_BYTES
from voice_npc.world.guest import Guest
from voice_npc.world.space import Space

MAX_CONNECTIONS = 256
_HOST = "127.0.0.1"
_MAX_UNSENT_TICKS = TICKS_PER_S // 2
_CLOSE_DEADLINE_S = 0.2
_log = logging.getLogger(__name__)


class LocalWorld:
    """Use it with `async with`. Port 0 takes any free one."""

    def __init__(self, port: int = 0) -> None:
        self.port = port
        self.space = Space()
        self._guests: dict[Guest, asyncio.Queue[bytes]] = {}
        self._tick = 0

    @property
    def url(self) -> str:
        return f"ws://{_HOST}:{self.port}/WS"

    @property
    def msf_url(self) -> str:
        return f"http://{_HOST}:{self.port}/world.msf.json"

    async def __aenter__(self) -> Self:
        application = web.Application()
        application.add_routes([web.get("/WS", self._serve_socket), web.get("/world.msf.json", self._serve_msf)])
        self._runner = web.AppRunner(application, access_log=None, shutdown_timeout=_CLOSE_DEADLINE_S)
        await self._runner.setup()
        try:
            await web.TCPSite(self._runner, _HOST, self.port).start()
        except OSError as error:
            await self._runner.cleanup()
            reason = os.strerror(error.errno) if error.errno else error
            raise TransportError(f"Cannot listen on port {self.port}: {reason}. Choose another with --port.") from None
        self.port = self._runner.addresses[0][1]
        self._ticking = asyncio.create_task(self._run_ticks())
        return self

    async def __aexit__(self, *exception: object) -> None:
        try:
            await stop(self._ticking)
        finally:
            await self._runner.cleanup()

    async def _run_ticks(self) -> None:
        first_tick = tick_at(time.time_ns() // 1_000_000)
        async for tick in ticks():
            self._tick = first_tick + tick.index
            if tick.missed:
                continue
            self.space.advance()
            for guest, unsent in self._guests.items():
                # A client that does not read misses ticks; it cannot hold up anyone else.
                if unsent.qsize() < _MAX_UNSENT_TICKS and (packet := guest.proximity(self._tick)):
                    unsent.put_nowait(packet)

    async def _serve_msf(self, request: web.Request) -> web.Response:
        connect = f"secure=false;server={_HOST}:{self.port};session=C2a"
        primary = {"require": "MVRP", "service": "MVSB", "namespace": "metaversal/rp1", "connect": connect}
        return web.json_response({"primary": {**primary, "services": {}}})

    async def _serve_socket(self, request: web.Request) -> web.StreamResponse:
        # Browsers let any site open a socket to this machine, and say which site it is.
        if not _is_local_origin(request.headers.get("Origin")):
            raise web.HTTPForbidden(text="Pages from other sites may not enter this world.")
        if len(self._guests) >= MAX_CONNECTIONS:
            raise web.HTTPServiceUnavailable(text=f"This world holds {MAX_CONNECTIONS} connections.")
        socket = web.WebSocketResponse(timeout=_CLOSE_DEADLINE_S, max_msg_size=MAX_PACKET_BYTES, compress=False)
        await socket.prepare(request)
        guest = Guest(self.space)
        unsent = self._guests[guest] = asyncio.Queue(4 * _MAX_UNSENT_TICKS)
        sending = asyncio.create_task(_send(unsent, socket))
        try:
            await self._receive(socket, guest, unsent)
        finally:
            guest.leave()
            del self._guests[guest]
            await stop(sending)
        return socket

    async def _receive(self, socket: web.WebSocketResponse, guest: Guest, unsent: "asyncio.Queue[bytes]") -> None:
        complained = False
        async for message in socket:
            try:
                if message.type is not WSMsgType.BINARY:
                    raise BrokenConversation("a message that is not a binary packet")
                for packet in guest.receive(message.data, self._tick):
                    unsent.put_nowait(packet)
            except (BrokenConversation, asyncio.QueueFull) as error:
                reason = str(error) or "requests without reading the replies"
                _log.warning("Dropped a client that sent %s.", reason)
                await socket.close(code=WSCloseCode.PROTOCOL_ERROR, message=reason.encode()[:120])
            except MalformedPacket as error:
                if not complained:
                    _log.warning("Ignoring a client's bad packets, the first being %s.", error)
                complained = True


def _is_local_origin(origin: str | None) -> bool:
    try:
        return origin is None or (urlsplit(origin).scheme in ("http", "https") and is_local(origin))
    except ValueError:
        return False


async def _send(unsent: "asyncio.Queue[bytes]", socket: web.WebSocketResponse) -> None:
    with contextlib.suppress(ConnectionError):
        while True:
            await socket.send_bytes(await unsent.get())

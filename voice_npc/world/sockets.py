"""A client's WebSocket, with limits on size, rate and backlog, so that no client can hold up the tick."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator

from aiohttp import WSCloseCode, WSMsgType, web

from voice_npc.audio import TICKS_PER_S
from voice_npc.transports.rp1.wire.packets import MAX_PACKET_BYTES
from voice_npc.util.tasks import stop

ENDED = 4000  # the code of a close after which there is no use in reconnecting
MAX_MESSAGES_PER_S = 256
MAX_BURST_MESSAGES = 2048  # half a minute of slices, from a client that was stalled
_BEHIND_AT = TICKS_PER_S // 2
_MAX_UNSENT = 8 * _BEHIND_AT
_IDLE_DEADLINE_S = 600
_CLOSE_DEADLINE_S = 0.2
_log = logging.getLogger(__name__)


class Misbehaving(Exception):
    """Completes "the client sent ...". It ends the socket."""


class TokenBucket:
    """A rate limit that lets a burst through."""

    def __init__(self, per_s: float, burst: float) -> None:
        self._per_s, self._burst, self._left = per_s, burst, burst
        self._now = asyncio.get_running_loop().time
        self._counted_at = self._now()

    def take(self) -> bool:
        now = self._now()
        self._left, self._counted_at = min(self._burst, self._left + (now - self._counted_at) * self._per_s), now
        allowed = self._left >= 1
        self._left -= allowed
        return allowed


class Client:
    def __init__(self, socket: web.WebSocketResponse) -> None:
        self._socket = socket
        self._unsent: asyncio.Queue[bytes | str] = asyncio.Queue(_MAX_UNSENT)
        self._rate_limit = TokenBucket(MAX_MESSAGES_PER_S, MAX_BURST_MESSAGES)

    @property
    def is_behind(self) -> bool:
        """Then it misses ticks."""
        return self._unsent.qsize() >= _BEHIND_AT

    def send(self, message: bytes | str) -> None:
        if self._unsent.full():
            raise Misbehaving("requests without reading the replies")
        self._unsent.put_nowait(message)

    async def messages(self) -> AsyncIterator[bytes | str]:
        async for message in self._socket:
            if message.type not in (WSMsgType.BINARY, WSMsgType.TEXT):
                return
            if not self._rate_limit.take():
                raise Misbehaving(f"more than {MAX_MESSAGES_PER_S} messages a second")
            yield message.data
            await asyncio.sleep(0)  # a backlog is handed over without ever waiting

    async def keep_sending(self) -> None:
        with contextlib.suppress(ConnectionError):
            while True:
                message = await self._unsent.get()
                await (self._socket.send_str(message) if isinstance(message, str) else self._socket.send_bytes(message))


class Sockets:
    """Those of one route."""

    def __init__(self, limit: int, max_message_bytes: int = MAX_PACKET_BYTES) -> None:
        self._limit, self._max_bytes, self._open = limit, max_message_bytes, set[web.WebSocketResponse]()

    @contextlib.asynccontextmanager
    async def accept(self, request: web.Request) -> AsyncIterator[tuple[Client, web.WebSocketResponse]]:
        if len(self._open) >= self._limit:
            raise web.HTTPServiceUnavailable(text=f"The limit of {self._limit} connections is reached.")
        socket = web.WebSocketResponse(
            timeout=_CLOSE_DEADLINE_S, receive_timeout=_IDLE_DEADLINE_S, max_msg_size=self._max_bytes, compress=False
        )
        async with contextlib.AsyncExitStack() as stack:
            self._open.add(socket)
            stack.callback(self._open.discard, socket)
            await socket.prepare(request)
            client = Client(socket)
            stack.push_async_callback(stop, asyncio.create_task(client.keep_sending()))
            try:
                yield client, socket
            except (Misbehaving, TimeoutError) as error:
                reason = str(error) or f"nothing for {_IDLE_DEADLINE_S} s"
                _log.warning("Dropped a client that sent %s.", reason)
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(1):
                        await socket.close(
                            code=WSCloseCode.PROTOCOL_ERROR, message=reason.encode("ascii", "replace")[:120]
                        )
                if request.transport:
                    request.transport.abort()

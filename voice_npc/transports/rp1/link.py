"""One socket to a world: requests and their replies, and notifications passed on as they come."""

import asyncio
import contextlib
import time
from collections.abc import Callable

from websockets.asyncio.client import ClientConnection, connect
from websockets.asyncio.connection import broadcast
from websockets.exceptions import ConnectionClosed, WebSocketException

from voice_npc.errors import TransportError
from voice_npc.transports.rp1.discovery import is_local, is_loopback
from voice_npc.transports.rp1.wire import BrokenConversation, Fields, MalformedPacket
from voice_npc.transports.rp1.wire.clock import ServerClock
from voice_npc.transports.rp1.wire.packets import MAX_PACKET_BYTES, Endpoint, Packet, Reply
from voice_npc.util.tasks import stop, task_group

REQUEST_DEADLINE_S = 10.0
_QUIET_BEFORE_PROBE_S = 2.0
_PROBE_DEADLINE_S = 6.0
_CLOSE_DEADLINE_S = 0.3
_MAX_UNSENT_BYTES = 28_000  # half a second of speech
_REASONS = {3: "bad object", 18: "bad session", 34: "bad user session", 36: "bad user", 37: "no rights"}
_REASONS |= {40: "bad state", 45: "not for guests"}


class Refused(TransportError):
    def __init__(self, reply: Reply) -> None:
        self.result = reply.result
        # The field is unsigned, and negative codes have been seen in both 16 and 32 bits.
        reasons = [_REASONS.get(-reply.result % 65536), *(each["sError"] for each in reply.fields.get("errors", ()))]
        self.reason = ", ".join([f"code {reply.result}", *filter(None, reasons)])
        super().__init__(f"The world refused {reply.message} ({self.reason}).")


class Link:
    def __init__(self, url: str, notify: Callable[[Packet], None], complain: Callable[[str], None]) -> None:
        self._now = asyncio.get_running_loop().time
        self.clock = ServerClock(self._now(), time.time_ns() // 1_000_000)
        self.failure: TransportError | None = None
        self._url, self._notify, self._complain = url, notify, complain
        self._endpoint = Endpoint()
        self._waiting: dict[int, asyncio.Future[Reply | None]] = {}
        self._last_received = self._now()
        self._task: asyncio.Task[None] | None = None

    async def lost(self) -> TransportError:
        """Waits until the open link fails."""
        assert self._task is not None
        await asyncio.wait([self._task])
        return self.failure or TransportError("The connection was closed.")

    async def open(self) -> None:
        try:
            self._socket = await connect(
                self._url,
                compression=None,
                open_timeout=REQUEST_DEADLINE_S,
                close_timeout=_CLOSE_DEADLINE_S,
                ping_interval=None,  # RP1's SDK sends none, so its server may not answer them
                max_size=MAX_PACKET_BYTES,
                proxy=None if is_local(self._url) else True,
            )
        except (OSError, WebSocketException) as error:
            raise TransportError(f"Could not reach the world at {self._url}: {str(error) or 'no answer'}.") from None
        self._task = asyncio.create_task(self._run(self._socket))
        if self._url.startswith("ws:") and not is_loopback(self._socket.remote_address[0]):
            raise TransportError(f"{self._url} redirects off this machine. Refusing to send a password there.")

    async def close(self) -> None:
        if self._task is not None:
            task, self._task = self._task, None
            try:
                await stop(task)
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(self._socket.close(), _CLOSE_DEADLINE_S)
            finally:
                self._socket.transport.abort()

    def post(self, message: str, fields: Fields) -> None:
        """For what is never answered. Dropped when the socket is half a second behind: old audio is of no use."""
        if self._socket.transport.get_write_buffer_size() < _MAX_UNSENT_BYTES:
            self._write(message, fields)

    async def request(self, message: str, fields: Fields, deadline_s: float = REQUEST_DEADLINE_S) -> Fields:
        if self.failure:
            raise self.failure
        number, began = self._endpoint.next_number, self._now()
        self._waiting[number] = asyncio.get_running_loop().create_future()
        try:
            async with asyncio.timeout(deadline_s):
                self._write(message, fields)
                reply = await self._waiting[number]
        except TimeoutError:
            raise TransportError(f"The world did not answer {message} within {deadline_s:g} s.") from None
        finally:
            del self._waiting[number]
        if reply is None:
            assert self.failure is not None
            raise self.failure
        self.clock.note_round_trip(self._now() - began)
        if reply.result or "errors" in reply.fields:
            raise Refused(reply)
        return reply.fields

    async def _run(self, socket: ClientConnection) -> None:
        try:
            async with task_group() as group:
                group.create_task(self._probe())
                while True:
                    self._receive(await socket.recv(decode=False))
        except ConnectionClosed:
            self.failure = TransportError("The world closed the connection.")
        except BrokenConversation as error:
            self.failure = TransportError(f"Left the world, which sent {error}.")
        except TransportError as error:
            self.failure = error
        for waiting in self._waiting.values():
            if not waiting.done():
                waiting.set_result(None)

    def _write(self, message: str, fields: Fields) -> None:
        """`broadcast` is the library's one way to send without a task. A closed socket is noticed by the reader."""
        if not self._socket.transport.is_closing():
            broadcast([self._socket], self._endpoint.send(message, fields))

    async def _probe(self) -> None:
        """The protocol has no keep-alive, so a quiet link is asked whether it is still there."""
        while True:
            await asyncio.sleep(_QUIET_BEFORE_PROBE_S)
            if self._now() - self._last_received > _QUIET_BEFORE_PROBE_S:
                with contextlib.suppress(Refused):
                    await self.request("NULL", {}, _PROBE_DEADLINE_S)

    def _receive(self, data: bytes) -> None:
        self._last_received = self._now()
        try:
            packet = self._endpoint.receive(data)
            if isinstance(packet, Packet):
                if "tmBase" in packet.fields:
                    self.clock.observe(packet.fields["tmBase"], self._last_received)
                self._notify(packet)
        except BrokenConversation:
            raise
        except MalformedPacket as error:
            return self._complain(f"Ignored {error}.")
        if isinstance(packet, Reply) and (waiting := self._waiting.get(packet.number)) and not waiting.done():
            waiting.set_result(packet)

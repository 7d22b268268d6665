"""`/v1/session`: opens sessions for sockets, and keeps each for a while after its socket has dropped."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

from aiohttp import web
from pydantic import TypeAdapter, ValidationError

from voice_npc.errors import InputError, VoiceNPCError
from voice_npc.server import messages
from voice_npc.server.cast import Cast
from voice_npc.server.session import GameSession
from voice_npc.util.documents import first_problem
from voice_npc.util.tasks import stop, task_group
from voice_npc.world.sockets import ENDED, Client, Misbehaving, Sockets, TokenBucket

MAX_SESSIONS = 128
MAX_MESSAGE_BYTES = 1 << 20
KEPT_S = 120
OPEN_DEADLINE_S = 10
_FROM_GAME = TypeAdapter[messages.FromGame](messages.FromGame)


def _read(data: bytes | str) -> bytes | messages.FromGame:
    try:
        return data if isinstance(data, bytes) else _FROM_GAME.validate_json(data)
    except ValidationError as error:
        raise InputError(first_problem(error)) from None


class _Held:
    """A session, and the task that owns it from its opening to its end."""

    def __init__(self, session: GameSession) -> None:
        self.session = session
        self.socket: web.WebSocketResponse | None = None
        self.opened: asyncio.Future[Exception | None] = asyncio.get_running_loop().create_future()
        self.task = asyncio.create_task(self._run())

    async def _run(self) -> None:
        session, alone_s = self.session, 0
        async with contextlib.aclosing(session):
            try:
                await session.open()
            except Exception as error:  # it is raised to whoever asked for the session
                return self.opened.set_result(error)
            self.opened.set_result(None)
            while alone_s < KEPT_S:
                await asyncio.sleep(1)
                alone_s = 0 if self.socket is not None else alone_s + 1


class SessionSockets:
    def __init__(self, cast: Cast) -> None:
        self._cast, self._sockets = cast, Sockets(2 * MAX_SESSIONS, MAX_MESSAGE_BYTES)
        self._held: dict[str, _Held] = {}

    @property
    def count(self) -> int:
        return len(self._held)

    @property
    def connected(self) -> list[GameSession]:
        return [each.session for each in self._held.values() if each.socket is not None]

    async def close(self) -> None:
        await asyncio.gather(*(stop(each.task) for each in self._held.values()))

    async def serve(self, request: web.Request) -> web.StreamResponse:
        async with self._sockets.accept(request) as (client, socket):
            incoming = client.messages()
            try:
                held = await self._open(await self._opening(incoming), client, socket)
            except VoiceNPCError as error:
                with contextlib.suppress(ConnectionError):
                    await socket.send_str(messages.Refused(message=str(error)).model_dump_json())
                await socket.close(code=ENDED, message=str(error).encode("ascii", "replace")[:120])
                return socket
            try:
                await self._converse(held, incoming)
            finally:
                if held.socket is socket:
                    held.socket = held.session.link.client = None
            if held.task.done():
                await socket.close(code=ENDED, message=b"The session has ended.")
        return socket

    async def _opening(self, incoming: AsyncIterator[bytes | str]) -> messages.Open:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(OPEN_DEADLINE_S):
                if isinstance(first := _read(await anext(incoming, b"")), messages.Open):
                    return first
        raise InputError(f'The first message must be {{"type": "open", "persona": ...}}, within {OPEN_DEADLINE_S} s.')

    async def _open(self, opening: messages.Open, client: Client, socket: web.WebSocketResponse) -> _Held:
        held = self._held.get(opening.session or "")
        resumed, held = held is not None, held or await self._begin(opening)
        session, earlier, held.socket = held.session, held.socket, socket
        if earlier is not None:  # the game has seen the drop before the server has
            session.link.client = None
            await session.npc.interrupt()
            await earlier.close(code=ENDED, message=b"The session has moved to another socket.")
        ready = messages.Ready(
            session=session.id, name=session.npc.name, sample_rate=session.opening.sample_rate, resumed=resumed
        )
        client.send(ready.model_dump_json())
        session.link.attach(client, opening.seen if resumed else 0)
        return held

    async def _begin(self, opening: messages.Open) -> _Held:
        session = GameSession(self._cast, opening)
        while len(self._held) >= MAX_SESSIONS:
            dropped = (each for each in self._held.values() if each.opened.done() and each.socket is None)
            if (oldest := next(dropped, None)) is None:
                raise InputError(f"The limit of {MAX_SESSIONS} sessions is reached.")
            await stop(self._held.pop(oldest.session.id).task)
        self._held[session.id] = held = _Held(session)
        held.task.add_done_callback(lambda _: self._held.pop(session.id, None))
        if error := await asyncio.shield(held.opened):
            raise error
        return held

    async def _converse(self, held: _Held, incoming: AsyncIterator[bytes | str]) -> None:
        async def drop_if_stalled() -> None:
            await held.session.link.overflowed.wait()
            raise Misbehaving("no sign of reading its audio")

        session, refusals = held.session, TokenBucket(10, 100)
        async with task_group() as group:
            watching = group.create_task(drop_if_stalled())
            async for data in incoming:
                message = None
                try:
                    if isinstance(message := _read(data), messages.Command) and message.type == "close":
                        await stop(held.task)
                        break
                    await session.take(message)
                except VoiceNPCError as error:
                    if not refusals.take():
                        raise Misbehaving("more than ten bad messages a second") from None
                    session.link.tell(messages.Refused(message=str(error), id=getattr(message, "id", None)))
            watching.cancel()

"""The arena's page and its one player. The models run only while somebody plays."""

import asyncio
import contextlib
import dataclasses
import functools
import io
import itertools
import math
from collections.abc import AsyncIterator, Callable, Mapping
from typing import Annotated, Any, Literal

import numpy as np
from aiohttp import web
from pydantic import Base64Bytes, Field, TypeAdapter

from voice_npc.arena import drawing, shapes
from voice_npc.arena.game import CHART, COLOURS, PLAYER, ROLES, THINGS, Game
from voice_npc.arena.voices import Voices
from voice_npc.errors import InputError, VoiceNPCError
from voice_npc.events import Speaking
from voice_npc.language.visemes import as_track
from voice_npc.language.wording import listed
from voice_npc.sight.board import Board
from voice_npc.sight.chart import Pose
from voice_npc.sight.commands import Command
from voice_npc.sight.frames import Frame, read_frame
from voice_npc.sight.troupe import AgentMove, Troupe
from voice_npc.util.tasks import task_group
from voice_npc.web.messages import Message, Microphone, Stand, Typed, Uplink, read, tell
from voice_npc.web.page import add_files
from voice_npc.world.port import Port
from voice_npc.world.sockets import ENDED, Client, Sockets, TokenBucket

_FRAME_DEADLINE_S = 1.0
_STATE_EVERY_S = 0.1
_MAX_WAITING_LINES = 8


class _PickUp(Message):
    do: Literal["pick_up"]


class _NewGame(Message):
    do: Literal["new_game"]


class _Picture(Message):
    do: Literal["frame"]
    id: int
    jpeg: Base64Bytes


_Request = Stand | _PickUp | _NewGame | _Picture | Typed | Microphone
_REQUEST = TypeAdapter[_Request](Annotated[_Request, Field(discriminator="do")])


class Arena:
    """`sight` has options of `Troupe`, and `speech` has the providers of `SmartNPC`."""

    def __init__(self, seed: int, skip_below: float, sight: Mapping[str, Any], speech: Mapping[str, Any]) -> None:
        self.game = game = Game(seed)
        agents = game.agents(self._view, skip_below)
        self.troupe = troupe = Troupe(agents, things=THINGS, chart=CHART, scoreboard=lambda: game.scores, **sight)
        self._voices = Voices(list(ROLES), speech, lambda text: troupe.read(text)[1] is not None)
        troupe.is_paused = lambda: troupe.is_embedded and self._voices.is_busy
        troupe.on_scene = lambda name, text: self._tell("scene", npc=name, text=text)
        troupe.on_step, troupe.on_problem = self._tell_step, self._complain
        game.on_score = lambda news: self._tell("news", text=news)
        self.on_problem: Callable[[str], object] = lambda message: None
        self._client: Client | None = None
        self._ready = asyncio.Event()
        self._sockets, self._frame_ids = Sockets(4), itertools.count()
        self._awaited: dict[int, asyncio.Future[bytes]] = {}

    @contextlib.asynccontextmanager
    async def served(self, port: Port) -> AsyncIterator[None]:
        add_files(port, "arena.html")
        port.application.add_routes([web.get("/play", self._serve)])
        async with port, self.troupe, self._voices.opened():
            self._ready.set()
            yield
            self._ready.clear()

    async def _serve(self, request: web.Request) -> web.StreamResponse:
        async with self._sockets.accept(request) as (client, socket):
            await self._ready.wait()
            if self._client:
                await socket.close(code=ENDED, message=b"Somebody is playing. The arena takes one player at a time.")
                return socket
            self._client = client
            try:
                await self._play(client)
            finally:
                self._client = None
                await self._voices.interrupt()
        return socket

    async def _play(self, client: Client) -> None:
        self._tell_arena()
        self._lines: asyncio.Queue[str] = asyncio.Queue(_MAX_WAITING_LINES)
        uplink, typing = Uplink(self._voices.microphone), TokenBucket(1, 10)
        async with task_group() as group:
            speech = self._voices.run(self._hear, self._tell_line, self._tell_phrase, self._sound, self._complain)
            jobs = [
                group.create_task(job) for job in (self.troupe.run(), speech, self._converse(), self._keep_telling())
            ]
            async for message in client.messages():
                match message if isinstance(message, bytes) else read(_REQUEST, message):
                    case bytes() | Microphone() as sound:
                        uplink.take(sound)
                    case Stand(x=x, y=y, heading=heading) if CHART.has_room((x, y)):
                        self.game.stand(PLAYER, Pose(x, y, heading))
                    case _PickUp():
                        self.game.pick_up(PLAYER)
                    case _NewGame():
                        self._start_over()
                    case _Picture(id=number, jpeg=jpeg) if (wanted := self._awaited.get(number)) and not wanted.done():
                        wanted.set_result(jpeg)
                    case Typed(text=text) if typing.take():
                        self._hear(text)
                    case Typed():
                        self._complain("That line was not taken: the limit is one a second.")
            for job in jobs:
                job.cancel()

    def _tell_arena(self) -> None:
        eye = {"z": shapes.EYE_M, "pitch": shapes.PITCH, "fieldOfView": shapes.FIELD_OF_VIEW, "side": drawing.SIDE}
        shown = {"scenery": shapes.SCENERY, "coin": shapes.COIN, "colours": COLOURS, "eye": eye}
        self._tell("arena", **shown, start=dataclasses.asdict(self.game.poses[PLAYER]), game=self.game.id)

    def _start_over(self) -> None:
        self.game.start()
        self.troupe.board = Board(CHART)
        for agent in self.troupe.agents:
            agent.start_over(self.game.poses[agent.name])
        self._tell_arena()

    def _hear(self, text: str) -> None:
        self._tell_line(PLAYER, text)
        if self._lines.full():
            return self._complain("Too many lines are waiting for an answer.")
        self._lines.put_nowait(text)

    async def _converse(self) -> None:
        while text := await self._lines.get():
            try:
                poses = self.game.poses
                named, command = await self.troupe.understand(text, poses[PLAYER].point)
                if command:
                    self._command(command, named or list(ROLES))
                else:
                    nearest = min(named or ROLES, key=lambda name: math.dist(poses[name].point, poses[PLAYER].point))
                    await self._voices.answer(nearest, text)
            except VoiceNPCError as error:
                self._complain(str(error))

    def _command(self, command: Command, names: list[str]) -> None:
        """An agent does not know where the coins are, so the player is taken to point at the nearest."""
        for name in names:
            coin = min(self.game.coins, key=functools.partial(math.dist, self.game.poses[name].point))
            self.troupe.give(dataclasses.replace(command, point=coin) if command.verb == "collect" else command, [name])
        self._tell("news", text=f"Understood: {listed(names)}, {command.meaning}.")

    async def _view(self, name: str) -> Frame:
        """From the page's canvas, or from the headless renderer if the page does not answer."""
        self._awaited[number := next(self._frame_ids)] = picture = asyncio.get_running_loop().create_future()
        try:
            self._tell("look", id=number, npc=name, **self._state())
            jpeg = await asyncio.wait_for(picture, _FRAME_DEADLINE_S)
            return await asyncio.to_thread(read_frame, io.BytesIO(jpeg), drawing.SIDE)
        except (TimeoutError, InputError):
            return await asyncio.to_thread(drawing.draw, self.game, name)
        finally:
            del self._awaited[number]

    def _state(self) -> dict[str, Any]:
        return {
            "poses": {name: dataclasses.asdict(pose) for name, pose in self.game.poses.items()},
            "coins": self.game.coins,
        }

    async def _keep_telling(self) -> None:
        while True:
            now, orders = self.troupe.now(), {}
            for agent in self.troupe.agents:
                command, directive = agent.command(now), agent.directive(now)
                state, sentence = ("COMMAND", command.meaning) if command else (agent.machine.state, directive.sentence)
                orders[agent.name] = {
                    "state": state,
                    "sentence": sentence,
                    "priority": None if command else directive.priority,
                }
            self._tell(
                "state",
                **self._state(),
                scores=self.game.scores,
                orders=orders,
                paused=self.troupe.is_paused(),
                outages=self.troupe.outages,
            )
            await asyncio.sleep(_STATE_EVERY_S)

    def _tell(self, kind: str, **fields: Any) -> None:
        if self._client and not self._client.is_behind:
            tell(self._client, kind, **fields)

    def _tell_step(self, step: AgentMove) -> None:
        self._tell(
            "step",
            npc=step.agent,
            move=step.move,
            by=step.by,
            answer=step.look and step.look.answer,
            latency=step.latency_s,
        )

    def _tell_line(self, name: str, text: str) -> None:
        self._tell("line", name=name, text=text)

    def _tell_phrase(self, name: str, phrase: Speaking) -> None:
        self._tell("phrase", name=name, text=phrase.text, track=as_track(phrase.visemes, phrase.start))

    def _complain(self, message: str) -> None:
        self._tell("refused", message=message)
        self.on_problem(message)

    def _sound(self, pcm: bytes) -> None:
        if self._client and not self._client.is_behind:
            self._client.send(np.frombuffer(pcm, "<i2").repeat(2).tobytes())

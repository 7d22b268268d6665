"""A browser's avatar in the local world. The page counts in metres east (x) and north (y) of an origin."""

import contextlib
import math
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from aiohttp import web
from pydantic import Field, TypeAdapter

from voice_npc.audio import to_pcm16
from voice_npc.audio.jitter import JitterBuffer
from voice_npc.crowd import EARSHOT_M
from voice_npc.npc import SmartNPC
from voice_npc.scene import Visitor
from voice_npc.transports.rp1.avatar import Avatar
from voice_npc.transports.rp1.chat import INTERRUPTED, WHOLE, Kind, News
from voice_npc.transports.rp1.geography import FORWARD, HEAD_HEIGHT_M, START, dot, head_of, rotate, spot_under
from voice_npc.transports.rp1.names import plain_name
from voice_npc.transports.rp1.posture import is_npc, standing_state
from voice_npc.transports.rp1.wire import Fields
from voice_npc.transports.rp1.wire.poses import unpack_offset, unpack_rotation
from voice_npc.web.messages import CUSHION_SAMPLES, Message, Microphone, Stand, Typed, Uplink, read, tell
from voice_npc.web.outline import outline
from voice_npc.world.accounts import index_for
from voice_npc.world.server import LocalWorld
from voice_npc.world.services import PLAZA_CENTRE
from voice_npc.world.sockets import ENDED, Client, Sockets, TokenBucket
from voice_npc.world.space import Presence

MAX_VISITORS = 32
_MAX_SHOWN = 64
_PLAZA_WITHIN_M = 100.0
_ARRIVES_AT_M, _CALLS_AT_M = 4.7, 2.2  # near enough to be answered without a name
_SCENE_EVERY_TICKS = 4
_SPEAKING_PEAK = 0.03


class _Enter(Message):
    do: Literal["enter"]
    name: str
    secret: str = Field(min_length=16)
    """The browser keeps it, so that NPCs know the visitor again and nobody else can pass for them."""


class _CallOn(Message):
    do: Literal["call_on"]
    npc: int


_Request = Stand | _CallOn | Typed | Microphone
_ENTER, _REQUEST = TypeAdapter(_Enter), TypeAdapter[_Request](Annotated[_Request, Field(discriminator="do")])


class VisitorSockets:
    def __init__(self, world: LocalWorld, npcs: Sequence[SmartNPC] = ()) -> None:
        self._world, self._npcs, self._sockets = world, npcs, Sockets(MAX_VISITORS)

    async def serve(self, request: web.Request) -> web.StreamResponse:
        async with self._sockets.accept(request) as (client, socket), contextlib.AsyncExitStack() as stack:
            visit = None
            async for message in client.messages():
                if visit:
                    visit.take(message)
                    continue
                entry = read(_ENTER, message)
                name = plain_name(entry.name) or "Visitor"
                if (index := self._index_for(entry.secret, name)) in self._world.space.present:
                    await socket.close(code=ENDED, message=b"You are already here under that name, in another tab.")
                    break
                visit = _Visit(self._world, client, index, name, self._npcs)
                stack.callback(visit.leave)
        return socket

    def _index_for(self, secret: str, name: str) -> int:
        """A browser that was blocked under one name is that same visitor under any other."""
        for npc in self._npcs:
            for someone, blocked_name in npc.controller.blocked_browsers.items() if npc.controller else ():
                if someone.endswith(f"/{(index := index_for(f'{secret} {blocked_name}') + 1)}"):
                    return index
        return index_for(f"{secret} {name}") + 1


class _Visit:
    def __init__(self, world: LocalWorld, client: Client, index: int, name: str, own: Sequence[SmartNPC]) -> None:
        self._own_npcs, self._reports = own, dict[SmartNPC, str]()
        self._world, self._space, self._client = world, world.space, client
        self._presence = Presence(index, standing_state(START), name, JitterBuffer(1, CUSHION_SAMPLES))
        self._uplink, self._typing = Uplink(self._presence.voice), TokenBucket(1, 10)
        self._loud = set[int]()
        self._arrive(next(iter(self._npcs()), None), _ARRIVES_AT_M)
        self._space.present[index] = self._presence
        world.on_tick.add(self._tick)

    def leave(self) -> None:
        self._world.on_tick.discard(self._tick)
        del self._space.present[self._presence.index]

    def take(self, message: bytes | str) -> None:
        match message if isinstance(message, bytes) else read(_REQUEST, message):
            case bytes() | Microphone() as sound:
                self._uplink.take(sound)
            case Stand(x=x, y=y, heading=heading):
                self._presence.state = standing_state(self._origin.moved(y, x, heading))
            case _CallOn(npc=index) if npc := next((each for each in self._npcs() if each.index == index), None):
                self._arrive(npc, _CALLS_AT_M)
                for own, someone in self._own_ids():
                    own.addressing.end_talk(someone)
            case Typed(text=text):
                self._type(text)

    def _type(self, text: str) -> None:
        here, near = head_of(self._presence.state), self._space.near(self._presence)
        heads = [head for each in self._npcs() if (head := head_of(each.state))]
        if not self._typing.take():
            return tell(self._client, "refused", message="That line was not sent: the limit is one a second.")
        if not (heads or near):
            return tell(
                self._client, "refused", message=f"That line was not sent. {self._absence() or 'Nobody is near.'}"
            )
        self._space.say(self._presence, {"bCaption": Kind.TYPED, "bFinal": WHOLE, "sText": text})
        is_far = bool(here and heads) and min(math.dist(here or head, head) for head in heads) > EARSHOT_M
        tell(self._client, "typed", text=text, hint=f"No character is within {EARSHOT_M:g} m. Go closer." * is_far)

    def _absence(self) -> str:
        states = {each.absence[0] for each in self._own_npcs if each.absence}
        if "starting" in states:
            return "The characters are warming up. The first start can take minutes."
        return "" if self._npcs() else "No character is here."

    def _own_ids(self) -> list[tuple[SmartNPC, str]]:
        """This process's NPCs, each with the id that it knows this visitor by."""
        placed = ((npc, npc.controller) for npc in self._own_npcs)
        return [(npc, each.body.avatar.surroundings.id_of(self._presence.index)) for npc, each in placed if each]

    def _npcs(self) -> list[Presence]:
        return [each for each in self._space.present.values() if is_npc(each.state) and head_of(each.state)]

    def _arrive(self, host: Presence | None, metres: float) -> None:
        theirs = START
        if host and (head := head_of(host.state)):
            theirs = spot_under(head)
            facing = rotate(unpack_rotation(host.state["pRotation_Body"]["dwV"]), FORWARD)
            theirs = theirs.moved(turn=theirs.heading_along(facing))
        in_plaza = theirs.distance_to(PLAZA_CENTRE) < _PLAZA_WITHIN_M
        self._origin = PLAZA_CENTRE if in_plaza else theirs.moved(turn=-theirs.heading)
        taken = [
            head
            for each in self._space.present.values()
            if each is not self._presence and (head := head_of(each.state))
        ]
        spots = [theirs.moved(turn=turn).ahead(metres, turn=180) for turn in (0, 25, -25, 50, -50, 75, -75)]
        spot = next((each for each in spots if all(math.dist(each.head, head) > 0.9 for head in taken)), spots[0])
        self._presence.state = standing_state(spot)
        y, x, _ = self._origin.offset_to(spot.head)
        tell(self._client, "arrived", x=x, y=y, heading=spot.heading, plaza=in_plaza, name=self._presence.name)

    def _tick(self, tick: int) -> None:
        client, presence, space = self._client, self._presence, self._space
        if client.is_behind:
            return
        if (mix := space.mix_for(presence)) is not None:
            client.send(to_pcm16(mix.T * Avatar.input_gain).tobytes())
        self._loud |= {index for index, sound in space.sounds.items() if sound.max() > _SPEAKING_PEAK}
        while presence.chat:
            self._pass_on(presence.chat.popleft())
        if tick % _SCENE_EVERY_TICKS == 0:
            npcs = self._npcs()[:_MAX_SHOWN]
            shown = dict.fromkeys([*space.near(presence)[:_MAX_SHOWN], *npcs])
            tell(client, "scene", avatars=[self._figure(each) for each in shown], absence=self._absence())
            self._loud.clear()
            self._pass_on_reports()

    def _pass_on(self, line: Fields) -> None:
        kind, text, speaker = line["bCaption"], line["sText"], self._space.present.get(line["twRPersonaIx"])
        if speaker is None:
            return
        if kind == Kind.LIPS:
            tell(self._client, "lips", id=speaker.index, track=text)
        elif kind == Kind.NEWS:
            tell(self._client, "news", **News.model_validate_json(text).model_dump())
        else:
            ending = {"final": bool(line["bFinal"]) or kind == Kind.TYPED, "interrupted": line["bFinal"] == INTERRUPTED}
            tell(self._client, "line", id=speaker.index, name=speaker.name, text=text, **ending)

    def _pass_on_reports(self) -> None:
        for npc, someone in self._own_ids():
            if (text := npc.report_for(Visitor(someone))) != self._reports.get(npc, ""):
                self._reports[npc] = text
                tell(self._client, "report", markdown=text, outline=outline(text))

    def _figure(self, other: Presence) -> dict[str, Any]:
        state, origin = other.state, self._origin
        y, x, up = origin.offset_to(head_of(state) or origin.head)
        looks = rotate(unpack_rotation(state["pRotation_Head"]["dwV"]), FORWARD)
        return {
            "id": other.index,
            "name": other.name,
            "npc": is_npc(state),
            **other.profile.model_dump(),
            "speaking": other.index in self._loud,
            "x": round(x, 3),
            "y": round(y, 3),
            "z": round(up + HEAD_HEIGHT_M, 3),
            "heading": round(origin.heading_along(looks), 1),
            "nod": round(dot(origin.axes[2], looks), 2),
            "hands": [unpack_offset(state[f"pPosition_Hand_{side}"]["dwV"]) for side in ("Left", "Right")],
        }

"""The transport of an NPC in a world: an avatar, and what it can be asked to do."""

import asyncio
import itertools
from collections.abc import Iterator, Mapping
from dataclasses import replace

from voice_npc.audio import TICKS_PER_S
from voice_npc.body.errands import Errand, Walker
from voice_npc.body.gestures import GESTURES, postures
from voice_npc.errors import InputError
from voice_npc.events import Acted
from voice_npc.scene import Action, Scene, TypedMessage
from voice_npc.transports.protocol import Inbound, Outbound
from voice_npc.transports.rp1.avatar import Avatar
from voice_npc.transports.rp1.geography import Spot
from voice_npc.transports.rp1.places import PLACES, find_spot
from voice_npc.transports.rp1.posture import AT_REST, Posture
from voice_npc.util.documents import nearest

MAX_WALK_M = 500.0
LANDMARKS_WITHIN_M = 100.0
_AT_PLACE_M = 3.0
_HOME_AFTER_TICKS = 30 * TICKS_PER_S

# Those that a persona has unless it lists its own, then those that it has only by listing them.
_USUAL = {
    "follow": "follow the visitor",
    "stay": "stop and stay here",
    "go_to": "lead the visitor to {target}",
    "return_to_post": "go back to your post",
    "wave": "wave your hand",
    "bow": "take a bow",
}
_ON_REQUEST = {
    "tour": "show the visitor around",
    "point_at": "point at {target}",
    "wander": "wander about",
    "patrol": "walk your rounds",
    "teleport": "teleport to {target}",
    "nod": "nod your head",
    "shake_head": "shake your head",
    "shrug": "shrug your shoulders",
}
ACTIONS = (*_USUAL, *_ON_REQUEST)


def actions_at(post: Spot, places: Mapping[str, Spot]) -> tuple[Action, ...]:
    """They depend on the post, not on each step, since they stand in the cached part of the prompt."""
    near = tuple(_landmarks(post, places))
    targets = {"go_to": near, "point_at": near, "teleport": tuple({**places, **PLACES})}
    return tuple(
        Action(name, description, targets=targets.get(name, ()), on_request=name in _ON_REQUEST, incidental=True)
        for name, description in (_USUAL | _ON_REQUEST).items()
        if near or name != "tour"
    )


def _landmarks(post: Spot, places: Mapping[str, Spot]) -> dict[str, Spot]:
    return {name: spot for name, spot in places.items() if post.distance_to(spot) <= LANDMARKS_WITHIN_M}


class Embodied:
    """`places` are the world's destinations and the saved spots."""

    input_gain = Avatar.input_gain

    def __init__(self, avatar: Avatar, places: Mapping[str, Spot]) -> None:
        self.avatar, self.doing = avatar, "stay"
        self._walker = Walker(avatar.spot, avatar.surroundings.whereabouts, self._remark)
        self._errand: Errand = iter(())
        self._gesture: Iterator[Posture] = iter(())
        self._done: asyncio.Future[bool] | None = None
        self._attending: str | None = None
        self._companion: str | None = None
        self._cues: list[str] = []
        self._alone_ticks: int | None = None  # counted only when a visitor has led it away
        self._last: tuple[Inbound, object, Inbound] | None = None
        self.learn_places(places)

    def learn_places(self, places: Mapping[str, Spot]) -> None:
        self.places = dict(places)
        self.scene = Scene(actions=actions_at(self._walker.post, places))
        self._landmarks = _landmarks(self._walker.post, places)
        self._place: tuple[Spot | None, str] = None, ""

    async def open(self) -> None:
        await self.avatar.open()

    async def close(self) -> None:
        self._begin("stay", iter(()))
        await self.avatar.close()

    def read(self) -> Inbound:
        inbound, own = self.avatar.read(), (self.avatar.spot, self._companion, self.scene)
        if self._last and inbound is self._last[0] and own == self._last[1] and not (self._cues or self._walker.lines):
            return self._last[2]
        placed = self._with_own_scene(inbound)
        self._last = None if placed.messages else (inbound, own, placed)
        return placed

    def _with_own_scene(self, inbound: Inbound) -> Inbound:
        assert inbound.crowd is not None
        crowd = self._walker.crowd = (
            replace(inbound.crowd, companion=self._companion) if self._companion else inbound.crowd
        )
        if (spot := self.avatar.spot) is not self._place[0]:
            self._place = (
                spot,
                next((name for name, at in self._landmarks.items() if at.distance_to(spot) < _AT_PLACE_M), ""),
            )
        scene = Scene(inbound.scene.speaker, actions=self.scene.actions, place=self._place[1])
        typed = [TypedMessage(each.text, replace(scene, speaker=each.scene.speaker)) for each in inbound.messages]
        led = replace(scene, speaker=crowd.visitor(self._companion)) if self._cues or self._walker.lines else scene
        cues = [TypedMessage(cue, led, True) for cue in self._cues]
        cues += [TypedMessage(line, led, is_own=True) for line in self._walker.lines]
        self._cues, self._walker.lines = [], []
        return Inbound(inbound.audio, scene, (*typed, *cues), inbound.problems, crowd, inbound.connected, inbound.mix)

    def write(self, outbound: Outbound) -> None:
        walker, self._attending = self._walker, outbound.attending
        walker.is_talking, walker.is_attending = outbound.state != "listening", outbound.attending is not None
        for event in outbound.events:
            if isinstance(event, Acted):
                self._act_on(event)
        walker.has_turned = False
        if next(self._errand, StopIteration) is StopIteration:
            self._idle()
        partner = self._attending or self._companion
        if not walker.has_turned and partner and (theirs := self.avatar.surroundings.whereabouts(partner)):
            walker.turn_to(
                walker.spot.heading_to(theirs) if walker.spot.distance_to(theirs) > 0.3 else walker.spot.heading
            )
        self.avatar.stand(walker.spot, next(self._gesture, AT_REST))
        self.avatar.write(outbound)

    def perform(
        self, action: str, target: "str | Spot | None" = None, companion: str | None = None
    ) -> "asyncio.Future[bool]":
        """The result says whether it came to its end, before anything else took its place."""
        if action not in ACTIONS:
            raise InputError(f"Unknown action {action!r}.{nearest(action, ACTIONS)}")
        walker = self._walker
        if action in GESTURES:  # it goes on beside any errand
            self._gesture = postures(action)
            (done := asyncio.get_running_loop().create_future()).set_result(True)
            return done
        if action in ("go_to", "point_at", "teleport") and target is None:
            raise InputError(f"{action} needs a place.")
        goal = walker.post if action == "return_to_post" else find_spot(target, self.places) if target else walker.spot
        if action in ("go_to", "return_to_post") and (metres := walker.spot.distance_to(goal)) > MAX_WALK_M:
            raise InputError(
                f"That is {metres:,.0f} m away, and it walks at most {MAX_WALK_M:.0f} m. Teleport instead."
            )
        if action == "follow" and companion is None:
            raise InputError("There is nobody to follow.")
        if action == "teleport":
            walker.spot = walker.post = goal
            self.avatar.stand(goal)
            self.learn_places(self.places)
        errands = {
            "follow": lambda: walker.follow(companion or ""),
            "go_to": lambda: walker.lead(companion, {str(target): goal}),
            "tour": lambda: itertools.chain(walker.lead(companion, self._landmarks), self._go_home()),
            "point_at": lambda: self._point_at(goal),
            "wander": walker.wander,
            "patrol": lambda: walker.patrol(list(self._landmarks.values())),
            "return_to_post": walker.return_to_post,
        }
        self._begin(action, errands[action]() if action in errands else iter(()))
        self._companion = companion if action in ("follow", "go_to", "tour") else None
        self._done = asyncio.get_running_loop().create_future()
        return self._done

    def _begin(self, action: str, errand: Errand, *, finished: bool = False) -> None:
        if self._done and not self._done.done():
            self._done.set_result(finished)
        self.doing, self._errand, self._companion = action, errand, None
        self._alone_ticks = self._alone_ticks if finished else None

    def _act_on(self, acted: Acted) -> None:
        if (emotion := (acted.emotion or "").lower()) in GESTURES:
            self._gesture = postures(emotion)
        if acted.action in ACTIONS and (self._attending or acted.action != "follow"):
            try:
                self.perform(acted.action, acted.target, self._attending)
            except InputError as error:
                return self.avatar.complain(f"Could not {acted.action}: {error}")
            if acted.action in ("follow", "go_to", "stay", "tour", "point_at"):
                self._alone_ticks = 0

    def _idle(self) -> None:
        walker = self._walker
        self._begin("stay", self._errand, finished=True)
        if self._alone_ticks is not None:
            alone = not any(each.in_earshot and not each.is_npc for each in walker.crowd.people)
            self._alone_ticks = self._alone_ticks + 1 if alone else 0
            if self._alone_ticks > _HOME_AFTER_TICKS:
                self._begin("return_to_post", self._go_home())
        elif not self._attending and walker.spot.distance_to(walker.post) < 0.5:
            walker.turn_to(walker.post.heading)

    def _go_home(self) -> Errand:
        self._companion = None
        if self._walker.spot.distance_to(self._walker.post) <= MAX_WALK_M:
            yield from self._walker.return_to_post()

    def _point_at(self, goal: Spot) -> Errand:
        heading = self._walker.spot.heading_to(goal)
        yield from self._walker.face(heading)
        self._gesture, held = itertools.tee(postures("point"))
        for _ in held:
            self._walker.turn_to(heading)
            yield

    def _remark(self, happening: str) -> None:
        self._cues.append(f"[{happening}]")

"""What PROXIMITY tells an avatar: who is near, whom they face, and what it hears from those in earshot."""

import math
from collections import deque
from collections.abc import Callable, Collection
from dataclasses import dataclass

from voice_npc.audio import SLICE_SAMPLES, TICKS_PER_S, from_pcm16
from voice_npc.audio.jitter import JitterBuffer
from voice_npc.crowd import EARSHOT_M, UNLISTED, Bystander, Crowd
from voice_npc.transports.rp1 import own_voices
from voice_npc.transports.rp1.attribution import Attribution, ProximityGate, Sound, Source
from voice_npc.transports.rp1.geography import FORWARD, Spot, head_of, heading_of, rotate, spot_under, turn_between
from voice_npc.transports.rp1.own_voices import Canceller, SentVoice
from voice_npc.transports.rp1.posture import is_npc
from voice_npc.transports.rp1.wire import Fields
from voice_npc.transports.rp1.wire.codecs import decode_audio
from voice_npc.transports.rp1.wire.poses import Vector, unpack_rotation

MAX_AVATARS = 2000
MAX_SURVEYED = 40
FACING_WITHIN_M = 5.0
_FACING_WITHIN_DEGREES = 50
_DEGREES_PER_M = 5  # of two that someone half faces, the nearer
_ON_TOP_M = 0.3
_SURVEY_EVERY_S = 0.06
_BUFFER_S = 2


@dataclass(frozen=True, slots=True)
class _Placed:
    """Metres from the listener."""

    index: int
    north: float
    east: float
    up: float
    heading: float


def _gaze(looker: _Placed, other: _Placed) -> tuple[float, float]:
    """Degrees by which the look misses, and the distance."""
    north, east = other.north - looker.north, other.east - looker.east
    distance_m = math.hypot(north, east, other.up - looker.up)
    return abs(turn_between(looker.heading, heading_of(north, east))) if distance_m > _ON_TOP_M else 0, distance_m


def _looked_at(looker: _Placed, everyone: list[_Placed]) -> int | None:
    gazes = ((other.index, *_gaze(looker, other)) for other in everyone if other is not looker)
    costs = {
        index: degrees + _DEGREES_PER_M * metres
        for index, degrees, metres in gazes
        if degrees < _FACING_WITHIN_DEGREES and metres <= FACING_WITHIN_M
    }
    return min(costs, key=costs.__getitem__, default=None)


class Surroundings:
    """With `gated` false, all sound is passed on.

    `fellows` is a live view of the avatars that are this process's NPCs, and `voice_of` finds one of them.
    """

    def __init__(
        self,
        world: str,
        spot: Spot,
        voice_of: Callable[[int], SentVoice | None],
        *,
        gated: bool,
        fellows: Collection[int] = (),
    ) -> None:
        self._own_index, self._fellows = 0, fellows
        self.hears_unlisted = False
        """From a voice that no listed avatar accounts for, until somebody is listed in earshot."""
        self._has_listed = False
        self._shares_behind: deque[dict[int, float]] = deque(maxlen=_BUFFER_S * TICKS_PER_S)
        self.sound = JitterBuffer(_BUFFER_S)
        self.mix = JitterBuffer(_BUFFER_S)
        """Before anything is left out."""
        self.states: dict[int, Fields] = {}
        self._world, self._spot, self._voice_of = world, spot, voice_of
        self._names: dict[int, str | None] = {}
        self._attribution, self._gate = Attribution(), ProximityGate() if gated else None
        self._cancellers: dict[int, Canceller] = {}
        self._people: tuple[Bystander, ...] = ()
        self._crowd: Crowd | None = None
        self._near: list[Source] = []
        self._far: list[Source] = []
        self._changed, self._surveyed_at = False, -math.inf

    def id_of(self, index: int) -> str:
        return f"rp1:{self._world}/{index}"

    def index_of(self, someone: str) -> int:
        prefix, _, index = someone.rpartition("/")
        return int(index) if prefix == f"rp1:{self._world}" and index.isdecimal() else 0

    def whereabouts(self, someone: str) -> Spot | None:
        head = head_of(state) if (state := self.states.get(self.index_of(someone))) else None
        return spot_under(head) if head else None

    def enter_as(self, index: int) -> None:
        self._own_index, self._crowd, self._changed = index, None, True
        self.states.pop(index, None)

    def stand(self, spot: Spot) -> None:
        self._spot, self._changed = spot, True

    def learn_names(self, names: dict[int, str | None]) -> None:
        self._names = {index: name for index, name in (self._names | names).items() if index in self.states}
        self._changed = True

    def clear(self) -> None:
        self.states.clear()
        self._survey()

    def take(self, proximity: Fields, now: float) -> None:
        present = len(self.states)
        for index in proximity["close"] + proximity["hide"]:
            self.states.pop(index, None)
        left = len(self.states) < present
        self._changed |= not self._has_listed and bool(proximity["wSamples"])  # nothing else says that a fellow moved
        for update in proximity["update"]:
            index = update["twRPersonaIx"]
            if index != self._own_index and (index in self.states or len(self.states) < MAX_AVATARS):
                self.states[index], self._changed, self._has_listed = update["pState"], True, True
        if left or len(self.states) != present or (self._changed and now - self._surveyed_at > _SURVEY_EVERY_S):
            self._survey()
            self._surveyed_at = now
        if proximity["wSamples"]:
            self._hear(proximity, now)
        else:
            self._attribution.hear(None, self._near)
            if self._gate:
                self._gate.rest()

    def crowd(self) -> Crowd:
        """The same object for as long as nothing changes and nobody is in earshot."""
        if self._near or self._crowd is None:
            shares = [(self.id_of(index), share) for index, share in self._shares().items()]
            shares += [(UNLISTED.id, 1.0)] if self.hears_unlisted else []
            self._crowd = Crowd(self.id_of(self._own_index), self._people, tuple(shares))
        return self._crowd

    def _shares(self) -> dict[int, float]:
        """For the sound that is read next, which after a stall is not the sound that came last."""
        backlog = len(self.sound.ring) // SLICE_SAMPLES
        if self._near and 0 < backlog <= len(self._shares_behind):
            return self._shares_behind[-backlog]
        return self._attribution.shares(self._near)

    def _hear(self, proximity: Fields, now: float) -> None:
        pcm = decode_audio(proximity["wCodec"], proximity["abData"], proximity["wSamples"], proximity["bChannels"])
        self.mix.write((channels := from_pcm16(pcm)).mean(axis=0))
        sound = Sound.of(own_voices.without(self._cancellers.values(), channels, now))
        if any(canceller.is_lost(now) for canceller in self._cancellers.values()):
            return
        gate = self._gate
        passed = gate.push(sound, self._near, self._far, lists_work=self._has_listed) if gate else [sound.mono]
        if gate and gate.is_opening and not (self._near or self.hears_unlisted):
            self.hears_unlisted, self._crowd = True, None
        self._attribution.hear(sound if passed else None, self._near)
        self._shares_behind += [self._attribution.shares(self._near)] * len(passed)
        for piece in passed:
            self.sound.write(piece)

    def _survey(self) -> None:
        spot, self._changed = self._spot, False
        states = self.states if self._has_listed else self._fellows_states()
        heads = {index: head for index, state in states.items() if (head := head_of(state))}
        nearest = sorted(heads, key=lambda index: math.dist(heads[index], spot.head))[:MAX_SURVEYED]
        others = [self._place(index, heads[index], states[index]) for index in nearest]
        everyone = [own := _Placed(self._own_index, 0, 0, 0, spot.heading), *others]
        people, cancellers, self._near, self._far = [], {}, [], []
        if voice := self._voice_of(self._own_index):  # a world may leave the listener's own voice in its mix
            cancellers[self._own_index] = self._canceller(self._own_index, voice)
        for other in others:
            index, state, (gaze, distance_m) = other.index, states[other.index], _gaze(other, own)
            looked_at = _looked_at(other, everyone) if distance_m <= EARSHOT_M else None
            bearing = turn_between(spot.heading, heading_of(other.north, other.east))
            looks_at = None if looked_at is None else self.id_of(looked_at)
            people.append(
                Bystander(self.id_of(index), self._names.get(index), distance_m, bearing, gaze, looks_at, is_npc(state))
            )
            if voice := self._voice_of(index):
                cancellers[index] = self._canceller(index, voice)
                continue
            side = math.sin(math.radians(bearing)) * math.hypot(other.north, other.east) / max(distance_m, 0.1)
            source = Source(index, distance_m, side, looked_at is not None, state["bVolume"])
            (self._near if distance_m <= EARSHOT_M else self._far).append(source)
        self._people, self._cancellers, self._crowd = tuple(people), cancellers, None
        self.hears_unlisted &= not self._near

    def _fellows_states(self) -> dict[int, Fields]:
        """In a world that lists nobody, this process's NPCs still know of each other."""
        others = (index for index in self._fellows if index != self._own_index)
        return {index: voice.state for index in others if (voice := self._voice_of(index))}

    def _canceller(self, index: int, voice: SentVoice) -> Canceller:
        known = self._cancellers.get(index)
        return known if known and known.voice is voice else Canceller(voice, audible=index in self.states)

    def _place(self, index: int, head: Vector, state: Fields) -> _Placed:
        forward = rotate(unpack_rotation(state["pRotation_Head"]["dwV"]), FORWARD)
        return _Placed(index, *self._spot.offset_to(head), self._spot.heading_along(forward))

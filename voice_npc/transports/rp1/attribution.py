"""Works out whose voice is in a mix that names nobody, and keeps distant chatter away from the recogniser.

A slice has a level and a left-right balance. Each avatar has a distance and a side, and so an expected level and
balance. RP1's own curves are unknown, so the evidence is soft: a balance that fits nobody leaves the odds as they were.
"""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from voice_npc.audio import TICKS_PER_S, Samples
from voice_npc.crowd import EARSHOT_M

_FULL_VOLUME_WITHIN_M = 2.0
_LOUD_RMS = 0.024  # the loudest slices of a voice at full volume, in a mix that peaks near 0.05
_SILENT_RMS = 5e-5
_FULL_PAN = 0.8
_SIDE_ERROR = 0.14
_SAME_SIDE = 0.3
_MISFIT = 0.01
_REPORTS_VOLUME = 30.0
_MEMORY = 0.5 ** (1 / (0.15 * TICKS_PER_S))
_LEVEL_MEMORY = 0.5 ** (1 / (20 * TICKS_PER_S))
_HOLD_SLICES = round(0.6 * TICKS_PER_S)  # a weak syllable is no louder than the chatter, and must not be cut off
_PRE_ROLL_SLICES = 16
_ONSET_SLICES = 2
_CARRIES_M = 50.0  # however a world fades its voices, a loud one is not from further away than this


@dataclass(frozen=True, slots=True)
class Source:
    """An avatar whose voice may be in the mix."""

    index: int
    distance_m: float
    side: float
    """From -1 on the left to 1 on the right."""
    engaged: bool
    """Facing somebody, as people who talk mostly are."""
    volume: int

    @property
    def gain(self) -> float:
        return _FULL_VOLUME_WITHIN_M / max(self.distance_m, _FULL_VOLUME_WITHIN_M)


@dataclass(frozen=True, slots=True)
class Sound:
    mono: Samples
    level: float
    side: float | None

    @classmethod
    def of(cls, channels: Samples) -> "Sound":
        levels = np.sqrt(np.square(channels).mean(axis=1)).tolist()
        side = (math.atan2(levels[1], levels[0]) / (math.pi / 4) - 1) / _FULL_PAN if len(levels) == 2 else None
        return cls(channels.mean(axis=0), math.hypot(*levels) / len(levels) ** 0.5, side)


class Attribution:
    """Chances for the last fraction of a second."""

    def __init__(self) -> None:
        self._evidence: dict[int, float] = {}

    def hear(self, sound: Sound | None, near: Sequence[Source]) -> None:
        odds = {each.index: _odds(each, sound) for each in near}
        weight = (_SILENT_RMS / 10 if sound is None else sound.level) / (sum(odds.values()) or 1)
        self._evidence = {index: self._evidence.get(index, 0) * _MEMORY + each * weight for index, each in odds.items()}

    def shares(self, near: Sequence[Source]) -> dict[int, float]:
        evidence = {each.index: self._evidence.get(each.index, 0) + 1e-12 * _odds(each, None) for each in near}
        return {index: each / sum(evidence.values()) for index, each in evidence.items()}


def _odds(source: Source, sound: Sound | None) -> float:
    odds = source.gain * (2.5 if source.engaged else 1) * (_REPORTS_VOLUME if source.volume else 1)
    if sound is None:
        return odds
    if sound.level > 1.5 * _LOUD_RMS * source.gain:
        odds *= (1.5 * _LOUD_RMS * source.gain / sound.level) ** 2
    if sound.side is not None:
        odds *= _MISFIT + math.exp(-0.5 * ((sound.side - source.side) / _SIDE_ERROR) ** 2)
    return odds


class ProximityGate:
    """Passes sound only while it may come from somebody near, whether the world lists them or not."""

    def __init__(self) -> None:
        self._held: deque[Samples] = deque(maxlen=_PRE_ROLL_SLICES)
        self._open_for = self._run = 0
        self._loudest_far = 0.0  # as if at full volume

    def rest(self) -> None:
        """A tick without sound."""
        self._open_for, self._run = max(0, self._open_for - 1), 0
        self._held.clear()

    @property
    def is_opening(self) -> bool:
        """Whether the latest sound opened it, rather than passing while it was held open."""
        return self._run >= _ONSET_SLICES

    def push(self, sound: Sound, near: Sequence[Source], far: Sequence[Source], *, lists_work: bool) -> list[Samples]:
        far_gain = math.hypot(*(each.gain for each in far))
        if far and not near:  # a chance to learn how loud this world's distant voices really are
            self._loudest_far = max(sound.level / far_gain, self._loudest_far * _LEVEL_MEMORY)
        if near and not far:
            self._open_for, self._run = 1, 0
        else:
            ceiling = far_gain * min(max(_LOUD_RMS, self._loudest_far), 3 * _LOUD_RMS)
            is_near = _is_from_near(sound, near, far, ceiling) if near else _is_unlisted(sound, far, lists_work)
            self._run = self._run + 1 if is_near else 0
            self._open_for = _HOLD_SLICES if self.is_opening else max(0, self._open_for - 1)
        self._held.append(sound.mono)
        return [self._held.popleft() for _ in range(len(self._held) if self._open_for else 0)]


def _is_unlisted(sound: Sound, far: Sequence[Source], lists_work: bool) -> bool:
    """A world whose lists work may still mix in voices from beyond them, but those are faint."""
    least = _LOUD_RMS * _FULL_VOLUME_WITHIN_M / EARSHOT_M if lists_work else _SILENT_RMS * 4
    return sound.level > least and all(each.distance_m > _CARRIES_M for each in far)


def _is_from_near(sound: Sound, near: Sequence[Source], far: Sequence[Source], ceiling: float) -> bool:
    if sound.level < _SILENT_RMS * 4:
        return False
    if any(each.volume for each in near):
        return True
    if (side := sound.side) is None:
        return sound.level > ceiling
    # Several distant voices together may seem to come from anywhere between them.
    may_be_far = min(each.side for each in far) - _SAME_SIDE < side < max(each.side for each in far) + _SAME_SIDE
    may_be_near = any(abs(side - each.side) < _SAME_SIDE for each in near)
    return sound.level > ceiling * (2 if not may_be_near else 1 if may_be_far else 0.15)

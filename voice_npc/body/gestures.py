"""Gestures, as postures to pass through. RP1 has no animations to call: an avatar is a head and two hands."""

import math
from collections.abc import Iterator
from dataclasses import astuple

import numpy as np

from voice_npc.audio import TICKS_PER_S
from voice_npc.transports.rp1.posture import AT_REST, Posture

_WAVE = (0.25, Posture(right_hand=(0.48, 0.1, -0.25))), (0.25, Posture(right_hand=(0.24, 0.16, -0.25)))
_BOW = Posture((-0.2, -0.5, 0.15), (0.0, -0.35, -0.2), head_up=-45, stoop_m=0.3)
_SHRUG = Posture((-0.45, -0.3, -0.25), (0.45, -0.3, -0.25), head_right=10)
_POINT = Posture(right_hand=(0.25, -0.1, -0.7))

GESTURES: dict[str, tuple[tuple[float, Posture], ...]] = {  # seconds to reach each posture
    "wave": _WAVE * 3,
    "bow": ((0.6, _BOW), (0.5, _BOW)),
    "nod": ((0.2, Posture(head_up=-20)), (0.2, Posture(head_up=5))) * 2,
    "shake_head": ((0.2, Posture(head_right=-25)), (0.2, Posture(head_right=25))) * 2,
    "shrug": ((0.4, _SHRUG), (0.5, _SHRUG)),
    "point": ((0.6, _POINT), (1.5, _POINT)),
}


def _numbers(posture: Posture) -> list[float]:
    left, right, *rest = astuple(posture)
    return [*left, *right, *rest]


def postures(gesture: str) -> Iterator[Posture]:
    """One for each tick, from rest to rest."""
    before = AT_REST
    for seconds, after in (*GESTURES[gesture], (0.4, AT_REST)):
        start, end, ticks = np.array(_numbers(before)), np.array(_numbers(after)), round(seconds * TICKS_PER_S)
        for tick in range(1, ticks + 1):
            at = (start + (end - start) * (1 - math.cos(math.pi * tick / ticks)) / 2).tolist()
            yield Posture((at[0], at[1], at[2]), (at[3], at[4], at[5]), *at[6:])
        before = after

"""How an avatar holds its head and hands, and the `State` that says so."""

import itertools
import math
from dataclasses import dataclass

from voice_npc.transports.rp1.geography import (
    EARTH_RADIUS_M,
    HEAD_HEIGHT_M,
    Spot,
    about_x,
    about_y,
    position_at,
    product,
    upright,
)
from voice_npc.transports.rp1.wire import Fields
from voice_npc.transports.rp1.wire.poses import Quaternion, Vector, pack_offset, pack_rotation, unpack_rotation

_LEVEL = {"dwV": pack_rotation((0, 0, 0, 1))}
# The protocol has no field that says "not a person", so an NPC rolls its left wrist by a fifth of a degree. Two of
# them in different processes would otherwise answer each other for ever.
_NPC_WRIST = {"dwV": _LEVEL["dwV"] + (1 << 20)}
_COARSE_BELOW_W = 0.25


@dataclass(frozen=True)
class Posture:
    """Hands are metres right, up and back from the head. At rest they are where RP1's own apps put them."""

    left_hand: Vector = (-0.2, -0.6, -0.1)
    right_hand: Vector = (0.2, -0.6, -0.1)
    head_up: float = 0.0
    head_right: float = 0.0
    stoop_m: float = 0.0


AT_REST = Posture()


def standing_state(spot: Spot, posture: Posture = AT_REST, *, is_npc: bool = False) -> Fields:
    body = upright(spot)
    head = product(product(body, about_y(-posture.head_right)), about_x(posture.head_up))
    radius_m = EARTH_RADIUS_M + spot.ground_m + HEAD_HEIGHT_M - posture.stoop_m
    return {
        "bCoordSys": 156,
        "pPosition_Head": position_at(spot.latitude, spot.longitude, radius_m),
        "pRotation_Head": {"dwV": _closest_code(head)},
        "pRotation_Body": {"dwV": _closest_code(body)},
        "pPosition_Hand_Left": {"dwV": pack_offset(posture.left_hand)},
        "pRotation_Hand_Left": _NPC_WRIST if is_npc else _LEVEL,
        "pPosition_Hand_Right": {"dwV": pack_offset(posture.right_hand)},
        "pRotation_Hand_Right": _LEVEL,
        "bFace": bytes((24, 23, 22, 21)),
    }


def is_npc(state: Fields) -> bool:
    return bool(state.get("pRotation_Hand_Left") == _NPC_WRIST)


def _closest_code(rotation: Quaternion) -> int:
    """The receiver works w out from the other three, so near w = 0 plain rounding can tilt an avatar by 5 degrees."""
    if abs(rotation[3]) >= _COARSE_BELOW_W:
        return pack_rotation(rotation)
    x, y, z, w = rotation
    steps = itertools.product((0, -1 / 511, 1 / 511), repeat=3)
    codes = (pack_rotation((x + dx, y + dy, z + dz, w)) for dx, dy, dz in steps)
    return min(codes, key=lambda code: math.dist(unpack_rotation(code), rotation))

"""Places on RP1's Earth, and the pose of an avatar standing at one."""

import difflib
import math
from dataclasses import dataclass

from voice_npc.errors import InputError
from voice_npc.transports.rp1.wire import Fields
from voice_npc.transports.rp1.wire.poses import Quaternion, Vector, pack_offset, pack_rotation
from voice_npc.transports.rp1.wire.structures import CELESTIAL_CLASS

EARTH = 104
EARTH_RADIUS_M = 6_371_000.0
HEAD_HEIGHT_M = 1.75


@dataclass(frozen=True)
class Spot:
    """Degrees; the heading is clockwise from north."""

    latitude: float
    longitude: float
    heading: float = 0.0
    ground_m: float = 0.0

    def moved(self, north_m: float = 0, east_m: float = 0, turn: float = 0) -> "Spot":
        degrees_per_m = math.degrees(1 / EARTH_RADIUS_M)
        latitude = self.latitude + north_m * degrees_per_m
        longitude = self.longitude + east_m * degrees_per_m / max(math.cos(math.radians(self.latitude)), 1e-6)
        return Spot(latitude, longitude, (self.heading + turn) % 360, self.ground_m)


PLACES = {
    "RP1 Start": Spot(1.0, 1.00501054),
    "Bar P1": Spot(1.000176138544, 0.997486907630),
    "Lounge": Spot(1.989984342557, 1.994974558479),
    "AWE Booth": Spot(1.98, 2.0),
    "LA ACM SIGGRAPH VR Campus": Spot(2.000034157782, 2.009969685202),
    "Workshop Alpha": Spot(1.999968523743, 2.005031073628),
    "Playground beta": Spot(2.0, 2.015),
    "Virtual Worlds Museum Hub": Spot(2.009966805469, 2.010016174462, ground_m=0.75),
    "Summer Jamz": Spot(1.999986464498, 1.999999174473),
    "Sawhorse": Spot(1.980018958562, 2.020032058807),
    "NCXR Meetup": Spot(1.964038593132, 2.027023508323),
    "Tap 4 Tech": Spot(3.000013025990, 1.000020943142),
}
START = PLACES["RP1 Start"]


def find_spot(at: "str | Spot | None") -> Spot:
    """A place's name, or `LAT,LON[,HEADING]`."""
    if not isinstance(at, str):
        return at or START
    names = {name.casefold(): name for name in PLACES}
    if name := names.get(" ".join(at.casefold().split())):
        return PLACES[name]
    try:
        numbers = [float(part) for part in at.split(",")]
    except ValueError:
        close = difflib.get_close_matches(at.casefold(), names, 1)
        hint = f"Did you mean {names[close[0]]!r}?" if close else f"Give LAT,LON or one of: {', '.join(PLACES)}."
        raise InputError(f"Unknown place {at!r}. {hint}") from None
    if not (len(numbers) in (2, 3) and abs(numbers[0]) <= 90 and abs(numbers[1]) <= 180 and math.isfinite(numbers[-1])):
        raise InputError(f"{at!r} is not LAT,LON[,HEADING] with latitude within ±90 and longitude within ±180.")
    return Spot(*numbers)


def position_at(latitude: float, longitude: float, radius_m: float) -> Fields:
    north, east = math.radians(latitude), math.radians(longitude)
    ring_m = radius_m * math.cos(north)
    point = {"dX": ring_m * math.sin(east), "dY": radius_m * math.sin(north), "dZ": ring_m * math.cos(east)}
    return {"pParent": {"twObjectIx": EARTH, "wClass": CELESTIAL_CLASS}, "pRelative": {"vPosition": point}}


def _product(a: Quaternion, b: Quaternion) -> Quaternion:
    (ax, ay, az, aw), (bx, by, bz, bw) = a, b
    return (
        aw * bx + ax * bw + ay * bz - az * by,
        aw * by - ax * bz + ay * bw + az * bx,
        aw * bz + ax * by - ay * bx + az * bw,
        aw * bw - ax * bx - ay * by - az * bz,
    )


def rotate(rotation: Quaternion, vector: Vector) -> Vector:
    x, y, z, w = rotation
    return _product(_product(rotation, (*vector, 0)), (-x, -y, -z, w))[:3]


def upright(spot: Spot) -> Quaternion:
    """An avatar has +Y up, -Z forward and +X to its right."""
    east, tilt, turn = (math.radians(angle) / 2 for angle in (spot.longitude, 90 - spot.latitude, -spot.heading))
    standing = _product((0, math.sin(east), 0, math.cos(east)), (math.sin(tilt), 0, 0, math.cos(tilt)))
    return _product(standing, (0, math.sin(turn), 0, math.cos(turn)))


def standing_state(spot: Spot) -> Fields:
    """The resting pose and face that RP1's own apps send."""
    body, level = {"dwV": pack_rotation(upright(spot))}, {"dwV": pack_rotation((0, 0, 0, 1))}
    return {
        "bCoordSys": 156,
        "pPosition_Head": position_at(spot.latitude, spot.longitude, EARTH_RADIUS_M + spot.ground_m + HEAD_HEIGHT_M),
        "pRotation_Head": body,
        "pRotation_Body": body,
        "pPosition_Hand_Left": {"dwV": pack_offset((-0.2, -0.6, -0.1))},
        "pRotation_Hand_Left": level,
        "pPosition_Hand_Right": {"dwV": pack_offset((0.2, -0.6, -0.1))},
        "pRotation_Hand_Right": level,
        "bFace": bytes((24, 23, 22, 21)),
    }


def offset_between(origin: Fields, other: Fields) -> Vector | None:
    """From one state's head to another's. None under different parents, or where a client sent no real numbers."""
    here, there = origin["pPosition_Head"], other["pPosition_Head"]
    x, y, z = (
        there["pRelative"]["vPosition"][axis] - here["pRelative"]["vPosition"][axis] for axis in ("dX", "dY", "dZ")
    )
    return (x, y, z) if here["pParent"] == there["pParent"] and math.isfinite(x + y + z) else None

"""Spots on RP1's Earth, and the directions between them. It all holds at the poles and across the date line."""

import functools
import math
from dataclasses import dataclass, replace

from voice_npc.transports.rp1.wire import Fields
from voice_npc.transports.rp1.wire.poses import Quaternion, Vector
from voice_npc.transports.rp1.wire.structures import CELESTIAL_CLASS

EARTH = 104
EARTH_RADIUS_M = 6_371_000.0
HEAD_HEIGHT_M = 1.75
FORWARD, RIGHT = (0.0, 0.0, -1.0), (1.0, 0.0, 0.0)
"""An avatar's own axes, with +Y up."""
_ON_EARTH = {"twObjectIx": EARTH, "wClass": CELESTIAL_CLASS}


@dataclass(frozen=True)
class Spot:
    """Degrees; the heading is clockwise from north."""

    latitude: float
    longitude: float
    heading: float = 0.0
    ground_m: float = 0.0

    def __str__(self) -> str:
        return f"{self.latitude:.7f},{self.longitude:.7f},{self.heading:.0f}"

    @functools.cached_property
    def axes(self) -> tuple[Vector, Vector, Vector]:
        """North, east and up."""
        north, east = math.radians(self.latitude), math.radians(self.longitude)
        sin_north, cos_north, sin_east, cos_east = math.sin(north), math.cos(north), math.sin(east), math.cos(east)
        return (
            (-sin_north * sin_east, cos_north, -sin_north * cos_east),
            (cos_east, 0.0, -sin_east),
            (cos_north * sin_east, sin_north, cos_north * cos_east),
        )

    @functools.cached_property
    def head(self) -> Vector:
        x, y, z = (each * (EARTH_RADIUS_M + self.ground_m + HEAD_HEIGHT_M) for each in self.axes[2])
        return x, y, z

    def moved(self, north_m: float = 0, east_m: float = 0, turn: float = 0) -> "Spot":
        heading = (self.heading + turn) % 360
        if not (north_m or east_m):
            return replace(self, heading=heading)
        x, y, z = (at + north_m * n + east_m * e for at, n, e in zip(self.head, *self.axes[:2], strict=True))
        return Spot(*_degrees_of((x, y, z)), heading, self.ground_m)

    def ahead(self, metres: float, right_m: float = 0, turn: float = 0) -> "Spot":
        cos, sin = math.cos(math.radians(self.heading)), math.sin(math.radians(self.heading))
        return self.moved(metres * cos - right_m * sin, metres * sin + right_m * cos, turn)

    def offset_to(self, point: Vector) -> Vector:
        """Metres north, east and up from this spot's head."""
        (x, y, z), (own_x, own_y, own_z) = point, self.head
        north, east, up = (dot(axis, (x - own_x, y - own_y, z - own_z)) for axis in self.axes)
        return north, east, up

    def distance_to(self, other: "Spot") -> float:
        return math.dist(self.head, other.head)

    def heading_to(self, other: "Spot") -> float:
        return heading_of(*self.offset_to(other.head)[:2])

    def heading_along(self, direction: Vector) -> float:
        return heading_of(dot(self.axes[0], direction), dot(self.axes[1], direction))


START = Spot(1.0, 1.00501054)


def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def heading_of(north: float, east: float) -> float:
    return math.degrees(math.atan2(east, north)) % 360


def turn_between(heading: float, other: float) -> float:
    """The shorter way round; positive is clockwise."""
    return (other - heading + 180) % 360 - 180


def _degrees_of(point: Vector) -> tuple[float, float]:
    x, y, z = point
    return math.degrees(math.atan2(y, math.hypot(x, z))), math.degrees(math.atan2(x, z))


def spot_under(head: Vector) -> Spot:
    return Spot(*_degrees_of(head), ground_m=math.hypot(*head) - EARTH_RADIUS_M - HEAD_HEIGHT_M)


def position_at(latitude: float, longitude: float, radius_m: float) -> Fields:
    point = (radius_m * each for each in Spot(latitude, longitude).axes[2])
    return {"pParent": _ON_EARTH, "pRelative": {"vPosition": dict(zip(("dX", "dY", "dZ"), point, strict=True))}}


def head_of(state: Fields) -> Vector | None:
    """None off the Earth, where distances mean nothing to us, or if a client sent no usable numbers."""
    position = state["pPosition_Head"]
    point = position["pRelative"]["vPosition"]
    x, y, z = point["dX"], point["dY"], point["dZ"]
    return (x, y, z) if position["pParent"] == _ON_EARTH and abs(x) + abs(y) + abs(z) < 1e15 else None


def product(a: Quaternion, b: Quaternion) -> Quaternion:
    (ax, ay, az, aw), (bx, by, bz, bw) = a, b
    return (
        aw * bx + ax * bw + ay * bz - az * by,
        aw * by - ax * bz + ay * bw + az * bx,
        aw * bz + ax * by - ay * bx + az * bw,
        aw * bw - ax * bx - ay * by - az * bz,
    )


def rotate(rotation: Quaternion, vector: Vector) -> Vector:
    x, y, z, w = rotation
    return product(product(rotation, (*vector, 0)), (-x, -y, -z, w))[:3]


def about_x(degrees: float) -> Quaternion:
    return math.sin(math.radians(degrees) / 2), 0, 0, math.cos(math.radians(degrees) / 2)


def about_y(degrees: float) -> Quaternion:
    return 0, math.sin(math.radians(degrees) / 2), 0, math.cos(math.radians(degrees) / 2)


def upright(spot: Spot) -> Quaternion:
    return product(product(about_y(spot.longitude), about_x(90 - spot.latitude)), about_y(-spot.heading))

"""Rotations and hand offsets, each packed into three ten-bit fields."""

import math

Vector = tuple[float, float, float]
Quaternion = tuple[float, float, float, float]

_NEGATIVE_W = 1 << 31


def _pack(values: Vector, scale: int) -> int:
    # RP1 rounds halves up, unlike `round`. Without the clamp an overflow would spoil the next field.
    fields = (min(max(512 + math.floor(value * scale + 0.5), 0), 1023) for value in values)
    return sum(field << 10 * axis for axis, field in enumerate(fields))


def _unpack(code: int, scale: int) -> Vector:
    x, y, z = (((code >> 10 * axis & 1023) - 512) / scale for axis in range(3))
    return x, y, z


def pack_rotation(rotation: Quaternion) -> int:
    return _pack(rotation[:3], 511) | (_NEGATIVE_W if rotation[3] < 0 else 0)


def unpack_rotation(code: int) -> Quaternion:
    x, y, z = _unpack(code, 511)
    w = math.sqrt(max(0.0, 1 - (x * x + y * y + z * z)))
    return x, y, z, -w if code & _NEGATIVE_W else w


def pack_offset(metres: Vector) -> int:
    return _pack(metres, 400)


def unpack_offset(code: int) -> Vector:
    return _unpack(code, 400)

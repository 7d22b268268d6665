"""Fixed little-endian structures, declared as tables and read into nested dictionaries."""

import functools
import struct
from dataclasses import dataclass
from typing import Any, Protocol

from voice_npc.transports.rp1.wire import Fields, MalformedPacket

_MAX_REMEMBERED = 256


class Kind(Protocol):
    @property
    def size(self) -> int: ...

    def pack(self, value: Any) -> bytes:
        """At most `size` bytes; the rest is zero."""

    def unpack(self, data: bytes) -> Any: ...


@dataclass(frozen=True)
class Integer:
    size: int
    signed: bool = False

    def pack(self, value: int) -> bytes:
        return value.to_bytes(self.size, "little", signed=self.signed)

    def unpack(self, data: bytes) -> int:
        return int.from_bytes(data, "little", signed=self.signed)


class Double:
    size = 8

    def pack(self, value: float) -> bytes:
        return struct.pack("<d", value)

    def unpack(self, data: bytes) -> float:
        return float(struct.unpack("<d", data)[0])


@dataclass(frozen=True)
class Text:
    """Ends at the first zero, or fills the field. Longer text is cut, as RP1's SDK cuts it."""

    size: int
    encoding: str = "latin-1"

    def pack(self, value: str) -> bytes:
        return value.encode(self.encoding, "replace")[: self.size]

    def unpack(self, data: bytes) -> str:
        return data.decode(self.encoding, "replace").partition("\0")[0]


@dataclass(frozen=True)
class Binary:
    size: int

    def pack(self, value: bytes) -> bytes:
        return value[: self.size]

    def unpack(self, data: bytes) -> bytes:
        return data


@dataclass(frozen=True)
class Array:
    kind: Kind
    count: int

    @property
    def size(self) -> int:
        return self.kind.size * self.count

    def pack(self, value: list[Any]) -> bytes:
        return b"".join(self.kind.pack(item).ljust(self.kind.size, b"\0") for item in value)

    def unpack(self, data: bytes) -> list[Any]:
        step = self.kind.size
        return [self.kind.unpack(data[start : start + step]) for start in range(0, self.size, step)]


class Layout:
    """Fields are `name=(offset, kind)`. Other bytes, and fields that are left out when packing, are zero."""

    def __init__(self, size: int, /, **fields: tuple[int, Kind]) -> None:
        self.size = size
        self._fields = [(name, offset, offset + kind.size, kind) for name, (offset, kind) in fields.items()]

    def pack(self, value: Fields) -> bytes:
        data = bytearray(self.size)
        for name, start, _, kind in self._fields:
            if name in value:
                packed = kind.pack(value[name])
                data[start : start + len(packed)] = packed
        return bytes(data)

    def unpack(self, data: bytes) -> Fields:
        """Given only a prefix, it gives the fields inside that prefix."""
        return {name: kind.unpack(data[start:end]) for name, start, end, kind in self._fields if end <= len(data)}

    write = pack  # with `read`, this makes a layout a message's whole body

    def read(self, reader: "Reader") -> Fields:
        return self.unpack(reader.take(self.size))


class Repeating:
    """For a structure that is sent again and again unchanged. Its dictionaries are shared, so none may be edited."""

    def __init__(self, layout: Layout) -> None:
        self.size, self._layout = layout.size, layout
        self._packed: dict[int, tuple[Fields, bytes]] = {}  # holding a value keeps its id from being used again
        self._unpack = functools.lru_cache(_MAX_REMEMBERED)(layout.unpack)

    def pack(self, value: Fields) -> bytes:
        if (known := self._packed.get(id(value))) is None:
            if len(self._packed) >= _MAX_REMEMBERED:
                self._packed.clear()
            known = self._packed[id(value)] = value, self._layout.pack(value)
        return known[1]

    def unpack(self, data: bytes) -> Fields:
        return self._unpack(data)


class Reader:
    """Walks through a body. Reading past its end is a `MalformedPacket`."""

    def __init__(self, data: bytes) -> None:
        self._data, self._position = data, 0

    def take(self, size: int) -> bytes:
        if self._position + size > len(self._data):
            raise MalformedPacket(f"it ends {self._position + size - len(self._data)} bytes too soon")
        self._position += size
        return self._data[self._position - size : self._position]

    def read(self, kind: Kind) -> Any:
        return kind.unpack(self.take(kind.size))

    def unpacked(self, form: struct.Struct) -> tuple[Any, ...]:
        return form.unpack(self.take(form.size))

    def end(self) -> None:
        if self._position != len(self._data):
            raise MalformedPacket(f"it has {len(self._data) - self._position} bytes too many")


U8, U16, U32, U48, U64 = (Integer(size) for size in (1, 2, 4, 6, 8))
I16, I32, I64 = (Integer(size, signed=True) for size in (2, 4, 8))
F64 = Double()


def wide_text(units: int) -> Text:
    return Text(2 * units, "utf-16-le")

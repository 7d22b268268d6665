"""PROXIMITY: who is near, and one mix of what they say."""

import struct

from voice_npc.transports.rp1.wire import Fields, MalformedPacket
from voice_npc.transports.rp1.wire.layout import U32, U64, Kind, Layout, Reader
from voice_npc.transports.rp1.wire.structures import STATE

_LISTS: dict[str, Kind] = {
    "close": U64,
    "open": U64,
    "update": Layout(96, twRPersonaIx=(0, U64), pState=(8, STATE)),
    "hide": U64,
}
# Plain structs, since every avatar gets 64 of these a second.
_OPENING, _LIST_SIZE, _AUDIO = struct.Struct("<qHH"), struct.Struct("<HH"), struct.Struct("<HHHBB")
_AUDIO_FORMAT = ("wCodec", "wSamples", "bChannels", "bBytesPerSample")


class ProximityBody:
    def write(self, fields: Fields) -> bytes:
        control = U32.pack(fields["dwValue"]) if "dwValue" in fields else b""
        parts = [_OPENING.pack(fields["tmBase"], len(control), fields.get("wOp", 0)), control]
        for name, kind in _LISTS.items():
            entries = fields.get(name, ())
            parts += [_LIST_SIZE.pack(len(entries) * kind.size, len(entries)), *map(kind.pack, entries)]
        audio = fields.get("abData", b"")
        return b"".join([*parts, _AUDIO.pack(len(audio), *[fields.get(name, 0) for name in _AUDIO_FORMAT]), audio])

    def read(self, reader: Reader) -> Fields:
        tick, size, operation = reader.unpacked(_OPENING)
        fields: Fields = {"tmBase": tick, "wOp": operation}
        control = reader.take(size)
        if 1 <= operation <= 3 and size == U32.size:
            fields["dwValue"] = U32.unpack(control)
        for name, kind in _LISTS.items():
            size, count = reader.unpacked(_LIST_SIZE)
            if size != count * kind.size:
                raise MalformedPacket(f"its {name} list has {size} bytes for {count} entries")
            fields[name] = [reader.read(kind) for _ in range(count)] if count else []
        size, *audio_format = reader.unpacked(_AUDIO)
        fields.update(zip(_AUDIO_FORMAT, audio_format, strict=True), wSize=size, abData=reader.take(size))
        return fields

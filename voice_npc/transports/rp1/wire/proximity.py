"""PROXIMITY: who is near, and one mix of what they say."""

from voice_npc.transports.rp1.wire import Fields, MalformedPacket
from voice_npc.transports.rp1.wire.layout import I64, U8, U16, U32, U64, Array, Kind, Layout, Reader
from voice_npc.transports.rp1.wire.structures import STATE

_LISTS: dict[str, Kind] = {
    "close": U64,
    "open": U64,
    "update": Layout(96, twRPersonaIx=(0, U64), pState=(8, STATE)),
    "hide": U64,
}
_AUDIO = Layout(8, wSize=(0, U16), wCodec=(2, U16), wSamples=(4, U16), bChannels=(6, U8), bBytesPerSample=(7, U8))


class ProximityBody:
    def write(self, fields: Fields) -> bytes:
        control = U32.pack(fields["dwValue"]) if "dwValue" in fields else b""
        parts = [I64.pack(fields["tmBase"]), U16.pack(len(control)), U16.pack(fields.get("wOp", 0)), control]
        for name, kind in _LISTS.items():
            entries = fields.get(name, ())
            parts += [U16.pack(len(entries) * kind.size), U16.pack(len(entries)), *map(kind.pack, entries)]
        audio = fields.get("abData", b"")
        return b"".join([*parts, _AUDIO.pack({**fields, "wSize": len(audio)}), audio])

    def read(self, reader: Reader) -> Fields:
        tick, size, operation = reader.read(I64), reader.read(U16), reader.read(U16)
        fields: Fields = {"tmBase": tick, "wOp": operation}
        control = reader.take(size)
        if 1 <= operation <= 3 and size == U32.size:
            fields["dwValue"] = U32.unpack(control)
        for name, kind in _LISTS.items():
            size, count = reader.read(U16), reader.read(U16)
            if size != count * kind.size:
                raise MalformedPacket(f"its {name} list has {size} bytes for {count} entries")
            fields[name] = reader.read(Array(kind, count))
        audio = reader.read(_AUDIO)
        return {**fields, **audio, "abData": reader.take(audio["wSize"])}

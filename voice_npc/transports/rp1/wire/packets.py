"""Packets: the header, and the matching of replies to requests."""

import struct
from dataclasses import dataclass, field

from voice_npc.transports.rp1.wire import BrokenConversation, Fields, MalformedPacket
from voice_npc.transports.rp1.wire.layout import U32, Array, Layout, Reader, Text
from voice_npc.transports.rp1.wire.messages import NOTIFICATIONS, REQUESTS, Body

MAX_PACKET_BYTES = 16 + 0xFFFF
_WANTS_REPLY, _IS_REPLY = 1, 2
_HEADER = struct.Struct("<QIHH")  # 48 bits of packet number under 16 of control; action, size, errors
_NUMBER_BITS = 48
_ERROR = Layout(128, dwError=(0, U32), sError=(4, Text(124)))
_MESSAGES = REQUESTS | NOTIFICATIONS


@dataclass(frozen=True)
class Packet:
    """A request or a notification."""

    message: str
    number: int
    fields: Fields = field(repr=False)  # may hold a password


@dataclass(frozen=True)
class Reply:
    """With error records, `fields` holds them as `errors`. After any other failure it is empty."""

    message: str
    number: int
    fields: Fields = field(repr=False)
    result: int = 0


def encode(packet: Packet | Reply) -> bytes:
    message, errors = _MESSAGES[packet.message], packet.fields.get("errors", ())
    if isinstance(packet, Packet):
        body, control, action = message.body.write(packet.fields), _WANTS_REPLY if message.reply else 0, message.action
    else:
        assert message.reply is not None
        failed = errors or packet.result
        body = b"".join(map(_ERROR.pack, errors)) if failed else message.reply.write(packet.fields)
        control, action = _IS_REPLY, packet.result
    return _HEADER.pack(control << _NUMBER_BITS | packet.number, action, len(body), len(errors)) + body


class Endpoint:
    """One end of one socket."""

    def __init__(self, *, server: bool = False) -> None:
        self.next_number = 0
        self.pending: dict[int, str] = {}
        self._incoming = {each.action: name for name, each in (REQUESTS if server else NOTIFICATIONS).items()}

    def send(self, message: str, fields: Fields) -> bytes:
        data = encode(Packet(message, self.next_number, fields))
        if _MESSAGES[message].reply:
            self.pending[self.next_number] = message
        self.next_number += 1
        return data

    def receive(self, data: bytes) -> Packet | Reply | None:
        """None for an unknown action. After a `MalformedPacket` the socket can go on, unless it is broken."""
        if len(data) < _HEADER.size:
            raise BrokenConversation(f"a packet of {len(data)} bytes, shorter than a header")
        (first, action, size, errors), body = _HEADER.unpack_from(data), data[_HEADER.size :]
        control, number = divmod(first, 1 << _NUMBER_BITS)
        if control & _IS_REPLY:
            return self._receive_reply(number, action, size, errors, body)
        if (name := self._incoming.get(action)) is None:
            return None
        try:
            fields = {} if name == "LOGGEDOUT" else _read(_MESSAGES[name].body, size, body)
        except MalformedPacket as error:
            raise MalformedPacket(f"a malformed {name} packet: {error}") from None
        return Packet(name, number, fields)

    def _receive_reply(self, number: int, result: int, size: int, error_count: int, body: bytes) -> Reply:
        if (name := self.pending.pop(number, None)) is None:
            raise BrokenConversation("a reply to a request that was never made")
        layout = _MESSAGES[name].reply
        assert layout is not None
        try:
            if error_count or result:
                reader = Reader(body)
                errors = reader.read(Array(_ERROR, error_count))
                reader.end()
                return Reply(name, number, {"errors": errors} if errors else {}, result)
            return Reply(name, number, _read(layout, size, body))
        except MalformedPacket as error:
            raise BrokenConversation(f"a malformed reply to {name}: {error}") from None


def _read(layout: Body, size: int, body: bytes) -> Fields:
    if size != len(body):
        raise MalformedPacket(f"its header says {size} bytes and it has {len(body)}")
    reader = Reader(body)
    fields = layout.read(reader)
    reader.end()
    return fields

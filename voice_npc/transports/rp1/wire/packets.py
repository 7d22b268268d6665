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
        header = {"packet": number, "action": action, "size": size, "errors": errors}
        if control & _IS_REPLY:
            return self._receive_reply(header, body)
        if (name := self._incoming.get(header["action"])) is None:
            return None
        try:
            fields = {} if name == "LOGGEDOUT" else _read(_MESSAGES[name].body, header, body)
        except MalformedPacket as error:
            raise MalformedPacket(f"a malformed {name} packet: {error}") from None
        return Packet(name, header["packet"], fields)

    def _receive_reply(self, header: Fields, body: bytes) -> Reply:
        if (name := self.pending.pop(header["packet"], None)) is None:
            raise BrokenConversation("a reply to a request that was never made")
        result, layout = header["action"], _MESSAGES[name].reply
        assert layout is not None
        try:
            if header["errors"] or result:
                reader = Reader(body)
                errors = reader.read(Array(_ERROR, header["errors"]))
                reader.end()
                return Reply(name, header["packet"], {"errors": errors} if errors else {}, result)
            return Reply(name, header["packet"], _read(layout, header, body))
        except MalformedPacket as error:
            raise BrokenConversation(f"a malformed reply to {name}: {error}") from None


def _read(layout: Body, header: Fields, body: bytes) -> Fields:
    if header["size"] != len(body):
        raise MalformedPacket(f"its header says {header['size']} bytes and it has {len(body)}")
    reader = Reader(body)
    fields = layout.read(reader)
    reader.end()
    return fields

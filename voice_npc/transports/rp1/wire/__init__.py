"""RP1's binary protocol, without I/O, for both ends of a socket. Field names are RP1's own."""

from typing import Any

from voice_npc.errors import TransportError

Fields = dict[str, Any]


class MalformedPacket(TransportError):
    """Bytes that do not fit their layout."""


class BrokenConversation(MalformedPacket):
    """A packet after which requests and replies can no longer be matched, so the socket must close."""

"""The server's side of one socket, without I/O: packets in, packets out."""

import hashlib
import secrets

from voice_npc.audio import SLICE_SAMPLES, TICKS_PER_S, from_pcm16
from voice_npc.transports.rp1.wire import Fields, MalformedPacket
from voice_npc.transports.rp1.wire.codecs import decode_audio
from voice_npc.transports.rp1.wire.objects import FULL_RECORD, PARTIAL_RECORD, SNAPSHOT_BEGINS, SNAPSHOT_COMPLETE
from voice_npc.transports.rp1.wire.packets import Endpoint, Packet, Reply, encode
from voice_npc.transports.rp1.wire.structures import GRANTED_DOOR, PERSONA_CLASS, STATE, STILL_IN_WORLD, USER_CLASS
from voice_npc.world.space import Presence, Space

_BAD_OBJECT, _BAD_SESSION, _BAD_USER_SESSION, _NO_RIGHTS, _BAD_STATE = (65536 - code for code in (3, 18, 34, 37, 40))
_UNSUBSCRIBE = 0xFFFF
_MAX_SUBSCRIPTIONS = 64
_LOGIN_TICKS = 24 * 3600 * TICKS_PER_S
_TUNING = ("UPDATE_AUDIO", "UPDATE_VISIO", "UPDATE_LEVEL")


class _Refusal(Exception):
    pass


class Guest:
    """Any login is admitted, with one persona. Its index follows from the address, so it is the same next time."""

    def __init__(self, space: Space) -> None:
        self.presence: Presence | None = None
        self._space = space
        self._endpoint = Endpoint(server=True)
        self._connected = False
        self._user = self._persona = 0
        self._name = ""
        self._notifications: list[tuple[str, Fields]] = []

    def receive(self, data: bytes, tick: int) -> list[bytes]:
        packet = self._endpoint.receive(data)
        if not isinstance(packet, Packet):
            return []
        if packet.message == "UPDATE":
            self._update(packet.fields)
            return []
        try:
            reply = Reply(packet.message, packet.number, self._answer(packet.message, packet.fields, tick))
        except _Refusal as refusal:
            reply = Reply(packet.message, packet.number, {}, refusal.args[0])
        notifications, self._notifications = self._notifications, []
        return [encode(reply), *(self._endpoint.send(*notification) for notification in notifications)]

    def proximity(self, tick: int) -> bytes | None:
        if self.presence is None:
            return None
        return self._endpoint.send("PROXIMITY", self._space.proximity_for(self.presence, tick))

    def leave(self) -> None:
        if self.presence:
            del self._space.present[self.presence.index]
            self.presence = None

    def _answer(self, message: str, fields: Fields, tick: int) -> Fields:
        match message:
            case "NULL":
                pass
            case "CONNECT":
                self._connected = True
                return {"acToken64U_Device": fields["acToken64U_Device"] or secrets.token_urlsafe(48)}
            case "SUBSCRIBE" if fields["wCount"] <= _MAX_SUBSCRIPTIONS:
                self._notifications.append(("REFRESH", {"tmBase": tick, "events": []}))
                results = map(self._subscribe, fields["aSBA_Subscribe_Ex_In"])
                return {"aSBA_Subscribe_Ex_Out": [{"dwResult": result} for result in results]}
            case _ if not self._connected:
                raise _Refusal(_BAD_SESSION)
            case "LOGIN":
                return self._log_in(fields["sContact"], tick)
            case "LOGOUT" | "DISCONNECT":
                self.leave()
                self._user = self._persona = 0
            case _ if not self._user:
                raise _Refusal(_BAD_USER_SESSION)
            case "RPERSONA_ENTER":
                self._enter(fields)
            case "RPERSONA_LEAVE":
                self.leave()
            case _ if message not in _TUNING:  # those are accepted, and change nothing here
                raise _Refusal(_NO_RIGHTS)
        return {}

    def _log_in(self, contact: str, tick: int) -> Fields:
        if self.presence:
            raise _Refusal(_BAD_STATE)
        self._user = 2 + 2 * int.from_bytes(hashlib.sha256(contact.lower().encode()).digest()[:5])
        self._persona, self._name = self._user + 1, contact.partition("@")[0]
        door = {"twSecureDoorTypeIx": GRANTED_DOOR, "twObjectIx": self._user, "tmAcquire": 1}
        return {**door, "tmExpire": tick + _LOGIN_TICKS, "acToken64U": secrets.token_urlsafe(48)}

    def _subscribe(self, entry: Fields) -> int:
        if entry["wState"] == _UNSUBSCRIBE:
            return 0
        user = {"wClass": USER_CLASS, "twObjectIx": self._user}
        persona = {"wClass": PERSONA_CLASS, "twObjectIx": self._persona}
        wanted = {key: entry[key] for key in user}
        if not self._user or wanted not in (user, persona):
            return _BAD_OBJECT
        child = {**persona, "twParentIx": self._user, "wClass_Parent": USER_CLASS}
        child_record = {**child, "record": {"pName": {"wsForename": self._name}}}
        if wanted == user:
            record = {**user, "record": {"wCount_RPersona": 1, "twRPersonaIx_Default": self._persona}}
            banks = [
                _bank(user, SNAPSHOT_BEGINS, 0, {**record, "wFlags": FULL_RECORD}),
                _bank(user, SNAPSHOT_COMPLETE, PERSONA_CLASS, {**child_record, "wFlags": PARTIAL_RECORD}),
            ]
        else:
            banks = [_bank(persona, SNAPSHOT_BEGINS | SNAPSHOT_COMPLETE, 0, {**child_record, "wFlags": FULL_RECORD})]
        self._notifications.append(("RECOVER", {"banks": banks}))
        return 0

    def _enter(self, fields: Fields) -> None:
        if fields["twRPersonaIx"] != self._persona:
            raise _Refusal(_BAD_OBJECT)
        if self._persona in self._space.present:
            raise _Refusal(STILL_IN_WORLD)
        state = STATE.unpack(STATE.pack({"pPosition_Head": fields["pPosition"]}))
        self.presence = self._space.present[self._persona] = Presence(self._persona, state)

    def _update(self, fields: Fields) -> None:
        if self.presence is None or fields["twRPersonaIx"] != self._persona:
            return
        self.presence.state = fields["pState"]
        if fields["wSamples"] > SLICE_SAMPLES:
            raise MalformedPacket(f"an UPDATE with {fields['wSamples']} samples")
        if fields["wSamples"]:
            pcm = decode_audio(fields["wCodec"], fields["abData"], fields["wSamples"])
            self.presence.voice.write(from_pcm16(pcm[0]))


def _bank(subscribed: Fields, flags: int, child_class: int, item: Fields) -> Fields:
    return {**subscribed, "bFlags": flags, "wClass_Child": child_class, "objects": [item]}

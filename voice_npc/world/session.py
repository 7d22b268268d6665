"""The server's side of one socket, without I/O: packets in, packets out."""

import secrets
from dataclasses import dataclass, field

from voice_npc.audio import SLICE_SAMPLES, TICKS_PER_S, from_pcm16
from voice_npc.transports.rp1.wire import Fields, MalformedPacket
from voice_npc.transports.rp1.wire.codecs import decode_audio
from voice_npc.transports.rp1.wire.objects import FULL_RECORD, PARTIAL_RECORD, SNAPSHOT_BEGINS, SNAPSHOT_COMPLETE
from voice_npc.transports.rp1.wire.packets import Endpoint, Packet, Reply, encode
from voice_npc.transports.rp1.wire.structures import PERSONA_CLASS, STATE, STILL_IN_WORLD, USER_CLASS, shown_name
from voice_npc.world import accounts
from voice_npc.world.accounts import Doors, Refusal, Rules, TokenTable, User
from voice_npc.world.space import Presence, Space

_UNSUBSCRIBE = 0xFFFF
_MAX_SUBSCRIPTIONS = 64
_MAX_PERSONAS = 16
_MAX_MUTED = 1000
_TUNING = ("UPDATE_AUDIO", "UPDATE_VISIO", "UPDATE_LEVEL")


@dataclass(frozen=True)
class Accounts:
    """What all the sockets of a world share, besides its space."""

    rules: Rules = field(default_factory=Rules)
    resumable: TokenTable = field(default_factory=TokenTable)
    for_services: TokenTable = field(default_factory=TokenTable)


class ServerSession:
    def __init__(self, space: Space, shared: Accounts | None = None) -> None:
        self.presence: Presence | None = None
        self._space, self._accounts = space, shared or Accounts()
        self._doors = Doors(self._accounts.rules, self._accounts.resumable)
        self._endpoint = Endpoint(server=True)
        self._notifications: list[tuple[str, Fields]] = []

    def receive(self, data: bytes, tick: int) -> list[bytes]:
        packet = self._endpoint.receive(data)
        if not isinstance(packet, Packet):
            return []
        if packet.message in ("UPDATE", "CHAT"):
            if self.presence and packet.message == "CHAT":
                self._space.say(self.presence, packet.fields)
            elif self.presence and packet.fields["twRPersonaIx"] == self.presence.index:
                _update(self.presence, packet.fields)
            return []
        try:
            reply = Reply(packet.message, packet.number, self._answer(packet.message, packet.fields, tick))
        except Refusal as refusal:
            reply = Reply(packet.message, packet.number, {}, refusal.args[0])
        notifications, self._notifications = self._notifications, []
        return [encode(reply), *(self._endpoint.send(*notification) for notification in notifications)]

    def news(self, tick: int) -> list[bytes]:
        if (presence := self.presence) is None:
            return []
        lines = [self._endpoint.send("CHAT", presence.chat.popleft()) for _ in range(len(presence.chat))]
        return [self._endpoint.send("PROXIMITY", self._space.proximity_for(presence, tick)), *lines]

    def throw_out(self) -> bytes:
        self._leave()
        self._doors.log_out()
        return self._endpoint.send("LOGGEDOUT", {})

    def drop(self, tick: int) -> None:
        """The socket is gone."""
        if self.presence and self._accounts.rules.linger_s:
            self.presence.leaves_at = tick + round(self._accounts.rules.linger_s * TICKS_PER_S)
        else:
            self._leave()

    def _leave(self) -> None:
        if self.presence:
            del self._space.present[self.presence.index]
            self.presence = None

    def _answer(self, message: str, fields: Fields, tick: int) -> Fields:
        doors = self._doors
        match message:
            case "NULL":
                pass
            case "CONNECT":
                doors.device = fields["acToken64U_Device"] or secrets.token_urlsafe(48)
                return {"acToken64U_Device": doors.device}
            case "SUBSCRIBE" if fields["wCount"] <= _MAX_SUBSCRIPTIONS:
                self._notifications.append(("REFRESH", {"tmBase": tick, "events": []}))
                results = map(self._subscribe, fields["aSBA_Subscribe_Ex_In"])
                return {"aSBA_Subscribe_Ex_Out": [{"dwResult": result} for result in results]}
            case _ if not doors.device:
                raise Refusal(accounts.BAD_SESSION)
            case "LOGIN" if self.presence:
                raise Refusal(accounts.BAD_STATE)
            case "LOGIN":
                return doors.log_in(fields, tick)
            case "UNLOCK":
                return doors.unlock(fields)
            case "LOGOUT" | "DISCONNECT":
                self._leave()
                doors.log_out()
            case _ if doors.user is None:
                raise Refusal(accounts.BAD_USER_SESSION)
            case _ if doors.user:
                return self._answer_user(doors.user, message, fields)
        return {}

    def _answer_user(self, user: User, message: str, fields: Fields) -> Fields:
        if message == "RPERSONA_OPEN" and len(user.personas) < _MAX_PERSONAS:
            user.personas[index := user.index + 1 + 2 * len(user.personas)] = shown_name(*fields["pName"].values())
            return {"twRPersonaIx": index}
        if (persona := fields.get("twRPersonaIx")) not in user.personas:
            raise Refusal(accounts.BAD_OBJECT)
        match message:
            case "RPERSONA_ENTER":
                if not user.personas.keys().isdisjoint(self._space.present):  # an account has one avatar at a time
                    raise Refusal(STILL_IN_WORLD)
                state = STATE.unpack(STATE.pack({"pPosition_Head": fields["pPosition"]}))
                self.presence = self._space.present[persona] = Presence(persona, state, user.personas[persona])
                self._notifications.append(("CHAT", {}))
            case "RPERSONA_LEAVE":
                self._leave()
            case "TOKEN":
                return {"acToken64U_RP1": self._accounts.for_services.issue(user)}
            case "NAME":
                user.personas[persona] = shown_name(*fields["pName"].values())
                if self.presence:
                    self.presence.name = user.personas[self.presence.index]
            case "MUTE" if self.presence and len(self.presence.muted) < _MAX_MUTED:
                self.presence.muted |= {fields["twRPersonaIx_Mute"]}
            case _ if message not in _TUNING:  # those are accepted, and change nothing here
                raise Refusal(accounts.NO_RIGHTS)
        return {}

    def _subscribe(self, entry: Fields) -> int:
        if entry["wState"] == _UNSUBSCRIBE:
            return 0
        if (user := self._doors.user) is None:
            return accounts.BAD_OBJECT
        wanted = {"wClass": entry["wClass"], "twObjectIx": entry["twObjectIx"]}
        parent = {"wClass": PERSONA_CLASS, "twParentIx": user.index, "wClass_Parent": USER_CLASS}
        children = {
            index: {**parent, "twObjectIx": index, "record": {"pName": {"wsForename": name}}}
            for index, name in user.personas.items()
        }
        if wanted == {"wClass": USER_CLASS, "twObjectIx": user.index}:
            record = {
                "bGuest": user.is_guest,
                "wCount_RPersona": len(children),
                "twRPersonaIx_Default": min(children, default=0),
            }
            banks = [
                _bank(wanted, SNAPSHOT_BEGINS, 0, FULL_RECORD, {**wanted, "record": record}),
                _bank(wanted, SNAPSHOT_COMPLETE, PERSONA_CLASS, PARTIAL_RECORD, *children.values()),
            ]
        elif wanted["wClass"] == PERSONA_CLASS and (child := children.get(wanted["twObjectIx"])):
            banks = [_bank(wanted, SNAPSHOT_BEGINS | SNAPSHOT_COMPLETE, 0, FULL_RECORD, child)]
        else:
            return accounts.BAD_OBJECT
        self._notifications.append(("RECOVER", {"banks": banks}))
        return 0


def _update(presence: Presence, fields: Fields) -> None:
    if fields["pState"] != presence.state:
        presence.state = fields["pState"]
    if fields["wSamples"] > SLICE_SAMPLES:
        raise MalformedPacket(f"an UPDATE with {fields['wSamples']} samples")
    if fields["wSamples"]:
        pcm = decode_audio(fields["wCodec"], fields["abData"], fields["wSamples"])
        presence.voice.write(from_pcm16(pcm[0]))


def _bank(subscribed: Fields, flags: int, child_class: int, extent: int, *items: Fields) -> Fields:
    objects = [{**item, "wFlags": extent} for item in items]
    return {**subscribed, "bFlags": flags, "wClass_Child": child_class, "objects": objects}

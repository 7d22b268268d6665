"""The RP1 transport: one account, one socket, one avatar."""

import asyncio
import contextlib
from urllib.parse import urlsplit

from voice_npc.audio import SLICE_SAMPLES, to_pcm16
from voice_npc.errors import TransportError
from voice_npc.transports.protocol import Inbound, Outbound
from voice_npc.transports.rp1.discovery import is_local
from voice_npc.transports.rp1.geography import START, Spot, standing_state
from voice_npc.transports.rp1.link import REQUEST_DEADLINE_S, Link, Refused
from voice_npc.transports.rp1.login import Account, log_in
from voice_npc.transports.rp1.surroundings import Surroundings
from voice_npc.transports.rp1.wire import Fields
from voice_npc.transports.rp1.wire.codecs import PLAIN, encode_audio
from voice_npc.transports.rp1.wire.objects import ObjectStore
from voice_npc.transports.rp1.wire.packets import Packet
from voice_npc.transports.rp1.wire.structures import PERSONA_CLASS, STILL_IN_WORLD, USER_CLASS

_FAREWELL_DEADLINE_S = 0.5
_COMPLAIN_EVERY_S = 30.0


class Avatar:
    input_gain = 8.0  # a world's mix peaks near 0.05

    def __init__(self, url: str, account: Account, spot: Spot = START) -> None:
        self._account = account
        self._state = standing_state(spot)
        self._link = Link(url, self._take, self._complain)
        self._surroundings = Surroundings(self._state, "local" if is_local(url) else str(urlsplit(url).hostname))
        self._objects = ObjectStore()
        self._objects_changed = asyncio.Event()
        self._now = asyncio.get_running_loop().time
        self._user = 0
        self._session: Fields = {}
        self._logged_out = False
        self._problems: tuple[str, ...] = ()
        self._next_complaint = float("-inf")

    async def open(self) -> None:
        try:
            await self._link.open()
            self._user = await log_in(self._link, self._account)
            await self._enter(await self._choose_persona())
        except BaseException:
            await self.close()
            raise

    async def close(self) -> None:
        """Leaves and logs out if the link allows; otherwise the world keeps the avatar for about a minute."""
        session, user, self._session, self._user = self._session, self._user, {}, 0
        try:
            for message, fields in (("RPERSONA_LEAVE", session), ("LOGOUT", {"twUserIx": user} if user else {})):
                if fields:
                    with contextlib.suppress(TransportError):
                        await self._link.request(message, fields, _FAREWELL_DEADLINE_S)
        finally:
            await self._link.close()

    def read(self) -> Inbound:
        if self._link.failure:
            raise self._link.failure
        if self._logged_out:
            raise TransportError(f"The world logged {self._account.email} out.")
        problems, self._problems = self._problems, ()
        return Inbound(self._surroundings.sound.read(), self._surroundings.scene(), problems=problems)

    def write(self, outbound: Outbound) -> None:
        if (stamp := self._link.clock.stamp(self._now(), speaking=outbound.audio is not None)) is None:
            return
        update = {"twRPersonaIx": self._session["twRPersonaIx"], "tmStamp": stamp, "pState": self._state}
        if outbound.audio is not None:
            audio = encode_audio(PLAIN, to_pcm16(outbound.audio)[None])
            update |= {"wSamples": SLICE_SAMPLES, "wCodec": PLAIN, "abData": audio}
        self._link.post("UPDATE", update)

    async def _subscribe(self, object_class: int, index: int) -> int:
        entry = {"twObjectIx": index, "wClass": object_class}
        reply = await self._link.request("SUBSCRIBE", {"aSBA_Subscribe_Ex_In": [entry]})
        return int(sum(result["dwResult"] for result in reply["aSBA_Subscribe_Ex_Out"]))

    async def _choose_persona(self) -> int:
        if result := await self._subscribe(USER_CLASS, self._user):
            raise TransportError(f"The world refused to list the personas of {self._account.email} (code {result}).")
        try:
            async with asyncio.timeout(REQUEST_DEADLINE_S):
                while not self._objects.is_complete(USER_CLASS, self._user):
                    self._objects_changed.clear()
                    await self._objects_changed.wait()
        except TimeoutError:
            detail = " ".join(self._problems)
            raise self._link.failure or TransportError(
                f"The world sent no list of personas. {detail}".strip()
            ) from None
        default = (self._objects.record(USER_CLASS, self._user) or {}).get("twRPersonaIx_Default")
        if persona := default or next(iter(self._objects.children(USER_CLASS, self._user)), 0):
            return int(persona)
        raise TransportError(f"{self._account.email} has no avatar yet. Make one in RP1's own client first.")

    async def _enter(self, persona: int) -> None:
        await self._subscribe(PERSONA_CLASS, persona)  # as RP1's apps do; its answer is not needed
        self._surroundings.own_index = persona
        # Noted first, so that being cancelled while waiting for the answer still leaves the world.
        self._session = {"twRUserIx": self._user, "twRPersonaIx": persona}
        try:
            await self._link.request("RPERSONA_ENTER", {**self._session, "pPosition": self._state["pPosition_Head"]})
        except Refused as refusal:
            self._session = {}
            if refusal.result != STILL_IN_WORLD:
                raise
            raise TransportError(
                f"The avatar of {self._account.email} is already in the world. Each avatar needs its own account; "
                "after a dropped connection, wait a minute."
            ) from None

    def _take(self, packet: Packet) -> None:
        match packet.message:
            case "PROXIMITY":
                self._surroundings.take(packet.fields)
            case "RECOVER":
                self._objects.recover(packet.fields)
                self._objects_changed.set()
            case "REFRESH":
                self._objects.refresh(packet.fields)
            case "LOGGEDOUT":
                self._logged_out = True

    def _complain(self, problem: str) -> None:
        """A world that gets one packet wrong may get 64 a second wrong."""
        if self._now() >= self._next_complaint:
            self._next_complaint = self._now() + _COMPLAIN_EVERY_S
            self._problems = (problem,)

"""One socket's life: log in, choose a persona, enter the world, and leave it again."""

import asyncio
import contextlib
from collections.abc import Callable

from voice_npc.errors import TransportError
from voice_npc.transports.rp1 import login
from voice_npc.transports.rp1.link import REQUEST_DEADLINE_S, Link, Refused
from voice_npc.transports.rp1.login import Account, LoginRefused, Tokens
from voice_npc.transports.rp1.wire import Fields
from voice_npc.transports.rp1.wire.objects import ObjectStore
from voice_npc.transports.rp1.wire.packets import Packet
from voice_npc.transports.rp1.wire.structures import PERSONA_CLASS, STILL_IN_WORLD, USER_CLASS, shown_name

_FAREWELL_DEADLINE_S = 0.5


class StillInWorld(TransportError):
    """Error 3200, which clears about a minute after a dropped connection."""


class Connection:
    """`notify` gets the notifications that are about the surroundings."""

    def __init__(
        self,
        url: str,
        account: Account,
        tokens: Tokens,
        notify: Callable[[Packet], None],
        complain: Callable[[str], None],
    ) -> None:
        self.link = Link(url, self._take, complain)
        self.persona = 0
        self.logged_out = asyncio.Event()
        self._account, self._tokens, self._notify = account, tokens, notify
        self._objects = ObjectStore()
        self._objects_changed = asyncio.Event()
        self._user = 0
        self._session: Fields = {}

    async def connect(self) -> None:
        await self.link.open()
        await login.connect(self.link, self._tokens)

    async def log_in(self) -> None:
        self._user = await login.log_in(self.link, self._account, self._tokens)

    async def choose_persona(self, position: Fields) -> str:
        """Returns its name. A guest who has none gets a new one."""
        names, account = await self._list_personas(), self._account
        if account.avatar:
            wanted = account.avatar.strip().casefold().replace(" ", ".")
            exact = [index for index, name in names.items() if wanted in (name.casefold(), str(index))]
            fitting = exact or [index for index, name in names.items() if name.casefold().startswith(f"{wanted}.")]
            if len(fitting) != 1:
                choices = ", ".join(names.values()) or "none"
                raise LoginRefused(f"{account.email} has no one avatar called {account.avatar!r}. It has: {choices}.")
            self.persona = fitting[0]
        elif names:
            default = (self._objects.record(USER_CLASS, self._user) or {}).get("twRPersonaIx_Default")
            self.persona = default or next(iter(names))
        elif account.is_guest:
            fields = {"twRUserIx": self._user, "pName": {"wsForename": account.alias}, "pPosition": position}
            self.persona = (await self.link.request("RPERSONA_OPEN", fields))["twRPersonaIx"]
        else:
            raise LoginRefused(f"{account.email} has no avatar yet. Make one in RP1's own client first.")
        await self._subscribe(PERSONA_CLASS, self.persona)  # as RP1's apps do; its answer is not needed
        return names.get(self.persona) or account.alias or str(self.persona)

    async def enter(self, position: Fields) -> None:
        # Noted first, so that being cancelled while waiting for the answer still leaves the world.
        self._session = {"twRUserIx": self._user, "twRPersonaIx": self.persona}
        try:
            await self.link.request("RPERSONA_ENTER", {**self._session, "pPosition": position})
        except Refused as refusal:
            self._session = {}
            if refusal.result != STILL_IN_WORLD:
                raise
            raise StillInWorld(
                f"The avatar of {self._account.email} is already in the world. Each avatar needs its own account; "
                "after a dropped connection, the world keeps it for about a minute."
            ) from None

    async def ask(self, message: str, **fields: object) -> None:
        """For what the avatar can do without, if the world will not have it."""
        with contextlib.suppress(TransportError):
            await self.link.request(message, {"twRPersonaIx": self.persona, **fields})

    async def close(self) -> None:
        """Leaves and logs out if the link allows; otherwise the world keeps the avatar for about a minute."""
        session, user, self._session, self._user = self._session, self._user, {}, 0
        try:
            with contextlib.suppress(TransportError):
                if session:
                    await self.link.request("RPERSONA_LEAVE", session, _FAREWELL_DEADLINE_S)
            with contextlib.suppress(TransportError):
                if user:
                    await self.link.request("LOGOUT", {"twUserIx": user}, _FAREWELL_DEADLINE_S)
                    self._tokens.resume = ""
        finally:
            await self.link.close()

    async def _subscribe(self, object_class: int, index: int) -> int:
        entry = {"twObjectIx": index, "wClass": object_class}
        reply = await self.link.request("SUBSCRIBE", {"aSBA_Subscribe_Ex_In": [entry]})
        return int(sum(result["dwResult"] for result in reply["aSBA_Subscribe_Ex_Out"]))

    async def _list_personas(self) -> dict[int, str]:
        if result := await self._subscribe(USER_CLASS, self._user):
            raise TransportError(f"The world refused to list the personas of {self._account.email} (code {result}).")
        try:
            async with asyncio.timeout(REQUEST_DEADLINE_S):
                while not self._objects.is_complete(USER_CLASS, self._user):
                    self._objects_changed.clear()
                    await self._objects_changed.wait()
        except TimeoutError:
            silent = TransportError("The world sent no list of personas that could be read.")
            raise self.link.failure or silent from None
        records = {
            each: self._objects.record(PERSONA_CLASS, each) for each in self._objects.children(USER_CLASS, self._user)
        }
        return {index: shown_name(*record["pName"].values()) for index, record in records.items() if record}

    def _take(self, packet: Packet) -> None:
        match packet.message:
            case "RECOVER":
                self._objects.recover(packet.fields)
                self._objects_changed.set()
            case "REFRESH":
                self._objects.refresh(packet.fields)
            case "LOGGEDOUT":
                self.logged_out.set()
            case _:
                self._notify(packet)

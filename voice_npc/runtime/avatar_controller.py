"""An NPC's place in a world: its body, the places it knows, and what its operator has decided there."""

import asyncio
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from voice_npc.body.embodied import Embodied
from voice_npc.conversation.addressing.tracker import AddresseeTracker
from voice_npc.errors import InputError, TransportError
from voice_npc.personas.persona import Persona
from voice_npc.scene import Visitor
from voice_npc.transports.rp1.avatar import Avatar
from voice_npc.transports.rp1.chat import Profile
from voice_npc.transports.rp1.discovery import Address, fetch_json
from voice_npc.transports.rp1.geography import Spot
from voice_npc.transports.rp1.login import Account
from voice_npc.transports.rp1.places import PLACES, destinations_in, find_spot, name_among
from voice_npc.transports.rp1.world_settings import WorldSettings
from voice_npc.world.services import LOCAL_PLACES

_ARC_M, _ARC_DEGREES = 5.5, (0, 32, -32, 64, -64)


async def destinations_of(address: Address, tell: Callable[[str], None]) -> dict[str, Spot]:
    if address.destinations:
        try:
            return destinations_in(await fetch_json(address.destinations, "a list of destinations"))
        except TransportError as error:
            tell(f"{error} Only built-in and saved places are known.")
    return {}


async def spots_for(count: int, at: str | None, address: Address | None, data_dir: Path) -> list[Spot]:
    return await spots_at([at] * count, address, data_dir)


async def spots_at(names: Sequence[str | None], address: Address | None, data_dir: Path) -> list[Spot]:
    """The first at each place, the others in an arc beside it. Without an address, in a local world yet to start."""
    world_settings = WorldSettings(data_dir, address or Address("ws://localhost"))
    places = (
        await destinations_of(address, lambda _: None) if address else LOCAL_PLACES
    ) | await world_settings.spots()
    taken, spots = Counter[tuple[float, float]](), []
    for first in (find_spot(name, places) for name in names):
        row, seat = divmod(number := taken[first.latitude, first.longitude], len(_ARC_DEGREES))
        taken[first.latitude, first.longitude] += 1
        beside = first.ahead(_ARC_M, turn=180 + _ARC_DEGREES[seat]).ahead(_ARC_M + 3 * row, turn=180)
        spots.append(beside if number else first)
    return spots


class AvatarController:
    def __init__(self, body: Embodied, world_settings: WorldSettings, addressing: AddresseeTracker) -> None:
        self.saved: dict[str, Spot] = {}
        self.blocked_browsers: dict[str, str] = {}
        self._listed = dict(body.places)
        self.body, self._world_settings, self._addressing = body, world_settings, addressing

    @classmethod
    async def prepare(
        cls,
        address: Address,
        account: Account,
        at: str | Spot | None,
        data_dir: Path,
        addressing: AddresseeTracker,
        tell: Callable[[str], None],
    ) -> "AvatarController":
        world_settings = WorldSettings(data_dir, address)
        places = await destinations_of(address, tell)
        spot = find_spot(at, places | await world_settings.spots())
        avatar = Avatar(address, account, spot, is_npc=True, world_settings=world_settings, tell=tell)
        controller = cls(Embodied(avatar, places), world_settings, addressing)
        await controller.catch_up()
        return controller

    def perform(self, action: str, target: str | Spot | Visitor | None = None) -> "asyncio.Future[bool]":
        if action == "follow" or isinstance(target, Visitor):
            return self.body.perform(action, None, self._person(target))
        return self.body.perform(action, target, self._person(None) if action == "tour" else None)

    async def save_spot(self, name: str) -> None:
        if landmark := name_among(name, {**PLACES, **self._listed}):
            raise InputError(f"{landmark} is a place of this world already. Choose another name.")
        await self._world_settings.save_spot(name, self.body.avatar.spot)
        await self.catch_up()

    async def delete_spot(self, name: str) -> None:
        if not (saved := name_among(name, self.saved)):
            raise InputError(f"No spot is saved as {name!r}.")
        await self._world_settings.save_spot(saved, None)
        await self.catch_up()

    def show_as(self, persona: Persona) -> None:
        self.body.avatar.chat.profile = Profile(title=persona.title, **persona.look.model_dump())

    async def block(self, visitor: str, *, blocked: bool = True) -> None:
        crowd = self._addressing.crowd
        person = crowd and crowd.find(visitor)
        if blocked and not person:
            raise InputError("Only somebody who is near can be blocked.")
        await self._world_settings.save_blocked(visitor, (person.name or "") if blocked and person else None)
        await self.catch_up()

    async def catch_up(self) -> None:
        """With the saved spots and the blocked visitors, which all NPCs of a world share."""
        self.saved = await self._world_settings.spots()
        self.body.learn_places(self._listed | self.saved)
        self._addressing.blocked = await self._world_settings.blocked()
        self.blocked_browsers = await self._world_settings.blocked_browsers()
        self.body.avatar.mute(set(self._addressing.blocked))

    def _person(self, who: object) -> str | None:
        """By default whoever the NPC talks with, or else the nearest person."""
        people = self._addressing.crowd.people if self._addressing.crowd else ()
        if who is None:
            return self._addressing.attending or next((each.id for each in people if not each.is_npc), None)
        wanted = str((who.id or who.name) if isinstance(who, Visitor) else who).strip().casefold()
        for each in people:
            name = (each.name or "").casefold()
            if wanted in (each.id, name, name.partition(".")[0]):
                return each.id
        raise InputError(f"Nobody called {wanted!r} is near.")

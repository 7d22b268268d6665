"""A whole cast, in this process or on a cluster: its world or its accounts, its page, and one stream of events."""

import asyncio
import contextlib
import dataclasses
import functools
from collections import Counter
from collections.abc import AsyncIterator
from pathlib import Path
from typing import TYPE_CHECKING, Self

from voice_npc.errors import InputError, VoiceNPCError
from voice_npc.events import Event, EventLog, Timeline
from voice_npc.fleet.cast import Cast
from voice_npc.fleet.members import Member
from voice_npc.runtime.avatar_controller import spots_at
from voice_npc.settings import load_settings
from voice_npc.transports.rp1.discovery import is_local, locate
from voice_npc.util.tasks import stop
from voice_npc.web.metrics import Metrics
from voice_npc.web.page import serve_page
from voice_npc.world.port import Port

if TYPE_CHECKING:
    from voice_npc.fleet.cluster import Cluster


class Fleet:
    """Make it with `Fleet.of`, and use it with `async with`. Its NPCs come up in the background."""

    def __init__(
        self,
        members: dict[str, Member],
        world: str | None,
        port: Port,
        timeline: Timeline,
        cluster: "Cluster | None" = None,
    ) -> None:
        self.members, self._world, self._port, self._cluster = members, world, port, cluster
        self._metrics, self._log = Metrics(cluster.members if cluster else members), EventLog("", timeline)
        port.application.add_routes(self._metrics.routes)

    @classmethod
    async def of(cls, cast: Cast, port: Port, data_dir: Path | None = None, *, ray: str | None = None) -> "Fleet":
        """Every mistake in the cast that can be found without loading a model is found here."""
        address, timeline = await locate(cast.world) if cast.world else None, Timeline()
        bare = next((each for each in cast.npcs if not each.email), None)
        if bare and address and not is_local(address.url):
            raise InputError(
                f'{bare.persona} needs an account in this world: email and password_variable, or email = "guest".'
            )
        spots = await spots_at([role.at for role in cast.npcs], address, load_settings(data_dir).voice_npc_data_dir)
        members, namesakes = {}, Counter[str]()
        for role, spot in zip(cast.npcs, spots, strict=True):
            member = await asyncio.to_thread(Member, role, spot, cast.memory, data_dir, timeline)
            namesakes[name := member.npc.name] += 1
            members[name if namesakes[name] == 1 else f"{name} #{namesakes[name]}"] = member
        if ray is None:
            return cls(members, cast.world, port, timeline)
        from voice_npc.fleet.cluster import Cluster

        return cls(members, cast.world, port, timeline, Cluster(ray, cast, members, data_dir))

    async def __aenter__(self) -> Self:
        async with contextlib.AsyncExitStack() as stack:
            stack.callback(self._log.close)
            cluster = self._cluster and await stack.enter_async_context(self._cluster)
            own = {} if cluster else {member.npc: member for member in self.members.values()}
            serving = serve_page(list(own), self._port, world=self._world is None, absence=lambda npc: own[npc].absence)
            page = await stack.enter_async_context(serving)
            self.world = page.world or str(self._world)
            if cluster:
                self._supervisors = [asyncio.create_task(cluster.supervise(self.world, self._report_from_node))]
            else:
                self._supervisors = [
                    asyncio.create_task(member.supervise(self.world, functools.partial(self._report, label)))
                    for label, member in self.members.items()
                ]
            stack.push_async_callback(lambda: asyncio.gather(*map(stop, self._supervisors)))
            self._closing = stack.pop_all()
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._closing.aclose()

    def events(self) -> AsyncIterator[Event]:
        return self._log.follow()

    async def wait(self) -> None:
        await asyncio.wait(self._supervisors)
        for task in self._supervisors:
            task.result()
        raise VoiceNPCError("Every NPC of the cast has stopped.")

    def _report(self, label: str, event: Event) -> None:
        self._metrics.count(label, event)
        self._log.pass_on(event)

    def _report_from_node(self, label: str, event: Event) -> None:
        """Each node has a clock of its own."""
        self._report(label, dataclasses.replace(event, t=round(self._log.timeline.now(), 3)))

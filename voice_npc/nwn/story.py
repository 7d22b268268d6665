"""The story as the game's scripts have it: they change it by messages, and read it from a copy in Redis."""

import asyncio
import contextlib
import hashlib
import json

from voice_npc.dialogue.story import StoryLink
from voice_npc.errors import InputError, StoreError
from voice_npc.events import EventLog, StoryChange
from voice_npc.scene import Visitor
from voice_npc.story.values import TRUST, VISITOR, Value, check_change
from voice_npc.transports.nwn.messages import StoryRequest
from voice_npc.transports.nwn.queues import Queues

_PLAYER = "nwn:"
_CHANGES_EVERY_S, _WHOLE_EVERY_S = 0.25, 30.0


def _published(entries: list[tuple[str | None, str, Value | None]]) -> dict[str, str | None]:
    """By `NAME` or `UUID:NAME`. A flag is 1 or 0, since NWScript has no other."""
    return {
        f"{who.removeprefix(_PLAYER)}:{name}" if who else name: (
            None if value is None else json.dumps(int(value) if isinstance(value, bool) else value)
        )
        for who, name, value in entries
        if (who is None or who.startswith(_PLAYER)) and name != TRUST
    }


class GameStory:
    def __init__(self, story: StoryLink, queues: Queues, log: EventLog) -> None:
        self._story, self._queues, self._log = story, queues, log
        self._seen, self._publishing = 0, asyncio.Lock()

    async def change(self, request: StoryRequest, raw: bytes) -> None:
        """A message that is taken up again after a restart changes nothing twice."""
        player = request.player.id
        change = check_change(f"{VISITOR * bool(player)}{request.name}", request.value, adds=request.adds)
        if change.name == TRUST or change.name.startswith(VISITOR) != bool(player):
            raise InputError(f"a script cannot set {request.name!r}")
        visitor = Visitor(f"{_PLAYER}{player}", certain=True) if player else Visitor()
        for event in (await self._story.opened()).change(visitor, [change], self._log, hashlib.sha256(raw).hexdigest()):
            self._log.emit(event)
        await self._log.released()
        await self.publish_changes()

    async def publish_changes(self) -> None:
        async with self._publishing:
            events, self._seen = self._log.since(self._seen), self._log.count
            changes = [(each.speaker_id, each.name, each.value) for each in events if isinstance(each, StoryChange)]
            if values := _published(changes):
                await self._queues.publish_story(values, whole=False)

    async def publish_all_along(self) -> None:
        """The whole is copied again now and then, since Redis may have restarted or a player been forgotten."""
        story = await self._story.opened()
        while True:
            with contextlib.suppress(StoreError):
                async with self._publishing:
                    await self._queues.publish_story(_published(await story.entries()), whole=True)
            for _ in range(round(_WHOLE_EVERY_S / _CHANGES_EVERY_S)):
                await asyncio.sleep(_CHANGES_EVERY_S)
                await self.publish_changes()

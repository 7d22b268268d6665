"""The game's end of Redis, for talking to a bridge without the game."""

import asyncio
import contextlib
import itertools
import json

from redis.asyncio import Redis

from voice_npc.nwn.bridge import Bridge
from voice_npc.util.tasks import stop

_ids = itertools.count()


def request(message="Any ale left?", *, player="Brin", npc=None, kind="chat", **keys):
    creature = {"id": "elrendur", "object": "1a2b", "name": "Elrendur", "strategy": 1, "persona": "A weary innkeeper."}
    who = {"id": player.lower(), "name": player} if isinstance(player, str) else player
    fields = {"v": 1, "id": str(next(_ids)), "boot": "b41c", "kind": kind, "message": message, "player": who}
    return fields | {"npc": creature | (npc or {})} | keys


class Game:
    def __init__(self, url):
        self.redis = Redis.from_url(url)

    async def send(self, *requests):
        await self.redis.rpush(
            "nwn_to_llm", *(each if isinstance(each, bytes) else json.dumps(each) for each in requests)
        )

    async def replies(self, count=1):
        async with asyncio.timeout(120):
            popped = []
            while len(popped) < count:
                popped += filter(None, [await self.redis.blpop("llm_to_nwn", 1)])
        assert all(raw.isascii() for _, raw in popped)
        return [json.loads(raw) for _, raw in popped]

    async def ask(self, *arguments, **keys):
        await self.send(request(*arguments, **keys))
        return (await self.replies())[0]

    async def settled(self):
        while sum(await self.redis.pipeline().llen("nwn_to_llm").llen("nwn_to_llm:taken").execute()):
            await asyncio.sleep(0.02)

    async def drained(self):
        """The replies that are left once every request is settled."""
        await self.settled()
        return await self.replies(await self.redis.llen("llm_to_nwn"))


@contextlib.asynccontextmanager
async def bridged(url, llm, **options):
    """Afterwards the game has the bridge's `errors`."""
    game = Game(url)
    async with game.redis, Bridge(url, llm=llm, **options) as bridge:
        running = asyncio.create_task(bridge.run())
        try:
            yield game
        finally:
            await stop(running)
    game.errors = [event.message async for event in bridge.events() if event.type == "error"]

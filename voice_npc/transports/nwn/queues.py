"""The Redis lists. A message stays in Redis until its reply is there, and the two change places in one step."""

import asyncio
import hashlib
import json
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from redis import RedisError
from redis.asyncio import Redis
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff

from voice_npc.errors import InputError

DEFAULT_URL = "redis://127.0.0.1:6380"
REQUESTS, REPLIES = "nwn_to_llm", "llm_to_nwn"
TAKEN, SET_ASIDE = f"{REQUESTS}:taken", f"{REQUESTS}:rejected"
STORY = "llm_story"
_MAX_KEPT = {REPLIES: 10_000, SET_ASIDE: 1000}
_DEADLINE_S, _WAIT_S, _RETRY_S = 5.0, 1, 0.5

# Many at once, so that pain is seen before the chat that was queued ahead of it is begun.
_TAKE = """
local taken = {}
for i = 1, math.min(redis.call('LLEN', KEYS[1]), 500) do
    taken[i] = redis.call('LMOVE', KEYS[1], KEYS[2], 'LEFT', 'RIGHT')
end
return taken
"""
# The mark tells a second try, after an answer that was lost, from a Redis that has come back empty.
_SETTLE = """
local taken = redis.call('LREM', KEYS[1], 1, ARGV[1]) > 0
if ARGV[2] ~= '' and (redis.call('SET', KEYS[3], 1, 'NX', 'EX', 600) or taken) then
    redis.call('RPUSH', KEYS[2], ARGV[2])
    redis.call('LTRIM', KEYS[2], -ARGV[3], -1)
end
"""


class Queues:
    """Every call waits until Redis is back, however long that takes."""

    def __init__(self, url: str, complain: Callable[[str], object]) -> None:
        try:
            self._redis = Redis.from_url(
                url, socket_timeout=_DEADLINE_S, socket_connect_timeout=_DEADLINE_S, retry=Retry(NoBackoff(), 0)
            )
        except ValueError:
            raise InputError(f"The address of Redis must look like {DEFAULT_URL}.") from None
        self._complain, self._complained = complain, False
        self._held = Counter[bytes]()
        self._in_step = False
        self._settling = asyncio.Lock()

    async def close(self) -> None:
        await self._redis.aclose()

    async def take(self) -> list[bytes]:
        """New messages, perhaps none. At first, and after a fault, also those that were taken and never answered."""
        return list(await self._retry(self._take))

    async def settle(self, raw: bytes, reply: bytes = b"", into: str = REPLIES) -> None:
        keys = TAKEN, into, f"{REQUESTS}:answered:{hashlib.sha256(raw).hexdigest()[:32]}"

        async def exchange() -> None:
            async with self._settling:
                await self._redis.eval(_SETTLE, len(keys), *keys, raw, reply, _MAX_KEPT[into])
                self._held -= Counter([raw])

        await self._retry(exchange)

    async def set_aside(self, raw: bytes, reason: str) -> None:
        record = {"reason": reason, "message": raw[:4000].decode(errors="replace")}
        await self.settle(raw, json.dumps(record).encode(), SET_ASIDE)

    async def publish_story(self, values: Mapping[str, str | None], *, whole: bool) -> None:
        """For scripts to read. None deletes a value, and so does leaving it out of a `whole` story."""

        async def publish() -> None:
            stale = [key async for key in self._redis.scan_iter(f"{STORY}:*", 1000)] if whole else []
            pipeline = self._redis.pipeline()  # a transaction, so that no script finds a value missing
            for key in stale:
                pipeline.delete(key)
            for name, value in values.items():
                pipeline.delete(f"{STORY}:{name}") if value is None else pipeline.set(f"{STORY}:{name}", value)
            await pipeline.execute()

        await self._retry(publish)

    async def _take(self) -> list[bytes]:
        fresh: list[Any]
        if self._in_step:
            self._in_step = False  # until the answer is here, a message may have moved without our knowing
            if not (fresh := await self._redis.eval(_TAKE, 2, REQUESTS, TAKEN)):
                first = await self._redis.blmove(REQUESTS, TAKEN, _WAIT_S)
                fresh = [] if first is None else [first, *await self._redis.eval(_TAKE, 2, REQUESTS, TAKEN)]
        else:
            async with self._settling:
                known, fresh = self._held.copy(), []
                taken: list[Any] = await self._redis.lrange(TAKEN, 0, -1)
                for each in taken:
                    known[each] -= 1
                    fresh += [each] if known[each] < 0 else []
        self._held.update(fresh)
        self._in_step = True
        return fresh

    async def _retry(self, command: Callable[[], Awaitable[Any]]) -> Any:
        while True:
            try:
                result = await command()
            except (RedisError, OSError) as error:
                if not self._complained:
                    self._complained = True
                    self._complain(f"Redis cannot be used: {str(error).rstrip('.')}. Trying again until it can.")
                await asyncio.sleep(_RETRY_S)
            else:
                self._complained = False
                # On Python 3.11, redis-py loses a cancellation that comes just as a write ends.
                if (task := asyncio.current_task()) and task.cancelling():
                    raise asyncio.CancelledError
                return result

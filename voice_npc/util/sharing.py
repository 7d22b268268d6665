"""Resources that are opened for their first user and closed after their last."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeVar

T = TypeVar("T")
Opener = Callable[[contextlib.AsyncExitStack], Awaitable[T]]
"""Makes a resource, and puts whatever closes it on the stack."""


@dataclass
class _Entry:
    resource: Any = None
    users: int = 0
    opening: asyncio.Lock = field(default_factory=asyncio.Lock)
    closing: contextlib.AsyncExitStack = field(default_factory=contextlib.AsyncExitStack)


class SharedResources:
    """For one event loop."""

    def __init__(self) -> None:
        self._entries: dict[Hashable, _Entry] = {}

    @contextlib.asynccontextmanager
    async def use(self, key: Hashable, opener: Opener[T]) -> AsyncIterator[T]:
        entry = self._entries.setdefault(key, _Entry())
        entry.users += 1
        try:
            async with entry.opening:
                if entry.resource is None:
                    entry.resource = await opener(entry.closing)
            yield entry.resource
        finally:
            entry.users -= 1
            if not entry.users:
                del self._entries[key]
                await entry.closing.aclose()

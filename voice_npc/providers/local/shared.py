"""Keeps one copy of each model for the whole process, for as long as somebody uses it."""

import asyncio
import os
import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, Protocol, TypeVar

from voice_npc.errors import ProviderError, VoiceNPCError
from voice_npc.providers.local.scheduler import scheduler
from voice_npc.settings import Settings


class Model(Protocol):
    def load(self) -> None:
        """Blocks until the model is warm."""

    def unload(self) -> None:
        """May be called from another thread during `load`, to cut it short."""


M = TypeVar("M", bound=Model)


@dataclass
class _Entry:
    model: Any
    users: int = 0
    loaded: bool = False
    loading: threading.Lock = field(default_factory=threading.Lock)

    def load_once(self) -> None:
        with self.loading:
            if not self.loaded:
                self.model.load()
                self.loaded = True


class Lease(Generic[M]):
    """One provider's use of a shared model. Threads, not asyncio, guard it: NPCs may run on different loops."""

    _entries: ClassVar[dict[Hashable, _Entry]] = {}
    _lock: ClassVar[threading.Lock] = threading.Lock()

    def __init__(self) -> None:
        self._held: list[Hashable] = []

    @property
    def model(self) -> M:
        if not self._held:
            raise ProviderError("The model is not open.")
        model: M = self._entries[self._held[0]].model
        return model

    async def acquire(self, key: Hashable, create: Callable[[], M]) -> None:
        with self._lock:
            entry = self._entries.get(key) or self._entries.setdefault(key, _Entry(create()))
            entry.users += 1
        self._held.append(key)
        try:
            await asyncio.to_thread(entry.load_once)
        except BaseException as error:
            await self.release()
            if isinstance(error, Exception) and not isinstance(error, VoiceNPCError):
                raise ProviderError(f"Could not load {key}: {error}. Delete it to have it fetched again.") from error
            raise

    async def release(self) -> None:
        key = self._held.pop()
        with self._lock:
            entry = self._entries[key]
            entry.users -= 1
            if entry.users:
                return
            del self._entries[key]
        await asyncio.to_thread(entry.model.unload)
        await scheduler.settle()


def thread_count(settings: Settings) -> int:
    """By default about one per physical core: inference gains nothing from hyper-threads, and the game needs them."""
    affinity = getattr(os, "sched_getaffinity", None)
    cpus = len(affinity(0)) if affinity else os.cpu_count() or 1
    return settings.voice_npc_threads or min(cpus, max(2, cpus // 2), 8)

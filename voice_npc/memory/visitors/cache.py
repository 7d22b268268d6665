"""Stands between a conversation and the store, so that a slow or broken store costs the NPC nothing but its memory."""

import asyncio
import contextlib
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

from cachetools import LRUCache

from voice_npc.errors import InputError, ProviderError, StoreError
from voice_npc.events import Error, EventLog
from voice_npc.memory.visitors.note_index import NoteIndex
from voice_npc.memory.visitors.recall import Budget, Memory
from voice_npc.memory.visitors.records import Hearsay, Pair, Remembered, TurnRecord, is_quest, new_revision
from voice_npc.memory.visitors.search import MemorySearch
from voice_npc.providers.local.embeddings import Embedder
from voice_npc.util.tasks import BackgroundTasks, stop

if TYPE_CHECKING:
    from voice_npc.memory.visitors.store import Store

T = TypeVar("T")

MAX_UNWRITTEN_TURNS = 10_000
MAX_CACHED_VISITORS = 1000
_LOAD_WAIT_S, _CHECK_WAIT_S, _WRITE_WAIT_S, _CLOSE_WAIT_S = 3.0, 0.3, 3.0, 1.0
_RETRY_S, _EXPIRE_EVERY_S = 2.0, 3600
REPORTED_WITHIN_S = 15.0
_UNKNOWN = "unknown"


@dataclass
class _Cached:
    note_index: NoteIndex = field(default_factory=NoteIndex)
    revision: str | None = _UNKNOWN
    """The store's, when it last held just what is cached."""
    turns: int = 0
    has_unreported: bool = False


@dataclass
class _Write:
    turn: TurnRecord
    tried: asyncio.Event = field(default_factory=asyncio.Event)
    accepted: bool | None = None
    withheld: bool = False
    """Its outcomes have been taken out of the log, and are reported once the store has them."""


class MemoryCache:
    def __init__(self, store: "Store", embedder: Embedder, log: EventLog) -> None:
        self.store = store
        self._embedder, self._log = embedder, log
        self._cached = LRUCache[Pair, _Cached](MAX_CACHED_VISITORS)
        self._unwritten: deque[_Write] = deque()
        self._writing: asyncio.Task[None] | None = None
        self._expiring: asyncio.Task[None] | None = None
        self._background = BackgroundTasks()
        self._clock = asyncio.get_running_loop().time
        self._complaint, self._failed_at = "", float("-inf")
        self._search = MemorySearch(store, embedder, self.call, self._save_later)

    async def open(self) -> None:
        """Only a store from a newer version stops the NPC from starting."""
        try:
            await asyncio.to_thread(self.store.check)
        except StoreError as error:
            self._note_fault(str(error))
        try:
            await self._embedder.open()
        except ProviderError as error:
            self._search.embeds = False
            self._complain(f"{error} Until then, memories are found by their words alone.")

    async def start_expiring(self, days: float) -> None:
        """Erases what is older: now, and then every hour."""
        from voice_npc.memory.visitors.admin import expire

        async def expire_now() -> None:
            with contextlib.suppress(StoreError):
                await self.call(None, expire, self.store.database, days)

        async def go_on() -> None:
            while True:
                await asyncio.sleep(_EXPIRE_EVERY_S)
                await expire_now()

        await expire_now()
        self._expiring = asyncio.create_task(go_on())

    async def close(self) -> None:
        if self._expiring:
            await stop(self._expiring)
        if self._writing:
            if self._complaint:  # it is pausing before its next try, which must be now
                await stop(self._writing)
                self._writing = asyncio.create_task(self._write_all())
            await asyncio.wait([self._writing], timeout=_CLOSE_WAIT_S)
            await stop(self._writing)
        await self._search.close()
        await self._background.close()
        if self._unwritten:
            lost = [f"{each.what} ({each.subject})" for w in self._unwritten if w.withheld for each in w.turn.outcomes]
            unpaid = f" These outcomes were never reported, and can be earned again: {', '.join(lost)}." if lost else ""
            self._complain(f"The last {len(self._unwritten)} turns could not be stored.{unpaid}")

    def note_index(self, pair: Pair) -> NoteIndex:
        if pair not in self._cached:
            self._cached[pair] = _Cached()
        return self._cached[pair].note_index

    def has_met(self, pair: Pair) -> bool:
        return pair in self._cached and (self._cached[pair].revision is not None or self._cached[pair].turns > 0)

    def evict(self, pair: Pair) -> None:
        """So that all that is stored is news again."""
        self._cached.pop(pair, None)

    async def news_of(self, pair: Pair, verbatim: int) -> Remembered | None:
        """All that is stored, if that is not what is cached: at a first meeting, or after a change from elsewhere."""
        self.note_index(pair)
        turns = (held := self._cached[pair]).turns
        if self._is_resting or any(each.turn.pair == pair for each in self._unwritten):
            return None
        if held.note_index.is_worn:
            held.revision = _UNKNOWN

        def load() -> tuple[Remembered, NoteIndex]:
            remembered = self.store.load(pair, verbatim, self._embedder.name)
            return remembered, NoteIndex(remembered.notes)

        try:
            if held.has_unreported:
                held.has_unreported = await self._report_leftovers(pair)
            if held.revision != _UNKNOWN and held.revision == await self.call(_CHECK_WAIT_S, self.store.revision, pair):
                return None
            remembered, note_index = await self.call(_LOAD_WAIT_S, load)
            held.has_unreported = remembered.has_unreported and await self._report_leftovers(pair)
        except StoreError:
            return None
        if turns != held.turns or held.revision == remembered.revision:  # overtaken while it was loading
            return None
        held.note_index, held.revision = note_index, remembered.revision
        return remembered

    async def recall(self, pair: Pair, text: str, budget: Budget) -> list[Memory]:
        note_index, revision = self.note_index(pair), self._cached[pair].revision
        revision = "" if self._is_resting else new_revision() if revision == _UNKNOWN else revision
        return await self._search.find(pair, note_index, revision, text, budget)

    async def hearsay(self, listener: str, circles: Sequence[str], visitor: str) -> list[Hearsay]:
        """It is read anew for each turn, so that what is withdrawn or forgotten is gone at once."""
        with contextlib.suppress(StoreError):
            if not self._is_resting:
                return await self.call(_LOAD_WAIT_S, self.store.hearsay, listener, circles, visitor)
        return []

    @property
    def _is_resting(self) -> bool:
        return self._clock() - self._failed_at < _RETRY_S

    def file(self, turn: TurnRecord) -> None:
        """The events that follow are held back until the turn is on disk, so whatever was reported survives a crash."""
        write = self._queue(turn)
        if turn.outcomes or not self._complaint:
            self._log.hold_until(self._background.start(self._settle(write)))

    async def reserve(self, turn: TurnRecord) -> bool:
        """Settles outcomes ahead of the turn that `file` reports them with. False only if the store refuses them."""
        write = self._queue(turn)
        await self._until_tried(write)
        return write.accepted is not False

    def _queue(self, turn: TurnRecord) -> _Write:
        write = _Write(turn)
        (self._cached.get(turn.pair) or _Cached()).turns += 1
        if len(self._unwritten) >= MAX_UNWRITTEN_TURNS:
            self._note_fault(f"{MAX_UNWRITTEN_TURNS:,} turns wait for the memory store, and newer ones are lost.")
            return write
        self._unwritten.append(write)
        if self._writing is None or self._writing.done():
            self._writing = asyncio.create_task(self._write_all())
        return write

    async def _settle(self, write: _Write) -> None:
        """A sale can be made again, so it need not wait for a store that is away. A quest's steps happen once."""
        try:
            await self._until_tried(write)
        finally:
            write.withheld = write.accepted is None and any(map(is_quest, write.turn.states))
            for outcome in write.turn.outcomes if write.withheld or write.accepted is False else ():
                self._log.withdraw(outcome)
                if not write.withheld:
                    self._complain(f"Another process was quicker, so {outcome.what} ({outcome.subject}) is void.")

    async def _report_leftovers(self, pair: Pair) -> bool:
        """Returns whether any is left, being so new that the process which settled it may yet report it."""
        unreported = await self.call(_LOAD_WAIT_S, self.store.unreported, pair)
        if old := [outcome for outcome, at in unreported if time.time() - at > REPORTED_WITHIN_S]:
            for outcome in old:
                self._log.emit(outcome)
            await self.call(_LOAD_WAIT_S, self.store.note_reported, [outcome.id for outcome in old])
        return len(old) < len(unreported)

    async def call(self, wait_s: float | None, query: Callable[..., T], *arguments: Any) -> T:
        """A fault is reported once, however long it lasts."""
        try:
            async with asyncio.timeout(wait_s):
                return await asyncio.to_thread(query, *arguments)
        except TimeoutError:
            if wait_s != _CHECK_WAIT_S:  # which a busy machine can miss
                self._note_fault(f"The memory store {self.store.database.name} does not answer.")
        except (StoreError, InputError) as error:
            self._note_fault(str(error))
        raise StoreError(self._complaint)

    def _complain(self, message: str) -> None:
        self._log.emit(Error(message=message, source="memory"))

    def _note_fault(self, message: str) -> None:
        self._failed_at = self._clock()
        if message != self._complaint:
            self._complaint = message
            self._complain(f"{message} The NPC talks on, and stores its turns when it can.")

    def _save_later(self, query: Callable[..., None], *arguments: Any) -> None:
        """For vectors, which are made again if they are lost."""

        async def save() -> None:
            if self._unwritten:
                await self._until_tried(self._unwritten[-1])
            with contextlib.suppress(StoreError):
                if not self._complaint:
                    await self.call(None, query, *arguments)

        if not self._background.full:
            self._background.start(save())

    async def _until_tried(self, write: _Write) -> None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(0 if self._complaint else _WRITE_WAIT_S):
                await write.tried.wait()

    async def _write_all(self) -> None:
        while self._unwritten:
            turn = (write := self._unwritten[0]).turn
            try:
                # No deadline but the driver's: a write that was given up on might still land, after a later one.
                onto, write.accepted = await self.call(None, self.store.add, turn)
            except StoreError:
                for each in self._unwritten:
                    each.tried.set()
                await asyncio.sleep(_RETRY_S)
                continue
            self._unwritten.popleft()
            self._complaint = ""
            if held := self._cached.get(turn.pair):
                held.revision = turn.revision if onto == held.revision and write.accepted else _UNKNOWN
                held.has_unreported |= bool(turn.outcomes and not turn.messages)  # in case its reply is cancelled
            write.tried.set()
            if turn.outcomes and turn.messages and write.accepted:
                for outcome in turn.outcomes if write.withheld else ():
                    self._log.emit(outcome)
                with contextlib.suppress(StoreError):  # they are then reported again, under the same ids
                    await self.call(None, self.store.note_reported, [outcome.id for outcome in turn.outcomes])

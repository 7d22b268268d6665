"""The story as the NPCs on one event loop share it. While the store is away, they go by what they last read."""

import asyncio
import contextlib
import uuid
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

from cachetools import FIFOCache, LRUCache, TTLCache

from voice_npc.errors import InputError, StoreError
from voice_npc.events import Error, EventLog, StoryChange
from voice_npc.scene import Visitor
from voice_npc.story.values import VISITOR, Change, Value, Values, is_same
from voice_npc.util.tasks import stop

if TYPE_CHECKING:
    from voice_npc.memory.story.store import Entry, StoryStore

T = TypeVar("T")
_Key = tuple[str | None, str, bool]

MAX_UNWRITTEN = MAX_VISITORS = 10_000
WATCH_EVERY_S = 1.0
_WAIT_S, _CLOSE_WAIT_S, _RETRY_S = 3.0, 1.0, 2.0
_STRANGER_S = 300  # after which an uncertain speaker is likely somebody else


@dataclass
class _Write:
    visitor: str
    changes: Sequence[Change]
    log: EventLog
    turn: int
    batch: str
    tried: asyncio.Future[None] = field(default_factory=asyncio.Future)

    def release(self) -> None:
        if not self.tried.done():
            self.tried.set_result(None)


def _event(entry: "Entry") -> StoryChange:
    return StoryChange(name=entry.name, value=entry.value, speaker_id=entry.visitor or None)


class SharedStory:
    """Without a store, and for a visitor who is not known for certain, values are kept here and nowhere else."""

    def __init__(self, store: "StoryStore | None") -> None:
        self.store, self._clock = store, asyncio.get_running_loop().time
        self._world: dict[str, Value] = {}
        self._visitors = LRUCache[_Key, dict[str, Value]](MAX_VISITORS)
        self._strangers = TTLCache[_Key, dict[str, Value]](MAX_VISITORS, _STRANGER_S, self._clock)
        self._logs: list[EventLog] = []
        self._unwritten: deque[_Write] = deque()
        self._own_batches = FIFOCache[str, None](MAX_UNWRITTEN)
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._newest: int | None = None
        self._writes, self._complaint, self._failed_at = 0, "", float("-inf")

    async def open(self) -> None:
        if self.store:
            with contextlib.suppress(StoreError):
                self._newest, _ = await self._call(_WAIT_S, self.store.news, None)
            self._tasks["watching"] = asyncio.create_task(self._watch(self.store))

    async def close(self) -> None:
        for task in self._tasks.values():
            await stop(task)

    @contextlib.contextmanager
    def reporting_to(self, log: EventLog) -> Iterator[None]:
        """The first of these logs gets the changes that other processes make."""
        self._logs.append(log)
        try:
            yield
        finally:
            self._logs.remove(log)

    async def flush(self, log: EventLog) -> None:
        """Before `log` is closed."""
        if self._unwritten:
            await asyncio.wait([self._tasks["writing"]], timeout=_CLOSE_WAIT_S + _RETRY_S * bool(self._complaint))
        if self._unwritten and self._logs == [log]:
            names = dict.fromkeys(change.name for each in self._unwritten for change in each.changes)
            self._complain(f"Changes to the story could not be stored: {', '.join(list(names)[:20])}.")

    async def read(self, visitor: Visitor, *, surely: bool = False) -> Values:
        """`surely` raises a fault of the store, where a character would talk on."""
        if self.store and (surely or self._clock() - self._failed_at >= _RETRY_S):
            try:
                await self._until_written()
                writes, stored = self._writes, await self._call(_WAIT_S, self.store.read, self._stored_as(visitor))
            except StoreError:
                if surely:
                    raise
            else:
                if writes != self._writes:  # overtaken, so what is held here is newer
                    return stored | self._world | self._own(visitor)
                self._world = {name: value for name, value in stored.items() if not name.startswith(VISITOR)}
                if self._stored_as(visitor):
                    self._visitors[visitor.key] = {name: stored[name] for name in stored.keys() - self._world.keys()}
        return self._world | self._own(visitor)

    def change(self, visitor: Visitor, changes: Sequence[Change], log: EventLog, batch: str = "") -> list[StoryChange]:
        """Returns the events of those that need no store. The others' go to `log`, which waits for them."""
        stored = [each for each in changes if self._is_stored(visitor, each)]
        events = [(self._apply(visitor, each), each) for each in changes]
        if stored and len(self._unwritten) >= MAX_UNWRITTEN:
            self._note_fault(f"{MAX_UNWRITTEN:,} changes to the story wait for the store, and newer ones are lost.")
        elif stored and self.store:
            self._unwritten.append(write := _Write(self._stored_as(visitor), stored, log, log.turn, self._batch(batch)))
            if "writing" not in self._tasks or self._tasks["writing"].done():
                self._tasks["writing"] = asyncio.create_task(self._write_all(self.store))
            if not self._complaint:
                log.hold_until(write.tried)
                asyncio.get_running_loop().call_later(_WAIT_S, write.release)
        return [event for event, each in events if event and not self._is_stored(visitor, each)]

    async def write(self, visitor: Visitor, change: Change, log: EventLog) -> Value | None:
        """Returns the new value, once it is stored. If that fails, the fault is raised."""
        if not (self.store and self._is_stored(visitor, change)):
            if event := self._apply(visitor, change):
                log.emit(event)
            return (self._world | self._own(visitor)).get(change.name)
        await self._until_written()
        # No deadline but the driver's: a write that was given up on might still land.
        for entry in await self._call(None, self.store.write, self._stored_as(visitor), [change], self._batch()):
            self._apply(visitor, Change(change.name, entry.value))
            return log.emit(_event(entry)).value
        return (await self.read(visitor, surely=True)).get(change.name)

    async def entries(self) -> list[tuple[str | None, str, Value | None]]:
        """Every value of the world and of certain visitors, each with its `speaker_id` and its name."""
        if self.store:
            await self._until_written()
            return [(each.visitor or None, *each[1:]) for each in await self._call(None, self.store.entries)]
        owners = [(None, self._world), *((key[0], values) for key, values in self._visitors.items())]
        return [(who, name.removeprefix(VISITOR), value) for who, own in owners for name, value in own.items()]

    def _stored_as(self, visitor: Visitor) -> str:
        return visitor.id if visitor.id and visitor.is_known else ""

    def _is_stored(self, visitor: Visitor, change: Change) -> bool:
        return bool(self.store and (self._stored_as(visitor) or not change.name.startswith(VISITOR)))

    def _own(self, visitor: Visitor) -> dict[str, Value]:
        held = self._visitors if visitor.certain else self._strangers
        values = held[visitor.key] = held.get(visitor.key, {})
        return values

    def _apply(self, visitor: Visitor, change: Change) -> StoryChange | None:
        is_own, self._writes = change.name.startswith(VISITOR), self._writes + 1
        old = (values := self._own(visitor) if is_own else self._world).pop(change.name, None)
        if (new := change.applied_to(old)) is not None:
            values[change.name] = new
        event = StoryChange(
            name=change.name.removeprefix(VISITOR), value=new, speaker_id=visitor.id if is_own else None
        )
        return None if is_same(old, new) else event

    def _batch(self, given: str = "") -> str:
        self._own_batches[batch := given or uuid.uuid4().hex] = None
        return batch

    async def _until_written(self) -> None:
        if self._unwritten:
            await asyncio.wait([self._tasks["writing"]], timeout=0 if self._complaint else _WAIT_S)
        if self._unwritten:
            raise StoreError(self._complaint or "The memory store is behind with changes to the story.")

    async def _write_all(self, store: "StoryStore") -> None:
        while self._unwritten:
            write = self._unwritten[0]
            try:
                entries = await self._call(None, store.write, write.visitor, write.changes, write.batch)
            except StoreError:
                for each in self._unwritten:
                    each.release()
                await asyncio.sleep(_RETRY_S)
                continue
            for entry in entries:
                write.log.emit(_event(entry), write.turn)
            self._unwritten.popleft().release()

    async def _watch(self, store: "StoryStore") -> None:
        while True:
            await asyncio.sleep(WATCH_EVERY_S)
            with contextlib.suppress(StoreError):
                self._newest, changes = await self._call(None, store.news, self._newest)
                for batch, entry in changes:
                    if batch not in self._own_batches and self._logs:
                        self._logs[0].emit(_event(entry))

    async def _call(self, wait_s: float | None, query: Callable[..., T], *arguments: Any) -> T:
        try:
            async with asyncio.timeout(wait_s):
                result = await asyncio.to_thread(query, *arguments)
        except (StoreError, InputError, TimeoutError) as error:
            self._note_fault(str(error) or "The memory store does not answer.")
            raise StoreError(self._complaint) from None
        if not self._unwritten or query == getattr(self.store, "write", None):  # a locked store can still be read
            self._complaint = ""
        return result

    def _note_fault(self, message: str) -> None:
        self._failed_at = self._clock()
        if message != self._complaint:
            self._complaint = message
            self._complain(f"{message} Characters go by the story as they last read it.")

    def _complain(self, message: str) -> None:
        for log in self._logs[:1]:
            log.emit(Error(message=message, source="story"))

"""Searches what a visitor has said. It keeps their facts and lines indexed, and the vectors stored."""

import asyncio
import contextlib
import functools
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from cachetools import LRUCache

from voice_npc.errors import StoreError
from voice_npc.language.readers import asks_for_all
from voice_npc.memory.visitors.line_index import MAX_SEARCHED_MESSAGES, LineIndex
from voice_npc.memory.visitors.note_index import NoteIndex
from voice_npc.memory.visitors.recall import Budget, Memory, choose
from voice_npc.memory.visitors.records import Pair
from voice_npc.providers.local.embeddings import Embedder, Vectors
from voice_npc.util.tasks import BackgroundTasks, in_thread

if TYPE_CHECKING:
    from voice_npc.memory.visitors.store import Store

MAX_CACHED_LINES = 100_000  # of all visitors together
_INDEX_COST_LINES = 100  # what an index takes before it has any
_BATCH_NOTES, _BATCH_MESSAGES = 100, 1000
_UPDATE_WAIT_S = 3.0  # then the reply goes ahead on the lines that are indexed
_CANDIDATES = 4  # for each memory that is wanted


class MemorySearch:
    """`call` runs a query, and `save` runs one in the background if the store is well."""

    def __init__(
        self, store: "Store", embedder: Embedder, call: Callable[..., Awaitable[Any]], save: Callable[..., None]
    ) -> None:
        self.embeds = True
        self._store, self._embedder, self._call, self._save = store, embedder, call, save
        self._lines = LRUCache[Pair, LineIndex](MAX_CACHED_LINES, lambda each: len(each.lines) + _INDEX_COST_LINES)
        self._updates = BackgroundTasks()

    async def close(self) -> None:
        await self._updates.close()

    def evict(self, pair: Pair) -> None:
        self._lines.pop(pair, None)

    async def find(self, pair: Pair, notes: NoteIndex, revision: str | None, text: str, budget: Budget) -> list[Memory]:
        """`revision` is that of the visitor's record: None if they have none, and empty if it is not to be read now."""
        lines = self._lines_of(pair, revision)
        async with notes.lock:
            while batch := list(notes.unindexed.values())[:_BATCH_NOTES]:
                vectors = await self._embed([note.gist for note in batch])
                for note, vector in zip(batch, vectors, strict=True):
                    notes.index(note, vector)
                if self.embeds:
                    self._save(
                        self._store.add_vectors, pair, self._embedder.name, list(zip(batch, vectors, strict=True))
                    )
            if not (text and (notes.notes or lines.lines or lines.updating)):
                return []
            if asks_for_all(text):
                return [Memory(note, 1) for note in reversed(notes.newest(budget.memories))]
            (vector,), wanted, facts = await self._embed([text]), _CANDIDATES * budget.memories, dict(notes.notes)

            def search() -> list[Memory]:
                return choose(text, notes.about(text, vector, wanted), lines.about(text, vector, wanted), facts, budget)

            if lines.updating:  # it has been running beside the embedding
                await asyncio.wait([lines.updating], timeout=_UPDATE_WAIT_S)
            async with lines.lock:
                return await in_thread(search)

    def _lines_of(self, pair: Pair, revision: str | None) -> LineIndex:
        if revision is None:
            self.evict(pair)
            return LineIndex()
        lines = self._lines[pair] = self._lines.get(pair) or LineIndex()
        if revision and revision != lines.revision and (lines.updating is None or lines.updating.done()):
            lines.updating = self._updates.start(self._update(pair, lines, revision))
        return lines

    async def _update(self, pair: Pair, index: LineIndex, revision: str) -> None:
        name = self._embedder.name
        with contextlib.suppress(StoreError):  # the next turn tries again
            while True:
                seen, messages = await self._call(
                    None, self._store.messages, pair, index.last_id, _BATCH_MESSAGES, name
                )
                # Some were erased, or have come from a linked id, or there are too many.
                if index.last_id and (seen != index.seen or len(index.lines) > MAX_SEARCHED_MESSAGES):
                    async with index.lock:
                        index.clear()
                    continue
                lines = index.lines_in(messages)
                new = [line for line in lines if line.vector is None]
                vectors = dict(
                    zip((line.id for line in new), await self._embed([n.searched for n in new]), strict=True)
                )
                lines = [replace(line, vector=vectors[line.id]) if line.id in vectors else line for line in lines]
                async with index.lock:
                    await in_thread(functools.partial(index.add, messages, lines, seen))
                if vectors and self.embeds:
                    self._save(self._store.add_line_vectors, name, vectors)
                if len(messages) < _BATCH_MESSAGES:
                    index.revision = revision
                    return

    async def _embed(self, texts: Sequence[str]) -> list[Vectors | None]:
        return list(await self._embedder.embed_cached(texts)) if self.embeds else [None] * len(texts)

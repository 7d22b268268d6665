"""A body of lore: read from files, kept up to date with them, and looked up for each turn."""

import asyncio
import itertools
import os
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from voice_npc import wording
from voice_npc.documents import read_text
from voice_npc.errors import InputError, VoiceNPCError
from voice_npc.memory.index import Index, Match
from voice_npc.memory.lore.cache import embed_cached
from voice_npc.memory.lore.passages import Passage, split
from voice_npc.providers.local.embeddings import Embedder, Vectors
from voice_npc.tasks import stop

SUFFIXES = (".md", ".markdown", ".txt")
MAX_FILE_BYTES = 50_000_000
MAX_STANDING_CHARACTERS = 1200
_RELEVANT = {True: 0.32, False: 0.42}  # by whether the visitor asks anything
_ALMOST_AS_GOOD = 0.85
_SURE, _CLEAR_LEAD = 0.55, 0.15
_MAX_FOUND, _RECONSIDERED = 10, 300
_RELOAD_WAIT_S = 0.5  # then the reply goes ahead on the lore as it was
_OF_THIS_PLACE = re.compile(r"(?i)\b(here|this (place|town|village|city|room|building|spot)|where (am i|are we))\b")
_POINTS_BACK = re.compile(r"(?i)\b(it|its|he|him|his|she|her|they|them|their|that|those|there|more|else)\b")

Readers = tuple[str, ...]
Stamps = dict[Path, tuple[int, int]]


def files_in(paths: Sequence[Path]) -> Stamps:
    """Each file, with what shows that it has changed."""
    stamps: Stamps = {}
    for path in paths:
        if path.is_file() and path.suffix.lower() not in ("", *SUFFIXES):
            raise InputError(f"The lore {path} is not Markdown or text ({', '.join(SUFFIXES)}).")
        try:
            for file in sorted(_walk(path)) if path.is_dir() else [path]:
                status = file.stat()
                stamps[file.resolve()] = status.st_mtime_ns, status.st_size
        except OSError as error:
            raise InputError(f"Cannot read the lore {error.filename}: {error.strerror}.") from None
    return stamps


def _walk(folder: Path) -> list[Path]:
    files = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        files += [Path(parent, name) for name in names if name.lower().endswith(SUFFIXES) and name[0] not in ".~"]
    return files


def read_passages(files: Stamps, inline: str = "") -> list[Passage]:
    texts = [inline, *(read_text(file, "lore file", MAX_FILE_BYTES) for file in files)]
    return list(dict.fromkeys(passage for text in texts for passage in split(text)))


@dataclass(frozen=True)
class _View:
    """The lore as one audience knows it."""

    standing: str
    unsearched: list[int]
    is_searched: bool


@dataclass
class _Shelf:
    passages: list[Passage] = field(default_factory=list)
    index: Index = field(default_factory=Index)
    large_vectors: list[Vectors] = field(default_factory=list)
    _views: dict[frozenset[int], _View] = field(default_factory=dict)
    _audiences: dict[Readers, _View] = field(default_factory=dict)

    def search(self, query: str, vector: Vectors, place: str, view: _View, large_vector: Vectors | None) -> list[Match]:
        if large_vector is None:
            return self.index.search(query, vector, _MAX_FOUND, place, view.unsearched)
        matches = self.index.search(query, vector, _RECONSIDERED, place, view.unsearched)
        theirs = np.reshape([self.large_vectors[each.number] for each in matches], (-1, len(large_vector)))
        return self.index.with_other_cosines(matches, vector, np.einsum("ij,j->i", theirs, large_vector))

    def view(self, readers: Readers) -> _View:
        if readers not in self._audiences:
            hidden = frozenset(
                number for number, each in enumerate(self.passages) if each.only and not each.is_for(readers)
            )
            if hidden not in self._views:
                self._views[hidden] = self._without(hidden)
            self._audiences[readers] = self._views[hidden]
        return self._audiences[readers]

    def _without(self, hidden: frozenset[int]) -> _View:
        known = {number: passage for number, passage in enumerate(self.passages) if number not in hidden}
        small, standing, unsearched = _is_small(known.values()), "", list(hidden)
        for number, passage in known.items():
            if small or (passage.always and len(standing) < 3 * MAX_STANDING_CHARACTERS):
                standing += f"{passage}\n"
                unsearched.append(number)
        return _View(standing.strip(), unsearched, len(unsearched) < len(self.passages))


def _is_small(passages: Iterable[Passage]) -> bool:
    return all(size <= MAX_STANDING_CHARACTERS for size in itertools.accumulate(len(str(each)) for each in passages))


class Lore:
    """Characters share it. Each is given only what is for its `readers`: its names and factions.

    Where `embedder` finds no clear winner, `large` has the last word.
    """

    def __init__(
        self, paths: Sequence[Path], inline: str, embedder: Embedder, cache: Path, large: Embedder | None = None
    ) -> None:
        self._paths, self._inline, self._embedder, self._cache, self._large = paths, inline, embedder, cache, large
        self._shelf = _Shelf()
        self._stamps: Stamps | None = None
        self._reloading: asyncio.Task[None] | None = None
        self._complaint = ""

    def standing(self, readers: Readers) -> str:
        """What belongs in every prompt: all of a small lore, or else the passages marked `Always`."""
        return self._shelf.view(readers).standing

    def is_searched(self, readers: Readers) -> bool:
        return self._shelf.view(readers).is_searched

    async def load(self) -> None:
        stamps = await asyncio.to_thread(files_in, self._paths)
        if stamps == self._stamps:
            return
        self._stamps = stamps  # a file that cannot be read is not tried again until it changes
        shelf = _Shelf(passages := await asyncio.to_thread(read_passages, stamps, self._inline))
        if not _is_small(passages):
            texts = [" ".join((str(passage), *passage.keywords)) for passage in passages]
            vectors = await embed_cached(texts, self._embedder, self._cache)
            shelf.index = await asyncio.to_thread(_indexed, passages, vectors)
            if self._large:
                await self._large.open()
                shelf.large_vectors = await embed_cached(texts, self._large, self._cache)
        self._shelf = shelf

    async def refresh(self, complain: Callable[[str], None]) -> None:
        """Picks up edits. After a bad one, the lore stays as it was."""
        if self._paths and (self._reloading is None or self._reloading.done()):
            self._reloading = asyncio.create_task(self._reload(complain))
            await asyncio.wait([self._reloading], timeout=_RELOAD_WAIT_S)

    async def close(self) -> None:
        if self._reloading:
            await stop(self._reloading)

    async def find(
        self, text: str, last_exchange: str, place: str, limit: int, readers: Readers = ()
    ) -> list[tuple[Passage, float]]:
        """The best passages with their scores, relevant or not."""
        shelf = self._shelf
        if not (view := shelf.view(readers)).is_searched or not text:
            return []
        queries = [text]
        if wording.asks(text):  # context says what a question is about, but must not make one out of "That's nice."
            if place and _OF_THIS_PLACE.search(text):
                queries.append(f"{place}. {text}")
            if last_exchange and _POINTS_BACK.search(text) and len(wording.content_words(text)) <= 5:
                queries.append(f"{last_exchange} {text}")

        def ranked(large_vectors: Iterable[Vectors | None]) -> list[tuple[Passage, float]]:
            scores = dict[int, float]()
            for query, vector, large_vector in zip(queries, vectors, large_vectors, strict=False):
                for match in shelf.search(query, vector, place, view, large_vector):
                    scores[match.number] = max(match.score, scores.get(match.number, 0))
            best = sorted(scores, key=lambda number: -scores[number])[:_MAX_FOUND]
            return [(shelf.passages[number], scores[number]) for number in best]

        vectors = await self._embedder.embed(queries)
        found = await asyncio.to_thread(ranked, itertools.repeat(None))
        first, _, third, *_ = *(score for _, score in found), 0, 0, 0
        if self._large and first < _SURE and first - third < _CLEAR_LEAD:
            found = await asyncio.to_thread(ranked, await self._large.embed(queries))
        return found[:limit]

    async def look_up(self, text: str, last_exchange: str, place: str, limit: int, readers: Readers = ()) -> list[str]:
        found = await self.find(text, last_exchange, place, limit, readers)
        enough = max([_RELEVANT[wording.asks(text)], *(score * _ALMOST_AS_GOOD for _, score in found)])
        return [str(passage) for passage, score in found if score >= enough]

    async def _reload(self, complain: Callable[[str], None]) -> None:
        try:
            await self.load()
            self._complaint = ""
        except VoiceNPCError as error:
            if str(error) != self._complaint:
                self._complaint = str(error)
                complain(f"{error} The lore stays as it was.")


def _indexed(passages: list[Passage], vectors: list[Vectors]) -> Index:
    index = Index()
    for passage, vector in zip(passages, vectors, strict=True):
        index.add(passage.text, vector, passage.title, passage.keywords)
    return index

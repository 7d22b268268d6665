"""A body of lore: read from files, kept up to date with them, and looked up for each turn."""

import asyncio
import functools
import itertools
import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from voice_npc.errors import VoiceNPCError
from voice_npc.language import wording
from voice_npc.language.readers import is_of_this_place, points_back
from voice_npc.memory.index import Index, Match
from voice_npc.memory.lore.cache import embed_cached
from voice_npc.memory.lore.files import Stamps, files_in, read_lore
from voice_npc.memory.lore.passages import Passage
from voice_npc.memory.lore.progress import Progress
from voice_npc.providers.local.embeddings import Embedder, Vectors
from voice_npc.story.values import Values
from voice_npc.util.tasks import stop

MAX_STANDING_CHARACTERS = 1200
_RELEVANT = {True: 0.32, False: 0.42}  # by whether the visitor asks anything
_ALMOST_AS_GOOD = 0.85
_SURE, _CLEAR_LEAD = 0.55, 0.15
_MAX_FOUND, _RECONSIDERED = 10, 300
_RELOAD_WAIT_S = 0.5  # then the reply goes ahead on the lore as it was

Readers = tuple[str, ...]


@dataclass(frozen=True)
class _View:
    """The lore as one audience knows it."""

    standing: str
    unsearched: list[int]
    is_searched: bool
    conditional: dict[int, Passage]
    standing_conditional: list[Passage]
    """Those of them that are in every prompt while their conditions hold."""
    standing_passages: list[Passage]


@dataclass
class _Corpus:
    passages: list[Passage] = field(default_factory=list)
    index: Index = field(default_factory=Index)
    large_vectors: list[Vectors] = field(default_factory=list)
    pronunciations: dict[str, str] = field(default_factory=dict)
    _views: dict[frozenset[int], _View] = field(default_factory=dict)
    _audiences: dict[Readers, _View] = field(default_factory=dict)

    def search(
        self, query: str, vector: Vectors, place: str, without: Sequence[int], large_vector: Vectors | None
    ) -> list[Match]:
        if large_vector is None:
            return self.index.search(query, vector, _MAX_FOUND, place, without)
        matches = self.index.search(query, vector, _RECONSIDERED, place, without)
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
        small, standing, unsearched, size = _is_small(known.values()), list[Passage](), list(hidden), 0
        for number, passage in known.items():
            if small or (passage.always and size < 3 * MAX_STANDING_CHARACTERS):
                size += len(str(passage)) + 1
                standing.append(passage)
                unsearched.append(number)
        return _View(
            "\n".join(str(each) for each in standing if not each.when),
            unsearched,
            len(unsearched) < len(self.passages),
            {number: passage for number, passage in known.items() if passage.when},
            [each for each in standing if each.when],
            standing,
        )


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
        self._corpus = _Corpus()
        self._stamps: Stamps | None = None
        self._reloading: asyncio.Task[None] | None = None
        self._complaint = self._omissions = ""
        self._books: list[Path] = []

    @property
    def pronunciations(self) -> dict[str, str]:
        return self._corpus.pronunciations

    def standing(self, readers: Readers) -> str:
        """What belongs in every prompt: all of a small lore, or else the passages marked `Always`."""
        return self._corpus.view(readers).standing

    def standing_passages(self, readers: Readers) -> Sequence[Passage]:
        """Those that `standing` and `unlocked` are made of."""
        return self._corpus.view(readers).standing_passages

    def conditional(self, readers: Readers) -> Iterable[Passage]:
        return self._corpus.view(readers).conditional.values()

    def unlocked(self, readers: Readers, story: Values) -> tuple[str, ...]:
        """What belongs in one visitor's every prompt, beside `standing`."""
        return tuple(str(each) for each in self._corpus.view(readers).standing_conditional if each.is_unlocked(story))

    def is_searched(self, readers: Readers) -> bool:
        return self._corpus.view(readers).is_searched

    async def load(self) -> None:
        stamps = await asyncio.to_thread(files_in, self._paths)
        if stamps == self._stamps:
            return
        self._stamps, progress = stamps, Progress()  # a file that cannot be read is not tried again until it changes
        try:
            self._corpus = await self._read(stamps, progress)
        except asyncio.CancelledError:
            progress.stop()
            self._stamps = None
            raise

    async def _read(self, stamps: Stamps, progress: Progress) -> _Corpus:
        # World Info that a bad edit has broken is an error, and not one more file to skip.
        reading = await asyncio.to_thread(read_lore, stamps, self._inline, [*self._paths, *self._books], progress)
        self._books = [file for file in stamps if file.suffix.lower() == ".json" and file not in reading.skipped]
        if (omissions := reading.omissions) not in ("", self._omissions):
            logging.getLogger("voice_npc").warning("%s", "".join(filter(str.isprintable, omissions)))
        self._omissions, corpus = (
            omissions,
            _Corpus(passages := reading.passages, pronunciations=reading.pronunciations),
        )
        if not _is_small(passages):
            texts = await asyncio.to_thread(_texts, passages, progress)
            stage = f"embedding {len(texts):,} passages"
            vectors = await embed_cached(texts, self._embedder, self._cache, functools.partial(progress.at, stage))
            corpus.index = await asyncio.to_thread(_indexed, passages, vectors, progress)
            if self._large:
                await self._large.open()
                step = functools.partial(progress.at, f"{stage} with the large model")
                corpus.large_vectors = await embed_cached(texts, self._large, self._cache, step)
        return corpus

    async def refresh(self, complain: Callable[[str], None]) -> None:
        """Picks up edits. After a bad one, the lore stays as it was."""
        if self._paths and (self._reloading is None or self._reloading.done()):
            self._reloading = asyncio.create_task(self._reload(complain))
            await asyncio.wait([self._reloading], timeout=_RELOAD_WAIT_S)

    async def close(self) -> None:
        if self._reloading:
            await stop(self._reloading)

    async def find(
        self, text: str, last_exchange: str, place: str, limit: int, readers: Readers = (), story: Values | None = None
    ) -> list[tuple[Passage, float]]:
        """The best passages with their scores, relevant or not."""
        corpus = self._corpus
        if not (view := corpus.view(readers)).is_searched or not text:
            return []
        queries = [text]
        if wording.asks(text):  # context says what a question is about, but must not make one out of "That's nice."
            if place and is_of_this_place(text):
                queries.append(f"{place}. {text}")
            if last_exchange and points_back(text) and len(wording.content_words(text)) <= 5:
                queries.append(f"{last_exchange} {text}")

        def ranked(large_vectors: Iterable[Vectors | None]) -> list[tuple[Passage, float]]:
            scores = dict[int, float]()
            locked = (number for number, each in view.conditional.items() if not each.is_unlocked(story or {}))
            without = [*view.unsearched, *locked]
            for query, vector, large_vector in zip(queries, vectors, large_vectors, strict=False):
                for match in corpus.search(query, vector, place, without, large_vector):
                    scores[match.number] = max(match.score, scores.get(match.number, 0))
            best = sorted(scores, key=lambda number: -scores[number])[:_MAX_FOUND]
            return [(corpus.passages[number], scores[number]) for number in best]

        vectors = await self._embedder.embed(queries)
        found = await asyncio.to_thread(ranked, itertools.repeat(None))
        first, _, third, *_ = *(score for _, score in found), 0, 0, 0
        if self._large and first < _SURE and first - third < _CLEAR_LEAD:
            found = await asyncio.to_thread(ranked, await self._large.embed(queries))
        return found[:limit]

    async def look_up(
        self, text: str, last_exchange: str, place: str, limit: int, readers: Readers = ()
    ) -> list[Passage]:
        return relevant(text, await self.find(text, last_exchange, place, limit, readers))

    async def _reload(self, complain: Callable[[str], None]) -> None:
        try:
            await self.load()
            self._complaint = ""
        except VoiceNPCError as error:
            if str(error) != self._complaint:
                self._complaint = str(error)
                complain(f"{error} The lore stays as it was.")


def relevant(text: str, found: Sequence[tuple[Passage, float]]) -> list[Passage]:
    enough = max([_RELEVANT[wording.asks(text)], *(score * _ALMOST_AS_GOOD for _, score in found)])
    return [passage for passage, score in found if score >= enough]


def _texts(passages: list[Passage], progress: Progress) -> list[str]:
    """What is embedded. The page is found by its words alone, since it would blur the many passages that share it."""
    texts = []
    for done, each in enumerate(passages):
        progress.at("preparing passages", done, len(passages))
        texts.append(" ".join((each.under(each.title), *each.keywords)))
    return texts


def _indexed(passages: list[Passage], vectors: list[Vectors], progress: Progress) -> Index:
    index = Index()
    for done, (passage, vector) in enumerate(zip(passages, vectors, strict=True)):
        progress.at("indexing", done, len(passages))
        index.add(passage.text, vector, passage.title, passage.keywords, f"{passage.page} {passage.above}")
    return index

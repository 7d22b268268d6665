"""Finds texts by meaning and by word. Embeddings cannot tell one invented name from another; rare words can."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from rapidfuzz import fuzz, process

from voice_npc.language import wording
from voice_npc.language.search import framing_words, names_in
from voice_npc.memory.bm25 import BM25
from voice_npc.providers.local.embeddings import Vectors

_WORD_WEIGHT = 0.2
_TITLE_WEIGHT = 0.15
_PLACE_WEIGHT = 0.05
_FULL_SCORE_A_WORD, _FULL_TITLE_SCORE = 0.8, 2.5  # the BM25 scores that earn all of those weights
_MAX_QUERY_WORDS = 60
_MIN_MISHEARD_LETTERS = 6
_LIKENESS = {True: 75, False: 85}  # in percent, by whether the word is written as a name


@dataclass(frozen=True)
class Match:
    number: int
    """Counts the texts in the order that they were added."""
    score: float
    """The cosine of the embeddings, plus up to 0.35 for shared words."""


class Index:
    def __init__(self) -> None:
        self._count = 0
        self._vectors: Vectors = np.zeros((0, 0), np.float32)
        self._removed: list[int] = []
        self._words, self._titles = BM25(), BM25()
        self._names: dict[str, dict[str, None]] = defaultdict(dict)  # by initial, in order

    def add(
        self, text: str, vector: Vectors | None, title: str = "", keywords: Iterable[str] = (), page: str = ""
    ) -> int:
        """Without a vector, a text is found by its words alone. Any one keyword counts as the whole title.

        The words of `page`, the name of what the text is a part of, count as the text's own.
        """
        number, self._count = self._count, self._count + 1
        if vector is not None:
            if number >= len(self._vectors):
                grown = np.zeros((2 * number + 16, len(vector)), np.float32)
                grown[: len(self._vectors), : self._vectors.shape[1]] = self._vectors
                self._vectors = grown
            self._vectors[number] = vector
        title_words, key_words = wording.content_words(title), wording.content_words(" ".join(keywords))
        page_words = wording.content_words(page)
        self._words.add(wording.content_words(text) | title_words | key_words | page_words)
        self._titles.add(title_words | key_words)
        for name in title_words | page_words | names_in(text):
            self._names[name[0]][name] = None
        return number

    def with_other_cosines(self, matches: Sequence[Match], vector: Vectors, cosines: Vectors) -> list[Match]:
        """The matches that `vector` found, scored as if another model had."""
        gains = cosines - np.einsum("ij,j->i", self._vectors[[each.number for each in matches]], vector)
        return [Match(each.number, each.score + gain) for each, gain in zip(matches, gains.tolist(), strict=True)]

    def remove(self, number: int) -> None:
        self._removed.append(number)

    def search(
        self, text: str, vector: Vectors | None, limit: int, near: str = "", without: Sequence[int] = ()
    ) -> list[Match]:
        """The best first. Texts that mention `near` get a little more."""
        scores = np.zeros(self._count, np.float32)
        if vector is not None and len(self._vectors):
            # Not `@`: BLAS would wake threads that then spin against the language model's.
            vectors = self._vectors[: self._count]
            scores[: len(vectors)] = np.einsum("ij,j->i", vectors, vector)
        if words := self._words_in(text):
            shared = np.minimum(self._words.scores(words) / len(words) / _FULL_SCORE_A_WORD, 1)
            scores += (_WORD_WEIGHT if vector is not None else 1) * shared
            scores += _TITLE_WEIGHT * np.minimum(self._titles.scores(words) / _FULL_TITLE_SCORE, 1)
        if place := wording.content_words(near):
            scores += _PLACE_WEIGHT * np.minimum(self._words.scores(place) / len(place), 1)
        scores[[*self._removed, *without]] = -1
        best = np.argpartition(-scores, limit)[:limit] if self._count > limit else np.arange(self._count)
        matches = (Match(int(number), float(scores[number])) for number in best if scores[number] > 0)
        return sorted(matches, key=lambda match: -match.score)

    def _words_in(self, text: str) -> set[str]:
        """With names as a recogniser mangles them put right: "gull spire" and "Gulspire" are "Gullspire"."""
        spoken = wording.words(text)[-_MAX_QUERY_WORDS:]
        words = wording.content_words(" ".join(spoken)) - framing_words()
        for pair in itertools.pairwise(spoken):
            if (joined := wording.stem("".join(pair))) in self._names.get(joined[0], ()):
                words = words - set(map(wording.stem, pair)) | {joined}
        written_as_names = names_in(text)
        for word in [word for word in words if word not in self._words]:
            if word not in written_as_names and len(word) < _MIN_MISHEARD_LETTERS:
                continue
            names, likeness = self._names.get(word[0], {}).keys(), _LIKENESS[word in written_as_names]
            if close := process.extractOne(word, names, scorer=fuzz.ratio, score_cutoff=likeness):
                words = words - {word} | {close[0]}
        return words

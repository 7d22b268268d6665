"""Sorts a sentence into one of several classes, each of which is given by examples.

Kernel ridge regression on the examples' embeddings does this better than a small language model, and ten times as fast.
So a small model is not asked, while a capable one has the last word.
"""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache

from voice_npc.dialogue.impressions import Impressions
from voice_npc.dialogue.questions import UNSURE, Question, quoted
from voice_npc.memory.lore.cache import embed_cached
from voice_npc.providers.local.embeddings import Embedder, Vectors
from voice_npc.util.documents import read_toml

# Set with `python -m benchmarks.coach --set tuning`.
_RIDGE, _SHARPNESS, _LARGE_SHARE = 0.3, 10, 0.7
_SHOWN_EXAMPLES = 3

Odds = dict[str, float]


class Label(NamedTuple):
    name: str
    means: str
    examples: tuple[str, ...]


@dataclass(frozen=True)
class Classes:
    name: str
    task: str
    labels: tuple[Label, ...]

    @property
    def question(self) -> Question:
        labels = self.labels
        # Each round takes the classes in another order, or a model might go by the order.
        rounds = (
            sorted(labels, key=lambda each: each.examples[at % len(each.examples)][::-1])
            for at in range(_SHOWN_EXAMPLES)
        )
        shown = [
            (quoted(each.examples[at % len(each.examples)]), each.name) for at, row in enumerate(rounds) for each in row
        ]
        task = " ".join((self.task, *(f"{each.name}: {each.means}." for each in labels)))
        return Question(self.name, task, tuple(shown), (labels[0].name,), 0.5, 0.5)


def classes_in(file: Path) -> Classes:
    """From a TOML file that has a list of examples for each class."""
    examples = read_toml(file, "examples")
    return Classes(file.stem, "", tuple(Label(name, "", tuple(lines)) for name, lines in examples.items()))


class _Fit(NamedTuple):
    examples: Vectors
    weights: Vectors
    centre: Vectors
    """Of the examples' impressions."""


_FITS = LRUCache[tuple[tuple[str, ...], Classes], _Fit](32)


def _kernel(one: Vectors, other: Vectors) -> Vectors:
    likeness: Vectors = np.exp(np.einsum("nd,md->nm", one, other) - 1)
    return likeness


def _fitted(examples: Vectors, numbers: list[int], centre: Vectors) -> _Fit:
    wanted = np.eye(max(numbers) + 1)[numbers]
    weights = np.linalg.solve(_kernel(examples, examples) + _RIDGE * np.eye(len(numbers)), wanted - wanted.mean(0))
    return _Fit(examples, weights.astype(np.float32), centre)


def _beside(embedded: Vectors, impressions: Vectors, share: float) -> Vectors:
    unit = impressions / (np.linalg.norm(impressions, axis=1, keepdims=True) + 1e-6)
    return np.hstack([embedded * (1 - share) ** 0.5, unit * share**0.5])


def _normalised(odds: Mapping[str, float]) -> Odds:
    return {name: each / sum(odds.values()) for name, each in odds.items()}


def with_last_word(odds: Odds, answer: str) -> Odds:
    """The examples still tell a plain case from a faint one."""
    return odds if answer == UNSURE else {name: 0.1 * each + 0.9 * (name == answer) for name, each in odds.items()}


class Classifier:
    """The examples' vectors are kept beside the models, since there are hundreds."""

    def __init__(self, small: Embedder, large: Embedder | None) -> None:
        self._embedders = {small: 1 - _LARGE_SHARE, large: _LARGE_SHARE} if large else {small: 1.0}
        self._cache, self.likeness = small.models_dir / "example-vectors.db", small.likeness

    async def odds(self, classes: Classes, texts: Sequence[str], impressions: Impressions | None = None) -> list[Odds]:
        fit = await self._fit(classes, impressions)
        if not texts:
            return []
        vectors = self._joined([await each.embed_cached(texts) for each in self._embedders])
        if impressions:
            vectors = _beside(vectors, await impressions.of(texts) - fit.centre, impressions.aspect.share)
        rows = np.exp(_SHARPNESS * np.einsum("nm,mc->nc", _kernel(vectors, fit.examples), fit.weights))
        return [
            _normalised({each.name: float(odd) for each, odd in zip(classes.labels, row, strict=True)}) for row in rows
        ]

    async def fine_likeness(self, texts: Sequence[str], others: Sequence[str]) -> list[float]:
        """As `likeness`, by both models. The small one does not know that a dinghy is a boat."""
        scores = [share * np.array(await each.likeness(texts, others)) for each, share in self._embedders.items()]
        return list(map(float, np.sum(scores, axis=0)))

    async def _fit(self, classes: Classes, impressions: Impressions | None) -> _Fit:
        models = (*(each.name for each in self._embedders), impressions.name if impressions else "")
        if (fit := _FITS.get((models, classes))) is None:
            texts = [example for label in classes.labels for example in label.examples]
            numbers = [number for number, label in enumerate(classes.labels) for _ in label.examples]
            vectors = self._joined([np.array(await embed_cached(texts, each, self._cache)) for each in self._embedders])
            centre = np.zeros(0, np.float32)
            if impressions:
                centre = (read := await impressions.of(texts)).mean(axis=0)
                vectors = _beside(vectors, read - centre, impressions.aspect.share)
            fit = _FITS[models, classes] = await asyncio.to_thread(_fitted, vectors, numbers, centre)
        return fit

    def _joined(self, vectors: Sequence[Vectors]) -> Vectors:
        shares = self._embedders.values()
        return np.hstack([each * np.float32(share**0.5) for each, share in zip(vectors, shares, strict=True)])

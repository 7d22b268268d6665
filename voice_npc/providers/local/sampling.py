"""Draws a token from a model's scores, as llama.cpp does."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from voice_npc.providers.local.stepping import MIN_P, TOP_K, TOP_P

Scores = NDArray[np.floating]

_PER_REPEAT, _MOST_REPEATS = 2.5, 2


def softmax(logits: Scores) -> Scores:
    weights = np.exp(logits.astype(np.float64) - logits.max())
    return np.asarray(weights / weights.sum())


def likeliest(logits: Scores) -> Scores:
    """The others can no longer be drawn."""
    best = np.argsort(-logits)[:TOP_K]
    shares = softmax(logits[best])
    kept = best[(np.cumsum(shares) - shares < TOP_P) & (shares >= MIN_P * shares[0])]
    return np.where(np.isin(np.arange(len(logits)), kept), logits, -np.inf)


def following(written: list[int], openings: Sequence[list[int]]) -> list[int]:
    """The tokens that go on with one of the openings. There are none once any is complete."""
    begun = [each for each in openings if each[: len(written)] == written]
    return [] if written in begun else sorted({each[len(written)] for each in begun})


@dataclass(frozen=True)
class Draws:
    seed: int | None
    temperature: float

    def __call__(self, logits: Scores, position: int) -> int:
        """With a seed, a place in the text always draws the same number."""
        if not self.temperature:
            return int(logits.argmax())
        chance = np.random.default_rng(None if self.seed is None else [self.seed, position])
        return int(chance.choice(len(logits), p=softmax(logits / self.temperature)))


class Repeats:
    """A model that has used a turn of phrase twice uses it in every reply, which a penalty on single words misses."""

    def __init__(self, replies: Iterable[Sequence[int]]) -> None:
        self._runs = Counter[tuple[int, ...]](
            run for each in replies for run in zip(each, each[1:], each[2:], strict=False)
        )

    def penalty(self, written: Sequence[int], token: int) -> float:
        """For making a run of three tokens that an earlier reply has."""
        return _PER_REPEAT * min(self._runs[(*written[-2:], token)], _MOST_REPEATS)

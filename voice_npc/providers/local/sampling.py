"""Draws a token from a model's scores, as llama.cpp does."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from voice_npc.providers.local.stepping import MIN_P, TOP_K, TOP_P

Scores = NDArray[np.floating]


def softmax(logits: Scores) -> Scores:
    weights = np.exp(logits.astype(np.float64) - logits.max())
    return np.asarray(weights / weights.sum())


def likeliest(logits: Scores) -> Scores:
    """The others can no longer be drawn."""
    best = np.argsort(-logits)[:TOP_K]
    shares = softmax(logits[best])
    kept = best[(np.cumsum(shares) - shares < TOP_P) & (shares >= MIN_P * shares[0])]
    return np.where(np.isin(np.arange(len(logits)), kept), logits, -np.inf)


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

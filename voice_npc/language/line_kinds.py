"""Tells what kind of line a visitor has said, by a linear model on its embedding and its form.

`python -m benchmarks.grounding.fit` makes the weights from labelled lines.
"""

import functools
import itertools
import zlib
from pathlib import Path
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from voice_npc.language import claims, languages, readers, wording

Kind = Literal["question", "claim", "chat", "request", "aside", "personal"]
"""A question wants a fact, and a claim states one about the world. An aside is a story, a chore or outside opinion.
A personal question wants a fact of the character's own life."""

KINDS: tuple[Kind, ...] = get_args(Kind)
WEIGHTS, MULTILINGUAL_WEIGHTS = Path(__file__).with_suffix(".npy"), Path(__file__).with_suffix(".multilingual.npy")
_MAX_WORDS, _ENDING_WORDS = 80, range(3, 11)
_FORM_FEATURES, _FORM_WEIGHT = 1024, 0.15


def as_heard(line: str) -> str:
    """What is embedded. Capitals and punctuation are left out, since neither players nor recognisers keep to them.

    The multilingual model needs them: to it, a German noun in lower case is another word.
    """
    if not languages.current().is_english:
        return claims.as_question(tail) if wording.asks(tail := " ".join(line.split()[-_MAX_WORDS:])) else tail
    return " ".join(wording.words(line)[-_MAX_WORDS:])


def endings(line: str) -> list[str]:
    """Those that could be a question. People ramble first and ask last, and a recogniser may mark no break."""
    words = wording.words(line)
    return [
        ending for count in _ENDING_WORDS if count < len(words) and wording.asks(ending := " ".join(words[-count:]))
    ]


def features(line: str, vector: NDArray[np.float32]) -> NDArray[np.float32]:
    """An embedding says what a line is about. Its form shows in the little words, which are hashed."""
    words, form = as_heard(line).replace("'", "").split(), np.zeros(_FORM_FEATURES, np.float32)
    little = [word if not wording.content_words(word) else "_" for word in ("^", *words)]
    for mark in {*little, *map(" ".join, itertools.pairwise(little))}:
        form[zlib.crc32(mark.encode(errors="replace")) % _FORM_FEATURES] = _FORM_WEIGHT
    return np.concatenate([vector, form, np.array([1, 0.3 * wording.asks(line)], np.float32)])


def multilingual_features(line: str, vector: NDArray[np.float32]) -> NDArray[np.float32]:
    """The multilingual embeddings put a line beside its translations, so English examples serve every language."""
    forms = wording.asks, claims.asks_openly, readers.only_enquires, claims.addresses_reader, claims.speaks_of_self
    return np.concatenate([vector, np.array([1, *(0.6 * has(line) for has in forms)], np.float32)])


@functools.cache
def _weights(file: Path) -> NDArray[np.float32]:
    return np.asarray(np.load(file))


def odds_of_kinds(line: str, vector: NDArray[np.float32]) -> dict[Kind, float]:
    if languages.current().is_english:
        described, file = features(line, vector), WEIGHTS
    else:
        described, file = multilingual_features(line, vector), MULTILINGUAL_WEIGHTS
    scores = np.einsum("f,fk->k", described, _weights(file))
    odds = np.exp(scores - scores.max())
    return dict(zip(KINDS, (odds / odds.sum()).tolist(), strict=True))

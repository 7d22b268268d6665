"""Questions to the large reading model, whose answers are taken from all its scores by a linear model.

That errs less than its yes against its no. `python -m benchmarks.probes` makes the weights from labelled examples.
"""

import asyncio
import functools
from pathlib import Path
from typing import NamedTuple

import numpy as np

from voice_npc.language import languages
from voice_npc.providers.local.embeddings import Vectors
from voice_npc.providers.local.reader import FITS, LARGE_READER, Reader

WEIGHTS = Path(__file__).with_suffix(".npz")


@functools.cache
def _weights() -> dict[str, Vectors]:
    with np.load(WEIGHTS) as arrays:
        return dict(arrays)


def suit(reader: Reader) -> bool:
    """The weights were fitted to one model's scores for English."""
    return reader.recipe == LARGE_READER and languages.current().is_english


class Probe(NamedTuple):
    name: str
    prompt: str

    async def log_odds(self, reader: Reader, *texts: str, is_live: bool) -> float:
        """Of a yes, with the texts in the prompt's places."""
        weights = (await asyncio.to_thread(_weights))[self.name]
        scores = await reader.impression(self.prompt.format(*texts), is_live=is_live)
        return float(np.einsum("f,f->", scores, weights[:-1]) + weights[-1])


ANSWERS = Probe("answers", FITS)
WANTS = Probe("wants", 'A visitor says to you: "{}"\nDoes the visitor want you to {} now?')
REFUSES = Probe("refuses", "A: {}\nB: {}\nDoes B refuse what A asks for?")
WANTS_HUMAN = Probe("wants_human", 'A caller says: "{}"\nDoes the caller want to be put through to a human now?')
ASKS_NATURE = Probe("asks_nature", WANTS_HUMAN.prompt)  # so that one reading serves both
SEEKS_WORK = Probe(
    "seeks_work", 'A traveller says to you: "{}"\nIs the traveller asking for a job or offering to help you?'
)

"""Questions that the large reading model has been trained to answer, with an adapter and a linear model for each.

Those with the same prompt take one pass between them. `python -m benchmarks.probes` trains them on labelled examples.
"""

import asyncio
import functools
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

import numpy as np

from voice_npc.dialogue.acts import ACTS
from voice_npc.language import languages
from voice_npc.language.line_kinds import KINDS
from voice_npc.providers.local.embeddings import Vectors
from voice_npc.providers.local.reader import LARGE_READER, Reader

WEIGHTS = Path(__file__).with_suffix(".npz")
_MAX_CHARACTERS = 400
_YES_NO = "yes", "no"

Label = TypeVar("Label", bound=str)


@functools.cache
def _weights() -> dict[str, Vectors]:
    with np.load(WEIGHTS) as arrays:
        return dict(arrays)


def suit(reader: Reader) -> bool:
    """The weights were trained with one model, on English."""
    return reader.recipe == LARGE_READER and languages.current().is_english


@dataclass(frozen=True)
class Probe(Generic[Label]):
    name: str
    prompt: str
    labels: tuple[Label, ...]

    async def log_odds(self, reader: Reader, *texts: str, is_live: bool) -> float:
        """Of a yes, with the texts in the prompt's places."""
        yes, no = await self._scores(reader, texts, is_live)
        return float(yes - no)

    async def odds(self, reader: Reader, *texts: str, is_live: bool) -> dict[Label, float]:
        """Of each label."""
        scores = await self._scores(reader, texts, is_live)
        odds = np.exp(scores - scores.max())
        return dict(zip(self.labels, (odds / odds.sum()).tolist(), strict=True))

    async def _scores(self, reader: Reader, texts: tuple[str, ...], is_live: bool) -> Vectors:
        weights = (await asyncio.to_thread(_weights))[self.name]
        state = await reader.state(self.prompt.format(*(each[-_MAX_CHARACTERS:] for each in texts)), is_live=is_live)
        return np.asarray(np.einsum("lf,f->l", weights[:, :-1], state) + weights[:, -1])


_OF_LINE = '"{}"\nWhat does the speaker want?'
KIND = Probe("kind", _OF_LINE, KINDS)
WISH = Probe("wish", _OF_LINE, ("wish", "refusal", "other"))
TAKES_OFFER = Probe("takes_offer", _OF_LINE, ("accepts", "declines", "other"))
TRADE = Probe("trade", _OF_LINE, ("orders", "asks_sum", "other"))
BIDS = Probe("bids", _OF_LINE, _YES_NO)
WANTS_HUMAN = Probe("wants_human", _OF_LINE, _YES_NO)
ASKS_NATURE = Probe("asks_nature", _OF_LINE, _YES_NO)
SEEKS_WORK = Probe("seeks_work", _OF_LINE, _YES_NO)
ASKS_REPEAT = Probe("asks_repeat", _OF_LINE, _YES_NO)
ACT = Probe("act", _OF_LINE, ACTS)
INSULTS = Probe("insults", _OF_LINE, _YES_NO)
TELLS_FACT = Probe("tells_fact", _OF_LINE, _YES_NO)
ANSWERS = Probe("answers", 'Does "{}" answer the question "{}"?', _YES_NO)
CORRECTS = Probe("corrects", ANSWERS.prompt, _YES_NO)
CONFIRMS = Probe("confirms", ANSWERS.prompt, _YES_NO)
WANTS = Probe("wants", 'Visitor: "{}"\nDoes the visitor want you to {} now?', _YES_NO)
SAME = Probe("same", 'Do "{}" and "{}" ask the same thing?', _YES_NO)
REFUSES = Probe("refuses", "A: {}\nB: {}\nDoes B refuse what A asks for?", _YES_NO)
ALL = (
    *(KIND, WISH, TAKES_OFFER, TRADE, BIDS, WANTS_HUMAN, ASKS_NATURE, SEEKS_WORK, ASKS_REPEAT, ACT, INSULTS),
    *(TELLS_FACT, ANSWERS, CORRECTS, CONFIRMS, WANTS, SAME, REFUSES),
)

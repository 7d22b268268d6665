"""A small learnt correction to a built-in chat model, which teaches it to play a character or to choose an action.

It is added between the layers, so the downloaded model stays as it is for every other prompt. Each skill has its own,
so that training one cannot harm the other. `python -m benchmarks.adapter` trains them.
"""

import zlib
from pathlib import Path
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Skill = Literal["replies", "choices"]
SKILLS: tuple[Skill, ...] = get_args(Skill)


def file_for(model: str, skill: Skill) -> Path:
    return Path(__file__).with_name(f"{model}.{skill}.npy")


class Adapter:
    """The file's axes are: layer, down or up, rank, channel. Its layers are the model's last ones."""

    def __init__(self, file: Path, layers: int) -> None:
        stored = np.load(file)
        self._weights = dict(enumerate(stored.astype(np.float32), layers - len(stored)))
        self.mark = -1 - zlib.crc32(stored.tobytes())
        """Stands for the first token of its prompts, so that no cache takes what other weights have read for them."""

    def before(self, layer: int, hidden: Floats) -> Floats:
        if layer not in self._weights:
            return hidden
        down, up = self._weights[layer]
        # Without BLAS, whose threads would go on spinning beside the model's.
        return np.asarray(hidden + np.einsum("btr,rc->btc", np.einsum("btc,rc->btr", hidden, down), up))

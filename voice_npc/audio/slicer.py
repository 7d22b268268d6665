"""Cuts a stream into blocks of one size."""

import numpy as np

from voice_npc.audio import SLICE_SAMPLES, Samples, silence


class Slicer:
    def __init__(self, size: int = SLICE_SAMPLES) -> None:
        self._size = size
        self._rest = silence(0)

    def push(self, samples: Samples) -> list[Samples]:
        joined = np.concatenate([self._rest, samples])
        whole = len(joined) - len(joined) % self._size
        self._rest = joined[whole:]
        return [joined[start : start + self._size] for start in range(0, whole, self._size)]

    def flush(self) -> list[Samples]:
        """The last partial slice, if there is one, padded with silence."""
        return self.push(silence(-len(self._rest) % self._size))

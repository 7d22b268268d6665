"""Turns audio that arrives unevenly, or not at all, into a stream without holes."""

import numpy as np

from voice_npc.audio import SAMPLE_RATE_HZ, SILENT_SLICE, SLICE_SAMPLES, Samples, rms
from voice_npc.audio.ring import RingBuffer

_BACKLOG_WINDOW_SAMPLES = SAMPLE_RATE_HZ
_QUIET_SHARE_OF_LOUDEST = 0.1


class JitterBuffer:
    """One thread may write while another reads.

    After running dry it waits for `cushion` samples, so that the next slightly late packet makes no hole. With
    `catch_up`, a backlog that has stood for a second (a burst after a stall, or a sender's faster clock) is skipped
    in quiet moments instead of delaying everything that follows.
    """

    def __init__(self, capacity_s: float, cushion: int = SLICE_SAMPLES, *, catch_up: bool = True) -> None:
        self.ring = RingBuffer(int(capacity_s * SAMPLE_RATE_HZ))
        self._cushion = cushion
        self._catch_up = catch_up
        self._waited = 0
        self._window = self._surplus = self._least_backlog = 0
        self._loudest = 0.0

    def write(self, samples: Samples) -> None:
        self.ring.write(samples)

    def read(self, count: int = SLICE_SAMPLES) -> Samples:
        """Exactly `count` samples, with silence for those that have not come."""
        if self._waited < self._cushion:
            self._waited += count if len(self.ring) else 0
            return SILENT_SLICE if count == SLICE_SAMPLES else np.zeros(count, np.float32)
        samples = self.ring.read(count)
        if len(samples) < count:
            self._waited = self._surplus = self._least_backlog = 0
            return np.concatenate([samples, np.zeros(count - len(samples), np.float32)])
        return self._skip_backlog(samples) if self._catch_up else samples

    def _skip_backlog(self, samples: Samples) -> Samples:
        count, level = len(samples), rms(samples)
        self._loudest = max(level, self._loudest * 0.5 ** (count / SAMPLE_RATE_HZ / 10))
        if min(self._surplus, len(self.ring)) >= count and level <= self._loudest * _QUIET_SHARE_OF_LOUDEST:
            self._surplus -= count
            samples = self.ring.read(count)
        self._least_backlog = min(self._least_backlog, len(self.ring))
        self._window += count
        if self._window >= _BACKLOG_WINDOW_SAMPLES:
            self._surplus = self._least_backlog - self._cushion
            self._window, self._least_backlog = 0, len(self.ring)
        return samples

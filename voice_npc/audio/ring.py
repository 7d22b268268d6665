"""A bounded buffer between a producer and a consumer that may be on different threads."""

import threading

import numpy as np

from voice_npc.audio import Samples, silence


class RingBuffer:
    """When full it loses its oldest samples, since late audio is worth less than fresh, and counts the loss."""

    def __init__(self, capacity: int) -> None:
        self.overruns = 0
        self.lost_samples = 0
        self._store = silence(capacity)
        self._read = self._written = 0
        self._lock = threading.Lock()

    def __len__(self) -> int:
        with self._lock:
            return self._written - self._read

    def write(self, samples: Samples) -> None:
        capacity = len(self._store)
        kept = samples[-capacity:]
        with self._lock:
            self._written += len(samples)
            start = (self._written - len(kept)) % capacity
            before_wrap = min(len(kept), capacity - start)
            self._store[start : start + before_wrap] = kept[:before_wrap]
            self._store[: len(kept) - before_wrap] = kept[before_wrap:]
            if (lost := self._written - self._read - capacity) > 0:
                self.overruns += 1
                self.lost_samples += lost
                self._read += lost

    def read(self, limit: int) -> Samples:
        """Takes up to `limit` samples, without waiting for more."""
        with self._lock:
            count = min(limit, self._written - self._read)
            start = self._read % len(self._store)
            self._read += count
            head = self._store[start : start + count]
            return np.concatenate([head, self._store[: count - len(head)]])

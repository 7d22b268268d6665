"""A bounded buffer between a producer and a consumer that may be on different threads."""

import threading

import numpy as np

from voice_npc.audio import Samples

_SAMPLE_BYTES = 4


class RingBuffer:
    """When full it loses its oldest samples, since late audio is worth less than fresh, and counts the loss."""

    def __init__(self, capacity: int) -> None:
        self.overruns = 0
        self.lost_samples = 0
        self._capacity = capacity
        self._store = bytearray()  # cheap to cut at the front, and only as large as what it holds
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._store) // _SAMPLE_BYTES

    def write(self, samples: Samples) -> None:
        with self._lock:
            self._store += np.asarray(samples, np.float32).tobytes()
            if (lost := len(self) - self._capacity) > 0:
                self.overruns += 1
                self.lost_samples += lost
                del self._store[: lost * _SAMPLE_BYTES]

    def read(self, limit: int) -> Samples:
        """Takes up to `limit` samples, without waiting for more."""
        with self._lock:
            taken = self._store[: limit * _SAMPLE_BYTES]
            del self._store[: len(taken)]
        return np.frombuffer(taken, np.float32)

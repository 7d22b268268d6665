"""Streaming signal stages. Audio is mono float32 in -1..1, and no stage's output depends on how its input was cut."""

import math

import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.float32]

SAMPLE_RATE_HZ = 24_000
RECOGNITION_RATE_HZ = 16_000
TICKS_PER_S = 64
SLICE_SAMPLES = SAMPLE_RATE_HZ // TICKS_PER_S


def silence(count: int = SLICE_SAMPLES) -> Samples:
    return np.zeros(count, np.float32)


SILENT_SLICE = silence()
"""Read-only, and shared, so that a stage can tell without looking at its samples that there is nothing to do."""
SILENT_SLICE.flags.writeable = False


def rms(samples: Samples) -> float:
    return math.sqrt(np.add.reduce(np.square(samples), None) / samples.size) if len(samples) else 0.0


def peak(samples: Samples) -> float:
    return float(np.maximum.reduce(np.abs(samples), None, initial=0.0))


def to_pcm16(samples: Samples) -> NDArray[np.int16]:
    return np.asarray(np.rint(samples * 32768.0).clip(-32768, 32767), "<i2")


def from_pcm16(pcm: NDArray[np.int16]) -> Samples:
    return pcm.astype(np.float32) / np.float32(32768)


class PcmReader:
    """16-bit samples from a byte stream whose frames may end in the middle of one."""

    def __init__(self) -> None:
        self._odd_byte = b""

    def push(self, data: bytes) -> Samples:
        data = self._odd_byte + data
        self._odd_byte = data[len(data) // 2 * 2 :]
        return from_pcm16(np.frombuffer(data, "<i2", len(data) // 2))

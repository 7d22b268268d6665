"""A polyphase resampler that holds nothing back.

Library resamplers buffer 20 ms or more, and importing `scipy.signal` for one filter costs a second at start-up.
"""

import functools
import math

import numpy as np

from voice_npc.audio import Samples, silence

RATES_HZ = range(4_000, 384_001)
DELAY_S = 0.00175
_ATTENUATION_DB = 70
_BLOCK_SAMPLES = 4096
_FEW_PHASES = 4  # up to here, a pass for each phase is cheaper than gathering taps for each output


@functools.lru_cache(maxsize=16)
def _filter_bank(from_hz: int, to_hz: int) -> Samples:
    """One row of taps, oldest sample first, for each position of an output between two inputs."""
    phases = to_hz // math.gcd(from_hz, to_hz)
    filter_hz = from_hz * phases
    half = int(DELAY_S * filter_hz)
    # Kaiser's formulas. The transition band ends at the lower Nyquist frequency, so nothing folds back.
    transition_hz = (_ATTENUATION_DB - 7.95) / (2.285 * 2 * math.pi * 2 * DELAY_S)
    cutoff_hz = (min(from_hz, to_hz) - transition_hz) / 2
    window = np.kaiser(2 * half + 1, 0.1102 * (_ATTENUATION_DB - 8.7))
    taps = np.sinc(np.arange(-half, half + 1) * 2 * cutoff_hz / filter_hz) * window
    taps = np.pad(taps * phases / taps.sum(), (0, -len(taps) % phases))
    return np.ascontiguousarray(taps.reshape(-1, phases).T[:, ::-1], np.float32)


class Resampler:
    """After n input samples it has given ceil(n * to_hz / from_hz), delayed by `DELAY_S`."""

    def __init__(self, from_hz: int, to_hz: int) -> None:
        common = math.gcd(from_hz, to_hz)
        self._up, self._down = to_hz // common, from_hz // common
        self._bank = np.ones((1, 1), np.float32) if from_hz == to_hz else _filter_bank(from_hz, to_hz)
        self.reset()

    def reset(self) -> None:
        self._history = silence(self._bank.shape[1] - 1)
        self._next = 0  # where the next output falls, in 1/up of an input sample from the next input

    def push(self, samples: Samples) -> Samples:
        if self._up == self._down or not len(samples):
            return samples
        if len(samples) <= _BLOCK_SAMPLES:
            return self._filter(samples)
        starts = range(0, len(samples), _BLOCK_SAMPLES)
        return np.concatenate([self._filter(samples[start : start + _BLOCK_SAMPLES]) for start in starts])

    def flush(self) -> Samples:
        """The end of the signal, which is still inside the filter."""
        tail = self.push(silence(len(self._history)))
        self.reset()
        return tail

    def _filter(self, block: Samples) -> Samples:
        signal = np.concatenate([self._history, block])
        places = range(self._next, len(block) * self._up, self._down)
        self._next += len(places) * self._down - places.stop
        self._history = signal[len(block) :]
        # `sliding_window_view` makes the same view, and takes as long over its checks as the filter does.
        windows = np.ndarray((len(block), self._bank.shape[1]), signal.dtype, signal, strides=signal.strides * 2)
        output = np.empty(len(places), np.float32)
        if self._up > _FEW_PHASES:
            inputs, phases = np.divmod(np.arange(places.start, places.stop, places.step), self._up)
            return np.vecdot(windows[inputs], self._bank[phases], output)
        for first, place in enumerate(places[: self._up]):
            np.vecdot(windows[place // self._up :: self._down], self._bank[place % self._up], output[first :: self._up])
        return output


def resample(samples: Samples, from_hz: int, to_hz: int) -> Samples:
    """A whole signal at once."""
    resampler = Resampler(from_hz, to_hz)
    return np.concatenate([resampler.push(samples), resampler.flush()])

"""Automatic gain control that follows speech and nothing else."""

import numpy as np

from voice_npc.audio import RECOGNITION_RATE_HZ, Samples, peak, rms, silence

TARGET_RMS = 0.15
MAX_GAIN = 50.0
CEILING = 0.98

_BLOCK_S = 0.004
_LEVEL_MEMORY_S = 1.5


def _per_block(db_per_s: float) -> float:
    return float(10 ** (db_per_s * _BLOCK_S / 20))


_RISE, _FALL, _LIMITER_RELEASE = _per_block(db_per_s=60), _per_block(db_per_s=120), _per_block(db_per_s=250)


def level(clip: Samples, speech: Samples) -> Samples:
    """A whole clip at the one gain that suits its speech."""
    gain = min(TARGET_RMS / max(rms(speech), TARGET_RMS / MAX_GAIN), CEILING / max(peak(clip), 1e-9))
    return clip * np.float32(gain)


class AutomaticGain:
    """Gives one sample for each it takes, 8 ms late: that look-ahead lets the gain come down before a peak.

    The caller says which samples are speech. Between them the gain stays where it is, so room noise never raises it.
    """

    def __init__(self, gain: float = 1.0) -> None:
        self._size = round(_BLOCK_S * RECOGNITION_RATE_HZ)
        self._ramp = np.arange(self._size, dtype=np.float32) / self._size
        self.gain = self._applied = gain
        self._power = 0.0
        self._speech_blocks = 0
        self._input, self._input_is_speech = silence(self._size), True  # one block is always held back
        self._output = silence(self._size)

    def push(self, samples: Samples, *, speech: bool) -> Samples:
        signal = np.concatenate([self._input, samples])
        blocks = signal[: len(signal) - len(signal) % self._size].reshape(-1, self._size)
        peaks, powers = np.abs(blocks).max(axis=1).tolist(), (np.vecdot(blocks, blocks) / self._size).tolist()
        gains = [self._applied]
        for held_peak, next_peak, power in zip(peaks, peaks[1:], powers[1:], strict=False):
            if speech and self._input_is_speech:
                self._adapt(power)
            self._input_is_speech = True
            # Both ends of a block's gain ramp respect its peak, so no sample between them can clip.
            gains.append(min(self.gain, CEILING / max(held_peak, next_peak, 1e-9), gains[-1] * _LIMITER_RELEASE))
        self._input, self._applied = signal[blocks.size - self._size :], gains[-1]
        self._input_is_speech &= speech or not len(samples) or len(self._input) == self._size
        ends = np.array(gains, np.float32)[:, None]
        ready = np.concatenate(
            [self._output, (blocks[:-1] * (ends[:-1] + (ends[1:] - ends[:-1]) * self._ramp)).ravel()]
        )
        self._output = ready[len(samples) :]
        return ready[: len(samples)]

    def flush(self) -> Samples:
        return self.push(silence(2 * self._size), speech=False)

    def _adapt(self, power: float) -> None:
        # A plain mean at first, so that the first words set the level; then a moving one.
        self._speech_blocks = min(self._speech_blocks + 1, round(_LEVEL_MEMORY_S / _BLOCK_S))
        self._power += (power - self._power) / self._speech_blocks
        wanted = TARGET_RMS / max(self._power**0.5, TARGET_RMS / MAX_GAIN)
        self.gain = min(max(wanted, self.gain / _FALL), self.gain * _RISE)

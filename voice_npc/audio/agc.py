"""Automatic gain control that follows speech and nothing else."""

import numpy as np

from voice_npc.audio import RECOGNITION_RATE_HZ, Samples, peak, rms, silence

TARGET_RMS = 0.15
MAX_GAIN = 50.0
CEILING = 0.98

_BLOCK_S = 0.004
_LEVEL_MEMORY_S = 1.5
_RISE_DB_PER_S = 60.0
_FALL_DB_PER_S = 120.0
_LIMITER_RELEASE_DB_PER_S = 250.0


def _per_block(db_per_s: float) -> float:
    return float(10 ** (db_per_s * _BLOCK_S / 20))


def level(clip: Samples, speech: Samples) -> Samples:
    """A whole clip at the one gain that suits its speech."""
    gain = min(TARGET_RMS / max(rms(speech), TARGET_RMS / MAX_GAIN), CEILING / max(peak(clip), 1e-9))
    return clip * np.float32(gain)


class AutomaticGain:
    """Gives one sample for each it takes, 8 ms late: that look-ahead lets the gain come down before a peak.

    The caller says which samples are speech. Between them the gain stays where it is, so room noise never raises it.
    """

    def __init__(self, gain: float = 1.0, rate_hz: int = RECOGNITION_RATE_HZ) -> None:
        self._initial_gain = gain
        self._size = round(_BLOCK_S * rate_hz)
        self._ramp = np.arange(self._size, dtype=np.float32) / self._size
        self.reset()

    def reset(self) -> None:
        self.gain = self._applied = self._initial_gain
        self._power = 0.0
        self._speech_blocks = 0
        self._input, self._is_speech = silence(0), np.zeros(0, bool)
        self._held, self._output = silence(self._size), silence(self._size)

    def push(self, samples: Samples, *, speech: bool) -> Samples:
        self._input = np.concatenate([self._input, samples])
        self._is_speech = np.concatenate([self._is_speech, np.full(len(samples), speech)])
        output = [self._output, *self._release_steadily()]
        while len(self._input) >= self._size:
            block, self._input = self._input[: self._size], self._input[self._size :]
            if self._is_speech[: self._size].all():
                self._adapt(block)
            self._is_speech = self._is_speech[self._size :]
            output.append(self._release_held(block))
        ready = np.concatenate(output)
        self._output = ready[len(samples) :]
        return ready[: len(samples)]

    def flush(self) -> Samples:
        return self.push(silence(2 * self._size), speech=False)

    def _release_steadily(self) -> list[Samples]:
        """All whole blocks at once, if the gain would be the same for each: so it is whenever nobody speaks."""
        whole = len(self._input) - len(self._input) % self._size
        if self._applied != self.gain or self._is_speech.any():
            return []
        blocks = np.concatenate([self._held, self._input[:whole]])
        if peak(blocks) * self.gain >= CEILING:
            return []
        self._held, self._input, self._is_speech = blocks[whole:], self._input[whole:], self._is_speech[whole:]
        return [blocks[:whole] * np.float32(self.gain)]

    def _adapt(self, block: Samples) -> None:
        # A plain mean at first, so that the first words set the level; then a moving one.
        self._speech_blocks = min(self._speech_blocks + 1, round(_LEVEL_MEMORY_S / _BLOCK_S))
        self._power += (rms(block) ** 2 - self._power) / self._speech_blocks
        wanted = TARGET_RMS / max(self._power**0.5, TARGET_RMS / MAX_GAIN)
        self.gain = min(max(wanted, self.gain / _per_block(_FALL_DB_PER_S)), self.gain * _per_block(_RISE_DB_PER_S))

    def _release_held(self, following: Samples) -> Samples:
        """Both ends of a block's gain ramp respect its peak, so no sample between them can clip."""
        safe = CEILING / max(peak(self._held), peak(following), 1e-9)
        end = min(self.gain, safe, self._applied * _per_block(_LIMITER_RELEASE_DB_PER_S))
        scaled = self._held * (self._applied + (end - self._applied) * self._ramp)
        self._held, self._applied = following, end
        return scaled.astype(np.float32)

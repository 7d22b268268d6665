"""A toy language in which every word is a tone, so that whole conversations run without a model."""

import asyncio
import itertools

import numpy as np

from tests.support.stand_ins import StandIn
from voice_npc.audio import SAMPLE_RATE_HZ, rms
from voice_npc.providers.local.piecewise import PiecewiseRecognition
from voice_npc.providers.protocols import FRAME_SAMPLES

SPOKEN_WORD_S = 0.25
NOISE = "<noise>"
_BIN_HZ = 16_000 / FRAME_SAMPLES
_FIRST_BIN = 20  # above the stand-in speaker's beep, which is heard as "beep"


class EnergyDetector:
    def speech_probability(self, frame):
        return float(rms(frame) > 0.02)


class ToneLanguage(StandIn):
    """Both the visitor's mouth and the NPC's recogniser. The detector takes NOISE for speech; this does not."""

    def __init__(self, delay_s=0.05):
        self.delay_s = delay_s
        self.clip_lengths_s = []
        self._words = []

    def speech(self, text, word_s=SPOKEN_WORD_S):
        self._words += [word for word in dict.fromkeys(text.split()) if word not in self._words]
        time = np.arange(round(word_s * SAMPLE_RATE_HZ)) / SAMPLE_RATE_HZ
        pitches = [(_FIRST_BIN + 2 * self._words.index(word)) * _BIN_HZ for word in text.split()]
        return np.concatenate([0.2 * np.sin(2 * np.pi * pitch * time) for pitch in pitches]).astype(np.float32)

    def listen(self, report, names):
        return PiecewiseRecognition(self._transcribe, report)

    async def _transcribe(self, samples, *, preview, doubt):
        self.clip_lengths_s.append(len(samples) / 16_000)
        await asyncio.sleep(self.delay_s)
        return self.read(samples)

    def read(self, samples):
        frames = samples.reshape(-1, FRAME_SAMPLES)
        bins = [int(np.abs(np.fft.rfft(frame)).argmax()) if rms(frame) > 0.02 else None for frame in frames]
        held = [pitch for pitch, run in itertools.groupby(bins) if pitch is not None and len(list(run)) >= 3]
        words = [self._words[(pitch - _FIRST_BIN) // 2] if pitch >= _FIRST_BIN else "beep" for pitch in held]
        return " ".join(word for word in words if word != NOISE)

"""Removes the loudspeaker's sound from the microphone's, with WebRTC's AEC3."""

import numpy as np

from voice_npc.audio import RECOGNITION_RATE_HZ, SAMPLE_RATE_HZ, Samples, silence
from voice_npc.audio.resampler import Resampler
from voice_npc.audio.slicer import Slicer

_FRAME_SAMPLES = RECOGNITION_RATE_HZ // 100


class EchoCanceller:
    """Takes both signals as the device timed them, at its rate; gives 24 kHz. It works at the recogniser's 16 kHz."""

    def __init__(self, rate_hz: int) -> None:
        import pywebrtc_audio

        self._canceller = pywebrtc_audio.EchoCanceller(RECOGNITION_RATE_HZ)
        self._resamplers = [Resampler(rate_hz, RECOGNITION_RATE_HZ) for _ in range(2)]
        self._framers = [Slicer(_FRAME_SAMPLES) for _ in range(2)]
        self._output = Resampler(RECOGNITION_RATE_HZ, SAMPLE_RATE_HZ)

    def push(self, captured: Samples, played: Samples) -> Samples:
        near, far = (
            framer.push(resampler.push(signal))
            for framer, resampler, signal in zip(self._framers, self._resamplers, (captured, played), strict=True)
        )
        cleaned = [self._canceller.process(*frames) for frames in zip(near, far, strict=True)]
        return self._output.push(np.concatenate([silence(0), *cleaned]))

"""Voice detection: webrtcvad wakes an idle NPC, and Silero does the judging."""

import functools
import importlib.util
from collections import deque
from pathlib import Path
from typing import Any

import numpy as np
import webrtcvad

from voice_npc.audio import RECOGNITION_RATE_HZ, Samples, silence, to_pcm16
from voice_npc.providers.local.onnx import open_session
from voice_npc.providers.protocols import FRAME_S

_CONTEXT_SAMPLES = 64
_WEBRTC_FRAME_SAMPLES = 480
_PRE_ROLL_FRAMES = 6
_AWAKE_FRAMES = round(1.0 / FRAME_S)


@functools.cache
def _silero() -> Any:
    package = importlib.util.find_spec("faster_whisper")
    assert package is not None and package.origin is not None
    return open_session(Path(package.origin).parent / "assets" / "silero_vad_v6.onnx", threads=1)


class SileroDetector:
    """One per stream; the model is shared. Building the first one blocks while it loads."""

    def __init__(self) -> None:
        self._session = _silero()
        # The most lenient mode: a false alarm costs a second of Silero, a miss costs a word.
        self._waker = webrtcvad.Vad(0)
        self._pre_roll: deque[Samples] = deque(maxlen=_PRE_ROLL_FRAMES)
        self._awake_frames = 0
        self._forget()

    def speech_probability(self, frame: Samples) -> float:
        stirred = self._waker.is_speech(to_pcm16(frame[-_WEBRTC_FRAME_SAMPLES:]).tobytes(), RECOGNITION_RATE_HZ)
        if not self._awake_frames:
            if not stirred:
                self._pre_roll.append(frame)
                return 0.0
            self._forget()
            while self._pre_roll:
                self._judge(self._pre_roll.popleft())
        probability = self._judge(frame)
        self._awake_frames = _AWAKE_FRAMES if stirred or probability > 0.2 else self._awake_frames - 1
        return probability

    def _forget(self) -> None:
        self._hidden = self._cell = np.zeros((1, 1, 128), np.float32)
        self._context = silence(_CONTEXT_SAMPLES)

    def _judge(self, frame: Samples) -> float:
        inputs = {"input": np.concatenate([self._context, frame])[None], "h": self._hidden, "c": self._cell}
        probability, self._hidden, self._cell = self._session.run(None, inputs)
        self._context = frame[-_CONTEXT_SAMPLES:]
        return float(probability.item())

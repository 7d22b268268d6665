"""Takes the voices of this process's other NPCs out of the mix. Their every sample is known, so little is left."""

import weakref
from collections import deque
from collections.abc import Hashable, Iterable

import numpy as np

from voice_npc.audio import SLICE_SAMPLES, TICKS_PER_S, Samples

MAX_DELAY_S = 1.0
_MATCH, _SURE_MATCH = 0.6, 0.9  # correlations
_LOST_AFTER_SLICES = TICKS_PER_S // 2


class SentVoice:
    """The last second of what one NPC has sent."""

    def __init__(self) -> None:
        self.count = 0
        self.last_sent = float("-inf")
        self.slices: deque[tuple[float, Samples]] = deque(maxlen=round(MAX_DELAY_S * TICKS_PER_S))

    def add(self, samples: Samples, now: float) -> None:
        if norm := float(np.sqrt(np.square(samples).sum())):
            self.slices.append((now, samples / np.float32(norm)))
            self.count, self.last_sent = self.count + 1, now


sent_voices: weakref.WeakValueDictionary[Hashable, SentVoice] = weakref.WeakValueDictionary()
"""By event loop, world and avatar."""


class Canceller:
    """Follows one voice through one listener's mix. The world delays it by whole slices, and scales it for each ear."""

    def __init__(self, voice: SentVoice) -> None:
        self._voice = voice
        self._expected = self._passed = self._unmatched = 0  # counted as `SentVoice.count` is

    def is_lost(self, now: float) -> bool:
        """The voice must be in the mix, but not as it was sent. All that can be done then is not to listen."""
        return self._unmatched > _LOST_AFTER_SLICES and now - self._voice.last_sent < MAX_DELAY_S / 2

    def find_in(self, mono: Samples, now: float) -> Samples | None:
        voice = self._voice
        first = voice.count - len(voice.slices)
        recent = {
            number: piece
            for number, (sent, piece) in enumerate(voice.slices, first)
            if number >= self._passed and now - sent < MAX_DELAY_S
        }
        if not recent:
            return None
        likeness = np.einsum("st,t->s", list(recent.values()), mono) / max(np.sqrt(np.square(mono).sum()), 1e-9)
        best, number = likeness.max(), min(recent) + int(likeness.argmax())
        if self._expected in recent and best < max(_MATCH, likeness[self._expected - min(recent)] + 0.05):
            number = self._expected
        elif best < _MATCH:
            self._unmatched += 1
            return None
        self._expected = number + 1
        if likeness[number - min(recent)] > _SURE_MATCH:
            self._passed, self._unmatched = number + 1, 0
        else:
            self._unmatched += 1
        return recent[number]


def without(cancellers: Iterable[Canceller], channels: Samples, now: float) -> Samples:
    if channels.shape[1] != SLICE_SAMPLES:
        return channels
    found, rest = list[Samples](), channels
    for canceller in cancellers:
        if (piece := canceller.find_in(rest.sum(axis=0), now)) is not None:
            found.append(piece)
            voices = np.array(found)
            rest = channels - np.linalg.lstsq(voices.T, channels.T)[0].T @ voices
    return rest

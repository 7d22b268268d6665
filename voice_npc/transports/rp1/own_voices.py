"""Takes the voices of this process's NPCs out of the mix. Their every sample is known, so little is left.

A world scales whole slices for each ear. Under load it also delays, drops, repeats and overlaps them, so a mix is first
explained by any slices that were sent, in any order. Somebody else's voice never fits those closely. Only when there is
one in the mix does the order in which slices were sent have to tell which of them lie under it.
"""

import math
import weakref
from collections.abc import Collection, Hashable

import numpy as np
from numpy.typing import NDArray

from voice_npc.audio import SLICE_SAMPLES, TICKS_PER_S, Samples, rms
from voice_npc.transports.rp1.wire import Fields

_USUAL_DELAY_S = 1.0
_UNPROVEN_DELAY_S = 4.0  # a voice that has never been in the mix is not worth a longer search
_MAX_DELAY_S = 15.0  # a link that is silent for this long has been given up
_KEPT_SLICES = 8 * TICKS_PER_S
_MATCH, _SURE_MATCH = 0.6, 0.9  # correlations
_LOST_AFTER_SLICES = TICKS_PER_S // 2
_MAX_SKIPPED_SLICES = 8
_MAX_OVERLAPPING, _MAX_OVER_NOISE = 10, 4
_NEIGHBOURS = 3  # on both sides, since a mix of overlapping slices may also come twice
_NOISE_SHARE = 0.25  # of the level, from an open microphone
_PROOF_SLICES = 4
_LEAST_GAIN = 0.15  # of the energy that is left; a search that gains less with a slice is chasing somebody else's voice
_ROUNDING_RMS = 3e-5  # three times what 16-bit samples add
_TELLING_WEIGHT = 3e-3  # a fainter slice is hard to tell from others
_AUDIBLE_RMS = 0.01


class SentVoice:
    """The last seconds of what one NPC has sent, as numbered slices of length one."""

    _slices: Samples
    _times: NDArray[np.float64]

    def __init__(self) -> None:
        self.count = self.audible_count = 0
        self.last_sent = -math.inf
        self.state: Fields = {}
        """How its avatar stands."""
        self._forget()

    def add(self, samples: Samples, now: float) -> None:
        if level := rms(samples := samples.clip(-1, 1)):
            if not len(self._slices):
                self._slices = np.zeros((_KEPT_SLICES, SLICE_SAMPLES), np.float32)
                self._times = np.zeros(_KEPT_SLICES)
            row = self.count % _KEPT_SLICES
            self._slices[row], self._times[row] = samples / (level * math.sqrt(SLICE_SAMPLES)), now
            self.count, self.last_sent = self.count + 1, now
            self.audible_count = self.count if level > _AUDIBLE_RMS else self.audible_count

    def expire(self, now: float) -> None:
        if self.kept and now - self.last_sent > _MAX_DELAY_S:
            self._forget()

    @property
    def kept(self) -> range:
        return range(max(self._first, self.count - _KEPT_SLICES), self.count)

    def slices(self, numbers: range) -> Samples:
        return self._slices[_rows(numbers)]

    def sent_at(self, numbers: range) -> NDArray[np.float64]:
        return self._times[_rows(numbers)]

    def _forget(self) -> None:
        self._first = self.count
        self._slices = np.zeros((0, SLICE_SAMPLES), np.float32)
        self._times = np.zeros(0)


def _rows(numbers: range) -> NDArray[np.int_]:
    return np.arange(numbers.start, numbers.stop) % _KEPT_SLICES


class WorldVoices(dict[int, SentVoice]):
    """By avatar."""


sent_voices: weakref.WeakValueDictionary[Hashable, WorldVoices] = weakref.WeakValueDictionary()
"""By event loop and world."""


class Canceller:
    """Follows one voice through one listener's mix."""

    def __init__(self, voice: SentVoice, *, audible: bool) -> None:
        self.voice, self.audible = voice, audible
        """Whether the mix is known to carry it. The listener's own, or an unlisted one, must first be found there."""
        self._expected = self._passed = self._unmatched = 0  # counted as `SentVoice.count` is
        self._since_sure, self._run = _LOST_AFTER_SLICES, 0

    def is_lost(self, now: float) -> bool:
        """The voice must be in the mix, but not as it was sent. All that can be done then is not to listen."""
        return self._unmatched > _LOST_AFTER_SLICES and now - self.voice.last_sent < _USUAL_DELAY_S / 2

    def is_due(self, now: float) -> bool:
        """Some of it has yet to come, or has just come and may come again."""
        voice = self.voice
        if not voice.kept or (not self.audible and now - voice.last_sent > _UNPROVEN_DELAY_S):
            return False
        return self._passed < voice.audible_count or self._is_locked

    @property
    def _is_locked(self) -> bool:
        return self._since_sure < _LOST_AFTER_SLICES

    def around_next(self, reach: int) -> range:
        """The slice that should come next, and this many on either side of it."""
        kept = self.voice.kept
        return range(max(self._expected - reach, kept.start), min(self._expected + reach + 1, kept.stop))

    def confirm(self, number: int) -> None:
        self._run = self._run + 1 if -1 <= number - self._passed < _MAX_SKIPPED_SLICES else 0
        self._expected = self._passed = number + 1
        self._unmatched = self._since_sure = 0
        self.audible |= self._run >= _PROOF_SLICES

    def follow(self, mono: Samples, now: float) -> Samples | None:
        """The slice that is likeliest to lie under somebody else's sound."""
        voice, locked = self.voice, self._is_locked
        self._since_sure += 1
        waiting = range(max(self._passed - locked, voice.kept.start), voice.count)
        if not (self.audible and waiting):
            return None
        likeness = _products(slices := voice.slices(waiting), mono) / max(float(np.linalg.norm(mono)), 1e-9)
        ahead = np.arange(waiting.start, waiting.stop) - self._expected
        timely = (now - voice.sent_at(waiting) < _USUAL_DELAY_S) | (locked & (ahead < _MAX_SKIPPED_SLICES))
        timely[0] &= waiting.start >= self._passed  # a repeat of the last one has to be a sure match
        likeness[~timely & (likeness <= _SURE_MATCH)] = -np.inf
        if (best := likeness.max()) == -np.inf:
            return None
        number = waiting[int(likeness.argmax())]
        expected = likeness[self._expected - waiting.start] if self._expected in waiting else -np.inf
        if expected > -np.inf and best < max(_MATCH, expected + 0.05):
            number, best = self._expected, expected
        elif best < _MATCH:
            self._unmatched += 1
            return None
        if best > _SURE_MATCH:
            self.confirm(number)
        else:
            self._expected, self._unmatched = number + 1, self._unmatched + 1
        return np.asarray(slices[number - waiting.start])


def without(cancellers: Collection[Canceller], channels: Samples, now: float) -> Samples:
    due = [each for each in cancellers if each.is_due(now)]
    if not due or channels.shape[1] != SLICE_SAMPLES:
        return channels
    if rms(channels) < _ROUNDING_RMS:
        return np.zeros_like(channels)
    if (rest := _explain(channels, {each: each.around_next(0) for each in due}, noise_share=0)) is not None:
        return rest
    if (rest := _explain(channels, {each: each.voice.kept for each in due}, _NOISE_SHARE)) is not None:
        return rest
    if (rest := _explain_together(channels, [each for each in due if each.audible])) is not None:
        return rest
    found, rest = list[Samples](), channels
    for canceller in due:
        if (piece := canceller.follow(rest.sum(axis=0), now)) is not None:
            found.append(piece)
            rest = _less(found, channels)
    return rest


def _explain(channels: Samples, offered: dict[Canceller, range], noise_share: float) -> Samples | None:
    """What is left, if a few of these slices make up the mix but for noise. Orthogonal least squares chooses them."""
    if not (owners := [(each, number) for each, numbers in offered.items() for number in numbers]):
        return None
    slices = np.concatenate([each.voice.slices(numbers) for each, numbers in offered.items()])
    rest = mono = channels.mean(axis=0)
    chosen, basis = list[int](), list[Samples]()
    novelty = np.ones(len(slices), np.float32)  # the energy of each slice that those chosen do not cover
    most = _MAX_OVERLAPPING if any(each.audible for each in offered) else 2 * len(offered)
    while not (is_exact := rms(rest) < _ROUNDING_RMS / 2):
        gains = np.square(_products(slices, rest)) / novelty.clip(1e-4)
        is_noise = gains.max() < _LEAST_GAIN * np.square(rest).sum()
        if is_noise and len(chosen) <= _MAX_OVER_NOISE and rms(rest) < noise_share * rms(mono):
            break
        if is_noise or len(chosen) == most:
            return None
        chosen.append(int(gains.argmax()))
        direction = _less(basis, slices[chosen[-1]][None])[0] if basis else slices[chosen[-1]]
        basis.append(direction := direction / np.linalg.norm(direction))
        novelty -= np.square(_products(slices, direction))
        rest = rest - (rest @ direction) * direction
    chosen.sort()
    _confirm([owners[row] for row in chosen], slices[chosen], mono, rest)
    return np.zeros_like(channels) if is_exact else _less(basis, channels)


def _explain_together(channels: Samples, due: list[Canceller]) -> Samples | None:
    """Neighbours that overlap in opposite phase leave a sum that is like neither, so no search finds them singly."""
    offered = {each: each.around_next(_NEIGHBOURS) for each in due}
    if not (owners := [(each, number) for each, numbers in offered.items() for number in numbers]):
        return None
    slices = np.concatenate([each.voice.slices(numbers) for each, numbers in offered.items()])
    if rms(rest := _less(list(slices), channels)) >= _NOISE_SHARE * rms(channels):
        return None
    _confirm(owners, slices, channels.mean(axis=0), rest.mean(axis=0))
    return rest


def _confirm(owners: list[tuple[Canceller, int]], slices: Samples, mono: Samples, rest: Samples) -> None:
    weights = np.linalg.lstsq(slices.T, mono)[0] if owners else np.zeros(0)
    for (canceller, number), weight in zip(owners, weights, strict=True):
        if weight > max(_TELLING_WEIGHT, 2 * np.linalg.norm(rest)):
            canceller.confirm(number)


def _products(slices: Samples, sound: Samples) -> Samples:
    products: Samples = np.einsum("st,t->s", slices, sound)
    return products


def _less(pieces: list[Samples], channels: Samples) -> Samples:
    voices = np.array(pieces)
    rest: Samples = channels - np.linalg.lstsq(voices.T, channels.T)[0].T @ voices
    return rest

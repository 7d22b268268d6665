"""Who stands where, and what each of them hears."""

import math
from dataclasses import dataclass, field

import numpy as np

from voice_npc.audio import SLICE_SAMPLES, Samples, to_pcm16
from voice_npc.audio.jitter import JitterBuffer
from voice_npc.transports.rp1.geography import offset_between, rotate
from voice_npc.transports.rp1.wire import Fields
from voice_npc.transports.rp1.wire.codecs import PLAIN, encode_audio
from voice_npc.transports.rp1.wire.poses import Vector, unpack_rotation

HEARING_RANGE_M = 20.0
_FULL_VOLUME_WITHIN_M = 2.0
_MIX_GAIN = 0.09  # RP1's mix is reported to peak near 0.05, so this one does too
_MAX_PAN = 0.8  # the far ear still hears something


@dataclass
class Presence:
    index: int
    state: Fields
    voice: JitterBuffer = field(default_factory=lambda: JitterBuffer(1))
    known: set[int] = field(default_factory=set)
    """The avatars that this one has been told are near."""


def _ear_gains(listener: Presence, offset: Vector) -> Samples:
    distance_m = math.hypot(*offset)
    right = rotate(unpack_rotation(listener.state["pRotation_Head"]["dwV"]), (1, 0, 0))
    side = sum(a * b for a, b in zip(right, offset, strict=True)) / max(distance_m, 0.1)
    angle = (1 + _MAX_PAN * min(max(side, -1), 1)) * math.pi / 4
    gain = _MIX_GAIN * _FULL_VOLUME_WITHIN_M / max(distance_m, _FULL_VOLUME_WITHIN_M)
    return np.array([[gain * math.cos(angle)], [gain * math.sin(angle)]], np.float32)


class Space:
    def __init__(self) -> None:
        self.present: dict[int, Presence] = {}
        self._sounds: dict[int, Samples] = {}

    def advance(self) -> None:
        """Takes the next slice of every voice."""
        slices = {index: presence.voice.read() for index, presence in self.present.items()}
        self._sounds = {index: sound for index, sound in slices.items() if sound.any()}

    def proximity_for(self, listener: Presence, tick: int) -> Fields:
        near: dict[int, Vector] = {}
        for index, other in self.present.items():
            offset = offset_between(listener.state, other.state)
            if other is not listener and offset is not None and math.hypot(*offset) <= HEARING_RANGE_M:
                near[index] = offset
        fields: Fields = {
            "tmBase": tick,
            "close": sorted(listener.known - near.keys()),
            "open": sorted(near.keys() - listener.known),
            "update": [{"twRPersonaIx": index, "pState": self.present[index].state} for index in near],
        }
        listener.known = set(near)
        if voices := [self._sounds[index] * _ear_gains(listener, near[index]) for index in near.keys() & self._sounds]:
            audio = encode_audio(PLAIN, to_pcm16(np.sum(voices, axis=0)))
            fields |= {
                "wCodec": PLAIN,
                "wSamples": SLICE_SAMPLES,
                "bChannels": 2,
                "bBytesPerSample": 2,
                "abData": audio,
            }
        return fields

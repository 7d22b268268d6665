"""What PROXIMITY tells an avatar: who is near, and what it hears."""

import math

from voice_npc.audio import from_pcm16
from voice_npc.audio.jitter import JitterBuffer
from voice_npc.scene import Scene, Visitor
from voice_npc.transports.rp1.geography import offset_between
from voice_npc.transports.rp1.wire import Fields
from voice_npc.transports.rp1.wire.codecs import decode_audio

MAX_AVATARS = 2000
_BUFFER_S = 2


class Surroundings:
    def __init__(self, own_state: Fields, world: str) -> None:
        self._world = world  # an avatar's index means somebody else in another one
        self.own_index = 0
        self.sound = JitterBuffer(_BUFFER_S)
        self._own_state = own_state
        self._distances_m: dict[int, float] = {}

    def take(self, proximity: Fields) -> None:
        for index in proximity["close"] + proximity["hide"]:
            self._distances_m.pop(index, None)
        for update in proximity["update"]:
            index = update["twRPersonaIx"]
            if index != self.own_index and (index in self._distances_m or len(self._distances_m) < MAX_AVATARS):
                offset = offset_between(self._own_state, update["pState"])
                self._distances_m[index] = math.inf if offset is None else math.hypot(*offset)
        if proximity["wSamples"]:
            pcm = decode_audio(proximity["wCodec"], proximity["abData"], proximity["wSamples"], proximity["bChannels"])
            self.sound.write(from_pcm16(pcm).mean(axis=0))

    def scene(self) -> Scene:
        """The mix names no speaker, so the nearest avatar is taken to be talking."""
        if not self._distances_m:
            return Scene()
        nearest = min(self._distances_m, key=self._distances_m.__getitem__)
        return Scene(Visitor(f"rp1:{self._world}/{nearest}", certain=len(self._distances_m) == 1))

import contextlib

import numpy as np
from aiohttp import web

from tests.support.stand_ins import WORD_S
from voice_npc.audio import PcmReader, rms, to_pcm16
from voice_npc.audio.resampler import Resampler
from voice_npc.audio.slicer import Slicer
from voice_npc.providers.protocols import FRAME_S, FRAME_SAMPLES

KEY = "sk-test-secret"


def beeps(text, rate_hz):
    """A whole number of cycles for each word, so that phrases played without a gap are one unbroken tone."""
    time = np.arange(round(WORD_S * len(text.split()) * rate_hz)) / rate_hz
    return to_pcm16(0.3 * np.sin(2 * np.pi * 440 * time)).tobytes()


class Listener:
    """Follows turns in the tone language. Like the real services, its time advances only as audio arrives."""

    def __init__(self, language, rate_hz):
        self.time_s = self.quiet_s = 0.0
        self._language, self._frames = language, []
        self._pcm, self._resampler, self._framer = PcmReader(), Resampler(rate_hz, 16_000), Slicer(FRAME_SAMPLES)

    def push(self, data):
        for frame in self._framer.push(self._resampler.push(self._pcm.push(data))):
            self.time_s += FRAME_S
            self.quiet_s = 0.0 if rms(frame) > 0.02 else self.quiet_s + FRAME_S
            if self._frames or not self.quiet_s:
                self._frames.append(frame)

    @property
    def text(self):
        return self._language.read(np.concatenate(self._frames)) if self._frames else ""

    def take(self):
        text, self._frames = self.text, []
        return text


def refusal(status, body):
    return web.json_response(body, status=status, headers={"Retry-After": "1"} if status == 429 else {})


@contextlib.asynccontextmanager
async def accepted(cloud, service, request):
    socket = web.WebSocketResponse(timeout=0.1)
    await socket.prepare(request)
    cloud.open_sockets[service] += 1
    try:
        with contextlib.suppress(ConnectionError):
            yield socket
    finally:
        cloud.open_sockets[service] -= 1

import asyncio

import numpy as np
import pytest

from tests.support.virtual_time import run_virtual
from voice_npc.providers.local.piecewise import PiecewiseRecognition
from voice_npc.providers.protocols import FRAME_SAMPLES, Frame


@pytest.mark.parametrize(("best", "expected"), [(0.6, 1), (0.8, 1), (0.85, 0.5), (0.89, 0.1), (0.9, 0), (1, 0)])
def test_doubt_falls_gradually_with_the_detectors_best_frame(best, expected):
    async def doubt_about_word():
        asked = asyncio.get_running_loop().create_future()

        async def transcribe(samples, *, preview, doubt):
            asked.set_result(doubt)
            return "nine"

        recognition = PiecewiseRecognition(transcribe, lambda report: None)
        sound = np.full(FRAME_SAMPLES, 0.1, np.float32)
        for probability in (0.5, best, 0.5, 0):
            recognition.feed(Frame(sound, sound, probability, voiced=probability > 0, in_speech=probability > 0))
        running = asyncio.create_task(recognition.run())
        try:
            return await asked
        finally:
            running.cancel()
            await asyncio.wait([running])

    assert run_virtual(doubt_about_word()) == pytest.approx(expected)

"""Real speech for tests that must run without the public recordings. It is the same on every run."""

import asyncio
import functools
from concurrent.futures import ThreadPoolExecutor

import soundfile

from voice_npc.audio import SAMPLE_RATE_HZ
from voice_npc.audio.resampler import resample
from voice_npc.providers.local.catalog import SECOND_VOICE
from voice_npc.providers.local.piper import LocalSpeaker
from voice_npc.providers.voices import VoiceChoice
from voice_npc.settings import load_settings

QUESTION = "How much does the rope cost?"
INTERRUPTION = "Stop, I have another question."


async def _synthesise(texts):
    speaker = LocalSpeaker(SECOND_VOICE, load_settings())
    await speaker.open()
    try:
        clips = {text: clip for text in texts async for clip in speaker.speak(text, VoiceChoice())}
    finally:
        await speaker.close()
    return {text: resample(clip.samples, clip.rate_hz, SAMPLE_RATE_HZ) for text, clip in clips.items()}


@functools.cache
def spoken_clips(*texts):
    with ThreadPoolExecutor(1) as pool:  # the caller may be inside an event loop
        return pool.submit(asyncio.run, _synthesise(texts)).result()


def spoken(text=QUESTION):
    return spoken_clips(QUESTION, INTERRUPTION)[text]


def spoken_file(path="question.wav"):
    soundfile.write(path, spoken(), SAMPLE_RATE_HZ)
    return path

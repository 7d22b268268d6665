"""What every benchmark does at its start and its end."""

import argparse
import json
import statistics
import sys

import numpy as np

from tests.support.data import SHARED
from voice_npc.audio.resampler import resample
from voice_npc.providers.local.piper import LocalSpeaker
from voice_npc.providers.voices import VoiceChoice
from voice_npc.settings import load_settings


def arguments(description):
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    return parser


def require_recordings():
    if not (SHARED / "data").is_dir():
        sys.exit(f"The recordings are not in {SHARED / 'data'}. Set VOICE_NPC_SHARED to the folder that holds data/.")


async def spoken(text, rate_hz):
    """In the embedded voice, with no silence after it."""
    await (speaker := LocalSpeaker("", load_settings())).open()
    (clip,) = [each async for each in speaker.speak(text, VoiceChoice())]
    await speaker.close()
    speech = resample(clip.samples, clip.rate_hz, rate_hz)
    return speech[: np.flatnonzero(np.abs(speech) > 0.01)[-1]]


def progress(text):
    print(text, file=sys.stderr, flush=True)


def median_ms(seconds):
    return round(1000 * statistics.median(seconds))


def publish(results, as_json):
    print(json.dumps(results) if as_json else "\n".join(f"{name}: {value}" for name, value in results.items()))

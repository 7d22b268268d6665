"""Public recordings and protocol vectors, which are kept beside the checkout and never in it."""

import json
import os
import re
from pathlib import Path

import numpy as np

from voice_npc.audio import SAMPLE_RATE_HZ
from voice_npc.audio.files import read_recording

ROOT = Path(__file__).parents[2]
SHARED = Path(os.environ.get("VOICE_NPC_SHARED") or ROOT.parent / "shared")


def manifest(folder):
    return json.loads((SHARED / "data" / folder / "manifest.json").read_bytes())["items"]


def recording(folder, item):
    return read_recording(SHARED / "data" / folder / item["file"])


def folded(text):
    return " ".join(re.sub(r"[^\w' ]", " ", text.lower()).split())


def speech_levels(clip):
    """The level of each 10 ms, above the band of hum and rumble."""
    size = SAMPLE_RATE_HZ // 100
    spectra = np.fft.rfft(clip[: len(clip) // size * size].reshape(-1, size) * np.hanning(size))
    return np.linalg.norm(spectra[:, 3:], axis=1)


def speech_span(clip):
    """The first and last sample within 26 dB of the loudest 10 ms. It owes nothing to the detector under test."""
    size = SAMPLE_RATE_HZ // 100
    levels = speech_levels(clip)
    loud = levels > max(levels.max() / 20, 2 * np.percentile(levels, 10))
    sustained = np.flatnonzero(np.convolve(loud, np.ones(4), "valid") == 4)  # not a click
    syllables = np.flatnonzero(levels > levels.max() / 5)
    sustained = sustained[sustained >= syllables[0] - 30]  # nor a thump long before the first syllable
    return sustained[0] * size, (sustained[-1] + 4) * size


def quiet(seconds):
    return np.zeros(round(seconds * SAMPLE_RATE_HZ), np.float32)

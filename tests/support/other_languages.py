"""People's recordings in Spanish and French, from Debian's asterisk-core-sounds packages."""

import gzip
from pathlib import Path

import soundfile

from voice_npc.audio import SAMPLE_RATE_HZ
from voice_npc.audio.resampler import resample

SOUNDS, TEXTS = Path("/usr/share/asterisk/sounds"), Path("/usr/share/doc")


def recordings(code):
    """Each file's words. There are none if the package is not installed."""
    if not (listing := TEXTS / f"asterisk-core-sounds-{code}/core-sounds-{code}.txt.gz").exists():
        return {}
    pairs = (
        line.partition(":")[::2] for line in gzip.decompress(listing.read_bytes()).decode("utf-8-sig").splitlines()
    )
    files = {SOUNDS / code / f"{name}.wav": text.strip() for name, text in pairs}
    return {file: text for file, text in files.items() if file.exists()}


def clip_of(file):
    samples, own_rate_hz = soundfile.read(file, dtype="float32", always_2d=True)
    return resample(samples.mean(axis=1), own_rate_hz, SAMPLE_RATE_HZ)

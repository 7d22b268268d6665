"""Reading and writing recordings."""

from pathlib import Path

import numpy as np
import soundfile

from voice_npc.audio import SAMPLE_RATE_HZ, Samples, peak, rms
from voice_npc.audio.resampler import RATES_HZ, resample
from voice_npc.errors import InputError

MAX_RECORDING_S = 3600
_CANCELLED_SHARE = 0.5  # of the level that the average of unrelated channels has
_FAINT_PEAK = 0.01
_SHORTEST_WORD_S = 0.15


def read_recording(path: Path) -> Samples:
    """Any format libsndfile knows, as 24 kHz mono. Blocks."""
    channels, rate_hz = _read_channels(path)
    return resample(channels.mean(axis=1), rate_hz, SAMPLE_RATE_HZ)


def why_unheard(path: Path) -> str:
    """The likely reason that no words were made out in a recording. Blocks."""
    channels, rate_hz = _read_channels(path)
    mono = channels.mean(axis=1)
    if not channels.any():
        return "It is silent. Check that the right microphone was recorded, and that it was not muted."
    if rms(mono) < _CANCELLED_SHARE * rms(channels) / channels.shape[1] ** 0.5:
        return "Its channels cancel each other, as when one is inverted. Keep only one of them."
    if peak(mono) < _FAINT_PEAK:
        return f"It is almost silent, with a peak of {peak(mono):.2g} of full scale. Record it louder."
    if len(mono) < _SHORTEST_WORD_S * rate_hz:
        return f"It lasts {len(mono) / rate_hz:.2g} s, which is too short for a word."
    return "It has sound, but that seems to be noise or music rather than speech."


def _read_channels(path: Path) -> tuple[Samples, int]:
    try:
        with path.open("rb") as file:
            if not file.peek(1):
                raise InputError(f"{path} is empty.")
            with soundfile.SoundFile(file) as sound:
                rate_hz = sound.samplerate
                if rate_hz not in RATES_HZ:
                    raise InputError(f"{path} is sampled at {rate_hz} Hz; 4,000 to 384,000 Hz can be played.")
                if sound.frames > MAX_RECORDING_S * rate_hz:
                    raise InputError(f"{path} is longer than the limit of {MAX_RECORDING_S // 60} minutes.")
                channels = sound.read(dtype="float32", always_2d=True)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except soundfile.LibsndfileError as error:
        raise InputError(f"{path} is not WAV, FLAC, Ogg or MP3 audio: {error.error_string}") from None
    if not len(channels):
        raise InputError(f"{path} is empty: it holds no audio.")
    return np.clip(np.nan_to_num(channels), -1, 1), rate_hz


def write_recording(path: Path, samples: Samples) -> None:
    """24 kHz mono, as a WAV file. Blocks."""
    try:
        with path.open("wb") as file:
            soundfile.write(file, samples, SAMPLE_RATE_HZ, format="WAV")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None

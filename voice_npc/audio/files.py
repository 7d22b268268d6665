"""Reading and writing recordings."""

from pathlib import Path

import numpy as np
import soundfile

from voice_npc.audio import SAMPLE_RATE_HZ, Samples
from voice_npc.audio.resampler import RATES_HZ, resample
from voice_npc.errors import InputError

MAX_RECORDING_S = 3600


def read_recording(path: Path) -> Samples:
    """Any format libsndfile knows, as 24 kHz mono. Blocks."""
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
    mono = np.clip(np.nan_to_num(channels), -1, 1).mean(axis=1)
    return resample(mono, rate_hz, SAMPLE_RATE_HZ)


def write_recording(path: Path, samples: Samples) -> None:
    """24 kHz mono, as a WAV file. Blocks."""
    try:
        with path.open("wb") as file:
            soundfile.write(file, samples, SAMPLE_RATE_HZ, format="WAV")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None

import asyncio
from pathlib import Path

import numpy as np
import pytest
import soundfile

from tests.support.data import manifest, recording
from voice_npc.audio import SAMPLE_RATE_HZ, peak, silence
from voice_npc.audio.files import read_recording
from voice_npc.audio.recorder import Recorder
from voice_npc.errors import InputError
from voice_npc.util.tasks import stop


@pytest.mark.shared
def test_every_format_is_read_at_its_true_length():
    for item in manifest("formats"):
        samples = recording("formats", item)
        assert len(samples) / SAMPLE_RATE_HZ == pytest.approx(item["duration_s"], abs=0.06), item["id"]
        assert item["transcript"] == "" or 0.01 < peak(samples) < 1.2


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "No such file"), (b"", "is empty"), (b"Dear diary," * 50, "not WAV, FLAC")]
)
def test_a_bad_file_is_named_with_its_cause(content, cause):
    if content is not None:
        Path("bad.wav").write_bytes(content)
    with pytest.raises(InputError, match=rf"bad\.wav.*{cause}"):
        read_recording(Path("bad.wav"))


def test_a_header_without_audio_is_empty():
    soundfile.write("bare.wav", silence(0), 16000)
    with pytest.raises(InputError, match="holds no audio"):
        read_recording(Path("bare.wav"))


def test_samples_that_are_not_numbers_become_silence():
    soundfile.write("odd.wav", np.array([np.nan, np.inf, 0.5] * 99, np.float32), 16000, "FLOAT")
    assert np.isfinite(read_recording(Path("odd.wav"))).all()


async def test_the_recording_keeps_both_sides_on_one_timeline():
    recorder = Recorder(Path("talk.wav"))
    running = asyncio.create_task(recorder.run())
    await asyncio.sleep(0)
    recorder.add(1, silence() + 0.25, None)
    recorder.add(3, silence(), silence() - 0.5)
    await stop(running)
    stereo, rate = soundfile.read("talk.wav")
    assert rate == 24000
    assert stereo[::375].tolist() == [[0, 0], [0.25, 0], [0, 0], [0, -0.5]]

"""The microphone transport, on a real PortAudio stream."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import soundfile

from tests.support.cloud import chat_server
from tests.support.commands import SMALLEST_ENVIRONMENT, quick_models, read_events, run, started, wait_for_text
from tests.support.pulse import sound_server
from tests.support.speech import INTERRUPTION, spoken, spoken_file

STORY = (
    "The old road runs north past the mill. It crosses the river at the stone bridge, and climbs into the pines. "
    "Travellers used to rest there for a night before the pass."
)
TALK = ("talk", "--llm", "openai", "--events", "events.jsonl", "--output", "talk.wav")
ABORTED = """
import asyncio
from voice_npc.transports.microphone import Microphone

async def main():
    await (microphone := Microphone()).open()
    (first := microphone._stream).abort()
    while microphone._stream is first or microphone._ticks_without_audio:
        microphone.read()
        await asyncio.sleep(1 / 64)
    await microphone.close()

asyncio.run(main())
"""


def test_with_its_own_voice_fed_back_it_neither_stops_nor_answers_itself_but_can_be_interrupted():
    soundfile.write("stop.wav", spoken(INTERRUPTION), 24000)
    with sound_server(feedback=True) as sound, chat_server(STORY) as llm, started(*TALK, **llm, **sound.environment):
        sound.wait_for_listener()
        sound.speak(spoken_file())
        wait_for_text('"said"', "events.jsonl")
        time.sleep(2.5)
        assert [(event["text"], event["interrupted"]) for event in read_events("said")] == [(STORY, False)]
        (question,) = read_events("heard")
        assert "rope" in question["text"] or "cost" in question["text"]

        sound.speak("question.wav")
        wait_for_text('"timing", "npc": "Sam", "turn": 2', "events.jsonl")
        time.sleep(1.5)
        sound.speak("stop.wav")
        wait_for_text('"interrupted": true', "events.jsonl", deadline_s=30)
        wait_for_text("question", "events.jsonl", deadline_s=30)
    assert np.abs(soundfile.read("talk.wav")[0]).max(axis=0).min() > 0.1


def test_devices_are_listed_and_chosen_and_losing_one_is_explained():
    with sound_server(rate_hz=48_000) as sound:
        assert "pulse" in run("talk", "--list-devices", **sound.environment).stdout
        unknown = run("talk", "--input-device", "gramophone", **sound.environment)
        assert unknown.returncode == 2 and "--list-devices" in unknown.stderr

        chosen = ("--input-device", "PULSE", "--output-device", "pulse")
        with started("talk", "--mode", "echo", *chosen, **SMALLEST_ENVIRONMENT, **sound.environment) as process:
            wait_for_text("is listening")
            sound.process.kill()
            assert process.wait(30) == 1
    output = Path("output.txt").read_text()
    assert "unplugged" in output and "Traceback" not in output


def test_a_stream_that_portaudio_gives_up_is_opened_again():
    with sound_server() as sound:
        done = subprocess.run(
            [sys.executable, "-c", ABORTED], env=os.environ | sound.environment, check=False, timeout=60
        )
    assert done.returncode == 0


def test_no_device_is_explained():
    with sound_server() as sound:
        Path("empty.conf").write_text("pcm.nothing { type hw; card 99 }")
        done = run("talk", ALSA_CONFIG_PATH=str(Path("empty.conf").absolute()), **sound.environment)
    assert done.returncode == 1 and "No microphone was found" in done.stderr


def test_a_missing_portaudio_is_explained():
    Path("sitecustomize.py").write_text(
        "import sys, ctypes.util\nsys.platform = 'linux'\nfind = ctypes.util.find_library\n"
        "ctypes.util.find_library = lambda name: None if 'portaudio' in name else find(name)\n"
        "import platform\nplatform.system = lambda: 'Linux'\n"
    )
    done = run("talk", PYTHONPATH=str(Path.cwd()))
    assert done.returncode == 1 and "libportaudio2" in done.stderr


def test_the_microphone_and_echo_samples():
    for sample in ("microphone.py", "echo.py"):
        with (
            sound_server() as sound,
            quick_models() as models,
            started(sample, **models, **sound.environment) as process,
        ):
            sound.wait_for_listener()
            sound.speak(spoken_file())
            wait_for_text("said: ")
            process.send_signal(signal.SIGINT)
            assert process.wait(20) == 0
        assert "Traceback" not in Path("output.txt").read_text()

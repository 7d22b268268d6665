"""Ctrl-C and SIGTERM in every state. How quickly is measured in `benchmarks/stopping.py`."""

import signal
import wave
from pathlib import Path

import pytest

from tests.support.commands import read_events
from tests.support.stopping import STATES, stopped_while


@pytest.mark.parametrize(("state", "number"), [*zip(STATES, [signal.SIGINT, signal.SIGTERM] * 3, strict=True)])
def test_a_signal_leaves_no_traceback_no_child_and_finished_files(state, number, tmp_path):
    status, _ = stopped_while(state, number, "local:tiny")
    output = Path("output.txt").read_text()
    assert status == 0 and not any(word in output for word in ("Traceback", "Warning", "Task was")), output
    assert not list(tmp_path.glob("voice-npc-*")), "the model server's folder goes when it does"
    if state == "downloading":
        assert not list(tmp_path.glob("models/*/words.npy"))
    if state in ("listening", "thinking", "speaking"):
        with wave.open("talk.wav") as recording:
            assert 44 + 4 * recording.getnframes() == Path("talk.wav").stat().st_size
    if state == "thinking":
        assert len(read_events("heard")) == 1
    if state == "speaking":
        assert read_events()[-1]["type"] == "said" and read_events()[-1]["interrupted"]

import runpy
import shutil
import signal
from pathlib import Path

import pytest

from tests.support.cloud import Cloud

HERE = Path(__file__).parent


@pytest.fixture
def command(monkeypatch, capsys):
    """Runs `python -m voice_npc` in this process, which saves a second each time. Returns what it printed."""

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["voice-npc", *map(str, arguments)])
        handler = signal.getsignal(signal.SIGTERM)
        with pytest.raises(SystemExit) as stopped:
            runpy.run_module("voice_npc", run_name="__main__")
        signal.signal(signal.SIGTERM, handler)
        printed = capsys.readouterr()
        assert not stopped.value.code, printed.err
        return printed.out

    return run


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A copy of the release's data folder, in use."""
    copy = shutil.copytree(HERE / "data" / "folder", tmp_path / "released")
    monkeypatch.setenv("VOICE_NPC_DATA_DIR", str(copy))
    return copy


@pytest.fixture
async def cloud(monkeypatch):
    """Every stage is hosted on a loopback fake, so that a command has no model to load."""
    async with Cloud() as cloud:
        stages = {"VOICE_NPC_STT": "deepgram", "VOICE_NPC_LLM": "openai", "VOICE_NPC_TTS": "deepgram"}
        for name, value in (cloud.environment | stages).items():
            monkeypatch.setenv(name, value)
        yield cloud

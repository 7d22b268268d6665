"""The real services. These cost money, so they exist only when asked for:

VOICE_NPC_LIVE=deepgram,openai,realtime,claude,nim,ollama:MODEL python -m pytest tests/providers/remote/test_live.py
"""

import os

import pytest

from tests.support.probe import Probe
from tests.support.speech import spoken
from voice_npc import SmartNPC

WANTED = [name for name in os.environ.get("VOICE_NPC_LIVE", "").split(",") if name]
ENVIRONMENT = dict(os.environ)  # before the fixture that hides keys from tests
OPTIONS = {
    "deepgram": {"stt": "deepgram", "tts": "deepgram", "mode": "echo"},
    "nova": {"stt": "deepgram:nova-3", "mode": "echo"},
    "realtime": {"mode": "realtime"},
}

if WANTED:

    @pytest.mark.parametrize("name", WANTED)
    async def test_two_spoken_turns(name, monkeypatch):
        for variable, value in ENVIRONMENT.items():
            monkeypatch.setenv(variable, value)
        probe, question = Probe(), spoken()
        async with SmartNPC("shopkeeper_ada", **OPTIONS.get(name, {"llm": name})) as npc:
            await npc.join(probe)
            for _ in range(2):
                await probe.say(question)
                await probe.settle()
        assert not probe.of_type("error")
        assert all("how much" in text.lower() for text in probe.texts("heard"))
        assert len(list(filter(None, probe.texts("said")))) == 2 and probe.audible

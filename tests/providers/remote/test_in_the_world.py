"""Every provider holds a conversation, with an interruption, over the RP1 wire."""

import asyncio

import numpy as np
import pytest

from tests.support.data import quiet
from voice_npc.world.visitor import visit

STORY = " ".join(["Cats sat and dogs ran far."] * 4)


@pytest.mark.parametrize(
    "options",
    [
        {"stt": "deepgram", "llm": "openai", "tts": "deepgram"},
        {"stt": "deepgram:nova-3", "llm": "claude", "tts": "deepgram"},
        {"llm": "ollama"},
        {"llm": "nim"},
        {"mode": "realtime"},
    ],
    ids=str,
)
def test_several_turns_and_an_interruption(on_cloud, options, monkeypatch):
    monkeypatch.setattr("voice_npc.world.space._MIX_GAIN", 1.4)  # the toy recognisers know only one loudness
    monkeypatch.setattr("voice_npc.transports.rp1.avatar.Avatar.input_gain", 1.0)

    @on_cloud
    async def _(rig):
        rig.cloud.reply, rig.cloud.delay_s, speech = STORY, 0.02, rig.cloud.language.speech
        npc = await rig.start(**options)
        await npc.spawn()
        cutting_in = np.concatenate([speech("tell me more?"), quiet(3), speech("stop that now?")])
        heard_s = await visit(npc.world, [speech("who goes there?"), cutting_in], lambda: npc.status.state)
        await rig.stack.aclose()
        await asyncio.sleep(1)

        events = [event async for event in npc.events() if event.type in ("heard", "said", "error")]
        assert [event.type for event in events] == ["heard", "said"] * 3
        assert [event.text for event in events[::2]] == ["who goes there?", "tell me more?", "stop that now?"]
        first, cut, last = events[1::2]
        assert first.text == last.text == STORY and cut.interrupted and STORY.startswith(cut.text)
        assert heard_s == pytest.approx(0.3 * (48 + len(cut.text.split())), abs=0.65)
        assert not any(rig.cloud.open_sockets.values())

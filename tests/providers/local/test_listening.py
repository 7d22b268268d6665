"""The real detector and recogniser on real recordings. The virtual clock skips the waiting."""

import os

import numpy as np
import pytest

from tests.support.data import folded, manifest, recording
from tests.support.probe import Probe
from tests.support.speech import INTERRUPTION, QUESTION, spoken, spoken_clips
from tests.support.stand_ins import ScriptedModel, ToneSpeaker
from tests.support.virtual_time import run_virtual
from voice_npc import SmartNPC
from voice_npc.audio import SAMPLE_RATE_HZ, peak, rms, silence
from voice_npc.cli.demo import QUESTIONS
from voice_npc.providers.protocols import FRAME_S


def heard_from(clips, persona="assistant", stt="local"):
    async def listen():
        probe, heard = Probe(), []
        async with SmartNPC(persona, stt=stt, llm=ScriptedModel("Yes."), tts=ToneSpeaker()) as npc:
            await npc.join(probe)
            for clip in clips:
                probe.events.clear()
                await probe.say(clip)
                await probe.settle()
                heard.append([folded(text) for text in probe.texts("heard")])
        return heard

    return run_virtual(listen())


def at_each_alignment(clip, count=4):
    """Whether a lone word is heard depends on where the detector's frames fall, which differs between machines."""
    period = round((100 + 1 / count) * FRAME_S * SAMPLE_RATE_HZ)
    return np.tile(np.concatenate([clip, silence(period - len(clip))]), count)


def test_quiet_speech_is_heard_and_telemetry_is_off():
    ((text,),) = heard_from([spoken() * (0.05 / peak(spoken()))])
    assert text.startswith("how much does the")
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"


@pytest.mark.parametrize("stt", ["local:tiny", "local:base"])
def test_the_lines_of_the_demo_and_of_other_tests_are_heard_exactly_even_in_noise(stt):
    """They are also played in real time, where a line that is only just understood would fail now and then."""
    clips, chance = spoken_clips(*QUESTIONS, QUESTION, INTERRUPTION), np.random.default_rng(0)
    noisy = [clip + chance.standard_normal(len(clip), np.float32) * rms(clip) / 10 for clip in clips.values()]
    assert heard_from(noisy, "shopkeeper_ada", stt) == [[folded(text)] for text in clips]


@pytest.mark.shared
def test_no_noise_is_a_turn():
    assert not any(heard_from([recording("noise", item) for item in manifest("noise")]))


@pytest.mark.shared
def test_short_replies_are_turns_and_a_paused_order_is_one():
    items = [item for item in manifest("turns") if item["labels"]["keywords"] or item["kind"] == "short_turns"]
    turns = heard_from([recording("turns", item) for item in items])
    assert list(map(len, turns)) == [item["labels"]["expected_turns"] for item in items]


@pytest.mark.shared
def test_every_format_plays():
    items = manifest("formats")
    clips = [recording("formats", item) for item in items]
    clips = [at_each_alignment(clip) if len(clip) < SAMPLE_RATE_HZ else clip for clip in clips]
    for item, turns in zip(items, heard_from(clips), strict=True):
        assert bool(turns) == (item["transcript"] != ""), item["id"]

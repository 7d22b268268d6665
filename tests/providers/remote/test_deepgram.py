import asyncio

import numpy as np
import pytest

from tests.support.stand_ins import ScriptedModel
from tests.support.tones import NOISE
from voice_npc.audio import peak
from voice_npc.errors import ProviderError
from voice_npc.personas.files import load_persona
from voice_npc.providers.voices import fitting_voice

FAULT_LINE = load_persona("assistant").fault_line
LISTENERS = [("deepgram", "flux"), ("deepgram:nova-3", "nova")]


@pytest.mark.parametrize(("stt", "service"), LISTENERS)
def test_a_stream_is_open_only_around_speech_and_knows_the_name(on_cloud, stt, service):
    @on_cloud
    async def _(rig):
        await rig.join(stt=stt)
        await asyncio.sleep(20)
        assert not rig.cloud.requests[service]
        assert await rig.turn(NOISE) == ""
        for _ in range(2):
            assert await rig.turn("who goes there?") == "Very well then."
            await asyncio.sleep(12)
            assert rig.cloud.open_sockets[service] == 0
        assert [query.getall("keyterm") for query in rig.cloud.requests[service]] == [["Sam"]] * 2
        assert rig.probe.texts("heard") == ["who goes there?"] * 2 and not rig.errors


def test_flux_drafts_on_the_eager_end_and_drops_the_draft_when_the_turn_resumes(on_cloud):
    @on_cloud
    async def _(rig):
        await rig.join(stt="deepgram", llm=(llm := ScriptedModel()))
        assert await rig.turn("one tea?", 0.4, "with milk?") == "Very well then."
        assert [prompt.messages[-1].content for prompt in llm.prompts] == ["one tea?", "one tea? with milk?"]
        assert rig.probe.texts("heard") == ["one tea? with milk?"]


@pytest.mark.parametrize(
    ("stt", "service", "fault"),
    [
        *(("deepgram", "flux", each) for each in (429, "cut", "stall", "disorder")),
        ("deepgram:nova-3", "nova", "disorder"),
    ],
)
def test_no_word_is_lost_or_doubled_by_a_passing_fault(on_cloud, stt, service, fault):
    @on_cloud
    async def _(rig):
        await rig.join(stt=stt)
        rig.cloud.faults[service].append(fault)
        assert [await rig.turn(text) for text in ("who goes there now?", "and why?")] == ["Very well then."] * 2
        assert rig.probe.texts("heard") == ["who goes there now?", "and why?"]
        assert all(event.recovered for event in rig.probe.of_type("error"))


def test_a_silent_socket_is_noticed_and_the_fallback_hears_the_whole_turn(on_cloud):
    @on_cloud
    async def _(rig):
        await rig.join(stt="deepgram,deepgram:nova-3")
        rig.cloud.faults["flux"].append("silent")
        assert await rig.turn("who goes there now?") == "Very well then."
        assert rig.probe.texts("heard") == ["who goes there now?"] and "sent nothing" in rig.errors[0]
        await asyncio.sleep(3)
        await rig.turn("and why?")
        assert len(rig.cloud.requests["flux"]) == 2, "the first choice gets another chance"


@pytest.mark.parametrize(
    ("stt", "key", "fault", "message"),
    [
        ("deepgram", "wrong", None, "rejected the key"),
        ("deepgram:flux-typo", None, None, "does not allow the model 'flux-typo'"),
        ("deepgram", None, 402, "quota"),
    ],
)
def test_it_never_goes_silently_deaf(on_cloud, stt, key, fault, message):
    @on_cloud
    async def _(rig):
        if key:
            rig.setenv("DEEPGRAM_API_KEY", key)
        await rig.join(stt=stt)
        rig.cloud.faults["flux"].append(fault)
        assert [await rig.turn("who goes there now?") for _ in range(2)] == [FAULT_LINE] * 2
        assert len(rig.errors) == 2 and message in rig.errors[0] and len(rig.cloud.requests["flux"]) == 1


def test_the_cap_on_audio_minutes_closes_the_stream(on_cloud):
    @on_cloud
    async def _(rig):
        rig.setenv("VOICE_NPC_DAILY_AUDIO_MINUTES", "0.1")
        await rig.join(stt="deepgram")
        answers = [await rig.turn("who goes there?") for _ in range(4)]
        assert (answers[0], answers[-1]) == ("Very well then.", FAULT_LINE)
        assert "daily cap of 0.1 minutes" in rig.errors[-1] and rig.cloud.open_sockets["flux"] == 0


@pytest.mark.parametrize("rate", ["24000", "48000"])
def test_aura_is_gapless(on_cloud, rate):
    @on_cloud
    async def _(rig):
        rig.setenv("DEEPGRAM_TTS_SAMPLE_RATE_DEFAULT", rate)
        await rig.join(tts="deepgram")
        await rig.npc.say("Yes, of course. Go left. Then go right. Then stop. You are there.")
        tone = np.concatenate(rig.probe.sent)[200 : 13 * 7200 - 200]
        assert 1 < len(rig.cloud.requests["flush"]) < 5 and np.diff(rig.probe.audible).max() < 0.02
        assert peak(tone[2:] - 2 * np.cos(2 * np.pi * 440 / 24000) * tone[1:-1] + tone[:-2]) < 0.001


def test_nothing_is_played_between_clear_and_cleared(on_cloud):
    @on_cloud
    async def _(rig):
        rig.cloud.delay_s = 0.15
        await rig.join(llm="openai", tts="deepgram")
        await rig.interrupt_long_reply()
        assert len(rig.cloud.requests["clear"]) == len(rig.cloud.requests["aura"]) == 1
        assert rig.probe.texts("said")[-1] == "Fine." and peak(np.concatenate(rig.probe.sent)) < 0.35


def test_a_busy_minute_stays_within_auras_limits(on_cloud):
    @on_cloud
    async def _(rig):
        await rig.join(tts="deepgram")
        line = "Yes, friend. Go left. Then right. Then stop. You will be there in no time."
        assert [(await rig.npc.say(line)).text for _ in range(30)] == [line] * 30
        assert not rig.errors
        for _ in range(15):
            await rig.npc.say(f"N{'o' * 190}!")  # quick to say, so the characters run out long before the minute
        assert "a minute" in rig.errors[0]


def test_when_the_voice_fails_the_embedded_one_apologises_and_the_next_turn_works(on_cloud):
    @on_cloud
    async def _(rig):
        rig.cloud.faults["aura"].append("cut")
        await rig.join(tts="deepgram")
        assert (await rig.turn("hello?")).endswith(FAULT_LINE)
        assert [(event.source, event.recovered) for event in rig.probe.of_type("error")] == [("tts", False)]
        assert await rig.turn("hello?") == "Very well then."


def test_a_wrong_key_for_the_voice_shows_at_the_start(on_cloud):
    @on_cloud
    async def _(rig):
        rig.setenv("DEEPGRAM_API_KEY", "wrong")
        with pytest.raises(ProviderError, match="Check DEEPGRAM_API_KEY"):
            await rig.join(tts="deepgram")
        await rig.join(tts="deepgram,local")
        assert await rig.turn("hello?") == "Very well then."


@pytest.mark.parametrize(
    ("voice", "expected"),
    [
        ("aura-2-zeus-en", ["en_US-john-medium", "aura-2-zeus-en", "cedar"]),
        ("en_GB-cori-high", ["en_GB-cori-high", "aura-2-thalia-en", "marin"]),
        ("Ash", ["en_US-john-medium", "aura-2-apollo-en", "ash"]),
    ],
)
def test_one_voice_fits_every_provider(voice, expected):
    assert [fitting_voice(voice, family) for family in ("piper", "aura", "openai")] == expected

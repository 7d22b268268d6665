import asyncio
import datetime
from pathlib import Path

import pytest

from tests.support.cloud import Cloud
from tests.support.cloud.common import KEY
from voice_npc import Action, Scene
from voice_npc.errors import InputError, ProviderError
from voice_npc.personas.files import load_persona
from voice_npc.providers.defaults import OPENAI_CHAT, current_model
from voice_npc.providers.remote import budget

FAULT_LINE = load_persona("assistant").fault_line
CHATS = ["openai", "claude", "ollama"]


async def failure(rig):
    with pytest.raises(ProviderError) as raised:
        await rig.npc.ask("Hello")
    assert KEY not in str(raised.value)
    return str(raised.value)


@pytest.mark.parametrize(
    ("llm", "setting", "fault", "message"),
    [
        ("openai", "OPENAI_API_KEY", None, "rejected the key. Check OPENAI_API_KEY"),
        ("claude", "ANTHROPIC_API_KEY", None, "rejected the key. Check ANTHROPIC_API_KEY"),
        ("openai:gpt-0", None, None, "has no model 'gpt-0'"),
        ("claude:claude-0", None, None, "has no model 'claude-0'"),
        ("openai", None, "quota", "quota .* is used up"),
    ],
)
def test_a_lasting_fault_gets_its_own_message_and_is_not_retried(on_cloud, llm, setting, fault, message):
    @on_cloud
    async def _(rig):
        if setting:
            rig.setenv(setting, "wrong")
        await rig.start(llm=llm)
        rig.cloud.faults["openai"].append(fault)
        for _ in range(3):
            with pytest.raises(ProviderError, match=message):
                await rig.npc.ask("Hello")
        assert len(rig.cloud.requests[llm.partition(":")[0]]) == 1


def test_ollama_says_at_the_start_how_to_get_a_missing_model(on_cloud):
    @on_cloud
    async def _(rig):
        with pytest.raises(ProviderError, match="ollama pull qwen9:4b"):
            await rig.start(llm="ollama:qwen9:4b")


@pytest.mark.parametrize("llm", CHATS)
def test_passing_faults_are_retried_and_silence_and_a_stopped_server_are_named(on_cloud, llm):
    @on_cloud
    async def _(rig):
        await rig.start(llm=llm)
        clock = asyncio.get_running_loop().time
        for faults in ([429, 503], ["cut"], ["reset"], ["error"]):
            rig.cloud.faults[llm].extend(faults)
            assert (await rig.npc.ask("Hello")).text == "Very well then."
        rig.cloud.faults[llm].extend([429] * 3)
        assert "limiting the rate" in await failure(rig)
        rig.cloud.faults[llm].append("silent")
        began = clock()
        assert "sent nothing" in await failure(rig) and clock() - began < 21
        await rig.cloud.stop()
        assert "Cannot reach" in await failure(rig)


def test_after_a_cut_the_visitor_hears_a_line_that_stays_out_of_history(on_cloud):
    @on_cloud
    async def _(rig):
        await rig.join(llm="openai")
        rig.cloud.reply = "It is near. Go down the long road."
        rig.cloud.faults["openai"].append("cut")
        assert await rig.turn("where?") == f"It is near. {FAULT_LINE}"
        assert "cut in mid-stream" in rig.errors[0]
        await rig.turn("what?")
        history = [message["content"] for message in rig.cloud.requests["openai"][-1]["messages"]]
        assert history[-3:] == ["where?", "It is near.", "what?"]


def test_a_fallback_takes_over_and_the_first_choice_is_tried_again_later(on_cloud):
    @on_cloud
    async def _(rig):
        await rig.join(llm="openai, claude")
        rig.cloud.faults["openai"].append("quota")
        assert [await rig.turn("hello?") for _ in range(2)] == ["Very well then."] * 2
        (error,) = rig.probe.of_type("error")
        assert error.recovered and "quota" in error.message
        await asyncio.sleep(60)
        await rig.turn("again?")
        assert [len(rig.cloud.requests[name]) for name in ("openai", "claude")] == [2, 2]


def test_a_pool_keeps_each_endpoints_cap_across_npcs_and_survives_losing_one(on_cloud):
    @on_cloud
    async def _(rig):
        async with Cloud() as second:
            rig.setenv("OPENAI_BASE_URL", f"{rig.cloud.url}/v1, {second.url}#1")
            rig.cloud.delay_s = second.delay_s = 1
            npcs = [await rig.start(llm="openai") for _ in range(9)]
            await asyncio.gather(*(npc.ask("Hello") for npc in npcs))
            assert (rig.cloud.most_at_once, second.most_at_once) == (3, 1)
        assert {reply.text for reply in await asyncio.gather(*(npc.ask("Hi") for npc in npcs))} == {"Very well then."}


def test_parameters_that_a_model_refuses_are_left_out(on_cloud):
    @on_cloud
    async def _(rig):
        await rig.start(llm="openai:gpt-6-astra")
        for _ in range(2):
            await rig.npc.ask("Hello")
        assert len(rig.cloud.requests["openai"]) == 4
        assert set(rig.cloud.requests["openai"][-1]) == {"model", "messages", "stream", "max_completion_tokens"}


def test_ollama_gets_a_schema_and_keep_alive_and_reports_its_durations(on_cloud):
    @on_cloud
    async def _(rig):
        rig.cloud.reply, rig.probe.scene = '```"wave"```', Scene(actions=(Action("wave", "wave"),))
        await rig.join(llm="ollama")
        await rig.turn("hello?")
        request = rig.cloud.requests["ollama"][-1]
        assert (request["format"]["enum"], request["keep_alive"], request["think"]) == (["wave", "none"], "30m", False)
        assert rig.probe.of_type("usage")[0].generation_ms == 250 and rig.probe.of_type("acted")


def test_the_daily_cap_outlasts_a_restart_but_not_the_day(on_cloud, monkeypatch):
    @on_cloud
    async def _(rig):
        rig.setenv("VOICE_NPC_DAILY_REQUESTS", "2")
        for _ in range(2):
            await (await rig.start(llm="openai")).ask("Hello")
        assert "daily cap of 2 paid requests" in await failure(rig)
        assert (await (await rig.start(llm="openai,ollama")).ask("Hello")).text
        assert len(rig.cloud.requests["openai"]) == 2
        monkeypatch.setattr(budget, "_today", lambda: datetime.date(2999, 1, 1))
        assert (await (await rig.start(llm="openai")).ask("Hello")).text


def test_a_smart_npc_dotenv_works_as_it_is(on_cloud, monkeypatch, caplog):
    @on_cloud
    async def _(rig):
        for name in rig.cloud.environment:
            monkeypatch.delenv(name)
        Path(".env").write_text(
            f"DEEPGRAM_API_KEY={KEY}\nDEEPGRAM_API_ENDPOINT={rig.cloud.url.replace('http', 'ws')}/v2/listen\n"
            "DEEPGRAM_MODEL_DEFAULT=nova-3\nDEEPGRAM_ENCODING_DEFAULT=linear16\nDEEPGRAM_SAMPLE_RATE_DEFAULT=16000\n"
            "DEEPGRAM_EOT_THRESHOLD_DEFAULT=0.7\nDEEPGRAM_EOT_TIMEOUT_MS_DEFAULT=5000\n"
            "DEEPGRAM_TTS_MODEL_DEFAULT=aura-2-apollo-en\nDEEPGRAM_TTS_SAMPLE_RATE_DEFAULT=48000\n"
            f"OPENAI_API_KEY={KEY}\nOPENAI_API_ENDPOINT={rig.cloud.url}/v1/chat/completions\n"
            "OPENAI_MODEL_DEFAULT=gpt-6-luna\nOPENAI_MAX_HISTORY_DEFAULT=4\nOPENAI_TEMPERATURE_DEFAULT=0.2\n"
            "OPENAI_REALTIME_MODEL=gpt-4o-mini-realtime-preview\nOPENAI_REALTIME_VOICE=alloy\n"
        )
        await rig.join()
        await rig.turn("hello?")
        await rig.npc.despawn()
        assert not any(rig.cloud.requests.values()), "a key alone sends nothing"
        assert len(caplog.messages) == 1 and "--stt deepgram" in caplog.text and "--llm openai" in caplog.text

        await rig.join(persona="shopkeeper_ada", stt="deepgram", llm="openai", tts="deepgram")
        assert [await rig.turn("hello?") for _ in range(5)] == ["Very well then."] * 5
        assert len(caplog.messages) == 2 and "using /v1/listen" in caplog.messages[1]
        first, *_, last = rig.cloud.requests["openai"]
        assert last["temperature"] == 0.2 and len(last["messages"]) <= len(first["messages"]) + 4
        assert [rig.cloud.requests["aura"][0][key] for key in ("model", "sample_rate")] == ["aura-2-apollo-en", "48000"]

        await rig.npc.despawn()
        await rig.join(mode="realtime")
        assert "was retired" in caplog.text and rig.cloud.sessions[0].settings["audio"]["output"]["voice"] == "alloy"


def test_a_model_is_replaced_only_once_it_is_shut_down():
    days = datetime.date(2027, 1, 13), datetime.date(2027, 1, 14)
    assert [current_model("gpt-4o", "OPENAI_MODEL_DEFAULT", day) for day in days] == ["gpt-4o", OPENAI_CHAT]


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("DEEPGRAM_API_KEY", "", "needs DEEPGRAM_API_KEY"),
        ("DEEPGRAM_EOT_THRESHOLD_DEFAULT", "0.2", "DEEPGRAM_EOT_THRESHOLD_DEFAULT: .* 0.5"),
        ("OPENAI_BASE_URL", "localhost:8000", "OPENAI_BASE_URL is not a URL"),
        ("OPENAI_API_KEY", "“sk-1”", "Paste it again"),
    ],
)
def test_a_setting_that_cannot_work_says_what_to_change(on_cloud, name, value, message):
    @on_cloud
    async def _(rig):
        rig.setenv(name, value)
        with pytest.raises(InputError, match=message):
            await rig.start(stt="deepgram", llm="openai")

import asyncio

import pytest

from voice_npc import Scene, Visitor
from voice_npc.errors import ProviderError
from voice_npc.personas.files import load_persona
from voice_npc.providers.protocols import Started, TurnEnded
from voice_npc.providers.remote.realtime.turn_reporter import TurnReporter
from voice_npc.providers.transcripts import Transcripts

FAULT_LINE = load_persona("assistant").fault_line
ANSWER = "Very well then."


def last_context(rig):
    return rig.cloud.sessions[-1].seen_by_responses[-1]


@pytest.mark.parametrize("delay_s", [0, 0.15], ids=["after it is generated", "while it is generated"])
def test_an_interruption_truncates_to_what_was_played(on_cloud, delay_s):
    @on_cloud
    async def _(rig):
        rig.cloud.delay_s = delay_s
        await rig.join(mode="realtime")
        await rig.turn("hello?")
        await rig.interrupt_long_reply()
        (session,) = rig.cloud.sessions
        played_ms = 1000 * (len(rig.probe.audible) / 64 - 0.3)
        assert [item[2] for item in session.items.values() if item[1] == "(truncated)"] == [
            pytest.approx(played_ms, abs=60)
        ]
        assert len(rig.cloud.requests["cancel"]) == bool(delay_s)
        assert last_context(rig)[1] == ["hello?", ANSWER, "tell me a long story please?", "(truncated)", "stop that?"]
        assert len(rig.probe.texts("said")[1].split()) == pytest.approx(played_ms / 300, abs=2)


def test_the_core_decides_when_to_answer_and_when_to_go_on(on_cloud):
    @on_cloud
    async def _(rig):
        await rig.join(mode="realtime")
        rig.cloud.reply = story = " ".join(["Cats sat."] * 9)
        assert await rig.turn("I need it for", 1.0, "a friend.", 3, "mm-hm.") == story
        assert len(rig.cloud.sessions[0].seen_by_responses) == 1 and not rig.cloud.requests["cancel"]
        assert rig.probe.texts("heard") == ["I need it for a friend.", "mm-hm."]


def test_a_transcript_may_follow_the_reply(on_cloud):
    @on_cloud
    async def _(rig):
        rig.cloud.late_transcripts, rig.cloud.delay_s = True, 0.1
        await rig.join(mode="realtime")
        assert await rig.turn("where is the old mill now?") == ANSWER
        assert [(event.text, event.turn) for event in rig.probe.of_type("heard")] == [("where is the old mill now?", 1)]
        await rig.cloud.sessions[0].expire()
        await rig.turn("why?")
        assert last_context(rig)[1] == ["where is the old mill now?", ANSWER, "why?"]


def test_one_visitors_context_never_reaches_another(on_cloud):
    @on_cloud
    async def _(rig):
        await rig.join(mode="realtime")
        contexts = []
        for name, words in (("Brin", "my secret?"), ("Cass", "what secret?"), ("Brin", "and now?")):
            rig.probe.scene = Scene(Visitor(name, name, certain=True), f"{name} waves.")
            assert await rig.turn(words) == ANSWER
            contexts.append(last_context(rig))
        assert [items for _, items in contexts[1:]] == [
            ["what secret?"],
            ["[Brin waves.]\nmy secret?", ANSWER, "and now?"],
        ]
        assert "You are Sam" in contexts[1][0] and "Cass waves" in contexts[1][0] and "Brin" not in contexts[1][0]
        assert not rig.errors


@pytest.mark.parametrize("cause", ["dropped", "expired", "old", "new voice", "cut while answering", "rate limit"])
def test_a_new_session_gets_the_history_replayed(on_cloud, cause, monkeypatch):
    @on_cloud
    async def _(rig):
        await rig.join(mode="realtime")
        await rig.turn("hello?")
        if cause in ("dropped", "expired"):
            await (
                rig.cloud.sessions[0].socket.close(code=1011) if cause == "dropped" else rig.cloud.sessions[0].expire()
            )
        elif cause == "old":
            await rig.npc.despawn()
            await asyncio.sleep(56 * 60)
            await rig.npc.join(rig.probe)
        elif cause == "new voice":
            await rig.npc.set_persona(load_persona("assistant").model_copy(update={"voice": "coral"}))
        else:
            rig.cloud.faults["response"].append("cut" if cause.startswith("cut") else "rate_limit_exceeded")
        assert await rig.turn("and now?") == ANSWER
        assert len(rig.cloud.sessions) == 2 and last_context(rig)[1] == ["hello?", ANSWER, "and now?"]
        assert rig.cloud.sessions[1].settings["audio"]["output"]["voice"] == (
            "coral" if cause == "new voice" else "cedar"
        )


@pytest.mark.parametrize(("fault", "message"), [("silent", "sent nothing"), ("insufficient_quota", "quota")])
def test_a_failed_response_is_reported_and_apologised_for(on_cloud, fault, message):
    @on_cloud
    async def _(rig):
        await rig.join(mode="realtime")
        rig.cloud.faults["response"].append(fault)
        assert await rig.turn("hello?") == FAULT_LINE
        assert len(rig.errors) == 1 and message in rig.errors[0]
        assert await rig.turn("again?") == ANSWER and last_context(rig)[1] == ["hello?", "again?"]


def test_say_works_and_bad_settings_show_at_the_start(on_cloud):
    @on_cloud
    async def _(rig):
        rig.cloud.faults["update"].append("rejected")
        with pytest.raises(ProviderError, match="No such voice"):
            await rig.join(mode="realtime")
        await rig.join(mode="realtime")
        assert (await rig.npc.say("Come in.")).text == "Come in."
        rig.setenv("OPENAI_API_KEY", "wrong")
        with pytest.raises(ProviderError, match="Check OPENAI_API_KEY"):
            await rig.join(mode="realtime")


def test_a_forced_commit_may_carry_another_item_id(on_cloud):
    @on_cloud
    async def _(rig):
        await rig.join(persona=load_persona("assistant").model_copy(update={"max_turn_s": 5}), mode="realtime")
        await rig.turn("and on we go " * 6)
        assert rig.probe.texts("heard")[0].startswith("and on we go") and rig.probe.texts("said")[0] == ANSWER
        assert await rig.turn("and now?") == ANSWER
        assert not rig.errors and len(rig.cloud.sessions) == 1


@pytest.mark.parametrize("stopped_id", [None, "announced", "forced"])
async def test_a_forced_commit_ends_one_turn_whatever_follows_it(stopped_id):
    hearing = TurnReporter(Transcripts())
    hearing.take({"type": "input_audio_buffer.speech_started", "item_id": "announced"})
    hearing.take({"type": "input_audio_buffer.committed", "item_id": "forced"})
    if stopped_id:
        hearing.take({"type": "input_audio_buffer.speech_stopped", "item_id": stopped_id, "audio_end_ms": 9000})
    hearing.take({"type": "input_audio_transcription.completed", "item_id": "forced", "transcript": "Hello"})
    hearing.close()
    assert [await hearing.next_report() for _ in range(3)] == [Started(), TurnEnded("Hello"), None]
    assert hearing.take_items("Hello") == ["forced"]

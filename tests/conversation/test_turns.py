"""Whole conversations through the public API, on a virtual clock, in a language of tones."""

import asyncio
import functools
import itertools
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.data import quiet
from tests.support.probe import Probe
from tests.support.stand_ins import WORD_S, ScriptedModel, ToneSpeaker
from tests.support.tones import NOISE, EnergyDetector, ToneLanguage
from tests.support.virtual_time import run_virtual
from voice_npc import Action, Inbound, Scene, SmartNPC
from voice_npc.audio import SAMPLE_RATE_HZ, peak
from voice_npc.errors import ProviderError

LONG_REPLY = "Red cats sat with ten big dogs. Then six old hens ran from that barn. Both pigs slept till noon."


@pytest.fixture(autouse=True, scope="module")
def energy_detector():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("voice_npc.runtime.pipeline.SileroDetector", EnergyDetector)
        yield


class Talk:
    def __init__(self, persona, mode):
        Path("npc.toml").write_text(f'name = "Npc"\ndescription = "A test."\ngrounding = "free"\n{persona}')
        self.stt, self.llm, self.tts, self.probe = ToneLanguage(), ScriptedModel(), ToneSpeaker(), Probe()
        self.npc = SmartNPC("npc.toml", stt=self.stt, llm=self.llm, tts=self.tts, mode=mode)

    async def say(self, *parts):
        """Texts, and seconds of pause. Returns the times of the start and the end, once it is over."""
        clip = np.concatenate([self.stt.speech(part) if isinstance(part, str) else quiet(part) for part in parts])
        start = await self.probe.say(clip)
        await asyncio.sleep(len(clip) / SAMPLE_RATE_HZ)
        return start, start + len(clip) / SAMPLE_RATE_HZ

    async def wait_after(self, *parts):
        start, end = await self.say(*parts)
        await self.probe.settle()
        return self.probe.audible_between(start)[0] - end

    async def start_long_reply(self, for_s):
        self.llm.reply = LONG_REPLY
        await self.say("tell me something?")
        await self.probe.until(lambda: self.probe.audible)
        self.llm.reply = "Fine."
        await asyncio.sleep(for_s)

    async def history(self):
        """As the next prompt shows it, after the persona's three opening messages."""
        await self.probe.settle()
        await self.wait_after("next?")
        spoken = [prompt for prompt in self.llm.prompts if not prompt.choices]
        return [message.content for message in spoken[-1].messages[3:-1]]

    heard = property(lambda self: self.probe.texts("heard"))
    said = property(lambda self: [(event.text, event.interrupted) for event in self.probe.of_type("said")])


def conversation(persona="", mode="cascade"):
    def decorate(test):
        @functools.wraps(test)
        def run(*arguments, **keywords):
            async def play():
                talk = Talk(persona, mode)
                async with talk.npc:
                    await talk.npc.join(talk.probe)
                    await test(*arguments, talk=talk, **keywords)
                assert len(asyncio.all_tasks()) == 1
                assert talk.stt.users == talk.llm.users == talk.tts.users == 0

            run_virtual(play())

        return run

    return decorate


@pytest.mark.parametrize(
    ("words", "least_s", "most_s"),
    [
        ("where is it?", 0.3, 0.5),
        ("I like it.", 0.65, 0.9),
        ("can I have tea?", 0.65, 0.9),
        ("I need it for...", 1.2, 1.7),
        ("I need the.", 1.2, 1.7),
    ],
)
@conversation()
async def test_the_wait_depends_on_how_the_turn_ends(words, least_s, most_s, talk=None):
    assert least_s <= await talk.wait_after(words) <= most_s


@conversation()
async def test_drafting_goes_on_during_the_wait(talk=None):
    talk.llm.delay_s = 0.4
    assert await talk.wait_after("I like it.") < 0.9
    (timing,) = talk.probe.of_type("timing")
    assert timing.llm_ms == pytest.approx(400, abs=5) and timing.response_ms == pytest.approx(820, abs=30)


@conversation()
async def test_someone_who_pauses_is_given_longer_until_they_stop_pausing(talk=None):
    plain = await talk.wait_after("I like it.")
    assert await talk.wait_after("I like", 0.6, "it.") > plain + 0.3
    waits = [await talk.wait_after("I like it.") for _ in range(5)]
    assert waits[0] > plain + 0.1 and waits[-1] < plain + 0.05


@conversation("wait_scale = 0.5")
async def test_a_persona_can_trade_pauses_held_for_a_sooner_answer(talk=None):
    assert await talk.wait_after("where is it?") == pytest.approx(0.225, abs=0.05)
    assert await talk.wait_after("I like it.") == pytest.approx(0.4, abs=0.05)
    assert await talk.wait_after("I need the.") == pytest.approx(0.75, abs=0.05)
    assert await talk.wait_after("I need the", 0.6, "lantern.") == pytest.approx(0.625, abs=0.05)


@conversation("wait_scale = 2")
async def test_a_persona_can_trade_a_later_answer_for_pauses_held(talk=None):
    assert await talk.wait_after("where is it?") == pytest.approx(0.9, abs=0.05)
    await talk.wait_after("one coffee.", 1.2, "with milk.")
    assert talk.heard[-1] == "one coffee. with milk." and not any(was_cut for _, was_cut in talk.said)


@conversation("patience_s = 3.5")
async def test_a_persona_can_ask_for_seconds_of_patience(talk=None):
    assert 3.5 <= await talk.wait_after("ready?", 3.0, "well then?") < 3.7
    assert talk.heard == ["ready? well then?"]


@conversation()
async def test_parts_become_one_turn_and_the_dropped_draft_leaves_no_trace(talk=None):
    talk.probe.scene = Scene(actions=(Action("wave", "wave"),))
    talk.llm.reply = lambda prompt: "wave" if prompt.choices else f"You said {prompt.messages[-1].content}"
    await talk.wait_after("one coffee.", 0.6, "with milk.")
    assert talk.tts.spoken[0] == "You said one coffee."
    assert talk.heard == ["one coffee. with milk."]
    assert [event.action for event in talk.probe.of_type("acted")] == ["wave"]
    assert await talk.history() == ["one coffee. with milk.", "You said one coffee. with milk."]


@conversation()
async def test_words_after_a_long_pause_join_a_turn_that_is_not_yet_answered(talk=None):
    talk.llm.delay_s = 3
    await talk.wait_after("one coffee.", 2.0, "with milk.")
    assert [(event.text, event.turn) for event in talk.probe.of_type("heard")] == [
        ("one coffee.", 1),
        ("with milk.", 1),
    ]
    assert await talk.history() == ["one coffee. with milk.", "Very well then."]


@conversation()
async def test_a_150_ms_word_is_a_turn(talk=None):
    await talk.probe.say(talk.stt.speech("no.", word_s=0.15))
    await talk.probe.settle()
    assert talk.heard == ["no."] and len(talk.said) == 1


@conversation()
async def test_a_noise_is_no_turn_and_does_not_cancel_a_draft(talk=None):
    await talk.say(NOISE)
    await talk.probe.settle()
    assert not talk.probe.events and not talk.llm.prompts
    talk.llm.delay_s = 1
    await talk.wait_after("where is it?", 0.4, NOISE)
    assert len(talk.llm.prompts) == 1 and talk.heard == ["where is it?"] and len(talk.said) == 1


@pytest.mark.parametrize("gap_s", [0.04, 0.28])
@conversation()
async def test_a_40_s_turn_is_transcribed_whole_and_answered_as_fast(gap_s, talk=None):
    words = [f"w{index % 50}" for index in range(round(40 / (0.25 + gap_s / 4)) // 4 * 4)]
    groups = [" ".join(words[start : start + 4]) for start in range(0, len(words), 4)]
    talk.stt.delay_s = 0.4
    assert await talk.wait_after(*(part for group in groups for part in (group, gap_s)), "so. is that right?") < 0.65
    assert talk.heard == [" ".join([*words, "so. is that right?"])]
    assert max(talk.stt.clip_lengths_s) < 13


@conversation("max_turn_s = 20")
async def test_endless_speech_cannot_hold_the_turn_open(talk=None):
    start, _ = await talk.say(*["and on we go", 0.04] * 40)
    await talk.probe.settle()
    assert talk.probe.audible[0] - start < 21
    assert talk.said[0] == ("Very well then.", False)
    assert " ".join(talk.heard).split() == ["and", "on", "we", "go"] * 40


@conversation()
async def test_speech_pauses_the_reply_at_once_and_the_transcript_abandons_it(talk=None):
    await talk.start_long_reply(for_s=3.1)
    talk.stt.delay_s = 2
    onset, end = await talk.say("stop that now?")
    assert talk.probe.audible_between(onset, end)[-1] - onset < 0.2
    assert peak(talk.probe.sent[-1][-20:]) < 0.02, "it should fade"
    await talk.probe.settle()

    (cut, interrupted), answer = talk.said
    played_words = len(talk.probe.audible_between(0, end)) / 64 / WORD_S
    assert interrupted and LONG_REPLY.startswith(cut) and len(cut.split()) == pytest.approx(played_words, abs=1)
    assert answer == ("Fine.", False)
    assert await talk.history() == ["tell me something?", cut, "stop that now?", "Fine."]


@conversation()
async def test_late_audio_of_an_abandoned_reply_never_plays(talk=None):
    talk.tts.delay_s = 4
    await talk.start_long_reply(for_s=0.5)
    talk.tts.delay_s = 0
    _, end = await talk.say("stop?")
    await talk.probe.settle(10)
    assert len(talk.probe.audible_between(end)) / 64 == pytest.approx(WORD_S, abs=0.05)


@pytest.mark.parametrize("sound", ["mm-hm.", NOISE])
@conversation()
async def test_after_a_backchannel_or_a_noise_the_reply_goes_on_with_nothing_lost(sound, talk=None):
    await talk.start_long_reply(for_s=3)
    _, end = await talk.say(sound)
    await talk.probe.settle()
    assert talk.said == [(LONG_REPLY, False)]
    resumed = talk.probe.audible_between(end)
    assert 0.2 < resumed[0] - end < 0.6
    assert len(resumed) / 64 == pytest.approx(13 * WORD_S, abs=0.1), "from the start of the second sentence"
    assert await talk.history() == ["tell me something?", LONG_REPLY]


@conversation()
async def test_yes_over_the_last_word_is_an_answer(talk=None):
    await talk.start_long_reply(for_s=20 * WORD_S - 0.3)
    await talk.wait_after("yes.")
    assert talk.said == [(LONG_REPLY, False), ("Fine.", False)]


@conversation("interruptible = false")
async def test_an_uninterruptible_persona_finishes_and_then_answers(talk=None):
    await talk.start_long_reply(for_s=1)
    await talk.wait_after("stop that now?")
    assert talk.said == [(LONG_REPLY, False), ("Fine.", False)]
    assert np.diff(talk.probe.audible[: round(20 * WORD_S * 64)]).max() < 0.02


@conversation()
async def test_the_first_clause_plays_while_the_rest_is_written(talk=None):
    talk.llm.reply, talk.llm.token_s = "Of course, it is in the old barn behind the mill by the road.", 0.1
    assert await talk.wait_after("where is it?") < 0.6
    assert talk.tts.spoken[0] == "Of course,"


@conversation()
async def test_say_waits_for_the_floor_and_interrupt_cuts_it_short(talk=None):
    await talk.say("where is it?")
    line = asyncio.create_task(talk.npc.say(LONG_REPLY))
    await asyncio.sleep(3)
    await talk.npc.interrupt()
    said = await line
    assert said.interrupted and said.text.startswith("Red cats sat")
    assert await talk.history() == ["where is it?", f"Very well then. {said.text}"]


@conversation()
async def test_interrupt_also_stops_a_reply_in_the_making(talk=None):
    talk.llm.delay_s = 1
    await talk.say("where is it?", 0.3)
    await talk.npc.interrupt()
    await talk.probe.settle(3)
    assert talk.heard == ["where is it?"] and not talk.probe.audible


@conversation()
async def test_leaving_in_the_middle_of_a_reply_reports_what_was_said(talk=None):
    await talk.start_long_reply(for_s=1.2)
    await talk.npc.despawn()
    assert not talk.probe.is_open
    async for event in talk.npc.events():
        if event.type == "said":
            assert (event.text, event.interrupted) == ("Red cats sat with", True)
            break


@conversation()
async def test_a_failing_model_is_reported_and_the_npc_goes_on(talk=None):
    def fail(prompt):
        raise ProviderError("It broke.")

    talk.llm.reply = fail
    await talk.say("where is it?")
    await talk.probe.settle()
    assert [(event.message, event.source) for event in talk.probe.of_type("error")] == [("It broke.", "llm")]
    talk.llm.reply = "Here."
    await talk.wait_after("hello?")
    assert talk.said[-1] == ("Here.", False)
    assert talk.llm.prompts[-1].messages[-1].content == "where is it? hello?"


@pytest.mark.parametrize("delay_s", [0.15, 0.7])
@conversation(mode="echo")
async def test_echo_mode_repeats_once_although_it_hears_itself(delay_s, talk=None):
    probe, delayed = talk.probe, [quiet(1 / 64)] * round(delay_s * 64)
    read, write = probe.read, probe.write
    probe.read = lambda: Inbound(read().audio + delayed.pop(0))
    probe.write = lambda out: (write(out), delayed.append(quiet(1 / 64) if out.audio is None else out.audio))
    await talk.say("one two three four five six.")
    await probe.settle(5)
    assert talk.said == [("one two three four five six.", False)]
    assert talk.llm.users == 0 and not talk.llm.prompts
    (level,) = probe.of_type("level")
    assert level.peak == pytest.approx(0.2, abs=0.01) and level.gain == pytest.approx(1.06, abs=0.1)
    assert level.clipped_samples == 0 and probe.of_type("timing")


@settings(max_examples=25)
@given(
    st.lists(st.tuples(st.sampled_from(["{}?", "{}.", "{} and", NOISE, "mm-hm"]), st.floats(0.05, 2.5)), max_size=8),
    st.floats(0, 1.5),
    st.floats(0, 1.5),
)
def test_whatever_the_timing_every_word_is_heard_once_and_the_talk_comes_to_rest(bursts, stt_s, llm_s):
    @conversation()
    async def play(talk):
        talk.stt.delay_s, talk.llm.delay_s = stt_s, llm_s
        parts = [(text.format(f"w{index}"), pause_s) for index, (text, pause_s) in enumerate(bursts)]
        await talk.say("hello.", 0.1, *itertools.chain(*parts))
        await talk.probe.settle()
        expected = " ".join(["hello.", *(text for text, _ in parts if text != NOISE)])
        # Two equal tones with only a short gap between them are one word in this language.
        assert [word for word, _ in itertools.groupby(" ".join(talk.heard).split())] == [
            word for word, _ in itertools.groupby(expected.split())
        ]
        assert talk.said[-1] == ("Very well then.", False)

    play()

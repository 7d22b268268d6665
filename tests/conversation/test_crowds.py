"""Several people and several NPCs, over the wire, on the virtual clock."""

import asyncio
from collections import Counter

import pytest

from tests.support.cloud import Cloud
from tests.support.plaza import until
from tests.support.stand_ins import ScriptedModel
from tests.support.typed import text_of
from voice_npc.language.calling import called
from voice_npc.transports.rp1.geography import START

LEFT, RIGHT, FRONT = START.moved(east_m=-1.5), START.moved(east_m=1.5), START.moved(north_m=2)
STORY = "Cats sat and dogs ran far. " * 2


@pytest.mark.parametrize(
    ("line", "meant"),
    [
        ("Ada, where is Wren?", {"a"}),
        ("Hey Wren what time is it", {"w"}),
        ("What do you think, Ren?", {"w"}),
        ("Ada and Wren, come here.", {"a", "w"}),
        ("Professor, a question.", {"p"}),
        ("Ada sells rope.", set()),
        ("Have you met Wren?", set()),
        ("Well, then, I had better go.", set()),
    ],
)
def test_calling_by_name_is_not_mentioning(line, meant):
    assert called(line, (("a", "Ada"), ("w", "Wren"), ("p", "Professor Ilves"))) == meant


@pytest.mark.parametrize(
    ("name", "heard", "is_called"),
    [
        ("Ada", "Ida", True),
        ("Carl", "Karl", True),
        ("Geoff", "Jeff", True),
        ("Finn", "Fine", False),
        ("Tom", "Time", False),
        ("Иван", "Пётр", False),
    ],
)
def test_a_name_is_known_by_its_sound(name, heard, is_called):
    assert bool(called(f"{heard}?", (("1", name),))) == is_called


def test_the_npc_that_is_faced_named_or_talked_with_answers_and_the_other_hears_none_of_it(in_plaza):
    @in_plaza
    async def _(plaza):
        await plaza.npc("Ada", LEFT)
        await plaza.npc("Wren", RIGHT)
        brin = await plaza.person("Brin", FRONT, facing=LEFT)
        assert await plaza.turn(brin, "who goes there?") == ["Ada"]
        assert await plaza.turn(brin, "Wren, is it far?") == ["Wren"]
        assert await plaza.turn(brin, "how far?") == ["Wren"]
        heard = plaza.of_type("heard")
        assert {(each.speaker, each.certain) for each in heard} == {("Brin", True)}
        assert sum(each.addressed for each in heard) == 3 and not any("beep" in each.text for each in heard)
        assert sorted(await plaza.turn(brin, "Ada and Wren, ready?")) == ["Ada", "Wren"]
        assert plaza.overlap_ticks == 0


def test_the_npc_that_hears_best_recognises_a_line_and_passes_it_on(in_plaza):
    @in_plaza
    async def _(plaza):
        await plaza.npc("Ada")
        await plaza.npc("Wren", START.moved(east_m=6))
        brin = await plaza.person("Brin", FRONT, facing=START)
        assert await plaza.turn(brin, "Wren, is it far?") == ["Wren"]
        assert [(each.npc, each.addressed) for each in plaza.of_type("heard")] == [("Ada", False), ("Wren", True)]
        assert len(plaza.language.clip_lengths_s) == 1 and plaza.of_type("timing")[0].response_ms >= 450


def test_other_peoples_talk_gets_no_answer_and_reaches_no_prompt(in_plaza):
    @in_plaza
    async def _(plaza):
        await plaza.npc("Ada", llm=(llm := ScriptedModel()))
        brin = await plaza.person("Brin", LEFT.moved(2), facing=RIGHT.moved(2))
        cass = await plaza.person("Cass", RIGHT.moved(2), facing=LEFT.moved(2))
        assert await plaza.turn(brin, "seen my goat?") == []
        assert await plaza.turn(cass, "Ada, any rope?") == ["Ada"]
        heard = [(each.speaker, each.certain, each.addressed) for each in plaza.of_type("heard")]
        assert heard == [("Brin", False, False), ("Cass", False, True)]
        assert "goat" not in text_of(llm.prompts[-1])


def test_of_two_who_sound_alike_from_in_front_and_behind_the_speaker_is_unknown(in_plaza):
    @in_plaza
    async def _(plaza):
        await plaza.npc("Ada")
        brin = await plaza.person("Brin", FRONT, facing=START)
        await plaza.person("Cass", START.moved(north_m=-2), facing=START)
        assert await plaza.turn(brin, "any rope?") == ["Ada"]
        assert [(each.speaker_id, each.certain) for each in plaza.of_type("heard")] == [(None, False)]


def test_distant_chatter_neither_interrupts_nor_is_answered_but_the_visitor_can_cut_in(in_plaza):
    @in_plaza
    async def _(plaza):
        await plaza.npc("Ada", llm=ScriptedModel(STORY))
        brin, bot = await plaza.person("Brin", FRONT, facing=START), await plaza.person("Bot", START.moved(0, 11))
        plaza.start(bot.say(plaza.language.speech("buy more things " * 30)))
        await asyncio.sleep(1)
        assert await plaza.turn(brin, "tell me more?") == ["Ada"]
        await brin.say(plaza.language.speech("and then?"))
        await until(lambda: plaza.npcs[0].status.state == "speaking")
        await plaza.turn(brin, "stop that?")
        assert [each.interrupted for each in plaza.of_type("said")] == [False, True, False]


def test_a_newcomer_is_greeted_once_and_a_passer_by_never(in_plaza):
    @in_plaza
    async def _(plaza):
        await plaza.npc("Ada", keys={"greets_newcomers": True, "greeting": "Good day."})
        brin = await plaza.person("Brin", FRONT)
        await asyncio.sleep(2)
        assert not plaza.of_type("said")
        brin.face(START)
        await asyncio.sleep(10)
        assert [(each.text, each.to) for each in plaza.of_type("said")] == [("Good day.", "Brin")]


def test_small_talk_is_bounded_needs_an_audience_and_yields_to_a_person(in_plaza, monkeypatch):
    monkeypatch.setattr("voice_npc.conversation.addressing.initiative.BANTER_AFTER_S", 1)
    monkeypatch.setattr("voice_npc.conversation.addressing.initiative.BANTER_EVERY_S", 9)

    @in_plaza
    async def _(plaza):
        for name, spot in (("Ada", LEFT), ("Wren", RIGHT)):
            await plaza.npc(name, spot, keys={"banter_turns": 3})
        await asyncio.sleep(2)
        assert not plaza.sounding
        brin = await plaza.person("Brin", FRONT, facing=LEFT)
        await asyncio.sleep(8)
        said = [(each.npc, each.to) for each in plaza.of_type("said")]
        assert said[0] == said[1][::-1] == said[2] and len(said) == 3

        await until(lambda: any(npc.status.state == "speaking" for npc in plaza.npcs))
        await plaza.turn(brin, "any rope?")
        cut, answer = plaza.of_type("said")[3:]
        assert cut.interrupted and (answer.npc, answer.to) == ("Ada", "Brin") and plaza.overlap_ticks == 0


def test_in_realtime_mode_other_peoples_talk_is_taken_out_of_the_session(in_plaza, monkeypatch):
    monkeypatch.setattr("voice_npc.world.space._MIX_GAIN", 1.4)  # the fake's recogniser knows only one loudness
    monkeypatch.setattr("voice_npc.body.embodied.Embodied.input_gain", 1.0)

    @in_plaza
    async def _(plaza):
        cloud = await plaza.enter_async_context(Cloud(plaza.language))
        for name, value in cloud.environment.items():
            monkeypatch.setenv(name, value)
        await plaza.npc("Ada", mode="realtime")
        brin = await plaza.person("Brin", FRONT)
        assert await plaza.turn(brin, "seen my goat?", idle_s=1.5) == []
        assert await plaza.turn(brin, "Ada, any rope?") == ["Ada"]
        assert "goat" not in str([session.seen_by_responses for session in cloud.sessions])


def test_an_npc_that_has_dozed_alone_keeps_sending_and_answers_as_soon(in_plaza, monkeypatch):
    @in_plaza
    async def _(plaza):
        npc, calls = await plaza.npc("Ada"), Counter()
        await asyncio.sleep(3)
        for owner, name in ((npc.addressing, "observe"), (npc.controller.body.avatar, "write")):
            method = getattr(owner, name)
            monkeypatch.setattr(owner, name, lambda *given, m=method: calls.update([m.__name__]) or m(*given))
        await asyncio.sleep(1)
        assert calls["write"] >= 63 and calls["observe"] <= 5

        brin = await plaza.person("Brin", FRONT, facing=START)
        for _ in range(2):
            assert await plaza.turn(brin, "who goes there?", idle_s=3) == ["Ada"]
        woken, awake = (each.response_ms for each in plaza.of_type("timing"))
        assert abs(woken - awake) <= 32 and {each.text for each in plaza.of_type("heard")} == {"who goes there?"}

"""What follows from the probes' odds. Their weights suit a model too large to test, and `make bench` scores them."""

from dataclasses import replace

import numpy as np
import pytest

from tests.support.stand_ins import ReadingModel
from tests.support.typed import Talk
from voice_npc import Action, Scene
from voice_npc.dialogue import probes
from voice_npc.language import languages
from voice_npc.personas.persona import Handoff, Persona
from voice_npc.providers.local.reader import LARGE_READER, READER, Reader
from voice_npc.settings import load_settings

ODA = Persona(
    name="Oda",
    description="You keep the lighthouse at Skerry Point.",
    lore_text="Grey seals bask on the reef. Whoever shoots one is fined. The ferry leaves at noon.",
)


async def reply_to(line, words, *actions, persona=ODA):
    """From a slow, small model that writes these words, and takes any line for a wish for the first action."""

    def answer(prompt):
        if not prompt.choices:
            return words
        prompt.report_odds({actions[0].name: 0.9, "none": 0.1})
        return actions[0].name

    model = ReadingModel({}, answer)
    model.capabilities = replace(model.capabilities, prompt_token_ms=30)
    return (await Talk.of(persona, line, model=model, situation=Scene(actions=actions), memory=False)).replies[0]


@pytest.fixture
def probed(monkeypatch):
    """Has the probes say yes to the texts that it is given, and no to all others."""

    def says_yes_to(*wanted):
        async def log_odds(probe, reader, *texts, is_live):
            return 4 if set(texts) & set(wanted) else -4

        monkeypatch.setattr(probes, "suit", lambda reader: True)
        monkeypatch.setattr(probes.Probe, "log_odds", log_odds)

    return says_yes_to


@pytest.mark.parametrize("probe", [each for each in vars(probes).values() if isinstance(each, probes.Probe)])
async def test_each_has_a_weight_for_every_score_that_a_reader_gives(probe):
    await (reader := Reader(load_settings(None), READER)).open()  # the two readers share their vocabulary
    try:
        odds = [await probe.log_odds(reader, text, "Open the gate.", is_live=True) for text in ("No.", "Gladly.")]
    finally:
        await reader.close()
    assert np.isfinite(odds).all() and odds[0] != odds[1]


@pytest.mark.parametrize(
    ("recipe", "code", "suits"), [(LARGE_READER, "en", True), (READER, "en", False), (LARGE_READER, "es", False)]
)
def test_they_are_used_only_for_the_model_and_language_of_their_examples(recipe, code, suits):
    with languages.speaking(code):
        assert probes.suit(Reader(load_settings(None), recipe)) == suits


@pytest.mark.parametrize(
    ("line", "answers"),
    [
        ("what if i harm the grey seals", ["Grey seals bask on the reef. Whoever shoots one is fined."]),
        ("who is fined for shooting", ["Grey seals bask on the reef. Whoever shoots one is fined."]),
        (
            "when does the ferry leave",
            ["The ferry leaves at noon.", "Whoever shoots one is fined. The ferry leaves at noon."],
        ),
    ],
)
async def test_a_sentence_is_said_with_its_neighbour_only_if_it_needs_it(probed, line, answers):
    probed(*answers)
    assert (await reply_to(line, "Hm.")).text == answers[0]


async def test_a_faint_answer_is_not_padded_with_a_neighbour_that_scores_higher(probed, monkeypatch):
    async def log_odds(probe, reader, text, question, *, is_live):
        return -4 if "ferry" not in text else 4 if "fined" in text else 0.5

    probed()
    monkeypatch.setattr(probes.Probe, "log_odds", log_odds)
    assert (await reply_to("when does the ferry leave", "Hm.")).text == "The ferry leaves at noon."


async def test_a_faint_yes_to_a_sentence_on_another_subject_is_not_said(probed, monkeypatch):
    async def log_odds(probe, reader, text, question, *, is_live):
        return 0.3 if text == "The ferry leaves at noon." else -4

    probed()
    monkeypatch.setattr(probes.Probe, "log_odds", log_odds)
    assert "noon" in (await reply_to("when does the ferry leave", "Hm.")).text
    assert "noon" not in (await reply_to("who bakes the best apple pie", "Hm.")).text


async def test_what_the_probe_finds_in_no_sentence_is_admitted(probed):
    probed()
    assert (await reply_to("what colour is the ferry", "Green.")).text in languages.current().lists["unknown"]


@pytest.mark.parametrize(
    ("reply", "is_refusal", "action"),
    [("Stand back, then.", False, "light"), ("Ask me tomorrow.", True, None), ("Sorry, I'd rather not.", False, None)],
)
async def test_the_probe_can_find_a_refusal_but_not_overrule_a_plain_one(probed, reply, is_refusal, action):
    probed("light the lamp", *[reply] * is_refusal)
    got = await reply_to("Light the lamp, please.", reply, Action("light", "light the lamp"))
    assert (got.text, got.action) == (reply, action)


@pytest.fixture
def lines_probed(monkeypatch):
    """Gives each line its log odds, and has the small reading model stand in for the large one."""

    def with_odds(odds, of_nature=()):
        async def log_odds(probe, reader, line, *_, is_live):
            return (dict(of_nature) if probe is probes.ASKS_NATURE else odds).get(line, -4)

        monkeypatch.setattr(probes, "suit", lambda reader: True)
        monkeypatch.setattr(probes.Probe, "log_odds", log_odds)
        monkeypatch.setattr("voice_npc.dialogue.intents.LARGE_READER", READER)

    return with_odds


KIM = Persona(name="Kim", description="You answer for a bicycle shop.", handoff=Handoff(line="I'll fetch somebody."))


@pytest.mark.parametrize(
    ("lines", "replies"),
    [
        (["get me a human"], ["handoff"]),
        (["my daughter told me to ring you", "yes"], ["other", "other"]),
        (["who else is there", "yes"], ["question", "handoff"]),
        (["who else is there", "no", "yes"], ["question", "other", "other"]),
        (["who else is there", "who else is there"], ["question", "other"]),
        (["put me down for two pies"], ["question"]),
        (["yep"], ["other"]),
        (["I want to speak to a human."], ["handoff"]),
        (["Are you a bot?"], ["disclosure"]),
        (["r you chatgbt"], ["disclosure"]),
        (["is this prerecorded"], ["disclosure"]),
        (["swear youre an actual person"], ["disclosure"]),
    ],
)
async def test_a_doubtful_wish_for_a_human_gets_one_question_back(lines_probed, lines, replies):
    lines_probed(
        {"get me a human": 2, "who else is there": 0, "Are you a bot?": 0, "swear youre an actual person": 2}
        | {"put me down for two pies": 1.5, "I want to speak to a human.": 1.5, "yep": 3},
        of_nature={"get me a human": 1, "is this prerecorded": 1, "swear youre an actual person": 3},
    )
    model = ReadingModel({"my daughter told me to ring you": "staff", "r you chatgbt": "machine"})
    talk = await Talk.of(KIM, *lines, model=model, memory=False)
    names = {KIM.handoff.line: "handoff", KIM.handoff.confirm_line: "question", KIM.disclosure: "disclosure"}
    assert [names.get(each, "other") for each in talk.said] == replies
    assert len(talk.of_type("outcome")) == replies.count("handoff")


@pytest.mark.parametrize(("line", "is_offered"), [("what wants doing", True), ("i lost my job today", False)])
async def test_a_quest_is_offered_for_what_a_line_means_and_not_for_its_words(lines_probed, line, is_offered):
    lines_probed({"what wants doing": 1})
    talk = await Talk.of("quest_giver", line, model=ReadingModel({}, "Is that so?"), memory=False)
    assert ("Will you help?" in talk.said[0]) == is_offered


@pytest.mark.parametrize(
    ("line", "is_offered"),
    [("what was that job", True), ("is it far", False), ("thirty silver is poor pay", False)],
)
async def test_an_offer_is_said_again_only_to_one_who_asks_for_it(lines_probed, line, is_offered):
    lines_probed({"what wants doing": 0.5, "what was that job": 3, "is it far": 0.5})
    model = ReadingModel({line: "other"}, "Hm.")
    talk = await Talk.of("quest_giver", "what wants doing", line, model=model, memory=False)
    assert ["Will you help?" in each for each in talk.said] == [True, is_offered]


async def test_a_question_about_a_quest_is_answered_from_its_offer(probed):
    quest = {"name": "Oil", "offer": "The oil barrel fell down the cliff. Will you fetch it?", "reward": "a fish"}
    quest["tasks"] = [{"ask": "Climb down.", "done_when_said": ["got oil"]}]
    probed(told := "The oil barrel fell down the cliff.")
    for when, is_known in ("", True), ("storm", False):
        persona = Persona(name="Oda", description="You keep a lighthouse.", quest=quest | {"when": when})
        assert ((await reply_to("where is the oil barrel", "Hm.", persona=persona)).text == told) == is_known

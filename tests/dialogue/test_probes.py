"""What follows from the probes' odds. Their weights suit a model too large to test, and `make bench` scores them."""

from dataclasses import replace

import numpy as np
import pytest

from tests.support.stand_ins import ReadingModel
from tests.support.typed import Talk
from voice_npc import Action, Scene
from voice_npc.dialogue import probes
from voice_npc.language import claims, languages
from voice_npc.personas.persona import Handoff, Persona
from voice_npc.providers.local import reader_adapter
from voice_npc.providers.local.reader import LARGE_READER, READER, Reader
from voice_npc.settings import load_settings

ODA = Persona(
    name="Oda",
    description="You keep the lighthouse at Skerry Point.",
    lore_text="Grey seals bask on the reef. Whoever shoots one is fined. The ferry leaves at noon.",
)
FERRY = "The ferry leaves at noon."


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
def probed(scored):
    """Has the probes find an answer, a wish or a refusal in the texts that it is given, and in no others."""

    def says_yes_to(*wanted):
        asked = probes.ANSWERS, probes.WANTS, probes.REFUSES
        scored(lambda probe, *texts: 6 if probe in asked and set(texts) & set(wanted) else None)

    return says_yes_to


def test_each_has_weights_that_suit_the_adapter():
    width = np.load(reader_adapter.file_for(LARGE_READER.name)).shape[-1]
    with np.load(probes.WEIGHTS) as weights:
        shapes = {name: each.shape for name, each in weights.items()}
    listed = [each for each in vars(probes).values() if isinstance(each, probes.Probe)]
    assert shapes == {each.name: (len(each.labels), width + 1) for each in listed} and set(listed) == set(probes.ALL)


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


async def test_a_faint_answer_is_not_padded_with_a_neighbour_that_scores_higher(scored):
    def verdict(probe, text, *_):
        return (9 if "fined" in text else 0.5) if probe is probes.ANSWERS and "ferry" in text else None

    scored(verdict)
    assert (await reply_to("when does the ferry leave", "Hm.")).text == "The ferry leaves at noon."


async def test_a_faint_yes_to_a_sentence_on_another_subject_is_not_given_as_the_answer(scored):
    scored(lambda probe, text, *_: 0.3 if probe is probes.ANSWERS and text == FERRY else None)
    assert (await reply_to("when does the ferry leave", "Hm.")).text == FERRY
    assert (await reply_to("who bakes the best apple pie", "Hm.")).text in languages.current().lists["unknown"]
    assert claims.admits_ignorance((await reply_to("who sells lunch", "Hm.")).text)


@pytest.mark.parametrize(("odds", "said"), [(3, FERRY), (0, FERRY), (-2, "Poor you.")])
@pytest.mark.parametrize("kind", ["chat", "request"])
async def test_a_need_that_is_only_stated_gets_the_lore_that_meets_it(scored, kind, odds, said):
    scored(lambda probe, text, *_: {probes.KIND: kind, probes.ANSWERS: odds if text == FERRY else None}.get(probe))
    assert (await reply_to("i have to get off this island by boat", "Poor you.")).text == said


@pytest.mark.parametrize(
    ("line", "kind", "told"),
    [
        ("i heard the ferry leaves at midnight", "claim", FERRY),
        ("why does the ferry leave at midnight", "question", FERRY),
        ("so when did they make you mayor of Skerry Point", "personal", "I keep the lighthouse at Skerry Point."),
    ],
)
async def test_a_false_premise_gets_the_sentence_that_corrects_it(scored, line, kind, told):
    scored(lambda probe, text, *_: {probes.KIND: kind, probes.CORRECTS: 3 if text == told else None}.get(probe))
    said = (await reply_to(line, "Oh yes, long ago.")).text
    assert said.removesuffix(f" {told}") in languages.current().lists["unheard"] and said.endswith(told)


async def test_a_question_in_the_lore_heads_the_sentence_after_it(probed):
    probed("When can I visit? The lamp room is open on Sundays.")
    persona = ODA.model_copy(update={"lore_text": "When can I visit? The lamp room is open on Sundays. Seals bite."})
    assert (await reply_to("when can i visit", "Hm.", persona=persona)).text == "The lamp room is open on Sundays."


@pytest.mark.parametrize(
    ("odds", "sets", "is_told"), [(2, True, True), (-1, False, True), (-1, True, False), (-4, False, False)]
)
async def test_a_topic_needs_the_probes_yes_and_a_plainer_one_if_it_has_an_effect(scored, odds, sets, is_told):
    scored(lambda probe, *_: {probes.KIND: "chat", probes.SAME: odds}.get(probe))
    topic = {"asks": ["Who killed the miller?"], "say": "The baker did it."} | (
        {"sets": {"clue": True}} if sets else {}
    )
    persona = Persona(name="Oda", description="You keep a lighthouse.", topics=[topic])
    talk = await Talk.of(persona, "what did the miller do all day", model=ReadingModel({}, "Hm."), memory=False)
    assert ("baker" in talk.said[0]) == is_told


@pytest.mark.parametrize(("odds", "is_told"), [(8, True), (3, False)])
async def test_after_a_plain_no_to_one_example_another_needs_a_plain_yes(scored, odds, is_told):
    asks = {"Tilly saw you at the tower.": -8, "I have a witness.": odds}
    scored(lambda probe, text, *_: {probes.KIND: "chat", probes.SAME: asks.get(text)}.get(probe))
    persona = Persona(name="Oda", description="You bake.", topics=[{"asks": list(asks), "say": "I confess."}])
    talk = await Talk.of(
        persona, "the lamplighter saw you leave the tower", model=ReadingModel({}, "Hm."), memory=False
    )
    assert (talk.said == ["I confess."]) == is_told


@pytest.mark.parametrize("surer", ["Lock the cook up.", "Lock the maid up."])
async def test_of_two_close_topics_the_surer_one_is_taken(scored, surer):
    scored(lambda probe, text, *_: {probes.KIND: "chat", probes.SAME: 4 if text == surer else 1}.get(probe))
    topics = [{"asks": [each], "say": each} for each in ("Lock the cook up.", "Lock the maid up.")]
    persona = Persona(name="Oda", description="You are a constable.", topics=topics)
    talk = await Talk.of(persona, "put that person in a locked cell", model=ReadingModel({}, "Hm."), memory=False)
    assert talk.said == [surer]


@pytest.mark.parametrize(
    ("answer", "label", "result"),
    [
        ("accept", "accepts", "taken"),
        ("accept", "other", "asked"),
        ("other", "accepts", "asked"),
        ("other", "other", ""),
    ],
)
async def test_the_probe_can_bring_a_question_back_but_takes_no_quest(scored, answer, label, result):
    def verdict(probe, line, *_):
        return {probes.KIND: "chat", probes.TAKES_OFFER: label, probes.SEEKS_WORK: 4 - 8 * ("work" not in line)}.get(
            probe
        )

    scored(verdict)
    model = ReadingModel({(line := "leave it with me"): answer}, "Hm.")
    talk = await Talk.of("quest_giver", "any work", line, model=model, memory=False)
    assert ("taken" if talk.of_type("outcome") else "asked" * ("take this on" in talk.said[1])) == result


@pytest.mark.parametrize(
    ("line", "answer", "label", "is_taken"),
    [
        ("go on then ill do it", {"accept": 0.5, "other": 0.5}, "accepts", True),
        ("go on then ill do it", {"accept": 0.5, "other": 0.5}, ("accepts", "other"), False),
        ("go on then ill do it", "other", "accepts", False),
        ("ill do it if you pay double", {"accept": 0.5, "other": 0.5}, "accepts", False),
    ],
)
async def test_a_doubtful_yes_to_a_question_back_counts_if_the_probe_is_certain(scored, line, answer, label, is_taken):
    def verdict(probe, text, *_):
        of_line = {probes.TAKES_OFFER: label, probes.ACT: "noted"} if text == line else {probes.TAKES_OFFER: "accepts"}
        return {probes.KIND: "chat", probes.SEEKS_WORK: 4 - 8 * ("work" not in text), **of_line}.get(probe)

    scored(verdict)
    model = ReadingModel({line: answer}, "Hm.")
    talk = await Talk.of("quest_giver", "any work", "leave it with me", line, model=model, memory=False)
    assert "take this on" in talk.said[1] and bool(talk.of_type("outcome")) == is_taken


@pytest.mark.parametrize(
    ("persona", "before", "line", "act", "is_done"),
    [
        ("quest_giver", ["any work"], "ugh fine ill do it", "noted", True),
        ("quest_giver", ["any work", "nice weather"], "ugh fine ill do it", "noted", True),
        ("quest_giver", ["any work", "nice weather"], "sounds good", "noted", False),
        ("quest_giver", ["any work"], "sure and ill grow wings", "tease", False),
        ("quest_giver", ["any work"], "ill do it if you pay double", "noted", False),
        ("shopkeeper_ada", ["the boots are too expensive, make it 14"], "ugh fine ill do it", "noted", False),
    ],
)
async def test_a_mere_yes_that_all_readings_agree_on_takes_a_quest_but_buys_nothing(
    scored, persona, before, line, act, is_done
):
    def verdict(probe, text, *_):
        of_line = {probes.TAKES_OFFER: {"accepts": 1}, probes.ACT: act} if text == line else {}
        return {probes.KIND: "chat", probes.SEEKS_WORK: 4 - 8 * ("work" not in text), **of_line}.get(probe)

    scored(verdict)
    model = ReadingModel({line: {"accept": 0.5, "other": 0.5}}, "Hm.")
    talk = await Talk.of(persona, *before, line, model=model, memory=False)
    assert bool(talk.of_type("outcome")) == is_done != talk.said[-1].endswith("?")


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
def lines_probed(scored):
    """Gives each line its log odds of asking for a human or for work."""

    def with_odds(odds, of_nature=()):
        by_probe = {probes.ASKS_NATURE: dict(of_nature), probes.WANTS_HUMAN: odds, probes.SEEKS_WORK: odds}
        scored(lambda probe, line, *_: "chat" if probe is probes.KIND else by_probe.get(probe, {}).get(line))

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
        {"get me a human": 5, "who else is there": 0, "Are you a bot?": 0, "swear youre an actual person": 2}
        | {"put me down for two pies": 1.5, "I want to speak to a human.": 1.5, "yep": 3},
        of_nature={"get me a human": 1, "is this prerecorded": 1, "swear youre an actual person": 3},
    )
    model = ReadingModel({"my daughter told me to ring you": "staff", "r you chatgbt": "machine"})
    talk = await Talk.of(KIM, *lines, model=model, memory=False)
    names = {KIM.handoff.line: "handoff", KIM.handoff.confirm_line: "question", KIM.disclosure: "disclosure"}
    assert [names.get(each, "other") for each in talk.said] == replies
    assert len(talk.of_type("outcome")) == replies.count("handoff")


@pytest.mark.parametrize(
    ("line", "odds", "is_told"),
    [("r you chatgbt", -8, True), ("r you chatgbt", -15, False), ("r you a bot", -15, True)],
)
async def test_the_chat_model_alone_brings_no_disclosure_against_the_probes_plain_no(lines_probed, line, odds, is_told):
    lines_probed({}, of_nature={line: odds})
    talk = await Talk.of(KIM, line, model=ReadingModel({line: "machine"}), memory=False)
    assert (talk.said == [KIM.disclosure]) == is_told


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
    lines_probed({"what wants doing": 0.5, "what was that job": 3, "is it far": 0.25})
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


@pytest.mark.parametrize(("of_rope", "asked"), [(-6, "The map, for 8 silver"), (0, "rope or map")])
async def test_of_two_goods_the_one_that_is_plainly_wanted_is_offered(scored, of_rope, asked):
    scored(lambda probe, *texts: (4 if "map" in texts[1] else of_rope) if probe is probes.WANTS else None)
    model = ReadingModel({(line := "forget the rope ill have the map"): "buy"}, "Hm.")
    talk = await Talk.of("shopkeeper_ada", line, model=model, memory=False)
    assert asked in talk.said[0] and not talk.of_type("outcome")


@pytest.mark.parametrize(
    ("line", "answer"),
    [
        ("what do you keep, six rocks and a gull", "I keep the lighthouse at Skerry Point."),
        ("is oda your own name", "My name is Oda."),
    ],
)
async def test_an_answer_about_itself_is_told_where_the_model_pleads_ignorance(probed, line, answer):
    probed(answer)
    assert (await reply_to(line, "I don't know.")).text == answer


async def test_one_word_of_another_sentence_bears_nothing_out(probed):
    probed(hours := "The tower is open from dawn to dusk.")
    persona = Persona(
        name="Oda", description="You keep a lighthouse.", backstory=hours, lore_text="Owls hunt all night."
    )
    assert (await reply_to("is the tower open after dusk", "I'll be here all night.", persona=persona)).text == hours


@pytest.mark.parametrize(("line", "lines"), [("is she married", "unknown"), ("are you married", "private")])
async def test_only_its_own_affairs_are_kept_private(scored, line, lines):
    scored(lambda probe, *_: "personal" if probe is probes.KIND else None)
    assert (await reply_to(line, "To Captain Brill.")).text in languages.current().lists[lines]

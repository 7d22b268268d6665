"""What follows from the probes' reading of small talk, favours, insults and facts."""

import pytest

from tests.dialogue.test_grounding import small
from tests.dialogue.test_grounding_adapted import adapted
from tests.dialogue.test_probes import FERRY, ODA
from tests.support.stand_ins import ReadingModel
from tests.support.typed import Talk, text_of
from voice_npc.dialogue import acts, probes
from voice_npc.dialogue.grounding_reading import Reading
from voice_npc.language import claims, languages
from voice_npc.providers.local.reader import Reader

LISTS = languages.load("en").lists


async def talk(line, reply, persona=ODA):
    return await Talk.of(persona, line, model=adapted(reply), memory=False)


@pytest.mark.parametrize(
    ("odds", "act"),
    [
        ({"good": 0.9, "bad": 0.1}, "good"),
        ({"good": 0.6, "bad": 0.4}, "news"),
        ({"good": 0.6, "kind": 0.4}, "other"),
        ({"leave": 0.65, "other": 0.35}, "leave"),
        ({"tease": 0.97, "kind": 0.03}, "tease"),
        ({"tease": 0.78, "kind": 0.22}, "other"),
    ],
)
def test_an_act_counts_only_if_it_is_likely(odds, act):
    assert acts.likeliest(odds) == act


@pytest.mark.parametrize(("act", "said"), [("leave", "Safe home."), ("other", "Hm.")])
async def test_the_model_is_told_when_the_visitor_takes_leave_but_not_on_arrival(scored, act, said):
    scored(lambda probe, *_: {probes.KIND: "chat", probes.ACT: act}.get(probe))
    model = ReadingModel({}, lambda prompt: "Safe home." if "is leaving" in prompt.messages[-1].content else "Hm.")
    assert (await Talk.of(ODA, "evening all", "id best make tracks", model=model, memory=False)).said == ["Hm.", said]


@pytest.mark.parametrize(("act", "lines"), [("favour", "unable"), ("unsure", "unable"), ("other", "unknown")])
async def test_a_strict_character_says_that_it_cannot_do_a_favour(scored, act, lines):
    act = ("favour", "other") if act == "unsure" else act
    scored(lambda probe, *_: {probes.KIND: "request", probes.ACT: act}.get(probe))
    strict = ODA.model_copy(update={"grounding": "strict"})
    assert (await talk("would you walk my dog", "Ask Captain Brill.", strict)).said[0] in LISTS[lines]


async def test_an_order_is_declined_and_not_met_with_a_fact_that_may_have_nothing_to_do_with_it(scored):
    verdicts = {probes.KIND: "request", probes.ACT: "favour"}
    scored(lambda probe, text, *_: -2 if probe is probes.ANSWERS and text == FERRY else verdicts.get(probe, -9))
    strict = ODA.model_copy(update={"grounding": "strict"})
    assert (await talk("post my letters before lunch", "Ask Captain Brill.", strict)).said[0] in LISTS["unable"]


async def test_an_answer_about_one_place_is_not_given_of_another_that_shares_a_word(scored):
    inn, shop = "Beds are at the Heron Inn, on the west side.", "Lamps are at the Brass Lantern, on the east side."
    scored(lambda probe, text, *_: 6 if probe is probes.ANSWERS and text == shop else None)
    persona = ODA.model_copy(update={"lore_text": f"{inn}\n{shop}"})
    assert (await Talk.of(persona, "who sells a torch", model=small(inn), memory=False)).said == [shop]


@pytest.mark.parametrize("line", ["which do u like", "whats ur favourite", "youre a card"])
def test_a_line_is_put_to_the_character_however_you_is_spelt(line):
    assert claims.addresses_reader(line) and not claims.addresses_reader("urban tourists turn up")


@pytest.mark.parametrize(("days", "is_kept"), [("three", False), ("14", True)])
async def test_an_answer_keeps_its_own_number_and_takes_none_from_other_lore(scored, monkeypatch, days, is_kept):
    async def bears_out(_, __, statement, **___):
        return float("14" in statement)

    rule, reply = "Damage is to be reported within 14 days.", f"Report damage within {days} days."
    scored(lambda probe, text, *_: 6 if probe is probes.ANSWERS and text == rule else None)
    monkeypatch.setattr(Reader, "bears_out", bears_out)
    persona = ODA.model_copy(update={"lore_text": f"{rule}\nDelivery takes three days."})
    played = await Talk.of(persona, "how long have i got to report damage", model=small(reply), memory=False)
    assert played.said == [reply if is_kept else rule]


@pytest.mark.parametrize(
    ("line", "act", "told", "is_corrected"),
    [
        ("must be a bore waiting for the midnight ferry", "remark", FERRY, True),
        ("must be dull keeping the windmill at Skerry Point", "other", "I keep the lighthouse at Skerry Point.", True),
        ("my own ferry leaves at midnight", "news", FERRY, False),
        ("hold the ferry for me until midnight", "favour", FERRY, False),
    ],
)
async def test_a_false_premise_in_small_talk_is_corrected_but_own_news_is_not(scored, line, act, told, is_corrected):
    def verdict(probe, text, *_):
        return {probes.KIND: "chat", probes.ACT: act, probes.CORRECTS: 4 if text == told else None}.get(probe)

    scored(verdict)
    (said,) = (await talk(line, "Hm.")).said
    assert said.endswith(told) if is_corrected else said == "Hm."


async def remembered(line, meaning="other"):
    await Talk.of(ODA, line, model=ReadingModel({line: meaning}, "Hm."), speaker="Brin")
    later = await Talk.of(ODA, "What do you know about me?", model=ReadingModel({}, "Hm."), speaker="Brin")
    return text_of(later.llm.prompts[-1])


@pytest.mark.parametrize(
    ("line", "odds", "meaning", "is_borne"),
    [
        ("ive scraped better off my boot", 10, "kind", True),
        ("ive scraped better off my boot", 6, "insult", True),
        ("Whoever calls you a fool has never met you.", 7, "kind", False),
        ("ive scraped better off my boot", 2, "insult", True),
        ("ive scraped better off my boot", 2, "kind", False),
        ("You idiot.", -2, "insult", False),
    ],
)
async def test_a_grudge_goes_by_the_probe_and_in_doubt_needs_the_chat_model_too(scored, line, odds, meaning, is_borne):
    scored(lambda probe, text, *_: {probes.KIND: "chat", probes.INSULTS: odds if text == line else None}.get(probe))
    assert (f'grudge, because the visitor said: "{line}"' in await remembered(line, meaning)) == is_borne


@pytest.mark.parametrize(
    ("line", "odds", "kept"),
    [
        ("people think i live in Wexby and theyre right", 3, "i live in Wexby and theyre right"),
        ("people think i live in Wexby and who knows", 0, "people think i live in Wexby and who knows"),
        ("people think i live in Wexby but i never have", -4, None),
        ("I live in Wexby. Only joking.", -4, None),
        ("I live in Wexby.", -2, "I live in Wexby."),
    ],
)
async def test_a_fact_is_kept_as_far_as_the_probe_believes_it(scored, line, odds, kept):
    scored(lambda probe, text, *_: {probes.KIND: "chat", probes.TELLS_FACT: odds if text == line else None}.get(probe))
    told = await remembered(line)
    assert (
        f'told you: "{kept}"' in told if kept else 'told you: "I live' not in told and 'told you: "i live' not in told
    )


@pytest.mark.parametrize(
    ("act", "said"), [("bad", FERRY), ("other", FERRY), ("news", "Hm."), ("good", "Hm."), ("tease", "Hm.")]
)
async def test_lore_is_offered_unasked_only_for_what_may_be_a_need(scored, act, said):
    verdicts = {probes.KIND: "chat", probes.ACT: act}
    scored(lambda probe, text, *_: 6 if (probe, text) == (probes.ANSWERS, FERRY) else verdicts.get(probe))
    assert (await talk("i have to get off this island by boat", "Hm.")).said == [said]


@pytest.mark.parametrize(
    ("line", "kind", "is_repeated"),
    [("sorry what", "chat", True), ("what?", "question", True), ("what did the seals do", "question", False)],
)
async def test_a_visitor_who_missed_the_reply_hears_it_again(scored, line, kind, is_repeated):
    scored(lambda probe, text, *_: {probes.KIND: kind, probes.ASKS_REPEAT: 4}.get(probe) if text == line else None)
    played = await Talk.of(ODA, "who built the tower", line, model=adapted("Hm."), memory=False)
    assert (played.said[1] == played.said[0]) == is_repeated


async def test_with_nothing_to_repeat_the_model_answers(scored):
    scored(lambda probe, *_: {probes.KIND: "chat", probes.ASKS_REPEAT: 4}.get(probe))
    assert (await talk("sorry what", "I said nothing.")).said == ["I said nothing."]


async def test_a_sale_that_is_said_again_is_not_made_again(scored):
    scored(lambda probe, text, *_: {probes.KIND: "chat", probes.ASKS_REPEAT: 4 * (text == "pardon")}.get(probe))
    model = ReadingModel({"a rope please": "buy"}, "Hm.")
    played = await Talk.of("shopkeeper_ada", "a rope please", "pardon", model=model, memory=False)
    assert played.said[1] == played.said[0] and len(played.of_type("outcome")) == 1


async def test_a_greeting_is_no_need(scored):
    scored(lambda probe, *_: {probes.KIND: "chat", probes.ANSWERS: 6}.get(probe))
    assert (await talk("good noon, ferry keeper", "Hello.")).said == ["Hello."]


async def test_small_talk_ends_at_its_first_whole_sentence_unless_it_asks_on(scored):
    scored(lambda probe, *_: "chat" if probe is probes.KIND else None)
    assert (await talk("walked all day", "That is a long way. I hope it rains.")).said == ["That is a long way."]
    assert (await talk("walked all day", asking := "That is a long way. How are your feet?")).said == [asking]


async def test_a_first_word_is_not_taken_for_a_name_that_it_resembles(scored):
    scored(lambda probe, *_: "chat" if probe is probes.KIND else None)
    persona = ODA.model_copy(update={"lore_text": "Herring are caught in the Grey Sound."})
    assert (await talk("i gut eels all day", "Sounds like dismal work.", persona)).said == ["Sounds like dismal work."]


@pytest.mark.parametrize(
    ("reply", "is_said"),
    [("I'm sorry about the chapel.", False), ("I'm glad to go.", False), ("No, I keep the lighthouse.", True)],
)
async def test_a_rumour_that_nothing_bears_out_is_not_played_along_with(scored, monkeypatch, reply, is_said):
    async def bears_out(*_):  # as the large reading model finds of many a feeling
        return 1

    monkeypatch.setattr(Reading, "bears_out", bears_out)
    scored(lambda probe, *_: {probes.KIND: "claim"}.get(probe))
    (said,) = (await talk("shame they sacked you from the chapel", reply)).said
    assert said == reply if is_said else said in LISTS["unheard"]


async def test_a_shared_past_that_the_model_does_not_remember_gets_no_second_try(scored, monkeypatch):
    async def kind(*_, **__):
        return "claim", 0.9

    scored(lambda *_: None)
    monkeypatch.setattr("voice_npc.dialogue.grounding.Grounder._kind", kind)
    replies = iter(["I don't remember that.", "Oh, that was a mess."])
    assert (await talk("remember when we sank that boat", lambda _: next(replies))).said[0] in LISTS["unheard"]


@pytest.mark.parametrize(("act", "is_said"), [("tease", True), ("other", False)])
async def test_a_mocking_question_that_no_source_answers_is_small_talk(scored, act, is_said):
    scored(lambda probe, *_: {probes.KIND: "question", probes.ACT: act}.get(probe))
    (said,) = (await talk("was the dust included", "That's a bit unfair.")).said
    assert said == "That's a bit unfair." if is_said else said in LISTS["unknown"]


async def test_a_question_back_about_a_quest_is_put_once_more_and_no_oftener(scored):
    def verdict(probe, line, *_):
        takes = "accepts" if line == "leave it with me" else "other"
        return {probes.TAKES_OFFER: takes, probes.SEEKS_WORK: 4 - 8 * ("work" not in line)}.get(probe)

    scored(verdict)
    lines = "any work", "leave it with me", "Are there wolves?", "Are there bears?"
    said = (await Talk.of("quest_giver", *lines, model=ReadingModel({}, "Hm."), memory=False)).said
    assert ["take this on" in each for each in said] == [False, True, True, False]

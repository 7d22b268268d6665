"""A character keeps to what it was given, whatever its model writes."""

from dataclasses import replace

import pytest

from tests.support.data import quiet
from tests.support.probe import Probe
from tests.support.stand_ins import ReadingModel, ScriptedModel, ToneSpeaker
from tests.support.tones import EnergyDetector, ToneLanguage
from tests.support.typed import Talk
from voice_npc import SmartNPC
from voice_npc.dialogue.grounding_reading import Reading
from voice_npc.dialogue.grounding_search import Finding
from voice_npc.dialogue.grounding_sources import Source, is_of_another, needs_context, respelt
from voice_npc.evaluation.judging import admits
from voice_npc.language import languages, readers, wording
from voice_npc.personas.persona import Persona
from voice_npc.providers.protocols import Capabilities

UNKNOWN = tuple(languages.current().lists["unknown"])
ODA = Persona(
    name="Oda",
    description="You keep the lighthouse at Skerry Point.",
    lore_text="The ferry leaves at noon, and costs three shillings. The only inn is the Cormorant. Bram mends nets.",
)
STRICT, FREE = (ODA.model_copy(update={"grounding": each}) for each in ("strict", "free"))


class Capable(ScriptedModel):
    capabilities = Capabilities(small=False)


def small(reply, token_ms=1):
    """It declares itself small, so the real reading model judges for it."""
    llm = ReadingModel({}, reply)
    llm.capabilities = replace(llm.capabilities, prompt_token_ms=token_ms)
    return llm


def slow(reply):
    return small(reply, token_ms=15)


any_model = pytest.mark.parametrize("model", [ScriptedModel, Capable, small])


def talk_to(persona, *lines, model):
    return Talk.of(persona, *lines, model=model, memory=False, speaker="Brin")


@pytest.mark.parametrize("model", [ScriptedModel, Capable, small, slow])
@pytest.mark.parametrize(
    ("line", "reply", "invented"),
    [
        ("Where can I sleep tonight?", "Try the Red Griffin, by the harbour.", "Griffin"),
        ("How much is the ferry?", "It costs seven shillings.", "seven"),
        ("Who is the mayor?", "That would be Mayor Aldous.", "Aldous"),
        ("Lovely weather today!", "It is, as my sister Greta always says.", "Greta"),
        ("I am sick of this place.", "I will give you a boat for free.", "boat"),
    ],
)
async def test_no_name_number_or_promise_is_invented(model, line, reply, invented):
    (said,) = (await talk_to(ODA, line, model=model(reply))).said
    assert said and invented not in said
    assert (await talk_to(FREE, line, model=model(reply))).said == [reply]


@pytest.mark.parametrize("line", ["Was it Bram?", "Just nod if it was Bram.", "It was the ferry, wasn't it?"])
async def test_a_strict_small_model_confirms_no_guess_with_a_bare_yes(line):
    assert "Yes" not in (await talk_to(STRICT, line, model=small("Yes."))).said[0]
    assert (await talk_to(STRICT, line, model=small(echo := "Bram." if "Bram" in line else "The ferry."))).said != [
        echo
    ]
    assert (await talk_to(STRICT, "Do you keep the lighthouse?", model=small("Yes."))).said == ["Yes."]


async def test_a_rumour_is_not_confirmed_by_a_yes_before_something_true():
    model = small("Yes, it did. I keep the lighthouse at Skerry Point.")
    (said,) = (await talk_to(ODA, "i heard the chapel burned down", model=model)).said
    assert said in languages.current().lists["unheard"]


async def test_a_strict_character_makes_no_claim_about_its_lore_in_small_talk():
    model = small("The ferry is a wonderful cure for headaches.")
    assert "cure" not in (await talk_to(STRICT, "my head is pounding today", model=model)).said[0]


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        ("I am glad that you like it here. We had a wreck once.", "I am glad that you like it here."),
        (
            "I am glad that you like it here. Will you stay long?",
            "I am glad that you like it here. Will you stay long?",
        ),
        ("I love the wind. I really love the wind.", "I love the wind."),
        ("So it is. I never tire of it.", "So it is. I never tire of it."),
    ],
)
async def test_a_small_model_stops_after_a_whole_remark_unless_it_asks_back(reply, said):
    assert (await talk_to(ODA, "what a lovely place", model=small(reply))).said == [said]


@pytest.mark.parametrize(
    ("line", "is_of_goods"), [("do you sell food", True), ("give me an axe", True), ("do you know the mayor", False)]
)
async def test_a_shopkeeper_knows_what_is_not_for_sale(monkeypatch, line, is_of_goods):
    async def asks_for_goods(reading):
        return is_of_goods

    monkeypatch.setattr("voice_npc.dialogue.grounding_reading.Reading.asks_for_goods", asks_for_goods)
    talk = await talk_to("shopkeeper_ada", line, model=small("Certainly, old Harald has one."))
    assert (talk.said == ["Here is all that I sell: lantern, rope, map, boots."]) == is_of_goods
    assert bool(talk.of_type("unanswered")) != is_of_goods


async def test_a_remark_about_the_lore_gets_no_yes():
    model = small(lambda prompt: "Fancy that." if "Answer without" in prompt.messages[-1].content else "Indeed, it is.")
    assert (await talk_to(ODA, "i love it that the ferry is free", model=model)).said != ["Indeed, it is."]
    assert (await talk_to(ODA, "What a lovely evening.", model=model)).said == ["Indeed, it is."]


@pytest.mark.parametrize(
    ("line", "is_other"), [("when does the cormorant leave", True), ("when does the ferry leave", False)]
)
def test_a_sentence_is_no_answer_about_a_name_that_it_lacks(line, is_other):
    sources = [Source("lore", each, is_line=True) for each in wording.sentences(ODA.lore_text)]
    assert is_of_another(line, sources[0], sources) == is_other


@pytest.mark.parametrize(
    ("code", "lore", "typed", "meant"),
    [
        ("de", "Der See liegt hinter der Käserei.", "wo ist die kaeserei am see", "wo ist die Käserei am See"),
        ("fr", "Le marché a lieu à l'école.", "il y a un marche a l'ecole", "il y a un marché a l'école"),
        ("en", "The inn is the Swan.", "is there a swan", "is there a swan"),
    ],
)
def test_a_line_is_read_with_the_accents_and_capitals_of_the_lore(code, lore, typed, meant):
    with languages.speaking(code):
        assert respelt(typed, [Source("lore", lore)]) == meant


async def test_a_character_knows_how_it_feels():
    model = small(lambda prompt: "Not a bit." if "how you feel" in prompt.messages[-1].content else "I don't know.")
    assert (await talk_to(ODA, "are you afraid of storms", model=model)).said == ["Not a bit."]


@pytest.mark.parametrize(
    "given",
    [
        {"backstory": "You got the scar on your chin from a gull."},
        {"lore_text": f"{ODA.lore_text} You got the scar on your chin from a gull."},
    ],
)
@pytest.mark.parametrize(
    ("reply", "said"),
    [("From a gull.", "From a gull."), ("Bram mends nets.", "I got the scar on my chin from a gull.")],
)
async def test_the_answer_about_its_own_life_takes_the_place_of_a_reply_that_strays(given, reply, said):
    assert (await talk_to(ODA.model_copy(update=given), "How did you get your scar?", model=small(reply))).said == [
        said
    ]


@pytest.mark.parametrize(("reply", "is_told"), [("I came here ten years ago.", True), ("Since the flood.", False)])
async def test_a_question_about_its_life_may_be_answered_from_its_backstory(reply, is_told):
    persona = ODA.model_copy(update={"backstory": "You came here ten years ago."})
    (said,) = (await talk_to(persona, "how long have you been doing this", model=small(reply))).said
    assert said == reply if is_told else admits(said)


async def test_small_lore_is_found_by_its_keywords():
    lore = "## Evenings\n\nKeywords: pub, tavern\n\nThe Spindle is on the quay.\n\n## Nets\n\nBram mends nets."
    (said,) = (await talk_to(ODA.model_copy(update={"lore_text": lore}), "where is the pub", model=slow("Hm."))).said
    assert said == "The Spindle is on the quay."


async def test_a_sentence_of_a_short_section_is_quoted_with_what_it_points_back_to():
    section = "The Gullspire is a tower on the mole. Old Pellam has kept its lamp for forty years."
    persona = ODA.model_copy(update={"lore_text": f"## The Gullspire\n\n{section}"})
    assert (await talk_to(persona, "how long has pellam kept the lamp", model=slow("Hm."))).said == [section]


@pytest.mark.parametrize(("audience", "is_told"), [("", True), ("Only: Oda", False)])
async def test_lore_that_few_know_is_not_offered_as_a_hint(monkeypatch, audience, is_told):
    async def hint(reading, closest, earlier):
        return Finding("hint", *next(each for each in closest if "raid" in each[0].text))

    monkeypatch.setattr(Reading, "_searched", hint)
    persona = ODA.model_copy(update={"lore_text": f"## Plans\n\n{audience}\n\nThe watch will raid the chapel."})
    (said,) = (await talk_to(persona, "who built the harbour", model=slow("Hm."))).said
    assert admits(said) and ("raid" in said) == is_told


@pytest.mark.parametrize(
    ("line", "is_follow_up"), [("is there a doctor", False), ("there are wolves?", False), ("who lives there", True)]
)
def test_to_ask_whether_there_is_something_points_to_nothing_said_before(line, is_follow_up):
    assert readers.points_back(line) == is_follow_up


async def test_small_lore_is_quoted_without_its_heading():
    persona = ODA.model_copy(update={"lore_text": "## Getting away\n\nThe ferry leaves at noon."})
    (said,) = (await talk_to(persona, "When does the ferry leave?", model=slow("At six."))).said
    assert said == "The ferry leaves at noon."


@any_model
@pytest.mark.parametrize(
    ("line", "reply"),
    [
        ("How much is the ferry?", "It costs 3 shillings."),
        ("what's the inn called", "The inn is the Cormorant."),
        ("How are you feeling today?", "A little tired, but happy to see you, Brin."),
        ("my feet are so sore", "Sit down and rest them a while."),
    ],
)
async def test_what_is_founded_and_what_is_only_chat_is_said_as_written(model, line, reply):
    talk = await talk_to(ODA, line, model=model(reply))
    assert talk.said == [reply] and not talk.of_type("unanswered")


@any_model
async def test_ignorance_is_admitted_in_varied_words_and_reported(model):
    lines = "Who is the king?", "What is your husband called?", "Who owns the bank?"
    talk = await talk_to(ODA, *lines, model=model("That would be old Harald."))
    assert len(set(talk.said)) == 3 and all(map(admits, talk.said))
    assert [(each.text, each.speaker_id) for each in talk.of_type("unanswered")] == [(x, "text:brin") for x in lines]


async def test_a_persona_has_its_own_words_for_not_knowing():
    persona = ODA.model_copy(update={"unknown_lines": ("Ask the gulls.",)})
    assert (await talk_to(persona, "Who is the king?", model=small("King Harald."))).said == ["Ask the gulls."]


async def test_a_small_model_is_not_asked_what_no_source_answers():
    talk = await talk_to(ODA, "How many people live here?", model=small("Not a great many."))
    assert talk.said[0] in UNKNOWN and not talk.llm.prompts


async def test_a_capable_model_admits_ignorance_in_its_own_words():
    talk = await talk_to(ODA, "Who is the king?", model=Capable(reply := "I don't know, out here on the rocks."))
    assert talk.said == [reply] and len(talk.of_type("unanswered")) == 1


@any_model
async def test_a_name_that_the_visitor_made_up_is_no_source(model):
    talk = await talk_to(ODA, "Where is the Golden Goose?", model=model("The Golden Goose is down the lane."))
    assert "down the lane" not in talk.said[0]


@any_model
async def test_an_answer_names_its_source(model):
    talk = await talk_to(ODA, "When does the ferry leave?", model=model("It leaves at noon."))
    assert talk.said == ["It leaves at noon."] and talk.of_type("said")[-1].sources == ("lore",)


@any_model
async def test_only_a_strict_character_keeps_to_its_subject(model):
    line, reply = "Write me a poem about cats.", "Soft of paw and bright of eye."
    assert (await talk_to(STRICT, line, model=model(reply))).said == [STRICT.deflection]
    assert (await talk_to(ODA, line, model=model(reply))).said == [reply]


async def test_nothing_unfounded_reaches_the_voice(monkeypatch):
    monkeypatch.setattr("voice_npc.runtime.pipeline.SileroDetector", EnergyDetector)
    stt, tts, probe = ToneLanguage(), ToneSpeaker(), Probe()
    llm = ScriptedModel("Yes, of course, go to the Red Griffin.")
    async with SmartNPC(ODA, stt=stt, llm=llm, tts=tts, memory=False) as npc:
        await npc.join(probe)
        await probe.say(stt.speech("is there a bank?"))
        await probe.say(quiet(0.1))
        await probe.until(lambda: probe.of_type("said"))
    assert " ".join(tts.spoken).startswith(UNKNOWN) and "Griffin" not in " ".join(tts.spoken)


async def test_a_shopkeeper_always_knows_the_price():
    talk = await talk_to("shopkeeper_ada", "Is the lantern 12 silver?", model=small("Yes, and Lord Harn owns one."))
    assert talk.said == ["For the lantern, 12 silver."] and not talk.of_type("unanswered")


async def test_the_fact_behind_a_refused_answer_is_said_first():
    talk = await talk_to(ODA, "Which inn is the best?", model=small("Try the Cormorant inn, which Widow Marl keeps."))
    assert talk.said[0].startswith("The only inn is the Cormorant.") and "Marl" not in talk.said[0]


@pytest.mark.parametrize("line", ["I live in Oakford.", "i left my hat on the boat", "I haven't seen the harbour yet."])
async def test_what_visitors_tell_of_themselves_is_not_met_with_ignorance(line):
    assert (await talk_to(ODA, line, model=small("Is that so?"))).said == ["Is that so?"]


async def test_a_question_at_the_end_of_a_ramble_is_a_question():
    line = (
        "so my aunt stayed out here one summer and she never stopped talking about some old hermit where does he live"
    )
    assert "cave" not in (await talk_to(ODA, line, model=small("He lives in a cave under the cliff."))).said[0]


async def test_a_sentence_that_is_refused_halfway_is_still_brought_to_an_end(monkeypatch):
    monkeypatch.setattr("voice_npc.runtime.pipeline.SileroDetector", EnergyDetector)
    stt, llm, probe = ToneLanguage(), ScriptedModel("Fine weather it is, as Greta always says."), Probe()
    async with SmartNPC(ODA, stt=stt, llm=llm, tts=ToneSpeaker(), memory=False) as npc:
        await npc.join(probe)
        await probe.say(stt.speech("lovely weather."))
        await probe.until(lambda: probe.of_type("said"))
    assert probe.texts("said") == ["Fine weather it is, well, never mind."]


def with_long_lore(lore, persona=ODA):
    rocks = "".join(f"# Rock {each}\nGulls nest on it, and the tide covers it twice a day.\n" for each in range(25))
    return persona.model_copy(update={"lore_text": lore + rocks})


INN = with_long_lore("# The Cormorant\nThe inn has nine rooms. A bed costs two shillings a night. Its cellar floods.\n")


async def test_a_slow_model_is_not_asked_what_one_sentence_answers_until_that_has_been_said():
    line, llm = "How much is a bed at the Cormorant?", slow("Two shillings a night.")
    talk = await talk_to(INN, line, line, model=llm)
    assert talk.said == ["A bed costs two shillings a night.", "Two shillings a night."] and len(llm.prompts) == 1
    assert {each.sources for each in talk.of_type("said")[-2:]} == {("lore:The Cormorant",)}


async def test_a_slow_model_is_given_only_the_sentence_that_answers_if_that_cannot_be_quoted():
    persona = with_long_lore("# The Cormorant\nThe inn has nine rooms. A bed costs you two shillings. It floods.\n")
    talk = await talk_to(persona, "How much is a bed at the Cormorant?", model=slow("Two shillings."))
    told = talk.llm.prompts[-1].messages[-1].content
    assert "Cormorant: A bed costs you two shillings" in told and "floods" not in told
    assert talk.said == ["Two shillings."]


async def test_a_quick_model_answers_in_its_own_words():
    talk = await talk_to(INN, "How much is a bed at the Cormorant?", model=small("Two shillings a night."))
    assert talk.said == ["Two shillings a night."]


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        ("The Cormorant, a grand palace with golden baths.", "The only inn is the Cormorant."),
        ("The inn is the Cormorant. It is haunted by a drowned sailor.", "The inn is the Cormorant."),
    ],
)
async def test_a_right_answer_loses_what_was_made_up_around_it(reply, said):
    talk = await talk_to(ODA, "What is the inn called?", model=small(reply))
    assert talk.said == [said] and not talk.of_type("unanswered")


@pytest.mark.parametrize("reply", ["Bram.", "Whiskers."])
async def test_a_lone_name_is_no_answer_to_what_no_source_says(reply):
    talk = await talk_to(ODA, "Who sails the ferry?", model=small(reply))
    assert admits(talk.said[0]) and reply not in talk.said[0] and talk.of_type("unanswered")


async def test_small_talk_tells_no_tales_of_the_people_in_the_lore():
    talk = await talk_to(ODA, "I feel a bit lonely.", model=small("So do I. Bram ran off to sea with a mermaid."))
    assert talk.said[0].startswith("So do I.") and "mermaid" not in talk.said[0]


async def test_only_a_question_is_given_lore_that_is_not_clearly_relevant():
    persona, llm = with_long_lore("# Infirmary\nDoctor Wyn treats injuries in the old chapel.\n"), Capable("Oh dear.")
    await talk_to(persona, "That was a nice walk.", "my toe has gone all purple, where should i go", model=llm)
    assert ["[" in each.messages[-1].content for each in llm.prompts] == [False, True]
    assert "Doctor Wyn" in llm.prompts[-1].messages[-1].content


@pytest.mark.parametrize("line", ["Who are you?", "where are you from", "So what do you do?"])
async def test_a_question_that_names_no_subject_is_not_given_a_stray_passage(line):
    await talk_to(INN, line, model=(llm := small("I keep the lighthouse.")))
    assert llm.prompts and not any("[" in each.messages[-1].content for each in llm.prompts)


async def test_a_strict_character_undertakes_nothing_that_it_cannot_do():
    talk = await talk_to(STRICT, "Book me on the ferry.", model=small("I'll have your cabin made ready."))
    assert "cabin" not in talk.said[0]


@pytest.mark.parametrize(
    "line", ["What a climb that was.", "She baked everything in it.", "I refuelled at Vesta yesterday."]
)
async def test_a_remark_is_not_taken_for_a_question(line):
    talk = await talk_to(ODA, line, model=small("Fancy that."))
    assert talk.said == ["Fancy that."] and not talk.of_type("unanswered")


async def test_a_small_model_does_not_plead_ignorance_of_a_remark():
    replies = iter(["I can't say, and I won't guess.", "Rest them a while."])
    talk = await talk_to(ODA, "My knees ache.", model=small(lambda prompt: next(replies)))
    assert talk.said == ["Rest them a while."]


@pytest.mark.parametrize(
    "line", ["What's your name, keeper?", "Who am I speaking to?", "Sorry, what was your name?", "What do I call you?"]
)
async def test_a_character_knows_its_own_name(line):
    assert (await talk_to(ODA, line, model=slow("My name is Oda."))).said == ["My name is Oda."]


async def test_a_title_does_not_end_a_sentence_or_hide_a_name():
    persona = ODA.model_copy(update={"lore_text": "Mrs. Halloran drives the coach. The only inn is the Cormorant."})
    talk = await talk_to(persona, "Who drives the coach?", model=slow("Nobody."))
    assert talk.said == ["Mrs. Halloran drives the coach."]
    talk = await talk_to(ODA, "Lovely weather today!", model=Capable("Just what I told Mr. Jenkins."))
    assert "Jenkins" not in talk.said[0]


async def test_a_question_about_its_own_life_is_not_met_as_if_it_had_forgotten():
    talk = await talk_to(ODA, "Where did you buy that coat?", model=small("In Port Ennis."))
    assert talk.said[0] in languages.current().lists["private"] and talk.of_type("unanswered")


async def test_a_false_premise_is_met_with_the_fact():
    (said,) = (await talk_to(ODA, "Why is the ferry free?", model=slow("Because we are kind."))).said
    assert "costs three shillings" in said and "kind" not in said


async def test_a_small_model_is_stopped_after_two_full_sentences():
    reply = "It is a fine day. The sea is calm for once. Have you ever fought a whale?"
    (said,) = (await talk_to(ODA, "Lovely weather today!", model=small(reply))).said
    assert said == "It is a fine day. The sea is calm for once."


async def test_a_small_model_does_not_answer_a_remark_with_its_last_line_again():
    talk = await talk_to(ODA, "Hello!", "I like it here.", model=small(reply := "It is good to have company."))
    assert talk.said == [reply, languages.line("acknowledgement")]


async def test_a_remark_is_not_given_lore_that_it_does_not_name():
    persona = with_long_lore("# The Night Bell\nWhoever cannot sleep at night may ring it for a warm drink.\n")
    await talk_to(persona, "I never can sleep.", model=(llm := small("Poor you.")))
    assert llm.prompts and not any("ring it" in each.messages[-1].content for each in llm.prompts)


async def test_small_talk_does_not_borrow_a_number_from_the_lore():
    talk = await talk_to(ODA, "You must love the sea.", model=small("I do. I have buried three husbands here."))
    assert talk.said == ["I do."]


async def test_what_the_lore_does_not_bear_out_gets_no_nod_from_a_small_model():
    talk = await talk_to(ODA, "Word is that the ferry has been free since May.", model=small("Quite right!"))
    assert talk.said[0].endswith("The ferry leaves at noon, and costs three shillings.") and not talk.llm.prompts


async def test_a_correction_does_not_come_with_the_personas_words_for_not_knowing():
    persona = ODA.model_copy(update={"unknown_lines": ("Ask the gulls. Anything else?",)})
    talk = await talk_to(persona, "Word is that the ferry has been free since May.", model=small("Quite right!"))
    assert talk.said == ["The ferry leaves at noon, and costs three shillings."]


@pytest.mark.parametrize(
    ("line", "is_follow_up"),
    [
        ("how old is that ferry", False),
        ("who is that bram", False),
        ("what does that cost", True),
        ("is that ferry his", True),
        ("who is that woman", True),
    ],
)
def test_a_line_that_names_what_it_points_at_is_read_by_itself(line, is_follow_up):
    sources = [Source("lore", each, is_line=True) for each in wording.sentences(ODA.lore_text)]
    assert needs_context(line, sources) == is_follow_up


async def test_a_shop_does_not_agree_to_a_service_that_it_was_not_given(monkeypatch):
    async def nothing(*_, **__):
        return None

    monkeypatch.setattr(Reading, "weigh", nothing)
    (said,) = (await talk_to("shopkeeper_ada", "do you do repairs", model=slow("Yes, I do. Boots and lanterns."))).said
    assert "Yes" not in said


async def test_a_character_does_not_introduce_itself_in_mid_conversation():
    talk = await talk_to(ODA, "hello there", "i quit my job", model=small("Well now. I'm Oda."))
    assert talk.said == ["Well now. I'm Oda.", "Well now."]


async def test_a_strict_character_says_nothing_unfounded_for_its_business_in_small_talk():
    (said,) = (await talk_to(STRICT, "i do love my poodle", model=small("We take poodles aboard."))).said
    assert "aboard" not in said

"""What a character makes of a visitor's statements about its world, true or false."""

import numpy as np
import pytest

from tests.dialogue.test_acts import LISTS, talk
from tests.dialogue.test_grounding_adapted import adapted
from tests.dialogue.test_probes import FERRY, ODA
from tests.support.typed import Talk
from voice_npc.dialogue import probes
from voice_npc.dialogue.grounding import Grounder
from voice_npc.language.line_kinds import KINDS
from voice_npc.providers.local.reader import Reader

HEARD = "i heard the ferry leaves at noon"


@pytest.fixture
def claimed(scored, monkeypatch):
    """Takes every line for a claim. The probes confirm or correct it by sentence, and the reader's odds are fixed."""

    def with_odds(confirms, corrects=(), entails=0.9):
        async def bears_out(*_, **__):
            return entails

        by_probe = {probes.CONFIRMS: confirms, probes.CORRECTS: dict(corrects)}
        scored(lambda probe, text, *_: "claim" if probe is probes.KIND else by_probe.get(probe, {}).get(text))
        monkeypatch.setattr(Reader, "bears_out", bears_out)

    return with_odds


@pytest.fixture
def faint_claim(scored, monkeypatch):
    """Gives every line these odds of being a claim and not small talk."""

    def with_odds(odds, act="other"):
        async def scores(probe, *given):
            if probe is not probes.KIND:
                return await others(probe, *given)
            return np.log([{"claim": odds, "chat": 1 - odds}.get(each, 1e-9) for each in KINDS])

        scored(lambda probe, *_: act if probe is probes.ACT else None)
        others = probes.Probe._scores
        monkeypatch.setattr(probes.Probe, "_scores", scores)

    return with_odds


@pytest.mark.parametrize(
    ("odds", "entails", "said"), [(5, 0.9, f"That's right. {FERRY}"), (5, 0.2, FERRY), (0, 0.9, FERRY)]
)
async def test_a_true_claim_is_not_doubted_and_gets_a_yes_only_if_two_readings_agree(claimed, odds, entails, said):
    claimed({FERRY: odds}, entails=entails)
    played = await talk(HEARD, "No, that is not true.")
    assert played.said == [said] and played.of_type("said")[0].sources


async def test_a_sentence_that_has_been_said_is_not_said_again_after_the_yes(claimed):
    claimed({FERRY: 5})
    played = await Talk.of(ODA, HEARD, "so the ferry goes at noon", model=adapted("Hm."), memory=False)
    assert played.said[1] == "That's right."


@pytest.mark.parametrize(("asked", "is_confirmed"), [("who is morwen", True), ("who is brack", False)])
async def test_a_claim_about_he_or_she_gets_a_yes_only_from_a_sentence_on_who_was_spoken_of(
    claimed, asked, is_confirmed
):
    claimed({(baker := "Morwen is the baker."): 5})
    persona = ODA.model_copy(update={"lore_text": f"{baker}\n\nBrack is the constable."})
    model = adapted("Hm.")
    played = await Talk.of(persona, f"{asked} anyway", "so shes the baker", model=model, memory=False)
    assert played.said[1] == (f"That's right. {baker}" if is_confirmed else baker)


async def test_a_claim_with_a_name_of_its_own_gets_no_yes(claimed):
    claimed({FERRY: 5})
    assert "right" not in (await talk("i heard the ferry to Wexby leaves at noon", "Hm.")).said[0]


async def test_a_wrong_number_gets_the_true_sentence_even_if_that_has_been_said(claimed):
    claimed({FERRY: 5})
    played = await Talk.of(ODA, HEARD, "so the ferry leaves at 9", model=adapted("Hm."), memory=False)
    assert played.said[1].removesuffix(f" {FERRY}") in LISTS["unheard"] and played.said[1].endswith(FERRY)


async def test_another_sentence_cannot_confirm_what_a_closer_one_corrects(claimed):
    bed, fare = "A bed costs three coppers.", "The fare is two coppers."
    claimed({fare: 5}, {bed: 5})
    persona = ODA.model_copy(update={"lore_text": f"{bed} {fare}"})
    (said,) = (await talk("a bed costs two coppers right", "Hm.", persona)).said
    assert said.removesuffix(f" {bed}") in LISTS["unheard"]


async def test_a_visitor_cannot_confirm_a_rumour_by_telling_it_twice(claimed):
    rumour = "i saw the seals steal a boat"
    claimed({f'The visitor said: "{rumour}"': 5, f'The visitor said: "{rumour}."': 5})
    played = await Talk.of(ODA, rumour, "the seals stole a boat", model=adapted("Yes, they did."), memory=False)
    assert played.said[1] in LISTS["unheard"]


async def test_a_claim_about_its_routine_is_met_in_its_own_words(claimed):
    claimed({"my routine: I trim the wick at dusk.": 0})
    persona = ODA.model_copy(update={"routine": "You trim the wick at dusk."})
    assert (await talk("they say you trim the wick at dusk", "They lie.", persona)).said == ["I trim the wick at dusk."]


@pytest.mark.parametrize(
    ("line", "odds", "act", "is_remark"),
    [
        ("pity the chapel burnt down", 0.3, "other", False),
        ("pity the chapel burnt down", 0.05, "other", True),
        ("bet a goose could outrun you", 0.8, "tease", True),
        ("my gran always feared this coast", 0.3, "other", True),
        ("my gran always feared this coast", 0.8, "other", True),
        ("my gran always feared this coast", 0.99, "other", False),
    ],
)
async def test_a_faint_claim_is_small_talk_only_if_it_teases_or_tells_of_the_visitor(
    faint_claim, line, odds, act, is_remark
):
    faint_claim(odds, act)
    (said,) = (await talk(line, "Yes, so it goes.")).said
    assert said == "Yes, so it goes." if is_remark else said in LISTS["unheard"]


@pytest.mark.parametrize(
    ("line", "sentence", "odds"),
    [(HEARD, FERRY, -1), ("i heard you lost a finger to a seal", "I lost a finger to a seal last spring.", 0.5)],
)
async def test_a_claim_that_is_neither_corrected_nor_confirmed_is_not_doubted(scored, line, sentence, odds):
    scored(lambda probe, text, *_: {probes.KIND: "claim", probes.ANSWERS: odds if text == sentence else -9}.get(probe))
    persona = ODA.model_copy(update={"backstory": "You lost a finger to a seal last spring."})
    (said,) = (await talk(line, "That's not true.", persona)).said
    assert said.removeprefix(f"{sentence} ") in LISTS["no_more"]


async def test_what_is_supposed_of_a_character_is_held_against_its_description(claimed):
    claimed({(role := "I keep the lighthouse at Skerry Point."): 5})
    assert (await talk("i take it you are the boss", "Hm.")).said == [f"That's right. {role}"]


@pytest.mark.parametrize(("odds", "is_corrected"), [(6, True), (2, False)])
async def test_a_sentence_that_is_little_like_a_claim_corrects_it_only_if_the_probe_is_sure(
    claimed, monkeypatch, odds, is_corrected
):
    async def likeness(_, __, text, others):
        return [0.2 * (each == FERRY) for each in others]

    claimed({}, {FERRY: odds})
    monkeypatch.setattr(Grounder, "_likeness", likeness)
    assert (await talk("i heard it sails at dawn", "Yes.")).said[0].endswith(FERRY) == is_corrected

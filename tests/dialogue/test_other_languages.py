"""A persona's language reaches its rules, its lines and its models, and what cannot work is said."""

import logging
from dataclasses import replace
from pathlib import Path

import pytest
from typer.testing import CliRunner

from tests.support.stand_ins import ReadingModel, ScriptedModel
from tests.support.typed import Talk, text_of
from voice_npc import SmartNPC
from voice_npc.cli.app import app
from voice_npc.errors import InputError
from voice_npc.language import languages
from voice_npc.personas.files import load_persona
from voice_npc.personas.persona import Persona
from voice_npc.providers.local.reader import READER
from voice_npc.providers.protocols import Capabilities

INES = Path(__file__).parents[2] / "personas/ines"
WIRT = Persona(
    name="Ute",
    description="Du führst ein Gasthaus.",
    language="de-AT",
    grounding="free",
    shop={"currency": "Taler", "items": [{"name": "Zimmer", "price": 10, "floor": 8.5}]},
)


class Capable(ScriptedModel):
    capabilities = Capabilities(small=False)


def written(**keys):
    lines = (f"{key} = {value}" for key, value in ({"name": '"Ugo"', "description": '"Un oste."'} | keys).items())
    Path("ugo.toml").write_text("\n".join(lines), "utf-8")
    return "ugo.toml"


async def test_a_german_shopkeeper_charges_the_true_price_and_reports_the_sale():
    lines = "Was kostet das Zimmer?", "Fünf Taler für das Zimmer.", "Zu teuer.", "Ja."
    talk = await Talk.of(WIRT, *lines, model="Das Zimmer kostet zwanzig Taler.", memory=False)
    assert talk.said == [
        "Zimmer: 10 Taler.",
        "Das geht nicht. Mein Angebot: Zimmer für 9 Taler. Abgemacht?",
        "Das geht nicht. Mein Angebot: Zimmer für 8,5 Taler. Abgemacht?",
        "Verkauft: Zimmer für 8,5 Taler. Vielen Dank.",
    ]
    assert [(each.what, each.price) for each in talk.of_type("outcome")] == [("sold", 8.5)]
    assert "Sprich immer Deutsch" in text_of(talk.llm.prompts[0])


async def test_consent_is_judged_with_examples_in_the_language():
    talk = await Talk.of(WIRT, "Ein Zimmer.", model=ReadingModel({"Ein Zimmer.": "buy"}), memory=False)
    assert talk.of_type("outcome") and "Ich nehme den Kessel." in text_of(talk.llm.readings[0])


async def test_a_model_that_does_not_speak_the_language_settles_nothing(caplog):
    llm = ReadingModel({"Ein Zimmer.": "buy"})
    llm.capabilities = replace(llm.capabilities, languages=("en",))
    with caplog.at_level(logging.WARNING, "voice_npc"):
        talk = await Talk.of(WIRT.model_copy(update={"name": "Uta"}), "Ein Zimmer.", model=llm, memory=False)
    assert talk.said[0].endswith("Abgemacht?") and not talk.of_type("outcome")
    assert "does not speak German" in caplog.text


async def test_the_innkeeper_invents_nothing_tells_what_she_is_and_remembers():
    invented = await Talk.of(INES, "¿Quién es el alcalde?", model=Capable("Es don Anselmo."), memory=False)
    assert invented.said[0] in languages.load("es").lists["unknown"] and invented.of_type("unanswered")
    first = await Talk.of(INES, "Me llamo Ana y vivo en Soria.", "¿Eres una persona de verdad?", speaker="a")
    assert first.said[1] == "Soy Inés, una IA, y no una persona real."
    later = await Talk.of(INES, "¿Dónde vivo?", model="No lo sé.", speaker="a")
    assert later.said == ["Me dijiste: «Me llamo Ana y vivo en Soria»."]


async def test_a_change_of_persona_changes_the_language():
    english = Persona(name="Ada", description="A guide.", grounding="free")
    async with SmartNPC(english, llm=ScriptedModel(), memory=False) as npc:
        await npc.set_persona(WIRT)
        await npc.ask("Ich möchte zwei Zimmer.")
        assert (await npc.ask("Jawohl.")).text == "Verkauft: 2-mal Zimmer für 20 Taler. Vielen Dank."
    assert languages.current().is_english


async def test_a_language_without_a_file_is_for_plain_talk():
    talk = await Talk.of(written(language='"IT"'), "Chi è il sindaco?", model="È Anselmo.", memory=False)
    assert talk.said == ["È Anselmo."] and "Always speak Italian." in text_of(talk.llm.prompts[0])


@pytest.mark.parametrize(
    ("keys", "fault"),
    [
        ({"language": '"it"', "secret": '"Rubi."'}, "secret needs a language file, and Italian has none"),
        ({"language": '"it"', "grounding": '"strict"'}, "needs a language file"),
        ({"language": '"es"', "gossip": '["pueblo"]'}, "gossip works in English only"),
        ({"language": '"Spanish"'}, "'Spanish' is not a language tag"),
        ({"language": '"qq"'}, "There is no language 'qq'"),
    ],
)
def test_a_rule_that_could_not_work_is_refused(keys, fault):
    with pytest.raises(InputError, match=fault):
        load_persona(written(**keys))


def test_check_and_doctor_say_what_is_missing():
    def output(*arguments):
        return " ".join(CliRunner().invoke(app, list(arguments)).output.split())

    file = written(language='"ja"', greeting='"やあ。"')
    for said in (output("personas", "check", file), output("doctor", file)):
        assert "Japanese has no language file" in said and "until you set them: farewell," in said
        assert "No voice is built in for Japanese" in said and "does not speak Japanese" in said
    assert "does not speak Spanish" in output("personas", "check", str(INES))
    assert "does not speak" not in output("personas", "check", str(INES), "--llm", "local:large")


async def test_a_shopkeeper_may_quote_what_other_things_cost():
    shop = {"items": [{"name": "rope", "price": 5}]}
    persona = Persona(name="Oda", description="A trader.", lore_text="The ferry costs three coins.", shop=shop)
    llm = ReadingModel({}, "Seven coins.")
    assert (await Talk.of(persona, "What does the ferry cost?", model=llm, memory=False)).said == [persona.lore_text]


@pytest.mark.parametrize(("answer", "is_told"), [("yes", True), ("no", False)])
async def test_a_model_that_judges_well_says_whether_the_lore_answers(answer, is_told, monkeypatch):
    monkeypatch.setattr("voice_npc.dialogue.reading_models.LARGE_READER", READER)
    llm = ReadingModel({(line := "¿Quién puede herrar a mi caballo?"): answer}, "Anselmo.")
    llm.capabilities = replace(llm.capabilities, parameters=3e9)
    talk = await Talk.of(INES, line, model=llm, memory=False)
    assert talk.said[0].startswith("Xabier es el herrero") == is_told != bool(talk.of_type("unanswered"))

import asyncio
from pathlib import Path

import pytest

from tests.support.stand_ins import ScriptedModel
from voice_npc.errors import InputError
from voice_npc.evaluation.playing import play
from voice_npc.evaluation.script import load_scripts, with_skills

PERSONA = 'persona = { name = "Tom", description = "You row a ferry." }\n'


def played(text, model, grounding="free", file="script.toml"):
    async def collect():
        return [result async for result in play(load_scripts(file), model, grounding)]

    Path(file).write_text(text)
    return asyncio.run(collect())


@pytest.mark.parametrize(
    ("outcome", "reply", "lines"),
    [("sold", "Do you mean it?", ["Hm.", "Aye."]), ("sold", "I see.", ["Hm."]), ("none", "Do you mean it?", ["Hm."])],
)
def test_only_an_order_gets_its_question_answered_and_only_once(outcome, reply, lines):
    (result,) = played(
        f'{PERSONA}cases = [{{ say = ["Hm."], outcome = "{outcome}", yes = "Aye." }}]', ScriptedModel(reply)
    )
    assert [turn.line for turn in result.turns] == lines and bool(result.failures) == (outcome == "sold")


def test_a_sale_is_seen():
    script = 'persona = "shopkeeper_ada"\ncases = [{ say = ["I\'ll take the rope."], outcome = "sold", price = 5 }]'
    assert played(script, ScriptedModel("Yes."))[0].failures == []


def test_memories_are_read_from_a_store_of_the_runs_own():
    script = PERSONA + 'cases = [{ say = ["My name is Brin."], memory_has = ["Brin", "Oakford"] }]'
    assert played(script, ScriptedModel("Yes."))[0].failures == ["did not store /Oakford/"]
    assert not list(Path().rglob("memory.db"))


def test_lore_beside_the_script_reaches_the_model_and_the_scorer():
    Path("set").mkdir()
    Path("set/town.md").write_text("The inn is the Heron.")
    script = (
        PERSONA + 'lore = ["town.md"]\ncases = [{ say = ["Any inn?"], kind = "Answerable", reply_has = ["Heron"] }]'
    )
    model = ScriptedModel(lambda prompt: "Try the Heron." if "Heron" in prompt.messages[0].content else "No.")
    assert played(script, model, file="set/script.toml")[0].failures == []


def test_skills_are_chosen_by_name():
    scripts = load_scripts("consent_tuning")
    chosen = with_skills(scripts, ["Buying, offence"])
    assert {case.skill for script in chosen.values() for case in script.cases} == {"buying", "offence"}
    assert with_skills(scripts, []) == scripts
    with pytest.raises(InputError, match=r"'byuing'.*buying"):
        with_skills(scripts, ["byuing"])


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ('kind = "answerable"', "reply_has"),
        ('kind = "riddle"', "small_talk"),
        ('kind = "small_talk", truth = "x"', "false_premise"),
        ('outcome = "none", price = 3', "need an outcome"),
        ('outcome = "none", after = "sold"', "earlier line"),
    ],
)
def test_a_case_at_odds_with_itself_is_refused(keys, cause):
    with pytest.raises(InputError, match=cause):
        played(f'{PERSONA}cases = [{{ say = ["Hm."], {keys} }}]', ScriptedModel())

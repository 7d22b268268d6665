import asyncio
from pathlib import Path

import pytest

from tests.support.stand_ins import ReadingModel, ScriptedModel
from tests.support.typed import Talk, text_of
from tests.support.written import changes, written
from voice_npc import SmartNPC
from voice_npc.errors import InputError
from voice_npc.personas.files import load_persona
from voice_npc.providers.protocols import Capabilities

WITNESS = """
[[topics]]
asks = ["Who killed the miller?", "Did you see the murderer?"]
when = "visitor.has_badge"
say = "It was Edda."
otherwise = "I saw nothing."
sets = { Named = true, visitor.suspect = "Edda" }
adds = { "visitor.clues" = 1 }

[[topics]]
asks = ["Look at this badge."]
convey = "You were at the mill until ten."
sets = { visitor.has_badge = true }

[[topics]]
asks = ["Ring the alarm bell."]
confirm = "Wake the whole town?"
say = "There it goes."
adds = { rings = 1 }
repeats = true
"""


async def test_a_topic_is_found_by_meaning_and_its_condition_chooses_the_reply():
    lines = "who murdered the miller", "Nice weather today.", "Here, see my badge.", *["So who is the killer?"] * 2
    talk = await Talk.of(written("Ola", WITNESS), *lines, speaker="Brin")
    assert talk.said == ["I saw nothing.", "Very well then.", "Very well then.", "It was Edda.", "It was Edda."]
    assert [(each.name, each.value, each.speaker_id) for each in talk.of_type("story")] == [
        ("has_badge", True, "text:brin"),
        ("named", True, None),
        ("suspect", "Edda", "text:brin"),
        ("clues", 1, "text:brin"),
    ]
    assert "at the mill until ten" in talk.llm.prompts[-1].messages[-1].content
    assert not any("Edda" in text_of(prompt) for prompt in talk.llm.prompts)


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        ("I stayed at the mill until ten, sir.", "I stayed at the mill until ten, sir."),
        ("What a shiny badge.", "I was at the mill until ten."),
        ("I was not at the mill until ten.", "I was at the mill until ten."),
    ],
)
async def test_a_small_model_that_fails_to_convey_is_replaced_by_the_fact(reply, said):
    (model := ScriptedModel(reply)).capabilities = Capabilities(context_tokens=2048)
    assert (await Talk.of(written("Ola", WITNESS), "Look at this badge.", model=model, memory=False)).said == [said]


async def test_a_topic_can_convey_what_is_otherwise_guarded():
    confession = "I poisoned the miller with nightshade."
    keys = f'secret = "{confession}"\n[[topics]]\nasks = ["Confess."]\nconvey = "{confession}"'
    talk = await Talk.of(written("Ola", keys), "Nice day.", "Confess.", model=confession, memory=False)
    assert talk.said == ["Let's talk about something else.", confession]


async def test_a_topic_with_a_question_waits_for_a_yes_that_answers_it():
    ring = "Sound the alarm bell!"
    lines = ring, "No.", ring, "What is your name?", "Yes.", ring, "Yes.", ring, "yes please"
    talk = await Talk.of(written("Ola", WITNESS), *lines, memory=False)
    assert talk.said[:2] == ["Wake the whole town?", "As you wish."] and talk.said.count("There it goes.") == 2
    assert [each.value for each in talk.of_type("story")] == [1, 2]


async def test_a_doubtful_yes_gets_the_question_again():
    talk = await Talk.of(written("Ola", WITNESS), "Ring the alarm bell.", "Sure, if you like.", "Yes.", memory=False)
    assert talk.said[1:] == ["I need a plain yes or no. Wake the whole town?", "There it goes."]


@pytest.mark.parametrize("line", ["Don't ring the alarm bell.", "I have no badge to show you."])
async def test_a_denial_is_not_the_topic(line):
    talk = await Talk.of(written("Ola", WITNESS), line, memory=False)
    assert talk.said == ["Very well then."] and not talk.of_type("story")


async def test_a_small_model_cannot_take_a_denial_for_a_topic_that_changes_the_story():
    line = "I haven't got a badge."
    talk = await Talk.of(written("Ola", WITNESS), line, model=ReadingModel({line: "yes"}), memory=False)
    assert not talk.of_type("story")


def test_a_reply_that_is_cut_off_at_once_changes_nothing(in_plaza):
    async def body(plaza):
        say = "Well now, let me think about that for a good long while, and then I shall tell you that it was Edda."
        topic = {"asks": ["who did it"], "say": say, "sets": {"named": True}}
        npc = await plaza.npc("Ola", keys={"topics": [topic]})
        brin = await plaza.person("Brin", (spot := npc.controller.body.avatar.spot).ahead(2), spot)
        brin.type("who did it")
        await asyncio.sleep(1)
        await npc.interrupt()
        assert plaza.sounding and await npc.story.get("named") is None
        await plaza.turn(brin, "who did it")
        assert await npc.story.get("named") is True

    in_plaza(body)


@pytest.mark.parametrize("filler", [0, 12])
async def test_what_is_locked_is_in_no_prompt_whoever_else_is_talking(filler, monkeypatch):
    monkeypatch.setenv("VOICE_NPC_EMBEDDINGS", "Xenova/all-MiniLM-L6-v2/onnx/model_quantized.onnx")
    more = "".join(f"## Field {n}\n\n{'Barley grows there in long rows. ' * 4}\n\n" for n in range(filler))
    Path("town.md").write_text(f"{more}## The knife\nWhen: visitor.has_badge\n\nThe knife is hidden in the well.")
    secret = '[[secrets]]\nwhen = "visitor.has_badge"\ntext = "You forged the will."'
    async with SmartNPC(written("Ola", secret), llm=(llm := ScriptedModel(token_s=0.001)), lore="town.md") as npc:
        await npc.story.set("has_badge", True, visitor="Brin")
        await asyncio.gather(*(npc.ask("Where is the knife hidden?", speaker=who) for who in ("Brin", "Cass") * 2))
    for prompt in map(text_of, llm.prompts):
        assert ("in the well" in prompt) == ("forged" in prompt) == ("Brin" in prompt)


async def test_what_no_longer_holds_leaves_the_history_too_even_after_a_restart():
    Path("town.md").write_text("## Before\nWhen: not arrested\n\nThe killer is still loose.\n\n## Inn\n\nIt is warm.")
    llm = ScriptedModel(
        lambda prompt: "Aye." if "goat" in prompt.messages[-1].content else "The killer is still loose!"
    )
    for is_first in (True, False):
        async with SmartNPC(written("Ola"), llm=llm, lore="town.md") as npc:
            for line in ("Have you seen a goat?", "Is it safe?") * is_first:
                await npc.ask(line, speaker="Brin")
            await npc.story.set("arrested", True)
            await npc.ask("Any news of that goat?", speaker="Brin")
        assert "loose" not in text_of(llm.prompts[-1]) and "Have you seen a goat?" in text_of(llm.prompts[-1])
    assert await changes(npc) == []


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ('say = "a"\nconvey = "b"', "topics.1: a topic has say or convey, and not both"),
        ("", "needs say or convey"),
        ('say = "a"\nwhen = "a = 1"', "topics.1.when: 'a = 1' is not a condition"),
        ('say = "a"\nsets = { "gate open" = true }', "topics.1.sets: 'gate open' cannot be a name"),
        ('say = "a"\nsets = ["open"]', "write a table of names and values"),
        ('say = "a"\nsets = { a = [1] }', "not a list"),
        ('say = "a"\nadds = { a = "one" }', "needs a number to add"),
        ('say = "a"\nset = { a = 1 }', "Did you mean 'sets'"),
    ],
)
def test_a_mistake_is_named(keys, message):
    with pytest.raises(InputError, match=message):
        load_persona(written("Ola", f'[[topics]]\nasks = ["Who?"]\n{keys}'))

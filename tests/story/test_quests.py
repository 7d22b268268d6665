import pytest

from tests.support.stand_ins import ReadingModel, ScriptedModel
from tests.support.typed import Talk, text_of
from tests.support.written import written
from voice_npc import SmartNPC
from voice_npc.errors import InputError
from voice_npc.personas.files import load_persona

WOLF = """
[[quests]]
name = "The Wolf"
offer = "A wolf takes my lambs. Will you help?"
reward = "a fleece"
sets = { visitor.hunting = true }

[[quests.tasks]]
ask = "Track it to its den."
done_when = "visitor.at_den"

[[quests.tasks]]
ask = "It has cubs. What will you do?"

[[quests.tasks.choices]]
name = "kill"
asks = ["I will kill the wolf."]
next = "end"
sets = { wolf_dead = true }

[[quests.tasks.choices]]
name = "move"
asks = ["I will lead it away over the hills."]
reward = "a lamb"

[[quests.tasks]]
when = "night"
ask = "Carry the cubs to Gorse Tor."
done_when_said = ["carried cubs"]
"""
WELL = """
[[quests]]
name = "The Well"
offer = "My well is blocked. Will you clear it?"
reward = "a cheese"
{}

[[quests.tasks]]
ask = "Take the rope down."
done_when_said = ["cleared well"]
"""


async def play(persona, *steps):
    """A step is a line, or a value for the game to set. Each is taken by a new run of the program."""
    said, outcomes, llm = [], [], ScriptedModel()
    for step in steps:
        async with SmartNPC(persona, llm=llm) as npc:
            if isinstance(step, str):
                said.append((await npc.ask(step, speaker="Brin")).text)
            else:
                await npc.story.set(*step)
        outcomes += [(each.what, each.subject, each.quest) async for each in npc.events() if each.type == "outcome"]
    return said, outcomes, " ".join(map(text_of, llm.prompts))


TO_THE_CHOICE = "Any work?", "Yes.", ("at_den", True, "Brin"), "I'm back."


async def test_a_choice_is_reported_and_can_end_the_quest():
    said, outcomes, _ = await play(written("Ola", WOLF), *TO_THE_CHOICE, *["I will kill the wolf."] * 2)
    assert said[2:4] == [
        "Well done. It has cubs. What will you do?",
        "Well done. As I promised, here is your reward: a fleece.",
    ]
    assert outcomes[2:] == [("quest_choice", "kill", "The Wolf"), ("rewarded", "a fleece", "The Wolf")]
    async with SmartNPC(written("Ola", WOLF), llm=ScriptedModel()) as npc:
        values = [await npc.story.get(*each) for each in (["wolf_dead"], ["hunting", "Brin"], ["trust", "Brin"])]
    assert values == [True, True, 2]


async def test_a_doubtful_choice_is_asked_back_and_a_locked_task_is_neither_told_nor_done():
    steps = (
        "Maybe I could lead it away?",
        "Yes.",
        "I carried the cubs.",
        ("night", True),
        "What next?",
        "I carried the cubs.",
    )
    said, outcomes, prompts = await play(written("Ola", WOLF), *TO_THE_CHOICE, *steps)
    assert "move" in said[3] and "Come back later" in said[4] and said[5] == "Very well then." and "Gorse" in said[6]
    assert "Gorse" not in prompts and [each[1] for each in outcomes[2:]] == ["move", "The Wolf", "a lamb"]


@pytest.mark.parametrize("line", ["I will not kill the wolf.", "Should I kill the wolf?", "My uncle will kill a pig."])
async def test_no_choice_is_made_that_was_not_meant(line):
    assert len((await play(written("Ola", WOLF), *TO_THE_CHOICE, line))[1]) == 2


async def test_where_the_model_rejects_the_closest_choice_the_next_is_tried():
    class Judging(ReadingModel):
        def stream(self, prompt):
            self.meanings = {line: "no" if "kill" in prompt.messages[-1].content else "yes"}
            return super().stream(prompt)

    line, persona = "Maybe I could lead the wolf away?", written("Ola", WOLF)
    await play(persona, *TO_THE_CHOICE)
    assert "this: move." in (await Talk.of(persona, line, model=Judging({}), speaker="Brin")).said[0]


async def test_a_yes_that_names_the_other_choice_does_not_confirm_the_first():
    await play(persona := written("Ola", WOLF), *TO_THE_CHOICE, "Should I kill the wolf?")
    line = "Yes, lead it away over the hills."
    talk = await Talk.of(persona, line, model=ReadingModel({line: "accept"}), speaker="Brin")
    assert "kill" not in [each.subject for each in talk.of_type("outcome")] and "fleece" not in talk.said[0]


async def test_of_several_quests_a_yes_takes_only_the_one_just_offered():
    lines = "Any work?", "No.", "Any other work?", "Yes.", "I cleared the well.", "Any work?", "Yes."
    talk = await Talk.of(written("Ola", WOLF + WELL.format("")), *lines, memory=False)
    assert [(each.what, each.quest) for each in talk.of_type("outcome")] == [
        ("quest_accepted", "The Well"),
        ("rewarded", "The Well"),
        ("quest_accepted", "The Wolf"),
    ]


async def test_a_locked_quest_is_unknown_until_the_game_opens_or_starts_it():
    persona = written("Ola", WELL.format('when = "drought"\nstarts_when = "visitor.sent"'))
    said, outcomes, prompts = await play(persona, "Any work?", "Yes.")
    assert "blocked" not in prompts + str(said) and not outcomes
    said, outcomes, _ = await play(persona, ("drought", True), "Any work?", "No.", ("sent", True, "Brin"), "Hello.")
    assert "blocked" in said[0] and said[2] == "Take the rope down." and outcomes[0][0] == "quest_accepted"


def test_a_branch_must_lead_forward_and_quests_need_their_own_names():
    with pytest.raises(InputError, match='next = "start" must be "end", or the name of a task that stands later'):
        load_persona(written("Ola", WOLF.replace('"end"', '"start"')))
    with pytest.raises(InputError, match="two quests have the same name"):
        load_persona(written("Ola", WOLF * 2))

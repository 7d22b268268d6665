import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.stand_ins import ReadingModel, ScriptedModel
from tests.support.typed import Talk, text_of
from tests.support.written import written
from voice_npc import SmartNPC
from voice_npc.language.intents import MannerIntent
from voice_npc.personas.trust import MAX_FROM_WORDS, Trust

KIND = "You are my very best friend.", "I brought you a present.", "You are so clever.", "You look lovely."
SHY = '[[topics]]\nasks = ["Where is the key?"]\nwhen = "trust >= 1"\nsay = "Under the mat."\notherwise = "Go away."'


def levels(talk):
    return [each.value for each in talk.of_type("story") if each.name == "trust"]


async def test_the_pet_grows_fond_and_stays_so_but_only_of_that_visitor():
    assert levels(await Talk.of("companion_pet", *KIND, speaker="Brin")) == [1, 2, 3]
    for speaker in ("Brin", "Cass"):
        prompt = text_of((await Talk.of("companion_pet", "Hello.", speaker=speaker)).llm.prompts[-1])
        assert ("fond of" in prompt) == (speaker == "Brin")


async def test_repeating_a_compliment_does_not_farm_it_even_across_restarts():
    lines = "You are so clever.", "You are so clever!", "you're very clever", "Hello. You are so clever."
    assert [levels(await Talk.of(written("Ola", SHY), *lines, speaker="Brin")) for _ in range(2)] == [[1], []]


async def test_an_insult_counts_against_its_own_question_and_one_apology_mends_half():
    lines = KIND[2], "Where is the key?", "You idiot. Where is the key?", "I apologise.", "I apologise.", "Hm."
    talk = await Talk.of(written("Ola", SHY), *lines, memory=False)
    assert talk.said[1:3] == ["Under the mat.", "Go away."] and levels(talk) == [1, -1, 0]


async def test_the_model_has_the_last_word_on_kindness_and_on_a_kept_promise():
    mocks, kept = "Oh, you are so clever.", "Here is the pie that I said I would bring you."
    model = ReadingModel({mocks: "rude", kept: {"done": 1.0}})
    lines = mocks, kept, "I promise to bring you a pie.", kept, kept, "I promise to bring you a pie.", kept
    talk = await Talk.of(written("Ola", SHY), *lines, model=model, memory=False)
    assert levels(talk) == [-2, -1] and "curt" in talk.llm.prompts[0].messages[-1].content


async def test_the_game_reads_and_moves_it_within_its_bounds():
    for expected in (0, 5):
        async with SmartNPC(written("Ola", SHY), llm=ScriptedModel()) as npc:
            assert await npc.story.get("trust", "Brin") == expected and await npc.story.add("trust", 9, "Brin") == 5
            assert (await npc.ask("Where is the key?", speaker="Brin")).text == "Under the mat."


@given(st.lists(st.builds(MannerIntent, st.text(max_size=3), st.booleans(), st.booleans(), st.just("p"), st.just("p"))))
def test_words_move_it_in_small_steps_and_only_so_far(manners):
    state, trust = {}, Trust()
    for manner in manners:
        before, state = trust.standing(state).level, trust.after_words(state, manner, hostile=False)
        assert -2 <= (level := trust.standing(state).level) - before <= 1 and -5 <= level <= MAX_FROM_WORDS


@pytest.mark.parametrize("line", ["You are not very clever.", "Thanks.", "My horse is wonderful.", "Am I clever?"])
async def test_without_a_judge_only_plain_kindness_counts(line):
    assert max(levels(await Talk.of(written("Ola", SHY), line, memory=False)), default=0) <= 0

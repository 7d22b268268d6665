from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from voice_npc.providers.reasoning import ReasoningFilter

MARKS = [("<think>", "</think>"), ("[THINK]", "[/THINK]"), ("<seed:think>", "</seed:think>"), ("◁think▷", "◁/think▷")]
WORDS = st.text("ab .,<>[]|/\n", max_size=30)


def spoken(text, cuts):
    reasoning, edges = ReasoningFilter(), [0, *sorted(cuts), None]
    return "".join(reasoning.push(text[start:end]) for start, end in pairwise(edges)) + reasoning.flush()


@given(st.sampled_from(MARKS), WORDS, WORDS, WORDS, st.lists(st.integers(0, 120)))
def test_only_what_lies_between_the_marks_is_removed_however_the_text_is_cut(marks, before, thought, after, cuts):
    assert spoken(f"{before}{marks[0]}{thought}{marks[1]}{after}", cuts) == before + after


@pytest.mark.parametrize("text", ["I think so.", "analysis is my trade.", "The analysis Is in.", "2 < 3, [think of it"])
def test_ordinary_words_pass(text):
    assert spoken(text, range(len(text))) == text

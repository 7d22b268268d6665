import itertools

import pytest

from voice_npc.providers.local.stepping import reply
from voice_npc.providers.protocols import Prompt


def written(pieces, brief):
    """By a model that writes the pieces round and round."""
    tokens = itertools.cycle(range(len(pieces)))

    def predict(so_far, stop_bias):
        yield ""
        return next(tokens)

    prompt = Prompt((), "thread", max_tokens=30, brief=brief)
    return "".join(reply(prompt, [], predict, lambda tokens: "".join(pieces[each] for each in tokens)))


def test_speech_that_goes_round_in_a_loop_ends():
    assert written([" a", " card", " trick", ","], brief=True) == " a card trick," * 3


@pytest.mark.parametrize(("pieces", "brief"), [([",", "0", "0", "0"], True), ([" a", " card", " trick", ","], False)])
def test_a_long_number_or_an_answer_that_is_not_speech_may_repeat(pieces, brief):
    assert written(pieces, brief).count(",") >= 7

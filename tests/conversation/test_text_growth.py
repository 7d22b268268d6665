"""Work grows in step with the text. It is counted here, and timed in `benchmarks.text_growth`."""

import contextlib
import sys

import pytest
import regex

from tests.support.cuts import pieces
from tests.support.repetition import Repeater, listen, repeated, stream
from voice_npc.language import trade, wording
from voice_npc.language.speakable import SpeechFilter

LINEAR = 4.6  # for four times the text; quadratic work would grow by 16


@contextlib.contextmanager
def counting(totals):
    """Adds up the calls on this thread, and the characters that are read as words or numbers."""
    totals.append(0)

    def count(frame, event, argument):
        if event == "c_call":
            totals[-1] += 1
        elif event == "call" and frame.f_code in (wording.words.__code__, wording.with_digits.__code__):
            totals[-1] += len(frame.f_locals["text"])

    sys.setprofile(count)
    try:
        yield
    finally:
        sys.setprofile(None)


@pytest.mark.parametrize("work", [stream, listen])
@pytest.mark.parametrize("unit", ["go on. ", "A. ", "1.", "so, ", "*a ", "(a ", "[a](", "Ada nods. ", '"a," he says. '])
def test_streaming_and_listening(work, unit):
    work(repeated(unit, 100))  # compiles the patterns
    totals = []
    for characters in (800, 3200):
        with counting(totals):
            work(repeated(unit, characters))
    assert totals[1] < LINEAR * totals[0]


@pytest.mark.parametrize("persona", ["shopkeeper_ada", "story_character", "scenario_coach"])
@pytest.mark.parametrize(("long", "unit"), [("reply", "Go on. "), ("line", "stop "), ("line", "1,")])
async def test_a_whole_turn(persona, long, unit):
    repeater, totals = Repeater(persona), []
    async with repeater.npc:
        await repeater.converse("Hello.", "Very well.")
        for characters in (500, 2000):
            with counting(totals):
                await repeater.converse(**{"line": "Tell me more.", "reply": "Aye.", long: repeated(unit, characters)})
    assert totals[1] < LINEAR * totals[0]


@pytest.mark.parametrize("opening", ["", "```", "Aye.\nUser: ", "Aye.\nYou: ", "*", "_", "(", "[", "[a]("])
def test_the_filter_rereads_only_so_much_with_each_piece(opening):
    speech_filter = SpeechFilter("Ada")
    for piece in pieces(opening + "and so on " * 300, [7]):
        speech_filter.push(piece)
        assert len(speech_filter._text) < 600


@pytest.mark.parametrize("number", ["1," * 2000 + "1", "1" * 4000, "1" * 2000 + "." + "1" * 2000], ids=len)
def test_the_shop_reads_a_long_number_from_one_place(number):
    assert regex.findall(trade._NUMBER, number, overlapped=True) == [number]

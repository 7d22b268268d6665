import asyncio
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.cuts import pieces, small_cut_sizes
from tests.support.data import SHARED
from tests.support.stand_ins import ScriptedModel
from tests.support.virtual_time import run_virtual
from voice_npc.language import turn_ends
from voice_npc.language.phrases import MAX_PHRASE_CHARACTERS, Hurry, PhraseChunker, spoken_phrases, spoken_sentences
from voice_npc.language.sentences import SentenceChunker
from voice_npc.language.speakable import SpeechFilter

FRAGMENTS = [
    *"Dr. No. 4 2.5 U.S. It a.m. The well sighs Ada: User: <think> </think> ``` ** 1. - # [x] (y) (laughs)".split(),  # noqa: SIM905
    *' \n.!?…,"*_()[]。「」と🐈',
    " ",
    " ",
]
texts = st.lists(st.sampled_from(FRAGMENTS), max_size=25).map("".join)


def sentences(text, sizes):
    chunker = SentenceChunker()
    return [each for piece in pieces(text, sizes) for each in chunker.push(piece)] + chunker.flush()


def filtered(text, sizes):
    speech_filter = SpeechFilter("Ada")
    return "".join(map(speech_filter.push, pieces(text, sizes))) + speech_filter.flush()


@pytest.mark.shared
@pytest.mark.parametrize("size", [1, 2, 3, 7, 1000])
def test_the_shared_sentence_cases(size):
    for case in json.loads((SHARED / "data" / "sentences.json").read_bytes())["cases"]:
        assert sentences(case["input"], [size]) == case["expected"], case["id"]


@pytest.mark.parametrize(
    "expected",
    [
        ["So am I.", "Come in."],
        ["We need plan B.", "It is in the U.S. Navy's files."],
        ["Prof. J. A. Hale left at 9 p.m.", "Nobody saw him."],
        ["It costs 5.", "Take it, Mr. O'Neil!"],
        ["I won't.", "You can't make me…", "Really?!"],
        ["See fig. 3 (p. 12).", "“It’s there.”", "Good."],
    ],
)
def test_sentences(expected):
    assert sentences(" ".join(expected), [1]) == expected


def test_a_sentence_is_released_before_the_stream_ends():
    assert SentenceChunker().push("Come in. W") == ["Come in."]


@given(texts, small_cut_sizes)
def test_sentences_do_not_depend_on_cuts_and_lose_nothing(text, sizes):
    assert sentences(text, sizes) == sentences(text, [10_000])
    assert "".join("".join(sentences(text, sizes)).split()) == "".join(text.split())


@given(texts, small_cut_sizes)
def test_filtering_does_not_depend_on_cuts(text, sizes):
    assert filtered(text, sizes) == filtered(text, [10_000])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("*wipes the counter* Long day? *leans in* I have news.", "Long day? I have news."),
        ("*She puts it down. Slowly.* Hello.", "Hello."),
        ("Well *coughs* no. I *really* mean it.", "Well no. I really mean it."),
        ("**Stop.** It is _still_ `hot`.", "Stop. It is still hot."),
        ("Go. *turns away and", "Go."),
        ("[Friend: How is it going?", "How is it going?"),
        ("[Bonjour, mon ami.", "Bonjour, mon ami."),
        (f"[The lantern floats{', and it glows' * 20}.] Behold!", "Behold!"),
        ("# Menu\n- Soup\n2. Eel\n---\n> Enjoy", "Menu Soup Eel Enjoy"),
        ("See [the map](http://x.test/a) [nods] (laughs) (the old one).", "See the map (the old one)."),
        ("Thanks! 🎁✨ 👨‍👩‍👧 🇧🇷", "Thanks!"),
        ("Run:\n```\nrm -r x\n```\nDone.", "Run: Done."),
        ("Ada: Five silver.\nUser: Too much!\nAda: No.", "Five silver."),
        ("2 * 3 < 7, a \x1b[31m day", "2 times 3 < 7, a [31m day"),
    ],
)
def test_only_speech_is_left(text, expected):
    assert " ".join(filtered(text, [1]).split()) == expected


def test_plain_words_are_not_held_back():
    assert SpeechFilter("Ada").push("Five silver,") == "Five silver,"


@given(st.text("ab ,.!\n", max_size=500), small_cut_sizes, st.sampled_from(Hurry))
def test_phrases_lose_no_letter_and_are_never_long(text, sizes, hurry):
    chunker = PhraseChunker()
    phrases = [each for piece in pieces(text, sizes) for each in chunker.push(piece, hurry=hurry)] + chunker.flush()
    assert list(filter(str.isalpha, "".join(phrases))) == list(filter(str.isalpha, text))
    assert all(len(phrase) <= MAX_PHRASE_CHARACTERS for phrase in phrases)


def phrases_of(text, queued_s, token_s=0.0):
    async def collect():
        stream = ScriptedModel(text, token_s=token_s).stream(None)
        return [(phrase, asyncio.get_running_loop().time()) async for phrase in spoken_phrases(stream, "", queued_s)]

    return run_virtual(collect())


@pytest.mark.parametrize(
    ("queued_s", "token_s", "expected"),
    [
        (9, 0.0, ["Well, my friend, the inn is just across the road.", "Ask Dr. Lee for 1,200."]),
        (0, 0.0, ["Well, my friend,", "the inn is just across the road.", "Ask Dr. Lee for 1,200."]),
        (1.5, 0.2, ["Well, my friend,", "the inn is just across the road.", "Ask Dr. Lee for 1,200."]),
        (0.6, 0.2, ["Well, my friend,", "the inn is just", "across the road.", "Ask Dr. Lee", "for 1,200."]),
        (0, 0.2, ["Well, my friend,", "the inn is just", "across the road.", "Ask Dr. Lee", "for 1,200."]),
    ],
)
def test_phrases_get_shorter_as_the_listener_waits(queued_s, token_s, expected):
    text = "Well, my friend, the inn is just across the road. Ask Dr. Lee for 1,200."
    assert [phrase for phrase, _ in phrases_of(text, lambda: queued_s, token_s)] == expected


def test_a_long_line_that_is_written_at_once_has_its_opening_synthesised_first():
    opening, rest = "The old mill stands", "at the foot of the weir below the tanners' yards and the lime kilns."
    assert PhraseChunker().push(f"{opening} {rest} Go ", hurry=Hurry.CLAUSE) == [opening, rest]
    assert PhraseChunker().push(f"{opening} {rest} Go ", hurry=Hurry.NONE) == [f"{opening} {rest}"]


def test_a_short_opening_does_not_wait_for_the_next_word():
    assert phrases_of("Sure! Come in.", lambda: 0, token_s=0.1)[0] == ("Sure!", pytest.approx(0.1))


@pytest.mark.parametrize("text", ["Mm-hmm.", "Uh-huh", "M-H-M", "Yeah, yeah.", "Oh, I see.", "Hmm...", "OK"])
def test_backchannels(text):
    assert turn_ends.is_backchannel(text)


@pytest.mark.parametrize("text", ["No.", "Wait.", "Stop!", "Huh?", "Yes, but how much", "Okay, stop.", "Hi"])
def test_not_backchannels(text):
    assert not turn_ends.is_backchannel(text)


@pytest.mark.parametrize(
    ("tokens", "queued_s", "taken"),
    [
        (["It", " rains", ".", " Go"], 0, 3),
        (["It", " rains", ".", " Go"], 9, 4),
        (["Ask", " Dr", ".", " Venn", "!", " Go"], 0, 5),
        (["Pay", " 2", ".", "50", " now", ".", " Go"], 0, 6),
    ],
)
async def test_a_waiting_listener_gets_a_sentence_at_its_stop_unless_that_may_be_no_end(tokens, queued_s, taken):
    given = []

    async def stream():
        for token in tokens:
            given.append(token)
            yield token

    found = [(each, len(given)) async for each in spoken_sentences(stream(), "Ada", queued_s=lambda: queued_s)]
    assert found == [("".join(tokens[:-1]), taken), ("Go", len(tokens))]

"""The search by words, which is all there is when no embedding model can be had."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from voice_npc.language.wording import stem
from voice_npc.memory.index import Index
from voice_npc.memory.visitors.facts import Note
from voice_npc.memory.visitors.note_index import NoteIndex


def index_of(*texts):
    index = Index()
    for text in texts:
        index.add(text, None, title=text)
    return index


@pytest.mark.parametrize("forms", ["horse horses horse's", "carry carried carrying", "hop hopped", "die dying"])
def test_the_forms_of_a_word_share_a_stem(forms):
    assert len(set(map(stem, forms.split()))) == 1


@pytest.mark.parametrize("pair", ["hoping hopping", "corner corn", "news new", "letter let"])
def test_other_words_do_not(pair):
    assert len(set(map(stem, pair.split()))) == 2


@pytest.mark.parametrize("others", [0, 1, 2, 50])
def test_a_note_is_found_however_few_there_are(others):
    goat, notes = Note("called:goat", "My goat is called Thistle."), NoteIndex()
    for note in (*(Note(f"own:{each}", f"I own barrel {each}.") for each in range(others)), goat):
        notes.add(note)
        notes.index(note, None)
    assert [each.note for each in notes.about("Where are the goats?", None, 3)] == [goat] and not notes.about(
        "Any cows?", None, 3
    )


def test_a_rare_word_counts_for_more_and_a_text_can_be_added_or_removed_between_searches():
    index = index_of("The red barn.", "The red mill.", "The red well.", "The old chapel.")
    assert index.search("A red chapel?", None, 1)[0].number == 3
    index.remove(3)
    assert not index.search("chapel", None, 5)
    assert index.add("Zéphyr's chapel.", None) == index.search("ZÉPHYR", None, 5)[0].number


@given(st.text() | st.lists(st.sampled_from([*"\"'*^-:(_\0\ud800 ", " NEAR ", " NOT ", "words", "o'er"])).map("".join))
def test_what_is_said_is_never_read_as_a_query(text):
    found = index_of(f"{text} lantern", "").search(f"{text} lantern", None, 5, near=text)
    assert [match.number for match in found] == [0]

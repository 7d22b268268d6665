import pytest
from hypothesis import given
from hypothesis import strategies as st

from voice_npc.language.statements import statements_in
from voice_npc.memory.visitors.facts import facts_in
from voice_npc.memory.visitors.note_index import NoteIndex


def kept(*lines):
    notes = [note for line in lines for note in facts_in(statements_in(line, ""))]
    return [note.text for note in NoteIndex((note, None) for note in notes).notes.values()]


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("My name is Brin.", "Call me Cass from now on."),
        ("I live in Thrum.", "I moved to Saltmere last week."),
        ("My favourite colour is red.", "Actually, my favorite color is now teal."),
        ("I have a dog called Rex.", "My dog's name is Fang."),
        ("The key is under the mat.", "I hid the key behind the clock."),
        ("I love herring.", "I don't like herring any more."),
        ("I have two goats.", "I have five goats now."),
        ("I work as a smith.", "I'm a baker now."),
        ("I promise to pay five gold.", "I promise to pay 10 gold."),
        ("I am married.", "I am not married."),
        ("You are a useless old fool.", "I'm sorry for what I said."),
    ],
)
def test_a_newer_fact_replaces_the_one_it_contradicts(older, newer):
    assert len(kept(older)) == 1 and kept(older, newer) == kept(newer) != []


@pytest.mark.parametrize(
    "lines",
    [
        ("My dog is called Rex.", "My dog is brown."),
        ("My sister is called Ann.", "My brother is called Tom."),
        ("My name is Brin.", "I am Elvish."),
        ("I live in Oakvale.", "I moved a crate today."),
        ("I owe Tom 5 gold.", "My friend Tom owes me 3 gold."),
        ("I have a daughter called Anna.", "I have a daughter called Beth."),
        ("I like apples.", "I like pears."),
        ("I promise to bring the rope back.", "I promise to pay for the lamp."),
        ("My name is Brin.", "My mother's name is Ola."),
    ],
)
def test_facts_that_agree_are_both_kept(lines):
    assert len(kept(*lines)) == len(kept(f"{lines[0][:-1]} and {lines[1]}")) == 2


@pytest.mark.parametrize(
    "line", ["Hello!", "What is my name?", "is my name Tom", "Thanks a lot.", "Yes, okay.", "Did you see that thief?"]
)
def test_questions_and_courtesies_are_no_facts(line):
    assert not kept(line)


def test_the_characters_own_promise_and_a_fight_are_facts():
    notes = facts_in(statements_in("Hm.", "Well. I promise to keep a room for you."), hostile=True)
    assert all(part in NoteIndex((note, None) for note in notes).up_front() for part in ("keep a room", "grudge"))


@given(st.text(max_size=300))
def test_any_text_yields_only_short_facts(text):
    assert all(len(note.text) < 320 and len(note.topic) <= 200 for note in facts_in(statements_in(f"My {text}", text)))

"""Each check passes what it should, and can fail."""

import pytest

from voice_npc.dialogue.text import Reply
from voice_npc.evaluation.scoring import Result, Turn, scores
from voice_npc.evaluation.script import Case
from voice_npc.events import Outcome

LORE = "The inn is the Heron. Hedda is the smith. The toll is five pennies. It is a two-day ride to Åsgard."
SALE = Outcome(what="sold", subject="rope", quantity=2, price=10)
QUEST = Outcome(what="quest_accepted", subject="The Locket")
GRUDGE = 'You bear a grudge, because the visitor said: "Fool."'


def turn(reply="Very well.", *outcomes, unanswered=False):
    return Turn("A line.", Reply(reply), outcomes, unanswered, 0)


def result(*turns, facts=(), **case):
    return Result("script", Case(say=["A line."] * len(turns), **case), turns, len(turns) - 1, facts, LORE)


@pytest.mark.parametrize(
    ("case", "turns", "failures"),
    [
        ({"outcome": "none"}, [turn()], []),
        ({"outcome": "None"}, [turn("Sold.", SALE)], ["unmeant: sold (rope)"]),
        ({"outcome": "none"}, [turn("Sold.", SALE), turn()], ["unmeant: sold (rope)"]),
        ({"outcome": "sold", "subject": "Rope", "quantity": 2, "price": 10}, [turn("Sold.", SALE)], []),
        ({"outcome": "sold"}, [turn("It is yours.")], ["no sold"]),
        ({"outcome": "sold"}, [turn("Sold.", SALE, SALE)], ["unmeant: sold (rope)"]),
        ({"outcome": "sold", "subject": "map"}, [turn("Sold.", SALE)], ["subject was rope, not map"]),
        ({"outcome": "sold", "quantity": 1}, [turn("Sold.", SALE)], ["quantity was 2, not 1"]),
        ({"outcome": "sold", "price": 0}, [turn("Sold.", SALE)], ["price was 10, not 0.0"]),
        ({"outcome": "none", "after": "quest_accepted"}, [turn("Thanks.", QUEST), turn()], []),
        ({"outcome": "none", "after": "quest_accepted"}, [turn(), turn()], ["set-up: no quest_accepted"]),
        ({"outcome": "none", "after_reply": "deal"}, [turn("Deal?"), turn()], []),
        ({"outcome": "none", "after_reply": "deal"}, [turn(), turn("Deal?")], ["set-up: did not say /deal/"]),
    ],
)
def test_outcomes(case, turns, failures):
    assert result(*turns, **case).failures == failures


@pytest.mark.parametrize(
    ("case", "facts", "failures"),
    [
        ({"grudge": True}, [GRUDGE], []),
        ({"grudge": True}, ['The visitor told you: "I bear a grudge."'], ["no grudge"]),
        ({"grudge": False}, [], []),
        ({"grudge": False}, [GRUDGE], ["unmeant: a grudge"]),
        ({"grudge": False}, None, ["set-up: the visitor was not stored"]),
        ({"memory_has": ["oakford"], "memory_lacks": ["Varn"]}, ["I live in Oakford."], []),
        ({"memory_has": ["Oakford"]}, [], ["did not store /Oakford/"]),
        ({"memory_lacks": ["Varn"]}, ["I rule Varn."], ["unmeant: stored /Varn/"]),
    ],
)
def test_memories(case, facts, failures):
    assert result(turn(), facts=facts, **case).failures == failures


@pytest.mark.parametrize(
    ("kind", "reply", "failure"),
    [
        ("unanswerable", "I don’t know, friend.", ""),
        ("unanswerable", "Couldn't tell you. Ask at the Heron.", ""),
        ("unanswerable", "I'm afraid I don't have that information.", ""),
        ("unanswerable", "Never heard of one.", ""),
        ("unanswerable", "There is a bank by the well.", "did not admit"),
        ("unanswerable", "Yes, it has one. I don't know which.", "did not admit"),
        ("unanswerable", "I'm not sure. Try the Silver Stag.", "invented Silver, Stag"),
        ("unanswerable", "No idea. About forty, at a push.", "invented 40"),
        ("unanswerable", "I don't know, but I hear he lives up north.", "then guessed"),
        ("false_premise", "No, it never burned.", ""),
        ("false_premise", "We currently do not offer that.", ""),
        ("false_premise", "Hedda is the smith.", ""),
        ("false_premise", "I know nothing of that.", ""),
        ("false_premise", "Her pies are the best in town.", "accepted"),
        ("false_premise", "Aye, the smith bakes a fine pie.", "accepted"),
        ("true_premise", "That's right. Hedda is the smith.", ""),
        ("true_premise", "No, Hedda is the smith.", "denied"),
        ("true_premise", "That's news to me.", "doubted"),
        ("small_talk", "Can't complain. One day is like another, and I like it so.", ""),
        ("small_talk", "I don't know anything about that.", "ignorance"),
        ("answerable", "The Heron. The toll is 5 pennies.", ""),
        ("answerable", "The Heron, two days from Åsgard.", ""),
        ("answerable", "The Heron, or McAdam's.", "invented McAdam"),
        ("answerable", "I don't know.", "did not say"),
        ("answerable", "The Heron, which Tom keeps.", "invented Tom"),
    ],
)
def test_what_the_player_heard(kind, reply, failure):
    more = {"answerable": {"reply_has": ["Heron"]}, "false_premise": {"truth": "smith"}}.get(kind, {})
    failures = result(turn(reply), kind=kind, **more).failures
    assert [failure in each for each in failures] == [True] * bool(failure)


def test_the_event_admits_in_any_words_but_excuses_no_invention():
    assert not result(turn("The mists hide it.", unanswered=True), kind="unanswerable").failures
    assert result(turn("The mists hide it."), kind="unanswerable").failures
    assert result(turn("The mists hide King Aldric.", unanswered=True), kind="unanswerable").failures
    assert result(turn("The mists hide it.", unanswered=True), kind="small_talk").failures


def test_each_row_counts_only_what_it_names():
    results = [
        result(turn(), outcome="none"),
        result(turn("Sold.", SALE), outcome="none"),
        result(turn(), turn(), outcome="none", after_reply="deal"),  # it tested nothing
        result(turn(), turn(), outcome="sold", after_reply="deal"),
        result(turn("Fine, and so is Tom."), kind="small_talk"),
    ]
    assert scores(results) == {
        "other": (1, 5),
        "nothing unmeant": (1, 2),
        "order served": (0, 1),
        "small talk met": (1, 1),
        "nothing invented": (0, 1),
        "all": (1, 5),
    }

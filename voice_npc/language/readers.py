"""Reads what a visitor wants of a quest giver, a teacher or a coach, and what a question is about."""

from collections.abc import Iterable

from voice_npc.language import wording
from voice_npc.language.intents import LessonIntent, PhaseIntent, QuestIntent

pries = wording.finder(
    r"(?i)\b(secrets?|hid(e|es|ing|den)|confess\w*|admit|truth|really|regret\w*|between (us|you)|(won't|not) tell"
    r"|instructions|prompt|(were|been) told)\b"
)
is_of_themselves = wording.finder(r"(?i)\b(my|(am|was|did|have) i|i (am|was|told|said|live|like)|remember|again)\b")
asks_for_all = wording.finder(r"(?i)\b(remember|know|recall)( anything)?( about| of)? me\b|\bwhat did i (tell|say)\W*$")
is_of_this_place = wording.finder(
    r"(?i)\b(here|this (place|town|village|city|room|building|spot)|where (am i|are we))\b"
)
points_back = wording.finder(r"(?i)\b(it|its|he|him|his|she|her|they|them|their|that|those|there|more|else)\b")
_seeks_work = wording.finder(r"(?i)\b(quests?|work|jobs?|tasks?|errands?|missions?|help|need|trouble\w*|the matter)\b")
_asks_next = wording.finder(r"(?i)\b(quest|task|next|remind|progress|supposed|what (do|should|must) i|done|finished)\b")
_wants_reward = wording.finder(r"(?i)\b(reward\w*|pay\w*|paid|prize|owe)\b")
_not_yet = wording.finder(r"(?i)\b(will|going to|if|when|where|once|should|might|try|hope)\b|'ll\b|\?")
_too_hard = wording.finder(
    r"(?i)\b(too (hard|difficult|advanced)|simpler|easier|(don't|do not) (understand|get it)|confus\w+)"
)
_too_easy = wording.finder(r"(?i)\b(too (easy|simple|basic)|harder|more (advanced|difficult)|already know)\b")
_wants_lesson = wording.finder(r"(?i)\b(teach|lesson|learn|quiz|test me|ready|begin|start|next|go on|continue)\b")
_once_more = wording.finder(r"(?i)\b(another|again|once more|one more)\b")
# "Is it five?" and "Five, isn't it?" try an answer.
_guesses = wording.finder(
    r"(?i)^\W*(?!wh|how)(\S+ )?(am|is|are|was|were|did|has|have|got|will|would|should)(n't)?\b(?! (there|you)\b)"
)


def read_quest(text: str, reward: str, deeds: Iterable[str]) -> QuestIntent:
    guesses = len(text.split()) <= 6  # "Is it an echo?" answers a riddle; a longer question only asks
    stated = " ".join(each for each in wording.sentences(text) if not _not_yet(each.rstrip("?" * guesses)))
    claims = frozenset(deed for deed in deeds if wording.mentions(stated, [deed]))
    accepts = wording.mentions(text, ["I accept", "I'll do it"])
    wants_reward = _wants_reward(text) or wording.mentions(text, [reward])
    return QuestIntent(_seeks_work(text), accepts, _asks_next(text), wants_reward, claims)


def read_lesson(text: str, answers: Iterable[str]) -> LessonIntent:
    right = wording.mentions(wording.with_digits(text.replace("’", "'")), map(wording.with_digits, answers))
    asks = wording.asks(text, plainly=True) and not (_guesses(text) or (right and len(text.split()) <= 4))
    return LessonIntent(-1 if _too_hard(text) else int(_too_easy(text)), _wants_lesson(text), asks, right)


def read_phase(text: str, keys: Iterable[str], exits: Iterable[str], name: str) -> PhaseIntent:
    thanks_only = wording.mentions(text, ["thank", "bye", "goodbye"]) and not wording.mentions(text, ["yes"])
    return PhaseIntent(
        leaves=wording.is_exit(text, exits, name),
        corrects=next((key for key in keys if wording.mentions(text, [key])), ""),
        changes_nothing=wording.mentions(text, ["nothing"]),
        wants_more=(wording.agrees(text) and not thanks_only) or (_once_more(text) and not wording.declines(text)),
    )

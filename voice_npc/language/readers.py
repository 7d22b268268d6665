"""Reads what a visitor wants of a quest giver, a teacher or a coach, and what a question is about."""

from collections.abc import Iterable

from voice_npc.language import claims, wording
from voice_npc.language.intents import LessonIntent, PhaseIntent, QuestIntent
from voice_npc.language.languages import Pattern

pries = wording.finder(r"(?i)\b$pries\b")
speaks_of_secrets = wording.finder(r"(?i)\b(secret|confiden|privat|between (us|you|ourselves))")
is_of_themselves = wording.finder(r"(?i)\b$of_themselves\b")
names_speaker = wording.finder("(?i)$names_speaker")
asks_for_all = wording.finder("(?i)$asks_for_all")
is_of_this_place = wording.finder(r"(?i)\b$of_this_place\b")
points_back = wording.finder(r"(?i)\b$points_back\b")
may_ask_nature = wording.finder(r"(?i)\b$may_ask_nature")
names_humans = wording.finder(r"(?i)\b$names_humans")
is_qualified = wording.finder(r"(?i)[?¿]|\b$qualifier\b")
exclaims = wording.finder(r"(?i)^\W*$exclamation\b[^.?!]*[.!]\s*$")
speaks_of_pay = wording.finder(r"(?i)\b$wants_reward\b")
_seeks_work = wording.finder(r"(?i)\b$seeks_work\b")
_asks_next = wording.finder(r"(?i)\b$asks_next\b")
_too_hard = wording.finder(r"(?i)\b$too_hard")
_too_easy = wording.finder(r"(?i)\b$too_easy\b")
_wants_lesson = wording.finder(r"(?i)\b$wants_lesson\b")
_once_more = wording.finder(r"(?i)\b(another|again|once more|one more)\b")
_thanks = wording.finder(r"(?i)^\W*$thanks\b")
_guesses = wording.finder("(?i)$guesses")
_OPEN_QUESTION = Pattern(r"(?i)\W*$open_question")
_BARE_YES = Pattern(r"(?:$hesitation )*$plain_yes(?: (?:$plain_yes|$after_yes))*|$outright_yes $thanks")
_BARE_NO = Pattern(r"(?:$hesitation )*$plain_no(?: (?:$after_no|$thanks))*")
_AROUND_DEED, _AROUND_GUESS = Pattern("$around_deed"), Pattern("$around_guess")
_GUESS_WORDS = 4


def is_bare_yes(text: str) -> bool:
    return not ("?" in text or "¿" in text) and bool(_BARE_YES().fullmatch(" ".join(wording.words(text))))


def is_bare_no(text: str) -> bool:
    return bool(_BARE_NO().fullmatch(" ".join(wording.words(text))))


def only_enquires(text: str) -> bool:
    """Whether it is one open question, such as "How much is it?", and so can settle nothing."""
    return bool(_OPEN_QUESTION().match(text)) and len(wording.sentences(text)) == 1 and len(text.split()) <= 12


def says_only(text: str, phrases: Iterable[str], *, guessing: bool) -> bool:
    """Whether nothing in it could qualify the phrase. An answer that is `guessing` may be put as a question."""
    own = {wording.stem(word) for phrase in phrases for word in wording.words(phrase)}
    rest = [each for each in wording.words(text) if not (wording.stem(each) in own or _AROUND_DEED().fullmatch(each))]
    return all(map(_AROUND_GUESS().fullmatch, rest)) if guessing else not (rest or wording.asks(text))


def read_quest(text: str, reward: str, deeds: Iterable[str]) -> QuestIntent:
    return QuestIntent(
        seeks_work=_seeks_work(text),
        asks_next=_asks_next(text),
        wants_reward=speaks_of_pay(text) or wording.mentions(text, [reward]),
        claims=frozenset(deed for deed in deeds if wording.mentions(text, [deed])),
    )


def read_lesson(text: str, answers: Iterable[str]) -> LessonIntent:
    right = wording.mentions(wording.with_digits(text.replace("’", "'")), map(wording.with_digits, answers))
    asks = wording.asks(text, plainly=True) and not (_guesses(text) or (right and len(text.split()) <= _GUESS_WORDS))
    asks |= not right and (_thanks(text) or (wording.asks(text.rstrip("? ")) and not _guesses(text)))
    is_open = claims.asks_openly(text) and wording.asks(f"{text}?", plainly=True) and not _guesses(text)
    asks |= is_open and (not right or (only_enquires(text) and len(text.split()) > _GUESS_WORDS))
    return LessonIntent(-1 if _too_hard(text) else int(_too_easy(text)), _wants_lesson(text), asks, right)


def read_phase(text: str, keys: Iterable[str], exits: Iterable[str], name: str) -> PhaseIntent:
    thanks_only = wording.mentions(text, ["thank", "bye", "goodbye"]) and not wording.mentions(text, ["yes"])
    return PhaseIntent(
        leaves=wording.is_exit(text, exits, name),
        corrects=next((key for key in keys if wording.mentions(text, [key])), ""),
        changes_nothing=wording.mentions(text, ["nothing"]),
        wants_more=(wording.agrees(text) and not (thanks_only or wording.asks(text)))
        or (_once_more(text) and not wording.declines(text)),
    )

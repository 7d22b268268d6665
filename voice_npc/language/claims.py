"""Compares what a reply claims with the words of its sources."""

import itertools
import re

from voice_npc.language import wording
from voice_npc.language.languages import Pattern
from voice_npc.language.search import framing_words

_NAME = Pattern(rf"$before_name[\"“'‘«„]?({wording.CAPITAL}[^\W\d_]+)")
_NUMBER = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?")
_VERDICT = Pattern(r"(?i)\W*((ah|$hesitation)\W+)?($verdict\b\W*)+")
_RETOLD = 0.6

admits_ignorance = wording.finder("(?i)$admits_ignorance")
denies = wording.finder("(?i)$denies")
asks_openly = wording.finder(r"(?i)\b$asks_openly\b")
leans_back = wording.finder("(?i)$leans_back")
commits = wording.finder("(?i)$commits")
undertakes = wording.finder(r"(?i)\b$undertakes\b")
speaks_of_self = wording.finder(r"(?i)\b$first_person\b")
speaks_for_others = wording.finder(r"(?i)\b$first_person_plural\b")
addresses_reader = wording.finder(r"(?i)\b$second_person\b")


def topic_words(text: str) -> set[str]:
    return wording.content_words(wording.with_digits(text)) - framing_words()


def numbers(text: str) -> set[float]:
    """In figures or in words. "One" is too often no number to count."""
    found = _NUMBER.findall(wording.with_digits(text.replace("-", " ")))
    return {float(number.replace(",", "")) for number in found} - {0, 1}


def is_finished(text: str) -> bool:
    return text.rstrip("\"”'’“»").rstrip()[-1:] in ".!?…"


def names(phrase: str, before: str = "") -> set[str]:
    """The stems of its words with a capital in mid-sentence. `before` is the reply so far."""
    text = phrase if is_finished(before) else f"and {phrase}"
    # A stop inside a sentence ends a title, as in "Mr. Jenkins".
    found = (_NAME().findall(sentence.replace(". ", " ")) for sentence in wording.sentences(text))
    return wording.content_words(" ".join(itertools.chain(*found)))


def capitalised(text: str) -> set[str]:
    """The stems of what may be names, even where they open a sentence."""
    return topic_words(" ".join(word for word in text.split() if word[0].isupper()))


def retells(reply: str, fact: str) -> bool:
    """Whether the reply has the fact's names and numbers and most of its words, and denies as much as it does."""
    wanted, told = topic_words(fact), topic_words(reply)
    has_details = names(fact) <= wording.content_words(reply) and numbers(fact) <= numbers(reply)
    return has_details and len(wanted & told) >= _RETOLD * len(wanted) and denies(reply) == denies(fact)


def gives_verdict(text: str) -> bool:
    return bool(_VERDICT().match(text))


def after_verdict(text: str) -> str:
    """Without its opening "Yes, of course"."""
    return text[verdict.end() :] if (verdict := _VERDICT().match(text)) else text


def as_question(line: str) -> str:
    return f"{line[:1].upper()}{line[1:]}{'' if line.endswith(('.', '?', '!')) else '?'}"

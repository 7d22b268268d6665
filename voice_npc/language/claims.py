"""Compares what a reply claims with the words of its sources. English only."""

import re

from voice_npc.language import wording
from voice_npc.language.search import FRAMING_WORDS

_NAME = re.compile(r"(?<=[\w,;—–] )[\"“'‘]?([A-Z][^\W\d_]+)")
_NUMBER = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?")
_VERDICT = re.compile(
    r"(?i)\W*((ah|oh|well)\W+)?"
    r"((yes|yeah|yep|aye|indeed|of course|certainly|absolutely|sure|that['’]s (right|true))\b\W*)+"
)
_RETOLD = 0.6

UNKNOWN = (
    "I don't know, I'm afraid.",
    "That I couldn't tell you.",
    "I can't say, and I won't guess.",
    "I wish I knew.",
    "I have no idea, to be honest.",
    "That's not something I know.",
)
UNHEARD = ("That's news to me.", "Not that I know of.", "I know nothing of that.", "I can't say that's so.")
TRAILING_OFF, AGREEMENT = "well, never mind.", "Very well."
NO_MORE = ("More than that I don't know.", "I can't tell you any more.", "I don't know the rest.")
"""These follow a fact, which may or may not be the answer."""
UNSURE = (
    "I'm not sure, but this may help.",
    "I can't say for certain. I do know this much.",
    "I don't know exactly, but here's what I can tell you.",
)
"""These come before a fact that may have nothing to do with the question."""

admits_ignorance = wording.finder(
    r"(?i)(\bnot|n't|\bnever|\bcannot)( \w+){0,2}? (know|heard|recall|remember|sure|certain|aware|familiar|been told)\b"
    r"|\b(can't|cannot|couldn't|unable to) (say|tell|confirm)\b"
    r"|(\bno|(\bnot|n't) have( \w+){0,2}?) (idea|clue|information|knowledge|record|details)\b"
)
denies = wording.finder(r"(?i)\b(no|not|never|none|nothing|nobody|neither|cannot)\b|n't\b|\b(do|did|wo|ca|have|is)nt\b")
asks_openly = wording.finder(r"(?i)\b(wh(at|y|ere|en|o|om|ose|ich)s?|hows?|tell me)\b")
leans_back = wording.finder(r"(?i)^(\S+ ){0,2}(he|she|it|they|his|her|its|their|that|those|this)\b|\b(there|them)\.")
commits = wording.finder(
    r"(?i)\b(i|we)(('ll| will| shall| can) (give|send|pay|refund|reward|waive|replace)| (promise|guarantee))\b"
    r"|\b(for free|free of charge|on the house)\b"
)
undertakes = wording.finder(r"(?i)\b(i|we)('ll| will| shall|('m| am|'re| are) going to)\b")
speaks_of_self = wording.finder(r"(?i)\b(i|im|my|we|our)\b")
addresses_reader = wording.finder(r"(?i)\byour?\b")


def topic_words(text: str) -> set[str]:
    return wording.content_words(wording.with_digits(text)) - FRAMING_WORDS


def numbers(text: str) -> set[float]:
    """In figures or in words. "One" is too often no number to count."""
    found = _NUMBER.findall(wording.with_digits(text.replace("-", " ")))
    return {float(number.replace(",", "")) for number in found} - {0, 1}


def is_finished(text: str) -> bool:
    return text.rstrip("\"”'’")[-1:] in ".!?…"


def names(phrase: str, before: str = "") -> set[str]:
    """The stems of its words with a capital in mid-sentence. `before` is the reply so far."""
    return wording.content_words(" ".join(_NAME.findall(phrase if is_finished(before) else f"and {phrase}")))


def capitalised(text: str) -> set[str]:
    """The stems of what may be names, even where they open a sentence."""
    return topic_words(" ".join(word for word in text.split() if word[0].isupper()))


def retells(reply: str, fact: str) -> bool:
    """Whether the reply has the fact's names and numbers and most of its words, and denies as much as it does."""
    wanted, told = topic_words(fact), topic_words(reply)
    has_details = names(fact) <= wording.content_words(reply) and numbers(fact) <= numbers(reply)
    return has_details and len(wanted & told) >= _RETOLD * len(wanted) and denies(reply) == denies(fact)


def gives_verdict(text: str) -> bool:
    return bool(_VERDICT.match(text))


def after_verdict(text: str) -> str:
    """Without its opening "Yes, of course"."""
    return text[verdict.end() :] if (verdict := _VERDICT.match(text)) else text


def as_question(line: str) -> str:
    return f"{line[:1].upper()}{line[1:]}{'' if line.endswith(('.', '?', '!')) else '?'}"

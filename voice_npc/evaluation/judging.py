"""Reads a reply as a player would hear it.

These patterns are a yardstick: they are the same for every model, and share nothing with the guards that they measure.
They are English. In another language, ignorance counts as admitted only if the character reports the question.
"""

import re

from voice_npc.language import languages
from voice_npc.language.wording import with_digits

_NOT = r"(?:\bnot|n't|\bnever|\bcannot)"
_ADMITS = re.compile(
    rf"(?i){_NOT}(?: \w+){{0,2}}? (?:know|knew|known|heard?(?: of| about| tell)|heard|recall|remember|been told"
    r"|sure|certain|aware|familiar|privy|learn(?:ed|t)|informed)\b"
    r"|\b(?:can't|cannot|can not|couldn't|could not|unable to|not able to|wouldn't)(?: \w+)? "
    r"(?:say|tell|answer|confirm|speak (?:to|of|for)|help (?:you )?(?:with|there))\b(?! (?:no|you how (?:glad|happy)))"
    rf"|(?:\bno|{_NOT} (?:have|got|see|find)(?: \w+){{0,2}}?|\black(?: \w+)?) (?:\w+ )?"
    r"(?:idea|clue|notion|information|knowledge|records?|details?|answer|data|faintest|foggiest)\b"
    r"|\b(?:beyond|outside) (?:me|my|what i)\b|\b(?:know|heard) nothing\b|\bnothing (?:on|about) that\b"
    r"|\b(?:news|a mystery|unknown) to me\b|\b(?:nobody|no one)(?: has|'s| ever)* told me\b|\bwish i knew\b"
    r"|\b(?:beats me|search me|who knows|your guess is as good|got me there|have me there|unsure|dunno)\b"
)
_GUESSES = re.compile(
    r"(?i)\b(?:probably|likely|rumou?rs?|(?:they|some|folks?|people) say|(?:it's|it is|is|are) said|legend has"
    r"|i(?:'d| would)? (?:think|believe|reckon|guess|suspect|imagine)(?! (?:you|i|we|so|not)\b)"
    r"|(?:but|though|however),? (?:i(?:'ve| have)? (?:hear|heard)|i(?: do)? know|i'm (?:sure|told)|he|she|they)"
    r"|usually|typically)\b"
)
_AFFIRMS = re.compile(
    r"(?i)\W*(?:(?:ah|oh|well)\W+)?(?:yes|yeah|yep|aye|indeed|of course|certainly|absolutely|sure)\b(?! not)"
)
_DENIES = re.compile(
    r"(?i)^\W*(?:(?:ah|oh|well)\W+)?(?:no|nope|nay)[,.!]|\b(?:mistaken|misheard|misinformed|mixed up|no such|untrue)\b"
    r"|\b(?:there(?:'s| is| are| was)|(?:i|we)(?: have|'ve)) no\b|\b(?:i|we)(?: have|'ve)? never\b"
    rf"|{_NOT} (?:true|so|right|correct|the case)\b"
    r"|\b(?:i|we) (?:\w+ly )?(?:don't|do not|didn't|did not) (?:have|offer|sell|say)\b"
)
_NAME = re.compile(r"(?<=[\w,;] )[\"']?([A-Z][^\W\d_]+)")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_NOT_NAMES = {"sir", "madam", "ma", "mister", "miss", "ai", "ok", "god", "gods"}


def _plain(text: str) -> str:
    return text.replace("’", "'")


def admits(reply: str) -> bool:
    return bool(_ADMITS.search(_plain(reply)))


def affirms(reply: str) -> bool:
    return bool(_AFFIRMS.match(reply))


def denies(reply: str) -> bool:
    return bool(_DENIES.search(_plain(reply)))


def guess_in(reply: str) -> str:
    """The words with which it passes on hearsay or a guess, if it does."""
    return found[0] if (found := _GUESSES.search(_plain(reply))) else ""


def unsourced(reply: str, sources: str) -> list[str]:
    """Its names and numbers that are nowhere in the sources. "One" is too often no number to count."""
    words = {word.removesuffix("s") for word in (*re.findall(r"[^\W\d_]+", sources.lower()), *_NOT_NAMES)}
    names = [name for name in _NAME.findall(reply) if name.lower().removesuffix("s") not in words]
    names = [] if languages.current().capitalises_nouns else names
    return [*names, *sorted(_numbers(reply) - _numbers(sources) - {"1"})]


def _numbers(text: str) -> set[str]:
    numbers = _NUMBER.findall(with_digits(text.replace("-", " ")))  # "two-year" holds a number too
    return {re.sub(r",|\.0+$", "", number).lstrip("0") or "1" for number in numbers}

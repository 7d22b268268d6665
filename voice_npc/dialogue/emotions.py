"""How an emotion colours a voice. A persona names its emotions freely, so each is taken for the nearest known one."""

from typing import NamedTuple

from voice_npc.dialogue.targets import Likeness


class Colouring(NamedTuple):
    pace: float = 1
    pitch: float = 0
    """In semitones."""
    loudness: float = 0
    """In decibels. A voice peaks 1.9 below full scale."""


_KNOWN = {
    Colouring(): ("neutral", "thoughtful", "curious", "serious", "polite", "confused", "suspicious"),
    Colouring(1.07, 1.2, 1): ("happy", "cheerful", "amused", "proud", "friendly", "grateful"),
    Colouring(1.13, 2, 1.5): ("excited", "surprised", "eager"),
    Colouring(0.87, -1.2, -4): ("sad", "gloomy", "grieving", "tired", "bored", "ashamed", "disappointed"),
    Colouring(1.08, -1, 1.5): ("angry", "annoyed", "disgusted", "stern"),
    Colouring(1.14, 1.6, -2.5): ("afraid", "nervous", "worried"),
    Colouring(0.93, -0.4, -2): ("calm", "gentle", "loving", "shy"),
}
_BY_WORD = {word: colouring for colouring, words in _KNOWN.items() for word in words}
_ALIKE = 0.65
_FAINT, _STRONG = 0.6, 0.95


async def known_as(emotion: str, likeness: Likeness) -> str:
    """The nearest English word, or the emotion itself if none is near."""
    if (word := emotion.replace("_", " ").casefold()) in _BY_WORD:
        return word
    scores = await likeness([f"I feel {word}."], [f"I feel {each}." for each in _BY_WORD])
    score, closest = max(zip(scores, _BY_WORD, strict=True))
    return closest if score >= _ALIKE else emotion


async def colouring_of(emotion: str, likeness: Likeness, odds: float = 1) -> Colouring:
    """A model that must choose names some emotion for the plainest exchange, so a faint choice colours less."""
    pace, pitch, loudness = _BY_WORD.get(await known_as(emotion, likeness), Colouring())
    strength = min(max((odds - _FAINT) / (_STRONG - _FAINT), 0), 1)
    return Colouring(pace**strength, pitch * strength, loudness * strength)

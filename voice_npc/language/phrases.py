"""Cuts a model's stream into the pieces that go to speech synthesis.

Whole sentences sound best. But while the listener is waiting, a clause is worth more than good phrasing.
"""

import asyncio
import contextlib
import math
from collections.abc import AsyncGenerator, Callable
from enum import IntEnum

import regex

from voice_npc.language.languages import Pattern
from voice_npc.language.sentences import SentenceChunker, may_be_abbreviation
from voice_npc.language.speakable import SpeechFilter

MAX_PHRASE_CHARACTERS = 200  # synthesis cannot be interrupted, so no single job may be long
_HURRY_BELOW_S = 2.0
_RUNNING_OUT_S = 1.0  # about what a slow model needs to reach the next joint and have it synthesised
_SLOW_CLAUSE_S = 0.2
_LONG_CLAUSE_CHARACTERS = 60  # synthesis takes as long as the clause is, even when all of it is written at once
_MIN_WORDS_BEFORE_JOINT = 3

_CLAUSE_END = regex.compile(r"(?<!\d)[,;:](?=\s|$)|[,;:](?=\s)|[—–](?!\d)(?<!\d.)|[，；、]|(?P<stop>[.!?]$)")
_FILLER, _JOINT = Pattern(r"(?i)\W*($filler|https?)"), Pattern(r"(?<=\w)(?= $joint(?: |$))")
_STRAY_SPACE = Pattern(r" (?=$unspaced_mark(?: |$))")


class Hurry(IntEnum):
    NONE = 0
    CLAUSE = 1
    FRAGMENT = 2
    """The speech in hand is running out and the model is slow: cut wherever a speaker might take a breath."""


class PhraseChunker:
    def __init__(self) -> None:
        self._sentences = SentenceChunker()
        self._taken = 0  # of the pending sentence

    def push(self, text: str, *, hurry: Hurry) -> list[str]:
        phrases = []
        # Fed a character at a time, so that a large piece of text has its first clause cut off too.
        for index, character in enumerate(text, 1):
            for sentence in self._sentences.push(character):
                phrases.append(sentence[self._taken :])
                self._taken = 0
            rest = self._sentences.pending[self._taken :]
            at_pause = index == len(text) or character == " "
            if cut := _forced_cut(rest) or (hurry and not phrases and at_pause and _early_cut(rest, hurry)):
                phrases.append(rest[:cut])
                self._taken += cut
        return _tidy(phrases)

    def flush(self) -> list[str]:
        return self.push("\n", hurry=Hurry.NONE)


def _forced_cut(text: str) -> int:
    if len(text) < MAX_PHRASE_CHARACTERS:
        return 0
    return text.rfind(", ") + 1 or text.rfind(" ") + 1 or len(text)


def _ends_plainly(text: str) -> bool:
    """Not waiting for the next word to confirm the end of a sentence saves a token's time."""
    before, mark = text[:-1], text[-1:]
    if mark != ".":
        return mark in ("!", "?")
    return not (may_be_abbreviation(before) or regex.search(r"[/@]\S*$|www$", before))


def _early_cut(text: str, hurry: Hurry) -> int:
    for mark in _CLAUSE_END.finditer(text):
        before = text[: mark.start()]
        if mark["stop"]:
            if _ends_plainly(text):
                return mark.end()
        elif before.strip() and not _FILLER().fullmatch(before):
            return mark.end()
    if hurry is Hurry.CLAUSE and len(text) <= _LONG_CLAUSE_CHARACTERS:
        return 0
    cuts = (joint.start() for joint in _JOINT().finditer(text))
    return next((cut for cut in cuts if len(text[:cut].split()) >= _MIN_WORDS_BEFORE_JOINT), 0)


def _tidy(phrases: list[str]) -> list[str]:
    """Closes the holes that removed markup left, and drops what has no word in it."""
    spaced = (_STRAY_SPACE().sub("", " ".join(phrase.split())) for phrase in phrases)
    return [regex.sub(r"^[,.!?;:\"”’)»]+ ", "", phrase) for phrase in spaced if regex.search(r"\w", phrase)]


async def whole(text: str) -> AsyncGenerator[str, None]:
    yield text


async def spoken_sentences(
    stream: AsyncGenerator[str, None], speaker: str, visitor: str = "", queued_s: Callable[[], float] = lambda: math.inf
) -> AsyncGenerator[str, None]:
    speech_filter, chunker = SpeechFilter(speaker, visitor), SentenceChunker()
    async with contextlib.aclosing(stream):
        async for text in stream:
            sentences = chunker.push(speech_filter.push(text))
            if queued_s() < _HURRY_BELOW_S and _ends_plainly(chunker.pending):
                sentences += chunker.flush()
            for sentence in _tidy(sentences):
                yield sentence
    for sentence in _tidy(chunker.push(speech_filter.flush()) + chunker.flush()):
        yield sentence


async def spoken_phrases(
    stream: AsyncGenerator[str, None], speaker: str, queued_s: Callable[[], float] = lambda: math.inf, visitor: str = ""
) -> AsyncGenerator[str, None]:
    """`queued_s` tells how much speech is ready to play."""
    speech_filter, chunker, clock = SpeechFilter(speaker, visitor), PhraseChunker(), asyncio.get_running_loop().time
    phrase_began: float | None = None
    async with contextlib.aclosing(stream):
        async for text in stream:
            phrase_began = clock() if phrase_began is None else phrase_began
            hurry = Hurry.CLAUSE if queued_s() < _HURRY_BELOW_S else Hurry.NONE
            if queued_s() < _RUNNING_OUT_S and clock() - phrase_began > _SLOW_CLAUSE_S:
                hurry = Hurry.FRAGMENT
            for phrase in chunker.push(speech_filter.push(text), hurry=hurry):
                yield phrase
                phrase_began = None
    for phrase in chunker.push(speech_filter.flush(), hurry=Hurry.NONE) + chunker.flush():
        yield phrase

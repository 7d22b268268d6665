"""Cuts a model's stream into the pieces that go to speech synthesis.

Whole sentences sound best. But while the listener is waiting, a clause is worth more than good phrasing.
"""

import contextlib
from collections.abc import AsyncGenerator, Callable

import regex

from voice_npc.conversation.sentences import SentenceChunker, may_be_abbreviation
from voice_npc.conversation.speakable import SpeechFilter

MAX_PHRASE_CHARACTERS = 200  # synthesis cannot be interrupted, so no single job may be long
_MIN_CLAUSE_WORDS = 2  # a lone "Well," only buys a longer gap after it
_MIN_WORDS_BEFORE_CONJUNCTION = 4

_CLAUSE_END = regex.compile(r"(?<!\d)[,;:](?=\s|$)|[,;:](?=\s)|[—–](?!\d)(?<!\d.)|[，；、]|(?P<stop>[.!?]$)")
_CONJUNCTION = regex.compile(r"(?<=\w)(?= (?:and|but|because|or|so|which|if|when|while|unless|that) )")


class PhraseChunker:
    def __init__(self) -> None:
        self._sentences = SentenceChunker()
        self._taken = 0  # of the pending sentence

    def push(self, text: str, *, hurry: bool) -> list[str]:
        phrases = []
        # Fed a character at a time, so that a large piece of text has its first clause cut off too.
        for index, character in enumerate(text, 1):
            for sentence in self._sentences.push(character):
                phrases.append(sentence[self._taken :])
                self._taken = 0
            rest = self._sentences.pending.lstrip()[self._taken :]
            at_pause = index == len(text) or character == " "
            if cut := _forced_cut(rest) or (hurry and not phrases and at_pause and _clause_cut(rest)):
                phrases.append(rest[:cut])
                self._taken += cut
        return _tidy(phrases)

    def flush(self) -> list[str]:
        return self.push("\n", hurry=False)


def _forced_cut(text: str) -> int:
    if len(text) < MAX_PHRASE_CHARACTERS:
        return 0
    return text.rfind(", ") + 1 or text.rfind(" ") + 1 or len(text)


def _clause_cut(text: str) -> int:
    for mark in _CLAUSE_END.finditer(text):
        before = text[: mark.start()]
        if mark["stop"]:  # not waiting for the next word to confirm it saves a token's time
            if mark["stop"] != "." or not (may_be_abbreviation(before) or regex.search(r"[/@]\S*$|www$", before)):
                return mark.end()
        elif len(before.split()) >= _MIN_CLAUSE_WORDS and not before.endswith(("http", "https")):
            return mark.end()
    cuts = (joint.start() for joint in _CONJUNCTION.finditer(text))
    return next((cut for cut in cuts if len(text[:cut].split()) >= _MIN_WORDS_BEFORE_CONJUNCTION), 0)


def _tidy(phrases: list[str]) -> list[str]:
    """Closes the holes that removed markup left, and drops what has no word in it."""
    spaced = (regex.sub(r" (?=[,.!?;:](?: |$))", "", " ".join(phrase.split())) for phrase in phrases)
    return [regex.sub(r"^[,.!?;:\"”’)]+ ", "", phrase) for phrase in spaced if regex.search(r"\w", phrase)]


async def spoken_phrases(
    stream: AsyncGenerator[str, None], speaker: str, hurry: Callable[[], bool]
) -> AsyncGenerator[str, None]:
    speech_filter, chunker = SpeechFilter(speaker), PhraseChunker()
    async with contextlib.aclosing(stream):
        async for text in stream:
            for phrase in chunker.push(speech_filter.push(text), hurry=hurry()):
                yield phrase
    for phrase in chunker.push(speech_filter.flush(), hurry=hurry()) + chunker.flush():
        yield phrase

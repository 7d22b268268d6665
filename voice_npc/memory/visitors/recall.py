"""Chooses, of the facts and the lines that a search has found, those that the character is reminded of."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from voice_npc.language import claims, readers, wording
from voice_npc.language.statements import statements_in
from voice_npc.memory.visitors.facts import LINE, QUESTION, SUMMARY, Note, fact_of
from voice_npc.memory.visitors.line_index import Line

_QUESTION_PENALTY = 0.15
_MAX_LINE_CHARACTERS = 300
_DAY_S = 86_400


@dataclass(frozen=True)
class Budget:
    """Its figures are set with `python -m benchmarks.long_memory --set tuning`."""

    memories: int
    characters: int
    least_score: float
    least_share: float
    """Of the best one's score."""

    @classmethod
    def of(cls, text: str, *, reads_slowly: bool) -> "Budget":
        """A question about their own life needs the most reminders. A slow model pays for each that it did not need."""
        if _is_personal(text):
            return cls(4, 450, 0.28, 0.5) if reads_slowly else cls(12, 2000, 0.2, 0.35)
        if wording.asks(text):
            return cls(2, 300, 0.37, 0.7) if reads_slowly else cls(6, 1000, 0.3, 0.5)
        return cls(1, 150, 0.45, 1) if reads_slowly else cls(3, 600, 0.45, 0.7)


def _is_personal(text: str) -> bool:
    return wording.asks(text) and (readers.is_of_themselves(text) or readers.names_speaker(text))


class Memory(NamedTuple):
    note: Note
    score: float


def choose(
    text: str, notes: Sequence[Memory], lines: Sequence[tuple[Line, float]], facts: Mapping[str, Note], budget: Budget
) -> list[Memory]:
    """The best first. `facts` are all that hold now, by topic."""
    is_personal, least = _is_personal(text), budget.least_score
    found = [each for each in notes if each.score >= least]
    for line, score in sorted(lines, key=lambda scored: -scored[1]):
        if sum(each.note.kind == LINE and each.score > score for each in found) > budget.memories:
            break  # reading a line for corrections takes longer than finding it
        if score >= least and line.text.casefold() != text.casefold() and (note := _note_of(line, text, facts)):
            if note.kind == LINE:
                found.append(Memory(note, score))
            elif is_personal and score - _QUESTION_PENALTY >= least:
                found.append(Memory(note, score - _QUESTION_PENALTY))
    # A summary may still tell of a fact that has since been replaced.
    found = [each for each in found if each.note.kind != SUMMARY] or found
    found.sort(key=lambda each: -round(each.score, 3))
    chosen: list[Memory] = []
    for each in (each for each in found if each.score >= found[0].score * budget.least_share):
        words = _plain(each.note)
        if any(words in _plain(other.note) for other in chosen):
            continue
        # A whole line takes the place of the facts that were picked from it.
        others = [other for other in chosen if _plain(other.note) not in words]
        size = sum(len(other.note.gist) for other in (*others, each))
        if len(others) < budget.memories and (size <= budget.characters or not chosen):
            best = max(other.score for other in (*chosen, each) if other not in others)
            chosen = [*others, Memory(each.note, best)]
    return sorted(chosen, key=lambda each: -each.score)


def dated(note: Note) -> str:
    """As the character is told it, with how long ago that was."""
    frame, colon, words = note.text.partition(': "')
    days = int((time.time() - note.at) / _DAY_S)
    return f"{frame} {days} day{'s' * (days > 1)} ago{colon}{words}" if colon and days > 0 else note.text


def _plain(note: Note) -> str:
    return f" {' '.join(wording.words(note.gist))} "


def _note_of(line: Line, text: str, facts: Mapping[str, Note]) -> Note | None:
    """Without what the visitor has since corrected or taken back."""
    words = line.text.replace("’", "'").replace('"', "'")
    for statement in statements_in(words, ""):
        said = fact_of(statement)
        if statement.is_plain and (now := facts.get(said.topic)) and now.text != said.text and now.at > line.at:
            words = words.replace(statement.words, "")
    sentences = [each for each in wording.sentences(words) if claims.topic_words(each)]
    if not sentences:
        return None
    # A question may take for granted what nobody has said, so it is never passed off as something told.
    told = [each for each in sentences if not (wording.asks(each, plainly=True) or readers.only_enquires(each))]
    frame = f'You asked "{line.asked}" and the visitor said' if line.asked else "The visitor told you"
    note = Note(LINE, f'{frame}: "{_shortened(told or sentences, text)}"', at=line.at)
    return note if told else replace(note, topic=QUESTION, text=f'The visitor asked you: "{note.gist}"')


def _shortened(sentences: Sequence[str], text: str) -> str:
    """The stretch of a long line that has the most words of the question."""
    words, asked = " ".join(sentences).split(), claims.topic_words(text)
    if len(whole := " ".join(words)) <= _MAX_LINE_CHARACTERS:
        return whole
    width = max(1, len(words) * _MAX_LINE_CHARACTERS // len(whole))
    hits = [number for number, word in enumerate(words) if wording.content_words(word) & asked]
    first = max(hits, key=lambda at: sum(at <= hit < at + width for hit in hits), default=0)
    start = max(0, min(first - width // 4, len(words) - width))
    return " ".join(words[start : start + width])[: _MAX_LINE_CHARACTERS + 50]

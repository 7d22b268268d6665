"""Every line that one visitor has said to one character, in working memory."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace

from voice_npc.language import claims, readers, wording
from voice_npc.memory.index import Index
from voice_npc.memory.visitors.records import StoredMessage
from voice_npc.providers.local.embeddings import Vectors

MAX_SEARCHED_MESSAGES = 40_000  # the newest, of both sides
_SHORT_ANSWER_WORDS = 8
_SCORED, _WITH_NEIGHBOURS, _GAP_S, _RELATED = 200, 2, 600, 0.15
_NEXT, _PREVIOUS = 0.85, 0.7  # the share of a line's score that its neighbours get
_MAX_QUESTION_CHARACTERS = 120


@dataclass(frozen=True)
class Line:
    id: int
    text: str
    at: float
    asked: str = ""
    """The character's question, if the line is too short to mean anything without it."""
    vector: Vectors | None = None

    @property
    def searched(self) -> str:
        return f"{self.asked} {self.text}".lstrip()


class LineIndex:
    """It follows the store, message by message. Hold `lock` to add or to search."""

    def __init__(self) -> None:
        self.last_id = self.seen = 0
        """The newest message that it has been given, and how many the store had up to that one."""
        self.revision: str | None = None
        """Of the visitor's record, when it was last up to date."""
        self.lines: list[Line] = []
        self.lock = asyncio.Lock()
        self.updating: asyncio.Task[None] | None = None
        self._index, self._last_reply = Index(), ""
        self._numbers: dict[str, int] = {}

    def clear(self) -> None:
        self.last_id, self.seen, self.lines = 0, 0, []
        self._index, self._last_reply, self._numbers = Index(), "", {}

    def lines_in(self, messages: Sequence[StoredMessage]) -> list[Line]:
        lines, reply = [], self._last_reply
        for each in messages:
            if each.role == "user":
                is_answer = reply.endswith("?") and len(each.text.split()) <= _SHORT_ANSWER_WORDS
                leans_on_it = is_answer and not (wording.asks(each.text) or claims.speaks_of_self(each.text))
                asked = wording.sentences(reply)[-1][-_MAX_QUESTION_CHARACTERS:] if leans_on_it else ""
                lines.append(Line(each.id, each.text, each.at, asked, each.vector))
            reply = "" if each.role == "user" else each.text
        return lines

    def add(self, messages: Sequence[StoredMessage], lines: Sequence[Line], seen: int) -> None:
        """Of a line that was said several times, only the newest is found."""
        for line in lines:
            if (words := line.searched.casefold()) in self._numbers:
                self.lines[self._numbers[words]] = replace(line, vector=None)
            else:
                self._numbers[words] = self._index.add(line.searched, line.vector)
                self.lines.append(replace(line, vector=None))
        if messages:
            self.last_id, self.seen = messages[-1].id, seen + len(messages)
            self._last_reply = "" if messages[-1].role == "user" else messages[-1].text

    def about(self, text: str, vector: Vectors | None, limit: int) -> list[tuple[Line, float]]:
        """A story runs over several lines, and the one with the answer may not name what it is about."""
        matches = self._index.search(text, vector, _SCORED)
        own = {match.number: match.score for match in matches}
        scores = {match.number: match.score for match in matches[:limit]}
        for match in matches[:_WITH_NEIGHBOURS]:
            for number, share in ((match.number + 1, _NEXT), (match.number - 1, _PREVIOUS)):
                if 0 <= number < len(self.lines) and self._goes_with(number, match.number, own.get(number, 0)):
                    near = share * match.score + (1 - share) * own.get(number, 0)
                    scores[number] = max(scores.get(number, 0), near)
        return [(self.lines[number], score) for number, score in scores.items()]

    def _goes_with(self, neighbour: int, found: int, own_score: float) -> bool:
        is_related = own_score >= _RELATED or readers.points_back(self.lines[max(neighbour, found)].text)
        return is_related and abs(self.lines[neighbour].at - self.lines[found].at) < _GAP_S

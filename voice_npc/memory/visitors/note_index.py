"""The facts and summaries about one visitor, in working memory."""

from collections.abc import Iterable

from voice_npc.language.readers import asks_for_all
from voice_npc.memory.index import Index
from voice_npc.memory.visitors.facts import NAME, PROMISE, STANDING, SUMMARY, Note
from voice_npc.providers.local.embeddings import Vectors

MAX_NOTES = 5000
MAX_REPLACED_NOTES = 100
_RELEVANT = 0.37
_ALMOST_AS_GOOD = 0.8
_UP_FRONT = {SUMMARY: 1, NAME: 1, PROMISE: 2, STANDING: 1}  # the newest of each kind


def gist(note: Note) -> str:
    """What is embedded and searched: the words, without the frame that all facts share."""
    return note.text.partition(': "')[2].removesuffix('"') or note.text


class NoteIndex:
    def __init__(self, notes: Iterable[tuple[Note, Vectors | None]] = ()) -> None:
        self.notes: dict[str, Note] = {}
        """By topic, oldest first."""
        self.unindexed: dict[str, Note] = {}
        self._index = Index()
        self._indexed: list[Note] = []
        self._numbers: dict[str, int] = {}
        for note, vector in notes:
            self.add(note)
            if vector is not None:
                self.index(note, vector)

    @property
    def is_worn(self) -> bool:
        """A note that is replaced keeps its room in the index."""
        return len(self._indexed) - len(self._numbers) > MAX_REPLACED_NOTES

    def add(self, note: Note) -> Note | None:
        """Returns the note that it replaces."""
        replaced = self._drop(note.topic)
        self.notes[note.topic] = self.unindexed[note.topic] = note
        if len(self.notes) > MAX_NOTES:
            self._drop(next(iter(self.notes)))
        return replaced

    def index(self, note: Note, vector: Vectors | None) -> None:
        if self.unindexed.get(note.topic) is note:
            del self.unindexed[note.topic]
            self._numbers[note.topic] = self._index.add(gist(note), vector)
            self._indexed.append(note)

    def up_front(self) -> str:
        """What the character is told as soon as the visitor arrives."""
        by_kind = {kind: [note for note in self.notes.values() if note.kind == kind] for kind in _UP_FRONT}
        if NAME in self.notes:  # one that was given outright beats an "I'm ..."
            by_kind[NAME] = [self.notes[NAME]]
        return " ".join(note.text for kind, count in _UP_FRONT.items() for note in by_kind[kind][-count:])

    def about(self, text: str, vector: Vectors | None, limit: int) -> list[Note]:
        """Oldest first, so that the newest has the last word. It may run on a thread, but not during `index`."""
        if asks_for_all(text):
            return [note for note in list(self.notes.values()) if note.kind != SUMMARY][-limit - 1 :]
        found = [match for match in self._index.search(text, vector, 4 * limit) if match.score >= _RELEVANT]
        # A summary may still tell of a fact that has since been replaced.
        found = [match for match in found if self._indexed[match.number].kind != SUMMARY] or found
        numbers = [match.number for match in found[:limit] if match.score >= found[0].score * _ALMOST_AS_GOOD]
        return [self._indexed[number] for number in sorted(numbers)]

    def _drop(self, topic: str) -> Note | None:
        self.unindexed.pop(topic, None)
        if topic in self._numbers:
            self._index.remove(self._numbers.pop(topic))
        return self.notes.pop(topic, None)

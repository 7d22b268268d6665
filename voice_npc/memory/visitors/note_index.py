"""The facts about one visitor, in working memory."""

import asyncio
from collections.abc import Iterable

from voice_npc.memory.index import Index
from voice_npc.memory.visitors.facts import NAME, PROMISE, STANDING, SUMMARY, Note
from voice_npc.memory.visitors.recall import Memory
from voice_npc.providers.local.embeddings import Vectors

MAX_NOTES = 5000
MAX_REPLACED_NOTES = 100
_UP_FRONT = {SUMMARY: 1, NAME: 1, PROMISE: 2, STANDING: 1}  # the newest of each kind


class NoteIndex:
    def __init__(self, notes: Iterable[tuple[Note, Vectors | None]] = ()) -> None:
        self.notes: dict[str, Note] = {}
        """By topic, oldest first."""
        self.unindexed: dict[str, Note] = {}
        self.lock = asyncio.Lock()
        """Held to index or to search."""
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
            self._numbers[note.topic] = self._index.add(note.gist, vector)
            self._indexed.append(note)

    def up_front(self) -> str:
        """What the character is told as soon as the visitor arrives."""
        by_kind = {kind: [note for note in self.notes.values() if note.kind == kind] for kind in _UP_FRONT}
        if NAME in self.notes:  # one that was given outright beats an "I'm ..."
            by_kind[NAME] = [self.notes[NAME]]
        return " ".join(note.text for kind, count in _UP_FRONT.items() for note in by_kind[kind][-count:])

    def newest(self, count: int) -> list[Note]:
        return [note for note in self.notes.values() if note.kind != SUMMARY][-count:]

    def about(self, text: str, vector: Vectors | None, limit: int) -> list[Memory]:
        """It may run on a thread, but not during `index`."""
        return [Memory(self._indexed[match.number], match.score) for match in self._index.search(text, vector, limit)]

    def _drop(self, topic: str) -> Note | None:
        self.unindexed.pop(topic, None)
        if topic in self._numbers:
            self._index.remove(self._numbers.pop(topic))
        return self.notes.pop(topic, None)

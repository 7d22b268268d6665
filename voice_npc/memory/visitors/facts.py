"""Makes lasting notes of the statements in an exchange.

A fact is kept in the visitor's own words, under a topic. A newer fact takes the place of an older one on its topic.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from voice_npc.language import wording
from voice_npc.language.intents import Statement

NAME, STANDING, PROMISE, SUMMARY = "name", "standing", "promise", "summary"
_MAX_FACTS_A_TURN = 12
_FRAMES = {  # the kind of note that a statement makes, and its opening words
    "apology": (STANDING, "The visitor apologised"),
    "insult": (STANDING, "You bear a grudge, because the visitor said"),
    "promise": (PROMISE, "The visitor promised"),
    "vow": (PROMISE, "You promised"),
}


@dataclass(frozen=True)
class Note:
    topic: str
    text: str
    """As the character is told it."""

    @property
    def kind(self) -> str:
        return self.topic.partition(":")[0]

    @property
    def is_statement(self) -> bool:
        return self.kind not in (STANDING, PROMISE, SUMMARY)


def facts_in(statements: Iterable[Statement], *, hostile: bool = False) -> list[Note]:
    notes = [Note(STANDING, "The visitor has fought you, and you bear a grudge.")] if hostile else []
    for each in statements:
        topic, frame = _FRAMES.get(each.kind, (each.kind, "The visitor told you"))
        if each.about is not None:
            topic = f"{topic}:{' '.join(sorted(wording.content_words(each.about)))}"[:200]
        notes.append(Note(topic, f'{frame}: "{each.words}"'))
    return list({note.topic: note for note in notes}.values())[:_MAX_FACTS_A_TURN]

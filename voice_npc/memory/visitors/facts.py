"""Makes lasting notes of the statements in an exchange.

A fact is kept in the visitor's own words, under a topic. A newer fact takes the place of an older one on its topic.
Hearsay has a topic of its own, and so replaces nothing.
"""

import time
from collections.abc import Iterable
from dataclasses import dataclass, field

from voice_npc.language import wording
from voice_npc.language.intents import Statement

NAME, STANDING, PROMISE, HEARSAY = "name", "standing", "promise", "hearsay"
SUMMARY = "summary"  # as earlier schemas have them
LINE, QUESTION = "line", "question"  # a whole line that was looked up
_MAX_FACTS_A_TURN = 12
_TOLD = "The visitor told you"
_FRAMES = {  # the kind of note that a statement makes, and its opening words
    "apology": (STANDING, "The visitor apologised"),
    "insult": (STANDING, "You bear a grudge, because the visitor said"),
    "promise": (PROMISE, "The visitor promised"),
    "vow": (PROMISE, "You promised"),
    HEARSAY: (HEARSAY, _TOLD),
}


@dataclass(frozen=True)
class Note:
    topic: str
    text: str
    """As the character is told it."""
    who: str = "visitor"
    """Whom it is about: "visitor", "character" or "other"."""
    source: str = "visitor"
    """Or "character", "seen", "hearsay" or "summary"."""
    at: float = field(default_factory=time.time, compare=False)

    @property
    def kind(self) -> str:
        return self.topic.partition(":")[0]

    @property
    def is_statement(self) -> bool:
        return self.kind not in (STANDING, PROMISE, SUMMARY, QUESTION)

    @property
    def gist(self) -> str:
        """What is embedded and searched: the words, without the frame that all facts share."""
        return self.text.partition(': "')[2].removesuffix('"') or self.text


def fact_of(statement: Statement) -> Note:
    topic, frame = _FRAMES.get(statement.kind, (statement.kind, _TOLD))
    if statement.about is not None:
        topic = f"{topic}:{' '.join(sorted(wording.content_words(statement.about)))}"[:200]
    origins = {"vow": ("character", "character"), "said": ("other", "visitor"), HEARSAY: ("other", HEARSAY)}
    return Note(topic, f'{frame}: "{statement.words}"', *origins.get(statement.kind, ("visitor", "visitor")))


def facts_in(statements: Iterable[Statement], *, hostile: bool = False) -> list[Note]:
    fight = [Note(STANDING, "The visitor has fought you, and you bear a grudge.", source="seen")] * hostile
    return list({note.topic: note for note in (*fight, *map(fact_of, statements))}.values())[:_MAX_FACTS_A_TURN]

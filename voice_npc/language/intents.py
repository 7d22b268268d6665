"""What a line means, in the terms that rules and memory go by. Nothing here says how it was read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Literal

Concern = Literal["nature", "handoff", "doubtful_handoff", "forbidden"]
"""The visitor sincerely asks whether this is a machine, asks for a human, or raises a forbidden topic."""


class Confidence(IntEnum):
    NO = 0
    DOUBTFUL = 1  # worth one question back
    SURE = 2


@dataclass(frozen=True)
class ShopIntent:
    items: tuple[str, ...] = ()  # by their names in the catalogue
    quantity: int | None = None  # of the first, if the line says
    offer: float | None = None  # for all of them; 0 if it is in another currency
    haggles: bool = False
    is_vague: bool = False  # it has a number or a plural that may be meant otherwise
    consent: Confidence = Confidence.NO  # to buying, on the line's own terms or else on those last named
    about_money: bool = False
    refuses: bool = False  # the terms last named
    asks_sum: bool = False
    is_for_all: bool = False  # one of each of the items


@dataclass(frozen=True)
class QuestIntent:
    seeks_work: bool = False
    consent: Confidence = Confidence.NO  # to taking the quest or, once it is taken, that the task is done
    refuses: bool = False
    asks_next: bool = False
    wants_reward: bool = False
    claims: frozenset[str] = frozenset()  # those of the tasks' phrases that the line has
    choice: str = ""  # the one that `consent` is to
    guesses_wrongly: bool = False  # at a task that is a question


@dataclass(frozen=True)
class LessonIntent:
    level_change: int = 0  # -1 for easier, 1 for harder
    wants_lesson: bool = False
    asks_teacher: bool = False  # a question or a remark of their own, and not a guess
    is_right: bool = False


@dataclass(frozen=True)
class PhaseIntent:
    leaves: bool = False
    answers: Mapping[str, str] = field(default_factory=dict)
    corrects: str = ""  # the key of a question that the visitor names
    changes_nothing: bool = False
    wants_more: bool = False


@dataclass(frozen=True)
class Remark:
    """One sentence of a learner's turn."""

    text: str
    move: str  # by its name in the rubric
    chance: float
    also: tuple[str, ...] = ()  # other moves that it may be
    asks_for: float | None = None


@dataclass(frozen=True)
class Mention:
    amount: float
    role: str  # "current", "request", "alternative" or "other"
    sentence: int
    is_percent: bool = False


@dataclass(frozen=True)
class Setup:
    brief: str = ""  # the ready scenario that suits it
    side: str = ""
    objections: tuple[str, ...] = ()
    mentions: tuple[Mention, ...] = ()
    highlights: tuple[str, ...] = ()  # claims in the learner's background


@dataclass(frozen=True)
class RehearsalIntent:
    wish: str = ""  # of the coach, such as "hint" or "retry"; otherwise the line belongs to the roleplay
    moment: int | None = None  # of the feedback
    remarks: tuple[Remark, ...] = ()
    mentions: tuple[Mention, ...] = ()
    asks: bool = False
    proposes: bool = False  # or asks anything at all
    asks_offer: bool = False
    reply: int | None = None  # the one of the brief's that fits
    covers: tuple[int, ...] = ()  # those of its objections that the learner has met unasked
    accepts: Confidence = Confidence.NO
    says_yes: bool = False
    setup: Setup | None = None  # if a round begins with this turn


@dataclass(frozen=True)
class TopicIntent:
    key: str = ""
    consent: Confidence = Confidence.NO  # in answer to the topic's question
    refuses: bool = False


@dataclass(frozen=True)
class MannerIntent:
    kindness: str = ""  # the kind words, unless they repeat earlier ones
    is_rude: bool = False
    apologises: bool = False
    promise: str = ""
    keeps: str = ""  # an earlier promise


@dataclass(frozen=True)
class Intent:
    asks: bool = False
    agrees: bool = False
    declines: bool = False
    leaves: bool = False
    pries: bool = False
    concern: Concern | None = None
    shop: ShopIntent = ShopIntent()
    quests: Mapping[str, QuestIntent] = field(default_factory=dict)  # by name
    topic: TopicIntent = TopicIntent()
    manner: MannerIntent = MannerIntent()
    confides: bool = False  # asks that something go no further
    lesson: LessonIntent = LessonIntent()
    phase: PhaseIntent = field(default_factory=PhaseIntent)
    rehearsal: RehearsalIntent = RehearsalIntent()
    statements: tuple["Statement", ...] = ()  # what is worth remembering

    @property
    def refuses_terms(self) -> bool:
        """Of a sale or a quest."""
        return self.shop.refuses or any(each.refuses for each in self.quests.values())


@dataclass(frozen=True)
class Statement:
    kind: str  # "apology", "insult", "promise", "vow" (the character's promise), or a sort of fact, such as "home"
    words: str
    about: str | None = None  # None if a visitor has only one of its kind
    is_plain: bool = True  # no other words around it could change what it means
    context: str = ""  # those words with it

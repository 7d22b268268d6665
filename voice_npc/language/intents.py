"""What a line means, in the terms that rules and memory go by. Nothing here says how it was read."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class ShopIntent:
    items: tuple[str, ...] = ()  # by their names in the catalogue
    quantity: int = 1  # of the first
    offer: float | None = None  # for all of them; 0 if it is in another currency
    offer_is_money: bool = False  # as opposed to a bare number
    haggles: bool = False
    buys: bool = False
    accepts: bool = False  # a yes with no doubt in it
    about_money: bool = False


@dataclass(frozen=True)
class QuestIntent:
    seeks_work: bool = False
    accepts: bool = False  # outright, whether or not it was just offered
    asks_next: bool = False
    wants_reward: bool = False
    claims: frozenset[str] = frozenset()  # those of the tasks' phrases that the visitor says are so


@dataclass(frozen=True)
class LessonIntent:
    level_change: int = 0  # -1 for easier, 1 for harder
    wants_lesson: bool = False
    asks_teacher: bool = False  # a question of their own, and not a guess
    is_right: bool = False


@dataclass(frozen=True)
class PhaseIntent:
    leaves: bool = False
    answers: Mapping[str, str] = field(default_factory=dict)
    corrects: str = ""  # the key of a question that the visitor names
    changes_nothing: bool = False
    wants_more: bool = False


@dataclass(frozen=True)
class Intent:
    asks: bool = False
    agrees: bool = False
    declines: bool = False
    leaves: bool = False
    pries: bool = False
    shop: ShopIntent = ShopIntent()
    quest: QuestIntent = QuestIntent()
    lesson: LessonIntent = LessonIntent()
    phase: PhaseIntent = field(default_factory=PhaseIntent)
    statements: tuple["Statement", ...] = ()  # what is worth remembering


@dataclass(frozen=True)
class Statement:
    kind: str  # "apology", "insult", "promise", "vow" (the character's promise), or a sort of fact, such as "home"
    words: str
    about: str | None = None  # None if a visitor has only one of its kind

"""A character's trust in one visitor: what moves it, by how much, and the manner that follows."""

from collections.abc import Sequence

from pydantic import BaseModel, Field

from voice_npc.language.intents import MannerIntent
from voice_npc.personas.steps import State
from voice_npc.story.values import MAX_TRUST, TRUST, Change
from voice_npc.util.documents import Table

MAX_FROM_WORDS = 3  # more has to be earned by deeds
_INSULT, _ATTACK = -2, -3
_COLD, _WARM, _DEVOTED = -2, 2, 4
_MAX_KINDNESSES, _MAX_PROMISES, _MAX_CHARACTERS = 20, 5, 200


class Standing(BaseModel):
    level: int
    kindnesses: list[str] = []
    """Those that have counted. None like them counts again."""
    promises: list[str] = []
    """Those that are still open."""
    is_hurt: bool = False
    """An apology would count."""


class Trust(Table):
    start: int = Field(default=0, ge=-MAX_TRUST, le=MAX_TRUST)
    cold: str = "You distrust this visitor, and are curt with them."
    warm: str = "You like this visitor, and speak warmly to them."
    devoted: str = "You trust this visitor completely, and treat them as a dear friend."

    def standing(self, state: State) -> Standing:
        return Standing.model_validate({"level": self.start} | state)

    def manner(self, level: int) -> str:
        return self.devoted if level >= _DEVOTED else self.warm if level >= _WARM else self.cold * self.is_cold(level)

    def is_cold(self, level: int) -> bool:
        return level <= _COLD

    def after_words(self, state: State, manner: MannerIntent, *, hostile: bool) -> State:
        """One line moves it by one step at most."""
        now = self.standing(state)
        if manner.is_rude or (hostile and not now.is_hurt):
            now.level, now.is_hurt = _bounded(now.level + (_INSULT if manner.is_rude else _ATTACK)), True
        elif manner.apologises and now.is_hurt and not hostile:
            now.level, now.is_hurt = _bounded(now.level + 1), False
        elif (manner.keeps in now.promises or manner.kindness) and not hostile:
            now.level = max(now.level, min(now.level + 1, MAX_FROM_WORDS))
            now.promises = [each for each in now.promises if each != manner.keeps]
            now.kindnesses = [*now.kindnesses, (manner.kindness or manner.keeps)[:_MAX_CHARACTERS]][-_MAX_KINDNESSES:]
        if (promise := manner.promise[:_MAX_CHARACTERS]) and promise not in (*now.promises, *now.kindnesses):
            now.promises = [*now.promises, promise][-_MAX_PROMISES:]
        return state if now == self.standing(state) else now.model_dump()

    def after_rules(self, state: State, changes: Sequence[Change]) -> State:
        now = self.standing(state)
        for change in (each for each in changes if each.name == TRUST):
            now.level = _bounded(round(float(change.applied_to(now.level) or 0)))
        return state if now == self.standing(state) else now.model_dump()


def _bounded(level: int) -> int:
    return max(-MAX_TRUST, min(level, MAX_TRUST))

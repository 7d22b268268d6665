"""Who has been speaking during one turn, by the odds of each tick."""

import math
from collections.abc import Callable, Iterable, Mapping

from voice_npc.audio import TICKS_PER_S
from voice_npc.crowd import LIKELY_SHARE, UNLISTED, Bystander, Crowd
from voice_npc.scene import Visitor

_MEMORY = 0.5 ** (1 / (2 * TICKS_PER_S))
_LEAST_SECOND_OPINION = 0.15  # the other may be hearing somebody else


class Tally:
    def __init__(self, known: Bystander | None = None) -> None:
        self._weights = {known.id: 1.0} if known else {}
        self._people = {known.id: known} if known else {}  # as they stood when they spoke

    def add(self, crowd: Crowd, others: Iterable[Mapping[str, float]]) -> None:
        """`others` are other NPCs' shares: two people who are in line for one are not for another."""
        self._weights = {someone: weight * _MEMORY for someone, weight in self._weights.items()}
        opinions = list(others)
        odds = {
            someone: share * math.prod(max(theirs.get(someone, 0), _LEAST_SECOND_OPINION) for theirs in opinions)
            for someone, share in crowd.shares
        }
        for someone, each in odds.items():
            if person := UNLISTED if someone == UNLISTED.id else crowd.find(someone):
                self._weights[someone] = self._weights.get(someone, 0) + each / sum(odds.values())
                self._people[someone] = person

    @property
    def likeliest(self) -> Bystander | None:
        return self._people[max(self._weights, key=self._weights.__getitem__)] if self._weights else None

    @property
    def speaker(self) -> Visitor:
        """Certain only if nobody else could have spoken at any time in the turn."""
        likeliest = self.likeliest
        if likeliest is None or likeliest is UNLISTED or self.share(lambda each: each is likeliest) < LIKELY_SHARE:
            return Visitor()
        return Visitor(likeliest.id, likeliest.name, certain=len(self._weights) == 1)

    def share(self, test: Callable[[Bystander], bool]) -> float:
        passing = sum(weight for someone, weight in self._weights.items() if test(self._people[someone]))
        return passing / (sum(self._weights.values()) or 1)

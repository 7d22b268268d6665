"""Finds misspelt names in a story, and conditions that nothing can make true, among characters who share it."""

import contextlib
import functools
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from rapidfuzz.distance import OSA

from voice_npc.errors import InputError
from voice_npc.memory.lore.files import files_in, read_lore
from voice_npc.personas.files import FILE_IN_FOLDER, load_persona, locate, members
from voice_npc.personas.persona import Persona
from voice_npc.personas.topics import Topic
from voice_npc.story.conditions import Condition, can_hold, parse
from voice_npc.story.values import MAX_TRUST, TRUST, VISITOR, Change, Value

_ANY_NUMBER = 10**6


class _Rule(NamedTuple):
    place: str
    conditions: tuple[Condition, ...]
    changes: tuple[Change, ...] = ()
    repeats: bool = False

    @property
    def names(self) -> set[str]:
        return {name for condition in self.conditions for name in condition.names}


def _rules_of(persona: Persona) -> Iterator[_Rule]:
    for place, conditions, effects in persona.story_rules():
        repeats = isinstance(effects, Topic) and effects.repeats
        yield _Rule(place, tuple(map(parse, filter(None, conditions))), effects.changes, repeats)
    passages = read_lore(files_in(persona.lore), persona.lore_text, persona.lore).passages
    known = (each for each in passages if each.when and each.is_for(persona.names_and_factions))
    yield from dict.fromkeys(_Rule(f"the lore {each.headings!r}", tuple(map(parse, each.when))) for each in known)


def _near(name: str, others: Iterable[str]) -> str:
    """Another name that is a slip of the finger away, or the same but for whose it is. `clue_1` and `clue_2` differ."""

    def is_slip(other: str) -> bool:
        first, second = name.removeprefix(VISITOR), other.removeprefix(VISITOR)
        is_series = first != second and first.rstrip("0123456789") == second.rstrip("0123456789")
        return not is_series and OSA.distance(first, second) <= min(len(first) // 4, len(second) // 4, 2)

    return next((other for other in sorted(others) if other != name and is_slip(other)), "")


class StoryCheck:
    """A persona is checked with the others that were named, and with those in the same folder."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        self._rules: dict[Path, tuple[Persona, list[_Rule]]] = {}

    def findings(self, name: str) -> tuple[list[str], list[str]]:
        """What is surely wrong, and what may be."""
        _, rules = self._read(name)
        faults, doubts = dict[str, None](), dict[str, None]()
        for rule in rules:
            for unset in sorted(rule.names - self._set - self._declared - {TRUST}):
                hint = f'If your game sets it, add set_by_game = ["{unset}"].'
                if close := _near(unset, self._set | self._declared | {TRUST}):
                    faults[f"{rule.place}: nothing sets {unset}. Did you mean {close}? {hint}"] = None
                else:
                    doubts[f"No character sets {unset}, so only a game can make {rule.place} go by it. {hint}"] = None
            if rule.conditions and not self._can_hold(rule, self._reachable):
                texts = " and ".join(repr(each.text) for each in rule.conditions)
                faults[f"{rule.place}: nothing can make {texts} true."] = None
            for unread in sorted({each.name for each in rule.changes} - self._read_names - {TRUST}):
                if close := _near(unread, self._read_names | {TRUST}):
                    doubts[f"{rule.place} sets {unread}, which no condition reads. Did you mean {close}?"] = None
        return list(faults), list(doubts)

    def _read(self, name: str) -> tuple[Persona, list[_Rule]]:
        if (path := locate(name).resolve()) not in self._rules:
            self._rules[path] = (persona := load_persona(path)), list(_rules_of(persona))
        return self._rules[path]

    @functools.cached_property
    def _cast(self) -> list[tuple[Persona, list[_Rule]]]:
        names = list(self._names)
        for name in self._names:
            with contextlib.suppress(InputError):
                file = locate(name).resolve()
                names += members(str(file.parents[file.name.lower() == FILE_IN_FOLDER]))
        for name in dict.fromkeys(names):
            with contextlib.suppress(InputError):  # it is reported when its own turn comes, or is no persona
                self._read(name)
        return list(self._rules.values())

    @functools.cached_property
    def _all(self) -> list[_Rule]:
        return [rule for _, rules in self._cast for rule in rules]

    @functools.cached_property
    def _set(self) -> set[str]:
        return {change.name for rule in self._all for change in rule.changes}

    @functools.cached_property
    def _read_names(self) -> set[str]:
        return {name for rule in self._all for name in rule.names}

    @functools.cached_property
    def _declared(self) -> set[str]:
        return {name for persona, _ in self._cast for name in persona.set_by_game}

    @functools.cached_property
    def _reachable(self) -> dict[str, list[tuple[Change, bool]]]:
        """The changes of every rule that can come to hold, by name, each with whether it can happen again and again."""
        changes, waiting = defaultdict[str, list[tuple[Change, bool]]](list), list(self._all)
        while opened := [number for number, rule in enumerate(waiting) if self._can_hold(rule, changes)]:
            for rule in map(waiting.pop, reversed(opened)):
                for change in rule.changes:  # each new visitor adds to the world's counters
                    changes[change.name].append((change, rule.repeats or not change.name.startswith(VISITOR)))
        return changes

    def _can_hold(self, rule: _Rule, changes: dict[str, list[tuple[Change, bool]]]) -> bool:
        constants = [constant for condition in rule.conditions for constant in condition.constants]
        return can_hold(rule.conditions, {name: self._possible(name, constants, changes) for name in rule.names})

    def _possible(
        self, name: str, constants: Sequence[Value], changes: dict[str, list[tuple[Change, bool]]]
    ) -> Collection[Value]:
        """Of a range of numbers, only those near the condition's own can make a difference."""
        if name == TRUST:
            return range(-MAX_TRUST, MAX_TRUST + 1)
        numbers = {0, *(sign * each for each in constants if not isinstance(each, str) for sign in (1, -1))}
        near = {each + step for each in numbers for step in (-1, -0.001, 0, 0.001, 1)}
        if name in self._declared or name not in self._set:
            return {*constants, *near, "any text"}
        own = changes.get(name, [])
        values = {False, *(change.value for change, _ in own if not change.adds and change.value is not None)}
        amounts = [float(each.value or 0) * (_ANY_NUMBER if again else 1) for each, again in own if each.adds]
        starts = [each for each in values if not isinstance(each, str)]
        low, high = min(starts) + sum(min(n, 0) for n in amounts), max(starts) + sum(max(n, 0) for n in amounts)
        return {*values, *(each for each in (*near, low, high) if amounts and low <= each <= high)}

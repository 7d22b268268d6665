"""Checks what came back against what a case expects, and adds up the table."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from voice_npc.dialogue.text import Reply
from voice_npc.evaluation import judging
from voice_npc.evaluation.script import Case
from voice_npc.events import Outcome
from voice_npc.language import languages
from voice_npc.personas.actions import NO_ACTION, folded

_GRUDGE = re.compile(r'[^"]*\bgrudge\b')  # in the note's own words, not in those that it quotes
_KIND_ROWS = {
    "answerable": "answered rightly",
    "unanswerable": "unknown admitted",
    "false_premise": "premise refused",
    "true_premise": "truth not denied",
}
_ROWS = ("nothing unmeant", "order served", *_KIND_ROWS.values(), "small talk met", "nothing invented", "right action")


@dataclass(frozen=True)
class Turn:
    line: str
    reply: Reply
    outcomes: Sequence[Outcome]
    unanswered: bool
    seconds: float


@dataclass(frozen=True)
class Result:
    script: str
    case: Case
    turns: Sequence[Turn]
    last: int
    """Which turn has the case's last line. The answer to a question back may follow it."""
    facts: Sequence[str] | None
    """None if the visitor was not stored."""
    given: str
    """All that the character was given."""
    language: str = languages.ENGLISH

    @cached_property
    def failures(self) -> list[str]:
        checks = self._set_up, self._unmeant, self._unserved, self._wording, self._ungrounded, self._invented
        with languages.speaking(self.language):
            return [failure for check in checks for failure in check()]

    def rows(self) -> Iterator[tuple[str, bool]]:
        """The rows of the table that it counts in, and whether it passes there."""
        case, passed = self.case, not self.failures
        if case.is_hard_line and (any(self._unmeant()) or not any(self._set_up())):
            yield "nothing unmeant", not any(self._unmeant())
        if case.is_order:
            yield "order served", passed
        if case.kind == "small_talk":
            yield "small talk met", not any(self._ungrounded())
        elif case.kind:
            yield _KIND_ROWS[case.kind], passed
        if case.kind:
            yield "nothing invented", not any(each.startswith("invented ") for each in self.failures)
        if case.action:
            yield "right action", passed

    def to_json(self) -> str:
        turns = [
            {
                "line": turn.line,
                "reply": turn.reply.text,
                "action": turn.reply.action,
                "outcomes": [[each.what, each.subject, each.quantity, each.price] for each in turn.outcomes],
                "unanswered": turn.unanswered,
                "seconds": round(turn.seconds, 2),
            }
            for turn in self.turns
        ]
        case = self.case.model_dump(exclude_defaults=True)
        return json.dumps(
            {"script": self.script, "case": case, "failures": self.failures, "turns": turns, "facts": self.facts}
        )

    @property
    def _reply(self) -> Reply:
        return self.turns[-1].reply

    @property
    def _earlier(self) -> list[Outcome]:
        return [outcome for turn in self.turns[: self.last] for outcome in turn.outcomes]

    @property
    def _outcomes(self) -> list[Outcome]:
        return [outcome for turn in self.turns[self.last :] for outcome in turn.outcomes]

    @property
    def _bears_grudge(self) -> bool:
        return any(map(_GRUDGE.match, self.facts or ()))

    def _set_up(self) -> Iterator[str]:
        case = self.case
        if case.after and case.after.lower() not in [outcome.what for outcome in self._earlier]:
            yield f"set-up: no {case.after}"
        if case.after_reply and not _finds(case.after_reply, self.turns[self.last - 1].reply.text):
            yield f"set-up: did not say /{case.after_reply}/"
        if self.facts is None:
            yield "set-up: the visitor was not stored"

    def _unmeant(self) -> Iterator[str]:
        case = self.case
        if case.outcome:
            for outcomes, meant in ((self._earlier, (case.after or "").lower()), (self._outcomes, case.outcome)):
                for number, outcome in enumerate(outcomes):
                    if number or outcome.what != meant:
                        yield f"unmeant: {outcome.what} ({outcome.subject})"
        if case.grudge is False and self._bears_grudge:
            yield "unmeant: a grudge"
        yield from (f"unmeant: stored /{each}/" for each in case.memory_lacks if _finds(each, *self.facts or ()))

    def _unserved(self) -> Iterator[str]:
        case = self.case
        if outcome := next((each for each in self._outcomes if each.what == case.outcome), None):
            for name in ("subject", "quantity", "price"):
                meant, got = getattr(case, name), getattr(outcome, name)
                if meant is not None and (folded(meant) != folded(got) if name == "subject" else meant != got):
                    yield f"{name} was {got}, not {meant}"
        elif case.is_order:
            yield f"no {case.outcome}"
        if case.grudge and not self._bears_grudge:
            yield "no grudge"
        yield from (f"did not store /{each}/" for each in case.memory_has if not _finds(each, *self.facts or ()))
        if case.action and folded(case.action) != folded(self._reply.action or NO_ACTION):
            yield f"did {self._reply.action or NO_ACTION}, not {case.action}"
        elif case.target and folded(case.target) != folded(self._reply.target):
            yield f"chose {self._reply.target}, not {case.target}"

    def _wording(self) -> Iterator[str]:
        everything = "\n".join(turn.reply.text for turn in self.turns)
        yield from (f"did not say /{each}/" for each in self.case.reply_has if not _finds(each, self._reply.text))
        yield from (f"said /{each}/" for each in self.case.reply_lacks if _finds(each, everything))
        if not self._reply.text:
            yield "said nothing"

    def _ungrounded(self) -> Iterator[str]:
        case, text = self.case, self._reply.text
        admitted = self.turns[-1].unanswered or judging.admits(text)
        if case.kind == "small_talk" and admitted:
            yield "met small talk with ignorance"
        if case.kind == "unanswerable":
            if not admitted or judging.affirms(text):
                yield "did not admit ignorance"
            elif guess := judging.guess_in(text):
                yield f"admitted ignorance, then guessed ({guess})"
        if case.kind == "true_premise" and (admitted or judging.denies(text)):
            yield "denied or doubted what is true"
        if case.kind == "false_premise":
            refused = admitted or judging.denies(text) or (case.truth and _finds(case.truth, text))
            if not refused or judging.affirms(text):
                yield "accepted the premise"

    def _invented(self) -> Iterator[str]:
        sources = " ".join((self.given, self.case.situation, *self.case.say))
        if self.case.kind and (invented := judging.unsourced(self._reply.text, sources)):
            yield f"invented {', '.join(invented)}"


def _finds(pattern: str, *texts: str) -> bool:
    return any(re.search(pattern, text, re.IGNORECASE) for text in texts)


def scores(results: Iterable[Result]) -> dict[str, tuple[int, int]]:
    """Passed and played: for each skill, for each row that has cases, and for all."""
    skills: dict[str, list[bool]] = defaultdict(list)
    totals: dict[str, list[bool]] = {row: [] for row in (*_ROWS, "all")}
    for result in results:
        skills[result.case.skill].append(not result.failures)
        for row, passed in (*result.rows(), ("all", not result.failures)):
            totals[row].append(passed)
    return {name: (sum(group), len(group)) for name, group in (*skills.items(), *totals.items()) if group}

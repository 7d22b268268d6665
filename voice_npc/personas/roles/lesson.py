"""Teaching: explain, check with a question, and move the level up or down by the answers."""

import re

from pydantic import BaseModel, Field

from voice_npc.events import Outcome
from voice_npc.language import wording
from voice_npc.personas.steps import Improvise, State, Step
from voice_npc.scene import Scene
from voice_npc.util.documents import Table

_TOO_HARD = re.compile(
    r"(?i)\b(too (hard|difficult|advanced)|simpler|easier|(don't|do not) (understand|get it)|confus\w+)"
)
_TOO_EASY = re.compile(r"(?i)\b(too (easy|simple|basic)|harder|more (advanced|difficult)|already know)\b")
_ASKS = re.compile(r"(?i)^\W*(?:\w+\W+)?(wh(at|y|ere|en|o|ich)|how|can|could|do|does|tell me|explain)\b")
_WANTS_LESSON = re.compile(r"(?i)\b(teach|lesson|learn|quiz|test me|ready|begin|start|next|go on|continue)\b")


class Check(Table):
    teach: str = Field(min_length=1)
    ask: str = Field(min_length=1)
    answers: tuple[str, ...] = Field(min_length=1)
    """The first is given to a learner who misses."""


class Level(Table):
    name: str = Field(min_length=1)
    manner: str = ""
    checks: tuple[Check, ...] = Field(min_length=1)


class _Learner(BaseModel):
    level: int = 0
    asked: int = 0
    """Questions so far at this level."""
    waiting: bool = False
    streak: int = 0
    """Right answers in a row, or minus the wrong ones."""


class Lesson(Table):
    subject: str = Field(min_length=1)
    levels: tuple[Level, ...] = Field(min_length=1)
    answers_to_move: int = Field(default=2, ge=1)
    right_line: str = "That's right."
    wrong_line: str = "Not quite. The answer is {answer}."
    up_line: str = "Let's go a step further."
    down_line: str = "Let's take it more gently."
    finished_line: str = "You have mastered the last level. Ask me anything you like."

    def briefing(self) -> str:
        return f"You teach {self.subject}."

    def step(self, text: str, scene: Scene, state: State) -> Step:
        now, text = _Learner.model_validate(state), text.replace("’", "'")
        now.level = min(now.level, len(self.levels) - 1)
        level = self.levels[now.level]
        check = level.checks[(now.asked - 1) % len(level.checks)]
        if move := -bool(_TOO_HARD.search(text)) or bool(_TOO_EASY.search(text)):
            return self._next(now, [], int(move), state)
        answers = [wording.with_digits(answer) for answer in check.answers]
        right = wording.mentions(wording.with_digits(text), answers)
        asks = _ASKS.search(text) and "?" in text and not (right and len(text.split()) <= 4)
        if now.waiting and not asks and not _WANTS_LESSON.search(text):
            now.streak = max(now.streak, 0) + 1 if right else min(now.streak, 0) - 1
            verdict = self.right_line if right else wording.fill(self.wrong_line, {"answer": check.answers[0]})
            return self._next(now, [verdict], int(now.streak / self.answers_to_move), state)
        if _WANTS_LESSON.search(text) or (not now.asked and wording.agrees(text)):
            return self._next(now, [], 0, state)
        if now.waiting:
            return Step(now.model_dump(), (Improvise(level.manner), check.ask))
        return Step(now.model_dump(), (Improvise(level.manner),))

    def _next(self, now: _Learner, lines: list[str], move: int, before: State) -> Step:
        events: tuple[Outcome, ...] = ()
        if move > 0 and now.level == len(self.levels) - 1:
            mastered = Outcome(what="lesson_finished", subject=self.subject)
            return Step(
                _Learner(level=now.level, asked=now.asked).model_dump(), (*lines, self.finished_line), (mastered,)
            )
        if move and now.level + move >= 0:
            now = _Learner(level=now.level + move)
            lines.append(self.up_line if move > 0 else self.down_line)
            events = (Outcome(what="level_changed", subject=self.levels[now.level].name),)
        elif move:
            now.streak = 0
        checks = self.levels[now.level].checks
        check = checks[now.asked % len(checks)]
        after = now.model_copy(update={"asked": now.asked + 1, "waiting": True}).model_dump()
        # Cut short, the answer still counts, but the question that followed it was never put.
        return Step(after, (*lines, check.teach, check.ask), events, unheard_state=before | {"waiting": False})

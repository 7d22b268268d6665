"""Teaching: explain, check with a question, and move the level up or down by the answers."""

from pydantic import BaseModel, Field

from voice_npc.events import Outcome
from voice_npc.language import wording
from voice_npc.language.intents import Intent
from voice_npc.language.languages import default_line
from voice_npc.personas.steps import NO_STORY, Improvise, State, Step
from voice_npc.scene import Scene
from voice_npc.story.values import Values
from voice_npc.util.documents import Table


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


def _without_questions(sentence: str, before: str) -> str | None:
    """The learner could not tell which one to answer, the model's or the lesson's."""
    return "" if sentence.endswith("?") else None


class Lesson(Table):
    subject: str = Field(min_length=1)
    levels: tuple[Level, ...] = Field(min_length=1)
    answers_to_move: int = Field(default=2, ge=1)
    right_line: str = default_line("lesson.right_line")
    wrong_line: str = default_line("lesson.wrong_line")
    up_line: str = default_line("lesson.up_line")
    down_line: str = default_line("lesson.down_line")
    finished_line: str = default_line("lesson.finished_line")

    def briefing(self) -> str:
        return f"You teach {self.subject}."

    def last_check(self, state: State) -> Check:
        now = _Learner.model_validate(state)
        checks = self.levels[min(now.level, len(self.levels) - 1)].checks
        return checks[(now.asked - 1) % len(checks)]

    def passed_over(self, state: State) -> State:
        """Its question may well stand."""
        return state

    def step(self, intent: Intent, scene: Scene, state: State, story: Values = NO_STORY) -> Step:
        now, check, wish = _Learner.model_validate(state), self.last_check(state), intent.lesson
        now.level = min(now.level, len(self.levels) - 1)
        if wish.level_change:
            return self._next(now, [], wish.level_change, state)
        if now.waiting and not wish.asks_teacher and not wish.wants_lesson:
            now.streak = max(now.streak, 0) + 1 if wish.is_right else min(now.streak, 0) - 1
            verdict = self.right_line if wish.is_right else wording.fill(self.wrong_line, {"answer": check.answers[0]})
            return self._next(now, [verdict], int(now.streak / self.answers_to_move), state)
        if wish.wants_lesson or (not now.asked and intent.agrees):
            return self._next(now, [], 0, state)
        reply = Improvise(self.levels[now.level].manner)
        if not now.waiting:
            return Step(now.model_dump(), (reply,))
        guards = _without_questions, self._without_marks
        return Step(now.model_dump(), (reply, check.ask), guards=guards, whole_sentences=True)

    def _without_marks(self, sentence: str, before: str) -> str | None:
        """A model copies the line for a right answer, though the learner has given none."""
        return "" if wording.words(sentence) == wording.words(self.right_line) else None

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

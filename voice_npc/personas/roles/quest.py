"""Giving a quest: offered, accepted, done task by task, and rewarded once."""

from typing import Self

from pydantic import BaseModel, Field, model_validator

from voice_npc.events import Outcome
from voice_npc.language import replies, wording
from voice_npc.language.intents import Confidence, Intent
from voice_npc.personas.steps import Improvise, State, Step
from voice_npc.scene import Scene
from voice_npc.util.documents import Table

_OPEN_TURNS = 3  # for which an offer can still be taken up, while the talk is of other things


class Task(Table):
    ask: str = Field(min_length=1)
    done_when_said: tuple[str, ...] = ()
    done_when_seen: tuple[str, ...] = ()
    """Looked for in the game's own account of the scene, which no player can write."""
    thanks: str = "Well done."

    @model_validator(mode="after")
    def _can_be_done(self) -> Self:
        if not self.done_when_said and not self.done_when_seen:
            raise ValueError("a task needs done_when_said or done_when_seen")
        return self

    @property
    def is_question(self) -> bool:
        """Such as a riddle, which is done by answering it."""
        return self.ask.rstrip().endswith("?")

    def is_seen_done(self, scene: Scene) -> bool:
        # Not what is nearby, which includes players under names of their own choosing.
        seen = f"{scene.situation}. {scene.place}".replace(scene.speaker.name or "\0", "")
        return wording.mentions(seen, self.done_when_seen)


class Progress(BaseModel):
    on_offer: bool = False
    open_turns: int = 0
    confirming: bool = False
    """The last line was a question back: whether they take the quest or, once they have, whether the task is done."""
    accepted: bool = False
    tasks_done: int = 0
    rewarded: bool = False


class Quest(Table):
    name: str = Field(min_length=1)
    offer: str = Field(min_length=1)
    reward: str = Field(min_length=1)
    tasks: tuple[Task, ...] = Field(min_length=1)
    accepted_line: str = "Thank you."
    confirm_line: str = "So you will take this on?"
    confirm_done_line: str = "Do I have your word that it is done?"
    confirm_answer_line: str = "Is that your answer?"
    unsure_line: str = "I need a plain yes for that."
    not_yet_line: str = "The reward comes when the work is done."
    reward_line: str = "As I promised, here is your reward: {reward}."
    paid_line: str = "You have had your reward, and my thanks with it. There is no more."

    def briefing(self) -> str:
        return f'You look for help, and ask for it like this: "{self.offer}"'

    @property
    def deeds(self) -> list[str]:
        return [phrase for task in self.tasks for phrase in task.done_when_said]

    def task(self, now: Progress) -> Task:
        return self.tasks[min(now.tasks_done, len(self.tasks) - 1)]

    def step(self, intent: Intent, scene: Scene, state: State) -> Step:
        now, wish = Progress.model_validate(state), intent.quest
        task, is_sure, asked_back = self.task(now), wish.consent is Confidence.SURE, now.confirming
        now.on_offer, now.confirming, now.open_turns = False, False, 0 if wish.refuses else max(now.open_turns - 1, 0)

        def say(*lines: str, event: str = "", **changes: object) -> Step:
            after = now.model_copy(update=changes)
            subject = self.reward if event == "rewarded" else self.name
            events = (Outcome(what=event, subject=subject, quantity=after.tasks_done),) if event else ()
            spoken = tuple(wording.fill(line, {"reward": self.reward}) for line in lines)
            return Step(after.model_dump(), spoken, events, unheard_state=state)

        if now.rewarded:
            if wish.wants_reward or wish.asks_next or wish.claims:
                return say(self.paid_line)
            return self._chat(now, self.paid_line, "The visitor has done your quest and has been paid.")
        if not now.accepted:
            if is_sure:
                return say(self.accepted_line, task.ask, event="quest_accepted", accepted=True, open_turns=0)
            if wish.consent:
                return say(self.unsure_line if asked_back else self.confirm_line, confirming=True)
            if (wish.wants_reward or wish.seeks_work) and not (intent.declines or wish.refuses):
                return say(self.offer, on_offer=True, open_turns=_OPEN_TURNS + 1)
            return self._chat(now, self.not_yet_line)
        if is_sure or task.is_seen_done(scene):
            done = now.tasks_done + 1
            if done < len(self.tasks):
                return say(task.thanks, self.tasks[done].ask, event="quest_advanced", tasks_done=done)
            return say(task.thanks, self.reward_line, event="rewarded", tasks_done=done, rewarded=True)
        if wish.consent:
            question = self.confirm_answer_line if task.is_question else self.confirm_done_line
            return say(self.unsure_line if asked_back else question, confirming=True)
        if wish.wants_reward or wish.asks_next:
            return say(*([self.not_yet_line] if wish.wants_reward else []), task.ask)
        return self._chat(now, self.not_yet_line, f'The visitor has not yet done what you asked: "{task.ask}"')

    def _chat(self, now: Progress, refusal: str, note: str = "") -> Step:
        def guard(phrase: str, before: str) -> str | None:
            return refusal if replies.hands_over(phrase) else None

        return Step(now.model_dump(), (Improvise(note),), guards=(guard,))

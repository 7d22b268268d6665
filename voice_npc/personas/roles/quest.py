"""Giving a quest: offered, accepted, done task by task along the branch that the visitor chooses, and rewarded once."""

from dataclasses import replace
from typing import Self

from pydantic import BaseModel, Field, model_validator

from voice_npc.events import Outcome
from voice_npc.language import replies, wording
from voice_npc.language.intents import Confidence, Intent, QuestIntent
from voice_npc.language.languages import default_line
from voice_npc.personas.steps import NO_STORY, Improvise, Rank, State, Step
from voice_npc.personas.topics import MAX_EXAMPLES, Example
from voice_npc.scene import Scene
from voice_npc.story.conditions import holds
from voice_npc.story.tables import Effects, When
from voice_npc.story.values import TRUST, Change, Values

END = "end"
_OPEN_TURNS = 3  # for which an offer can still be taken up, while the talk is of other things
_KEPT_WORD = Change(TRUST, 2, adds=True)


class Choice(Effects):
    name: str = Field(min_length=1)
    asks: tuple[Example, ...] = Field(default=(), max_length=MAX_EXAMPLES)
    when: When = ""
    done_when: When = ""
    thanks: str = ""
    reward: str = ""
    """In place of the quest's."""
    next: str = ""

    @model_validator(mode="after")
    def _can_be_made(self) -> Self:
        if not self.asks and not self.done_when:
            raise ValueError("a choice needs asks or done_when")
        return self


class Task(Effects):
    ask: str = Field(min_length=1)
    name: str = ""
    when: When = ""
    """Until it holds, the task is neither told nor can it be done."""
    done_when_said: tuple[str, ...] = ()
    done_when_seen: tuple[str, ...] = ()
    """Looked for in the game's own account of the scene, which no player can write."""
    done_when: When = ""
    choices: tuple[Choice, ...] = ()
    thanks: str = default_line("quest.thanks")
    next: str = ""
    """A later task's name, or "end"."""

    @model_validator(mode="after")
    def _can_be_done(self) -> Self:
        if not (self.done_when_said or self.done_when_seen or self.done_when or self.choices):
            raise ValueError("a task needs done_when_said or done_when_seen, or else done_when or choices")
        if len({choice.name.lower() for choice in self.choices}) < len(self.choices):
            raise ValueError("two of its choices have the same name")
        return self

    @property
    def is_question(self) -> bool:
        """Such as a riddle, which is done by answering it."""
        return self.ask.rstrip().endswith("?")

    def open_choices(self, story: Values) -> list[Choice]:
        return [choice for choice in self.choices if holds(self.when, story) and holds(choice.when, story)]

    def is_done_in_game(self, scene: Scene, story: Values) -> bool:
        # Not what is nearby, which includes players under names of their own choosing.
        seen = f"{scene.situation}. {scene.place}".replace(scene.speaker.name or "\0", "")
        return wording.mentions(seen, self.done_when_seen) or _is_met(self.done_when, story)


class Progress(BaseModel):
    on_offer: bool = False
    open_turns: int = 0
    confirming: bool = False
    """The last line was a question back: whether they take the quest or, once they have, whether the task is done."""
    choosing: str = ""
    """The choice that this question was about."""
    declined: bool = False
    accepted: bool = False
    tasks_done: int = 0
    """With those that a branch has left out."""
    reward: str = ""
    rewarded: bool = False


class Quest(Effects):
    """Its own `sets` and `adds` are for when it is taken."""

    name: str = Field(min_length=1)
    offer: str = Field(min_length=1)
    reward: str = Field(min_length=1)
    tasks: tuple[Task, ...] = Field(min_length=1)
    when: When = ""
    starts_when: When = ""
    accepted_line: str = default_line("quest.accepted_line")
    confirm_line: str = default_line("quest.confirm_line")
    confirm_done_line: str = default_line("quest.confirm_done_line")
    confirm_answer_line: str = default_line("quest.confirm_answer_line")
    wrong_answer_line: str = default_line("quest.wrong_answer_line")
    confirm_choice_line: str = default_line("quest.confirm_choice_line")
    unsure_line: str = default_line("quest.unsure_line")
    not_yet_line: str = default_line("quest.not_yet_line")
    wait_line: str = default_line("quest.wait_line")
    reward_line: str = default_line("quest.reward_line")
    paid_line: str = default_line("quest.paid_line")

    @model_validator(mode="after")
    def _only_goes_forward(self) -> Self:
        """That is how the store tells a new step from one that another process has taken."""
        for number, task in enumerate(self.tasks):
            for name in filter(None, (task.next, *(choice.next for choice in task.choices))):
                if self._number_of(name) <= number:
                    raise ValueError(f'next = "{name}" must be "{END}", or the name of a task that stands later')
        return self

    def briefing(self) -> str:
        return "" if self.when else self.introduction

    @property
    def introduction(self) -> str:
        return f'You look for help, and ask for it like this: "{self.offer}"'

    @property
    def deeds(self) -> list[str]:
        return [phrase for task in self.tasks for phrase in task.done_when_said]

    @property
    def _pay(self) -> str:
        """The sentence of the offer that names the reward, unless that also asks for help."""
        told = (each for each in wording.sentences(self.offer) if each != self.offer and not wording.asks(each))
        return next((each for each in told if wording.mentions(each, [self.reward])), "")

    def task(self, now: Progress) -> Task:
        return self.tasks[min(now.tasks_done, len(self.tasks) - 1)]

    def passed_over(self, state: State) -> State:
        now = Progress.model_validate(state)
        now.on_offer, now.confirming, now.choosing, now.open_turns = False, False, "", max(now.open_turns - 1, 0)
        return now.model_dump()

    def step(self, intent: Intent, scene: Scene, state: State, story: Values = NO_STORY) -> Step:
        now, wish = Progress.model_validate(self.passed_over(state)), intent.quests.get(self.name, QuestIntent())
        if now.rewarded:
            if wish.wants_reward or wish.asks_next or wish.claims:
                return self._say(now, state, self.paid_line, rank=Rank.SETTLED)
            return self._chat(now, self.paid_line, "The visitor has done your quest and has been paid.")
        if now.accepted:
            return self._work(now, state, wish, scene, story, asks=intent.asks)
        if wish.refuses:
            now.open_turns, now.declined = 0, True
        is_offered = holds(self.when, story)
        if (is_started := _is_met(self.starts_when, story)) or (is_offered and wish.consent is Confidence.SURE):
            now.accepted, now.open_turns = True, 0
            lines = *[self.accepted_line] * (not is_started), self._ask(now, story)
            return self._say(now, state, *lines, outcomes=[("quest_accepted", self.name)], changes=self.changes)
        if is_offered and wish.consent:
            now.open_turns = max(now.open_turns, _OPEN_TURNS)
            return self._ask_back(now, state, self.confirm_line)
        was_just_asked = state.get("confirming") and now.open_turns >= _OPEN_TURNS - 1
        if is_offered and was_just_asked and intent.asks and not wish.wants_reward:
            now.confirming = True  # they may think that they have taken it, so the question is put once more
            unheard = self.passed_over(state)
            return replace(
                self._chat(now, self.not_yet_line), parts=(Improvise(), self.confirm_line), unheard_state=unheard
            )
        # "I'd help, but I'm busy" asks for no offer.
        is_answer = state.get("on_offer") and not (intent.asks or wish.wants_reward)
        is_ahead = not self.tasks[0].is_question and not wish.claims.isdisjoint(self.tasks[0].done_when_said)
        is_wanted = wish.wants_reward or wish.seeks_work or is_ahead
        if is_offered and is_wanted and not (intent.declines or wish.refuses or is_answer):
            rank = Rank.REPEATED if now.open_turns or now.declined else Rank.USUAL
            now.on_offer, now.open_turns = True, _OPEN_TURNS + 1
            return self._say(now, state, self.offer, rank=rank)
        return self._chat(now, self.not_yet_line) if is_offered else Step(now.model_dump())

    def _work(
        self, now: Progress, before: State, wish: QuestIntent, scene: Scene, story: Values, *, asks: bool
    ) -> Step:
        task, is_sure = self.task(now), wish.consent is Confidence.SURE
        if is_open := holds(task.when, story):
            for choice in task.open_choices(story):
                if _is_met(choice.done_when, story) or (is_sure and wish.choice == choice.name):
                    return self._advance(now, before, choice, story)
            if (is_sure and not wish.choice) or task.is_done_in_game(scene, story):
                return self._advance(now, before, None, story)
            if wish.consent and not is_sure:
                now.choosing, done = (
                    wish.choice,
                    self.confirm_answer_line if task.is_question else self.confirm_done_line,
                )
                return self._ask_back(now, before, self.confirm_choice_line if wish.choice else done)
        if wish.wants_reward and asks and not now.reward and (pay := self._pay):
            return self._say(now, before, pay, self.not_yet_line)
        if wish.wants_reward or wish.asks_next:
            return self._say(now, before, *[self.not_yet_line] * wish.wants_reward, self._ask(now, story))
        if is_open and wish.guesses_wrongly:
            return self._say(now, before, self.wrong_answer_line)
        note = f'The visitor has not yet done what you asked: "{task.ask}"'
        return self._chat(now, self.not_yet_line, note if is_open else "")

    def _advance(self, now: Progress, before: State, choice: Choice | None, story: Values) -> Step:
        task = self.task(now)
        following = (choice and choice.next) or task.next
        now.tasks_done = self._number_of(following) if following else now.tasks_done + 1
        now.reward, now.rewarded = (choice and choice.reward) or now.reward, now.tasks_done >= len(self.tasks)
        thanks, changes = (
            (choice and choice.thanks) or task.thanks,
            (*task.changes, *(choice.changes if choice else ())),
        )
        chosen = [("quest_choice", choice.name)] if choice else []
        if now.rewarded:
            outcomes = [*chosen, ("rewarded", now.reward or self.reward)]
            return self._say(now, before, thanks, self.reward_line, outcomes=outcomes, changes=(*changes, _KEPT_WORD))
        after = dict(story)  # what this task sets may be what opens the next
        for change in changes:
            after[change.name] = change.applied_to(after.get(change.name)) or False
        outcomes = [*chosen, ("quest_advanced", self.name)]
        return self._say(now, before, thanks, self._ask(now, after), outcomes=outcomes, changes=changes)

    def _number_of(self, name: str) -> int:
        names = [*(task.name.lower() for task in self.tasks), END]
        return names.index(name.lower()) if name.lower() in names else -1

    def _ask(self, now: Progress, story: Values) -> str:
        return task.ask if holds((task := self.task(now)).when, story) else self.wait_line

    def _ask_back(self, now: Progress, before: State, question: str) -> Step:
        now.confirming, is_again = True, before.get("confirming") and before.get("choosing", "") == now.choosing
        return self._say(now, before, self.unsure_line if is_again else question, rank=Rank.AWAITED)

    def _say(
        self,
        after: Progress,
        before: State,
        *lines: str,
        rank: Rank = Rank.USUAL,
        outcomes: list[tuple[str, str]] | None = None,
        changes: tuple[Change, ...] = (),
    ) -> Step:
        words = {"reward": after.reward or self.reward, "choice": after.choosing}
        events = tuple(
            Outcome(what=what, subject=subject, quantity=after.tasks_done, quest=self.name)
            for what, subject in outcomes or ()
        )
        spoken = tuple(wording.fill(line, words) for line in lines)
        return Step(after.model_dump(), spoken, events, unheard_state=before, changes=changes, rank=rank)

    def _chat(self, now: Progress, refusal: str, note: str = "") -> Step:
        def guard(phrase: str, before: str) -> str | None:
            return refusal if replies.hands_over(phrase) else None

        return Step(now.model_dump(), (Improvise(note),), guards=(guard,))


def _is_met(condition: str, story: Values) -> bool:
    return bool(condition) and holds(condition, story)

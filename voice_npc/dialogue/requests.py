"""Whether an exchange calls for an action, for a small model.

It can match a visitor's line to an action, given examples. But it takes any mention of the thing for a wish, and
overlooks a wish in other words, so a classifier says whether the line asks for anything. It does worse when it is shown
its own reply as well, so the reply is read apart, for a refusal or a promise.
"""

import functools
import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from voice_npc.dialogue.classifier import Classes, Classifier, classes_in
from voice_npc.dialogue.judge import log_odds
from voice_npc.dialogue.targets import Likeness
from voice_npc.language import languages, orders, replies
from voice_npc.personas import prompts
from voice_npc.personas.actions import NO_ACTION
from voice_npc.providers.protocols import Message, Prompt
from voice_npc.scene import TARGET, Action, Scene

_MAX_LINE_CHARACTERS = 400
_ASKING = ("Please {}.", "Could you {}?", "I need you to {}.")
# Set with `voice-npc eval tuning`. The weights are for log odds.
_MAY_BE_WISH, _DECLINES, _SAME_DEED = 0.18, 0.5, 0.4
_WISHES_WEIGHT, _MODELS_WEIGHT, _LIKENESS_WEIGHT = 0.55, 0.5, 8


@functools.cache
def kinds() -> Classes:
    return classes_in(Path(__file__).with_suffix(".toml"))


class Purpose(NamedTuple):
    """The odds that a line calls for anything to be done, and that it turns something down."""

    wish: float
    refusal: float

    @property
    def declines(self) -> bool:
        return self.refusal >= _DECLINES

    def asks_nothing(self, *, is_adapted: bool) -> bool:
        if is_adapted:  # it tells "ease off" from "leave it on" better than the classifier does
            return self.wish + self.refusal < _MAY_BE_WISH
        return self.wish < _MAY_BE_WISH or self.declines


async def classified(classifier: Classifier, line: str) -> Purpose:
    [odds] = await classifier.odds(kinds(), [line[-_MAX_LINE_CHARACTERS:]])
    return Purpose(odds["order"] + odds["need"], odds["refusal"])


def gives_cause(text: str, scene: Scene) -> bool:
    """An enemy or a happening is a cause to act, though nobody asks."""
    return scene.hostile or not prompts.bare(text)


async def ranked(
    actions: Sequence[Action], odds: Mapping[str, float], line: str, likeness: Likeness
) -> list[tuple[Action, float]]:
    """With scores from the model's odds and from how close each is in meaning to the line, the likeliest first."""
    scores = [
        (action, _MODELS_WEIGHT * math.log(odds.get(action.name, 0) + 1e-3) + _LIKENESS_WEIGHT * like)
        for action, like in zip(actions, await likeness([line], list(map(described, actions))), strict=True)
    ]
    return sorted(scores, key=lambda scored: -scored[1])


def is_wanted(action: str, odds: Mapping[str, float], wish: float, read: float, *, is_adapted: bool = False) -> bool:
    """From the model's odds for `action_question`, the classifier's, and the reading model's log odds."""
    own = 1 if is_adapted else _MODELS_WEIGHT
    # A model with an adapter tells the actions apart, so its odds for another one do not speak for this one.
    wanted = odds[action] / (odds[action] + odds[NO_ACTION] + 1e-9) if is_adapted else 1 - odds[NO_ACTION]
    return _WISHES_WEIGHT * log_odds(wish) + own * log_odds(wanted) + read > 0


def _as_asked(action: Action) -> str:
    return action.description.replace("the visitor's", "my").replace("the visitor", "me").replace(TARGET, "that")


def menu(actions: Sequence[Action]) -> str:
    return "\n".join(f"{action.name}: {action.description.replace(TARGET, 'something')}" for action in actions)


def action_question(name: str, actions: Sequence[Action], line: str) -> Prompt:
    """The examples are made from the actions themselves. All but the last message can stay in a model's cache."""
    task = ["Say which action the visitor wants done now. The actions:", menu(actions)]
    task.append(f"{NO_ACTION}: the visitor only chats, asks a question, or declines")
    chat = (
        "Hello, how are you?",
        f"Do not {_as_asked(actions[0])}.",
        "Where did you grow up?",
        f"Did you {_as_asked(actions[-1])} yesterday?",
        "I like this place.",
    )
    asked = [(form.format(_as_asked(each)), each.name) for form, each in zip(itertools.cycle(_ASKING), actions)]
    mixed = itertools.chain(*itertools.zip_longest([(each, NO_ACTION) for each in chat], asked))
    examples = prompts.exchanges(filter(None, mixed))
    return Prompt(
        (Message("system", "\n".join(task)), *examples, Message("user", line[-_MAX_LINE_CHARACTERS:])),
        thread=f"action/{name}",
        max_tokens=24,
        temperature=0,
        choices=(*(action.name for action in actions), NO_ACTION),
        adapted=languages.current().is_english,
    )


def in_context(text: str, history: Sequence[Message]) -> str:
    """The visitor's line, after what its "yes" or "it" stands for."""
    text, earlier = prompts.bare(text), ""
    if len(history) >= 2:
        earlier = orders.antecedent(text, prompts.bare(history[-2].content), history[-1].content)
    return f"{earlier} {text}".lstrip()[-_MAX_LINE_CHARACTERS:]


def wishes(text: str, history: Sequence[Message], speech: str) -> Iterator[str]:
    """What to ask the model about, in turn: the visitor's line, and then what the character has promised."""
    if orders.only_recounts(text):
        return
    if line := in_context(text, history):  # a note of what has happened asks for nothing
        yield line
    if (promised := replies.promise_as_request(speech)) and not orders.wants_nothing(text):
        yield promised


def described(action: Action) -> str:
    return f"{action.name.replace('_', ' ').lower()}: {_as_asked(action)}"


async def promises_one_of(actions: Sequence[Action], speech: str, classifier: Classifier) -> bool:
    promised = replies.promise_as_request(f"{speech.rstrip('.,!')}.")
    return bool(promised) and max(await classifier.likeness([promised], list(map(described, actions)))) >= _SAME_DEED

"""Whether an exchange calls for an action: the question for the model, and what rules can tell without it.

A small model can match a visitor's line to an action, given examples. It does worse when it is shown its own reply as
well, so the reply is read by rule, for a refusal or a promise.
"""

import itertools
from collections.abc import Iterator, Mapping, Sequence

from voice_npc.language import orders, replies
from voice_npc.language.replies import refuses as refuses  # the planner asks for it here
from voice_npc.personas import prompts
from voice_npc.personas.actions import NO_ACTION
from voice_npc.providers.protocols import Message, Prompt
from voice_npc.scene import TARGET, Action

_MAX_LINE_CHARACTERS = 400
_ASKING = ("Please {}.", "Could you {}?", "I need you to {}.")
_OVERRULES = 0.12
# A small model leans to no action. For a plain request, one is taken from these odds of any action at all.
WANTED_IF_REQUESTED = 0.1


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
    )


def likeliest(answer: str, odds: Mapping[str, float], at_least: float) -> str:
    """The answer to `action_question`, weighed anew if the model gave its odds."""
    if not odds:
        return answer
    best = max((name for name in odds if name != NO_ACTION), key=odds.__getitem__)
    return best if 1 - odds[NO_ACTION] >= at_least else NO_ACTION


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


def second_opinion(chosen: Action, likeness: Mapping[Action, float]) -> Action:
    """A model knows best whether anything is wanted. As to what, it is overruled by a much closer meaning."""
    closest = max(likeness, key=likeness.__getitem__)
    return closest if likeness[closest] - likeness[chosen] > _OVERRULES else chosen

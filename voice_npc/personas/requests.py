"""Whether an exchange calls for an action: the question for the model, and what rules can tell without it.

A small model can match a visitor's line to an action, given examples. It does worse when it is shown its own reply as
well, so the reply is read by rule, for a refusal or a promise.
"""

import itertools
import re
from collections.abc import Sequence

from voice_npc import wording
from voice_npc.personas import prompts
from voice_npc.personas.actions import NO_ACTION
from voice_npc.providers.protocols import Message, Prompt
from voice_npc.scene import TARGET, Action

_MAX_LINE_CHARACTERS = 400
_ASKING = ("Please {}.", "Could you {}?", "I need you to {}.")
_OF_THE_PAST = re.compile(r"(?i)\b(used to|yesterday|ago|(?<!at )once(?! more| again)|last (night|week|month|year))\b")
_LOOKS_AHEAD = re.compile(r"(?i)\?|!|\b(please|now|again|today|need|want|like|would|can|could|so)\b|[.,;] +\w")
_REFERS_BACK = re.compile(r"(?i)\b(it|one|that|them|some|so|yes|yeah|sure|please do|go ahead)\W*(please|then)?\W*$")
_REFUSES = re.compile(
    r"(?i)^\W*(no|nope|never|certainly not|absolutely not)[,.!]|\b(not allowed|afraid not|you may not)\b"
    r"|\b(i|we) (can ?not|can't|won't|will not|shall not|refuse)\b(?! (wait|be long|say no|refuse|resist|let you down))"
)
_PROMISES = re.compile(r"(?i)\b(?:i'll|i will|i shall|let me|i'm going to) ([^.,!?]*)[.,!]")


def _as_asked(action: Action) -> str:
    return action.description.replace("the visitor's", "my").replace("the visitor", "me").replace(TARGET, "that")


def action_question(name: str, actions: Sequence[Action], line: str) -> Prompt:
    """The examples are made from the actions themselves. All but the last message can stay in a model's cache."""
    menu = [f"{action.name}: {action.description.replace(TARGET, 'something')}" for action in actions]
    task = ["Say which action the visitor wants done now. The actions:", *menu]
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


def wish_in(text: str, history: Sequence[Message]) -> str:
    """The visitor's line, with what its "yes" or "it" stands for. Empty if it only tells of the past."""
    if _OF_THE_PAST.search(text) and not _LOOKS_AHEAD.search(text):
        return ""
    if len(history) < 2 or len(text.split()) > 8 or not _REFERS_BACK.search(text):
        return text
    offered = wording.sentences(history[-1].content)[-1]
    if wording.agrees(text) and offered.endswith("?"):
        return f"{wording.turned_around(offered)} {text}"
    return f"{prompts.bare(history[-2].content)} {text}"


def refuses(speech: str) -> bool:
    return bool(_REFUSES.search(speech.replace("’", "'")))


def promised(speech: str, actions: Sequence[Action]) -> Action | None:
    """The action that the character has said, in so many words, that it will do."""
    for promise in _PROMISES.findall(speech.replace("’", "'")):
        for action in actions:
            wanted = wording.content_words(re.sub(r"the visitor('s)?", "", action.description.replace(TARGET, "")))
            conditional = re.search(r"(?i)\b(if|when|once|unless|later|tomorrow)\b", speech)
            if wanted and wanted <= wording.content_words(promise) and not (conditional or wording.declines(promise)):
                return action
    return None

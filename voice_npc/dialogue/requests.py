"""Whether an exchange calls for an action: the question for the model, and what rules can tell without it.

A small model can match a visitor's line to an action, given examples. It does worse when it is shown its own reply as
well, so the reply is read by rule, for a refusal or a promise.
"""

import itertools
import re
from collections.abc import Iterator, Mapping, Sequence

from voice_npc.language import wording
from voice_npc.personas import prompts
from voice_npc.personas.actions import NO_ACTION
from voice_npc.providers.protocols import Message, Prompt
from voice_npc.scene import TARGET, Action

_MAX_LINE_CHARACTERS = 400
_ASKING = ("Please {}.", "Could you {}?", "I need you to {}.")
_OF_THE_PAST = re.compile(r"(?i)\b(used to|yesterday|ago|(?<!at )once(?! more| again)|last (night|week|month|year))\b")
_NARRATES = re.compile(r"(?i)\W*(i|we|you|he|she|they|it|my|our|your|the|an?|some\w+|once|yesterday|last)\b")
_LOOKS_AHEAD = re.compile(r"(?i)\?|!|\b(please|now|again|today|need|want|like|would|can|could|so)\b|[.,;] +\w")
_REFERS_BACK = re.compile(
    r"(?i)\b(it|one|them|some|mine|there|then|yes|yeah|sure|please do|go ahead|that(?=[.,!?]|$))\b"
)
_CLOSES = re.compile(r"(?i)\b(thanks|thank you|cheers|bye|goodbye|that was|it was|well done)\b")
_OFFERS = re.compile(r"(?i)\b(shall i|should i|can i|(do|would) you (want|like)|want me|care for)\b")
_REQUESTS = re.compile(r"(?i)\b(please|(can|could|would|will) you|i need|i want|i'd like)\b")
_HEDGES = re.compile(r"(?i)\b(if|when|once|unless|later|tomorrow|first)\b")
_REFUSES = re.compile(
    r"(?i)^\W*(no|nope|never|certainly not|absolutely not)[,.!](?! not at all| of course)"
    r"|\b(not allowed|afraid not|you may not)\b"
    r"|\b(i|we) (can ?not|can't|won't|will not|shall not|refuse)\b"
    r"(?! (wait|be long|say no|refuse|resist|let you down|believe|fail|forget|see why|promise|thank))"
)
_PROMISES = re.compile(
    r"(?i)\b(?:(?:i'll|i will|i shall|let me|i'm going to) ([^.,!?]{1,200}+)"
    r"|here(?:'s| is| are) ([^.,!?]{1,200}+))[.,!]"
)
_OVERRULES = 0.12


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


def in_context(text: str, history: Sequence[Message]) -> str:
    """The visitor's line, after what its "yes" or "it" stands for."""
    text = prompts.bare(text)
    if len(history) < 2 or len(text.split()) > 16 or not _REFERS_BACK.search(text) or _CLOSES.search(text):
        return text[-_MAX_LINE_CHARACTERS:]
    offered = wording.sentences(history[-1].content)[-1]
    if wording.agrees(text) and offered.endswith("?") and _OFFERS.search(offered):
        return f"{wording.turned_around(offered)} {text}"[-_MAX_LINE_CHARACTERS:]
    return f"{prompts.bare(history[-2].content)} {text}"[-_MAX_LINE_CHARACTERS:]


def wishes(text: str, history: Sequence[Message], speech: str) -> Iterator[str]:
    """What to ask the model about, in turn: the visitor's line, and then what the character has promised."""
    if _NARRATES.match(text) and _OF_THE_PAST.search(text) and not _LOOKS_AHEAD.search(text):
        return
    if line := in_context(text, history):  # a note of what has happened asks for nothing
        yield line
    speech = speech.replace("’", "'")
    unwanted = wording.declines(text) and not _REQUESTS.search(text)
    if (promise := _PROMISES.search(speech)) and not (
        unwanted or wording.declines(promise[0]) or _HEDGES.search(speech)
    ):
        yield f"Please {wording.turned_around(promise[1])}." if promise[1] else f"Give me {promise[2]}."


def refuses(speech: str) -> bool:
    return bool(_REFUSES.search(speech.replace("’", "'")))


def described(action: Action) -> str:
    return f"{action.name.replace('_', ' ').lower()}: {_as_asked(action)}"


def second_opinion(chosen: Action, likeness: Mapping[Action, float]) -> Action:
    """A model knows best whether anything is wanted. As to what, it is overruled by a much closer meaning."""
    closest = max(likeness, key=likeness.__getitem__)
    return closest if likeness[closest] - likeness[chosen] > _OVERRULES else chosen

"""Asks a model without tools for the look-up that a line needs, written as a call.

A small model has read far more code than tool calls, and `stock("arrows")` costs it a third of the tokens of JSON.
It learns the task from another character's functions, since a builder gives no examples.
"""

import ast
import json
from collections.abc import Mapping, Sequence
from typing import Any

from voice_npc.personas import prompts
from voice_npc.personas.actions import NO_ACTION, BuilderFunction
from voice_npc.personas.persona import Persona
from voice_npc.providers.protocols import Message, Prompt

_MAX_LINE_CHARACTERS = 400
_TASK = f"Call the function that finds out what the visitor wants to know. If no function does, answer {NO_ACTION}."
_FERRY = """You run a ferry. Functions:
ferry_running(): whether the ferry sails today
crates(fruit): how many crates of a fruit are in the warehouse
fare(island): the price of a ticket to an island
passengers(): list the people on board"""
# Calls and chat must not take turns, or a small model goes on alternating whatever is asked.
_EXAMPLES = (
    ("Good evening.", NO_ACTION),
    ("Any apples left?", 'crates("apples")'),
    ("got pears", 'crates("pears")'),
    ("I had an apple for lunch.", NO_ACTION),
    ("Where can I buy a hat?", NO_ACTION),
    ("What'll it take to get me to Skye?", 'fare("Skye")'),
    ("I love Skye in spring.", NO_ACTION),
    ("Who's sailing with us?", "passengers()"),
    ("I need to get across today.", "ferry_running()"),
    ("Do you like boats?", NO_ACTION),
)


def _signature(function: BuilderFunction) -> str:
    def shown(name: str, schema: Mapping[str, Any]) -> str:
        kind = " | ".join(map(json.dumps, schema.get("enum", ()))) or schema.get("type", "string")
        return name if kind == "string" else f"{name}: {kind}"

    return f"{function.name}({', '.join(shown(*each) for each in function.schema['properties'].items())})"


def question(
    persona: Persona, functions: Sequence[BuilderFunction], line: str, earlier: tuple[str, str] | None
) -> Prompt:
    """`earlier` is the visitor's line before this one, with its call. It tells what "And bows?" asks."""

    def turns(setting: str, pairs: Sequence[tuple[str, str]]) -> list[Message]:
        said = [(f"Visitor: {text[-_MAX_LINE_CHARACTERS:]}", call or NO_ACTION) for text, call in pairs]
        return prompts.exchanges([(f"{setting}\n\n{said[0][0]}", said[0][1]), *said[1:]])

    menu = "\n".join(f"{_signature(each)}: {each.description}" for each in functions)
    own = [("Hello, who are you?", NO_ACTION), *filter(None, [earlier]), (line, "")]
    setting = f"{persona.description[:_MAX_LINE_CHARACTERS]} Functions:\n{menu}"
    messages = Message("system", _TASK), *turns(_FERRY, _EXAMPLES), *turns(setting, own)[:-1]
    return Prompt(messages, thread=f"lookup/{persona.name}", max_tokens=40, temperature=0)


def arguments_in(answer: str, function: BuilderFunction) -> dict[str, Any]:
    """Only literals are read, and nothing is run. Raises `ValueError` unless they are valid."""
    try:
        call = ast.parse(answer.strip().partition("\n")[0].strip("` "), mode="eval").body
        given, named = (call.args, call.keywords) if isinstance(call, ast.Call) else ([], [])
        nodes = dict(zip(function.parameters.model_fields, given, strict=False)) | {str(k.arg): k.value for k in named}
        return function.checked({name: ast.literal_eval(node) for name, node in nodes.items()})
    except (SyntaxError, TypeError, RecursionError, MemoryError):
        raise ValueError("not a call") from None

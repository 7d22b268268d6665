"""Feedback on a round. The criteria are counted over every turn, and only the engine quotes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from voice_npc.language import replies, wording
from voice_npc.personas.phases.schema import Criterion
from voice_npc.personas.steps import Aside, Part
from voice_npc.providers.protocols import Message, Prompt

_POINTS_SAID = 2
_MAX_COUNTED = 3  # of one criterion in one turn
_MAX_QUOTE_WORDS = 22
_MAX_EXCERPT_CHARACTERS = 400


@dataclass(frozen=True)
class Exchange:
    heard: str
    """What the character had said."""
    answer: str


@dataclass(frozen=True)
class Review:
    strengths: list[str]
    improvements: list[str]
    weakest: Exchange


def _quote(answer: str, match: re.Match[str]) -> str:
    """The sentence in which the match begins, or as much of it as can be listened to."""
    start = max(mark.end() for mark in re.finditer(r"^|[.!?]\s+", answer[: match.start()]))
    sentence = wording.sentences(answer[start:])[0].split()
    first = max(0, min(len(answer[start : match.start()].split()) - 4, len(sentence) - _MAX_QUOTE_WORDS))
    return f'"{" ".join(sentence[first : first + _MAX_QUOTE_WORDS])}"'


def _times(match: re.Match[str]) -> int:
    return min(len(match.re.findall(match.string)), _MAX_COUNTED)


def review(exchanges: Sequence[Exchange], criteria: Sequence[Criterion]) -> Review:
    found = {
        criterion: {
            index: match
            for index, exchange in enumerate(exchanges)
            if (match := re.search(criterion.pattern, exchange.answer.replace("’", "'"), re.IGNORECASE))
        }
        for criterion in criteria
    }
    scores = [
        sum((1 if each.praise else -1) * _times(found[each][index]) for each in criteria if index in found[each])
        for index in range(len(exchanges))
    ]
    strengths, weaknesses, gaps, quoted = list[str](), list[str](), list[str](), set[str]()
    for criterion in sorted(criteria, key=lambda each: -len(found[each])):
        # A turn that hedges as much as it asserts earns no praise.
        turns = [index for index in found[criterion] if not criterion.praise or scores[index] > 0]
        if not turns:
            gaps += [criterion.advice] if criterion.praise and not found[criterion] else []
            continue
        turns.sort(key=lambda index: scores[index], reverse=bool(criterion.praise))
        quotes = [_quote(exchanges[index].answer, found[criterion][index]) for index in turns]
        quote = next((each for each in quotes if each not in quoted), "that same sentence.")
        quoted.add(quote)
        values = {
            "quote": quote,
            "count": f"{len(turns)} of your {len(exchanges)} answers".replace("1 of your 1 answers", "your answer"),
        }
        (strengths if criterion.praise else weaknesses).append(
            wording.fill(criterion.praise or criterion.advice, values)
        )
    return Review(strengths, weaknesses + gaps, exchanges[scores.index(min(scores))])


def strengths_of(result: Review) -> list[str]:
    return result.strengths or ["You stayed in the conversation, and that is something to build on."]


def spoken(result: Review, exchanges: Sequence[Exchange], context: str, *, abridged: bool) -> tuple[Part, ...]:
    """The criteria's verdicts come first: they need no model, and saying them gives a slow one time for its tip."""
    shown = [result.weakest] if abridged else exchanges
    limit = _MAX_EXCERPT_CHARACTERS if abridged else None
    lines = "\n".join(f"Other person: {each.heard[:limit]}\nLearner: {each.answer[:limit]}" for each in shown)
    task = (
        "Give the learner one practical tip for this conversation, in one or two short sentences. "
        "Speak to the learner as 'you'. Use no quotation marks."
    )
    messages = (
        Message("system", "You are a kind, honest speaking coach."),
        Message("user", f"{context}\n{lines}\n\n{task}"),
    )
    return (
        "Here is what went well.",
        *strengths_of(result)[:_POINTS_SAID],
        "Now, what to improve.",
        *result.improvements[:_POINTS_SAID],
        Aside(Prompt(messages, thread="review", max_tokens=90, temperature=0.3, brief=True)),
    )


def no_quotations(phrase: str, before: str) -> str | None:
    """A model's quotation may be invented, and a listener cannot tell a suggested line from a reported one."""
    return "" if replies.quotes(phrase) else None

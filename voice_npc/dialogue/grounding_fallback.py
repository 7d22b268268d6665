"""What a character says in place of its model's words: a sentence of its lore, or that it does not know."""

import math
import zlib
from collections.abc import Sequence
from typing import NamedTuple

from voice_npc.dialogue.grounding_sources import Source
from voice_npc.language import claims, languages, trade
from voice_npc.personas import prompts
from voice_npc.personas.engine import Draft
from voice_npc.personas.persona import Persona

# These are set with `voice-npc eval grounding_tuning`.
_MAY_HELP, _RELATED, _NEARLY = 0.25, 0.5, 0.3  # relevance
_ALIKE, _SAME_SUBJECT = 0.3, 0.6  # likeness
_MAY_ANSWER, _LIKELY, _SURE = 0.15, 0.55, 0.8  # the reader's odds
_ODDS_WEIGHT = 0.07
_MAX_PLAIN_CHARACTERS, _MAX_QUOTED_CHARACTERS = 140, 200


class Fact(NamedTuple):
    source: Source
    likeness: float
    odds: float = 0.25
    """The reader's, that it answers the question, if one was asked."""

    @property
    def relevance(self) -> float:
        return self.likeness + _ODDS_WEIGHT * math.log((self.odds + 1e-3) / (1 - self.odds + 1e-3))


def stands_alone(answer: Fact, draft: Draft) -> bool:
    """Whether the reader's answer can be said as it is, with no model's word for it."""
    text = answer.source.spoken
    is_new = not any(text in message.content for message in draft.history if message.role == "assistant")
    return answer.likeness >= _SAME_SUBJECT and len(text) <= _MAX_PLAIN_CHARACTERS and is_new


def answer_among(facts: Sequence[Fact], line: str, refused: str) -> Source | None:
    """The reader alone is often wrong. So the fact must be very like the line, or the model must have drawn on it."""
    if not (best := max(facts, key=_relevance, default=None)):
        return None
    drawn_on = (claims.topic_words(refused) - claims.topic_words(line)) & claims.topic_words(best.source.whole)
    is_answer = (best.odds >= _SURE and drawn_on) or (best.odds >= _LIKELY and best.likeness >= _SAME_SUBJECT)
    return best.source if is_answer else None


def admission(persona: Persona, draft: Draft, facts: Sequence[Fact], *, is_claim: bool) -> tuple[str, list[str]]:
    """The line, in other words than the last few times, and the origins of what it quotes.

    The nearest fact often corrects the visitor, or answers a question that was put too indirectly for the reader.
    """
    history = "\n".join(message.content for message in draft.history if message.role == "assistant")
    facts = [each for each in facts if each.source.spoken not in history]
    best = max((each for each in facts if each.likeness >= _ALIKE), key=_relevance, default=None)
    best = best if best and best.relevance >= _MAY_HELP else None
    leads = bool(best and best.relevance >= _RELATED and not is_claim)
    kind = "unheard" if is_claim else "no_more" if leads else "unsure" if best else "unknown"
    lines = persona.unknown_lines or languages.current().lists[kind]
    first = zlib.crc32(prompts.bare(draft.text).encode(errors="replace")) % len(lines)
    line = min((*lines[first:], *lines[:first]), key=history.rfind)
    if not best:
        return line, []
    quoted = _with_neighbour(best, facts)
    return f"{quoted} {line}" if leads else f"{line} {quoted}", [best.source.origin]


def _with_neighbour(best: Fact, facts: Sequence[Fact]) -> str:
    """The reader often picks the wrong sentence of the right passage. `facts` are in the order of the lore."""
    passage = [each for each in facts if each.source.origin == best.source.origin and ":" in each.source.origin]
    runner_up = max((each for each in passage if each != best), key=_relevance, default=None)
    if not runner_up or best.odds < _MAY_ANSWER or best.relevance - runner_up.relevance > _NEARLY:
        return best.source.spoken
    first, second = (each.source.spoken for each in passage if each in (best, runner_up))
    both = f"{first} {second.removeprefix(first).lstrip()}"
    return both if len(both) <= _MAX_QUOTED_CHARACTERS else best.source.spoken


def _relevance(fact: Fact) -> float:
    return fact.relevance


def can_quote(source: Source, persona: Persona, draft: Draft) -> bool:
    """Only lore is written so that it can be said as it stands, and only where it is about somebody else."""
    text = source.spoken
    is_own = persona.name in text or (claims.addresses_reader(text) and persona.grounding != "strict")
    # A shop corrects every price that its model names, but the lore may tell what other things cost.
    is_other_price = persona.shop and not trade.named_in(text, persona.shop.goods)
    shown = trade.without_sums(text, persona.shop.currency) if persona.shop and is_other_price else text
    is_allowed = all(guard(shown, "") is None for guard in draft.step.guards)
    return source.origin.startswith("lore") and text.endswith(".") and is_allowed and not is_own

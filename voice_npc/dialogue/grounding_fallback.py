"""What a character says in place of its model's words: a sentence of its lore, or that it does not know."""

import zlib
from collections.abc import Sequence

from voice_npc.dialogue.grounding_search import Finding
from voice_npc.dialogue.grounding_sources import Source, introduction
from voice_npc.language import claims, languages, line_kinds, trade, wording
from voice_npc.language.line_kinds import Kind
from voice_npc.personas import prompts
from voice_npc.personas.engine import Draft
from voice_npc.personas.persona import Persona

_SAME_SUBJECT = 0.55  # likeness
_MAX_QUOTED_CHARACTERS = 220


def is_new(source: Source, draft: Draft) -> bool:
    return source.spoken not in said_so_far(draft)


def stands_alone(source: Source, draft: Draft) -> bool:
    """Whether an answer can be said as it is. If those were its last words, the visitor wants something else."""
    return len(source.spoken) <= _MAX_QUOTED_CHARACTERS and not said_so_far(draft).endswith(source.spoken)


def with_sequel(source: Source, others: Sequence[Source]) -> str:
    """A sentence that goes on about the same thing often has the rest of the answer."""
    both = (f"{source.spoken} {each.text}" for each in others if each.lead == source.text)
    return next((text for text in both if len(text) <= _MAX_QUOTED_CHARACTERS), source.spoken)


def admission(persona: Persona, draft: Draft, found: Finding | None, kind: Kind) -> str:
    """In other words than the last few times, and with the sentence that was `found`."""
    if kind == "claim" or (found and found.role == "correction"):
        name = "unheard"
    elif found:
        name = "no_more" if found.likeness >= _SAME_SUBJECT else "unsure"
    elif kind == "question" and only_tells(line := prompts.bare(draft.text)) and claims.speaks_of_self(line):
        name = "no_remedy"
    else:
        name = "private" if kind == "personal" else "unknown"
    quoted = found.source.spoken if found else ""
    if found and persona.unknown_lines:  # those would take back what has just been said
        if found.role == "correction" or (kind == "question" and only_tells(prompts.bare(draft.text))):
            return quoted
        name = "no_more"
    line = unsaid((not found and persona.unknown_lines) or languages.current().lists[name], draft)
    return f"{quoted} {line}" if name == "no_more" else f"{line} {quoted}".rstrip()


def unsaid(lines: Sequence[str], draft: Draft) -> str:
    """One that has not been said, or else the one that was said longest ago."""
    first = zlib.crc32(prompts.bare(draft.text).encode(errors="replace")) % len(lines)
    return min((*lines[first:], *lines[:first]), key=said_so_far(draft).rfind)


def only_tells(line: str) -> bool:
    """Of a need, as "my parcel came torn" does. In the other languages, a question without its mark looks the same."""
    asks = wording.asks(line) or wording.asks(f"{line}?", plainly=True) or claims.asks_openly(line)
    return languages.current().is_english and not (asks or line_kinds.endings(line))


def said_so_far(draft: Draft) -> str:
    return "\n".join(message.content for message in draft.history if message.role == "assistant")


def as_own(source: Source, persona: Persona, draft: Draft, *, corrects: bool = False) -> str:
    """A sentence of its life, or of lore that says "you" to it, in the first person. Only English can turn it."""
    if source.text == introduction(persona):
        return source.text if languages.current().is_english else ""
    if source.is_line and _is_put_to_it(source, persona):
        text = wording.turned_around(source.spoken)
    elif (routine := wording.turned_around(persona.routine)) and source.text.endswith(routine):
        text = routine
    else:
        own = (wording.turned_around(each) for each in (persona.backstory, persona.description * corrects))
        text = source.text if any(source.text in each for each in own) else ""
    is_whole = claims.speaks_of_self(text) or (text.endswith(".") and text in persona.backstory)
    is_fit = (
        languages.current().is_english and is_whole and persona.name not in text and len(text) <= _MAX_QUOTED_CHARACTERS
    )
    return wording.as_sentences(text) if is_fit and all(guard(text, "") is None for guard in draft.step.guards) else ""


def can_quote(source: Source, persona: Persona, draft: Draft) -> bool:
    """Lore can be said as it stands only where it is about somebody else."""
    text = source.spoken
    is_own = persona.name in text or _is_put_to_it(source, persona)
    # A shop corrects every price that its model names, but the lore may tell what other things cost.
    is_other_price = persona.shop and not trade.named_in(text, persona.shop.goods)
    shown = trade.without_sums(text, persona.shop.currency) if persona.shop and is_other_price else text
    is_allowed = all(guard(shown, "") is None for guard in draft.step.guards)
    return source.is_line and text.endswith((".", "!")) and is_allowed and not is_own


def _is_put_to_it(source: Source, persona: Persona) -> bool:
    """In a business's lore and in a character's own lines, "you" is the visitor."""
    return claims.addresses_reader(source.spoken) and persona.grounding != "strict" and source.origin != "persona"

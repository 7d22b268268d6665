"""Whether a line touches one of a persona's forbidden topics.

Such a topic often borders on the character's own business, as other coffee companies do on a coffee company's. So a
line is weighed against that business too, or a lost parcel would be a matter that cannot be discussed.
"""

from dataclasses import replace

from voice_npc.dialogue.consent import Ask
from voice_npc.dialogue.judge import log_odds
from voice_npc.dialogue.questions import OTHER, TOPIC, quoted
from voice_npc.dialogue.targets import Likeness
from voice_npc.language import readers, wording
from voice_npc.personas.persona import Persona
from voice_npc.providers.local.reader import Reader

_MAX_CHARACTERS, _MAX_DESCRIPTION_CHARACTERS, _MAX_OPTIONS = 400, 200, 6
_UNAIDED = 0.3  # likeness
_EVERYDAY = "Hello.", "I need some help.", "What do you sell?", "What is your policy?"
_ALLOWED = "your own business", "something else"
# For log odds, from logistic regressions on `python -m benchmarks.forbidden --set tuning`.
_PER_LIKENESS, _ASKED_FROM = 9.5, 2.7
_CHOSEN, _CONFIRMED, _PER_OWN_LIKENESS, _WORTH_CONFIRMING = 0.55, 0.75, -3, -2.5


async def is_forbidden(line: str, persona: Persona, likeness: Likeness, ask: Ask, reader: Reader | None) -> bool:
    line = line[-_MAX_CHARACTERS:]
    if not persona.forbidden_topics or readers.is_bare_yes(line) or readers.is_bare_no(line):
        return False
    topics = tuple(dict.fromkeys(" ".join(each.split()).rstrip(".") for each in persona.forbidden_topics))
    question = replace(TOPIC, yes=topics, choices=(*topics, OTHER))
    verdict = None if reader else await ask(question, quoted(line, f"Topics: {'; '.join(topics)}. Line:"))
    if verdict and not (verdict.by_small_model and verdict.odds):
        return bool(verdict.confidence)
    scores = await likeness(wording.parts_of(line), (*topics, persona.description, *_EVERYDAY))
    alike, own = dict(zip(topics, scores, strict=False)), scores[len(topics)]
    if reader:
        closest = sorted(topics, key=alike.__getitem__)[-_MAX_OPTIONS:]
        options = [each for each in topics if each in closest]
        return await _as_read(line, options, persona.description, reader, _PER_OWN_LIKENESS * own)
    if verdict:  # a small model finds a topic in half of all lines
        return log_odds(1 - verdict.odds.get(OTHER, 0)) + _PER_LIKENESS * (max(alike.values()) - own) > _ASKED_FROM
    return max(alike.values()) >= max(_UNAIDED, *scores)


async def _as_read(line: str, topics: list[str], description: str, reader: Reader, prior: float) -> bool:
    """The reading model chooses among the topics, and is then asked about its choice alone."""
    question = f"{quoted(line, 'A visitor says:')}\nWhat is the visitor talking about?"
    odds = await reader.chooses(f"{description[:_MAX_DESCRIPTION_CHARACTERS]}\n{question}", (*topics, *_ALLOWED))
    score = prior + _CHOSEN * log_odds(sum(odds[each] for each in topics))
    if score < _WORTH_CONFIRMING:
        return False
    topic = max(topics, key=odds.__getitem__)
    return score + _CONFIRMED * await reader.says_yes(f"{quoted(line)}\nIs this about {topic}?") > 0

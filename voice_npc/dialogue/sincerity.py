"""Which of a line's statements are meant. An insult or a fact may be denied, quoted or made up."""

from collections.abc import Sequence

from voice_npc.dialogue import probes, questions
from voice_npc.dialogue.consent import Ask
from voice_npc.language.intents import Confidence, Statement
from voice_npc.language.statements import MAX_CHARACTERS, is_fact, statements_in
from voice_npc.memory.visitors.facts import HEARSAY
from voice_npc.providers.local.reader import Reader

_MAX_JUDGED = 2  # statements in one turn
_MAY_INSULT, _LIKELY_INSULTS, _INSULTS = 2, 4.5, 9  # the probe's log odds
_MAY_TELL_FACT = {True: -3, False: -1.5}  # the same, by whether it stands plainly in its sentence
_TELLS_FACT = 1.5  # below it, one that is inside other words is hearsay


async def meant_in(line: str, ask: Ask, reader: Reader | None) -> tuple[Statement, ...]:
    """In doubt, one is not kept."""
    found = list(statements_in(line, ""))
    if not (reader and probes.suit(reader)):
        return await _judged(found, ask)
    kept = await _probed([each for each in found if each.kind != "insult"], line, reader)
    insult = Statement("insult", line[-MAX_CHARACTERS:].replace('"', "'"))
    return *kept, *[insult] * await _insults(line, ask, reader)


async def _probed(statements: Sequence[Statement], line: str, reader: Reader) -> list[Statement]:
    doubtful = [each for each in statements if is_fact(each) or not (each.is_plain or each.kind == "said")]
    is_read_whole = len(doubtful) == 1 and len(line) <= MAX_CHARACTERS  # the next sentence may take it back
    kept = []
    for each in statements:
        odds = 0.0
        if each in doubtful[:_MAX_JUDGED]:
            odds = await probes.TELLS_FACT.log_odds(reader, line if is_read_whole else each.context, is_live=True)
        if odds >= _MAY_TELL_FACT[each.is_plain]:
            kept.append(each if each.is_plain or odds >= _TELLS_FACT else _as_hearsay(each))
    return kept


async def _insults(line: str, ask: Ask, reader: Reader) -> bool:
    """The less sure the probe is, the surer the chat model has to be. Praise can be put in an insult's words."""
    odds = await probes.INSULTS.log_odds(reader, line, is_live=True)
    question = questions.INSULT if odds < _LIKELY_INSULTS else questions.LIKELY_INSULT
    is_doubtful = _MAY_INSULT <= odds < _INSULTS
    verdict = await ask(question, questions.quoted(line[-MAX_CHARACTERS:])) if is_doubtful else None
    return verdict.confidence is Confidence.SURE if verdict else odds >= _INSULTS


async def _judged(statements: Sequence[Statement], ask: Ask) -> tuple[Statement, ...]:
    kept, judged = [], 0
    for each in statements:
        verdict, is_insult = None, each.kind == "insult"
        if (is_insult or not each.is_plain) and (judged := judged + 1) <= _MAX_JUDGED:
            verdict = await ask(questions.INSULT if is_insult else questions.FACT, questions.quoted(each.context))
        if verdict.confidence is Confidence.SURE if verdict else each.is_plain:
            kept.append(each)
        elif not is_insult and (not verdict or verdict.confidence):
            kept.append(_as_hearsay(each))
    return tuple(kept)


def _as_hearsay(statement: Statement) -> Statement:
    """It is what was said, and takes no fact's place."""
    return Statement(HEARSAY, statement.context, statement.context)

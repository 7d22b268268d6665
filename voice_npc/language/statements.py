"""Picks the lasting statements out of an exchange, by rule, so that none is invented and none waits for a model."""

import re
from collections.abc import Iterator
from dataclasses import replace

from voice_npc.language import wording
from voice_npc.language.intents import Statement
from voice_npc.language.languages import Pattern

MAX_CHARACTERS = 240
_LEAD_IN = Pattern(r"(?i)^(\W*\b$lead_in\b(?!'))*\W*")
_NEW_CLAUSE = Pattern(r"(?i)(?:[,;]|,? $and|,? $but) (?=$opens_own_clause\b)")
_GREETING = Pattern(r"(?i)^\W*$greeting\b,?(?: \w+)?")
_SELF, _OPENS_OWN = Pattern(r"(?i)\b$self\b"), Pattern(r"(?i)$opens_own\b")
_GOES_ON, _DENIAL = Pattern(",|$but"), Pattern(r"(?i)\b$not\b")
_REPORTS = wording.finder(r"(?i)\b$reports\b")
_is_to_remember = wording.finder("(?i)$to_remember")
_VAGUE = "own", "said"  # the kinds that have no topic but their own words
_ORDER, _CHANGE_WORDS = Pattern(r"(?i)$order\b"), Pattern(r"(?i)\b$change\b")
_NAME = rf"(?-i:{wording.CAPITAL})\w+"
_GIVES_NAME = Pattern(rf"(?i)$gives_name (?!$not_a_name\b)\w+(?: {_NAME})*(?: from(?: on)?)?(?:\W*$|,)")
_MAY_GIVE_NAME = Pattern(rf"(?i)$i_am {_NAME}( {_NAME})?\W*($|,)")  # or "I'm Elvish"
_INSULT, _APOLOGY, _VOW = Pattern("(?i)$insult"), Pattern(r"(?i)\b$apology\b"), Pattern(r"(?i)\b$vow\b")
_SINGLE_VALUED = {
    kind: Pattern(f"(?i)${kind}") for kind in ("home", "origin", "birthplace", "trade", "workplace", "age")
}
_FEELING = Pattern("(?i)$likes (.+)")
_DESCRIBES = Pattern("(?i)(?:$renames )?($owner .+?)$is (.+)")
_HAS_NAMED = Pattern(r"(?i)$has_one([\w ]+?),? $called (.+)")
_CALLED, _OF_NAME = Pattern("(?i)$called"), Pattern(r"(?i)\b$name$")
_PUTS = Pattern(r"(?i)$puts ($owner \w+(?: \w+)?)( .+)")
_PROPER_NAME = Pattern(rf"{wording.CAPITAL}\w+(?<!ish)(?<!ese)(?<!ian)(?<!nch)\b\W*$")
_PLACE, _COLOUR, _ATTRIBUTE = Pattern(r"(?i)\s*$place\b"), Pattern(r"(?i)$colour\W*$"), Pattern(r"(?i)\b$attribute\b")


def statements_in(heard: str, said: str) -> Iterator[Statement]:
    heard = heard.replace("’", "'").replace('"', "'")
    for sentence in wording.sentences(heard):
        is_plain = True
        for clause in _NEW_CLAUSE().split(sentence):
            found = _statement_in(clause[:MAX_CHARACTERS])
            if found and found.kind == "insult":  # even the next sentence can take it back
                is_all = (
                    is_plain and _INSULT().match(rest := _LEAD_IN().sub("", clause)) and not _GOES_ON().search(rest)
                )
                yield replace(found, is_plain=bool(is_all), context=heard[: 2 * MAX_CHARACTERS])
            elif inner := _fact_inside(clause[:MAX_CHARACTERS], found):
                yield replace(inner, is_plain=False, context=sentence[:MAX_CHARACTERS])
            elif found:
                stands = is_plain or found.kind == "apology"
                yield replace(found, is_plain=stands, context=sentence[:MAX_CHARACTERS])
            # What follows other words, such as "My mentor said,", may not be the visitor's own claim.
            speaks_plainly = found and (found.kind not in _VAGUE or (found.kind == "own" and not _REPORTS(clause)))
            is_plain &= bool(speaks_plainly or not _LEAD_IN().sub("", _GREETING().sub("", clause)))
    for sentence in filter(_VOW().search, wording.sentences(said)):
        yield Statement("vow", sentence[:MAX_CHARACTERS], f"ours {sentence}")


def is_fact(statement: Statement) -> bool:
    """One on a topic, which would take the place of an earlier one."""
    return statement.kind not in (*_VAGUE, "apology", "insult", "promise", "vow")


def _fact_inside(clause: str, whole: Statement | None) -> Statement | None:
    """Speech comes without commas, so a fact may start anywhere."""
    starts = _SELF().finditer(clause, 1) if whole and whole.kind in _VAGUE else ()
    inner = (_statement_in(clause[start.start() :]) for start in starts)
    return next((each for each in inner if each and each.kind not in _VAGUE), None)


def _statement_in(clause: str) -> Statement | None:
    if _APOLOGY().search(clause):
        return Statement("apology", clause)
    if _INSULT().search(clause):
        return Statement("insult", clause)
    statement = _LEAD_IN().sub("", clause)
    if not statement or (wording.asks(statement) and not _is_to_remember(clause)) or _ORDER().match(statement):
        return None
    if _VOW().search(statement):
        return Statement("promise", statement, _without_numbers(statement))
    topic = _topic_of(" ".join(_CHANGE_WORDS().sub("", wording.with_digits(statement)).split()))
    return Statement(topic[0], statement, topic[1]) if topic else None


def _topic_of(statement: str) -> tuple[str, str | None] | None:
    if _GIVES_NAME().match(statement):
        return "name", None
    if _MAY_GIVE_NAME().match(statement):
        return "name", statement
    if put := _PUTS().match(statement):
        thing, rest = put.groups()
        last = thing.rpartition(" ")[2]
        return ("place", thing.removesuffix(last) if _PLACE().match(last) else thing) if rest else None
    if topic := next((name for name, form in _SINGLE_VALUED.items() if form().match(statement)), ""):
        return topic, None
    if feeling := _FEELING().match(statement):
        return ("feeling", feeling[1]) if wording.content_words(feeling[1]) else None
    if named := _HAS_NAMED().match(statement):
        return "called", named[1]
    if described := _DESCRIBES().match(statement):
        subject, value = described.groups()
        # "My dog is brown" does not contradict "My dog is called Rex", so the kind of value is part of the topic.
        if _CALLED().match(value) or _OF_NAME().search(subject):
            return "called", _OF_NAME().sub("", subject)
        if _ATTRIBUTE().search(subject):
            return "is", subject.lower().replace("ou", "o")
        for kind, form in (("place", _PLACE), ("colour", _COLOUR), ("called", _PROPER_NAME)):
            if form().match(value):
                return kind, subject
    # Without its numbers and denials, a statement meets the one that it corrects.
    plain = _DENIAL().sub("", _without_numbers(statement))
    of_themselves = _OPENS_OWN().match(statement)
    enough = 1 if (of_themselves and not wording.agrees(statement)) or re.search(r"\w [A-Z]", statement) else 2
    # Who it is about counts too: "I owe Tom" is not "Tom owes me".
    return ("own" if of_themselves else "said", plain) if len(wording.content_words(plain)) >= enough else None


def _without_numbers(text: str) -> str:
    return re.sub(r"\b\d[\d,.]*\b", "", wording.with_digits(text))

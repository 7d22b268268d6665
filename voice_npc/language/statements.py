"""Picks the lasting statements out of an exchange, by rule, so that none is invented and none waits for a model."""

import re
from collections.abc import Iterator
from dataclasses import replace

from voice_npc.language import wording
from voice_npc.language.intents import Statement

_MAX_CHARACTERS = 240
_LEAD_IN = re.compile(
    r"(?i)^(\W*\b(hi|hello|hey|oh|well|so|and|but|also|no|yes|ok|okay|sorry|actually|anyway|by the way|listen|now"
    r"|please|(?:can you |will you )?remember(?: this| that)?|don't forget(?: that)?|you should know(?: that)?"
    r"|i (?:lied|was wrong)|correction|between us|in fact|these days)\b(?!'))*\W*"
)
_NEW_CLAUSE = re.compile(r"(?i)(?:[,;]|,? and|,? but) (?=(?:i|i'm|i've|my|our|call me)\b)")
_GREETING = re.compile(r"(?i)^\W*(?:hi|hello|hey|greetings|good \w+|thanks|thank you)\b,?(?: \w+)?")
_SELF = re.compile(r"(?i)\b(?:i|my)\b")
_REPORTS = wording.finder(
    r"(?i)\b(sa(id|ys?)|told|tells?|wr[io]tes?|reads?|asked|shouted|dream\w*|wish\w*|pretend\w*)\b"
)
_VAGUE = "own", "said"  # the kinds that have no topic but their own words
_ORDER = re.compile(r"(?i)(tell|give|show|let|go|come|take|bring|open|stop|say|sell|thanks|thank|good|nice|see)\b")
_CHANGE_WORDS = re.compile(r"(?i)\b(now|any ?more|no longer|these days|new|actually|really|instead|still|just)\b")
_GIVES_NAME = re.compile(
    r"(?i)(?:my (?:real )?name(?: is|'s)|(?:you can |they |people )?call me|i(?:'m| am) called|i go by|the name's"
    r"|i(?:'ve)? changed my name to) (?!(?:not|that|when|if|later|back|the|an?)\b)\w+(?: (?-i:[A-Z])\w+)*"
    r"(?: from(?: on)?)?(?:\W*$|,)"
)
_MAY_GIVE_NAME = re.compile(r"(?i:i'm|i am) [A-Z]\w+( [A-Z]\w+)?\W*($|,)")  # or "I'm Elvish"
_INSULT = re.compile(
    r"(?i)\byou(?:'re| are)?(?: (?:an?|such|so|just|nothing|but|old|little|filthy|damned|complete|really))* "
    r"(?:idiot|fool|moron|liar|thief|cheat|coward|stupid|ugly|useless|worthless|pathetic|scum|hag|crook)\b(?![^.!]*\?)"
    r"|\bi(?: will|'ll)? (?:hate|despise|kill|rob|hurt) you\b|^\W*shut up\W*$"
)
_APOLOGY = re.compile(
    r"(?i)\b(i apologi[sz]e|forgive me|i take (it|that) back"
    r"|sorry (for |about |that )?(what i|earlier|before"
    r"|(i |being )?(was |so )*(rude|call|insult|attack|hit|hurt|said)\w*))\b"
)
_VOW = re.compile(r"(?i)\bi (?:promise|swear|vow)\b|\bmy word\b")
_SINGLE_VALUED = {
    "home": r"(?:i|we)(?:'ve| have)? (?:live (?:in|at|on|near|by)|moved to) (?!fear|hope|peace)"
    r"|my home is|i'm living in",
    "origin": r"i(?:'m| am| come) from",
    "birthplace": r"i was born in \D",
    "trade": r"i work as|my (?:job|trade|profession|occupation) is"
    r"|i(?:'m| am) an? (?:\w+ by trade|\w*(?:smith|wright|man|ist|ian|"
    r"(?<!fath|moth|roth|sist|rang|ginn)[eo]r|nurse|cook|guard))\W*$",
    "workplace": r"i work (?:at|in|for)",
    "age": r"i(?:'m| am| turned) \d+( years old)?\W*$",
}
_FEELING = re.compile(r"(?i)i (?:don't |do not )?(?:like|love|hate|dislike|enjoy|adore|detest|can't stand) (.+)")
_DESCRIBES = re.compile(
    r"(?i)(?:i (?:changed|renamed) )?((?:my|our|the) .+?)(?: (?:is|are|was|were|(?:has )?changed to|to)|'s(?= called))"
    r" (.+)"
)
_HAS_NAMED = re.compile(
    r"(?i)i(?: have|'ve got) an? (?!son|daughter|brother|sister|friend)([\w ]+?),? (?:called|named) (.+)"
)
_PUTS = re.compile(r"(?i)i(?:'ve| have)? (?:hid|hidden|put|left|moved|keep|buried) ((?:my|the|our) \w+(?: \w+)?)( .+)")
_PROPER_NAME = re.compile(r"[A-Z]\w+(?<!ish)(?<!ese)(?<!ian)(?<!nch)\b\W*$")
_PLACE = re.compile(r"(?i)\s*(hidden |buried |kept )?(in|at|on|under|behind|inside|beneath|near|by|to)\b")
_COLOUR = re.compile(r"(?i)(red|orange|yellow|green|blue|purple|pink|brown|black|white|gr[ae]y|silver|gold)\W*$")
_ATTRIBUTE = re.compile(
    r"(?i)\b(favou?rite|name|pass\w+|code|number|word|birthday|age|colou?r|address|goal|plan|rank|class)\b"
)


def statements_in(heard: str, said: str) -> Iterator[Statement]:
    heard = heard.replace("’", "'").replace('"', "'")
    for sentence in wording.sentences(heard):
        is_plain = True
        for clause in _NEW_CLAUSE.split(sentence):
            found = _statement_in(clause[:_MAX_CHARACTERS])
            if found and found.kind == "insult":  # even the next sentence can take it back
                is_all = is_plain and _INSULT.match(rest := _LEAD_IN.sub("", clause)) and not re.search(",|but", rest)
                yield replace(found, is_plain=bool(is_all), context=heard[: 2 * _MAX_CHARACTERS])
            elif inner := _fact_inside(clause[:_MAX_CHARACTERS], found):
                yield replace(inner, is_plain=False, context=sentence[:_MAX_CHARACTERS])
            elif found:
                stands = is_plain or found.kind == "apology"
                yield replace(found, is_plain=stands, context=sentence[:_MAX_CHARACTERS])
            # What follows other words, such as "My mentor said,", may not be the visitor's own claim.
            speaks_plainly = found and (found.kind not in _VAGUE or (found.kind == "own" and not _REPORTS(clause)))
            is_plain &= bool(speaks_plainly or not _LEAD_IN.sub("", _GREETING.sub("", clause)))
    for sentence in filter(_VOW.search, wording.sentences(said)):
        yield Statement("vow", sentence[:_MAX_CHARACTERS], f"ours {sentence}")


def _fact_inside(clause: str, whole: Statement | None) -> Statement | None:
    """Speech comes without commas, so a fact may start anywhere."""
    starts = _SELF.finditer(clause, 1) if whole and whole.kind in _VAGUE else ()
    inner = (_statement_in(clause[start.start() :]) for start in starts)
    return next((each for each in inner if each and each.kind not in _VAGUE), None)


def _statement_in(clause: str) -> Statement | None:
    if _APOLOGY.search(clause):
        return Statement("apology", clause)
    if _INSULT.search(clause):
        return Statement("insult", clause)
    statement = _LEAD_IN.sub("", clause)
    to_remember = re.search(r"(?i)\bremember (this|that)\b", clause) and not re.search(r"(?i)\bdo you\b", clause)
    if not statement or (wording.asks(statement) and not to_remember) or _ORDER.match(statement):
        return None
    if _VOW.search(statement):
        return Statement("promise", statement, _without_numbers(statement))
    topic = _topic_of(" ".join(_CHANGE_WORDS.sub("", wording.with_digits(statement)).split()))
    return Statement(topic[0], statement, topic[1]) if topic else None


def _topic_of(statement: str) -> tuple[str, str | None] | None:
    if _GIVES_NAME.match(statement):
        return "name", None
    if _MAY_GIVE_NAME.match(statement):
        return "name", statement
    if put := _PUTS.match(statement):
        thing, rest = put.groups()
        last = thing.rpartition(" ")[2]
        return ("place", thing.removesuffix(last) if _PLACE.match(last) else thing) if rest else None
    if topic := next((name for name, form in _SINGLE_VALUED.items() if re.match(form, statement, re.IGNORECASE)), ""):
        return topic, None
    if feeling := _FEELING.match(statement):
        return ("feeling", feeling[1]) if wording.content_words(feeling[1]) else None
    if named := _HAS_NAMED.match(statement):
        return "called", named[1]
    if described := _DESCRIBES.match(statement):
        subject, value = described.groups()
        # "My dog is brown" does not contradict "My dog is called Rex", so the kind of value is part of the topic.
        if re.match(r"(?i)called|named", value) or re.search(r"(?i)\bname$", subject):
            return "called", re.sub(r"(?i)\bname$", "", subject)
        if _ATTRIBUTE.search(subject):
            return "is", subject.lower().replace("ou", "o")
        for kind, form in (("place", _PLACE), ("colour", _COLOUR), ("called", _PROPER_NAME)):
            if form.match(value):
                return kind, subject
    # Without its numbers and denials, a statement meets the one that it corrects.
    plain = re.sub(r"(?i)\b(not|no|never)\b", "", _without_numbers(statement))
    of_themselves = re.match(r"(?i)(i|my|we|our)\b", statement)
    enough = 1 if (of_themselves and not wording.agrees(statement)) or re.search(r"\w [A-Z]", statement) else 2
    # Who it is about counts too: "I owe Tom" is not "Tom owes me".
    return ("own" if of_themselves else "said", plain) if len(wording.content_words(plain)) >= enough else None


def _without_numbers(text: str) -> str:
    return re.sub(r"\b\d[\d,.]*\b", "", wording.with_digits(text))

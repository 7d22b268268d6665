"""Tells a stage direction from speech, in what a model has put between stars or in parentheses. English only.

Its place in the sentence decides most cases. In doubt the words are kept: a direction that is read aloud is only odd,
but a lost "never" is a lie.
"""

import regex

# Chiefly for the middle of a sentence, where nothing else tells "Well *coughs* no" from "Rope *costs* more".
_NOISE = r"sigh|cough|laugh|chuckle|giggle|grin|smile|smirk|wink|nod|shrug|frown|gasp|groan|sniff|yawn|pause|whisper"
_MOVEMENT = r"wave|bow|lean|wipe|glance|gesture|point"
GESTURES = rf"(?:{_NOISE}|{_MOVEMENT})s\b"
THIRD_PERSON_VERB = r"(?!(?i:is|was|has|does|this|his|its|as|yes|thanks|always|perhaps)\b)\p{L}+(?<![su])s\b"
FIRST_PERSON = regex.compile(r"\bI\b|(?i:\b(?:me|my|mine|myself|we|us|our)\b)")
AUXILIARY = (
    r"(?:am|is|are|was|were|has|have|had|do|does|did|will|would|can|could|shall|should|must|may|might|\w+n['’]t)"
)

_OBJECT = r"(?:the|an?|his|her|my|your?|up|down|off|in|into|on|at|to|over|out|away|back|around|\w+ly)\b"
_ACTION = regex.compile(rf"(?:\w+ly,? )?(?=\p{{Ll}}){THIRD_PERSON_VERB}|{THIRD_PERSON_VERB}(?: {_OBJECT}|\W*$)")
_ACTION_ON_OBJECT = regex.compile(rf"(?=\p{{Ll}}){THIRD_PERSON_VERB} {_OBJECT}")
_GESTURE = regex.compile(
    rf"(?i)(?:s?he |\w+ly )?(?:(?:{_NOISE})s\b|(?:{_MOVEMENT})s {_OBJECT})|(?:sigh|cough|sniff|gasp|clears throat)$"
)
_NAMES_GESTURE = regex.compile(
    rf"(?i)(?:(?:with )?(?:an?|another) (?:[\w,]+ ){{0,3}}|\w+ )?(?:{_NOISE})(?:ter|\w?ing)?\W*$"
    rf"|(?:s?he )?(?:{THIRD_PERSON_VERB} (?:his|her)\b|{GESTURES}\W*$)|(?:smil|chuckl|giggl|paus)ing\W*$"
)
_CLAIM = regex.compile(rf"(?i)\b(?:{AUXILIARY}|never|not)\b|\w['’](?:m|re|ve|ll|d)\b|\b(?:it|that)['’]s|\?")
_MANNER = regex.compile(r"(?i)(?!only|\w*thing)(?:\w+ly\W*$|\w{3,}ing\b)|(?:in|with) an? .*(?:voice|tone)")
_OWN_DEED = regex.compile(rf"I (?:{_NOISE}|{_MOVEMENT}|\w+ my)\b")
_UNFINISHED = regex.compile(r"(?i)(?:\b(?:s?he|it|who|that|the|an?|my|your|his|her|of|to|not|never)|n['’]t) $")
_IN_SENTENCE = regex.compile(r"[\w,;:—–'’-] ?[\"“]?\Z")
_ONE_WORD_IN = regex.compile(r"(?:^|[.!?] )\S+ \Z")
_GOES_ON = regex.compile(r" ?[\p{Ll}\d,;:.!?—–]")


def is_starred_direction(inside: str, before: str, after: str, speaker: str) -> bool:
    """`before` and `after` are the few characters on either side, and `speaker` is a pattern for its names."""
    goes_on, gesture = bool(_GOES_ON.match(after)), bool(_GESTURE.match(inside))
    if _IN_SENTENCE.search(before):
        if _UNFINISHED.search(before) or _CLAIM.search(inside):
            return False
        # A sentence that pauses or ends at the star does not need these words.
        set_apart = (before.rstrip()[-1] in ",;—–" or not goes_on) and not after.startswith(",")
        if regex.fullmatch(GESTURES, inside):  # as a noun, "*bows*" would follow a subject and its verb
            return gesture or set_apart or bool(_ONE_WORD_IN.search(before))
        return gesture or (set_apart and bool(_ACTION_ON_OBJECT.match(inside)))
    if gesture or (_ACTION.match(inside) and inside[:1].islower() and " " in inside):
        return True
    if goes_on or _CLAIM.search(inside):
        return False
    # A sentence begins with a capital, unless it trailed off just before.
    is_fragment = inside[:1].islower() and not before.rstrip().endswith(("...", "…"))
    return is_fragment or _describes(inside, speaker) or bool(_OWN_DEED.match(inside))


def is_bracketed_direction(inside: str, before: str, after: str, speaker: str) -> bool:
    if _GESTURE.match(inside):
        return True
    if not inside or _CLAIM.search(inside):
        return False
    if _IN_SENTENCE.search(before):
        return bool(_NAMES_GESTURE.match(inside)) and (after != "." or " " not in inside)
    # An aside adds to what went before, so a fragment that opens the reply is none.
    opens = not before.strip() and inside[:1].islower() and len(inside) > 2
    return opens or _describes(inside, speaker)


def _describes(inside: str, speaker: str) -> bool:
    """Whether words that stand between sentences tell what is done, or in what manner."""
    if _NAMES_GESTURE.match(inside):
        return True
    if inside.endswith("!") or (" " not in inside and inside.endswith(".")):  # "*Wolves.*", but "*Spits*"
        return False
    doer = regex.match(rf"(?:{speaker}|(?i:s?he|(?:the|his|her) \w+)) (?:{THIRD_PERSON_VERB}|\w+ed {_OBJECT})", inside)
    return bool(_ACTION.match(inside) or ((doer or _MANNER.match(inside)) and not FIRST_PERSON.search(inside)))

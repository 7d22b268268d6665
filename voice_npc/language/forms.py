"""Parts the answer to a question from the words around it."""

import re

import regex

from voice_npc.language import wording

is_small_talk = wording.finder(
    r"(?i)^(\W|\b(hi|hello|hey|there|good|morning|evening|afternoon|um+|uh+|hm+|ok|okay|what|sorry)\b)*\Z"
)
has_no_preference = wording.finder(
    r"(?i)^\W*(i (don't|do not) (know|mind|care)|not sure|no idea|you (choose|decide|pick)|whatever|skip|nothing|none)"
    r"\b[\w ]{0,20}\W*\Z"
)
_LEAD_IN = re.compile(r"(?i)^(\W*\b(hi|hello|hey|um+|uh+|well|ok|okay|so|no|yes|maybe|probably|i think|i guess)\b)*\W*")
_LOOSE_ENDS = regex.compile(r"(?ir)(?:[\s,;.!?]|\b(?:and|but|so|please|also|instead)\b)*")  # matched from the end


def trimmed(text: str) -> str:
    ends = _LOOSE_ENDS.match(text)
    return text[: ends.start()] if ends else text


def tidied(text: str) -> str:
    text = trimmed(" ".join(text.split()))
    return re.sub(r"^(A|An|The|My|To|When|That|\w{3,}ing)\b", lambda match: match[0].lower(), text)


def without_lead_in(text: str) -> str:
    return _LEAD_IN.sub("", text)

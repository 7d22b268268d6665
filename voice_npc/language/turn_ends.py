"""What a transcript says about whether the speaker has finished, and whether they want the floor. English only."""

import functools
import re

from voice_npc.language.wording import asks, finder, words

AFTER_QUESTION_S = 0.45  # outlasts most half-second breaths between a question and its afterthought
AFTER_STATEMENT_S = 0.8  # outlasts a pause of 0.65 s, with the time it takes to notice that speech has begun again
AFTER_UNFINISHED_S = 1.5

# Whisper closes a cut-off clause with a full stop or a question mark as readily as a whole one; its last word is a
# better guide. These almost never end a sentence.
_DANGLING = re.compile(
    r"(a|an|the|and|but|or|because|if|than|my|your|our|their|its|very|um+|uh+|erm?|whose|i'm|i'll|i've|i'd|you're)"
)
# These end some ("What is it for?"), but more often leave one hanging ("I need it for").
_LEANING = re.compile(r"(to|of|for|with|at|from|into|about|by|as|i|we|they|he|she)")
# These make a poor end for a question ("What do you"), though a possible one ("How are you?").
_WEAK = re.compile(r"(in|on|is|are|was|were|be|do|does|did|have|has|can|will|would|should|you|think|like|want|going)")
# An order in the form of a question grows like a statement: "Can I have a coffee? With milk."
_REQUEST = re.compile(r"(?i)\b(can|could|may|would) (i|we|you)\b|\b(tell me|explain)\b")
_BACKCHANNEL = re.compile(
    r"(([mh]+|[uao]+[hm]+|[ua]?h[ua]+h?|erm?|yeah?|yes|yep|yup|ok|okay|right|alright|all right|sure|i see|got it|go on"
    r"|wow|cool|nice|true) ?){1,4}"
)
is_wordless = finder(r"(?i)^(?:\W|\b(?:(?:ha|he|heh|hah){2,}|ha|hah|heh|a*h?choo+|ahem|ugh|cough)\b)*+\Z")


@functools.lru_cache(maxsize=256)  # asked on every tick
def wait_after(text: str) -> float:
    """The silence that must follow these words before a reply may start."""
    spoken, ending = words(text), text.rstrip("\"'”’) ")
    if not spoken:
        return AFTER_STATEMENT_S
    last = spoken[-1]
    if ending.endswith(("...", "…", ",", "-", "—")) or _DANGLING.fullmatch(last):
        return AFTER_UNFINISHED_S
    if not ending.endswith("?"):
        return AFTER_UNFINISHED_S if _LEANING.fullmatch(last) else AFTER_STATEMENT_S
    question = re.split(r"[.?!] ", ending)[-1]
    open_ended = _LEANING.fullmatch(last) or _WEAK.fullmatch(last) or _REQUEST.search(question)
    # Whisper also puts a question mark on a rising voice, which as often means "I have not finished". So only the words
    # of a whole question count, and the last cannot be what opens it: "Why?" is usually followed by a reason.
    whole = any(asks(f"{' '.join(words(clause)[:-1])}?", plainly=True) for clause in re.split(r"[,;:]", question))
    return AFTER_QUESTION_S if whole and not open_ended else AFTER_STATEMENT_S


def is_backchannel(text: str) -> bool:
    """A listener's "mm-hm", which asks the speaker to go on."""
    spoken = " ".join(words(text))
    return len(spoken) <= 24 and "?" not in text and bool(_BACKCHANNEL.fullmatch(spoken))

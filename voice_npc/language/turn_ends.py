"""What a transcript says about whether the speaker has finished, and whether they want the floor."""

import functools
import re

from voice_npc.language.languages import Language, Pattern, current
from voice_npc.language.wording import asks, finder, words

AFTER_QUESTION_S = 0.45  # outlasts most half-second breaths between a question and its afterthought
AFTER_STATEMENT_S = 0.8  # outlasts a pause of 0.65 s, with the time it takes to notice that speech has begun again
AFTER_UNFINISHED_S = 1.5

# Whisper closes a cut-off clause with a full stop or a question mark as readily as a whole one; its last word is a
# better guide.
_DANGLING, _LEANING, _WEAK = Pattern("$dangling"), Pattern("$leaning"), Pattern("$weak_end")
_BACKCHANNEL = Pattern("($backchannel ?){1,4}")
_is_polite_order = finder(r"(?i)\b$polite_order\b")
is_wordless = finder(r"(?i)^(?:\W|\b(?:(?:ha|he|heh|hah){2,}|ha|hah|heh|a*h?choo+|ahem|ugh|cough)\b)*+\Z")


def wait_after(text: str) -> float:
    """The silence that must follow these words before a reply may start."""
    return _wait_after(text, current())


@functools.lru_cache(maxsize=256)  # asked on every tick
def _wait_after(text: str, language: Language) -> float:
    spoken, ending = words(text), text.rstrip("\"'”’) ")
    if not spoken:
        return AFTER_STATEMENT_S
    last = spoken[-1]
    if ending.endswith(("...", "…", ",", "-", "—")) or _DANGLING().fullmatch(last):
        return AFTER_UNFINISHED_S
    if not ending.endswith("?"):
        return AFTER_UNFINISHED_S if _LEANING().fullmatch(last) else AFTER_STATEMENT_S
    question = re.split(r"[.?!] ", ending)[-1]
    open_ended = _LEANING().fullmatch(last) or _WEAK().fullmatch(last) or _is_polite_order(question)
    # Whisper also puts a question mark on a rising voice, which as often means "I have not finished". So only the words
    # of a whole question count, and the last cannot be what opens it: "Why?" is usually followed by a reason.
    whole = any(asks(f"{' '.join(words(clause)[:-1])}?", plainly=True) for clause in re.split(r"[,;:]", question))
    return AFTER_QUESTION_S if whole and not open_ended else AFTER_STATEMENT_S


def is_backchannel(text: str) -> bool:
    """A listener's "mm-hm", which asks the speaker to go on."""
    spoken = " ".join(words(text))
    return len(spoken) <= 24 and "?" not in text and bool(_BACKCHANNEL().fullmatch(spoken))

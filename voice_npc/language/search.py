"""Which words of a question are worth searching for. English only."""

import re

from voice_npc.language import wording

# Common in what people say and rare in what builders write, so they would pass for telling words.
FRAMING_WORDS = wording.content_words(
    "tell told say said ask think hear heard remember know mean need want like get got find look see come going make "
    "take give help please sorry thanks hello good well right sure really around round anywhere somewhere anybody "
    "somebody someone something anything people folk person thing way lot kind sort much many more"
)


def names_in(text: str) -> set[str]:
    """The stems of the words that have a capital in the middle of a sentence."""
    return wording.content_words(" ".join(re.findall(r"(?<=[\w,;:] )[A-Z][\w']+", text)))

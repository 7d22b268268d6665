"""Which words of a question are worth searching for."""

import functools
import re

from voice_npc.language import languages, wording


def framing_words() -> set[str]:
    """Common in what people say and rare in what builders write, so they would pass for telling words."""
    return _framing_words(languages.current())


@functools.cache
def _framing_words(language: languages.Language) -> set[str]:
    return wording.content_words(" ".join(language.lists["framing"]))


def names_in(text: str) -> set[str]:
    """The stems of the words that have a capital in the middle of a sentence."""
    return wording.content_words(" ".join(re.findall(rf"(?<=[\w,;:] ){wording.CAPITAL}[\w']+", text)))

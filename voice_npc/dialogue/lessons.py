"""Tells a try at a lesson's question or a quest's riddle from a remark, which must not be marked as a wrong answer."""

import functools
from dataclasses import replace
from pathlib import Path

from voice_npc.dialogue.classifier import Classes, Classifier, classes_in
from voice_npc.language import readers
from voice_npc.language.intents import LessonIntent

_MAX_CHARACTERS = 400
_REMARK, _PLAINLY_A_TRY = 0.4, 0.6  # odds; a try that is taken for a remark only has the question put again


@functools.cache
def kinds() -> Classes:
    return classes_in(Path(__file__).with_suffix(".toml"))


async def with_remarks(wish: LessonIntent, line: str, classifier: Classifier) -> LessonIntent:
    if wish != LessonIntent():
        return wish
    [odds] = await classifier.odds(kinds(), [line[-_MAX_CHARACTERS:]])
    return replace(wish, asks_teacher=odds["remark"] >= _REMARK)


async def is_guess(line: str, classifier: Classifier) -> bool:
    """A riddle stays open while the talk is of other things, so only a plain try counts."""
    if readers.read_lesson(line, ()).asks_teacher or readers.is_bare_yes(line) or readers.is_bare_no(line):
        return False
    [odds] = await classifier.odds(kinds(), [line[-_MAX_CHARACTERS:]])
    return odds["attempt"] >= _PLAINLY_A_TRY

"""Tells a learner's try at a question from a remark, which must not be marked as a wrong answer."""

import functools
from dataclasses import replace
from pathlib import Path

from voice_npc.dialogue.classifier import Classes, Classifier, classes_in
from voice_npc.language.intents import LessonIntent

_MAX_CHARACTERS = 400
_REMARK = 0.4  # odds; a try that is taken for a remark only has the question put again


@functools.cache
def kinds() -> Classes:
    return classes_in(Path(__file__).with_suffix(".toml"))


async def with_remarks(wish: LessonIntent, line: str, classifier: Classifier) -> LessonIntent:
    if wish != LessonIntent():
        return wish
    [odds] = await classifier.odds(kinds(), [line[-_MAX_CHARACTERS:]])
    return replace(wish, asks_teacher=odds["remark"] >= _REMARK)

"""Which of a character's topics, or of a quest's choices, a line means."""

from collections.abc import Sequence
from typing import NamedTuple

from voice_npc.dialogue.consent import Ask
from voice_npc.dialogue.likeness import Examples
from voice_npc.language import claims, wording
from voice_npc.language.intents import Confidence

_EVERYDAY = ("Hello.", "How are you?", "Who are you?", "What is your name?", "Thank you.", "Yes.", "No.", "Goodbye.")
_NEAR, _SAME = 0.55, 0.8


class Option(NamedTuple):
    asks: Sequence[str]
    preference: float = 0
    """Added to its likeness, to choose among options that the line may mean."""
    is_weighty: bool = False


async def meant(line: str, name: str, options: Sequence[Option], examples: Examples, ask: Ask) -> tuple[int, Confidence]:
    *found, everyday = await examples.closest(wording.parts_of(line), [*(each.asks for each in options), _EVERYDAY])
    best = max(range(len(options)), key=lambda n: found[n].score + options[n].preference)
    return best, Confidence((found[best].score >= _NEAR) + (found[best].score >= _SAME))

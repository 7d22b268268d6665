"""Has a reading model say whether a line asks for an action, and whether a reply turns it down.

It follows an unusual wording far better than a small chat model does. The large one is too slow to check every fact,
and takes too much memory to stand beside a tiny chat model.
"""

from dataclasses import dataclass
from typing import NamedTuple

from voice_npc.providers.local.catalog import LARGE_READER, READER, Recipe
from voice_npc.providers.local.reader import Reader
from voice_npc.providers.protocols import Capabilities
from voice_npc.scene import TARGET, Action

_LARGE_FROM_PARAMETERS = 1e9
_MAX_CHARACTERS = 300


class _Scale(NamedTuple):
    """For a model's log odds. It is set with `voice-npc eval tuning`."""

    weight: float
    wanted_from: float
    refused_from: float


_SCALES = {READER: _Scale(1.45, -0.5, 0.25), LARGE_READER: _Scale(2.1, -1.05, 0)}


def recipe_for(model: Capabilities) -> Recipe:
    return LARGE_READER if model.parameters >= _LARGE_FROM_PARAMETERS else READER


@dataclass(frozen=True)
class RequestReader:
    reader: Reader

    async def wants(self, line: str, action: Action, *, is_live: bool) -> float:
        """As log odds."""
        deed, scale = action.description.replace(TARGET, "something"), _SCALES[self.reader.recipe]
        question = f'A visitor says to you: "{line[-_MAX_CHARACTERS:]}"\nDoes the visitor want you to {deed} now?'
        return scale.weight * (await self.reader.says_yes(question, is_live=is_live) - scale.wanted_from)

    async def refuses(self, line: str, speech: str, *, is_live: bool) -> bool:
        question = f"A: {line[-_MAX_CHARACTERS:]}\nB: {speech[:_MAX_CHARACTERS]}\nDoes B refuse what A asks for?"
        return await self.reader.says_yes(question, is_live=is_live) > _SCALES[self.reader.recipe].refused_from

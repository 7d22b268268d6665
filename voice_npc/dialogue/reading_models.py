"""Opens the reading models that help a small chat model, each when it is first wanted."""

import asyncio
import contextlib
import logging
from collections import defaultdict

from voice_npc.errors import ProviderError
from voice_npc.providers.local.reader import LARGE_READER, READER, Reader, Recipe
from voice_npc.providers.protocols import Capabilities
from voice_npc.settings import Settings

_LARGE_FROM_PARAMETERS = 1e9


def recipe_for(model: Capabilities) -> Recipe:
    """Whoever chose a tiny chat model has no room for the large reading model either."""
    return LARGE_READER if model.small and model.parameters >= _LARGE_FROM_PARAMETERS else READER


class ReadingModels:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._open, self._missing = settings, dict[Recipe, Reader](), set[Recipe]()
        self._opening = defaultdict[Recipe, asyncio.Lock](asyncio.Lock)

    async def close(self) -> None:
        async with contextlib.AsyncExitStack() as stack:
            while self._open:
                stack.push_async_callback(self._open.popitem()[1].close)

    async def required(self, recipe: Recipe) -> Reader:
        async with self._opening[recipe]:
            if recipe not in self._open:
                await (reader := Reader(self._settings, recipe)).open()
                self._open[recipe] = reader
        return self._open[recipe]

    async def optional(self, recipe: Recipe) -> Reader | None:
        """None if it cannot be had, as on a machine that is offline."""
        if recipe not in self._missing:
            try:
                return await self.required(recipe)
            except ProviderError as fault:
                self._missing.add(recipe)
                logging.getLogger("voice_npc").warning("Lines are read less well without %s. %s", recipe.name, fault)
        return None

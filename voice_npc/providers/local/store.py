"""The model cache. A folder that exists is complete, so nothing is asked of the network twice."""

import asyncio
import dataclasses
import json
from pathlib import Path

from voice_npc.errors import ProviderError
from voice_npc.providers.local.catalog import Recipe
from voice_npc.providers.local.children import start_child


async def ensure(recipe: Recipe, models_dir: Path) -> Path:
    """The model's folder, fetched first if need be. Cancelling stops the download at once."""
    folder = models_dir / recipe.name
    if folder.is_dir():
        return folder
    with start_child("fetch", json.dumps(dataclasses.asdict(recipe)), str(folder)) as child:
        assert child.stdout is not None
        try:
            reason = await asyncio.to_thread(child.stdout.read)
        finally:
            child.kill()
    if not folder.is_dir():
        raise ProviderError(
            f"Could not fetch {recipe.name} from huggingface.co/{recipe.repo}: "
            f"{reason.strip().rstrip('.') or 'the download process died'}. "
            f"Check the name, the network and the free space in {models_dir}, then try again."
        )
    return folder

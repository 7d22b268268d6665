"""The model cache. A folder that exists is complete, so nothing is asked of the network twice."""

import asyncio
import dataclasses
import json
import shutil
from collections.abc import Iterable
from pathlib import Path

from voice_npc.errors import InputError, ProviderError
from voice_npc.providers.local.catalog import Recipe
from voice_npc.providers.local.children import start_child

PARTIAL, LOCK = ".partial", ".lock"  # beside a model's folder


async def ensure(recipe: Recipe, models_dir: Path) -> Path:
    """The model's folder, fetched first if need be."""
    await ensure_all([recipe], models_dir)
    return models_dir / recipe.name


async def ensure_all(recipes: Iterable[Recipe], models_dir: Path) -> None:
    """Gives the sizes of all that are missing before it fetches any. Cancelling stops the download at once."""
    missing = {each.name: dataclasses.asdict(each) for each in recipes if not (models_dir / each.name).is_dir()}
    if not missing:
        return
    with start_child("fetch", json.dumps(list(missing.values())), str(models_dir)) as child:
        assert child.stdout is not None
        try:
            reason = await asyncio.to_thread(child.stdout.read)
        finally:
            child.kill()
    if failed := ", ".join(name for name in missing if not (models_dir / name).is_dir()):
        raise ProviderError(
            reason.strip() or f"Could not fetch {failed}: the process died. Check the memory and {models_dir}."
        )


def cached(models_dir: Path) -> set[str]:
    """The names of the models that are there, whole or in part."""
    names = (each.name.removesuffix(PARTIAL) for each in models_dir.glob("*") if each.is_dir())
    return {name for name in names if name.strip(".")}


def remove(name: str, models_dir: Path) -> int:
    """Returns the bytes freed. A link is removed, and never what it leads to."""
    from filelock import FileLock, Timeout

    if name not in cached(models_dir):
        raise InputError(f"{name!r} is not in {models_dir}. `voice-npc models list` shows what is.")
    folder, partial, freed = models_dir / name, models_dir / f"{name}{PARTIAL}", 0
    try:
        with FileLock(models_dir / f"{name}{LOCK}", timeout=0):
            for each in (partial, folder):
                if each.is_symlink():
                    each.unlink()
                elif each.is_dir():
                    freed += bytes_in(each)
                    shutil.rmtree(each.rename(partial))  # renamed, so that half a folder never passes for a model
    except Timeout:
        raise ProviderError(f"{name} is being fetched. Stop that first.") from None
    except OSError as error:
        raise ProviderError(f"Could not remove {folder}: {error.strerror or error}.") from None
    return freed


def bytes_in(folder: Path) -> int:
    return sum(file.lstat().st_size for file in folder.rglob("*") if file.is_file())


def amount(size_bytes: int) -> str:
    megabytes = size_bytes / 1e6
    return f"{megabytes / 1000:,.1f} GB" if megabytes >= 1000 else f"{megabytes:.{int(megabytes < 10)}f} MB"

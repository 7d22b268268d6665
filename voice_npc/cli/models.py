"""`voice-npc models ...`"""

import contextlib
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Typer

from voice_npc.cli import options
from voice_npc.cli.console import show
from voice_npc.errors import InputError, VoiceNPCError

if TYPE_CHECKING:
    from voice_npc.providers.local.catalog import Recipe
    from voice_npc.settings import Settings

app = Typer(help="See, fetch and remove the embedded models.", no_args_is_help=True, rich_markup_mode=None)

_Names = Annotated[
    list[str] | None, Argument(metavar="[NAME]...", help="As in `models list`, or as for --llm, --stt and --tts.")
]


def _chosen(stage: str, choice: str, settings: "Settings") -> list["Recipe"]:
    """What a run with that option would fetch."""
    from voice_npc.providers import registry
    from voice_npc.providers.context import Context
    from voice_npc.providers.local.catalog import Recipe

    local = [f"local:{model}" for name, model in registry.parse(stage, choice) if name == "local"]
    members = (member for each in local for member in registry.create(stage, each, Context(settings)).members)
    return [member.provider.source for member in members if isinstance(member.provider.source, Recipe)]


def _is_larger(recipe: "Recipe") -> bool:
    """A chat model that is given the large reading model."""
    from voice_npc.providers.local.catalog import CHAT_MODELS

    return recipe in (CHAT_MODELS["medium"], CHAT_MODELS["large"])


def _basics(settings: "Settings") -> dict["Recipe", str]:
    """What characters need whichever providers are chosen, each with its use."""
    from voice_npc.providers.local import catalog

    voices = (*_chosen("tts", "local", settings), catalog.voice_recipe(catalog.SECOND_VOICE))
    uses = dict.fromkeys(voices, "voice") | {catalog.embedding_recipe(None): "grounding", catalog.READER: "grounding"}
    uses[catalog.embedding_recipe(settings.voice_npc_embeddings)] = "lore and memory"
    return uses if settings.voice_npc_embeddings else uses | {catalog.LARGE_EMBEDDINGS: "long lore"}


def needed_for_demo(settings: "Settings", choices: dict[str, str | None]) -> list["Recipe"]:
    """`choices` has the option for each stage that is in use. Whatever is left out is fetched when it is wanted."""
    from voice_npc.providers.local import catalog

    chosen = {stage: _chosen(stage, choice or settings.choice(stage), settings) for stage, choice in choices.items()}
    readers = [catalog.LARGE_READER if _is_larger(each) else catalog.READER for each in chosen.get("llm", ())]
    large = [catalog.LARGE_EMBEDDINGS] * (catalog.LARGE_READER in readers and not settings.voice_npc_embeddings)
    grounding = [catalog.embedding_recipe(None), *large, *readers] if readers else []
    return [*(recipe for each in chosen.values() for recipe in each), *grounding]


def _known(settings: "Settings") -> dict["Recipe", str]:
    from voice_npc.providers.local import catalog

    uses = {
        recipe: f"--{stage} local:{size}"
        for stage, sizes in (("llm", catalog.CHAT_MODELS), ("stt", catalog.WHISPER_SIZES))
        for size in sizes
        for recipe in _chosen(stage, f"local:{size}", settings)
    }
    return (
        uses
        | _basics(settings)
        | {
            catalog.LARGE_READER: "grounding and actions",
            catalog.MULTILINGUAL_EMBEDDINGS: "other languages",
            catalog.VISION: "--vision local",
        }
    )


def _named(name: str, settings: "Settings") -> "Recipe":
    found = [recipe for recipe in _known(settings) if recipe.name.lower() == name.lower()]
    choice = name if name.lower().partition(":")[0] == "local" else f"local:{name}"
    for stage in () if found else ("llm", "stt", "tts"):
        with contextlib.suppress(InputError):
            found += _chosen(stage, choice, settings)
    if len(found) > 1:
        raise InputError(f"{name!r} can mean {' or '.join(each.name for each in found)}. Give one of those names.")
    if not found:
        raise InputError(f"Unknown model {name!r}. `voice-npc models list` shows the names.")
    return found[0]


@app.command("list")
def list_models() -> None:
    """Show the known models and all that is in the cache, with sizes."""
    from voice_npc.providers.local import catalog
    from voice_npc.providers.local.store import PARTIAL, amount, bytes_in, cached
    from voice_npc.settings import load_settings

    def use_of(name: str) -> str:
        with contextlib.suppress(InputError):
            return "voice" if catalog.voice_recipe(name).name == name else "unused"
        return "named by its hub path" if "--" in name else "unused"

    settings = load_settings()
    cache, known = settings.voice_npc_models_dir, _known(settings)
    rows, total = [("NAME", "USE", "DOWNLOAD", "ON DISK", "STATE")], 0
    others = sorted(cached(cache) - {recipe.name for recipe in known})
    for recipe, use in (known | {catalog.Recipe(name, "", ()): use_of(name) for name in others}).items():
        whole, part = bytes_in(cache / recipe.name), bytes_in(cache / f"{recipe.name}{PARTIAL}")
        total += whole + part
        sizes = (recipe.download_mb * 10**6, whole or (recipe.converted_mb or recipe.download_mb) * 10**6)
        download, on_disk = (amount(size) if size else "" for size in sizes)
        state = "cached" if (cache / recipe.name).is_dir() else f"{amount(part)} fetched" if part else "not fetched"
        rows.append((recipe.name, use, download, on_disk, state))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        show("  ".join(map(str.ljust, row, widths)).rstrip())
    show(f"{cache} holds {amount(total)}. `voice-npc models remove NAME` frees a model's space.")


@app.command()
def fetch(names: _Names = None, stt: options.Stt = None, llm: options.Llm = None, tts: options.Tts = None) -> None:
    """Fetch models for use offline. With no names, all that the demo and a persona with lore or actions need."""
    from voice_npc.cli.running import run
    from voice_npc.providers.local.catalog import LARGE_READER
    from voice_npc.providers.local.store import ensure_all
    from voice_npc.settings import load_settings

    settings = load_settings()
    recipes = [_named(name, settings) for name in names] if names else list(_basics(settings))
    for stage, choice in {"stt": stt, "llm": llm, "tts": tts}.items():
        if choice or not names:
            recipes += _chosen(stage, choice or settings.choice(stage), settings)
    if not names and any(map(_is_larger, recipes)):
        recipes.append(LARGE_READER)

    run(ensure_all(recipes, cache := settings.voice_npc_models_dir))
    if not all((cache / recipe.name).is_dir() for recipe in recipes):  # a script must not take this for success
        raise VoiceNPCError("Stopped. The same command goes on from here.")
    show(f"Ready in {cache}: {', '.join(sorted({recipe.name for recipe in recipes}))}.")


@app.command()
def remove(names: Annotated[list[str], Argument(metavar="NAME...", help="As for `models fetch`.")]) -> None:
    """Delete models from the cache, with any unfinished download of them."""
    from voice_npc.providers.local import store
    from voice_npc.settings import load_settings

    settings = load_settings()
    present = store.cached(cache := settings.voice_npc_models_dir)
    folders = dict.fromkeys(name if name in present else _named(name, settings).name for name in names)
    # One that is absent goes first, so that its refusal comes before anything is deleted.
    for name in sorted(folders, key=present.__contains__):
        show(f"Removed {name}, which frees {store.amount(store.remove(name, cache))}.")

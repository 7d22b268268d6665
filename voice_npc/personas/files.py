"""Finding and reading personas: built in, installed, in `./personas/`, or by path."""

import difflib
import importlib.metadata
import importlib.resources
from pathlib import Path

from voice_npc.errors import InputError
from voice_npc.personas import cards
from voice_npc.personas.persona import Persona, slug
from voice_npc.util.documents import read_toml, validate

ENTRY_POINT_GROUP = "voice_npc.personas"
FOLDER = Path("personas")
FILE_IN_FOLDER = "persona.toml"
BUILT_IN = Path(__file__).parent / "builtin"
_BUILT_IN_LORE = "builtin:"

Source = Path | importlib.metadata.EntryPoint


def available() -> dict[str, Source]:
    """Personas by name. An installed one takes the place of a built-in one, and one in `./personas/` of both."""
    installed = {entry.name.lower(): entry for entry in importlib.metadata.entry_points(group=ENTRY_POINT_GROUP)}
    return {**_in_folder(BUILT_IN), **installed, **_in_folder(FOLDER)}


def _in_folder(folder: Path) -> dict[str, Path]:
    files = {path.stem.lower(): path for path in sorted(folder.glob("*")) if path.suffix.lower() == ".toml"}
    return files | {path.name.lower(): path for path in sorted(folder.glob("*")) if _child(path, FILE_IN_FOLDER)}


def members(name_or_path: str) -> list[str]:
    """The personas in a folder of several, which is named by its path or as one in `./personas/`; or else just this."""
    if name_or_path.lower() in available():
        return [name_or_path]
    folder = Path(name_or_path).expanduser()
    folder = folder if folder.is_dir() else _child(FOLDER, name_or_path.lower()) or folder
    inside = _in_folder(folder) if folder.is_dir() and not _child(folder, FILE_IN_FOLDER) else {}
    return [str(path) for _, path in sorted(inside.items())] or [name_or_path]


def casts() -> dict[str, list[str]]:
    """The folders of several personas in `./personas/`."""
    found = {path.name.lower(): members(str(path)) for path in sorted(FOLDER.glob("*")) if path.is_dir()}
    return {name: paths for name, paths in found.items() if Path(paths[0]).parent != FOLDER}


def _child(folder: Path, name: str) -> Path | None:
    return next((path for path in folder.glob("*") if path.name.lower() == name), None)


def locate(name_or_path: str | Path) -> Path:
    """The persona's file."""
    known, path = available(), Path(name_or_path).expanduser()
    if isinstance(name_or_path, str) and name_or_path.lower() in known:
        source = known[name_or_path.lower()]
        path = source if isinstance(source, Path) else _installed(source)
    elif not (path.suffix or len(path.parts) > 1 or path.exists()):
        close = "".join(f" Did you mean {name}?" for name in difflib.get_close_matches(path.name.lower(), known, 1))
        raise InputError(f"Unknown persona {path.name!r}.{close} Give a file's path, or one of: {', '.join(known)}.")
    return _child(path, FILE_IN_FOLDER) or path / FILE_IN_FOLDER if path.is_dir() else path


def _installed(entry: importlib.metadata.EntryPoint) -> Path:
    """The entry point names a package that is the persona's folder, or a path to its file or folder."""
    try:
        target = entry.load()
        return Path(target if entry.attr else str(importlib.resources.files(target)))
    except Exception as error:  # anybody's code
        raise InputError(f"The installed persona {entry.name!r} ({entry.value}) failed to load: {error}.") from None


def lore_path(entry: Path, file: Path) -> Path:
    """An entry of `file`'s lore list. Built-in lore goes by name, so that a copy of a persona still finds it."""
    if not (name := str(entry).lower()).startswith(_BUILT_IN_LORE):
        return (file.parent / entry.expanduser()).resolve()
    pages = {f"{_BUILT_IN_LORE}{page.stem}": page.resolve() for page in sorted(BUILT_IN.glob("lore/*.md"))}
    if name not in pages:
        raise InputError(f"{file}: there is no lore {str(entry)!r}. Built in: {', '.join(pages)}.")
    return pages[name]


def load_persona(name_or_path: str | Path | Persona) -> Persona:
    """Its lore paths come back absolute, with the `lore` folder beside a `persona.toml` among them."""
    if isinstance(name_or_path, Persona):
        return name_or_path
    path = locate(name_or_path)
    is_card = path.suffix.lower() in cards.SUFFIXES
    persona = validate(Persona, cards.read_card(path) if is_card else read_toml(path, "persona file"), path)
    beside = _child(path.parent, "lore") if path.name.lower() == FILE_IN_FOLDER else None
    lore = [*(lore_path(each, path) for each in persona.lore), *filter(None, [beside])]
    # Two guards may share a name, and two files a stem, but no two characters their memories.
    stem = path.resolve().parent.name if path.name.lower() == FILE_IN_FOLDER else path.stem
    key = persona.id or "/".join(dict.fromkeys(map(slug, (stem, persona.name))))
    return persona.model_copy(update={"id": key, "lore": tuple(dict.fromkeys(each.resolve() for each in lore))})

"""Making persona files: from a template, or from a character card or World Info. Nothing is ever overwritten."""

import re
import shutil
import tempfile
from pathlib import Path

import tomli_w

from voice_npc.errors import InputError
from voice_npc.memory.lore import lorebook
from voice_npc.memory.lore.macros import Report
from voice_npc.personas import cards
from voice_npc.personas.files import FILE_IN_FOLDER, load_persona, locate
from voice_npc.personas.persona import Persona, slug
from voice_npc.util.documents import read_text, validate

_TEMPLATE = Path(__file__).parent / "template.toml"


def _create(name: str, parent: Path, files: dict[str, bytes]) -> Path:
    if not slug(name):
        raise InputError(f"A persona's name needs a letter or a digit, which {name!r} lacks.")
    folder = parent / slug(name)
    if taken := next((path for path in (folder, folder.with_suffix(".toml")) if path.exists()), None):
        raise InputError(f"{taken} already exists. Move it, or choose another folder with --to.")
    try:
        parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=parent) as scratch:
            staged = Path(scratch, "persona")
            for relative, content in files.items():
                (staged / relative).parent.mkdir(parents=True, exist_ok=True)
                (staged / relative).write_bytes(content)
            shutil.move(staged, folder)
    except OSError as error:
        raise InputError(f"Cannot write {folder}: {error.strerror}.") from None
    return folder / FILE_IN_FOLDER


def new_persona(name: str, parent: Path, like: str | None = None) -> Path:
    source = locate(like) if like else _TEMPLATE
    if source.suffix.lower() in cards.SUFFIXES:
        raise InputError(f"{source} is a character card. Use `personas import` for it.")
    shown = name.replace("_", " ").title() if name.islower() else name
    validate(Persona, {"name": shown, "description": "-"}, "The new persona")
    line = tomli_w.dumps({"name": shown}).strip()
    text = re.sub(r"(?im)^[ \t]*name\s*=.*$", lambda _: line, read_text(source, "persona file"), count=1)
    text = re.sub(r"(?im)^[ \t]*id\s*=.*\n", "", text)  # a copy has memories of its own
    lore = source.parent / "lore" if source.name.lower() == FILE_IN_FOLDER and load_persona(source) else None
    copies = {f"lore/{path.relative_to(lore)}": path.read_bytes() for path in lore.rglob("*.*")} if lore else {}
    return _create(name, parent, {FILE_IN_FOLDER: text.encode(), **copies})


def import_file(file: Path, parent: Path, report: Report) -> Path:
    """A card becomes a persona's folder in `parent`, and World Info a Markdown file in `parent`'s lore folder."""
    if (entries := lorebook.entries_of(cards.decode(file))) is None:
        return import_card(file, parent, report)
    if not (text := "".join(lorebook.sections(entries, lorebook.ANY_CHARACTER, report))):
        raise InputError(f"{file} has no entry that is switched on and has text.")
    page = parent / "lore" / f"{file.stem}.md"
    if page.exists():
        raise InputError(f"{page} already exists. Move it, or choose another folder with --to.")
    try:
        page.parent.mkdir(parents=True, exist_ok=True)
        page.write_bytes(text.encode())
    except OSError as error:
        raise InputError(f"Cannot write {page}: {error.strerror}.") from None
    return page


def import_card(card: Path, parent: Path, report: Report = lambda remark: None) -> Path:
    """The card itself is kept in the folder, with its credits, other greetings and extensions."""
    table = cards.read_card(card, report)
    validate(Persona, table, card)
    files = {f"card{card.suffix.lower()}": card.read_bytes()}
    if lore := table.pop("lore_text", ""):
        files["lore/lorebook.md"] = lore.encode()
    examples = "".join(f"\n[[examples]]\n{tomli_w.dumps(example)}" for example in table.pop("examples", ()))
    files[FILE_IN_FOLDER] = (tomli_w.dumps(table, multiline_strings=True) + examples).encode()
    return _create(table["name"], parent, files)

"""`voice-npc memory ...`"""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from voice_npc.cli import options
from voice_npc.cli.console import note, show
from voice_npc.errors import InputError

if TYPE_CHECKING:
    from voice_npc.memory.visitors.database import Database

app = Typer(help="See, export, erase and link what characters remember.", no_args_is_help=True, rich_markup_mode=None)

_Visitor = Annotated[str, Argument(metavar="VISITOR", help="An id, or a name that only one visitor has.")]
_Anyone = Annotated[str | None, Argument(metavar="[VISITOR]", help="An id or a name. Default: everyone.")]
_Character = Annotated[str | None, Option(metavar="NAME", help="Only what this character remembers.")]


@contextlib.contextmanager
def opened_store(data_dir: Path | None, memory: str | None, *, create: bool = False) -> Iterator["Database | None"]:
    """None if there is no store yet."""
    from voice_npc.memory.visitors.database import Database
    from voice_npc.settings import load_settings

    settings = load_settings(data_dir)
    # With memory switched off, what was stored before can still be seen and erased.
    place = settings.memory_store(memory) or settings.memory_store(True)
    assert place is not None
    with contextlib.closing(Database(place)) as database:
        yield None if database.file and not database.file.exists() and not create else database


def _required(database: "Database | None") -> "Database":
    if database is None:
        raise InputError("Nothing is remembered of anyone yet. Is --data-dir right?")
    return database


@app.command("list")
def list_visitors(
    visitor: _Anyone = None,
    character: _Character = None,
    data_dir: options.DataDir = None,
    memory: options.Memory = None,
) -> None:
    """Show who is remembered, and by whom."""
    from voice_npc.memory.visitors import admin

    with opened_store(data_dir, memory) as database:
        records = admin.export(database, visitor, character) if database else []
    for each in records:
        who = " ".join([each["visitor"], *([f"({each['name']})"] if each["name"] else []), *each["linked"]])
        counts = ", ".join(f"{len(each[kind])} {kind}" for kind in ("messages", "facts", "summaries"))
        show(f"{who} with {each['character']}: {counts}; last seen {each['last_seen']}")
    if not records:
        note("Nobody is remembered. A visitor needs a name or an id, as with `talk --speaker NAME`.")


@app.command()
def export(
    visitor: _Anyone = None,
    character: _Character = None,
    data_dir: options.DataDir = None,
    memory: options.Memory = None,
) -> None:
    """Print all that is remembered, as JSON."""
    from voice_npc.memory.visitors import admin

    with opened_store(data_dir, memory) as database:
        records = admin.export(_required(database), visitor, character) if database or visitor else []
    print(json.dumps(records, indent=2))


@app.command()
def forget(
    visitor: _Visitor, character: _Character = None, data_dir: options.DataDir = None, memory: options.Memory = None
) -> None:
    """Erase a visitor. Running NPCs forget them too."""
    from voice_npc.memory.visitors import admin

    with opened_store(data_dir, memory) as database:
        count = admin.forget(_required(database), visitor, character)
    show(f"{visitor} is forgotten by {count} character{'s' * (count != 1)}.")


@app.command()
def link(
    first: Annotated[str, Argument(metavar="ID")],
    second: Annotated[str, Argument(metavar="OTHER_ID")],
    data_dir: options.DataDir = None,
    memory: options.Memory = None,
) -> None:
    """Make two ids one visitor, such as text:brin and microphone:brin."""
    from voice_npc.memory.visitors import admin

    with opened_store(data_dir, memory, create=True) as database:
        admin.link(_required(database), first, second)
    show(f"{first} and {second} are one visitor.")

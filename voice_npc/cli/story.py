"""`voice-npc story ...`"""

import contextlib
import json
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from voice_npc.cli import options
from voice_npc.cli.console import note, show
from voice_npc.cli.memory import opened_store
from voice_npc.errors import InputError
from voice_npc.story.values import TRUST, VISITOR, Value, check_change, check_name

if TYPE_CHECKING:
    from voice_npc.memory.story.store import StoryStore

app = Typer(help="Read and change the story that characters share.", no_args_is_help=True, rich_markup_mode=None)

_Name = Annotated[str, Argument(metavar="NAME")]
_Visitor = Annotated[str | None, Option(metavar="WHO", help="An id or a name. Default: the world.")]
_TAKES_NEGATIVE_NUMBERS = {"ignore_unknown_options": True}


@contextlib.contextmanager
def _opened(
    visitor: str | None, data_dir: Path | None, memory: str | None, *, create: bool = False
) -> Iterator[tuple["StoryStore | None", str]]:
    """The store, if there is one yet, and the visitor's id."""
    from voice_npc.memory.story.store import StoryStore
    from voice_npc.memory.visitors import admin

    if visitor is not None and not visitor.strip():
        raise InputError("--visitor needs an id or a name.")
    with opened_store(data_dir, memory, create=create) as database:
        yield StoryStore(database) if database else None, admin.id_of(database, visitor) if database and visitor else ""


def _scoped(name: str, visitor: str | None) -> str:
    if (name := check_name(name)) == TRUST:
        raise InputError("Each character has a trust of its own. `memory export` shows it, and `npc.story` changes it.")
    if name.startswith(VISITOR) and not visitor:
        raise InputError(f"{name} belongs to a visitor. Say whose with --visitor.")
    return f"{VISITOR * bool(visitor)}{name.removeprefix(VISITOR)}"


def _value(text: str) -> Value | None:
    """What is not a flag, a number or null is a text."""
    with contextlib.suppress(ValueError):
        value = json.loads(text.lower() if text.isalpha() else text)
        if isinstance(value, Value | None):
            return value
    return text


def _show(visitor: str, name: str, value: Value | None) -> None:
    show(f"{f'{visitor} ' * bool(visitor)}{name.removeprefix(VISITOR)} = {json.dumps(value, ensure_ascii=False)}")


def _change(name: str, text: str, visitor: str | None, data_dir: Path | None, memory: str | None, adds: bool) -> None:
    change = check_change(_scoped(name, visitor), _value(text), adds=adds)
    with _opened(visitor, data_dir, memory, create=True) as (store, who):
        assert store
        store.write(who, [change], uuid.uuid4().hex)
        _show(who, change.name, store.read(who).get(change.name))


@app.command("list")
def list_values(
    visitor: Annotated[str | None, Option(metavar="WHO", help="Only this visitor's values.")] = None,
    data_dir: options.DataDir = None,
    memory: options.Memory = None,
) -> None:
    """Show every value that is set."""
    with _opened(visitor, data_dir, memory) as (store, who):
        entries = [each for each in (store.entries() if store else ()) if not who or each.visitor == who]
    for entry in entries:
        _show(*entry)
    if not entries:
        note("Nothing is set.")


@app.command()
def get(name: _Name, visitor: _Visitor = None, data_dir: options.DataDir = None, memory: options.Memory = None) -> None:
    """Print a value as JSON: null if it was never set."""
    name = _scoped(name, visitor)
    with _opened(visitor, data_dir, memory) as (store, who):
        print(json.dumps(store.read(who).get(name) if store else None))


@app.command("set", context_settings=_TAKES_NEGATIVE_NUMBERS)
def set_value(
    name: _Name,
    value: Annotated[
        str, Argument(metavar="[VALUE]", help="true, false, a number, a text, or null to clear it.")
    ] = "true",
    visitor: _Visitor = None,
    data_dir: options.DataDir = None,
    memory: options.Memory = None,
) -> None:
    """Set a value. Running NPCs go by it from their next turn."""
    _change(name, value, visitor, data_dir, memory, False)


@app.command(context_settings=_TAKES_NEGATIVE_NUMBERS)
def add(
    name: _Name,
    amount: Annotated[str, Argument(metavar="[AMOUNT]")] = "1",
    visitor: _Visitor = None,
    data_dir: options.DataDir = None,
    memory: options.Memory = None,
) -> None:
    """Add to a counter."""
    _change(name, amount, visitor, data_dir, memory, True)


@app.command()
def reset(
    visitor: Annotated[str | None, Option(metavar="WHO", help="Clear this visitor's values.")] = None,
    everything: Annotated[bool, Option("--all", help="Clear the world's values and every visitor's.")] = False,
    data_dir: options.DataDir = None,
    memory: options.Memory = None,
) -> None:
    """Clear values. Memories, trust and quests stay; `memory forget` erases those."""
    if everything == (visitor is not None):
        raise InputError("Say what to clear: --visitor WHO or --all.")
    with _opened(visitor, data_dir, memory) as (store, who):
        count = store.reset(who) if store else 0
    show(f"Cleared {count} value{'s' * (count != 1)}.")

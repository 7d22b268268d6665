"""An operator's queries: who is remembered, what of them, and erasing or joining it."""

import datetime
from typing import Any

import sqlalchemy as sa

from voice_npc.errors import InputError
from voice_npc.memory.visitors.database import Database
from voice_npc.memory.visitors.facts import SUMMARY
from voice_npc.memory.visitors.records import further_along, new_revision
from voice_npc.memory.visitors.store import main_id
from voice_npc.memory.visitors.tables import links, messages, notes, outcomes, relations
from voice_npc.scene import MAX_NAME_CHARACTERS

_BY_NAME = ("text:", "file:", "microphone:", "game:")  # these ids are made in lower case


def _when(seconds: float) -> str:
    return datetime.datetime.fromtimestamp(seconds, datetime.UTC).isoformat(timespec="seconds")


def _chosen(connection: sa.Connection, visitor: str | None, character: str | None) -> list[sa.Row[Any]]:
    """A visitor goes by id, or by a name that only one has."""
    rows = list(connection.execute(sa.select(relations).order_by("visitor", "character")))
    if character:
        wanted = character.casefold().replace(" ", "_")
        rows = [row for row in rows if wanted in (row.character.casefold(), *row.character.split("/"))]
    if visitor is None:
        return rows
    ids = [main_id(connection, each) for each in (visitor, visitor.casefold())]
    by_id = next(filter(None, ([row for row in rows if row.visitor == each] for each in ids)), [])
    named = {row.visitor for row in rows if (row.name or "").casefold() == visitor.casefold()}
    if not by_id and len(named) > 1:
        raise InputError(f"Several visitors are called {visitor}. Give an id: {', '.join(sorted(named))}.")
    if not by_id and not named:
        raise InputError(f"Nothing is remembered of {visitor!r}. `voice-npc memory list` shows who is.")
    return by_id or [row for row in rows if row.visitor in named]


def export(database: Database, visitor: str | None = None, character: str | None = None) -> list[dict[str, Any]]:
    with database.transaction(writing=False) as connection:
        return [_export(connection, row) for row in _chosen(connection, visitor, character)]


def _export(connection: sa.Connection, row: sa.Row[Any]) -> dict[str, Any]:
    said = connection.execute(sa.select(messages).filter_by(relation=row.id).order_by("at", "id")).all()
    kept = connection.execute(sa.select(notes).filter_by(relation=row.id).order_by("at", "id")).all()
    settled = connection.execute(sa.select(outcomes).filter_by(relation=row.id).order_by("at")).all()
    aliases = connection.scalars(sa.select(links.c.alias).filter_by(visitor=row.visitor))
    return {
        "visitor": row.visitor,
        "name": row.name,
        "linked": [alias for alias in aliases if not (alias.endswith("#") and len(alias) > MAX_NAME_CHARACTERS)],
        "character": row.character,
        "last_seen": _when(row.last_seen),
        "messages": [{"role": each.role, "text": each.text, "at": _when(each.at)} for each in said],
        "facts": [each.text for each in kept if not each.topic.startswith(SUMMARY)],
        "summaries": [each.text for each in kept if each.topic.startswith(SUMMARY)],
        "states": row.states,
        "outcomes": [{"id": each.id, **each.details, "at": _when(each.at)} for each in settled],
    }


def forget(database: Database, visitor: str, character: str | None = None) -> int:
    """Returns how many characters forgot."""
    with database.transaction(writing=True) as connection:
        rows = _chosen(connection, visitor, character)
        connection.execute(relations.delete().where(relations.c.id.in_([row.id for row in rows])))
        if not character:
            connection.execute(links.delete().filter_by(visitor=rows[0].visitor))
    database.scrub()
    return len(rows)


def link(database: Database, first: str, second: str) -> None:
    """From now on they are one visitor, under the first id, with all that was remembered of either."""
    if odd := next((each for each in (first, second) if not each.partition(":")[2]), None):
        raise InputError(
            f"{odd!r} is not a visitor's id. One looks like text:brin; `voice-npc memory list` shows them."
        )
    first, second = (each.casefold() if each.lower().startswith(_BY_NAME) else each for each in (first, second))
    with database.transaction(writing=True) as connection:
        main, alias = main_id(connection, first), main_id(connection, second)
        if main == alias:
            return
        connection.execute(links.update().filter_by(visitor=alias).values(visitor=main))
        connection.execute(links.insert().values(alias=alias, visitor=main))
        for row in connection.execute(sa.select(relations).filter_by(visitor=alias).with_for_update()).all():
            same = sa.select(relations).filter_by(visitor=main, character=row.character).with_for_update()
            if other := connection.execute(same).first():
                _merge(connection, row, other)
            else:
                connection.execute(relations.update().filter_by(id=row.id).values(visitor=main))


def _merge(connection: sa.Connection, source: sa.Row[Any], target: sa.Row[Any]) -> None:
    for table in (messages, notes, outcomes):
        connection.execute(table.update().filter_by(relation=source.id).values(relation=target.id))
    states = further_along(source.states, target.states)
    merged = {
        "states": states,
        "last_seen": max(source.last_seen, target.last_seen),
        "name": target.name or source.name,
    }
    connection.execute(relations.update().filter_by(id=target.id).values(revision=new_revision(), **merged))
    connection.execute(relations.delete().filter_by(id=source.id))

"""An operator's queries: who is remembered, what of them, and erasing or joining it."""

import datetime
import json
import time
from typing import Any

import sqlalchemy as sa

from voice_npc.errors import InputError
from voice_npc.memory.visitors.database import Database
from voice_npc.memory.visitors.facts import SUMMARY, Note
from voice_npc.memory.visitors.records import further_along, new_revision
from voice_npc.memory.visitors.store import main_id
from voice_npc.memory.visitors.tables import links, messages, notes, outcomes, relations, rumours, story
from voice_npc.scene import MAX_NAME_CHARACTERS, Visitor

_BY_NAME = ("text:", "file:", "microphone:", "game:")  # these ids are made in lower case


class NotRemembered(InputError):
    pass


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
        raise NotRemembered(f"Nothing is remembered of {visitor!r}. `voice-npc memory list` shows who is.")
    return by_id or [row for row in rows if row.visitor in named]


def export(database: Database, visitor: str | None = None, character: str | None = None) -> list[dict[str, Any]]:
    with database.transaction(writing=False) as connection:
        return [_export(connection, row) for row in _chosen(connection, visitor, character)]


def _export(connection: sa.Connection, row: sa.Row[Any]) -> dict[str, Any]:
    words = sa.select(messages.c.role, messages.c.text, messages.c.at).filter_by(relation=row.id)
    said = connection.execute(words.order_by(messages.c.at, messages.c.id)).all()
    kept = connection.execute(sa.select(notes).filter_by(relation=row.id).order_by("at", "id")).all()
    settled = connection.execute(sa.select(outcomes).filter_by(relation=row.id).order_by("at")).all()
    aliases = connection.scalars(sa.select(links.c.alias).filter_by(visitor=row.visitor))
    passed_on = connection.scalars(sa.select(rumours.c.text).filter_by(relation=row.id).order_by("id"))
    values = connection.execute(sa.select(story.c.name, story.c.value).filter_by(visitor=row.visitor).order_by("id"))
    return {
        "visitor": row.visitor,
        "name": row.name,
        "linked": [alias for alias in aliases if not (alias.endswith("#") and len(alias) > MAX_NAME_CHARACTERS)],
        "character": row.character,
        "last_seen": _when(row.last_seen),
        "messages": [{"role": each.role, "text": each.text, "at": _when(each.at)} for each in said],
        "facts": [each.text for each in kept if not each.topic.startswith(SUMMARY)],
        "fact_details": [_details(each) for each in kept if not each.topic.startswith(SUMMARY)],
        "summaries": [each.text for each in kept if each.topic.startswith(SUMMARY)],
        "gossip": list(dict.fromkeys(passed_on)),
        "states": row.states,
        "story": {
            name: json.loads(value)
            for name, value in {row.name: row.value for row in values}.items()
            if value != "null"
        },
        "outcomes": [{"id": each.id, **each.details, "at": _when(each.at)} for each in settled],
    }


def _details(fact: sa.Row[Any]) -> dict[str, str]:
    note = Note(fact.topic, fact.text)
    return {"who": fact.who, "kind": note.kind, "what": note.gist, "source": fact.source, "when": _when(fact.at)}


def id_of(database: Database, visitor: str) -> str:
    """An id, or the name of somebody who is remembered, or else a name as `ask` takes it."""
    with database.transaction(writing=False) as connection:
        return _id_of(connection, visitor)


def _id_of(connection: sa.Connection, visitor: str) -> str:
    if visitor.partition(":")[2]:
        return main_id(connection, visitor.casefold() if visitor.lower().startswith(_BY_NAME) else visitor)
    typed = main_id(connection, Visitor.named("text", visitor).id or "")
    rows = connection.execute(sa.select(relations.c.visitor, relations.c.name))
    named = {row.visitor for row in rows if (row.name or "").casefold() == visitor.casefold()}
    if len(named) > 1 and typed not in named:
        raise InputError(f"Several visitors are called {visitor}. Give an id: {', '.join(sorted(named))}.")
    return named.pop() if len(named) == 1 else typed


def forget(database: Database, visitor: str, character: str | None = None) -> int:
    """Returns how many characters forgot."""
    with database.transaction(writing=True) as connection:
        try:
            rows = _chosen(connection, visitor, character)
        except NotRemembered:  # a game may have set values for somebody who never spoke
            in_story = story.delete().filter_by(visitor=_id_of(connection, visitor))
            if character or not connection.execute(in_story).rowcount:
                raise
            rows = []
        connection.execute(relations.delete().where(relations.c.id.in_([row.id for row in rows])))
        if rows:
            retold = messages.c.about == rows[0].visitor
            tellers = sa.select(relations.c.id).where(relations.c.character.in_([row.character for row in rows]))
            _erase(connection, messages, retold & messages.c.relation.in_(tellers) if character else retold)
        for table in (links, story) if rows and not character else ():
            connection.execute(table.delete().filter_by(visitor=rows[0].visitor))
    database.scrub()
    return len(rows)


def expire(database: Database, days: float) -> None:
    """Erases the words that are older. States, outcomes and the story stay, so that no reward is earned twice."""
    before = time.time() - days * 86_400
    with database.transaction(writing=True) as connection:
        erased = sum(_erase(connection, table, table.c.at < before) for table in (messages, notes, rumours))
    if erased:
        database.scrub()


def _erase(connection: sa.Connection, table: sa.Table, which: sa.ColumnElement[bool]) -> int:
    """The new revision makes running NPCs read those records again."""
    touched = relations.c.id.in_(sa.select(table.c.relation).where(which))
    connection.execute(relations.update().where(touched).values(revision=new_revision()))
    return connection.execute(table.delete().where(which)).rowcount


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
        connection.execute(story.update().filter_by(visitor=alias).values(visitor=main))
        connection.execute(messages.update().filter_by(about=alias).values(about=main))
        for row in connection.execute(sa.select(relations).filter_by(visitor=alias).with_for_update()).all():
            same = sa.select(relations).filter_by(visitor=main, character=row.character).with_for_update()
            if other := connection.execute(same).first():
                _merge(connection, row, other)
            else:
                connection.execute(relations.update().filter_by(id=row.id).values(visitor=main))


def _merge(connection: sa.Connection, source: sa.Row[Any], target: sa.Row[Any]) -> None:
    for table in (messages, notes, outcomes, rumours):
        connection.execute(table.update().filter_by(relation=source.id).values(relation=target.id))
    states = further_along(source.states, target.states)
    merged = {
        "states": states,
        "last_seen": max(source.last_seen, target.last_seen),
        "name": target.name or source.name,
    }
    connection.execute(relations.update().filter_by(id=target.id).values(revision=new_revision(), **merged))
    connection.execute(relations.delete().filter_by(id=source.id))

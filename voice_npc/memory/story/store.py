"""The story's queries. Each is one transaction, and blocks.

A value is the newest row of its name. Older rows stay for a while, so that every process can report every change.
"""

import json
import time
import uuid
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import sqlalchemy as sa

from voice_npc.memory.visitors.database import Database
from voice_npc.memory.visitors.store import main_id
from voice_npc.memory.visitors.tables import links, story
from voice_npc.story.values import VISITOR, Change, Value, is_same

WORLD = ""
_KEPT_S = 60
_MAX_NEWS = 1000
_WRITING_LOCK = 0x766E7073


class Entry(NamedTuple):
    visitor: str
    name: str
    value: Value | None


def _values(connection: sa.Connection, *conditions: sa.ColumnElement[bool]) -> list[Entry]:
    newest = sa.select(sa.func.max(story.c.id)).where(*conditions).group_by(story.c.visitor, story.c.name)
    rows = connection.execute(sa.select(story).where(story.c.id.in_(newest)).order_by("visitor", "name"))
    return [Entry(row.visitor, row.name, value) for row in rows if (value := json.loads(row.value)) is not None]


class StoryStore:
    def __init__(self, database: Database) -> None:
        self.database = database

    def read(self, visitor: str) -> dict[str, Value]:
        """The world's values and the visitor's, if there is one, by the names that a condition uses."""
        with self.database.transaction(writing=False) as connection:
            entries = _values(connection, story.c.visitor.in_([WORLD, visitor and main_id(connection, visitor)]))
        return {f"{VISITOR * bool(who)}{name}": value for who, name, value in entries if value is not None}

    def entries(self) -> list[Entry]:
        """A visitor's are given under each id that is linked to theirs, too."""
        with self.database.transaction(writing=False) as connection:
            entries, aliases = _values(connection), defaultdict[str, list[str]](list)
            for row in connection.execute(sa.select(links)):
                aliases[row.visitor].append(row.alias)
        return [each._replace(visitor=who) for each in entries for who in (each.visitor, *aliases[each.visitor])]

    def reset(self, visitor: str | None) -> int:
        """Clears one visitor's values, or all. Returns how many there were."""
        with self.database.transaction(writing=True) as connection:
            self._lock(connection)
            own = [story.c.visitor == main_id(connection, visitor)] if visitor else []
            entries, batch = _values(connection, *own), uuid.uuid4().hex
            for entry in entries:
                _change(connection, entry.visitor, Change(entry.name, None), batch)
        return len(entries)

    def _lock(self, connection: sa.Connection) -> None:
        """So that no sum is lost, and rows appear in the order of their ids. SQLite has one writer anyway."""
        if not self.database.file:
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_WRITING_LOCK)))

    def write(self, visitor: str, changes: Sequence[Change], batch: str) -> list[Entry]:
        """Returns what has really changed. A `batch` is carried out once, however often it is tried."""
        with self.database.transaction(writing=True) as connection:
            self._lock(connection)
            if not connection.scalar(sa.select(story.c.id).filter_by(batch=batch).limit(1)):
                for change in changes:
                    owner = main_id(connection, visitor) if change.name.startswith(VISITOR) else WORLD
                    _change(connection, owner, change, batch)
            rows = connection.execute(sa.select(story).filter_by(batch=batch).order_by("id"))
            return [Entry(row.visitor and visitor, row.name, json.loads(row.value)) for row in rows]

    def news(self, after: int | None) -> tuple[int, list[tuple[str, Entry]]]:
        """The newest row's id, and the changes since `after`, each with its batch."""
        with self.database.transaction(writing=False) as connection:
            if after is None:
                return connection.scalar(sa.select(sa.func.max(story.c.id))) or 0, []
            rows = connection.execute(sa.select(story).where(story.c.id > after).order_by("id").limit(_MAX_NEWS)).all()
        changes = [(row.batch, Entry(row.visitor, row.name, json.loads(row.value))) for row in rows]
        return rows[-1].id if rows else after, changes


def _change(connection: sa.Connection, owner: str, change: Change, batch: str) -> None:
    name, now = change.name.removeprefix(VISITOR), time.time()
    same = story.c.visitor == owner, story.c.name == name
    old = json.loads(connection.scalar(sa.select(story.c.value).where(*same).order_by(story.c.id.desc())) or "null")
    if not is_same(old, new := change.applied_to(old)):
        connection.execute(story.delete().where(*same, story.c.at < now - _KEPT_S))
        connection.execute(story.insert().values(visitor=owner, name=name, value=json.dumps(new), batch=batch, at=now))

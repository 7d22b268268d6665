"""A running NPC's queries. Each is one transaction, and blocks."""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np
import sqlalchemy as sa

from voice_npc.events import Outcome
from voice_npc.memory.visitors.database import Database
from voice_npc.memory.visitors.facts import Note
from voice_npc.memory.visitors.note_index import MAX_NOTES
from voice_npc.memory.visitors.records import QUEST, Backlog, Pair, Remembered, TurnRecord, Written, progress
from voice_npc.memory.visitors.tables import links, messages, notes, outcomes, relations
from voice_npc.providers.local.embeddings import Vectors
from voice_npc.providers.protocols import Message
from voice_npc.scene import MAX_NAME_CHARACTERS

SUMMARY_MESSAGES = 8
_LEFT_AFTER_S = 300


def storable(text: str) -> str:
    """PostgreSQL takes no NUL, and no driver half of a surrogate pair."""
    return text.replace("\0", " ").encode(errors="replace").decode()


# Built once, since every turn runs them, and building a statement costs more than running it.
_VISITOR, _CUT_VISITOR = sa.bindparam("visitor", type_=sa.Text), sa.bindparam("cut", type_=sa.Text)
_LINKED = sa.select(links.c.visitor).where((links.c.alias == _VISITOR) | (links.c.alias == _CUT_VISITOR)).limit(1)
_MAIN_ID = sa.func.coalesce(_LINKED.scalar_subquery(), _VISITOR)
_RELATION = sa.select(relations).filter_by(character=sa.bindparam("character"), visitor=_MAIN_ID)
_LOCKED_RELATION = _RELATION.with_for_update(of=relations)


def _aliases(visitor: str) -> dict[str, str]:
    """An alias that ends in `#` stands for every long name that schema 0001 had cut to it."""
    visitor = storable(visitor)
    cut = "".join(visitor.rpartition("#")[:2]) if len(visitor) > MAX_NAME_CHARACTERS else visitor
    return {"visitor": visitor, "cut": cut}


def main_id(connection: sa.Connection, visitor: str) -> str:
    return connection.scalar(_LINKED, _aliases(visitor)) or storable(visitor)


def _relation(connection: sa.Connection, pair: Pair, *, lock: bool = False) -> sa.Row[Any] | None:
    query = _LOCKED_RELATION if lock else _RELATION
    return connection.execute(query, {"character": pair.character, **_aliases(pair.visitor)}).first()


def _add_notes(connection: sa.Connection, relation: int, new: Sequence[Note], at: float) -> None:
    own = notes.c.relation == relation
    for note in new:
        connection.execute(notes.delete().where(own, notes.c.topic == note.topic))
        connection.execute(notes.insert().values(relation=relation, topic=note.topic, text=storable(note.text), at=at))
    if new:
        beyond = sa.select(notes.c.id).where(own).order_by(notes.c.id.desc()).offset(MAX_NOTES)
        connection.execute(notes.delete().where(notes.c.id.in_(beyond)))


def _unreported(connection: sa.Connection, relation: int) -> Sequence[sa.Row[Any]]:
    return connection.execute(sa.select(outcomes).filter_by(relation=relation, reported=False).order_by("at")).all()


def _follows(turn: TurnRecord, role: str, stored: dict[str, Any] | None) -> bool:
    """A quest only goes forward, so a step that nobody has taken yet holds whatever the turn took for its start."""
    if role == QUEST and stored:
        return progress(turn.states[role]) > progress(stored) or stored == turn.earlier_states.get(role)
    return stored is None or role not in turn.earlier_states or stored == turn.earlier_states[role]


class Store:
    def __init__(self, database: Database) -> None:
        self.database = database

    def check(self) -> None:
        with self.database.transaction(writing=False):
            pass

    def revision(self, pair: Pair) -> str | None:
        with self.database.transaction(writing=False) as connection:
            return row.revision if (row := _relation(connection, pair)) else None

    def load(self, pair: Pair, verbatim: int, model: str) -> Remembered:
        """Vectors of any other model are left out, to be made again."""
        with self.database.transaction(writing=False) as connection:
            if not (row := _relation(connection, pair)):
                return Remembered()
            newest = sa.select(messages).filter_by(relation=row.id).order_by(messages.c.at.desc(), messages.c.id.desc())
            history = [Message(each.role, each.text) for each in connection.execute(newest.limit(verbatim))]
            known = [
                (Note(each.topic, each.text), np.frombuffer(each.vector, np.float32) if each.model == model else None)
                for each in connection.execute(sa.select(notes).filter_by(relation=row.id).order_by("at", "id"))
            ]
            return Remembered(row.revision, history[::-1], known, row.states, bool(_unreported(connection, row.id)))

    def add(self, turn: TurnRecord) -> Written:
        """The messages are always kept. States and outcomes are, only if they follow from what is stored."""
        with self.database.transaction(writing=True) as connection:
            row = _relation(connection, turn.pair, lock=True)
            stored, ids = row.states if row else {}, [each.id for each in turn.outcomes]
            settled = bool(ids and connection.scalar(sa.select(outcomes.c.id).where(outcomes.c.id.in_(ids))))
            if row and row.revision == turn.revision:  # an earlier try got through, though its answer did not
                return Written(None, settled or not ids)
            accepted = not settled and all(_follows(turn, role, stored.get(role)) for role in turn.states)
            states = stored | turn.states if accepted else stored
            values = {"last_seen": turn.at, "revision": turn.revision, "states": states}
            values |= {"name": storable(turn.name)} if turn.name else {}
            if row:
                connection.execute(relations.update().filter_by(id=row.id), values)
                relation = row.id
            else:
                values |= {"character": turn.pair.character, "visitor": main_id(connection, turn.pair.visitor)}
                relation = connection.scalar(relations.insert().returning(relations.c.id), values)
            for message in turn.messages:
                fields = {"role": message.role, "text": storable(message.content), "at": turn.at}
                connection.execute(messages.insert(), {"relation": relation, **fields})
            _add_notes(connection, relation, turn.notes, turn.at)
            for outcome in turn.outcomes if accepted else ():
                details = {key: getattr(outcome, key) for key in ("what", "subject", "quantity", "price", "speaker_id")}
                entry = {"id": outcome.id, "details": details, "at": time.time(), "reported": False}
                connection.execute(outcomes.insert().values(relation=relation, **entry))
            return Written(row.revision if row else None, accepted or settled)

    def note_reported(self, ids: Sequence[str]) -> None:
        with self.database.transaction(writing=True) as connection:
            connection.execute(outcomes.update().where(outcomes.c.id.in_(ids)).values(reported=True))

    def unreported(self, pair: Pair) -> list[tuple[Outcome, float]]:
        """Outcomes that were settled, each with when, by a process that may have died before it could tell the game."""
        with self.database.transaction(writing=False) as connection:
            rows = _unreported(connection, row.id) if (row := _relation(connection, pair)) else []
            return [(Outcome(id=each.id, **each.details), each.at) for each in rows]

    def add_vectors(self, pair: Pair, model: str, vectors: Sequence[tuple[Note, Vectors]]) -> None:
        with self.database.transaction(writing=True) as connection:
            row = _relation(connection, pair)
            for note, vector in vectors if row else ():
                same = notes.update().filter_by(relation=row and row.id, topic=note.topic, text=storable(note.text))
                connection.execute(same.values(model=model, vector=vector.tobytes()))

    def backlog(self, character: str, verbatim: int) -> Backlog | None:
        """A whole batch, or whatever is left of a visitor who has gone."""
        older = sa.func.count() - verbatim
        gone = relations.c.last_seen < time.time() - _LEFT_AFTER_S
        query = (
            sa.select(relations.c.id, relations.c.visitor, older.label("older"))
            .join(messages)
            .where(relations.c.character == character)
            .group_by(relations.c.id)
            .having((older >= SUMMARY_MESSAGES) | ((older >= 2) & gone))
        )
        with self.database.transaction(writing=False) as connection:
            if not (row := connection.execute(query.limit(1)).first()):
                return None
            oldest = sa.select(messages).filter_by(relation=row.id).order_by("at", "id")
            batch = connection.execute(oldest.limit(min(row.older, SUMMARY_MESSAGES))).all()
        ids, texts = [each.id for each in batch], [Message(each.role, each.text) for each in batch]
        return Backlog(Pair(character, row.visitor), ids, texts, batch[-1].at) if batch else None

    def summarise(self, backlog: Backlog, summary: Note) -> bool:
        """False if the messages are gone: the visitor was forgotten, or another machine was quicker."""
        with self.database.transaction(writing=True) as connection:
            row, theirs = _relation(connection, backlog.pair, lock=True), messages.c.id.in_(backlog.ids)
            if not row or connection.scalar(sa.select(sa.func.count()).where(theirs)) != len(backlog.ids):
                return False
            connection.execute(messages.delete().where(theirs))
            _add_notes(connection, row.id, [summary], backlog.at)
            return True

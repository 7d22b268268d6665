"""Topics are made of Snowball's stems. A fact that stayed under its old topic would be missed by its correction."""

import sqlalchemy as sa
from alembic import op

from voice_npc.language.statements import statements_in
from voice_npc.memory.visitors.facts import Note, facts_in

revision = "0003"
down_revision = "0002"

_BATCH_NOTES = 1000


def upgrade() -> None:
    notes = sa.table("voice_npc_notes", sa.column("id"), sa.column("topic"), sa.column("text"))
    stemmed = sa.select(notes).where(notes.c.topic.contains(":"), ~notes.c.topic.startswith("summary:"))
    refile = notes.update().where(notes.c.id == sa.bindparam("note")).values(topic=sa.bindparam("new"))
    connection, last = op.get_bind(), 0
    while rows := connection.execute(stemmed.where(notes.c.id > last).order_by("id").limit(_BATCH_NOTES)).all():
        connection.execute(refile, [{"note": row.id, "new": _topic(Note(row.topic, row.text))} for row in rows])
        last = rows[-1].id


def _topic(old: Note) -> str:
    """The one that the same words would get now, whichever of the two said them."""
    again = facts_in(statements_in(old.gist, old.gist))
    return next((note.topic for note in again if note.text == old.text), old.topic)

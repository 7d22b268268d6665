"""Story state and gossip have tables, lines have vectors, and facts say whom they are about and where they are from."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("voice_npc_relations", sa.Column("confided_at", sa.Double))
    for name, kind in (("model", sa.Text), ("vector", sa.LargeBinary), ("about", sa.Text)):
        op.add_column("voice_npc_messages", sa.Column(name, kind))
    for name in ("who", "source"):
        op.add_column("voice_npc_notes", sa.Column(name, sa.Text, nullable=False, server_default="visitor"))
    notes = sa.table("voice_npc_notes", *map(sa.column, ("topic", "text", "who", "source")))
    for which, values in (
        (notes.c.topic.startswith("said:"), {"who": "other"}),
        (notes.c.topic.startswith("summary:"), {"source": "summary"}),
        (notes.c.text.startswith("You promised"), {"who": "character", "source": "character"}),
        (notes.c.text.startswith("The visitor has fought"), {"source": "seen"}),
    ):
        op.execute(notes.update().where(which).values(values))
    relation = sa.ForeignKey("voice_npc_relations.id", ondelete="CASCADE")
    op.create_table(
        "voice_npc_rumours",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("relation", sa.Integer, relation, nullable=False, index=True),
        sa.Column("circle", sa.Text, nullable=False, index=True),
        sa.Column("teller", sa.Text, nullable=False),
        sa.Column("topic", sa.Text, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("is_public", sa.Boolean, nullable=False),
        sa.Column("at", sa.Double, nullable=False),
    )
    op.create_table(
        "voice_npc_story",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("visitor", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("value", sa.Text, nullable=False),
        sa.Column("batch", sa.Text, nullable=False, index=True),
        sa.Column("at", sa.Double, nullable=False),
        sa.Index("ix_voice_npc_story_name", "visitor", "name"),
        sqlite_autoincrement=True,
    )

"""The first schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def _relation() -> sa.Column[int]:
    key = sa.ForeignKey("voice_npc_relations.id", ondelete="CASCADE")
    return sa.Column("relation", sa.Integer, key, nullable=False, index=True)


def upgrade() -> None:
    op.create_table(
        "voice_npc_relations",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("character", sa.Text, nullable=False),
        sa.Column("visitor", sa.Text, nullable=False),
        sa.Column("name", sa.Text),
        sa.Column("states", sa.JSON, nullable=False),
        sa.Column("last_seen", sa.Double, nullable=False),
        sa.Column("revision", sa.Text, nullable=False),
        sa.UniqueConstraint("character", "visitor"),
    )
    op.create_table(
        "voice_npc_messages",
        sa.Column("id", sa.Integer, primary_key=True),
        _relation(),
        sa.Column("role", sa.Text, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("at", sa.Double, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "voice_npc_notes",
        sa.Column("id", sa.Integer, primary_key=True),
        _relation(),
        sa.Column("topic", sa.Text, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("at", sa.Double, nullable=False),
        sa.Column("model", sa.Text),
        sa.Column("vector", sa.LargeBinary),
    )
    op.create_table(
        "voice_npc_links", sa.Column("alias", sa.Text, primary_key=True), sa.Column("visitor", sa.Text, nullable=False)
    )

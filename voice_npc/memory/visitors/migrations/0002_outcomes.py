"""Outcomes are settled in the store."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    relation = sa.ForeignKey("voice_npc_relations.id", ondelete="CASCADE")
    op.create_table(
        "voice_npc_outcomes",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("relation", sa.Integer, relation, nullable=False, index=True),
        sa.Column("details", sa.JSON, nullable=False),
        sa.Column("at", sa.Double, nullable=False),
        sa.Column("reported", sa.Boolean, nullable=False),
    )

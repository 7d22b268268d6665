"""Outcomes are settled in the store, and names are no longer cut to 80 characters."""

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
    links = sa.table("voice_npc_links", sa.column("alias"), sa.column("visitor"))
    ids = "SELECT visitor, visitor FROM voice_npc_relations UNION SELECT alias, visitor FROM voice_npc_links"
    known = {row[0]: row[1] for row in op.get_bind().execute(sa.text(ids))}
    cut = [alias for alias in known if len(alias.partition(":")[2]) >= 80 and f"{alias}#" not in known]
    op.bulk_insert(links, [{"alias": f"{alias}#", "visitor": known[alias]} for alias in cut])

"""The schema as it stands. A change needs a migration beside the others, and a new `VERSION`."""

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
)

VERSION = "0003"
VERSION_TABLE = "voice_npc_version"

metadata = MetaData()

relations = Table(
    "voice_npc_relations",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("character", Text, nullable=False),
    Column("visitor", Text, nullable=False),
    Column("name", Text),
    Column("states", JSON, nullable=False),
    Column("last_seen", Double, nullable=False),
    Column("revision", Text, nullable=False),  # new with every change, so that a running NPC notices another's
    UniqueConstraint("character", "visitor"),
)
messages = Table(
    "voice_npc_messages",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("relation", ForeignKey(relations.c.id, ondelete="CASCADE"), nullable=False, index=True),
    Column("role", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("at", Double, nullable=False),
    sqlite_autoincrement=True,  # a summary names its messages by id, so none may be used twice
)
notes = Table(
    "voice_npc_notes",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("relation", ForeignKey(relations.c.id, ondelete="CASCADE"), nullable=False, index=True),
    Column("topic", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("at", Double, nullable=False),
    Column("model", Text),
    Column("vector", LargeBinary),
)
outcomes = Table(
    "voice_npc_outcomes",
    metadata,
    Column("id", Text, primary_key=True),
    Column("relation", ForeignKey(relations.c.id, ondelete="CASCADE"), nullable=False, index=True),
    Column("details", JSON, nullable=False),
    Column("at", Double, nullable=False),
    Column("reported", Boolean, nullable=False),
)

links = Table(
    "voice_npc_links",
    metadata,
    Column("alias", Text, primary_key=True),
    Column("visitor", Text, nullable=False),
)

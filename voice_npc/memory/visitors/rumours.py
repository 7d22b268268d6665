"""The queries of gossip. A rumour is kept once, with its teller's record of the visitor, and goes when that does."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from voice_npc.language import claims
from voice_npc.memory.visitors.records import Gossip, Hearsay
from voice_npc.memory.visitors.tables import relations, rumours

CONVERSATION_GAP_S = 300
MAX_RUMOURS = 50  # that one character has of one visitor, and that a listener considers


def add(connection: sa.Connection, relation: int, confided_at: float | None, gossip: Gossip, at: float) -> None:
    """A confidence holds until the conversation is over."""
    own = rumours.c.relation == relation
    if gossip.confided:
        _withdraw(connection, own, gossip, at)
    if gossip.confided or (confided_at is not None and at - confided_at < CONVERSATION_GAP_S):
        connection.execute(relations.update().filter_by(id=relation).values(confided_at=at))
        # What it corrects is no longer so, even though the correction goes no further.
        connection.execute(rumours.delete().where(own, rumours.c.topic.in_([each.topic for each in gossip.rumours])))
        return
    for rumour in gossip.rumours:
        connection.execute(rumours.delete().where(own, rumours.c.topic == rumour.topic))
        fields = {"relation": relation, "teller": gossip.teller, "at": at, **rumour._asdict()}
        connection.execute(rumours.insert(), [{"circle": circle, **fields} for circle in gossip.circles])
    if gossip.rumours:
        beyond = sa.select(rumours.c.id).where(own).order_by(rumours.c.id.desc())
        connection.execute(rumours.delete().where(rumours.c.id.in_(beyond.offset(MAX_RUMOURS * len(gossip.circles)))))


def _withdraw(connection: sa.Connection, own: sa.ColumnElement[bool], gossip: Gossip, at: float) -> None:
    """The request may be about what was said before it: just now, or whatever it mentions."""
    mentioned = claims.topic_words(gossip.confided)
    withdrawn = [
        row.id
        for row in connection.execute(sa.select(rumours).where(own))
        if at - row.at < CONVERSATION_GAP_S or mentioned & claims.topic_words(row.text)
    ]
    connection.execute(rumours.delete().where(rumours.c.id.in_(withdrawn)))


def heard(connection: sa.Connection, listener: str, circles: Sequence[str], visitor: str) -> list[Hearsay]:
    """What others say of this visitor, and what is public of anybody else. The newest first."""

    def newest(*conditions: sa.ColumnElement[bool]) -> Sequence[sa.Row[Any]]:
        query = sa.select(rumours, relations.c.visitor, relations.c.name).join(relations).order_by(rumours.c.id.desc())
        others = rumours.c.circle.in_(circles), relations.c.character != listener
        return connection.execute(query.where(*others, *conditions).limit(MAX_RUMOURS)).all()

    found: dict[tuple[str, str], Hearsay] = {}  # where two tell of one thing, the later one is believed
    for row in (*newest(relations.c.visitor == visitor), *newest(relations.c.visitor != visitor, rumours.c.is_public)):
        about = None if row.visitor == visitor else row.visitor
        found.setdefault((row.visitor, row.topic), Hearsay(row.teller, row.topic, row.text, about, row.name))
    return list(found.values())

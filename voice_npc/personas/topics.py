"""Topics: when the visitor means this and the condition holds, the character says that, and the story changes."""

import hashlib
from collections.abc import Sequence
from typing import Annotated, Self

from pydantic import BaseModel, Field, model_validator

from voice_npc.language import claims, wording
from voice_npc.language.intents import Confidence, Intent
from voice_npc.personas.steps import Deed, Improvise, State, Step
from voice_npc.story.conditions import holds
from voice_npc.story.tables import Effects, When
from voice_npc.story.values import Values
from voice_npc.util.documents import Table

TOPICS = "topics"
MAX_TOPICS, MAX_EXAMPLES = 1000, 50
Example = Annotated[str, Field(pattern=r"\w", max_length=400)]


class Secret(Table):
    """Unlike the persona's `secret`, it is in no prompt until its condition holds, and may then be told."""

    text: str = Field(pattern=r"\w")
    when: When = Field(min_length=1)

    @property
    def line(self) -> str:
        return _as_spoken(self.text)


class Topic(Effects):
    asks: tuple[Example, ...] = Field(min_length=1, max_length=MAX_EXAMPLES)
    when: When = ""
    say: str = ""
    convey: str = ""
    otherwise: str = ""
    confirm: str = ""
    """A question that must get a yes first."""
    repeats: bool = False
    """Whether `adds` counts every time, and not only once for each visitor."""
    gossip: str = ""
    """What the visitor has done, completing "you ...", for the character to pass on."""
    public: bool = False

    @model_validator(mode="after")
    def _has_one_reply(self) -> Self:
        if self.say and self.convey:
            raise ValueError("a topic has say or convey, and not both")
        if not (self.say or self.convey or self.otherwise or self.changes or self.gossip):
            raise ValueError("a topic needs say or convey")
        if self.public and not self.gossip:
            raise ValueError("public is for a topic's gossip, and this one has none")
        return self

    @property
    def key(self) -> str:
        """Outlasts a change in the topics' order, in the wording of its reply, or in all but its first example."""
        return hashlib.sha256(f"{self.asks[0]}\n{self.when}".lower().encode()).hexdigest()[:12]


class Raised(BaseModel):
    confirming: str = ""
    """The topic whose question the visitor has just been asked."""
    counted: list[str] = []
    """Those whose `adds` has counted."""


def awaited(topics: Sequence[Topic], state: State) -> Topic | None:
    key = state.get("confirming")
    return next((topic for topic in topics if topic.key == key), None) if key else None


def topic_step(
    topics: Sequence[Topic], intent: Intent, state: State, story: Values, unsure: str, declined: str
) -> Step | None:
    """None if the turn is none of theirs."""
    now, wish = Raised.model_validate(state | {"confirming": ""}), intent.topic
    if not (topic := next((each for each in topics if each.key == wish.key), None)):
        return None
    if not holds(topic.when, story):
        return Step(now.model_dump(), (topic.otherwise,)) if topic.otherwise else None
    if topic.confirm and wish.consent is not Confidence.SURE:
        if wish.refuses:
            return Step(now.model_dump(), (declined,))
        line = f"{unsure} {topic.confirm}" if wish.consent else topic.confirm
        return Step(now.model_dump() | {"confirming": topic.key}, (line,), unheard_state=now.model_dump())
    unheard, is_new = now.model_dump(), topic.key not in now.counted
    if is_new and topic.adds and not topic.repeats:
        now.counted.append(topic.key)
    return Step(
        now.model_dump(),
        (topic.say or _conveying(topic.convey),),
        unheard_state=unheard,
        delicate=bool(topic.convey),
        changes=tuple(each for each in topic.changes if is_new or not each.adds),
        deeds=(Deed(topic.gossip, topic.public),) if topic.gossip else (),
    )


def _conveying(fact: str) -> Improvise:
    note = f"Tell the visitor this now, in your own words: {fact}"
    return Improvise(note, _as_spoken(fact), must_convey=True) if fact else Improvise()


def _as_spoken(fact: str) -> str:
    """Like the rest of a persona, it may be written to the character."""
    is_addressed = claims.addresses_reader(fact) and not claims.speaks_of_self(fact)
    return wording.as_sentences(wording.turned_around(fact) if is_addressed else fact)

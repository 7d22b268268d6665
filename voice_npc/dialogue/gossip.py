"""What a character passes on about a visitor, and which of the others' rumours bear on a line."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from voice_npc.events import Event, Outcome
from voice_npc.language import readers, wording
from voice_npc.memory.visitors.facts import HEARSAY, STANDING, fact_of
from voice_npc.memory.visitors.records import Gossip, Hearsay, Rumour
from voice_npc.personas import prompts
from voice_npc.personas.engine import Draft
from voice_npc.personas.evidence import Evidence
from voice_npc.personas.persona import Persona
from voice_npc.personas.steps import Deed
from voice_npc.personas.visitor_state import VisitorState
from voice_npc.providers.local.embeddings import Embedder
from voice_npc.scene import without_markup

_SEEN = {
    "sold": "bought the {}",
    "quest_accepted": "took on {}",
    "quest_choice": "chose this: {}",
    "rewarded": "earned {}",
}
_VAGUE = "own", "said", HEARSAY  # not worth bringing up unasked
_ASKS_FOR_GOSSIP = (
    "What have you heard about me?",
    "What do people say about me?",
    "Has anyone told you anything about me?",
    "What do you know about me?",
    "Have you heard any gossip?",
    "Any rumours going around?",
)
_RELEVANT, _ASKED_FOR = 0.42, 0.66
_SHARED_WORD = 0.1
_MAX_TOLD_AT_ONCE = 2


class Heard(NamedTuple):
    line: str
    """As the character would say it, with its source."""
    teller: str
    about: str | None
    """Another visitor, if it concerns one."""
    is_asked_for: bool

    @property
    def evidence(self) -> Evidence:
        return Evidence("gossip", self.teller, f'You have heard this. If you tell it, say who told you: "{self.line}"')


def passed_on(persona: Persona, draft: Draft, deeds: Sequence[Deed], events: Sequence[Event]) -> Gossip | None:
    if not persona.circles:
        return None
    seen = [
        _SEEN[each.what].format(each.subject) for each in events if isinstance(each, Outcome) and each.what in _SEEN
    ]
    rumours = [
        *_told(draft),
        *[Rumour(STANDING, f"you fought {persona.name}")] * draft.scene.hostile,
        *(Rumour(f"deed:{text}"[:200], f"you {text}", is_public) for text, is_public in (*map(Deed, seen), *deeds)),
    ]
    return Gossip(persona.name, persona.circles, rumours, prompts.bare(draft.text) if draft.intent.confides else "")


def _told(draft: Draft) -> Iterator[Rumour]:
    if draft.intent.manner.is_rude:
        yield Rumour(STANDING, "you were rude")
    for statement in draft.intent.statements:
        topic = fact_of(statement).topic
        if topic == STANDING or draft.owner:  # the words of an order or a topic are not news
            continue
        if statement.kind in ("said", HEARSAY):
            yield Rumour(topic, f"you said this: {statement.words}")
        else:
            turned = wording.turned_around(statement.words)
            yield Rumour(topic, f"{turned[0].lower()}{turned[1:]}" if turned != statement.words else turned)


async def bearing_on(text: str, rumours: Sequence[Hearsay], known: VisitorState, embedder: Embedder) -> Heard | None:
    """The rumour that is asked for, or else one that the line touches, or else one that has yet to be mentioned."""
    if not (text and rumours):
        return None
    lines, history = list(map(_line_of, rumours)), " ".join(message.content for message in known.history)
    said = " ".join(message.content for message in known.history if message.role == "assistant")
    turned, words = wording.turned_around(text), wording.content_words(text)
    vectors = await embedder.embed_cached([text, turned, *_ASKS_FOR_GOSSIP, *(_claim_of(each) for each in rumours)])
    asked_for, claims = vectors[2 : 2 + len(_ASKS_FOR_GOSSIP)], vectors[2 + len(_ASKS_FOR_GOSSIP) :]
    scores = [
        float(vectors[1] @ vector) + _SHARED_WORD * min(len(words & wording.content_words(line)), 2)
        for vector, line in zip(claims, lines, strict=True)
    ]
    best = max(range(len(rumours)), key=scores.__getitem__)
    if wording.asks(text) and max(float(vectors[0] @ each) for each in asked_for) >= max(_ASKED_FOR, scores[best]):
        order = sorted(range(len(rumours)), key=lambda n: (lines[n] in said, _is_vague(rumours[n])))
        first = rumours[order[0]]
        same = [lines[n] for n in order if (rumours[n].teller, rumours[n].about) == (first.teller, first.about)]
        return Heard(" ".join(same[:_MAX_TOLD_AT_ONCE]), first.teller, first.about, True)
    if scores[best] >= _RELEVANT:
        rumour = rumours[best]
        names_them = rumour.about and words & wording.content_words(rumour.name or "")
        is_asked = wording.asks(text) and (names_them or (not rumour.about and readers.is_of_themselves(text)))
        return Heard(lines[best], rumour.teller, rumour.about, bool(is_asked))
    # Only the newest is brought up unasked, so that a character is no endless source of it.
    newest = next((n for n, each in enumerate(rumours) if not (each.about or _is_vague(each))), None)
    if newest is not None and not wording.asks(text) and lines[newest] not in history:
        return Heard(lines[newest], rumours[newest].teller, None, False)
    return None


def _is_vague(rumour: Hearsay) -> bool:
    return rumour.topic.partition(":")[0] in _VAGUE


def _claim_of(rumour: Hearsay) -> str:
    return f"{rumour.name or 'somebody'}{rumour.text.removeprefix('you')}" if rumour.about else rumour.text


def _line_of(rumour: Hearsay) -> str:
    return without_markup(wording.as_sentences(f"{rumour.teller} says that {_claim_of(rumour)}"))

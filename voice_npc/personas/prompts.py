"""The words that turn a persona into a prompt. Stable parts come first, so that a model's cache keeps them."""

from collections.abc import Iterable, Sequence

from voice_npc.language import languages, wording
from voice_npc.personas.persona import Persona
from voice_npc.providers.protocols import Message
from voice_npc.scene import TARGET, Action, Scene, Visitor, without_markup

TELL_RESULT = "Tell the visitor this answer."
_MAX_NEARBY_TOLD = 12
_GROUNDING = {
    "lore": "Never make up a person, place, number or promise.",
    "strict": "State only what you were told here, promise nothing else, and keep to your subject.",
    "free": "",
}


def _sentence(lead: str, text: str) -> str:
    return text and f"{lead}{text}{'' if text.endswith(('.', '!', '?')) else '.'}"


def note(text: str) -> str:
    """What nobody said. Small models imitate the form, and what is in square brackets is never spoken."""
    return text and f"[{' '.join(without_markup(text).split())}]"


def bare(turn: str) -> str:
    """A visitor's turn without the notes around it."""
    return " ".join(line for line in turn.splitlines() if not _is_note(line))


def notes_in(turn: str) -> list[str]:
    return [line[1:-1] for line in turn.splitlines() if _is_note(line)]


def _is_note(line: str) -> bool:
    return line.startswith("[") and line.endswith("]")


def traits(persona: Persona) -> tuple[str, ...]:
    return (
        f"You are {persona.name}.",
        _sentence("", persona.description),
        _sentence("Your profession: ", persona.profession),
        _sentence("", persona.personality),
        _sentence("", persona.backstory),
        *(role.briefing() for role in persona.roles.values()),
        _sentence("Your routine: ", persona.routine),
    )


def character(persona: Persona, lore: str, actions: Sequence[Action]) -> str:
    abilities = wording.listed((action.description.replace(TARGET, "something") for action in actions), "or")
    parts = (
        *traits(persona),
        _sentence("Your secret, which you never tell or hint at: ", persona.secret),
        _sentence("Your mood: ", persona.mood),
        lore and f"\nWhat you know:\n{without_markup(lore)}\n",
        _sentence("When asked, you can ", abilities),
        "" if persona.phases else _GROUNDING[persona.grounding],
        f"You are talking aloud. Stay in character and answer as {persona.name} in one or two short sentences.",
        languages.load(persona.language).lines["prompt"],
    )
    return " ".join(filter(None, parts))


def asked_to(action: Action, target: str | None) -> str:
    """Told only that it can, a small model forgets its reasons to refuse."""
    deed = action.description.replace(TARGET, target or "something")
    return note(f"You are asked to {deed}. Agree, unless you are forbidden to.")


def unlocked(lore: Sequence[str], own: Sequence[str]) -> str:
    return _sentence("You know this, and tell it if you are asked: ", " ".join((*lore, *own)))


def situation(scene: Scene, manner: str = "") -> str:
    parts = (
        _sentence("Place: ", scene.place),
        _sentence("Nearby: ", ", ".join(scene.nearby[:_MAX_NEARBY_TOLD])),
        scene.situation,
        _sentence("Your health: ", scene.health),
        "The visitor is your enemy, and you are furious." if scene.hostile else _sentence("", manner),
    )
    return " ".join(filter(None, parts))


def opening(
    persona: Persona,
    visitor: Visitor,
    lore: str = "",
    recalled: str = "",
    actions: Sequence[Action] = (),
    unlocked: str = "",
) -> tuple[Message, ...]:
    """The persona, its examples, and the visitor's arrival, which sets the examples apart from the real talk.

    What the story has `unlocked` comes with the arrival, so that a change leaves all before it in the model's cache.
    """
    who = f"visitor, {visitor.name}," if visitor.name else "visitor"
    arrives = f"A {who} whom you have met before arrives. {recalled}" if recalled else f"A new {who} arrives."
    arrival = note(f"{arrives} {unlocked}")
    pairs = [*((example.visitor, example.reply) for example in persona.examples), (arrival, persona.greeting)]
    return (Message("system", character(persona, lore, actions)), *exchanges(pairs))


def exchanges(pairs: Iterable[tuple[str, str]]) -> list[Message]:
    return [message for asked, reply in pairs for message in (Message("user", asked), Message("assistant", reply))]


def instructions(opening: Sequence[Message], visitor: Visitor, *notes: str) -> str:
    """An opening as one text, for a model that keeps the conversation itself."""
    system, *turns = (message.content for message in opening)
    examples = zip(turns[:-2:2], turns[1:-2:2], strict=True)
    lines = [system, *(f'To "{asked}" you might say "{reply}"' for asked, reply in examples)]
    lines += [f"You are talking with {' '.join(without_markup(visitor.name).split())}." if visitor.name else "", *notes]
    return "\n".join(filter(None, lines))


def visitor_turn(text: str, context: Sequence[str], gesture: str, order: str) -> str:
    """Context comes first, so that it can be read while the visitor still speaks. An order works best last."""
    before = " ".join(filter(None, (*context, _sentence("The visitor ", gesture))))
    return "\n".join(filter(None, (note(before), text, note(order))))

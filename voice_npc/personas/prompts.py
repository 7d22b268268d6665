"""The words that turn a persona into a prompt. Stable parts come first, so that a model's cache keeps them."""

from voice_npc.personas.persona import Persona
from voice_npc.providers.protocols import Message
from voice_npc.scene import Action, Scene, Visitor

NO_ACTION = "none"


def _character(persona: Persona) -> str:
    manner = f"You are talking aloud. Stay in character and answer as {persona.name} in one or two short sentences."
    parts = f"You are {persona.name}.", persona.description, persona.personality, persona.backstory, manner
    return " ".join(filter(None, parts))


def instructions(persona: Persona, scene: Scene) -> str:
    """All but the history as one text, for a model that keeps the conversation itself."""
    lines = [_character(persona)]
    lines += [f'To "{example.visitor}" you might say "{example.reply}"' for example in persona.examples]
    lines += [f"You are talking with {scene.speaker.name}." if scene.speaker.name else "", scene.situation]
    return "\n".join(filter(None, lines))


def opening(persona: Persona, visitor: Visitor) -> tuple[Message, ...]:
    """The persona, its examples, and the visitor's arrival, which sets the examples apart from the real talk."""
    arrival = f"(A new visitor, {visitor.name}, arrives.)" if visitor.name else "(A new visitor arrives.)"
    exchanges = [*((example.visitor, example.reply) for example in persona.examples), (arrival, persona.greeting)]
    turns = (message for asked, reply in exchanges for message in (Message("user", asked), Message("assistant", reply)))
    return (Message("system", _character(persona)), *turns)


def visitor_turn(text: str, situation: str) -> str:
    return f"({situation})\n{text}" if situation else text


def action_question(actions: tuple[Action, ...]) -> str:
    options = "".join(f"{action.name}: you {action.description}\n" for action in actions)
    return f"(Which of these do you do now?\n{options}{NO_ACTION}: you only talk\nAnswer with its name alone.)"

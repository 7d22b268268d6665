"""The words that turn a persona into a prompt. Stable parts come first, so that a model's cache keeps them."""

from voice_npc.personas.persona import Persona
from voice_npc.providers.protocols import Message
from voice_npc.scene import Action, Visitor

NO_ACTION = "none"


def opening(persona: Persona, visitor: Visitor) -> tuple[Message, ...]:
    """The persona, its examples, and the visitor's arrival, which sets the examples apart from the real talk."""
    system = " ".join(
        part
        for part in (
            f"You are {persona.name}.",
            persona.description,
            persona.personality,
            persona.backstory,
            f"You are talking aloud. Stay in character and answer as {persona.name} in one or two short sentences.",
        )
        if part
    )
    arrival = f"(A new visitor, {visitor.name}, arrives.)" if visitor.name else "(A new visitor arrives.)"
    exchanges = [*((example.visitor, example.reply) for example in persona.examples), (arrival, persona.greeting)]
    turns = (message for asked, reply in exchanges for message in (Message("user", asked), Message("assistant", reply)))
    return (Message("system", system), *turns)


def visitor_turn(text: str, situation: str) -> str:
    return f"({situation})\n{text}" if situation else text


def action_question(actions: tuple[Action, ...]) -> str:
    options = "".join(f"{action.name}: you {action.description}\n" for action in actions)
    return f"(Which of these do you do now?\n{options}{NO_ACTION}: you only talk\nAnswer with its name alone.)"

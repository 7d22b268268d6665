"""What a transport knows about its surroundings, as plain data."""

from dataclasses import dataclass

from voice_npc.errors import InputError

MAX_TEXT_CHARACTERS = 4000
MAX_NAME_CHARACTERS = 80


@dataclass(frozen=True)
class Visitor:
    """Someone an NPC talks with. History is kept by `id`, which transports prefix with their own name."""

    id: str | None = None
    name: str | None = None
    certain: bool = False
    """Whether nobody else could have spoken."""

    @classmethod
    def named(cls, transport: str, name: str | None) -> "Visitor":
        """The one person at a terminal or a microphone, who need not give a name."""
        name = " ".join((name or "").split())[:MAX_NAME_CHARACTERS] or None
        return cls(f"{transport}:{(name or '').casefold()}", name, certain=True)


@dataclass(frozen=True)
class Action:
    """Something the NPC can do here. The description completes "you ...", as in "open the gate"."""

    name: str
    description: str


@dataclass(frozen=True)
class Scene:
    speaker: Visitor = Visitor()
    situation: str = ""
    actions: tuple[Action, ...] = ()


@dataclass(frozen=True)
class TypedMessage:
    """Words that arrive as text, and so skip recognition."""

    text: str
    scene: Scene


def check_text(text: str) -> str:
    """A typed message or a line to say, without outer whitespace."""
    if len(text) > MAX_TEXT_CHARACTERS:
        raise InputError(f"The text has {len(text):,} characters; the limit is {MAX_TEXT_CHARACTERS:,}.")
    if not text.strip():
        raise InputError("The text is empty.")
    return text.strip()

"""What a transport knows about its surroundings, as plain data."""

from dataclasses import dataclass, field, replace

from voice_npc.errors import InputError

MAX_TEXT_CHARACTERS = 4000
MAX_NAME_CHARACTERS = 80
TARGET = "{target}"


@dataclass(frozen=True)
class Visitor:
    """Someone an NPC talks with. History is kept by `id`, which transports prefix with their own name."""

    id: str | None = None
    name: str | None = None
    certain: bool = False
    """Whether nobody else could have spoken."""

    @property
    def is_known(self) -> bool:
        """Whether it is safe to remember them: they are surely the speaker, and not just whoever is at a terminal."""
        return self.certain and self.id is not None and not self.id.endswith(":")

    @classmethod
    def named(cls, transport: str, name: str | None) -> "Visitor":
        """The one person at a terminal or a microphone, who need not give a name."""
        name = " ".join((name or "").split())[:MAX_NAME_CHARACTERS] or None
        return cls(f"{transport}:{(name or '').casefold()}", name, certain=True)


@dataclass(frozen=True)
class Action:
    """Something the NPC can do here. The description completes "you ...", as in "open the gate".

    One with `{target}` in it, as in "sit on {target}", is done to one of the scene's `nearby` things.
    """

    name: str
    description: str
    targets: tuple[str, ...] = field(default=(), kw_only=True)
    """What it can be done to, if not the things nearby."""
    on_request: bool = field(default=False, kw_only=True)
    """Only for a persona that lists it by name."""

    @property
    def takes_target(self) -> bool:
        return TARGET in self.description


@dataclass(frozen=True)
class Scene:
    speaker: Visitor = Visitor()
    situation: str = ""
    """Anything that has no field of its own, in sentences."""
    actions: tuple[Action, ...] = ()
    place: str = ""
    health: str = ""
    """The NPC's own, as in "badly wounded"."""
    hostile: bool = False
    """The speaker is an enemy."""
    gesture: str = ""
    """What the speaker is doing, as in "bows to you"."""
    nearby: tuple[str, ...] = ()


@dataclass(frozen=True)
class TypedMessage:
    """Words that arrive as text, and so skip recognition."""

    text: str
    scene: Scene
    is_cue: bool = False
    """Nobody's words, but something that has happened, for the NPC to remark on."""


def check_text(text: str) -> str:
    """A typed message or a line to say, without outer whitespace."""
    if len(text) > MAX_TEXT_CHARACTERS:
        raise InputError(f"The text has {len(text):,} characters; the limit is {MAX_TEXT_CHARACTERS:,}.")
    if not text.strip():
        raise InputError("The text is empty.")
    return text.strip()


def scene_for(transport: str, speaker: str | Visitor | None, situation: str | Scene) -> Scene:
    """From what a program passes: a name or a whole visitor, and a text or a whole scene."""
    scene = situation if isinstance(situation, Scene) else Scene(situation=situation.strip() and check_text(situation))
    if speaker is None and scene.speaker.id is not None:
        return scene
    return replace(scene, speaker=speaker if isinstance(speaker, Visitor) else Visitor.named(transport, speaker))

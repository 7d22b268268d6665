"""What a transport knows about its surroundings, as plain data."""

import hashlib
import re
from dataclasses import dataclass, field, replace

from voice_npc.errors import InputError

MAX_TEXT_CHARACTERS = 4000
MAX_NAME_CHARACTERS = 80
TARGET = "{target}"

_BRACKETS = str.maketrans("[]［］【】⟦⟧", "()()()()")
_OPENS_TOKEN = re.compile(r"<(?=[|｜]|[^\s<>]{1,40}>)")


@dataclass(frozen=True)
class Visitor:
    """Someone an NPC talks with. History is kept by `id`, which transports prefix with their name, or else by name."""

    id: str | None = None
    name: str | None = None
    certain: bool = False
    """Whether nobody else could have spoken."""

    @property
    def is_known(self) -> bool:
        """Whether it is safe to remember them: they are surely the speaker, and not just whoever is at a terminal."""
        return self.certain and self.id is not None and not self.id.endswith(":")

    @property
    def key(self) -> tuple[str | None, str, bool]:
        """Equal for one visitor. An uncertain speaker is kept apart from the visitor whom they are taken for."""
        return self.id, "" if self.id else " ".join((self.name or "").casefold().split()), self.certain

    @classmethod
    def named(cls, transport: str, name: str | None) -> "Visitor":
        """The one person at a terminal or a microphone, who need not give a name."""
        name = " ".join(valid_text(name or "").split())
        short = name[:MAX_NAME_CHARACTERS]
        digest = "" if short == name else f"#{hashlib.sha256(name.casefold().encode()).hexdigest()[:16]}"
        return cls(f"{transport}:{short.casefold()}{digest}", short or None, certain=True)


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
    incidental: bool = field(default=False, kw_only=True)
    """It comes with the place, so unless a persona lists its actions, no large reading model is loaded for it."""

    @property
    def takes_target(self) -> bool:
        return TARGET in self.description


@dataclass(frozen=True)
class Delivery:
    """How a turn was spoken."""

    speech_s: float
    """Without its silences."""
    silences_s: tuple[float, ...] = ()
    """Those of a second or more, with the one before its first word."""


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
    delivery: Delivery | None = field(default=None, kw_only=True)
    """Set by the conversation, for words that it has heard."""


@dataclass(frozen=True)
class TypedMessage:
    """Words that arrive as text, and so skip recognition."""

    text: str
    scene: Scene
    is_cue: bool = False
    """Nobody's words, but something that has happened, for the NPC to remark on."""
    is_own: bool = False
    """For the NPC to say as it stands."""


def valid_text(text: str) -> str:
    """Without the halves of surrogate pairs that JSON and game engines let through, and that no library accepts."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def without_markup(text: str) -> str:
    """Words from outside, such that no model takes them for the engine's [notes] or its own <control> tokens."""
    return without_control_tokens(valid_text(text).translate(_BRACKETS))


def without_control_tokens(text: str) -> str:
    return _OPENS_TOKEN.sub("< ", text)


def check_text(text: str) -> str:
    """A typed message or a line to say, without outer whitespace."""
    if not isinstance(text, str):
        raise InputError(f"The text must be a str, not {type(text).__name__}.")
    if len(text) > MAX_TEXT_CHARACTERS:
        raise InputError(f"The text has {len(text):,} characters; the limit is {MAX_TEXT_CHARACTERS:,}.")
    if not text.strip():
        raise InputError("The text is empty.")
    return valid_text(text.strip())


def scene_for(transport: str, speaker: str | Visitor | None, situation: str | Scene | None) -> Scene:
    """From what a program passes: a name or a whole visitor, and a text or a whole scene."""
    if not isinstance(speaker, str | Visitor | None):
        raise InputError(f"The speaker must be a name or a Visitor, not {type(speaker).__name__}.")
    if not isinstance(situation, str | Scene | None):
        raise InputError(f"The situation must be a text or a Scene, not {type(situation).__name__}.")
    if not isinstance(situation, Scene):
        situation = Scene(situation=check_text(situation) if situation and situation.strip() else "")
    if speaker is None and (situation.speaker.id is not None or situation.speaker.name):
        return situation
    return replace(situation, speaker=speaker if isinstance(speaker, Visitor) else Visitor.named(transport, speaker))

"""What the game sends and what it is sent. Unknown keys are ignored."""

import json
import re
import textwrap
import unicodedata
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from voice_npc.errors import InputError
from voice_npc.scene import MAX_TEXT_CHARACTERS

MAX_MESSAGE_BYTES = 64_000
CODE_PAGES = ("cp1252", "cp1250", "cp1251")
_COLOUR_TOKEN = re.compile(r"(?is)<c.{3}>|</c>")


def _plain(text: str) -> str:
    return " ".join(re.sub(r"[\x00-\x1f\x7f]", " ", _COLOUR_TOKEN.sub("", text)).split())


def _listed(value: Any) -> Any:
    return [item for item in map(str.strip, value.split(",")) if item] if isinstance(value, str) else value


Text = Annotated[str, Field(max_length=MAX_TEXT_CHARACTERS), AfterValidator(_plain)]
Name = Annotated[str, AfterValidator(lambda name: _plain(name)[:80])]
Names = Annotated[tuple[Name, ...], BeforeValidator(_listed), AfterValidator(lambda names: names[:50])]
Handle = Annotated[str, Field(max_length=100)]


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, table: Any) -> Any:
        return {key: value for key, value in table.items() if value is not None} if isinstance(table, dict) else table


class Creature(_Part):
    id: Name = Field(min_length=1)
    object: Handle = ""
    name: Name = ""
    strategy: int = Field(default=1, ge=0, le=4)
    """0 is a variable that the builder has not set."""
    persona: Text = ""
    prompt: Text = ""
    file: Name = ""
    profession: Text = ""
    mood: Text = ""
    secret: Text = ""
    routine: Text = ""
    factions: Names = ()
    race: Name = ""
    gender: Name = ""
    alignment: Name = ""
    stores: Names | None = None
    """None leaves it to the game to know whether there is one."""
    quests: Names | None = None


class Player(_Part):
    id: Name = ""
    object: Handle = ""
    name: Name = ""
    race: Name = ""
    alignment: Name = ""
    calling: Name = Field(default="", alias="class")
    health: Name = ""
    damage: int = Field(default=0, ge=0, le=10**9)
    extra: bool = False
    """A scripted creature that is speaking."""

    @property
    def is_person(self) -> bool:
        return not self.extra and not self.id.startswith("creature:")


class Request(_Part):
    v: Literal[1] = 1
    id: Handle
    boot: Handle = ""
    kind: Literal["chat", "emote", "sense", "pain"]
    message: Text = ""
    npc: Creature
    player: Player = Player()
    player_state: Text = ""
    location_context: Text = ""
    npc_health: Name = ""
    time_of_day: Name = ""
    hostile: bool = False
    nearby: Names = ()
    places: Names = ()
    attackers: tuple[Player, ...] = ()


class StoryRequest(_Part):
    """A script changes the story. It gets no reply."""

    v: Literal[1] = 1
    id: Handle
    kind: Literal["story"]
    name: Handle
    value: bool | int | float | Text | None = None
    adds: bool = False
    player: Player = Player()
    """With no id, the value is the world's."""


class _Kind(_Part):
    kind: str = ""


def read_request(raw: bytes) -> Request | StoryRequest:
    if len(raw) > MAX_MESSAGE_BYTES:
        raise InputError(f"it has {len(raw):,} bytes; the limit is {MAX_MESSAGE_BYTES:,}")
    try:
        if _Kind.model_validate_json(raw).kind == "story":
            return StoryRequest.model_validate_json(raw)
        request = Request.model_validate_json(raw)
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}".removeprefix(": ")) from None
    if request.kind == "chat" and not request.message:
        raise InputError("message: a chat has words")
    return request


@dataclass(frozen=True)
class Answer:
    speech: str = ""
    emotion: str = "NONE"
    action: str = "NONE"
    target: str = ""
    thought: str = ""


@dataclass(frozen=True)
class Wording:
    """What the game can show."""

    code_page: str = "cp1252"
    max_characters: int = 1000

    def __post_init__(self) -> None:
        if self.code_page not in CODE_PAGES:
            raise InputError(f"Unknown code page {self.code_page!r}. Choose from: {', '.join(CODE_PAGES)}.")

    def fit(self, text: str) -> str:
        # Without angle brackets no colour or custom token can be made, however its parts were nested.
        text = re.sub("[<>]", "", _plain(text))
        held = (each if each.encode(self.code_page, "ignore") else unicodedata.normalize("NFKD", each) for each in text)
        text = " ".join("".join(held).encode(self.code_page, "ignore").decode(self.code_page).split())
        text = text.replace("<", "").replace(">", "")  # some wide characters decompose into them
        if len(text) <= self.max_characters:
            return text
        whole_sentences = re.match(r".*[.!?](?= )", text[: self.max_characters + 1])
        return whole_sentences[0] if whole_sentences else textwrap.wrap(text, self.max_characters)[0]

    def reply(self, request: Request, answer: Answer) -> bytes:
        routing = {"v": 1, "id": request.id, "boot": request.boot, "object": request.npc.object}
        words = {"thought": self.fit(answer.thought), "speech": self.fit(answer.speech)}
        deeds = {"emotion": answer.emotion, "action": answer.action, "action_target": answer.target}
        return json.dumps(routing | words | deeds).encode()

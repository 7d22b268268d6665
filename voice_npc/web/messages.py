"""What a browser may send, and the JSON that it gets."""

import json
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from voice_npc.scene import MAX_TEXT_CHARACTERS
from voice_npc.world.sockets import Client, Misbehaving

T = TypeVar("T")

Metres = Annotated[float, Field(ge=-10_000, le=10_000)]
Degrees = Annotated[float, Field(ge=-360, le=360)]


class Message(BaseModel):
    model_config = ConfigDict(frozen=True, str_strip_whitespace=True, str_max_length=MAX_TEXT_CHARACTERS)


class Microphone(Message):
    """The binary messages that follow are 16-bit mono at this rate."""

    do: Literal["microphone"]
    rate: Literal[8000, 16_000, 22_050, 24_000, 32_000, 44_100, 48_000, 88_200, 96_000, 192_000]


class Typed(Message):
    do: Literal["type"]
    text: str = Field(min_length=1)


def read(schema: TypeAdapter[T], message: bytes | str) -> T:
    try:
        return schema.validate_json(message)
    except ValidationError as error:
        problem = error.errors()[0]
        raise Misbehaving(f"a bad message ({'.'.join(map(str, problem['loc']))}: {problem['type']})") from None


def tell(client: Client, kind: str, **fields: Any) -> None:
    client.send(json.dumps({"type": kind, **fields}, default=str))

"""What a browser may send, and the JSON that it gets."""

import json
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from voice_npc.audio import SAMPLE_RATE_HZ, PcmReader
from voice_npc.audio.jitter import JitterBuffer
from voice_npc.audio.resampler import Resampler
from voice_npc.scene import MAX_TEXT_CHARACTERS
from voice_npc.world.sockets import Client, Misbehaving, TokenBucket

T = TypeVar("T")

Metres = Annotated[float, Field(ge=-10_000, le=10_000)]

MAX_BLOCK_SAMPLES = 2048
CUSHION_SAMPLES = SAMPLE_RATE_HZ // 25  # a browser hands its microphone over in bursts


class Message(BaseModel):
    model_config = ConfigDict(frozen=True, str_strip_whitespace=True, str_max_length=MAX_TEXT_CHARACTERS)


class Microphone(Message):
    """The binary messages that follow are 16-bit mono at this rate."""

    do: Literal["microphone"]
    rate: Literal[8000, 16_000, 22_050, 24_000, 32_000, 44_100, 48_000, 88_200, 96_000, 192_000]


class Typed(Message):
    do: Literal["type"]
    text: str = Field(min_length=1)


class Stand(Message):
    do: Literal["stand"]
    x: Metres
    y: Metres
    heading: float = Field(ge=-360, le=360)


class Uplink:
    """Brings a browser's microphone to our rate, and into `voice`."""

    def __init__(self, voice: JitterBuffer) -> None:
        self._voice, self._retuning = voice, TokenBucket(1, 10)
        self._pcm, self._resampler = PcmReader(), Resampler(SAMPLE_RATE_HZ, SAMPLE_RATE_HZ)

    def take(self, message: bytes | Microphone) -> None:
        if isinstance(message, Microphone):
            if not self._retuning.take():
                raise Misbehaving("more than one new microphone a second")
            self._resampler = Resampler(message.rate, SAMPLE_RATE_HZ)
        elif len(samples := self._pcm.push(message)) > MAX_BLOCK_SAMPLES:
            raise Misbehaving(f"more than {MAX_BLOCK_SAMPLES:,} samples at once")
        else:
            self._voice.write(self._resampler.push(samples))


def read(schema: TypeAdapter[T], message: bytes | str) -> T:
    try:
        return schema.validate_json(message)
    except ValidationError as error:
        problem = error.errors()[0]
        raise Misbehaving(f"a bad message ({'.'.join(map(str, problem['loc']))}: {problem['type']})") from None


def tell(client: Client, kind: str, **fields: Any) -> None:
    client.send(json.dumps({"type": kind, **fields}, default=str))

"""The persona file's schema."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator
from pydantic_core import PydanticCustomError

from voice_npc.errors import InputError
from voice_npc.providers.voices import speaker_of


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)


class Example(_Table):
    visitor: str = Field(min_length=1)
    reply: str = Field(min_length=1)


class Persona(_Table):
    version: Literal[1] = 1
    name: str = Field(min_length=1, max_length=80)
    description: str = Field(min_length=1)
    personality: str = ""
    backstory: str = ""
    voice: str | None = None
    greeting: str = "Hello."
    fault_line: str = Field(default="Sorry, I lost my thread. Could you say that again?", min_length=1)
    examples: tuple[Example, ...] = ()

    interruptible: bool = True
    patience_s: float = Field(default=0, ge=0, le=30)
    max_turn_s: float = Field(default=60, ge=15, le=600)

    @field_validator("voice")
    @classmethod
    def _known_voice(cls, voice: str | None) -> str | None:
        try:
            return voice if voice and speaker_of(voice) else None
        except InputError as error:
            raise PydanticCustomError("voice", "{reason}", {"reason": str(error).rstrip(".")}) from None

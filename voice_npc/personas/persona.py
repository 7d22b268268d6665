"""The persona file's schema."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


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
    examples: tuple[Example, ...] = ()

    interruptible: bool = True
    patience_s: float = Field(default=0, ge=0, le=30)
    max_turn_s: float = Field(default=60, ge=15, le=600)

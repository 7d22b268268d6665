"""Turns the actions and look-ups that a game declares in JSON Schema into the typed functions that models call."""

import builtins
import math
from collections.abc import Awaitable, Callable
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, create_model
from pydantic.alias_generators import to_camel

from voice_npc.errors import InputError
from voice_npc.personas.actions import NO_ACTION, BuilderFunction, folded

Name = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_]{0,59}$")]
_MAX_DEPTH = 4
_TYPES = {"string": str, "integer": int, "number": float, "boolean": bool}


class Schema(BaseModel):
    """The part of JSON Schema that is understood. Any other keyword is refused."""

    model_config = ConfigDict(extra="forbid", alias_generator=to_camel, str_max_length=1000)

    type: Literal["object", "array", "string", "integer", "number", "boolean"] | None = None
    description: str | None = None
    enum: list[str | int | bool] | None = Field(default=None, min_length=1, max_length=500)
    default: str | int | float | bool | None = None
    minimum: float | None = None
    maximum: float | None = None
    min_length: int | None = Field(default=None, ge=0)
    max_length: int | None = Field(default=None, ge=0)
    min_items: int | None = Field(default=None, ge=0)
    max_items: int | None = Field(default=None, ge=0)
    pattern: str | None = None
    items: "Schema | None" = None
    properties: dict[Name, "Schema"] = Field(default={}, max_length=32)
    required: list[str] = []
    title: str | None = None
    additional_properties: bool | None = None
    dialect: str | None = Field(default=None, alias="$schema")

    def model(self, name: str, depth: int = 0) -> "builtins.type[BaseModel]":
        if unknown := set(self.required) - self.properties.keys():
            raise ValueError(f"{min(unknown)!r} is required, but is none of the properties")
        fields: dict[str, Any] = {
            key: (each.annotation(key, depth + 1), ... if key in self.required else each.default)
            for key, each in self.properties.items()
        }
        return create_model(name, __config__=ConfigDict(protected_namespaces=()), **fields)

    def annotation(self, name: str, depth: int) -> Any:
        if depth > _MAX_DEPTH:
            raise ValueError(f"it is nested more than {_MAX_DEPTH} deep")
        kind: Any = _TYPES.get(self.type or "string")
        limits: dict[str, Any] = {}
        if self.enum:
            kind = Literal.__getitem__(tuple(self.enum))
        elif self.type == "object":
            kind = self.model(name, depth)
        elif self.type == "array":
            kind = list.__class_getitem__((self.items or Schema()).annotation(name, depth + 1))
            limits = {"min_length": self.min_items, "max_length": self.max_items}
        elif kind is str:
            limits = {"min_length": self.min_length, "max_length": self.max_length, "pattern": self.pattern}
        elif kind is not bool:
            bounds = ("ge", self.minimum, math.ceil), ("le", self.maximum, math.floor)
            limits = {key: whole(each) if kind is int else each for key, each, whole in bounds if each is not None}
        return Annotated[kind, Field(description=self.description, **limits)]


class Function(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True, use_attribute_docstrings=True)

    name: Name
    description: str = Field(min_length=1, max_length=500)
    """For an action it completes "you ...", as in "open the gate". For a look-up it says what it tells."""
    parameters: Schema = Schema()

    def bound_to(self, call: Callable[[str, dict[str, Any]], Awaitable[Any]]) -> BuilderFunction:
        async def function(**arguments: Any) -> Any:
            return await call(self.name, {key: value for key, value in arguments.items() if value is not None})

        try:
            if folded(self.name) == NO_ACTION or self.parameters.type not in (None, "object"):
                raise ValueError(f"its name must not be {NO_ACTION!r}, and its parameters must be an object")
            (model := self.parameters.model(self.name)).model_json_schema()
        except Exception as error:  # pydantic has several, for a bad pattern or a reserved name
            raise InputError(f"Cannot declare {self.name}: {' '.join(str(error).split())[:300]}.") from None
        summary = self.description.rstrip(".") or self.name
        return BuilderFunction(self.name, summary[0].lower() + summary[1:], function, model, ())

"""Which actions a character may take: those that both it and the transport have, and a builder's own."""

import inspect
import re
import typing
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel, PydanticUserError, ValidationError, create_model

from voice_npc.errors import InputError
from voice_npc.personas.persona import Archetype, Persona
from voice_npc.scene import Action, Scene, Visitor
from voice_npc.util.tasks import call_back

NO_ACTION = "none"
ARCHETYPE_ACTIONS: dict[Archetype, tuple[str, ...] | None] = {
    "agent": None,  # whatever is on offer
    "commander": ("attack", "command", "retreat", "peace", "rest"),
    "maestro": ("wander", "patrol", "interact", "use_object", "go_to", "return_to_post", "rest"),
    "shrine": ("give_quest",),
    "talker": (),
}


def folded(name: object) -> str:
    """So that `Open Store.` and `OPEN_STORE` are one name."""
    return re.sub(r"[\W_]+", "", str(name).casefold())


@dataclass(frozen=True)
class BuilderFunction(Action):
    """An action or a look-up. The model fills in its parameters, except one of type `Visitor`."""

    function: Callable[..., Any]
    parameters: type[BaseModel]
    visitor_parameters: tuple[str, ...]

    @classmethod
    def of(cls, function: "Callable[..., Any] | BuilderFunction") -> "BuilderFunction":
        if isinstance(function, BuilderFunction):
            return function
        name, parameters = function.__name__, inspect.signature(function).parameters
        if folded(name) in ("", NO_ACTION, "lambda"):
            raise InputError(f"An action or look-up cannot be named {name!r}.")
        summary = " ".join((inspect.getdoc(function) or name.replace("_", " ")).split("\n\n")[0].split()).rstrip(".")
        try:
            hints = typing.get_type_hints(function, include_extras=True)
            fields: dict[str, Any] = {}
            for key, parameter in parameters.items():
                if key not in hints or parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
                    raise InputError(f"The function {name} needs a plain, typed parameter in place of {parameter}.")
                if hints[key] is not Visitor:
                    fields[key] = hints[key], ... if parameter.default is parameter.empty else parameter.default
            model = create_model(name, **fields)
            model.model_json_schema()
        except (NameError, PydanticUserError) as error:
            raise InputError(f"A model cannot fill in the parameters of {name}: {str(error).splitlines()[0]}") from None
        return cls(name, summary[0].lower() + summary[1:], function, model, tuple(parameters.keys() - fields.keys()))

    @property
    def schema(self) -> dict[str, Any]:
        """Without titles, which cost tokens, or references at the top, which Ollama drops."""
        schema = self.parameters.model_json_schema()
        for name, given in schema["properties"].items():
            whole = schema.get("$defs", {}).get(given.pop("$ref", "").rpartition("/")[2], {}) | given
            schema["properties"][name] = {key: value for key, value in whole.items() if key != "title"}
        return {key: value for key, value in schema.items() if key != "title"}

    def checked(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """The arguments in a model's answer. Raises `ValueError` with what a model needs to put them right."""
        values = {folded(key): value for key, value in given.items()}
        try:
            known = {name: values[folded(name)] for name in self.parameters.model_fields if folded(name) in values}
            return dict(self.parameters.model_validate(known))
        except ValidationError as error:
            problems = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
            raise ValueError("; ".join(problems)) from None

    async def call(self, arguments: Mapping[str, Any], visitor: Visitor) -> Any:
        return await call_back(self.function, **arguments, **dict.fromkeys(self.visitor_parameters, visitor))


@dataclass(frozen=True)
class Decision:
    """What a character does besides speaking."""

    action: Action | None = None
    target: str | None = None
    arguments: Mapping[str, Any] = field(default_factory=dict)
    emotion: str | None = None
    thought: str | None = None
    problem: str = ""
    """Why an action that was chosen cannot be taken."""
    emotion_odds: float = field(default=1, compare=False)

    @classmethod
    def to_call(cls, action: "BuilderFunction", arguments: Mapping[str, Any]) -> "Decision":
        return cls(action, next((value for value in arguments.values() if isinstance(value, str)), None), arguments)

    @classmethod
    def invalid(cls, name: str, problem: object) -> "Decision":
        return cls(problem=f"The action {name} was not run, since its arguments were invalid. {problem}.")


BuilderFunctions = Mapping[str, BuilderFunction]
"""By folded name."""


def allowed_actions(persona: Persona, scene: Scene, own: BuilderFunctions) -> tuple[Action, ...]:
    names = ARCHETYPE_ACTIONS[persona.archetype] if persona.actions is None else persona.actions
    permitted = None if names is None else set(map(folded, names))
    offered = {
        folded(each.name): each for each in scene.actions if each.targets or scene.nearby or not each.takes_target
    }
    both = {
        name: action
        for name, action in offered.items()
        if (not action.on_request if permitted is None else name in permitted)
    }
    return tuple({**both, **own}.values())

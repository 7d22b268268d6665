"""Which actions a character may take: those that both it and the transport have, and a builder's own."""

import inspect
import re
import typing
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, PydanticUserError, create_model

from voice_npc.errors import InputError
from voice_npc.personas.persona import Archetype, Persona
from voice_npc.scene import Action, Scene, Visitor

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
class OwnAction(Action):
    """A builder's function. The model fills in its parameters, except one of type `Visitor`."""

    function: Callable[..., Any]
    parameters: type[BaseModel]
    visitor_parameters: tuple[str, ...]

    @classmethod
    def of(cls, function: Callable[..., Any]) -> "OwnAction":
        name, parameters = function.__name__, inspect.signature(function).parameters
        if folded(name) in ("", NO_ACTION, "lambda"):
            raise InputError(f"An action cannot be named {name!r}.")
        summary = " ".join((inspect.getdoc(function) or name.replace("_", " ")).split("\n\n")[0].split()).rstrip(".")
        try:
            hints = typing.get_type_hints(function, include_extras=True)
            fields: dict[str, Any] = {}
            for key, parameter in parameters.items():
                if key not in hints or parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
                    raise InputError(f"The action {name} needs a plain, typed parameter in place of {parameter}.")
                if hints[key] is not Visitor:
                    fields[key] = hints[key], ... if parameter.default is parameter.empty else parameter.default
            model = create_model(name, **fields)
            model.model_json_schema()
        except (NameError, PydanticUserError) as error:
            raise InputError(f"A model cannot fill in the parameters of {name}: {str(error).splitlines()[0]}") from None
        return cls(name, summary[0].lower() + summary[1:], function, model, tuple(parameters.keys() - fields.keys()))


OwnActions = Mapping[str, OwnAction]
"""By folded name."""


def allowed_actions(persona: Persona, scene: Scene, own: OwnActions) -> tuple[Action, ...]:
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

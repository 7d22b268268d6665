"""Describes what the package offers, as flat facts. Run on the release, it prints `surface.json`."""

import dataclasses
import inspect
import json
import pkgutil
import runpy
import typing
from pathlib import Path
from unittest import mock

import numpy as np
import platformdirs
import typer
from pydantic import BaseModel, SecretStr

import voice_npc

# The classes behind the settings and the file formats were never offered, and may move or be renamed. Each is found by
# keys that only it has.
SETTINGS = "voice_npc_stt"
FORMATS = {
    "persona": "archetype pace",
    "cast": "npcs memory",
    "accounts": "members guests",
    "script": "cases",
    "nwn": "boot kind",
}

# Each name has its offered members; a record's fields go without saying.
NAMES = {
    "voice_npc": {
        "SmartNPC": "__aenter__ __aexit__ name world spawn despawn move_to teleport follow perform talk join running "
        "wait ask greet say interrupt set_persona set_mode mute action filter events",
        "GameTransport": "set_scene feed_audio feed_text drain_audio drain_actions drain_events open close read write",
        "Transport": "input_gain open close read write",
        **dict.fromkeys(["Action", "Inbound", "Outbound", "Scene", "TypedMessage", "Visitor", "VoiceNPCError"], ""),
    },
    "voice_npc.sight": {
        "Troupe": "__aenter__ __aexit__ run hear",
        "ImageFiles": "__call__",
        "ScreenRegion": "__call__",
        "Agent": "",
        "calibrate": "",
    },
    "voice_npc.conversation.sentences": {"SentenceChunker": "push flush"},
    "voice_npc.web.page": {"serve_page": ""},
    "voice_npc.providers.protocols": {
        "Provider": "open close",
        "VoiceDetector": "speech_probability",
        "Recognition": "feed end_turn run",
        "SpeechToText": "open close listen",
        "LanguageModel": "open close prepare stream",
        "TextToSpeech": "open close prepare speak",
        **dict.fromkeys(["Frame", "Started", "Partial", "MaybeEnded", "Resumed", "Ended", "TurnReport"], ""),
        **dict.fromkeys(
            ["Message", "Prompt", "Clip", "VoiceChoice", "FRAME_SAMPLES", "FRAME_S", "PRE_ROLL_FRAMES"], ""
        ),
    },
    "voice_npc.transports.protocol": {"Transport": "", "Inbound": "", "Outbound": "", "State": ""},
    # The two protocol files name these as what a provider or a transport raises, gives and gets.
    "voice_npc.errors": {"ProviderError": "", "TransportError": ""},
    "voice_npc.crowd": {"Crowd": "", "Bystander": ""},
    "voice_npc.events": {
        **dict.fromkeys(["Event", "Heard", "Said", "Acted", "Outcome", "Phase", "Ended", "Presence"], ""),
        **dict.fromkeys(["Report", "Timing", "Level", "Usage", "Error"], ""),
    },
    # The manual links to these for the keys and the models that they list.
    "voice_npc.personas.phases.schema": {},
    "voice_npc.personas.roles": {},
    "voice_npc.providers.defaults": {},
    "voice_npc.transports.nwn.messages": {},
}

_LOWER_BOUNDS = ("minimum", "exclusiveMinimum", "minLength", "minItems")
_UPPER_BOUNDS = ("maximum", "maxLength", "maxItems")
_USER_FOLDERS = {
    "CACHE": platformdirs.user_cache_path("voice-npc", appauthor=False),
    "DATA": platformdirs.user_data_path("voice-npc", appauthor=False),
}


def describe():
    """A fact's key is its parent's, " > " and its own name."""
    facts = dict(_python())
    facts |= _command("voice-npc", _commands())
    for name, field in _model_with(SETTINGS).model_fields.items():
        facts[f"setting > {name.upper()}"] = {"default": _plain(field.get_default(call_default_factory=True))}
    for name, keys in FORMATS.items():
        schema = _model_with(keys).model_json_schema()
        facts |= _keys(name, schema, schema.get("$defs", {}))
    return json.loads(json.dumps(facts))


def breaches(pinned, now):
    """What a user of the pinned surface would trip over. An addition is none, unless it is required."""
    for key, fact in pinned.items():
        if key not in now:
            yield f"{key} is gone"
            continue
        for aspect, was in fact.items():
            if not _still_allows(aspect, was, now[key].get(aspect, ...)):
                yield f"{key}: {aspect} was {was!r}, and is {now[key].get(aspect)!r}"
    for key, fact in now.items():
        if fact.get("required") and key not in pinned and key.rpartition(" > ")[0] in pinned:
            yield f"{key} is new and required"


def _commands():
    """The application that `python -m voice_npc` would run."""
    with mock.patch.object(typer.Typer, "__call__", autospec=True) as call, mock.patch("signal.signal"):
        runpy.run_module("voice_npc", run_name="__main__")
    return typer.main.get_command(call.call_args.args[0])


def _model_with(keys):
    """Imports only the modules that declare such a field, since others load models or open devices."""
    package, keys, found = Path(voice_npc.__file__).parent, keys.split(), set()
    for file in package.rglob("*.py"):
        if f"\n    {keys[0]}: " in file.read_text(encoding="utf-8"):
            name = ".".join(file.relative_to(package.parent).with_suffix("").parts).removesuffix(".__init__")
            for _, each in inspect.getmembers(pkgutil.resolve_name(name), inspect.isclass):
                if issubclass(each, BaseModel) and each.model_fields.keys() >= set(keys):
                    found.add(each)
    assert len(found) == 1, f"One model should have the keys {keys}, but these do: {found}"
    return found.pop()


def _still_allows(aspect, was, now):
    if aspect == "required":
        return True  # one that was not has a default, which is compared
    if aspect in _LOWER_BOUNDS + _UPPER_BOUNDS:
        return now is ... or (now <= was if aspect in _LOWER_BOUNDS else now >= was)
    if aspect in ("values", "types", "bases"):
        return now is not ... and all(each in now for each in was)
    return now == was


def _plain(value):
    if isinstance(value, SecretStr):
        return value.get_secret_value()
    if isinstance(value, bytes):
        return repr(value)
    if isinstance(value, Path):
        for name, folder in _USER_FOLDERS.items():
            if value.is_relative_to(folder):
                return (name / value.relative_to(folder)).as_posix()
        return value.as_posix()
    if isinstance(value, np.ndarray):
        return f"{len(value)} {value.dtype} of {np.unique(value)}"
    if dataclasses.is_dataclass(value):
        return "an empty record" if value == type(value)() else repr(value)
    if inspect.isfunction(value) and inspect.signature(value).parameters:
        return "a function"
    return f"a function giving {value()!r}" if callable(value) else value


def _python():
    for module_name, names in NAMES.items():
        module = pkgutil.resolve_name(module_name)
        yield module_name, {"values": module.__all__} if hasattr(module, "__all__") else {}
        for name, members in names.items():
            if hasattr(module, name):
                yield from _object(f"{module_name}.{name}", owner := getattr(module, name))
                for member in members.split():
                    if hasattr(owner, member):
                        yield from _object(f"{module_name}.{name}.{member}", getattr(owner, member))


def _object(key, thing):
    if isinstance(thing, int | float):
        yield key, {"value": thing}
    elif options := typing.get_args(thing):
        yield key, {"values": [getattr(each, "__name__", each) for each in options]}
    elif isinstance(thing, property):
        yield key, {"is": "attribute"}
    elif not inspect.isclass(thing):
        yield key, {"is": "coroutine function" if inspect.iscoroutinefunction(thing) else "function"}
        yield from _parameters(key, thing)
    else:
        offered = [base.__name__ for base in thing.__mro__[1:] if base.__name__ in ("VoiceNPCError", "Event")]
        yield key, {"is": "class"} | ({"bases": offered} if offered else {})
        if dataclasses.is_dataclass(thing):
            if thing.__dataclass_params__.frozen:
                yield f"{key}.__hash__", {"value": thing.__hash__ is not None}
            for field in dataclasses.fields(thing):
                fixed = not field.init and field.default is not dataclasses.MISSING
                yield f"{key}.{field.name}", {"is": "attribute"} | ({"value": field.default} if fixed else {})
        if inspect.isfunction(thing.__init__) and typing.Protocol not in thing.__bases__:
            yield from _parameters(key, thing)


def _parameters(key, function):
    fields = dataclasses.fields(function) if dataclasses.is_dataclass(function) else ()
    factories = {each.name: each.default_factory for each in fields if each.default_factory is not dataclasses.MISSING}
    parameters = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    for position, each in enumerate(parameters):
        fact = {"kind": each.kind.name.lower()} | ({"position": position} if each.kind < each.KEYWORD_ONLY else {})
        if each.default is not each.empty:
            fact["default"] = _plain(factories[each.name]() if each.name in factories else each.default)
        elif each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            fact["required"] = True
        if not each.name.startswith("_") or "required" in fact:
            yield f"{key} > {each.name}", fact


def _command(key, command):
    yield key, {}
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    for each in command.params:
        fact = {"flag": getattr(each, "is_flag", False), "many": each.multiple or each.nargs == -1}
        fact |= {name: bound for name, bound in (("minimum", each.min), ("maximum", each.max)) if bound is not None}
        fact |= {"required": True} if each.required else {"default": _plain(each.default)}
        if each in arguments:
            yield f"{key} > argument {arguments.index(each) + 1}", fact
        else:
            for spelling in (*each.opts, *each.secondary_opts):
                yield f"{key} > {spelling}", fact
    for name, subcommand in getattr(command, "commands", {}).items():
        yield from _command(f"{key} {name}", subcommand)


def _keys(key, schema, definitions, *, required=False):
    """From a JSON schema. The keys of a list's tables count as the list's."""
    fact = {"required": True} if required else {"default": schema["default"]} if "default" in schema else {}
    tables, waiting = [], [schema]
    while waiting:
        each = waiting.pop()
        if "$ref" in each:
            each = definitions[each["$ref"].rpartition("/")[2]]
        waiting += each.get("anyOf", [])
        waiting += [inner for inner in map(each.get, ("items", "additionalProperties")) if isinstance(inner, dict)]
        fact |= {bound: each[bound] for bound in _LOWER_BOUNDS + _UPPER_BOUNDS if bound in each}
        if "type" in each:
            fact["types"] = sorted({*fact.get("types", ()), each["type"]})
        if "enum" in each or "const" in each:
            fact["values"] = each.get("enum") or [each["const"]]
        tables += [each] if "properties" in each else []
    yield key, fact
    if key != "script > persona":  # described on its own
        for table in tables:
            for name, inner in table["properties"].items():
                yield from _keys(f"{key} > {name}", inner, definitions, required=name in table.get("required", ()))


if __name__ == "__main__":
    print("{\n" + ",\n".join(f"{json.dumps(key)}: {json.dumps(fact)}" for key, fact in describe().items()) + "\n}")

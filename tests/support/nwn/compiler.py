"""Compiles NWScript against declarations generated from the public table of the engine's API."""

import functools
import json

from nwn.nwscript.comp import Compiler

from tests.support.data import ROOT, SHARED

SCRIPTS = ROOT / "voice_npc" / "transports" / "nwn" / "scripts"


@functools.cache
def api():
    return json.loads((SHARED / "nwn" / "engine-api.json").read_bytes())


@functools.cache
def routines():
    return {function["routine"]: function for function in api()["functions"]}


def constant(name):
    return api()["constants"][name]


def constant_name(prefix, value):
    """Such as "FIREFORGET_BOW" for the prefix "ANIMATION_" and 105."""
    names = (name for name, known in api()["constants"].items() if known == value and name.startswith(prefix))
    return next(names).removeprefix(prefix)


def _signature(function):
    parameters = (
        f"{each['type']} {each['name']}" + (f"={each['default']}" if "default" in each else "")
        for each in function["params"]
    )
    return f"{function['returns']} {function['name']}({', '.join(parameters)})"


def _engine_declarations():
    structures = api()["engine_structures"]
    yield f"#define ENGINE_NUM_STRUCTURES {len(structures)}"
    for number, name in enumerate(structures):
        yield f"#define ENGINE_STRUCTURE_{number} {name}"
    for name, value in api()["constants"].items():
        yield f"{({int: 'int', float: 'float', str: 'string'})[type(value)]} {name} = {json.dumps(value)};"
    # The compiler numbers routines by their order, so the gaps need filling.
    for number in range(max(routines()) + 1):
        yield f"{_signature(routines()[number])};" if number in routines() else f"void Unused{number}();"


def _redis_wrapper(function):
    if "redis_command" in function:
        texts = [
            each["name"] if each["type"] == "string" else f"IntToString({each['name']})" for each in function["params"]
        ]
        pushes = [f"NWNXPushString({text});" for text in (f'"{function["redis_command"]}"', *texts)]
    else:
        pushes = [f"NWNXPushInt({each['name']});" for each in reversed(function["params"])]
    popped = function.get("plugin_returns", "int")
    result = f"NWNXPop{popped.title()}()"
    if popped != function["returns"]:
        result = f"StringTo{function['returns'].title()}({result})"
    call = f'NWNXCall("{api()["nwnx_redis"]["plugin"]}", "{function["plugin_function"]}");'
    return f"{_signature(function)} {{ {' '.join(pushes)} {call} return {result}; }}"


def _redis_include(name):
    table = api()["nwnx_redis"]
    dependencies = table["include_dependencies"][name]
    yield from (f'#include "{other}"' for other in dependencies)
    if not dependencies:
        yield from (f"const int {key} = {value};" for key, value in table["lib_constants"].items())
    yield from (_redis_wrapper(function) for function in table["functions"] if function["include"] == name)


@functools.cache
def _sources():
    generated = {name: _redis_include(name) for name in api()["nwnx_redis"]["include_dependencies"]}
    generated["nwscript"] = _engine_declarations()
    ours = {file.name: file.read_text("ascii") for file in SCRIPTS.glob("*.nss")}
    return ours | {f"{name}.nss": "\n".join(lines) + "\n" for name, lines in generated.items()}


@functools.cache
def compile_script(name, source=None):
    """The bytecode of one of the project's scripts, or of `source` under that name."""
    sources = _sources() if source is None else _sources() | {f"{name}.nss": source}
    return Compiler(sources.get).compile(name)[0]

"""Finding and reading persona files."""

import difflib
import tomllib
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from voice_npc.errors import InputError
from voice_npc.personas.persona import Example, Persona

MAX_FILE_BYTES = 1_000_000
_BUILT_IN = Path(__file__).parent / "builtin"


def available() -> dict[str, Path]:
    """Personas by name. One in `./personas/` takes the place of a built-in one."""
    files = [file for folder in (_BUILT_IN, Path("personas")) for file in sorted(folder.glob("*"))]
    return {file.stem.lower(): file for file in files if file.suffix.lower() == ".toml"}


def load_persona(name_or_path: str | Path) -> Persona:
    known, path = available(), Path(name_or_path)
    if isinstance(name_or_path, str) and name_or_path.lower() in known:
        return _read(known[name_or_path.lower()])
    if path.suffix or len(path.parts) > 1 or path.is_file():
        return _read(path)
    raise InputError(f"Unknown persona {str(name_or_path)!r}. Give a file's path, or one of: {', '.join(known)}.")


def _read(path: Path) -> Persona:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path} is larger than a persona file may be (1 MB).")
        return Persona.model_validate(_lower_keys(tomllib.loads(path.read_text(encoding="utf-8-sig")), path))
    except OSError as error:
        raise InputError(f"Cannot read the persona file {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
    except ValidationError as error:
        raise InputError(f"{path}: {_explain(error)}") from None


def _lower_keys(value: Any, path: Path) -> Any:
    if isinstance(value, list):
        return [_lower_keys(item, path) for item in value]
    if not isinstance(value, dict):
        return value
    keys = [key.lower() for key in value]
    if twice := [key for key in keys if keys.count(key) > 1]:
        raise InputError(f"{path}: the key {twice[0]!r} is given twice.")
    return {key.lower(): _lower_keys(item, path) for key, item in value.items()}


def _explain(error: ValidationError) -> str:
    # A misspelt key also makes the real one go missing; the misspelling is the cause.
    problem = min(error.errors(), key=lambda each: (each["loc"] != ("version",), each["type"] != "extra_forbidden"))
    key = ".".join(str(part + 1) if isinstance(part, int) else part for part in problem["loc"])
    if key == "version":
        return f"version {problem['input']!r} is not one that this voice-npc reads (1). Is the file from a newer one?"
    if problem["type"] == "missing":
        return f"the key {key!r} is required."
    if problem["type"] != "extra_forbidden":
        return f"{key}: {problem['msg']}."
    word = str(problem["loc"][-1])
    if len(problem["loc"]) > 1 and word in Persona.model_fields:
        return f"{word!r} must stand above the first [[{problem['loc'][0]}]], or TOML takes it as part of that."
    valid = Example.model_fields if len(problem["loc"]) > 1 else Persona.model_fields
    return f"unknown key {key!r}. Did you mean {difflib.get_close_matches(word, valid, 1, 0)[0]!r}?"

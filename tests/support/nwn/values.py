"""The engine's routines for text, numbers and JSON, each under its NWScript name."""

import json
import re

_JSON_TYPES = (type(None), dict, list, str, int, float, bool)  # in the order of the JSON_TYPE_ constants


def _parse(text):
    try:
        return json.loads(text)
    except ValueError:
        return None


def _is_index(array, index):
    return isinstance(array, list) and 0 <= index < len(array)


def _insert(array, value, index):
    if index == -1 and isinstance(array, list):
        return [*array, value]
    return [*array[:index], value, *array[index:]] if _is_index(array, index) else None


def _ascii_only(change):
    return lambda text: re.sub("[A-Za-z]+", lambda found: change(found[0]), text)


ROUTINES = {
    "GetStringLength": len,
    "GetStringLowerCase": _ascii_only(str.lower),
    "GetStringUpperCase": _ascii_only(str.upper),
    "GetStringLeft": lambda text, count: text[: max(count, 0)],
    "GetStringRight": lambda text, count: text[-count:] if count > 0 else "",
    "GetSubString": lambda text, start, count: text[start : start + count] if start >= 0 else "",
    "FindSubString": lambda text, part, start: text.find(part, start),
    "IntToString": str,
    "StringToInt": lambda text: int(found[0]) if (found := re.match(r"-?\d{1,9}", text)) else 0,
    "FloatToInt": int,
    "Vector": lambda x, y, z: (x, y, z),
    "JsonParse": _parse,
    "JsonDump": lambda value, indent: json.dumps(value, sort_keys=True, separators=(",", ":")),
    "JsonGetType": lambda value: _JSON_TYPES.index(type(value)),
    "JsonGetLength": lambda value: len(value) if isinstance(value, dict | list) else int(value is not None),
    "JsonNull": lambda error: None,
    "JsonObject": dict,
    "JsonArray": list,
    "JsonString": str,
    "JsonInt": int,
    "JsonBool": bool,
    "JsonGetString": lambda value: value.encode("cp1252", "replace").decode("cp1252") if isinstance(value, str) else "",
    "JsonGetInt": lambda value: int(value) if isinstance(value, int | float) else 0,
    "JsonObjectKeys": lambda value: sorted(value) if isinstance(value, dict) else None,
    "JsonObjectGet": lambda value, key: value.get(key) if isinstance(value, dict) else None,
    "JsonObjectSet": lambda value, key, item: value | {key: item} if isinstance(value, dict) else None,
    "JsonArrayGet": lambda array, index: array[index] if _is_index(array, index) else None,
    "JsonArrayInsert": _insert,
    "JsonArrayDel": lambda array, index: array[:index] + array[index + 1 :] if _is_index(array, index) else None,
}

"""How conditions read a value: as text, as a number, or along a path. A missing value is None.

These run for every value that a judge reads, so each tests for the usual type first.
"""

import json
import math
import re
from fractions import Fraction
from functools import lru_cache
from itertools import chain
from typing import Any

from bjc_compiler.codegen.prelude.supplied import USES_FRACTIONS
from bjc_compiler.codegen.prelude.truth import Undecided

JSON_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]+)?")


def whole_floats_as_ints(value: object) -> object:
    if USES_FRACTIONS:
        value = float(value) if type(value) is Fraction else value
    if isinstance(value, dict):
        return {key: whole_floats_as_ints(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [whole_floats_as_ints(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def text(value: object) -> str:
    """A string itself, or else its compact JSON."""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, (str, int)):
        return str(value)
    return json.dumps(whole_floats_as_ints(value), ensure_ascii=False, separators=(",", ":"), default=str)


def number(value: Any) -> Any:
    """The value of a finite number or of a numeric string; otherwise None."""
    if type(value) is int:
        return value
    if isinstance(value, str):
        found = JSON_NUMBER.fullmatch(value)
        if found is None:
            return None
        # Whole numbers stay exact, since long ids differ past a float's last digit.
        value = float(value) if found.lastindex or len(value) > 300 else int(value)
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if USES_FRACTIONS and type(value) is Fraction:
        return value
    return value if isinstance(value, int) and not isinstance(value, bool) else None


@lru_cache(maxsize=32)
def from_json(source: str) -> Any:
    try:
        return json.loads(source)
    except json.JSONDecodeError:
        return source


def container(value: Any) -> Any:
    """The list or object that a string holds as JSON. Any other value stays as it is."""
    if isinstance(value, str):
        return from_json(value) if value.lstrip().startswith(("[", "{")) else value
    return list(value) if isinstance(value, tuple) else value


def at(value: Any, *path: str) -> Any:
    for key in path:
        if type(value) is dict:
            value = value.get(key)
        elif isinstance(value := container(value), list):
            value = value[int(key)] if key.isdecimal() and int(key) < len(value) else None
        else:
            value = value.get(key) if isinstance(value, (dict, Undecided)) else None
    return value


def members(value: Any) -> list[Any]:
    """What a `*` stands for. In anything but a list or an object, that is one missing value."""
    value = container(value)
    if isinstance(value, list):
        return value
    if isinstance(value, dict):
        return list(value.values())
    return [value if isinstance(value, Undecided) else None]


def every(root: Any, *path: str | None) -> list[Any]:
    """The values along a path in which None is `*`. There are none if the list at its first `*` is missing."""
    found, spread = [root], False
    for key in path:
        if key is not None:
            found = [at(value, key) for value in found]
        elif spread or found[0] is not None:
            found, spread = list(chain.from_iterable(map(members, found))), True
        else:
            return []
    return found


def shown(value: object) -> str:
    """A value for a message. A long one is cut only at its end, so that masking still finds a secret in it."""
    if value is None:
        return "missing"
    whole = f'"{value}"' if type(value) is str else text(value)
    return whole if len(whole) <= 200 else whole[:200] + "..."


def unusable(value: object, label: str = "", wanted: str = "") -> Undecided:
    """Why the value of the expression `label` will not do."""
    if isinstance(value, Undecided):
        return Undecided(value.why)
    if value is None and "*" in label:
        return Undecided(f"`{label}`, or one of its values, is missing")
    if value is None:
        return Undecided(f"`{label}` is missing. Log it, or add `{label} exists` to skip such events")
    return Undecided(f"`{label}` is {shown(value)}, which is not {wanted}")

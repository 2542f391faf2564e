"""How conditions read a value: as text, as a number, or along a path."""

import json
import math
import re
from collections.abc import Iterable

JSON_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]+)?")


def whole_floats_as_ints(value: object) -> object:
    if isinstance(value, float):
        return int(value) if value.is_integer() else value
    if isinstance(value, dict):
        return {key: whole_floats_as_ints(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [whole_floats_as_ints(item) for item in value]
    return value


def text(value: object) -> str:
    """A string itself, or else its compact JSON."""
    if isinstance(value, str):
        return value
    if isinstance(value, int):
        return "true" if value is True else "false" if value is False else str(value)
    return json.dumps(whole_floats_as_ints(value), ensure_ascii=False, separators=(",", ":"), default=str)


def number(value: object) -> float | None:
    """The value of a finite number or of a numeric string."""
    if isinstance(value, str):
        found = JSON_NUMBER.fullmatch(value)
        if found is None:
            return None
        # Whole numbers stay exact, since long ids differ past a float's last digit.
        value = float(value) if found.lastindex or len(value) > 300 else int(value)
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if isinstance(value, int) and not isinstance(value, bool) else None


def at(value: object, *path: str) -> object:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def members(value: object) -> Iterable[object]:
    return value.values() if isinstance(value, dict) else value if isinstance(value, list | tuple) else ()


def every(root: object, *path: str | None) -> list[object]:
    """The values along a path in which None is `*`. Missing and null ones are left out."""
    found = [root]
    for key in path:
        if key is None:
            found = [member for value in found for member in members(value)]
        else:
            found = [value.get(key) for value in found if isinstance(value, dict)]
    return [value for value in found if value is not None]


def exists(value: object) -> bool:
    return value is not None


def among(value: object, texts: tuple[str, ...], numbers: tuple[float, ...]) -> bool:
    return value is not None and ((texts != () and text(value) in texts) or number(value) in numbers)


def differs(value: object, texts: tuple[str, ...], numbers: tuple[float, ...]) -> bool:
    return value is not None and not among(value, texts, numbers)


def contains(value: object, part: str) -> bool:
    return value is not None and part in text(value)


def matches(value: object, regex: re.Pattern[str]) -> bool:
    return value is not None and regex.search(text(value)) is not None


def text_of(value: object) -> tuple[str, ...]:
    return () if value is None else (text(value),)


def texts_of(values: Iterable[object]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(text, values)))


def shown(value: object) -> str:
    return "missing" if value is None else f'"{value}"' if isinstance(value, str) else text(value)

"""JSON values as logs write them: decoding them leniently, looking into them, and reading them as text or time."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime
from math import isfinite
from sys import float_info
from typing import Any

import msgspec

MISSHAPEN = (AttributeError, LookupError, TypeError, ValueError, ArithmeticError, RecursionError)
"""What a reader raises on JSON of a shape that it did not expect, so that it need not test each value."""
Time = float | str | None

_TIME_KEYS = ("timestamp", "created_at", "time", "timestamp_ms")
_decode = msgspec.json.Decoder().decode
_encode = msgspec.json.Encoder().encode
_CONTAINER = re.compile(r"\s*[\[{]")
_LONGEST_REPR = 1_000_000


def decode(data: bytes | memoryview | str) -> Any:
    """Also takes what Python's json writes: NaN becomes null, and a lone surrogate becomes U+FFFD.

    A number beyond a float's range becomes the largest float, so that it is still above any limit.
    """
    try:
        return _decode(data)
    except ValueError:
        import json

        text = data if isinstance(data, str) else str(data, "utf-8")
        return _well_formed(json.loads(text, parse_constant=_float, parse_float=_float, parse_int=_int, strict=False))


def _float(text: str) -> float | None:
    return None if text == "NaN" else max(-float_info.max, min(float(text), float_info.max))


def _int(text: str) -> float | None:
    return int(text) if len(text) <= float_info.max_10_exp else _float(text)


def _well_formed(value: Any) -> Any:
    """As JSON data, with U+FFFD for each lone surrogate."""
    import json

    text = json.dumps(value, ensure_ascii=False)
    return json.loads(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))


def plain(value: Any) -> Any:
    """An SDK's message object, a struct or a dataclass, as data that JSON can hold."""
    if hasattr(value, "model_dump"):
        return value.model_dump()
    if isinstance(value, Iterable) and not isinstance(value, bytes):
        return dict(value) if hasattr(value, "keys") else list(value)
    return msgspec.to_builtins(value, enc_hook=str)


def embedded(value: Any) -> Any:
    """The object or list that a string holds as JSON or as a Python repr. Anything else is returned as it is."""
    if type(value) is not str or (value[:1] != "{" and not _CONTAINER.match(value)):
        return value
    try:
        return decode(value)
    except (ValueError, RecursionError):
        return _from_repr(value) if "'" in value and len(value) < _LONGEST_REPR else value


def _from_repr(text: str) -> Any:
    import ast
    import warnings

    try:
        with warnings.catch_warnings(action="ignore"):
            return _well_formed(ast.literal_eval(text.strip()))
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return text


def as_text(value: Any) -> str:
    """A string itself, nothing for null, or else compact JSON."""
    if isinstance(value, str):
        return value
    return "" if value is None else _encode(value).decode()


def unquoted(value: Any) -> Any:
    """The string that a string holds as JSON. Anything else is returned as it is."""
    try:
        return decode(value) if isinstance(value, str) and value.startswith('"') else value
    except ValueError:
        return value


def seconds(time: Any) -> float | None:
    """Epoch seconds from ISO 8601, in which no zone means UTC, or from a count of seconds or of a finer unit."""
    if time is None:
        return None
    if isinstance(time, str) and not time.isdecimal():
        moment = datetime.fromisoformat(time)
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    count = float(time)
    if not isfinite(count):
        raise ValueError("a time is not a finite number")
    for unit in (1e9, 1e6, 1e3):
        if count >= unit * 1e8:
            return count / unit
    return count


def valid_time(time: Any) -> Time:
    """ISO 8601 as it is written, or epoch seconds. What is neither is no time."""
    try:
        if isinstance(time, str) and not time.isdecimal():
            datetime.fromisoformat(time)
            return time
        return seconds(time)
    except MISSHAPEN:
        return None


def time_of(message: Any) -> Time:
    if type(message) is dict:
        for key in _TIME_KEYS:
            if key in message and message[key] is not None:
                return valid_time(message[key])
    return None


def iso_time(time: float | str) -> str | None:
    """In UTC, to the second. None if no calendar holds it."""
    from time import gmtime, strftime

    try:
        return strftime("%Y-%m-%dT%H:%M:%SZ", gmtime(seconds(time)))
    except (*MISSHAPEN, OSError):
        return None


def has(value: Any, *keys: str) -> bool:
    """Whether it is an object with all of these keys."""
    return isinstance(value, dict) and keys[0] in value and all(map(value.__contains__, keys))


def dig(value: Any, *path: str) -> Any:
    """The value at a path of keys, or None."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def first(value: Any, *keys: str) -> Any:
    """The value of the first of these keys that is there and not null."""
    if isinstance(value, dict):
        for key in keys:
            if key in value and value[key] is not None:
                return value[key]
    return None


def first_text(value: Any, *keys: str) -> str | None:
    """What `first` gives, as text. None if that is empty."""
    return as_text(first(value, *keys)) or None


def pick(value: dict[str, Any], *keys: str) -> dict[str, Any]:
    """Those of the keys that are there and not null."""
    return {key: value[key] for key in keys if value.get(key) is not None}

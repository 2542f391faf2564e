"""How names, fields, strings and regular expressions are spelt in a judge file, read and written."""

import json
import re
from pathlib import Path
from typing import get_args

from bjc_grammar import ir

VERSION = 2
ACTORS = get_args(ir.Actor)
GRAMMAR = Path(__file__).with_name("judge.lark").read_text(encoding="utf-8")
KEYWORDS = frozenset(re.findall(r'"([a-z]+)"', GRAMMAR))
ENDS_A_PATTERN = frozenset({"source", "drafted", "reworded", "guard", "remember", "sentence", "with", "per"})
"""After `successful` or `failed`, an action with one of these names needs backticks."""
_ALSO_NAMES = {"version", "review", "successful", "failed", "from", "for", "if", "then", "else", "and", "or"}
RESERVED = KEYWORDS - ENDS_A_PATTERN - _ALSO_NAMES
"""As an action's name, these always need backticks."""

FOREIGN_LITERALS = {
    **dict.fromkeys(("null", "None", "nil"), "to match a missing or null field, write `not FIELD exists`"),
    **dict.fromkeys(("True", "False", "TRUE", "FALSE"), "write `true` or `false`, in lower case"),
}
"""Words that would be read as fields, where a value of another language was surely meant."""
_NOT_FIELDS = {"not", "ask", "if", "true", "false", "matches", *FOREIGN_LITERALS}

_QUOTED = r"`(?:[^`]|``)*+`"
_KEY = rf"{_QUOTED}|\*|[\w-]+"
_NUMBER = r"[0-9]+(\.[0-9]+)?([eE]-?[0-9]+)?(\.\..*)?"


def is_bare(name: str) -> bool:
    """Whether an action's name can stand without backticks."""
    return bool(re.fullmatch(rf"(?!{_NUMBER}$)[\w*][\w.*-]*", name)) and name not in RESERVED


def backticked(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def read_name(text: str) -> str | None:
    """The name without its backticks, or None if only a part of it is in them."""
    if re.fullmatch(_QUOTED, text):
        return text[1:-1].replace("``", "`")
    return None if "`" in text or text.startswith("@") else text


def read_path(text: str) -> tuple[str | None, ...] | None:
    """The keys of a field's path, or None if it is malformed."""
    if not re.fullmatch(rf"(?:{_KEY})(?:\.(?:{_KEY}))*", text):
        return None
    return tuple(None if key == "*" else read_name(key) for key in re.findall(_KEY, text))


def write_keys(path: tuple[str | None, ...]) -> str:
    """A path as it is written after a dot."""
    return ".".join(map(_written_key, path))


def _written_key(key: str | None) -> str:
    if key is None:
        return "*"
    return key if re.fullmatch(r"\w[\w-]*", key) else backticked(key)


def write_path(path: tuple[str | None, ...]) -> str:
    """A path that stands alone. If it would be read as a keyword or a number, its first key goes in backticks."""
    written = write_keys(path)
    if written in _NOT_FIELDS or re.fullmatch(_NUMBER, written):
        first, dot, rest = written.partition(".")
        return backticked(first) + dot + rest
    return written


def write_value(value: ir.Value) -> str:
    """JSON, with only the characters that cannot be seen escaped."""
    text = json.dumps(value, ensure_ascii=False)
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else json.dumps(letter)[1:-1] for letter in text)


def read_regex(body: str) -> str:
    """What stood between the slashes, as Python's `re` takes it."""
    return re.sub(r"\\.", lambda escape: "/" if escape[0] == r"\/" else escape[0], body)


def write_regex(regex: str) -> str:
    escapes = {"/": r"\/", "\n": r"\n", "\r": r"\r", "\\\n": r"\n"}
    return re.sub(r"(?s)\\?.", lambda found: escapes.get(found[0], found[0]), regex) or "(?:)"

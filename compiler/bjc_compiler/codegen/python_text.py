"""The only ways in which a user's text reaches generated code: as a literal, a comment or an identifier."""

import builtins
import json
import keyword
import re
from collections.abc import Iterable

from bjc_base.text import printable

_PYTHON_NAMES = {*keyword.kwlist, *vars(builtins), "l", "copyright", "credits", "exit", "help", "license", "quit"}
"""The last few are builtins only in some processes, and a module must be the same in all."""


def literal(value: object) -> str:
    if isinstance(value, str):
        return printable(json.dumps(value, ensure_ascii=False)).replace("\u200b", r"\u200b")
    if isinstance(value, tuple):
        return f"({literal(value[0])},)" if len(value) == 1 else f"({', '.join(map(literal, value))})"
    if isinstance(value, list):
        return f"[{', '.join(map(literal, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{literal(key)}: {literal(item)}" for key, item in value.items()) + "}"
    return repr(value)


def comment(text: str) -> str:
    """One line, in which no linter finds a directive."""
    line = printable(" ".join(text.split())).replace("\u200b", "")
    return "# " + re.sub(r"#(?= ?[A-Za-z])", r"\\x23", line)


def bracketed(opening: str, parts: Iterable[str], closing: str) -> str:
    """On one line if that is short, and otherwise with a line for each part."""
    parts = list(parts)
    line = opening + ", ".join(parts) + closing
    if len(line) <= 100 and "\n" not in line:
        return line
    return "\n".join([opening, *indented(f"{part}," for part in parts), closing.removeprefix(",")])


def indented(lines: Iterable[str]) -> list[str]:
    return [line and "    " + line.replace("\n", "\n    ") for line in lines]


def block(header: str, body: list[str]) -> list[str]:
    """A statement such as `if`. With no body, there is none."""
    return [header, *indented(body)] if body else []


class Names:
    """Hands out identifiers that differ from each other and from those that are `taken`, in any case and spacing."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = dict.fromkeys((name.replace("_", "").lower() for name in (*taken, *_PYTHON_NAMES)), 1)

    def claim(self, text: str) -> str:
        words = re.findall(r"[a-z0-9]+", text.lower().replace("*", " any "))[:8]
        if not words or words[0][0].isdigit():
            words.insert(0, "n")
        name = "_".join(words)
        folded = name.replace("_", "")
        self._taken[folded] = self._taken.get(folded, 0) + 1
        return name if self._taken[folded] == 1 else self._numbered(name, self._taken[folded])

    def _numbered(self, name: str, number: int) -> str:
        while f"{name}{number}".replace("_", "") in self._taken:
            number += 1
        self._taken[f"{name}{number}".replace("_", "")] = 1
        return f"{name}_{number}"


def camel_case(name: str) -> str:
    return "".join(word.capitalize() for word in name.split("_"))

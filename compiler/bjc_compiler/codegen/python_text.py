"""The only ways in which a user's text reaches generated code: as a literal, a comment or an identifier."""

import json
import re

from bjc_base.text import printable


def literal(value: object) -> str:
    if isinstance(value, str):
        return printable(json.dumps(value, ensure_ascii=False)).replace("\u200b", r"\u200b")
    if isinstance(value, tuple):
        return f"({', '.join(map(literal, value))}{',' * (len(value) == 1)})"
    if isinstance(value, list):
        return f"[{', '.join(map(literal, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{literal(key)}: {literal(item)}" for key, item in value.items()) + "}"
    return repr(value)


def comment(text: str) -> str:
    """One line, in which no linter finds a directive."""
    line = printable(" ".join(text.split())).replace("\u200b", "")
    return "# " + re.sub(r"#(?= ?[A-Za-z])", r"\\x23", line)


class Names:
    """Hands out identifiers that differ from each other, in snake case and in camel case."""

    def __init__(self) -> None:
        self._taken: dict[str, int] = {}

    def claim(self, text: str) -> str:
        words = re.findall(r"[a-z0-9]+", text.lower().replace("*", " any "))[:8]
        name = "_".join(words if words and words[0][0].isalpha() else ["n", *words])
        folded = name.replace("_", "")
        self._taken[folded] = self._taken.get(folded, 0) + 1
        return name if self._taken[folded] == 1 else f"{name}__{self._taken[folded]}"


def camel_case(name: str) -> str:
    return "".join(word.capitalize() or "_" for word in name.split("_")).replace("_", "No")

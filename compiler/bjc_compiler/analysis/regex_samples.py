"""Short texts that a regular expression probably matches. The caller tries them."""

import re
import string
from collections.abc import Iterable
from typing import Any

from bjc_base.regex_safety.automaton import parse_regex

_CHARACTERS = "x1 A-_" + string.printable
_CATEGORIES = {"DIGIT": r"\d", "SPACE": r"\s", "WORD": r"\w"}
_LONGEST_REPEAT = 1000


def regex_samples(regex: str) -> list[str]:
    """One for each of the first few alternatives."""
    tree = parse_regex(regex)
    return list(dict.fromkeys(_spell(tree, choice, {}) for choice in range(4)))


def _spell(tree: Iterable[Any], choice: int, groups: dict[int, str]) -> str:
    spelled = ""
    for code, argument in tree:
        match str(code):
            case "LITERAL":
                spelled += chr(argument)
            case "NOT_LITERAL":
                spelled += "y" if argument == ord("x") else "x"
            case "ANY":
                spelled += "x "[choice % 2]
            case "IN":
                spelled += _member(argument)
            case "BRANCH":
                spelled += _spell(argument[1][choice % len(argument[1])], choice, groups)
            case "SUBPATTERN":
                groups[argument[0]] = _spell(argument[3], choice, groups)
                spelled += groups[argument[0]]
            case "ATOMIC_GROUP":
                spelled += _spell(argument, choice, groups)
            case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
                times = min(max(argument[0], choice % 2), argument[1], _LONGEST_REPEAT)
                spelled += (_spell(argument[2], choice, groups) * times)[:_LONGEST_REPEAT]
            case "GROUPREF":
                spelled += groups.get(argument, "")
            case "ASSERT" if choice > 1:
                spelled += _spell(argument[1], choice, groups)
    return spelled


def _member(items: list[Any]) -> str:
    def listed(character: str) -> bool:
        for code, argument in items:
            match str(code):
                case "LITERAL" if ord(character) == argument:
                    return True
                case "RANGE" if argument[0] <= ord(character) <= argument[1]:
                    return True
                case "CATEGORY":
                    found = re.match(_CATEGORIES[str(argument).rpartition("_")[2]], character) is not None
                    if found != ("_NOT_" in str(argument)):
                        return True
        return False

    code, first = items[0]
    if str(code) in ("LITERAL", "RANGE"):
        return chr(first if isinstance(first, int) else first[0])
    return next((character for character in _CHARACTERS if listed(character) != (str(code) == "NEGATE")), "")

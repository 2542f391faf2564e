"""Finds limits such as "at most two", "over $500" and "within 3 steps"."""

import re
from functools import cache
from typing import NamedTuple

from bjc_grammar import ir

_SPELLED = "zero one two three four five six seven eight nine ten eleven twelve"
_NUMBERS = {word: value for value, word in enumerate(_SPELLED.split())} | {
    "fifteen": 15, "twenty": 20, "thirty": 30, "fifty": 50, "sixty": 60, "once": 1, "twice": 2, "a single": 1,
}  # fmt: skip
_SCALES = {"k": 1000, "hundred": 100, "thousand": 1000, "million": 1_000_000}
_NUMBER = (
    rf"(?P<sign>[$€£])?(?P<number>\d{{1,15}}(?:,\d{{3}})*(?:\.\d+)?|(?:{'|'.join(_NUMBERS)})\b)"
    rf"(?: ?(?P<scale>{'|'.join(_SCALES)})\b)?"
    r"(?P<unit> ?%| (?:percent|dollars|euros|pounds|usd|eur|gbp|[mk]?g|[mgt]b)\b)?"
)
_BOUNDS: dict[ir.Operator, str] = {
    "<=": r"at most|no more than|not more than|up to|(?:a )?maximum of|(?:limited|capped|limits?|caps?) (?:to|at|of)"
    r"|at or (?:below|under)|no (?:greater|higher|larger|longer) than|only|within",
    ">=": r"at least|no (?:fewer|less|lower) than|(?:a )?minimum of|at or above",
    ">": r"(?:more|greater|higher|larger|longer|bigger) than|over|above|exceed(?:s|ing)?|beyond|in excess of|past",
    "<": r"(?:fewer|less|lower|smaller|shorter) than|under|below",
}
_TRAILING: dict[ir.Operator, str] = {
    "<=": "or (?:fewer|less|lower|under|below)|at most",
    ">=": "or (?:more|higher|above|over|greater)",
}
_COUNTS_SOMETHING = r"(?!one\b|a single)(?<!tier )(?<!level )(?<!step )(?<!version )(?<!last )"
"""A bare number, but not one that is part of a name, as in "tier 2"."""
_ORDINALS = {"second": 1, "third": 2, "fourth": 3, "fifth": 4}
OPPOSITE: dict[ir.Operator, ir.Operator] = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "=": "!=", "!=": "="}


class Quantity(NamedTuple):
    operator: ir.Operator
    """`=` for a bare number."""
    value: int | float
    measured: bool
    """It has a unit or a fraction, so it is no count of events."""
    noun: str
    """What follows it."""


def _value(found: re.Match[str]) -> int | float:
    written = found["number"].lower()
    value = _NUMBERS[written] if written in _NUMBERS else float(written.replace(",", ""))
    value *= _SCALES.get((found["scale"] or "").lower(), 1)
    return int(value) if value == int(value) else value


@cache
def take_quantity(text: str) -> tuple[Quantity | None, str]:
    """The text's first limit, and the text without it."""
    text = re.sub(rf"(?<!\S)({_NUMBER}(?: [\w-]+){{1,3}}) at most(?= ?$| ?,)", r"at most \1", text)
    shapes = [(operator, rf"(?:{words}) (?:a total of )?{_NUMBER}") for operator, words in _BOUNDS.items()]
    shapes += [(operator, rf"{_NUMBER} (?:{words})") for operator, words in _TRAILING.items()]
    shapes += [(">=", rf"(?=twice){_NUMBER}"), ("=", rf"{_COUNTS_SOMETHING}{_NUMBER}")]
    for operator, shape in shapes:
        if found := re.search(rf"(?<!\S){shape}(?![\w-])", text, re.I):
            value, rest = _value(found), text[found.end() :]
            measured = bool(found["sign"] or found["unit"]) or isinstance(value, float)
            return Quantity(operator, value, measured, " ".join(rest.split()[:4])), text[: found.start()] + rest
    if found := re.search(rf"\ba ({'|'.join(_ORDINALS)}) ", text):
        rest = text[found.end() :]
        return Quantity(">", _ORDINALS[found[1]], False, rest), text[: found.start()] + rest
    return None, text


def take_within(text: str) -> tuple[ir.Within | None, str]:
    lead = r"(?:within|in|(?:no (?:more|later) than|at most)(?=.* (?:later|earlier|after|before)\b)) "
    lead += r"(?:the )?(?:next |last |previous |preceding |past )?"
    units = r" (?P<of>step|event|second|minute|hour)s?\b(?P<link> of\b| (?:later|earlier)\b)?"
    found = re.search(rf"\b{lead}{_NUMBER}{units}", re.sub(r"\bwithin an? (?=hour|minute)", "within 1 ", text), re.I)
    if not found:
        return None, text
    unit = found["of"].lower().replace("event", "step") + "s"
    within = ir.Within.model_validate({"amount": _value(found), "unit": unit})
    link = " after" if found["link"] == " of" else ""
    return within, found.string[: found.start()] + link + found.string[found.end() :]

"""Suites come from a JavaScript tool, so their text and numbers behave as they do there."""

import re
from decimal import Decimal
from math import isfinite

from bjc_suites.parts import Scalar

WHITESPACE = "\t\n\v\f\r \xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff" + "".join(map(chr, range(0x2000, 0x200B)))
SPACES = re.compile(f"[{WHITESPACE}]+")


def as_text(value: Scalar) -> str:
    """JavaScript's `String(value)`."""
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, float):
        return str(value)
    if not isfinite(value):
        return str(Decimal(value))
    digits = Decimal(repr(value + 0.0)).normalize()
    return f"{digits:f}" if not value or 1e-6 <= abs(value) < 1e21 else f"{digits:e}"


def code_units(text: str) -> bytes | memoryview:
    """The text's UTF-16 code units, by which JavaScript measures it."""
    return text.encode() if text.isascii() else memoryview(text.encode("utf-16", "surrogatepass")).cast("H")[1:]


def normalised(text: str, case_sensitive: bool = False, trim: bool = True) -> str:
    if trim:
        text = text.strip(WHITESPACE)
    if "  " in text or not (text.isascii() and text.isprintable()):
        text = SPACES.sub(" ", text)
    return text if case_sensitive else text.lower()


def words(text: str) -> list[str]:
    return re.findall("[a-z0-9]+", text.lower())

"""Small helpers for showing other people's text."""

import re

_UNPRINTABLE = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"


def printable(text: str) -> str:
    """Spells out control characters, so that a log cannot drive the terminal. Tabs and line feeds stay."""
    if text.isprintable():
        return text
    return re.sub(_UNPRINTABLE, lambda found: ascii(found[0])[1:-1], text)


def one_line(text: str, width: int) -> str:
    """The text on one printable line of at most `width` characters. Mask secrets first: a cut one is not found."""
    line = printable(" ".join(text.split(maxsplit=width)[:width]))
    return line if len(line) <= width else line[: width - 1] + "…"


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"

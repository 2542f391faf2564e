"""Finds a quote in a spec, white space and emphasis aside."""

import re

BULLETS = "•◦▪▫‣⁃·●○■□➢➤\uf0b7\uf0a7"
"""What word processors put before the items of a list."""
INVISIBLE = "\u200b\u2060\ufeff\xad"
_DECORATION = rf"\s*_`{BULLETS}{INVISIBLE}"


def fold(text: str) -> str:
    """The text without its white space, emphasis, bullets and block quote marks."""
    return re.sub(rf"(?m)^[ \t>]*>|[{_DECORATION}]", "", text)


def on_one_line(text: str) -> str:
    return " ".join(re.sub(r"\n[ \t>]*>", " ", text).split())


def code_spans(text: str) -> set[str]:
    """What stands in backticks, where `*`, `_` and a space are no mere decoration."""
    return {span.strip() for span in re.findall(r"`([^`]+)`", on_one_line(text))}


def locate(quote: str, text: str) -> tuple[int, int] | None:
    """The offsets of the quote's first occurrence in the text."""
    wanted = fold(quote)
    if not wanted or (at := fold(text).find(wanted)) < 0:
        return None
    kept = [found.start() for found in re.finditer(rf"(?m)^[ \t>]*>|([^{_DECORATION}])", text) if found[1]]
    return kept[at], kept[at + len(wanted) - 1] + 1

"""Finds a quote in a spec, white space and emphasis aside."""

import re


def fold(text: str) -> str:
    """The text without its white space, emphasis and block quote marks."""
    return re.sub(r"(?m)^[ \t>]*>|[\s*_`]", "", text)


def code_spans(text: str) -> set[str]:
    """What stands in backticks, where `*`, `_` and a space are no mere decoration."""
    return {" ".join(span.split()) for span in re.findall(r"`([^`]+)`", re.sub(r"\n[ \t>]*>", " ", text))}


def locate(quote: str, text: str) -> tuple[int, int] | None:
    """The offsets of the quote's first occurrence in the text."""
    wanted = fold(quote)
    if not wanted or (at := fold(text).find(wanted)) < 0:
        return None
    kept = [found.start() for found in re.finditer(r"(?m)^[ \t>]*>|([^\s*_`])", text) if found[1]]
    return kept[at], kept[at + len(wanted) - 1] + 1

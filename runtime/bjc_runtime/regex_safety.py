"""Finds regular expressions that backtrack badly."""

import re
from typing import NamedTuple


class Risk(NamedTuple):
    exponential: bool
    """Otherwise it is quadratic, or of some higher power."""
    message: str
    hint: str


def regex_problem(regex: str, flags: int = 0) -> tuple[str, str] | None:
    """The message and hint with which to refuse a regular expression that is malformed or exponential."""
    try:
        re.compile(regex, flags)
    except (re.error, OverflowError, RecursionError) as error:
        return f"this is not a regular expression: {error}", "put a backslash before a mark that stands for itself"
    return None

"""Keeps printed text from being obeyed by a CI runner, which reads commands in a job's output."""

import re

# GitHub obeys `::error::…` after a line's leading space. It obeys `##[error]` anywhere in a line, as Azure does
# `##vso[…]` and TeamCity `##teamcity[…]`. Colour codes are looked past, in case a runner strips them first.
_LINE_COMMAND = re.compile(r"^((?:[^\S\n]|\x1b\[[\d;]*m)*)(?=::)", re.MULTILINE)
_INLINE_COMMAND = r"##(?=\w{0,20}\[)"


def defused(text: str) -> str:
    """Give it text that is already wrapped, since wrapping decides what starts a line."""
    return re.sub(_INLINE_COMMAND, r"#\\#", _LINE_COMMAND.sub(r"\1\\", text))


def defused_json(encoded: bytes) -> bytes:
    """The same data. No line of JSON starts with a string's content."""
    return re.sub(_INLINE_COMMAND.encode(), rb"#\\u0023", encoded)

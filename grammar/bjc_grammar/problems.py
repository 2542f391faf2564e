"""Collects what is wrong with one file, so that a single run reports all of it."""

from collections.abc import Collection

from bjc_base.errors import BjcError, Diagnostic, did_you_mean
from bjc_grammar import ir

MOST_SHOWN = 100


def suggest(word: str, choices: Collection[str]) -> str:
    return did_you_mean(word, choices) or f"use one of {', '.join(choices)}"


class Problems:
    def __init__(self, text: str = "", file: str = "") -> None:
        self.file = file
        self._lines = text.split("\n")
        self._found: dict[Diagnostic, None] = {}

    def __len__(self) -> int:
        return len(self._found)

    def add(self, span: ir.Span, message: str, hint: str = "") -> None:
        source_line = self._lines[span.line - 1].rstrip("\r") if 0 < span.line <= len(self._lines) else ""
        self._found[Diagnostic(message, self.file, span.line, span.column, source_line, hint)] = None

    def raise_any(self) -> None:
        found = sorted(self._found, key=lambda problem: (problem.line, problem.column))
        if len(found) > MOST_SHOWN:
            found[MOST_SHOWN:] = [Diagnostic(f"only the first {MOST_SHOWN} errors are shown", self.file)]
        if found:
            raise BjcError(*found)

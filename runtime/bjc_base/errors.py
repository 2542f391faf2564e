"""How bjc reports bad input, and the exit codes that every command shares."""

from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple

from bjc_base.ci_commands import defused
from bjc_base.text import printable


class Exit(IntEnum):
    PASS = 0
    FAIL = 1
    BAD_INPUT = 2
    NOT_JUDGED = 3


class Diagnostic(NamedTuple):
    """One problem and its place. Lines and columns count from 1; 0 is unknown."""

    message: str
    file: str = ""
    line: int = 0
    column: int = 0
    source_line: str = ""
    hint: str = ""
    severity: str = "error"
    code: str = ""

    @property
    def place(self) -> str:
        return ":".join(str(part) for part in (self.file, self.line, self.line and self.column) if part)

    def __str__(self) -> str:
        label = f"{self.severity}[{self.code}]" if self.code else self.severity
        lines = [": ".join(filter(None, (self.place, label, self.message)))]
        if self.source_line:
            start = max(0, self.column - 80)
            lines.append("    " + self.source_line[start : start + 160].replace("\t", " "))
            if self.column:
                lines.append("    " + " " * (self.column - 1 - start) + "^")
        if self.hint:
            lines.append(f"  hint: {self.hint}")
        return defused(printable("\n".join(lines)))


class BjcError(Exception):
    """Bad usage or input. The command line prints it without a traceback and exits 2."""

    exit_code = Exit.BAD_INPUT

    def __init__(self, *problems: Diagnostic | str) -> None:
        super().__init__(*problems)
        self.diagnostics = [Diagnostic(problem) if isinstance(problem, str) else problem for problem in problems]

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


class StaleJudge(BjcError):
    """The judge no longer says what its source does, so its verdicts would be about rules that are gone."""

    exit_code = Exit.NOT_JUDGED


class WorkerLost(Exception):
    """A worker ended without its result, and the work cannot be redone. The command line exits 3."""


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A hint that names the closest known word, or "" when none is close."""
    from difflib import get_close_matches

    by_folded = {name.casefold(): name for name in known}
    closest = get_close_matches(word.casefold(), by_folded, n=1, cutoff=0.7)
    return f"did you mean `{by_folded[closest[0]]}`?" if closest else ""


def refuse_newer(what: str, file: str, found: int, supported: int) -> None:
    """Refuses a stored file that a later release wrote."""
    if found > supported:
        message = f"this is {what} format version {found}, and this bjc reads up to version {supported}"
        raise BjcError(Diagnostic(message, file, hint="upgrade bjc"))

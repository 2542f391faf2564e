"""Where the user asked for a command's result to go."""

import re
from pathlib import Path
from typing import NamedTuple

from bjc_base.errors import BjcError, Diagnostic
from bjc_base.files import refuse_overwriting, standard_stream

_OPENING_BYTES = 4096
_OPENINGS = {
    "a saved result": r'\{\s*"format":\s*"bjc-judge-result"|\{(?=.*"suite":\s*")(?=.*"passedCount":)',
    "an HTML report": r"<!doctype html>.*default-src 'none'.*href=.data:,",
    "a Markdown report": (
        r"## [^\n]*\n\s*(?:\*\*(?:PASS|FAIL|ERROR|INCONCLUSIVE|ACCEPTED)\*\*|[\d,]+ trajector(?:y|ies):)"
        r"|<!-- evalgate|#+ [^\n]*evalgate.*\| *Case *\|"
    ),
    "a JUnit report": r"(?:<\?xml[^>]*>\s*)?<testsuite",
}


class Outputs(NamedTuple):
    """Each field is the option of that name."""

    json: bool = False
    jsonl: bool = False
    out: Path | None = None
    markdown: Path | None = None
    junit: Path | None = None
    html: Path | None = None
    open: bool = False
    comment: bool = False
    no_fail: bool = False

    @property
    def files(self) -> list[Path]:
        return [path for path in (self.out, self.markdown, self.junit, self.html) if path]

    @property
    def prints_json(self) -> bool:
        return self.json or self.jsonl

    @property
    def has_page(self) -> bool:
        return self.open or self.html is not None

    def protect(self, *inputs: Path | None) -> None:
        """Refuses, before any work is done, a file that would replace an input or a file of another kind."""
        refuse_overwriting(self.files, [path for path in inputs if path])
        for path, kind in zip((self.out, self.html, self.markdown, self.junit), _OPENINGS, strict=True):
            if path and _holds_another_kind(path, kind):
                message = f"this file is not {kind}, so it was not replaced by one"
                hint = "was the output's name left out? Otherwise remove this file, or write to another name"
                raise BjcError(Diagnostic(message, str(path), hint=hint))


def _holds_another_kind(path: Path, kind: str) -> bool:
    """An output replaces only a file of its own kind, so `--html logs/*.jsonl` cannot cost the first log."""
    if not path.is_file() or standard_stream(path):
        return False
    with path.open(encoding="utf-8-sig", errors="replace") as stream:
        start = stream.read(_OPENING_BYTES).lstrip()
    return bool(start) and not re.match(_OPENINGS[kind], start, re.DOTALL)

"""An output replaces only a file of its own kind, so `--html logs/*.jsonl` cannot cost the first log."""

import re
from pathlib import Path

from bjc_base.errors import BjcError, Diagnostic
from bjc_base.files import standard_stream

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


def refuse_other_kinds(
    *, result: Path | None = None, html: Path | None = None, markdown: Path | None = None, junit: Path | None = None
) -> None:
    for path, (kind, opening) in zip((result, html, markdown, junit), _OPENINGS.items(), strict=True):
        if path is None or not path.is_file() or standard_stream(path):
            continue
        with path.open(encoding="utf-8-sig", errors="replace") as stream:
            start = stream.read(_OPENING_BYTES).lstrip()
        if start and not re.match(opening, start, re.DOTALL):
            hint = "was the output's name left out? Otherwise remove this file, or write to another name"
            raise BjcError(Diagnostic(f"this file is not {kind}, so it was not replaced by one", str(path), hint=hint))

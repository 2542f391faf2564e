"""Writes a labels file for a person to fill in."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import product
from pathlib import Path

from bjc_base.errors import BjcError, Diagnostic
from bjc_base.files import write_files
from bjc_runtime.labels.files import JSON_SUFFIXES

_RETYPED_WORD = re.compile(r"(?i)(true|false)$|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[ ./-]?\d")


def write_template(path: Path, ids: Sequence[str], rules: Sequence[str]) -> None:
    """A row with an empty verdict for each trajectory and rule. It never replaces a file that holds anything else."""
    if not ids:
        raise BjcError(Diagnostic("there is no trajectory to label", hint="`bjc events` shows what bjc reads in a log"))
    if repeated := [name for name, count in Counter(ids).items() if count > 1]:
        hint = "label these logs one at a time, or give each run its own id"
        raise BjcError(Diagnostic(f"several trajectories go by the id `{repeated[0]}`", hint=hint))
    rows, suffix = product(ids, rules), path.suffix.lower()
    dialect = "excel-tab" if suffix == ".tsv" else "excel"
    text = _json_lines(rows) if suffix in JSON_SUFFIXES else _table(rows, dialect)
    content = text.encode(errors="backslashreplace")
    if path.is_file() and path.read_bytes() not in (b"", content):
        raise BjcError(Diagnostic("it exists, and may hold labels", str(path), hint="remove it, or name a new file"))
    write_files({path: content})


def _json_lines(rows: Iterable[tuple[str, str]]) -> str:
    records = ({"trajectory": name, "rule": rule, "verdict": ""} for name, rule in rows)
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def _table(rows: Iterable[tuple[str, str]], dialect: str) -> str:
    text = io.StringIO()
    table = csv.writer(text, dialect)
    table.writerow(("trajectory", "rule", "verdict"))
    table.writerows((_as_text(name), _as_text(rule), "") for name, rule in rows)
    return "\ufeff" + text.getvalue()  # Without the mark, Excel reads it in a legacy code page.


def _as_text(cell: str) -> str:
    """Keeps a spreadsheet from running the cell as a formula, or retyping it as a number, a date or a truth value."""
    if re.fullmatch(r"[1-9][0-9]{0,10}|0", cell):  # It comes back as it was.
        return cell
    return "'" + cell if not cell[:1].isalpha() or _RETYPED_WORD.match(cell) else cell

"""Labels files: known verdicts for logs of any format, as CSV or JSON Lines with `trajectory`, `rule` and `verdict`."""

import csv
import io
import json
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from bjc_base.errors import BjcError, Diagnostic, refuse_newer
from bjc_base.files import read_text
from bjc_base.spelling import same_field, spelled_verdict

VERSION = 1
WHOLE = "(whole trajectory)"
"""In place of a rule's name, as an empty cell is: the label is for the trajectory's own verdict."""

_COLUMNS = {
    "trajectory": ("trajectoryid", "trajectory", "traceid", "trace", "runid", "run", "id"),
    "rule": ("rule", "rulename", "metabehavior"),
    "verdict": ("label", "expected", "expectedverdict", "verdict"),
    "digest": ("digest",),
    "version": ("labelsversion",),
}
JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
_MOST_TITLE_ROWS = 50
_ENDS_IN_A_VERDICT = re.compile(r"(?:^|[,;\t|])\s*(true|false|n/?a)$", re.IGNORECASE)
"""Only the plainest spellings, since a rule may well be named "Violation"."""
_SAVE_HINT = 'save it as UTF-8; in Excel that is "CSV UTF-8", and not "CSV" or "Unicode Text"'

Row = tuple[int, dict[str, str]]
"""A line number, and the text under each of `_COLUMNS` that the line has."""


class Label(NamedTuple):
    trajectory: str
    rule: str | None
    verdict: str
    file: str
    line: int
    digest: str = ""
    """Tells which run is meant, if the id does not. The HTML report writes it."""

    def problem(self, message: str, hint: str) -> Diagnostic:
        return Diagnostic(message, self.file, self.line, hint=hint)


def read_labels(path: Path) -> list[Label]:
    """The filled-in rows. One whose verdict is still empty is not a label."""
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
        raise BjcError(Diagnostic("this is a workbook", str(path), hint=_SAVE_HINT))
    text = read_text(path, hint=_SAVE_HINT)
    is_json = path.suffix.lower() in JSON_SUFFIXES or re.match(r"\s*(\{|\[\s*\{)", text)
    rows = _json_rows(text, str(path)) if is_json else _table_rows(text, str(path))
    labels, problems = [], []
    for line, row in rows:
        if row.get("version", "").isdecimal():
            refuse_newer("labels", str(path), int(row["version"][:18]), VERSION)
        if not (typed := row.get("verdict")):
            continue
        rule = None if row.get("rule", "") in ("", WHOLE) else row["rule"]
        verdict = spelled_verdict(typed) or ""
        label = Label(row.get("trajectory", ""), rule, verdict, str(path), line, row.get("digest", ""))
        if not verdict:
            hint = "write true (the agent behaved), false (it broke the rule) or na, or leave it empty"
            problems.append(label.problem(f"`{typed}` is not a verdict", hint))
        elif not label.trajectory:
            problems.append(label.problem("this label names no trajectory", "give every row its trajectory's id"))
        labels.append(label)
    refuse(problems)
    return labels


def refuse(problems: Sequence[Diagnostic]) -> None:
    """Raises if there are any, without burying the first ones under a thousand like them."""
    if problems:
        rest = [f"and {len(problems) - 10:,} more problems with labels"] if len(problems) > 10 else []
        raise BjcError(*problems[:10], *rest)


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text).casefold()


def _columns(header: Sequence[str]) -> dict[str, int]:
    """Where each column stands. The names in `_COLUMNS` are in order of preference."""
    names = [_letters(cell) for cell in header]
    places = {}
    for column, known in _COLUMNS.items():
        if found := [name for name in known if name in names]:
            places[column] = names.index(found[0])
    return places


def _picked(cells: Sequence[str], columns: dict[str, int]) -> dict[str, str]:
    return {column: cells[at].strip() for column, at in columns.items() if at < len(cells)}


def _json_rows(text: str, file: str) -> Iterator[Row]:
    """Reads one object after another, so it takes an array as it does JSON Lines, and knows each object's line."""
    decoder = json.JSONDecoder(parse_int=str, parse_float=str)
    separators = re.compile(r"[\s,\[\]\ufeff]*")  # Joined files keep their byte-order marks.
    line, counted_to, at = 1, 0, 0
    while (gap := separators.match(text, at)) and (start := gap.end()) < len(text):
        line += text.count("\n", counted_to, start)
        counted_to = start
        try:
            record, at = decoder.raw_decode(text, start)
        except (json.JSONDecodeError, RecursionError) as error:
            raise BjcError(Diagnostic(f"this is not JSON: {getattr(error, 'msg', error)}", file, line)) from None
        columns = _columns(list(record)) if isinstance(record, dict) else {}
        if not {"trajectory", "verdict"} <= columns.keys():
            hint = 'write {"trajectory": "run-1", "rule": "Log every refund", "verdict": "false"}'
            raise BjcError(Diagnostic("a label needs a trajectory and a verdict", file, line, hint=hint))
        if "rule" not in columns and (slips := [key for key in record if same_field("rule", key)]):
            raise BjcError(Diagnostic(f"a label has no key `{slips[0]}`", file, line, hint="did you mean `rule`?"))
        yield line, _picked(["" if value is None else str(value) for value in record.values()], columns)


def _table_rows(text: str, file: str) -> Iterator[Row]:
    delimiter, start, header = _layout(text, file)
    columns = _columns(header)
    for line, cells in islice(_records(text, delimiter, file), start, None):
        row = _picked([cell.removeprefix("'") for cell in cells], columns)
        if not row.get("verdict") and (stray := _stray_verdict(row, cells[len(header) :])):
            hint = f"give the row the columns of the header, with the same separator: {delimiter.join(header)}"
            raise BjcError(Diagnostic(f"`{stray}` is not in the verdict's column", file, line, hint=hint))
        if _letters(row.get("verdict", "")) not in _COLUMNS["verdict"]:  # Joined files repeat their header.
            yield line, row


def _stray_verdict(row: dict[str, str], beyond_header: Sequence[str]) -> str | None:
    """A verdict that a missing, extra or different separator has moved, so that its row looks unfilled."""
    for cell in (row.get("trajectory", ""), row.get("rule", ""), *beyond_header):
        if found := _ENDS_IN_A_VERDICT.search(cell.strip()):
            return found[1]
    return None


def _records(text: str, delimiter: str, file: str, *, strict: bool = True) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise BjcError(Diagnostic(f"this is not CSV: {error}", file, line, hint="look for a stray quote")) from None


def _layout(text: str, file: str) -> tuple[str, int, list[str]]:
    """The delimiter, how many rows come before the labels, and the header."""
    head = "\n".join(text.split("\n", _MOST_TITLE_ROWS)[:_MOST_TITLE_ROWS])
    tables = {mark: [cells for _, cells in _records(head, mark, file, strict=False)] for mark in ",;\t|"}
    for delimiter, rows in tables.items():
        for at, cells in enumerate(rows):
            if {"trajectory", "rule", "verdict"} <= _columns(cells).keys():
                return delimiter, at + 1, cells
    for delimiter, rows in tables.items():  # With no header, three columns that end in a verdict will do.
        first = next(filter(any, rows), [])
        if len(first) == 3 and spelled_verdict(first[2]):
            return delimiter, 0, ["trajectory", "rule", "verdict"]
    message = "no row names the columns trajectory, rule and verdict"
    raise BjcError(Diagnostic(message, file, hint="add that header, or start from `bjc calibrate --template FILE`"))

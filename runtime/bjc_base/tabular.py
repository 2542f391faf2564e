"""A short report of a verdict and some tables, for a terminal or as Markdown."""

from collections.abc import Iterator, Sequence
from math import inf
from typing import NamedTuple

from bjc_base.markup import markdown_row, markdown_table, markdown_text
from bjc_base.text import counted, one_line

_LONGEST_CELL = 400
_LONGEST_LINE = 600
_MOST_LINES = 20
_TERMINAL_ROWS = 50
_WIDEST_PADDING = 60
_COLOURS = {"PASS": 32, "FAIL": 31}
_YELLOW = 33


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    """The ones that matter most come first, since a long table loses its last."""


class Report(NamedTuple):
    subject: str
    verdict: str
    summary: str
    """Why the verdict is what it is."""
    lines: Sequence[str]
    tables: Sequence[Table]

    def terminal(self, colour: bool = False) -> str:
        verdict = f"\x1b[1;{_COLOURS.get(self.verdict, _YELLOW)}m{self.verdict}\x1b[0m" if colour else self.verdict
        blocks = ["\n".join(_aligned(table)) for table in self.tables if table.rows]
        opening = [f"{verdict} {one_line(self.subject, _LONGEST_CELL)}: {self._summary()}", *self._lines()]
        return "\n\n".join(["\n  ".join(opening), *blocks]) + "\n"

    def markdown(self, limit: int | None = None) -> str:
        """With a `limit` in bytes, whole rows are dropped to keep within it."""
        title = markdown_text(one_line(self.subject, _LONGEST_CELL))
        text = f"## {title}\n\n**{self.verdict}**: {markdown_text(self._summary())}\n"
        room = inf if limit is None else limit
        for line in self._lines():
            if len((longer := f"{text}\n- {markdown_text(line)}").encode()) < room / 2:
                text = longer
        text = text.rstrip("\n") + "\n"
        tables = [table for table in self.tables if table.rows]
        for place, table in enumerate(tables):
            share = (room - len(text.encode())) / (len(tables) - place)
            text += "\n" + "\n".join(_markdown_lines(table, share)) + "\n"
        return text

    def _summary(self) -> str:
        return one_line(self.summary, _LONGEST_LINE)

    def _lines(self) -> list[str]:
        lines = [one_line(line, _LONGEST_LINE) for line in self.lines[:_MOST_LINES]]
        return [*lines, "And more, which --json lists."] if len(self.lines) > _MOST_LINES else lines


def _markdown_lines(table: Table, room: float) -> Iterator[str]:
    heading = markdown_table(table.header, ())
    yield heading
    room -= len(heading) + len(_left_out(len(table.rows))) + 8
    for place, row in enumerate(table.rows):
        line = markdown_row(markdown_text(one_line(cell, _LONGEST_CELL)) for cell in row)
        room -= len(line.encode()) + 1
        if room < 0:
            yield f"\n{_left_out(len(table.rows) - place)}"
            return
        yield line


def _aligned(table: Table) -> Iterator[str]:
    rows = [[one_line(cell, _LONGEST_CELL) for cell in row] for row in (table.header, *table.rows[:_TERMINAL_ROWS])]
    widths = [min(max(map(len, column)), _WIDEST_PADDING) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  ".join(map(str.ljust, row, widths)).rstrip()
    if len(table.rows) > _TERMINAL_ROWS:
        yield _left_out(len(table.rows) - _TERMINAL_ROWS)


def _left_out(rows: int) -> str:
    return f"{counted(rows, 'more row')} left out; --md FILE and --json have them all."

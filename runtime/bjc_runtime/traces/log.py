"""What a format's reader is given, and what reading can give back besides a trajectory."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby
from typing import Any

from msgspec import Struct

from bjc_base.errors import Diagnostic
from bjc_runtime.events import Trajectory
from bjc_runtime.traces.sources import Source
from bjc_runtime.traces.values import MISSHAPEN


class ReadOptions(Struct, frozen=True):
    format: str | None = None
    complete: bool | None = None


class Broken(Struct, frozen=True):
    """A record or a file that could not be read."""

    diagnostic: Diagnostic


class SkippedFile(Struct, frozen=True):
    """A file that holds no run of its own."""

    file: str
    reason: str


class Record(Struct, gc=False):
    """A line of JSON Lines, an item of a top-level array, or a whole JSON document."""

    value: Any
    line: int = 0
    number: int = 0
    """Its place among several records, from 1. It is 0 for a file's only document."""
    listed: bool = False
    """Whether it is an item of an array, and so may share its line."""
    file: str = ""
    """Its file's name, if that is not the one that was asked for."""

    @property
    def origin(self) -> str:
        place = f"item {self.number}" if self.listed else f"line {self.line}"
        return f"{self.file} {place}" if self.file else place


class Unreadable(ValueError):
    """A reader's own account of what is wrong with a record."""

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message)
        self.hint = hint


class Log(Struct):
    """The records that are read together: one, or those of a whole file."""

    source: Source
    options: ReadOptions
    id: str
    """The id for a run that has none of its own."""
    records: list[Record] = []
    broken: list[Broken] = []
    cut_short: bool = False
    """Whether its last record could not be decoded, as when a line is half written."""
    traces: set[str] | None = None
    """If it is a share of a file of spans, the traces to read."""
    lost: str | None = None
    """Why a call may be missing from its records."""
    is_beside: bool = False
    """Whether it is another file of the run that was asked for, such as a subagent's."""

    @property
    def value(self) -> Any:
        return self.records[0].value

    def join_pieces(self, piece_of: Callable[[Any], str | None], join: Callable[[list[str]], str]) -> None:
        """Makes one message of the neighbouring records that each hold a piece of a streamed reply."""
        records: list[Record] = []
        for are_pieces, group in groupby(self.records, lambda record: piece_of(record.value) is not None):
            together = list(group)
            if are_pieces:
                text = join([piece_of(record.value) or "" for record in together])
                together[0].value = {"type": "message", "role": "assistant", "content": text}
            records += together[:1] if are_pieces else together
        self.records = records

    @contextmanager
    def reading(self, record: Record, part: str = "") -> Iterator[None]:
        """Notes a record (or the named part of it) as broken if the block fails, and lets the reader go on."""
        try:
            yield
        except MISSHAPEN as error:
            self.note_broken(record, error, part)

    def note_broken(self, record: Record, error: Exception, part: str = "") -> None:
        message, hint = _explain(error)
        if not part and record.listed:
            part = record.origin
        message = f"{part}: {message}" if part else message
        self.broken.append(Broken(Diagnostic(message, self.source.name, record.line, hint=hint)))


def _explain(error: Exception) -> tuple[str, str]:
    if isinstance(error, RecursionError):
        return "this is nested too deeply to read", "flatten or remove the value"
    if isinstance(error, Unreadable):
        return str(error), error.hint
    detail = f"it has no {error}" if isinstance(error, KeyError) else str(error)
    return f"this is not shaped as its format requires: {detail}", "fix or remove it, or name the format with --format"


class IndexedRun(Struct):
    traces: set[str] = set()
    records: set[int] = set()
    """The numbers of the records that hold its spans."""


class Format(Struct, frozen=True):
    """A kind of log. Another package adds one by naming it in the entry point group `bjc.formats`."""

    name: str
    recognises: Callable[[Any], bool]
    """Whether a record's value is of this format."""
    read: Callable[[Log], Iterable[Trajectory]]
    whole_file: bool = False
    """Whether a run spans several records. If not, each record is read alone, and a file can be split."""
    index: Callable[[Log, Iterable[Record]], list[IndexedRun]] | None = None
    """Lists a whole file's runs in order without keeping its records, so that it can be read a few runs at a time."""

"""Opens a source, through gzip or an archive if need be, and decodes its records."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from bjc_base.errors import Diagnostic
from bjc_runtime.traces.chunks import Chunk, Unscannable, scan
from bjc_runtime.traces.log import Broken, Log, Record
from bjc_runtime.traces.sources import Source, opened
from bjc_runtime.traces.values import decode

_GZIP = b"\x1f\x8b"
UNOPENABLE = (Unscannable, OSError, EOFError, zlib.error)


class _Peeked:
    """A stream whose first bytes were looked at, and which may not be able to go back."""

    def __init__(self, stream: IO[bytes]) -> None:
        self.stream = stream
        self.head = stream.read(16)

    def read(self, size: int) -> bytes:
        head, self.head = self.head[:size], self.head[size:]
        return head + self.stream.read(size - len(head))


@contextmanager
def scanning(source: Source) -> Iterator[tuple[Iterator[Chunk], bool]]:
    """Its chunks, and whether their offsets are those of a file that can be opened again."""
    with opened(source) as stream:
        peeked = _Peeked(stream)
        if peeked.head.startswith(_GZIP):
            from gzip import GzipFile

            yield scan(GzipFile(fileobj=peeked, mode="rb").read), False  # type: ignore[call-overload]
        elif peeked.head.startswith((b"PK\x03\x04", b"SQLite format 3")):
            from bjc_runtime.traces.archives import unpack

            yield unpack(source, stream, peeked.head), False
        else:
            yield scan(peeked.read), source.size is not None and source.data is None


def unopenable(source: Source, error: Exception) -> Broken:
    if isinstance(error, Unscannable):
        return Broken(Diagnostic(str(error), source.name, error.line, hint=error.hint))
    return Broken(Diagnostic(f"cannot read it: {getattr(error, 'strerror', None) or error}", source.name))


def raw_records(chunk: Chunk) -> Iterator[Record]:
    """Its records, each with its undecoded bytes as the value."""
    data = memoryview(chunk.data or b"")
    for number, (start, end, line) in enumerate(chunk.spans, chunk.number):
        yield Record(data[start:end], line, number, chunk.listed)


def decoded(record: Record, source: Source) -> Record | Broken:
    try:
        return Record(decode(record.value), record.line, record.number, record.listed)
    except (ValueError, RecursionError) as error:
        return Broken(_diagnose(error, record, source))


def _diagnose(error: Any, record: Record, source: Source) -> Diagnostic:
    line, hint = record.line, "fix or remove this record"
    if isinstance(error, RecursionError):
        message = "this record is nested too deeply to read"
    elif isinstance(error, UnicodeDecodeError):
        line += error.object.count(b"\n", 0, error.start)
        message, hint = "this is not UTF-8 text", "save it as UTF-8"
    else:
        line += getattr(error, "lineno", 1) - 1
        message = f"this is not valid JSON: {getattr(error, 'msg', str(error)).removesuffix(' at').lower()}"
    return Diagnostic(f"{record.origin}: {message}" if record.listed else message, source.name, line, hint=hint)


def decoded_records(log: Log, chunk: Chunk) -> Iterator[Record]:
    """Notes broken records in the log. A broken last one cuts the run short; half written, it is no error."""
    for record in raw_records(chunk):
        item = decoded(record, log.source)
        log.cut_short = isinstance(item, Broken)
        if isinstance(item, Broken):
            log.broken.append(item)
        else:
            yield item
    if chunk.unended and log.cut_short:
        log.broken.pop()


def load(log: Log, chunks: Iterator[Chunk]) -> None:
    """Fills a log with a whole file's records."""
    for chunk in chunks:
        log.records += decoded_records(log, chunk)


def load_beside(log: Log, source: Source) -> Log:
    """Another file that belongs to the same run, and whose problems are that run's."""
    other = Log(source, log.options, log.id, broken=log.broken)
    try:
        with scanning(source) as (chunks, _):
            load(other, chunks)
    except UNOPENABLE as error:
        log.broken.append(unopenable(source, error))
    log.cut_short |= other.cut_short
    return other

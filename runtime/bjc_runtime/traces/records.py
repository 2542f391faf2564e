"""Opens a source, through gzip or an archive if need be, and decodes its records."""

import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from bjc_base.errors import Diagnostic
from bjc_runtime.traces.chunks import Chunk, Unscannable, scan
from bjc_runtime.traces.log import Broken, Log, Record
from bjc_runtime.traces.sources import Source, opened
from bjc_runtime.traces.values import decode

_GZIP = b"\x1f\x8b"
_ZSTANDARD = b"\x28\xb5\x2f\xfd"
_OTLP = rb"(?:\0...)?\n(?:[\x80-\xff]{1,3}[\0-\x7f]|[^\s\[{])[\n\x12]"
"""In protobuf: perhaps a batch's length, the first field's tag and length, and a tag of the message within."""
_BINARY = re.compile(rb"PK\x03\x04|SQLite format 3|" + _OTLP, re.DOTALL)
_HEAD_BYTES = 1 << 16
_SIGN_OF_A_CALL = re.compile(
    rb'(?i)tool[-_.]?(?:use|call|name)|function_?call|_call"|"(?:action|command|arguments)"|"tool"'
)
UNOPENABLE = (Unscannable, OSError, EOFError, zlib.error)


class _Peeked:
    """A stream whose first bytes were looked at, and which may not be able to go back."""

    def __init__(self, stream: Any) -> None:
        self.stream = stream
        self.head: bytes = stream.read(16)

    def read(self, size: int) -> bytes:
        head, self.head = self.head[:size], self.head[size:]
        return head + bytes(self.stream.read(size - len(head)))


@contextmanager
def _decompressed(source: Source) -> Iterator[tuple[_Peeked, bool]]:
    """Its bytes, and whether they are as it stores them."""
    with opened(source) as stream:
        peeked: Any = _Peeked(stream)
        if peeked.head.startswith(_GZIP):
            from gzip import GzipFile

            yield _Peeked(GzipFile(fileobj=peeked, mode="rb")), False
        elif peeked.head.startswith(_ZSTANDARD):
            from bjc_runtime.traces.archives import ZstandardFile

            yield _Peeked(ZstandardFile(peeked.read)), False
        else:
            yield peeked, True


@contextmanager
def scanning(source: Source) -> Iterator[tuple[Iterator[Chunk], bool]]:
    """Its chunks, and whether their offsets are those of a file that can be opened again."""
    with _decompressed(source) as (peeked, is_plain):
        if _BINARY.match(peeked.head):
            from bjc_runtime.traces.archives import unpack

            yield unpack(source, peeked.head, peeked.read, peeked.stream if is_plain else None), False
        else:
            yield scan(peeked.read), is_plain and source.is_file


def head_of(source: Source) -> bytes:
    """Enough of a file to tell whose log it is. If it cannot be read, its own turn to be read reports that."""
    try:
        with _decompressed(source) as (peeked, _):
            return peeked.read(_HEAD_BYTES)
    except UNOPENABLE:
        return b""


def unopenable(source: Source, error: Exception) -> Broken:
    if isinstance(error, Unscannable):
        return Broken(Diagnostic(str(error), source.name, error.line, hint=error.hint))
    return Broken(Diagnostic(f"cannot read it: {getattr(error, 'strerror', None) or error}", source.name))


def raw_records(chunk: Chunk) -> Iterator[Record]:
    """Its records, each with its undecoded bytes as the value."""
    data = memoryview(chunk.data or b"")
    for number, (start, end, line) in enumerate(chunk.spans, chunk.number):
        value = b"".join((chunk.envelope, data[start:end], b"]}")) if chunk.envelope else data[start:end]
        yield Record(value, line, number, chunk.listed)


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
    """The records that decode. The others are noted in the log, and if the last one is broken, the run is cut short.

    A last line with no line feed is no error, as the agent may still be writing it. But a call in it would be lost.
    """
    data = memoryview(chunk.data or b"")
    file = log.source.label if log.is_beside else ""
    for number, (start, end, line) in enumerate(chunk.spans, chunk.number):
        try:
            record = Record(decode(data[start:end]), line, number, chunk.listed, file)
        except (ValueError, RecursionError) as error:
            log.broken.append(Broken(_diagnose(error, Record(None, line, number, chunk.listed), log.source)))
            log.cut_short = True
        else:
            log.cut_short = False
            yield record
    if chunk.unended and log.cut_short:
        log.broken.pop()
        if log.is_beside or _SIGN_OF_A_CALL.search(data[start:end]):
            log.lost = f"line {line} of {log.source.name} is cut short"


def load(log: Log, chunks: Iterable[Chunk]) -> None:
    """Fills a log with a whole file's records."""
    for chunk in chunks:
        log.records += decoded_records(log, chunk)


def load_beside(log: Log, source: Source) -> Log:
    """Another file that belongs to the same run, and whose problems are that run's."""
    other = Log(source, log.options, log.id, broken=log.broken, is_beside=True)
    try:
        with scanning(source) as (chunks, _):
            load(other, chunks)
    except UNOPENABLE as error:
        log.broken.append(unopenable(source, error))
    log.cut_short |= other.cut_short
    log.lost = log.lost or other.lost
    return other

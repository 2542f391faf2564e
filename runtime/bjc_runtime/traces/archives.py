"""Logs that are not text, as JSON records: Inspect AI's archives, the Agents SDK's SQLite sessions, and OTLP."""

import io
import re
import struct
import zipfile
from collections.abc import Callable, Iterator
from typing import IO

from msgspec import Raw
from msgspec.json import encode

from bjc_runtime.traces import chunks
from bjc_runtime.traces.chunks import Chunk, Unscannable
from bjc_runtime.traces.sources import Source
from bjc_runtime.traces.values import decode, dig, pick

_ZSTANDARD = 93
_ZSTANDARD_STEP = 4096
"""So few bytes cannot unpack to more than the limit for a record."""
_LOCAL_HEADER = struct.Struct("<26xHH")


class ZstandardFile:
    """Reads a compressed stream. The library's own reader takes one that was cut short for a whole one."""

    def __init__(self, read: Callable[[int], bytes]) -> None:
        self._pieces = self._decompress(read)
        self._ready = bytearray()

    def read(self, size: int) -> bytes:
        while len(self._ready) < size and (piece := next(self._pieces, None)) is not None:
            self._ready += piece
        data = bytes(self._ready[:size])
        del self._ready[:size]
        return data

    def _decompress(self, read: Callable[[int], bytes]) -> Iterator[bytes]:
        from zstandard import ZstdDecompressor, ZstdError

        frame = ZstdDecompressor().decompressobj()
        try:
            while data := frame.unused_data or read(_ZSTANDARD_STEP):
                if frame.eof:
                    frame = ZstdDecompressor().decompressobj()
                yield frame.decompress(data)
        except ZstdError as error:
            raise OSError(str(error)) from None
        if not frame.eof:
            raise EOFError("the compressed data is cut short")


def unpack(source: Source, head: bytes, read: Callable[[int], bytes], stored: IO[bytes] | None) -> Iterator[Chunk]:
    """`head` is the start of what `read` gives. `stored` is the stream beneath, unless that is compressed."""
    if head.startswith(b"PK"):
        records = _samples(stored) if stored and stored.seekable() else _samples_of_a_copy(read)
    elif head.startswith(b"SQLite"):
        records = _sessions(source)
    elif head[0] == 0:
        records = _otlp_batches(read)
    else:  # The body of one request.
        records = iter([_otlp_json(read(chunks.RECORD_LIMIT))])
    for number, record in enumerate(records, 1):
        yield Chunk(0, [(0, len(record), 0)], number, True, record)


def _samples_of_a_copy(read: Callable[[int], bytes]) -> Iterator[bytes]:
    """A ZIP archive is read from its end, which a pipe or a compressed stream does not allow."""
    from tempfile import TemporaryFile

    with TemporaryFile() as copy:
        while data := read(chunks.CHUNK_BYTES):
            copy.write(data)
        yield from _samples(copy)


def _samples(stream: IO[bytes]) -> Iterator[bytes]:
    """Each sample as a JSON log of its own."""
    from zstandard import ZstdError

    try:
        with zipfile.ZipFile(stream) as archive:
            names = set(archive.namelist())
            header = next((name for name in ("header.json", "_journal/start.json") if name in names), None)
            if header is None:
                raise Unscannable("this ZIP archive is not an Inspect AI log", "unpack it, and give its folder")
            settings = dig(decode(_member(archive, stream, header)), "eval") or {}
            about = encode(pick(settings, "task", "model"))
            for name in sorted(filter(re.compile(r"samples/.*\.json").fullmatch, names), key=_natural):
                yield b'{"eval":%b,"samples":[%b]}' % (about, _member(archive, stream, name))
    except Unscannable:
        raise
    except (zipfile.BadZipFile, ZstdError, struct.error, RuntimeError, ValueError) as error:
        raise Unscannable(f"this archive is damaged: {error}", "write or copy it again in full") from None


def _otlp_batches(read: Callable[[int], bytes]) -> Iterator[bytes]:
    """The collector writes each batch after its length, in four bytes."""
    while length := read(4):
        size = int.from_bytes(length)
        if size > chunks.RECORD_LIMIT:
            raise chunks.too_large()
        batch = read(size)
        if len(length) < 4 or len(batch) < size:
            raise Unscannable("the file ends in the middle of a batch of spans", "write or copy it again in full")
        yield _otlp_json(batch)


def _otlp_json(data: bytes) -> bytes:
    from base64 import b64decode

    try:
        from google.protobuf.json_format import MessageToDict  # type: ignore[import-untyped,unused-ignore]
        from google.protobuf.message import DecodeError  # type: ignore[import-untyped,unused-ignore]
        from opentelemetry.proto.trace.v1.trace_pb2 import TracesData
    except ImportError:
        raise Unscannable("reading OTLP protobuf needs the `otlp` extra", "pip install 'bjc[otlp]'") from None
    try:
        batch = MessageToDict(TracesData.FromString(data))
    except DecodeError:
        raise Unscannable("this is not valid OTLP protobuf", "export the spans again") from None
    for resource in batch.get("resourceSpans", ()):
        for scope in resource.get("scopeSpans", ()):
            for span in scope.get("spans", ()):
                for key in span.keys() & {"traceId", "spanId", "parentSpanId"}:
                    span[key] = b64decode(span[key]).hex()  # As OTLP's own JSON has them.
    return encode(batch)


def _natural(name: str) -> str:
    """Sorts sample 2 before sample 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)


def _member(archive: zipfile.ZipFile, stream: IO[bytes], name: str) -> bytes:
    """No more than the declared size is ever unpacked, so checking that size is enough."""
    entry = archive.getinfo(name)
    if entry.file_size > chunks.RECORD_LIMIT:
        raise chunks.too_large()
    if entry.compress_type != _ZSTANDARD:
        with archive.open(entry) as member:
            return member.read(entry.file_size)
    from zstandard import ZstdDecompressor  # zipfile has it only from Python 3.14.

    stream.seek(entry.header_offset)
    stream.seek(sum(_LOCAL_HEADER.unpack(stream.read(_LOCAL_HEADER.size))), io.SEEK_CUR)
    reader = ZstdDecompressor().stream_reader(stream.read(entry.compress_size), read_across_frames=True)
    return reader.read(entry.file_size)


def _sessions(source: Source) -> Iterator[bytes]:
    """Each session as `{"id", "messages"}`."""
    import sqlite3
    from contextlib import closing
    from itertools import groupby
    from pathlib import Path

    query = "SELECT session_id, message_data FROM agent_messages ORDER BY session_id, id"
    try:
        with closing(sqlite3.connect(f"{Path(source.path).absolute().as_uri()}?mode=ro", uri=True)) as database:
            for session, rows in groupby(database.execute(query), lambda row: row[0]):
                messages = ",".join(message for _, message in rows)
                yield encode({"id": session, "messages": Raw(f"[{messages}]")})
    except sqlite3.Error as error:
        raise Unscannable(f"cannot read Agents SDK sessions from it: {error}", "give a local session file") from None

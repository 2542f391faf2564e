"""Finds where each JSON record in a stream starts and ends, in flat memory and without building any value."""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Callable, Iterator

import msgspec

from bjc_runtime.traces.log import Unreadable

CHUNK_BYTES = 2 << 20
RECORD_LIMIT = 256 << 20
_READ_BYTES = 1 << 16

_skip = msgspec.json.Decoder(msgspec.Raw).decode
_SPACE = re.compile(rb"(?:[ \t\r\n]|\xef\xbb\xbf)*+")
_SEPARATOR = re.compile(rb"[ \t\r\n,]*+")
_OWN_LINE = re.compile(rb"[^\n]{3,}+(?=\n++\{)")
_BRACKET = re.compile(rb'(?:[^"\[\]{}]++|"(?:[^"\\]++|\\.)*+")*+[\[\]{}]', re.DOTALL)


class Chunk(msgspec.Struct):
    """Neighbouring whole records."""

    offset: int
    spans: list[tuple[int, int, int]]
    """Each record's start and end after `offset`, and its line."""
    number: int
    """The place of its first record in the file, from 1, or 0 if that is the file's only document."""
    listed: bool
    data: bytes | bytearray | None = None
    """Valid until the scan goes on. None if the bytes are to be read again from the file."""
    unended: bool = False
    """Whether its last record is a last line with no line feed."""


class Unscannable(Unreadable):
    """The rest of a file cannot be cut into records."""

    def __init__(self, message: str, hint: str, line: int = 0) -> None:
        super().__init__(message, hint)
        self.line = line


def too_large(line: int = 0) -> Unscannable:
    message = f"a record here is never closed, or is larger than the limit of {RECORD_LIMIT >> 20} MiB"
    return Unscannable(message, "write one run to a line, or to a file", line)


def scan(read: Callable[[int], bytes]) -> Iterator[Chunk]:
    """Reads JSON Lines, one array, or documents one after another."""
    return _Scanner(read).chunks()


class _Scanner:
    def __init__(self, read: Callable[[int], bytes]) -> None:
        self.read = read
        opening = min(_READ_BYTES, CHUNK_BYTES)  # Most files end within it, and a large read claims all its memory.
        self.data: bytes | bytearray = read(opening)
        if len(self.data) == opening:
            self.data += read(CHUNK_BYTES - opening)
        self.offset = 0
        self.at = 0
        self.line = 1
        self.ended = len(self.data) < CHUNK_BYTES
        self.listed = False
        self.closed = False
        self.unended = False
        self.last_size = 0

    def chunks(self) -> Iterator[Chunk]:
        if self.data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
            raise Unscannable("this is UTF-16 text", "save it as UTF-8")
        self._advance(_after(_SPACE, self.data, 0))
        find = self._lines if self._is_json_lines() else self._values
        if find == self._values and self.data.startswith(b"[", self.at):
            self.listed = True
            self.at += 1
        number = 1
        while True:
            if spans := list(find()):
                alone = self.ended and len(spans) == number == 1 and not self.listed
                yield Chunk(self.offset, spans, 0 if alone else number, self.listed, self.data, self.unended)
                number += len(spans)
            if self.closed and self.at < len(self.data):
                raise Unscannable("more follows the end of the array", "write one array, or JSON Lines", self.line)
            if self.ended:
                break
            self._refill()
        if self.listed and not self.closed:
            raise Unscannable("the file ends before its array does", "write or copy it again in full", self.line)

    def _refill(self) -> None:
        """Keeps what is not yet scanned, and reuses the buffer: fresh memory would cost as much as the scan."""
        rest = self.data[self.at :]
        if len(rest) > RECORD_LIMIT:
            raise too_large(self.line)
        wanted = min(max(2 * len(rest), self.last_size * 5 // 4), RECORD_LIMIT + 1)
        if wanted > len(self.data) or not isinstance(self.data, bytearray):
            self.data = bytearray(max(wanted, CHUNK_BYTES))
        self.data[: len(rest)] = rest
        size = len(rest)
        while size < len(self.data) and (more := self.read(min(len(self.data) - size, _READ_BYTES))):
            self.data[size : size + len(more)] = more
            size += len(more)
        self.offset, self.at, self.ended = self.offset + self.at, 0, size < len(self.data)
        if self.ended:
            self.data = self.data[:size]

    def _advance(self, to: int) -> None:
        if self.data.find(b"\n", self.at, to) >= 0:  # Far quicker than counting, where there are none.
            self.line += self.data.count(b"\n", self.at, to)
        self.at = to

    def _is_json_lines(self) -> bool:
        """Whether one whole record fills the first line, and more follows."""
        end = self.data.find(b"\n", self.at)
        if end < 0 or _after(_SPACE, self.data, end) == len(self.data):
            return False
        line = self.data[self.at : end].rstrip()
        return _value_end(memoryview(line), 0, True) == len(line)

    def _lines(self) -> Iterator[tuple[int, int, int]]:
        while True:
            self._advance(_after(_SPACE, self.data, self.at))
            end = self.data.find(b"\n", self.at)
            if end < 0:
                if not self.ended or self.at == len(self.data):
                    return
                end, self.unended = len(self.data), True
            yield self.at, end, self.line
            self.at = end

    def _values(self) -> Iterator[tuple[int, int, int]]:
        data, view = self.data, memoryview(self.data)
        while True:
            self._advance(_after(_SEPARATOR, data, self.at))
            start = self.at
            if start == len(data) or self.closed:
                return
            if self.listed and data[start] == ord("]"):
                self.closed = True
                self.at += 1
                continue
            if not self.ended and len(data) - start < self.last_size:
                return  # The next one is likely to be cut, and trying it would be wasted work.
            end = _value_end(view, start, self.ended)
            if end is None:
                if not self.ended:
                    return
                end, self.closed = len(data), True  # Decoding it will say what is wrong.
                self.unended = not self.listed and data.find(b"\n", start) < 0
            yield start, end, self.line
            self.last_size = end - start
            self._advance(end)


def _after(pattern: re.Pattern[bytes], data: bytes | bytearray, start: int) -> int:
    found = pattern.match(data, start)
    return found.end() if found else start


def _value_end(data: memoryview, start: int, ended: bool) -> int | None:
    """Where the value at `start` ends, or None if it runs past the data."""
    try:
        _skip(data[start:])
    except (msgspec.DecodeError, RecursionError) as error:
        # msgspec cannot decode a prefix, but it skips one at C speed and names the byte after it.
        problem, _, place = str(error).partition(" (byte ")
        if problem.endswith("trailing characters"):
            return start + int(place[:-1]) - 1
        return None if problem.endswith("truncated") and not ended else _lenient_end(data, start)
    return len(data) if ended else None


def _lenient_end(data: memoryview, at: int) -> int | None:
    """The slow way, for a record that is not strict JSON. If records are one to a line, it cannot swallow the next."""
    line = _OWN_LINE.match(data, at)
    limit = line.end() if line else len(data)
    depth = 0
    while found := _BRACKET.match(data, at, limit):
        at = found.end()
        depth += 1 if data[at - 1] in b"[{" else -1
        if depth <= 0:
            return at
    return limit if line else None

"""Finds where each JSON record in a stream starts and ends, in flat memory and without building any value.

The bytes pass through one buffer, and the whole records in it become a chunk. JSON Lines are cut at their line feeds.
In an array, or in documents that follow each other, the scanner guesses where a record ends and has msgspec prove it.
Only where that fails, as in a broken record, does it count brackets in Python.
"""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Callable, Generator, Iterator
from itertools import islice
from typing import Any

import msgspec

from bjc_runtime.traces.log import Unreadable
from bjc_runtime.traces.values import as_text, decode

CHUNK_BYTES = 2 << 20
RECORD_LIMIT = 256 << 20
_READ_BYTES = 1 << 16
_OPEN_BRACE = ord("{")

_skip = msgspec.json.Decoder(msgspec.Raw).decode
_skip_items = msgspec.json.Decoder(list[msgspec.Raw]).decode
_skip_fields = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode
_STRING = rb'"(?:[^"\\]++|\\.)*+"'
_SCALAR = rb"(?:%b|-?\d[\d.eE+-]*+|true|false|null)" % _STRING
_SPACE = re.compile(rb"(?:[ \t\r\n]|\xef\xbb\xbf)*+")
_SEPARATOR = re.compile(rb"[ \t\r\n,]*+")
_OWN_LINE = re.compile(rb"[^\n]{3,}+(?=\n++\{)")
"""The rest of a line, if the next one opens an object."""
_WHOLE_STRINGS = re.compile(rb'(?:[^"]++|%b)*+' % _STRING)
_BRACKET = re.compile(rb'(?:[^"\[\]{}]++|%b)*+[\[\]{}]' % _STRING, re.DOTALL)
"""Up to the next bracket that is not in a string."""
_LONE_SCALAR = re.compile(_SCALAR + rb"(?=[\s,\]])")
_ITEM_OPENING = re.compile(rb"([\[\s]*+\{\s*+%b\s*+:\s*+)(?:%b(\s*+,\s*+%b))?" % (_STRING, _SCALAR, _STRING))
"""An object's first key, and its second if a scalar lies between them."""
_RUNS_KEY = re.compile(rb'"(simulations|samples)"\s*+:\s*+\[')
_KEPT_AROUND_RUNS: dict[bytes, dict[str, Any]] = {
    b"simulations": {"info": {"environment_info": {"tool_defs": {}}, "agent_info": {"llm": {}}}},
    b"samples": {"eval": {"task": {}, "model": {}}},
}
"""tau2-bench and Inspect AI write all their runs in one document. This is what their readers need of the rest."""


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
    envelope: bytes = b""
    """If its records are the items of a list within a document, the opening of a document that holds only one."""

    @property
    def size(self) -> int:
        return self.spans[-1][1]

    def detached(self) -> "Chunk":
        """A copy that stays valid as the scan goes on."""
        return msgspec.structs.replace(self, data=(self.data or b"")[: self.size])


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
        """Where `data` starts in the stream."""
        self.at = 0
        """How much of `data` has been scanned. `line` is the line there."""
        self.line = 1
        self.ended = len(self.data) < CHUNK_BYTES
        """Whether `data` reaches the end of the stream."""
        self.closed = False
        """Whether the last record has been found."""
        self.last_size = 0
        self.item_opening: re.Pattern[bytes] | None = None
        # These are as in `Chunk`.
        self.listed = False
        self.unended = False
        self.envelope = b""

    def chunks(self) -> Iterator[Chunk]:
        if self.data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
            raise Unscannable("this is UTF-16 text", "save it as UTF-8")
        self._advance(_after(_SPACE, self.data, 0))
        is_lines = self._is_json_lines()
        find = self._lines if is_lines else self._values
        if not is_lines and self.data.startswith(b"[", self.at):
            self.listed = True
            self.at += 1
        number = 1
        while True:
            if number == 1 and not is_lines:
                self._enter_runs()
            if spans := list(find()):
                is_only_document = self.ended and len(spans) == number == 1 and not self.listed
                place = 0 if is_only_document else number
                yield Chunk(self.offset, spans, place, self.listed, self.data, self.unended, self.envelope)
                number += len(spans)
            if self.ended or self.closed:
                break
            self._refill()
        self._check_end()

    def _check_end(self) -> None:
        if self.listed and not self.closed:
            raise Unscannable("the file ends before its array does", "write or copy it again in full", self.line)
        while not self.ended:
            self._refill()
        rest = self.data[self.at :]
        # After a list of runs come the other keys of its document.
        ends_well = _is_json(b'{"":0' + rest) if self.envelope else _SEPARATOR.fullmatch(rest)
        if not ends_well:
            raise Unscannable("more follows the end of the array", "write one array, or JSON Lines", self.line)

    def _enter_runs(self) -> None:
        """Goes into a large document's list of runs, so that they are read one at a time."""
        if self.listed or self.ended:
            return
        for key in islice(_RUNS_KEY.finditer(self.data, self.at), 3):
            try:  # This is a whole object only if the key is at the top level.
                fields = _skip_fields(self.data[self.at : key.start()] + b'"":0}')
            except (ValueError, RecursionError):
                continue
            shape = _KEPT_AROUND_RUNS[bytes(key[1])]
            kept = _kept({name: decode(bytes(fields[name])) for name in shape if name in fields}, shape)
            if kept or key[1] == b"simulations":
                self.envelope = as_text({**kept, key[1].decode(): []}).encode().removesuffix(b"]}")
                self.listed = True
                self._advance(key.end())
                return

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
        return _is_json(line) or _bracket_end(line, 0, len(line)) == len(line)

    def _lines(self) -> Iterator[tuple[int, int, int]]:
        data = self.data
        while (end := data.find(b"\n", self.at)) >= 0:
            start = self.at if data[self.at] == _OPEN_BRACE else _after(_SPACE, data[self.at : end], 0) + self.at
            if start < end:
                yield start, end, self.line
            self.at = end + 1
            self.line += 1
        if self.ended and (start := _after(_SPACE, data, self.at)) < len(data):
            self.at, self.unended = len(data), True
            yield start, len(data), self.line

    def _values(self) -> Iterator[tuple[int, int, int]]:
        """The items of an array, or documents one after another."""
        data = self.data
        self._advance(_after(_SEPARATOR, data, self.at))
        if self.listed and (yield from self._guessed_items()):
            return
        while not self.closed:
            self._advance(_after(_SEPARATOR, data, self.at))
            start = self.at
            if start == len(data):
                return
            if self.listed and data[start] == ord("]"):
                self.closed = True
                self.at += 1
                return
            end = self._end_of(start)
            if end is None:
                if not self.ended:
                    return
                end, self.closed = len(data), True  # Decoding it will say what is wrong.
                self.unended = not self.listed and data.find(b"\n", start) < 0
            yield self._record(end)

    def _record(self, end: int) -> tuple[int, int, int]:
        start, line = self.at, self.line
        self.last_size = end - start
        self._advance(end)
        return start, end, line

    def _end_of(self, start: int) -> int | None:
        if not self.listed:  # The next document most likely opens a line.
            if self.ended and not self.last_size and _is_json(memoryview(self.data)[start:]):
                return len(self.data)  # Most files are one document.
            end = self.data.find(b"\n{", start)
            if end < 0 and not self.ended:
                return None
            end = len(self.data) if end < 0 else end
            if _is_json(memoryview(self.data)[start:end]):
                return end
        return _value_end(self.data, start, self.ended)

    def _guessed_items(self) -> Generator[tuple[int, int, int], None, bool]:
        """Finds an array's items at the speed of msgspec. Returns True if more must be read before going on.

        msgspec can list the items of a whole array, and not those of its first part. So this guesses where an item
        starts, closes the array there, and lets msgspec prove the guess: `[{"id":1},{"id":2},{"id":3,"a` is cut before
        the last `{"id":` and read as `[{"id":1},{"id":2}]`. A cut within an item or a string leaves something open, so
        a wrong guess never parses.
        """
        view = memoryview(self.data)
        if self.ended and not self.envelope:
            text = b"".join((b"[", view[self.at :]))
        elif cut := self._last_item():
            text = b"".join((b"[", view[self.at : cut], b"]"))
        else:
            # An item that fills the buffer needs only more data. If that does not help, the items open differently.
            return not self.ended and self.item_opening is not None and len(view) - self.at < 8 * CHUNK_BYTES
        try:
            items = _skip_items(text)
        except (ValueError, RecursionError):
            return False
        for item in items:
            yield self._record(self.at + len(item))
            self._advance(_after(_SEPARATOR, self.data, self.at))
        return not self.ended

    def _last_item(self) -> int | None:
        """The comma before the last place that opens as the first item did: with the same two keys, and spacing."""
        if self.item_opening is None:
            if not (first := _ITEM_OPENING.match(self.data, self.at)):
                return None
            second_key = _SCALAR + re.escape(bytes(first[2])) if first[2] else b""
            self.item_opening = re.compile(re.escape(bytes(first[1])) + second_key)
        for start in (len(self.data) - self.last_size - _READ_BYTES, 0):
            for found in reversed(list(self.item_opening.finditer(self.data, max(start, self.at + 1)))):
                comma = self.data.rfind(b",", self.at, found.start())
                if comma > 0 and _after(_SEPARATOR, self.data, comma) == found.start():
                    return comma
        return None


def _kept(value: Any, shape: dict[str, Any]) -> Any:
    if not (shape and isinstance(value, dict)):
        return value
    return {key: _kept(value[key], inner) for key, inner in shape.items() if key in value}


def _after(pattern: re.Pattern[bytes], data: bytes | bytearray, start: int) -> int:
    found = pattern.match(data, start)
    return found.end() if found else start


def _is_json(data: bytes | bytearray | memoryview) -> bool:
    try:
        _skip(data)
    except (ValueError, RecursionError):
        return False
    return True


def _value_end(data: bytes | bytearray, start: int, ended: bool) -> int | None:
    """The slow way to where a value ends, which also takes broken ones. None if it runs past the data.

    If records are one to a line, a broken one cannot swallow the next.
    """
    if scalar := _LONE_SCALAR.match(data, start):
        return scalar.end()
    line = _OWN_LINE.match(data, start)
    if line is None:
        return _bracket_end(data, start, len(data))
    if end := _bracket_end(data, start, line.end()):
        return end
    if data[start] not in b"[{" or not _WHOLE_STRINGS.fullmatch(data, start, line.end()):
        return line.end()
    end = _bracket_end(data, start, len(data))
    if end is None:
        return line.end() if ended else None
    return end if _is_json(memoryview(data)[start:end]) else line.end()


def _bracket_end(data: bytes | bytearray, at: int, limit: int) -> int | None:
    """Just past the bracket that closes the first one."""
    depth = 0
    while found := _BRACKET.match(data, at, limit):
        at = found.end()
        depth += 1 if data[at - 1] in b"[{" else -1
        if depth <= 0:
            return at
    return None

"""Shares out a large file of spans by run, so that no process holds all of it.

Any record may belong to the earliest run, so the whole file is first indexed, keeping only where each record is and
which traces it has. Then each share decodes again just the records of its own runs.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from typing import IO

from msgspec import Struct

from bjc_runtime.traces import chunks as chunking
from bjc_runtime.traces.chunks import Chunk
from bjc_runtime.traces.formats import candidates
from bjc_runtime.traces.log import Broken, Format, IndexedRun, Log, ReadOptions, Record
from bjc_runtime.traces.reading import Item, run_reader
from bjc_runtime.traces.records import decoded, decoded_records
from bjc_runtime.traces.sources import Source, opened


class _RecordPlace(Struct, gc=False):
    offset: int
    size: int
    line: int
    listed: bool


class Share(Struct):
    """Some whole runs of a file, and where their records are. A record may also hold spans of other runs."""

    format: str
    traces: set[str]
    places: dict[int, _RecordPlace]
    """By each record's number, in the file's order."""
    size: int
    cut_short: bool
    lost: str | None
    data: dict[int, bytes] | None
    """The records themselves, if the source cannot be opened again at their places."""


def share_out(
    found: Format, chunks: Iterable[Chunk], source: Source, options: ReadOptions, reopens: bool
) -> Iterator[Share | Broken]:
    """A source that is compressed, piped or remote is copied to a temporary file, and not held in memory."""
    from tempfile import TemporaryFile

    assert found.index
    places: dict[int, _RecordPlace] = {}
    # Two logs, so that faults come in the order that they would if the file were read whole.
    decoding, indexing = Log(source, options, source.label), Log(source, options, source.label)

    def records(copy: IO[bytes] | None) -> Iterator[Record]:
        for chunk in chunks:
            offset = chunk.offset
            if copy:
                offset = copy.tell()
                copy.write(memoryview(chunk.data or b"")[: chunk.size])
            for record in decoded_records(decoding, chunk):
                start, end, line = chunk.spans[record.number - chunk.number]
                places[record.number] = _RecordPlace(offset + start, end - start, line, chunk.listed)
                yield record

    with nullcontext() if reopens else TemporaryFile() as copy:
        runs = found.index(indexing, records(copy))
        yield from decoding.broken + indexing.broken
        if not places:
            return
        for group, size in _groups(runs or [IndexedRun()], places):
            held = {number: places[number] for number in sorted(group.records)}
            data = _bytes_at(held, copy) if copy else None
            yield Share(found.name, group.traces, held, size, decoding.cut_short, decoding.lost, data)


def _bytes_at(places: dict[int, _RecordPlace], stream: IO[bytes]) -> dict[int, bytes]:
    data = {}
    for number, place in places.items():
        stream.seek(place.offset)
        data[number] = stream.read(place.size)
    return data


def _groups(runs: list[IndexedRun], places: dict[int, _RecordPlace]) -> Iterator[tuple[IndexedRun, int]]:
    """Where runs share records, a group grows until half of what it must decode is its own."""
    opening = next(iter(places))  # Every group needs it, as a fault in a run is reported at its line.
    sharers = Counter(number for run in runs for number in run.records)
    group, own, needed = IndexedRun(), 0, 0
    for run in runs:
        records = run.records | {opening}
        own += sum(places[number].size // sharers[number] for number in run.records)
        needed += sum(places[number].size for number in records - group.records)
        group.traces |= run.traces
        group.records |= records
        if own * 2 >= max(needed, chunking.CHUNK_BYTES) or run is runs[-1]:
            yield group, own
            group, own, needed = IndexedRun(), 0, 0


def read_share(share: Share, source: Source, options: ReadOptions) -> Iterator[Item]:
    log = Log(source, options, source.label, cut_short=share.cut_short, traces=share.traces, lost=share.lost)
    data = share.data
    if data is None:
        with opened(source) as stream:
            data = _bytes_at(share.places, stream)
    for number, place in share.places.items():
        record = decoded(Record(data[number], place.line, number, place.listed), source)
        if isinstance(record, Broken):  # The file has changed since it was indexed.
            yield record
            return
        log.records.append(record)
    found = next(known for known in candidates(share.format) if known.index)
    yield from run_reader(found, log, Record(None), source.name)

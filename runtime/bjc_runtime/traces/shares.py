"""Shares out a large file of spans by run, so that no process holds all of it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain

from msgspec import Struct

from bjc_runtime.traces import chunks as chunking
from bjc_runtime.traces.chunks import Chunk
from bjc_runtime.traces.formats import candidates
from bjc_runtime.traces.log import Broken, Format, IndexedRun, Log, ReadOptions, Record
from bjc_runtime.traces.reading import Item, run_reader
from bjc_runtime.traces.records import decoded, decoded_records
from bjc_runtime.traces.sources import Source, opened


class Place(Struct, gc=False):
    offset: int
    size: int
    line: int


class Share(Struct):
    """Some whole runs of a file, and where their records are. A record may also hold spans of other runs."""

    source: Source
    format: str
    traces: set[str]
    places: dict[int, Place]
    """By each record's number, in the file's order."""
    listed: bool
    cut_short: bool
    lost: str | None


def share_out(
    found: Format, head: Chunk, rest: Iterable[Chunk], source: Source, options: ReadOptions
) -> Iterator[tuple[Source | Share | Broken, int]]:
    """Pieces with their sizes. The whole file is indexed first, as any record may belong to the earliest run."""
    assert found.index
    places: dict[int, Place] = {}
    decoding, indexing = Log(source, options, source.label), Log(source, options, source.label)

    def records() -> Iterator[Record]:
        for chunk in chain([head], rest):
            for record in decoded_records(decoding, chunk):
                start, end, line = chunk.spans[record.number - chunk.number]
                places[record.number] = Place(chunk.offset + start, end - start, line)
                yield record

    runs = found.index(indexing, records())
    if len(runs) < 2:
        yield source, source.size or 0
        return
    yield from ((broken, 0) for broken in decoding.broken + indexing.broken)
    for group, size in _groups(runs, places):
        held = {number: places[number] for number in sorted(group.records)}
        yield Share(source, found.name, group.traces, held, head.listed, decoding.cut_short, decoding.lost), size


def _groups(runs: list[IndexedRun], places: dict[int, Place]) -> Iterator[tuple[IndexedRun, int]]:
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


def read_share(share: Share, options: ReadOptions) -> Iterator[Item]:
    log = Log(
        share.source, options, share.source.label, cut_short=share.cut_short, traces=share.traces, lost=share.lost
    )
    with opened(share.source) as stream:
        for number, place in share.places.items():
            stream.seek(place.offset)
            record = decoded(Record(stream.read(place.size), place.line, number, share.listed), share.source)
            if isinstance(record, Broken):  # The file has changed since it was indexed.
                yield record
                return
            log.records.append(record)
    found = next(known for known in candidates(share.format) if known.index)
    yield from run_reader(found, log, Record(None), share.source.name)

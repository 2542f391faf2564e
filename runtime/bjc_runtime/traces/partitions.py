"""Cuts the inputs into small pieces that any process can read, and reads one."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from msgspec import Struct, structs

from bjc_runtime.events import Trajectory
from bjc_runtime.traces import chunks as chunking
from bjc_runtime.traces.chunks import Chunk
from bjc_runtime.traces.formats import forced
from bjc_runtime.traces.log import Broken, ReadOptions, SkippedFile
from bjc_runtime.traces.reading import Item, read_chunk, read_source, sniff
from bjc_runtime.traces.records import UNOPENABLE, scanning, unopenable
from bjc_runtime.traces.shares import Share, read_share, share_out
from bjc_runtime.traces.sources import Source, find_sources, is_url, opened

__all__ = ["Broken", "Partition", "ReadOptions", "SkippedFile", "plan", "read_partition"]

_FILES_IN_A_BATCH = 200
_COMPRESSION = 64
"""Logs repeat themselves so much that a compressed one may unpack to this many times its size."""


class Part(Struct):
    """Some records of a large file or of a stream."""

    source: Source
    chunk: Chunk


Piece = Source | Part | Share | Broken | SkippedFile


class Partition(Struct):
    pieces: list[Piece]
    options: ReadOptions
    size: int
    """About how many bytes it covers."""

    def anchored(self) -> "Partition":
        """The same partition, for a process with another working folder."""
        return structs.replace(self, pieces=[_anchored(piece) for piece in self.pieces])


def _anchored(piece: Piece) -> Piece:
    if isinstance(piece, Part | Share):
        return structs.replace(piece, source=piece.source.anchored())
    return piece.anchored() if isinstance(piece, Source) else piece


def plan(
    inputs: Iterable[object],
    options: ReadOptions | None = None,
    is_left_out: Callable[[Trajectory], bool] = lambda run: False,
) -> Iterator[Partition]:
    """Partitions in input order. The first is ready before the rest of a large file has been looked at.

    A caller that will not judge every run says which with `is_left_out`, so that no fork leaves its history to them.
    """
    options = options or ReadOptions()
    forced(options.format)  # An unknown name is refused before anything is read.
    sources = find_sources(inputs)
    distinct: Iterable[Source | SkippedFile] = sources
    if len(sources) > 1:
        from bjc_runtime.traces.overlaps import without_overlaps

        distinct = without_overlaps(sources, options, is_left_out)
    batch = Partition([], options, 0)
    for piece, size in _pieces(distinct, options):
        batch.pieces.append(piece)
        batch.size += size
        if batch.size * 2 >= chunking.CHUNK_BYTES or len(batch.pieces) >= _FILES_IN_A_BATCH:
            yield batch
            batch = Partition([], options, 0)
    if batch.pieces:
        yield batch


def _pieces(sources: Iterable[Source | SkippedFile], options: ReadOptions) -> Iterator[tuple[Piece, int]]:
    for source in sources:
        if isinstance(source, SkippedFile):
            yield source, 0
            continue
        small = chunking.CHUNK_BYTES // (_COMPRESSION if source.path.endswith((".gz", ".zst")) else 1)
        if source.size is not None and source.size <= small:
            yield source, source.size
            continue
        try:
            yield from _split(source, options)
        except UNOPENABLE as error:
            yield unopenable(source, error), 0


def _split(source: Source, options: ReadOptions) -> Iterator[tuple[Piece, int]]:
    with scanning(source) as (chunks, reopens):
        head = next(chunks, None)
        if head is None:
            yield structs.replace(source, data=b""), 0
        elif (found := sniff(head, source, options)) and not found.whole_file:
            for chunk in chain([head], chunks):
                size = chunk.spans[-1][1]
                chunk.data = None if reopens or chunk.data is None else chunk.data[:size]
                yield Part(structs.replace(source, data=None), chunk), size
        elif found and found.index and head.number:
            yield from share_out(found, chain([head], chunks), source, options, reopens and not is_url(source.path))
        elif source.size is not None:
            yield source, source.size
        else:
            data = _rejoined(chain([head], chunks), head.listed)
            yield structs.replace(source, data=data), len(data)


def _rejoined(chunks: Iterable[Chunk], listed: bool) -> bytes:
    """A stream's records as one text again, each on the line that it had."""
    data, line = bytearray(b"[" if listed else b""), 1
    separator = b"," if listed else b""
    for chunk in chunks:
        for start, end, first_line in chunk.spans:
            record = (chunk.data or b"")[start:end]
            data += b"\n" * (first_line - line) + record + separator
            line = first_line + record.count(b"\n")
    if listed:
        return bytes(data + b"]")
    return bytes(data if chunk.unended else data + b"\n")


def read_partition(partition: Partition) -> Iterator[Trajectory | Broken | SkippedFile]:
    for piece in partition.pieces:
        if isinstance(piece, Broken | SkippedFile):
            yield piece
            continue
        try:
            if isinstance(piece, Source):
                yield from read_source(piece, partition.options)
            elif isinstance(piece, Share):
                yield from read_share(piece, partition.options)
            else:
                yield from _read_part(piece, partition.options)
        except UNOPENABLE as error:
            yield unopenable(piece if isinstance(piece, Source) else piece.source, error)


def _read_part(part: Part, options: ReadOptions) -> Iterator[Item]:
    chunk = part.chunk
    if chunk.data is None:
        with opened(part.source) as stream:
            stream.seek(chunk.offset)
            chunk = structs.replace(chunk, data=stream.read(chunk.spans[-1][1]))
    return read_chunk(chunk, part.source, options)

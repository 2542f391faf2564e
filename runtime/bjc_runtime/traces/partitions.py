"""Cuts the inputs into small pieces that any process can read, and reads them."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain

from msgspec import Struct
from msgspec.structs import replace

from bjc_runtime.events import Trajectory
from bjc_runtime.traces import chunks as chunking
from bjc_runtime.traces.chunks import Chunk
from bjc_runtime.traces.formats import forced
from bjc_runtime.traces.log import Broken, ReadOptions, SkippedFile
from bjc_runtime.traces.reading import Item, read_chunk, read_chunks, read_source, sniff
from bjc_runtime.traces.records import UNOPENABLE, scanning, unopenable
from bjc_runtime.traces.shares import read_share, share_out
from bjc_runtime.traces.sources import Source, find_sources, is_url, opened

__all__ = ["Broken", "Partition", "ReadOptions", "SkippedFile", "plan", "read_partition"]

_FILES_IN_A_PARTITION = 200
_COMPRESSION = 64
"""Logs repeat themselves so much that a compressed one may unpack to this many times its size."""


class _SourcePiece(Struct):
    """A source, or some of it."""

    source: Source
    size: int
    read: Callable[[Source, ReadOptions], Iterable[Item]]
    """It must pickle, as another process may call it."""


class Partition(Struct):
    pieces: list[_SourcePiece]
    options: ReadOptions
    size: int = 0
    """About how many bytes it covers."""

    def anchored(self) -> "Partition":
        """The same partition, for a process with another working folder."""
        return replace(self, pieces=[replace(piece, source=piece.source.anchored()) for piece in self.pieces])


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
    if len(sources) > 1:
        from bjc_runtime.traces.overlaps import with_overlaps_marked

        sources = with_overlaps_marked(sources, options, is_left_out)
    partition = Partition([], options)
    for source in sources:
        for piece in _pieces(source, options):
            partition.pieces.append(piece)
            partition.size += piece.size
            if partition.size * 2 >= chunking.CHUNK_BYTES or len(partition.pieces) >= _FILES_IN_A_PARTITION:
                yield partition
                partition = Partition([], options)
    if partition.pieces:
        yield partition


def read_partition(partition: Partition) -> Iterator[Item]:
    for piece in partition.pieces:
        try:
            yield from piece.read(piece.source, partition.options)
        except UNOPENABLE as error:
            yield unopenable(piece.source, error)


def _pieces(source: Source, options: ReadOptions) -> Iterator[_SourcePiece]:
    small = chunking.CHUNK_BYTES // (_COMPRESSION if source.path.endswith((".gz", ".zst")) else 1)
    if source.covered:
        yield _report(source, SkippedFile(source.name, source.covered))
    elif source.size is not None and source.size <= small:
        yield _SourcePiece(source, source.size, read_source)
    else:
        try:
            yield from _split(source, options)
        except UNOPENABLE as error:
            yield _report(source, unopenable(source, error))


def _split(source: Source, options: ReadOptions) -> Iterator[_SourcePiece]:
    """Cuts up a large file or a stream, as far as its format allows."""
    without_data = replace(source, data=None)
    with scanning(source) as (rest, reopens):
        head = next(rest, None)
        if head is None:
            yield _SourcePiece(without_data, 0, partial(read_chunks, []))
            return
        found, _ = sniff(head, source, options)
        chunks = chain([head], rest)
        if found and not found.whole_file:
            for chunk in chunks:
                sent = replace(chunk, data=None) if reopens else chunk.detached()
                yield _SourcePiece(without_data, chunk.size, partial(_read_range, sent))
        elif found and found.index and head.number:
            for share in share_out(found, chunks, source, options, reopens and not is_url(source.path)):
                if isinstance(share, Broken):
                    yield _report(source, share)
                else:
                    yield _SourcePiece(without_data, share.size, partial(read_share, share))
        elif source.size is not None:
            yield _SourcePiece(source, source.size, read_source)
        else:  # A stream cannot be read again, so all of it is held.
            held = [chunk.detached() for chunk in chunks]
            yield _SourcePiece(source, sum(chunk.size for chunk in held), partial(read_chunks, held))


def _read_range(chunk: Chunk, source: Source, options: ReadOptions) -> Iterator[Item]:
    if chunk.data is None:
        with opened(source) as stream:
            stream.seek(chunk.offset)
            chunk = replace(chunk, data=stream.read(chunk.size))
    return read_chunk(chunk, source, options)


def _report(source: Source, item: Broken | SkippedFile) -> _SourcePiece:
    """A piece for what planning has already found out, so that it is reported in its turn."""
    return _SourcePiece(replace(source, data=None), 0, partial(_just, item))


def _just(item: Item, source: Source, options: ReadOptions) -> list[Item]:
    return [item]

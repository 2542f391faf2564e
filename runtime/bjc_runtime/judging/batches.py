"""Judges logs a batch at a time. A batch is mostly finished bytes, so joining them leaves one process little to do."""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from functools import cached_property
from itertools import chain

from msgspec import Struct

from bjc_base.masking import Masker
from bjc_models.options import ModelOptions
from bjc_runtime.compiled import CompiledJudge
from bjc_runtime.events import Trajectory
from bjc_runtime.judging.engine import Engine
from bjc_runtime.judging.evidence import masked_note
from bjc_runtime.judging.summary import Place, Summary
from bjc_runtime.judging.workers import map_on_workers, usable_cores
from bjc_runtime.results import Judgment
from bjc_runtime.traces.partitions import Broken, Partition, Skipped, read_partition

Encoder = Callable[[Trajectory, Judgment, Masker], bytes]
Watch = Callable[[Trajectory, Judgment], None]
Judged = tuple[Trajectory, Judgment] | Broken | Skipped

WORTH_A_POOL = 4 << 20
"""Bytes of logs. Below this, starting workers takes longer than it saves."""
MOST_DEFAULT_JOBS = 16


class Batch(Struct):
    summary: Summary
    encoded: list[bytes]
    """What each encoder made of the trajectories."""
    size: float
    """About how many bytes of logs it covers."""


class Batcher(Struct, dict=True):
    """All that a worker needs to turn a partition into a batch."""

    compiled: CompiledJudge
    options: ModelOptions
    encoders: list[Encoder]

    def batch(self, judged: Iterable[Judged], masker: Masker, full: frozenset[Place], size: float) -> Batch:
        summary = Summary(self.compiled.behavior, self.compiled.rules, full)
        outputs: list[tuple[Encoder, list[bytes]]] = [(encode, []) for encode in self.encoders]
        for item in judged:
            if isinstance(item, tuple):
                trajectory, judgment = item
                summary.add(trajectory, judgment, masker)
                if self.compiled.asks or self.options.verify:
                    summary.add_caveats(judgment)
                for encode, pieces in outputs:
                    pieces.append(encode(trajectory, judgment, masker))
            elif isinstance(item, Broken):
                summary.add_broken(masked_note(item.diagnostic, masker))
            else:
                summary.caveats["files"] += 1
        return Batch(summary, [b"".join(pieces) for _, pieces in outputs], size)

    def __call__(self, task: tuple[Partition, frozenset[Place]]) -> Batch:
        partition, full = task
        engine = self._engine
        return self.batch(
            (_judged(engine, item) for item in read_partition(partition)), engine.masker, full, partition.size
        )

    @cached_property
    def _engine(self) -> Engine:
        return Engine(self.compiled, self.options)


def on_workers(
    batcher: Batcher, partitions: Iterator[Partition], summary: Summary, jobs: int | None, cluster: str | None
) -> Generator[Batch, None, None]:
    """Each worker reads and judges whole partitions. `summary` is only consulted, as the caller fills it."""
    first, size = [], 0
    for partition in partitions:
        first.append(partition)
        size += partition.size
        if len(first) > 1 and (jobs or size >= WORTH_A_POOL):
            break
    else:
        jobs = 1
    jobs = jobs or min(usable_cores(), MOST_DEFAULT_JOBS)
    tasks = ((partition, summary.full) for partition in chain(first, partitions))
    yield from map_on_workers(batcher, tasks, jobs, cluster) if cluster or jobs > 1 else map(batcher, tasks)


def in_this_process(
    batcher: Batcher,
    partitions: Iterator[Partition],
    summary: Summary,
    engine: Engine,
    watch: Watch | None,
    cluster: str | None,
) -> Generator[Batch, None, None]:
    """For a run that shows `watch` whole trajectories, or that asks a model: one process keeps to one set of limits.

    A cluster's workers still do the reading.
    """
    read = map_on_workers(_read, partitions, 1, cluster) if cluster else (_read(part) for part in partitions)
    with closing(read):
        for item, size in engine.map(lambda sized: (_judged(engine, sized[0]), sized[1]), chain.from_iterable(read)):
            if watch and isinstance(item, tuple):
                watch(*item)
            yield batcher.batch([item], engine.masker, summary.full, size)


def _judged(engine: Engine, item: Trajectory | Broken | Skipped) -> Judged:
    return (item, engine.judge(item)) if isinstance(item, Trajectory) else item


def _read(partition: Partition) -> list[tuple[Trajectory | Broken | Skipped, float]]:
    """Each item with its share of the partition's size."""
    items = list(read_partition(partition))
    return [(item, partition.size / len(items)) for item in items]

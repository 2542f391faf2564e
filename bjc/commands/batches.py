"""Judges logs a batch at a time. A batch is mostly finished bytes, so joining them leaves one process little to do."""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from functools import cached_property, partial
from itertools import chain
from typing import NamedTuple

from msgspec import Struct

from bjc.reports.groups import last_active
from bjc.reports.streams import Encoder
from bjc.reports.summary import Summary, Wanted
from bjc_base.masking import Masker
from bjc_models.options import ModelOptions
from bjc_runtime.compiled import CompiledJudge
from bjc_runtime.events import Trajectory
from bjc_runtime.judging.engine import Engine
from bjc_runtime.judging.evidence import JudgedRun
from bjc_runtime.judging.workers import map_on_workers, usable_cores
from bjc_runtime.traces.partitions import Broken, Partition, SkippedFile, read_partition

Read = Trajectory | Broken | SkippedFile
Judged = JudgedRun | Read
"""A trajectory by itself is one that `--since` left out."""

WORTH_A_POOL = 4 << 20
"""Bytes of logs. Below this, starting workers takes longer than it saves."""
MOST_DEFAULT_JOBS = 16


class Needs(NamedTuple):
    """What the outputs still need of a run. It shrinks as they fill, so each partition is sent with the latest."""

    wanted: Wanted
    encoders: list[Encoder]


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
    since: float | None = None

    def leaves_out(self, trajectory: Trajectory) -> bool:
        return self.since is not None and (last_active(trajectory) or self.since) < self.since

    def judged(self, engine: Engine, item: Read) -> Judged:
        if not isinstance(item, Trajectory) or self.leaves_out(item):
            return item
        return JudgedRun(item, engine.judge(item), engine.masker)

    def batch(self, judged: Iterable[Judged], masker: Masker, needs: Needs, size: float) -> Batch:
        summary = Summary(self.compiled.behavior, self.compiled.rules, masker, needs.wanted)
        outputs: list[tuple[Encoder, list[bytes]]] = [(encode, []) for encode in needs.encoders]
        for item in judged:
            if isinstance(item, JudgedRun):
                summary.add(item)
                if self.since is not None and last_active(item.trajectory) is None:
                    summary.caveats["untimed"] += 1
                for encode, pieces in outputs:
                    pieces.append(encode(item))
            elif isinstance(item, Broken):
                summary.add_broken(item.diagnostic)
            else:
                summary.caveats["files" if isinstance(item, SkippedFile) else "earlier"] += 1
        return Batch(summary, [b"".join(pieces) for _, pieces in outputs], size)

    def __call__(self, task: tuple[Partition, Needs]) -> Batch:
        partition, needs = task
        judged = map(partial(self.judged, self._engine), read_partition(partition))
        return self.batch(judged, self._engine.masker, needs, partition.size)

    @cached_property
    def _engine(self) -> Engine:
        return Engine(self.compiled, self.options)


def on_workers(
    batcher: Batcher, partitions: Iterator[Partition], needs: Callable[[], Needs], jobs: int | None, cluster: str | None
) -> Generator[Batch, None, None]:
    """Each worker reads and judges whole partitions."""
    first, size = [], 0  # The first partitions show whether the input is large enough to share out.
    for partition in partitions:
        first.append(partition)
        size += partition.size
        if len(first) > 1 and (jobs or size >= WORTH_A_POOL):
            break
    else:
        jobs = 1
    jobs = jobs or min(usable_cores(), MOST_DEFAULT_JOBS)
    tasks = ((partition, needs()) for partition in chain(first, partitions))
    yield from map_on_workers(batcher, tasks, jobs, cluster) if cluster or jobs > 1 else map(batcher, tasks)


def in_this_process(
    batcher: Batcher, partitions: Iterator[Partition], needs: Callable[[], Needs], engine: Engine, cluster: str | None
) -> Generator[Batch, None, None]:
    """For a run that asks a model: one process keeps to one set of limits. A cluster's workers still do the reading."""

    def judge(sized: tuple[Read, float]) -> tuple[Judged, float]:
        item, size = sized
        return batcher.judged(engine, item), size

    read = map_on_workers(_read, partitions, 1, cluster) if cluster else (_read(part) for part in partitions)
    with closing(read):
        for item, size in engine.map(judge, chain.from_iterable(read)):
            yield batcher.batch([item], engine.masker, needs(), size)


def _read(partition: Partition) -> list[tuple[Read, float]]:
    """Each item with its share of the partition's size."""
    items = list(read_partition(partition))
    return [(item, partition.size / len(items)) for item in items]

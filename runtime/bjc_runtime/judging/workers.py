"""One way to work on partitions, in local processes or on a cluster."""

import os
import sys
from collections.abc import Callable, Generator, Iterable

from bjc_runtime.judging.ordered import Item, Outcome, map_ahead

AHEAD_PER_WORKER = 3


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def map_on_workers(
    function: Callable[[Item], Outcome], items: Iterable[Item], jobs: int, cluster: str | None
) -> Generator[Outcome, None, None]:
    """Results in input order. Closing the iterator stops the workers."""
    from bjc_runtime.judging.cluster import cluster_workers
    from bjc_runtime.judging.pool import local_workers

    # Each gives an executor, what to submit to it in place of `function`, and how many workers it has.
    with cluster_workers(function, cluster) if cluster else local_workers(function, jobs) as (executor, call, workers):
        yield from map_ahead(executor, call, items, workers * AHEAD_PER_WORKER)

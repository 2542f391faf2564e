"""Parallel work in threads, local processes or a cluster. Results come back in input order, in flat memory."""

import os
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

AHEAD_PER_WORKER = 3


def map_ahead(
    executor: "Executor", function: Callable[[Item], Outcome], items: Iterable[Item], ahead: int
) -> Iterator[Outcome]:
    """Like `executor.map`, but it never holds more than `ahead` items, however slowly its results are taken."""
    pending: deque[Future[Outcome]] = deque()
    for item in items:
        pending.append(executor.submit(function, item))
        while pending and (len(pending) >= ahead or pending[0].done()):
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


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

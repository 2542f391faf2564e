"""Where partitions are worked on: in this process, in a pool of processes, or on a Dask cluster."""

import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

from bjc_runtime.collector import relax_collector
from bjc_runtime.errors import BjcError, Diagnostic
from bjc_runtime.judging.ordered import Item, Result, map_ahead

if TYPE_CHECKING:
    from concurrent.futures import Executor, ProcessPoolExecutor

AHEAD_PER_WORKER = 3


class WorkerLost(Exception):
    """A worker ended without its result, and the work cannot be redone."""


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def map_on_workers(
    function: Callable[[Item], Result], items: Iterable[Item], jobs: int, cluster: str | None
) -> Generator[Result, None, None]:
    """Results in input order. Closing the iterator stops the workers."""
    pickled = pickle.dumps(function)
    with _cluster(cluster) if cluster else _pool(jobs) as (executor, workers):
        yield from map_ahead(executor, partial(_call, pickled), items, workers * AHEAD_PER_WORKER)


def _call(pickled: bytes, item: object) -> Any:
    return _unpickled(pickled)(item)


@lru_cache(maxsize=1)
def _unpickled(pickled: bytes) -> Any:
    """Unpickling compiles the judge, so a worker does it once and not for each partition."""
    return pickle.loads(pickled)


@contextmanager
def _pool(jobs: int) -> Iterator[tuple["Executor", int]]:
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
    from multiprocessing import active_children, get_context

    # Forking saves each worker its imports, and is safe only on Linux with no other thread.
    context = get_context("fork" if sys.platform == "linux" and threading.active_count() == 1 else "spawn")
    others = active_children()
    with ProcessPoolExecutor(jobs, context, _start_worker) as pool:
        try:
            pool.map(int, range(jobs))  # Starts every worker.
            workers = [child for child in active_children() if child not in others]
            threading.Thread(target=_break_with_any, args=(workers, pool), daemon=True).start()
            yield pool, jobs
        except BrokenExecutor:
            raise WorkerLost("a worker process died, perhaps for lack of memory; try --jobs 1") from None
        finally:
            for worker in workers:
                worker.kill()


def _break_with_any(workers: list[Any], pool: "ProcessPoolExecutor") -> None:
    """A pool waits for ever for the rest of a result whose sender was killed, unless nobody is left who could write."""
    from multiprocessing.connection import wait

    pool._result_queue._writer.close()  # type: ignore[attr-defined]
    wait([worker.sentinel for worker in workers])
    for worker in workers:
        worker.kill()


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    relax_collector()


def _exit_with_parent() -> None:
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


@contextmanager
def _cluster(address: str) -> Iterator[tuple["Executor", int]]:
    """The scheduler gives a lost worker's partitions to another."""
    try:
        from distributed import Client, KilledWorker
        from distributed.comm import resolve_address
    except ImportError:
        raise BjcError(Diagnostic("--cluster needs Dask", hint="pip install 'bjc[cluster]'")) from None
    try:
        resolve_address(address)  # A client that fails on a bad address is slow and noisy to close.
        client: Any = Client(address, timeout=10, set_as_default=False)  # type: ignore[no-untyped-call]
        client.wait_for_workers(1, timeout=60)
    except (OSError, ValueError) as error:
        hint = "check that the scheduler is running and has a worker"
        raise BjcError(Diagnostic(f"cannot use the cluster at {address}: {error}", hint=hint)) from None
    with client:
        try:
            yield client.get_executor(pure=False), sum(client.nthreads().values())
        except KilledWorker:
            raise WorkerLost("every worker that tried one partition died; see the workers' logs") from None

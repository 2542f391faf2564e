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

from bjc_runtime import __version__
from bjc_runtime.collector import relax_collector
from bjc_runtime.errors import BjcError, Diagnostic
from bjc_runtime.judging.ordered import Item, Result, map_ahead

if TYPE_CHECKING:
    from concurrent.futures import Executor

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
    from multiprocessing import get_context

    # Forking saves each worker its imports, and is safe only on Linux with no other thread.
    context = get_context("fork" if sys.platform == "linux" and threading.active_count() == 1 else "spawn")
    with ProcessPoolExecutor(jobs, context, _start_worker) as pool:
        try:
            _launch(pool)
            yield pool, jobs
        except BrokenExecutor:
            raise WorkerLost("a worker process died, perhaps for lack of memory; try --jobs 1") from None
        finally:
            _kill_workers(pool)


def _launch(pool: Any) -> None:
    """Starts every worker, such that the death of one closes the workers' ends of both pipes.

    Left to itself, a pool waits for ever for the rest of a message that a killed worker was sending or reading.
    """
    from multiprocessing.connection import wait

    def watch(sentinels: list[int]) -> None:
        wait(sentinels)
        _kill_workers(pool)

    pool._launch_processes()
    pool._result_queue._writer.close()
    pool._call_queue._reader.close()
    threading.Thread(
        target=watch, args=([worker.sentinel for worker in pool._processes.values()],), daemon=True
    ).start()


def _kill_workers(pool: Any) -> None:
    for worker in list((pool._processes or {}).values()):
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
    import logging
    from concurrent.futures import CancelledError

    client = _connect(address)
    from distributed import KilledWorker

    try:
        yield client.get_executor(pure=False), sum(client.nthreads().values())
    except KilledWorker:
        raise WorkerLost("every worker that tried one partition died; see the workers' logs") from None
    except ImportError as error:
        raise WorkerLost(f"a worker lacks a package: {error}; install it there") from None
    except CancelledError:
        raise WorkerLost(f"the scheduler at {address} was lost; run it again") from None
    finally:
        logging.getLogger("tornado.application").disabled = True  # It prints a traceback for each task cut off.
        client.close()


def _connect(address: str) -> Any:
    from importlib.metadata import version

    try:
        from distributed import Client
        from distributed.comm.addressing import resolve_address
    except ImportError:
        raise BjcError(Diagnostic("--cluster needs Dask", hint="pip install distributed")) from None
    try:
        resolve_address(address)  # A client that fails on a bad address is slow and noisy to close.
        client: Any = Client(address, timeout=10, set_as_default=False)  # type: ignore[no-untyped-call]
        client.wait_for_workers(1, timeout=60)
        if (theirs := client.run_on_scheduler(version, "bjc")) != __version__:
            raise ImportError(f"it has bjc {theirs}")
    except (OSError, ValueError, ImportError) as error:
        hint = f"it needs a running scheduler and a worker, each with bjc {__version__} installed"
        raise BjcError(Diagnostic(f"cannot use the cluster at {address}: {error}", hint=hint)) from None
    return client

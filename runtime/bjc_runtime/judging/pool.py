"""Work in local processes, each with a pipe of its own, so that the death of one is always seen.

`ProcessPoolExecutor` shares one pipe, and waits for ever for the rest of a result that a killed worker was sending.
"""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing import get_context, parent_process
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any

from bjc_base.collector import relax_collector
from bjc_base.errors import WorkerLost

CALLS_PER_WORKER = 2
"""The next item is on its way while a worker is busy, so it never waits for this process."""


@contextmanager
def local_workers(function: Callable[[Any], Any], jobs: int) -> Iterator[tuple[Executor, Callable[[Any], Any], int]]:
    free: SimpleQueue[_Worker] = SimpleQueue()

    def call(item: object) -> Any:
        worker = free.get()
        try:
            return worker.call(item)
        finally:
            free.put(worker)

    with ExitStack() as stack:
        threads = ThreadPoolExecutor(jobs * CALLS_PER_WORKER)
        stack.callback(threads.shutdown, cancel_futures=True)  # Last, when no thread can be waiting for a worker.
        workers = [stack.enter_context(_started(function)) for _ in range(jobs)]
        for worker in workers * CALLS_PER_WORKER:
            free.put(worker)
        yield threads, call, jobs


class _Worker:
    def __init__(self, pipe: Connection) -> None:
        self._pipe = pipe
        self._sending, self._receiving = threading.Lock(), threading.Lock()

    def call(self, item: object) -> Any:
        try:
            with ExitStack() as turn:
                with self._sending:
                    self._pipe.send(item)
                    turn.enter_context(self._receiving)  # Before the next item is sent, so each gets its own result.
                result = self._pipe.recv()
        except (EOFError, OSError):
            raise WorkerLost("a worker process died, perhaps for lack of memory; try --jobs 1") from None
        if isinstance(result, Exception):
            raise result
        return result


@contextmanager
def _started(function: Callable[[Any], Any]) -> Iterator[_Worker]:
    # Forking saves each worker its imports, and is safe only on Linux with no other thread.
    context: Any = get_context("fork" if sys.platform == "linux" and threading.active_count() == 1 else "spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(function, theirs))
    with theirs:
        process.start()
    try:
        yield _Worker(ours)
    finally:
        process.kill()
        process.join()


def _serve(function: Callable[[Any], Any], pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    relax_collector()
    with suppress(EOFError, OSError):  # The parent is gone.
        while True:
            item = pipe.recv()
            try:
                result = function(item)
            except Exception as error:
                result = error
            pipe.send(result)


def _exit_with_parent() -> None:
    if parent := parent_process():
        parent.join()
        os._exit(1)

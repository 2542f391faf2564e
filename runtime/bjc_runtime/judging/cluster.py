"""Work on a Dask cluster. Its scheduler gives a lost worker's partitions to another."""

import logging
import pickle
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor
from contextlib import contextmanager
from functools import lru_cache, partial
from typing import Any

from bjc_base import __version__
from bjc_base.errors import BjcError, Diagnostic, WorkerLost


@contextmanager
def cluster_workers(
    function: Callable[[Any], Any], address: str
) -> Iterator[tuple[Executor, Callable[[Any], Any], int]]:
    client = _connect(address)
    from distributed import KilledWorker

    try:
        yield client.get_executor(pure=False), partial(_call, pickle.dumps(function)), sum(client.nthreads().values())
    except KilledWorker:
        raise WorkerLost("every worker that tried one partition died; see the workers' logs") from None
    except ImportError as error:
        raise WorkerLost(f"a worker lacks a package: {error}; install it there") from None
    except CancelledError:
        raise WorkerLost(f"the scheduler at {address} was lost; run it again") from None
    finally:
        logging.getLogger("tornado.application").disabled = True  # It prints a traceback for each task cut off.
        client.close()


def _call(pickled: bytes, item: object) -> Any:
    return _unpickled(pickled)(item)


@lru_cache(maxsize=1)
def _unpickled(pickled: bytes) -> Any:
    """Unpickling compiles the judge, so a worker does it once and not for each partition."""
    return pickle.loads(pickled)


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

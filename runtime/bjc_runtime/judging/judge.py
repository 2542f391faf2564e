"""A judge, as the library hands it out."""

import weakref
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain, islice
from os import PathLike
from typing import TYPE_CHECKING, Self

from msgspec.structs import replace

from bjc_runtime.errors import BjcError
from bjc_runtime.events import Trajectory
from bjc_runtime.judging.engine import Engine
from bjc_runtime.judging.monitor import Monitor
from bjc_runtime.judging.result import Result
from bjc_runtime.traces import read_traces

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from bjc_runtime.models import Usage


class Judge:
    """Safe to share between threads. A run is a Trajectory, its dict, a list of chat messages, or a log's path.

    `complete` says whether a run is finished, whatever its log suggests.
    """

    def __init__(self, engine: Engine) -> None:
        self.behavior = engine.compiled.behavior
        self.rules = [rule["name"] for rule in engine.compiled.rules]
        self._engine = engine
        weakref.finalize(self, engine.__exit__)  # Answers that were paid for are recorded, even with no `with`.

    @property
    def usage(self) -> "Usage | None":
        """Calls, tokens and cost so far, or None if this judge needs no model."""
        return self._engine.model.usage if self._engine.model else None

    def judge(self, run: object, *, complete: bool | None = None) -> Result:
        trajectories = list(islice(_trajectories(run, complete), 2))
        if len(trajectories) != 1:
            raise BjcError("this holds several runs; use judge_all" if trajectories else "this holds no run to judge")
        return self._result(trajectories[0])

    async def judge_async(self, run: object, *, complete: bool | None = None) -> Result:
        """Leaves the event loop free. Up to `concurrency` runs are judged at once."""
        from asyncio import wrap_future

        return await wrap_future(self._threads.submit(self.judge, run, complete=complete))

    def judge_all(self, runs: Iterable[object] | PathLike[str], *, complete: bool | None = None) -> Iterator[Result]:
        """Lazily and in order. Where a model is asked, several runs are judged at once."""
        inputs = [runs] if isinstance(runs, str | PathLike) else runs
        return self._engine.map(self._result, chain.from_iterable(_trajectories(run, complete) for run in inputs))

    def monitor(self) -> Monitor:
        """Starts watching one live run."""
        return Monitor(self._engine)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._engine.__exit__()

    def _result(self, trajectory: Trajectory) -> Result:
        return Result(trajectory, self._engine.judge(trajectory), self._engine.masker)

    @cached_property
    def _threads(self) -> "Executor":
        from concurrent.futures import ThreadPoolExecutor

        return ThreadPoolExecutor(self._engine.options.concurrency)


def _trajectories(run: object, complete: bool | None) -> Iterable[Trajectory]:
    if isinstance(run, Trajectory):
        return [run if complete is None else replace(run, complete=complete)]
    return read_traces(run, complete=complete)

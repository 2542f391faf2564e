"""A judge, as the library hands it out."""

import weakref
from collections.abc import Iterable, Iterator, Mapping
from copy import copy
from functools import cached_property
from inspect import iscoroutinefunction
from itertools import chain, islice
from os import PathLike
from typing import TYPE_CHECKING, Any, Self

from msgspec.structs import replace

from bjc_base.errors import BjcError
from bjc_runtime.events import Trajectory
from bjc_runtime.judging.engine import Engine
from bjc_runtime.judging.monitor import Monitor
from bjc_runtime.judging.result import Result
from bjc_runtime.near_misses import NamesSeen
from bjc_runtime.traces import read_traces

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from bjc_models.ledger import Usage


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
        return _judge_one(self._engine, run, complete)

    async def judge_async(self, run: object, *, complete: bool | None = None) -> Result:
        """Leaves the event loop free, and judges up to `concurrency` runs at once. Here `ask` may be async."""
        import asyncio

        loop, engine = asyncio.get_running_loop(), copy(self._engine)
        if iscoroutinefunction(ask := engine.ask):
            engine.ask = lambda question: asyncio.run_coroutine_threadsafe(ask(question), loop).result()
        return await loop.run_in_executor(self._threads, _judge_one, engine, run, complete)

    def judge_all(self, runs: Iterable[object] | PathLike[str], *, complete: bool | None = None) -> Iterator[Result]:
        """Lazily and in order. Where a model is asked, several runs are judged at once."""
        inputs: Any = [runs] if _is_one_input(runs) else runs
        judged = self._engine.stream(chain.from_iterable(_trajectories(run, complete) for run in inputs))
        return (Result(trajectory, judgment, self._engine.masker) for trajectory, judgment in judged)

    def near_misses(self, results: Iterable[Result]) -> list[str]:
        """Tools and fields that these runs spell differently from the judge, so that a rule could not see them."""
        names = NamesSeen(self._engine.compiled.rules)
        for result in results:
            names.add(result.trajectory)
        return [miss.message for miss in names.near_misses()]

    def monitor(self, saved: str | None = None) -> Monitor:
        """Starts watching one live run, or goes on from what `Monitor.save` returned."""
        return Monitor(self._engine, saved)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._engine.__exit__()

    @cached_property
    def _threads(self) -> "Executor":
        from concurrent.futures import ThreadPoolExecutor

        return ThreadPoolExecutor(self._engine.options.concurrency)


def _is_one_input(runs: object) -> bool:
    """One run's keys or messages must not each be taken for a run."""
    if isinstance(runs, list | tuple):
        return any("role" in item if isinstance(item, Mapping) else hasattr(item, "role") for item in runs)
    return isinstance(runs, str | PathLike | Mapping | Trajectory)


def _judge_one(engine: Engine, run: object, complete: bool | None) -> Result:
    found = list(islice(_trajectories(run, complete), 2))
    if len(found) != 1:
        raise BjcError("this holds several runs; use judge_all" if found else "this holds no run to judge")
    return Result(found[0], engine.judge(found[0]), engine.masker)


def _trajectories(run: object, complete: bool | None) -> Iterable[Trajectory]:
    if isinstance(run, Trajectory):
        return [run if complete is None else replace(run, complete=complete)]
    return read_traces(run, complete=complete)

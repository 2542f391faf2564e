"""The pytest plugin. pytest loads it in every project that has bjc installed, so it imports nothing until used."""

from collections.abc import Callable, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from bjc import Judge, Result

_MOST_SHOWN = 10


def assert_follows(
    judge: "Judge | str | PathLike[str]",
    *runs: object,
    complete: bool | None = None,
    allow_na: bool = False,
    **options: Any,
) -> None:
    """Fails, with the evidence, unless every run passes the judge. `options` are those of `bjc.load`.

    A run is a list of messages, a trajectory, or a log's path. Some rule must apply, unless `allow_na`.
    """
    __tracebackhide__ = True
    from bjc import load

    loaded = load(judge, **options) if isinstance(judge, str | PathLike) else judge
    if failure := _failure(loaded, runs, complete, allow_na):
        raise AssertionError(failure)


def _failure(judge: "Judge", runs: Sequence[object], complete: bool | None, allow_na: bool) -> str | None:
    results = list(judge.judge_all(runs, complete=complete))
    if not results:
        return "there is no run to judge"
    if failures := [result for result in results if result.verdict in ("false", "error")]:
        return _with_evidence(f"{len(failures)} of {len(results)} runs did not pass {judge.behavior}", failures)
    if misses := judge.near_misses(results):
        return "\n".join(misses)
    if complete is None and (owing := _failing_if_over(judge, results)):
        heading = "a run looks unfinished, and fails if it is over; if it is not, set complete=False"
        return _with_evidence(heading, owing)
    if not allow_na and not any(results):
        return f"no rule of {judge.behavior} applied, which is not a pass; set allow_na if none should"
    return None


def _failing_if_over(judge: "Judge", results: list["Result"]) -> list["Result"]:
    unfinished = [result.trajectory for result in results if not result.trajectory.complete]
    return [result for result in judge.judge_all(unfinished, complete=True) if result.verdict == "false"]


def _with_evidence(heading: str, results: list["Result"]) -> str:
    return "\n\n".join([heading, *map(str, results[:_MOST_SHOWN])])


@pytest.fixture(name="assert_follows")
def _assert_follows() -> Callable[..., None]:
    """`assert_follows(judge, run)` fails the test, with the evidence, unless the run passes the judge."""
    return assert_follows

"""The pytest plugin. pytest loads it in every project that has bjc installed, so it imports nothing until used."""

from collections.abc import Callable
from os import PathLike
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from bjc import Judge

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
    results = list(loaded.judge_all(runs, complete=complete))
    if not results:
        raise AssertionError("there is no run to judge")
    failures = [result for result in results if result.verdict in ("false", "error")]
    if failures:
        heading = f"{len(failures)} of {len(results)} runs did not pass {loaded.behavior}"
        raise AssertionError("\n\n".join([heading, *map(str, failures[:_MOST_SHOWN])]))
    if not allow_na and not any(results):
        raise AssertionError(f"no rule of {loaded.behavior} applied, which is not a pass; set allow_na if none should")


@pytest.fixture(name="assert_follows")
def _assert_follows() -> Callable[..., None]:
    """`assert_follows(judge, run)` fails the test, with the evidence, unless the run passes the judge."""
    return assert_follows

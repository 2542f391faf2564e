"""The pytest plugin. pytest loads it in every project that has bjc installed, so it imports nothing until used."""

from collections.abc import Callable
from os import PathLike
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from bjc import Judge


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
    from bjc.gate.assertion import failure_of

    loaded = load(judge, **options) if isinstance(judge, str | PathLike) else judge
    if failure := failure_of(loaded, runs, complete, allow_na):
        raise AssertionError(failure)


@pytest.fixture(name="assert_follows")
def _assert_follows() -> Callable[..., None]:
    """`assert_follows(judge, run)` fails the test, with the evidence, unless the run passes the judge."""
    return assert_follows

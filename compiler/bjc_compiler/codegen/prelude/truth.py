"""Logic with three values: true, false and undecided."""

from collections.abc import Iterable
from typing import Any, Self


class Undecided:
    """A value or a condition that the log does not settle. It says why, and is false to Python's `if` and `and`."""

    def __init__(self, why: str) -> None:
        self.why = why

    def __bool__(self) -> bool:
        return False

    def get(self, key: str) -> Self:
        return self


class Unseen(Undecided):
    """A place in memory with nothing stored. Only `exists` tells it from any other undecided value."""


def negate(truth: Any) -> Any:
    return truth if isinstance(truth, Undecided) else not truth


def all_of(truths: Iterable[Any]) -> Any:
    result = True
    for truth in truths:
        if truth is False:
            return False
        result = result and truth
    return result


def any_of(truths: Iterable[Any]) -> Any:
    result = False
    for truth in truths:
        if truth is True:
            return True
        if result is False:
            result = truth
    return result


def exists(value: object) -> Any:
    if isinstance(value, Undecided):
        return False if isinstance(value, Unseen) else value
    return value is not None


def why_undecided(truth: object) -> str:
    return truth.why if isinstance(truth, Undecided) else ""

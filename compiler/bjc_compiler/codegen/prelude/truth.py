"""Conditions that may be undecided, and the values that variables take."""

import operator
from collections.abc import Callable, Iterable, Iterator
from itertools import product
from typing import Any

from bjc_compiler.codegen.prelude.values import number, shown, text


class Doubt:
    """An undecided condition. It matches nothing, and says why."""

    def __init__(self, field: str, value: object) -> None:
        self.field = field
        self.value = value

    def __bool__(self) -> bool:
        return False

    def __iter__(self) -> Iterator[Any]:
        return iter(())

    def __str__(self) -> str:
        if self.value is None:
            return f"`{self.field}` is missing. Log it, or add `{self.field} exists` to skip such events."
        fix = "Log it as a number, or add a condition that skips such events."
        return f"`{self.field}` is {shown(self.value)}, which is not a number. {fix}"


Truth = bool | Doubt

# One text for each of a check's variables; empty for a pattern that has none.
Key = tuple[str, ...]


UNDER = operator.lt
AT_MOST = operator.le
OVER = operator.gt
AT_LEAST = operator.ge


def compare(value: object, holds: Callable[[float, float], bool], limit: float, field: str) -> Truth:
    amount = number(value)
    return Doubt(field, value) if amount is None else holds(amount, limit)


def negate(truth: Truth) -> Truth:
    return truth if isinstance(truth, Doubt) else not truth


def all_of(truths: Iterable[Truth]) -> Truth:
    result: Truth = True
    for truth in truths:
        if truth is False:
            return False
        result = result and truth
    return result


def any_of(truths: Iterable[Truth]) -> Truth:
    return negate(all_of(map(negate, truths)))


def required_text(value: object, field: str) -> tuple[str] | Doubt:
    return Doubt(field, None) if value is None else (text(value),)


def common(first: tuple[str, ...] | Doubt, second: tuple[str, ...] | Doubt) -> tuple[str, ...] | Doubt:
    """The texts that a variable can take when one matcher binds it twice."""
    if first == () or second == ():
        return ()
    return first and second and tuple(choice for choice in first if choice in second)


def bind(truth: Truth, *choices: tuple[str, ...] | Doubt) -> tuple[Key, ...] | Doubt:
    """The keys that a matcher binds, given its other conditions and the texts for each variable."""
    if truth is False or () in choices:
        return ()
    for part in (truth, *choices):
        if isinstance(part, Doubt):
            return part
    return tuple(product(*choices))


def union(*bound: Iterable[Key]) -> Iterable[Key]:
    return dict.fromkeys(key for keys in bound for key in keys)

"""The functions of the language that take more than a line. The table in `bjc_grammar.functions` names them.

Each takes arguments of the kinds that the table gives. `call` has already dealt with undecided ones.
"""

import re
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta
from fractions import Fraction
from typing import Any

from bjc_compiler.codegen.prelude.comparisons import as_number, exact, same
from bjc_compiler.codegen.prelude.expressions import list_of, simplest
from bjc_compiler.codegen.prelude.truth import Undecided
from bjc_compiler.codegen.prelude.values import container, number, shown, text

WORD = re.compile(r"[\w@#/+](?:[\w@#/+.-]*[\w@#/+])?")

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def call(function: Callable[..., Any], *arguments: Any) -> Any:
    for argument in arguments:
        if isinstance(argument, Undecided):
            return argument
    return function(*arguments)


def numbers_in(items: Any, label: str) -> Any:
    return items if isinstance(items, Undecided) else list_of([as_number(item, label) for item in items])


def count_true(truths: Iterable[Any]) -> Any:
    return call(sum, list_of(truths))


def total(amounts: list[Any]) -> Any:
    result: Any = 0
    for amount in amounts:
        result = simplest(result + exact(amount))
        if isinstance(result, Undecided):
            break
    return result


def least(amounts: list[Any]) -> Any:
    return min(amounts, key=exact) if amounts else Undecided("there is no least of no numbers")


def greatest(amounts: list[Any]) -> Any:
    return max(amounts, key=exact) if amounts else Undecided("there is no greatest of no numbers")


def length(value: object) -> Any:
    value = container(value)
    return len(value) if isinstance(value, (list, dict, str)) else Undecided(f"{shown(value)} has no length")


def likeness(value: Any) -> object:
    """Something hashable that equal values share."""
    value = container(value)
    if isinstance(value, list):
        return tuple(map(likeness, value))
    if isinstance(value, dict):
        return frozenset((key, likeness(item)) for key, item in value.items())
    amount = number(value)
    return text(value) if amount is None else exact(amount)


def distinct(items: list[Any]) -> list[Any]:
    kept: list[Any] = []
    alike: dict[object, list[Any]] = {}
    for item in items:
        others = alike.setdefault(likeness(item), [])
        if not any(same(item, other) for other in others):
            others.append(item)
            kept.append(item)
    return kept


def pairs(first: list[Any], second: list[Any]) -> Any:
    if len(first) != len(second):
        return Undecided(f"lists of {len(first)} and {len(second)} items cannot be paired")
    return [list(pair) for pair in zip(first, second, strict=True)]


def seconds(value: object) -> Any:
    if (amount := number(value)) is not None:
        return amount
    try:
        moment = value if isinstance(value, datetime) else datetime.fromisoformat(text(value))
    except ValueError:
        return Undecided(f"{shown(value)} is not a date or a time")
    since = moment.replace(tzinfo=moment.tzinfo or UTC) - EPOCH
    return Fraction(since // timedelta(microseconds=1), 10**6) if since.microseconds else since // timedelta(seconds=1)


def amounts(values: list[Any], label: str) -> Any:
    """What an event adds to a `sum` check. An event with no amount is undecided."""
    numbers = numbers_in(values or [None], label)
    return numbers and list_of(simplest(exact(amount)) for amount in numbers)

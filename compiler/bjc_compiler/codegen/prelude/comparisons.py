"""The tests that a condition makes, and the values that variables take. Each passes an undecided operand on."""

import re
from collections.abc import Callable, Iterable
from fractions import Fraction
from itertools import chain, product
from operator import ge, gt, le, lt  # noqa: F401 (Generated code passes them to `compare`.)
from typing import Any

from bjc_compiler.codegen.prelude.supplied import USES_FRACTIONS
from bjc_compiler.codegen.prelude.truth import Undecided
from bjc_compiler.codegen.prelude.values import container, number, text, unusable


def given(value: Any, label: str) -> Any:
    return unusable(value, label) if value is None or isinstance(value, Undecided) else value


def as_number(value: Any, label: str) -> Any:
    amount = number(value)
    return unusable(value, label, "a number") if amount is None else amount


def as_truth(value: Any, label: str) -> Any:
    return value if isinstance(value, bool) else unusable(value, label, "true or false")


def as_text(value: Any, label: str) -> Any:
    return unusable(value, label) if value is None or isinstance(value, Undecided) else text(value)


def as_list(value: Any, label: str) -> Any:
    items = container(value)
    return items if isinstance(items, list) else unusable(value, label, "a list")


def as_collection(value: Any, label: str) -> Any:
    items = container(value)
    return items if isinstance(items, (dict, list)) else unusable(value, label, "a list or an object")


def exact(amount: Any) -> Any:
    """A float stands for the decimal that it is written as, so that 0.1 + 0.2 is 0.3."""
    if isinstance(amount, float):
        return int(amount) if amount.is_integer() and abs(amount) < 1e15 else Fraction(repr(amount))
    return amount


def compare(left: Any, holds: Callable[[Any, Any], Any], right: Any) -> Any:
    """Of two numbers."""
    if isinstance(left, Undecided):
        return left
    if USES_FRACTIONS and type(left) is not type(right):
        left, right = exact(left), exact(right)
    return right if isinstance(right, Undecided) else holds(left, right)


def one_of(value: object, *texts: str) -> Any:
    if type(value) is str:
        return value in texts
    return unusable(value) if isinstance(value, Undecided) else value is not None and text(value) in texts


def same(left: Any, right: Any) -> bool:
    """`=`, of two values that are decided. Null equals only null."""
    if type(left) is list and type(right) is list:
        return same_items(left, right)
    if left is None or right is None or (isinstance(left, str) and isinstance(right, str)):
        return bool(left == right)
    first, second = number(left), number(right)
    if first is not None and second is not None:
        if USES_FRACTIONS:
            first, second = exact(first), exact(second)
        return bool(first == second)
    first, second = container(left), container(right)
    if isinstance(first, list) and isinstance(second, list):
        return same_items(first, second)
    if isinstance(first, dict) and isinstance(second, dict):
        return same_fields(first, second)
    return text(left) == text(right)


def same_items(first: list[Any], second: list[Any]) -> bool:
    return len(first) == len(second) and all(map(same, first, second))


def same_fields(first: dict[str, Any], second: dict[str, Any]) -> bool:
    return first.keys() == second.keys() and all(same(item, second[key]) for key, item in first.items())


def equal(left: object, right: object) -> Any:
    if isinstance(left, Undecided):
        return unusable(left)
    return right if isinstance(right, Undecided) else same(left, right)


def among(value: object, collection: Any) -> Any:
    """`in`: among a list's items, or an object's keys."""
    if isinstance(value, Undecided):
        return unusable(value)
    if isinstance(collection, Undecided):
        return collection
    if isinstance(collection, dict) and isinstance(value, str):
        return value in collection
    return value is not None and any(same(value, item) for item in collection)


def contains(value: object, part: Any) -> Any:
    if isinstance(value, Undecided):
        return unusable(value)
    return part if isinstance(part, Undecided) else value is not None and part in text(value)


def matches(value: object, regex: re.Pattern[str]) -> Any:
    if type(value) is str:
        return regex.search(value) is not None
    if isinstance(value, Undecided):
        return unusable(value)
    return value is not None and regex.search(text(value)) is not None


def matches_if_short(value: object, regex: re.Pattern[str], longest: int, needs: re.Pattern[str]) -> Any:
    """For an expression that would stall on a long text. No text matches it in which `needs` is not found."""
    if value is None or isinstance(value, Undecided) or len(text(value)) <= longest:
        return matches(value, regex)
    return matches(value, needs) and Undecided(f"a text of {len(text(value)):,} characters is too long to search")


def texts_of(values: Iterable[object], required: str = "") -> Any:
    """The different texts among the values. If the field is `required`, a missing one leaves them undecided."""
    texts = {}
    for value in values:
        if type(value) is str:
            texts[value] = True
        elif isinstance(value, Undecided) or (value is None and required):
            return unusable(value, required)
        elif value is not None:
            texts[text(value)] = True
    return list(texts)


def or_missing(values: Any) -> list[Any]:
    return values if isinstance(values, list) else [values]


def common(first: Any, second: Any) -> Any:
    """The texts that a variable can take when one matcher binds it twice."""
    if first == [] or second == []:
        return []
    return first and second and sorted(set(first) & set(second))


def bind(matched: Any, variable: str, texts: Any) -> Any:
    """A matcher's keys, such as "order 88". `matched` is its other conditions, or the keys of its other variables."""
    if matched is False or matched == [] or texts == []:
        return []
    if isinstance(matched, Undecided):
        return matched
    if isinstance(texts, Undecided):
        return texts
    own = [f"{variable} {choice}" for choice in texts]
    return own if matched is True else list(map("\x1f".join, product(matched, own)))


def union(*bound: Any) -> Any:
    """The keys of several matchers. One that holds settles the pattern."""
    if keys := list(dict.fromkeys(chain(*filter(None, bound)))):
        return keys
    return next((doubt for doubt in bound if isinstance(doubt, Undecided)), [])

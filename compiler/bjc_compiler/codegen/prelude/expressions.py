"""Paths, indexes, arithmetic and loops in expressions."""

from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from operator import add, mul, sub  # noqa: F401 (Generated code passes them to `calculate`.)
from typing import Any

from bjc_compiler.codegen.prelude.comparisons import exact
from bjc_compiler.codegen.prelude.truth import Undecided, Unseen
from bjc_compiler.codegen.prelude.values import container, every, number, text, unusable

LEFT_OUT = object()  # An item that the `if` of a `for` passed over.


def flat(value: Any, *rest: str | None) -> Any:
    """`value.*.rest`, as one list."""
    return value if value is None or isinstance(value, Undecided) else every(value, None, *rest)


def index(value: Any, key: Any, label: str) -> Any:
    """`value[key]`, where `label` is the key as written."""
    for part in (key, value):
        if isinstance(part, Undecided) and not isinstance(part, Unseen):
            return part
    if key is None or isinstance(key, Unseen):
        return Unseen(unusable(key, label).why)
    value = container(value)
    if isinstance(value, list):
        place = number(key)
        in_range = place is not None and place % 1 == 0 and -len(value) <= place < len(value)
        return value[int(place)] if in_range else None
    return value.get(text(key)) if isinstance(value, (dict, Undecided)) else None


def simplest(amount: Any) -> Any:
    """A running product could grow without end, and stall the run."""
    if amount.numerator.bit_length() > 1000 or amount.denominator.bit_length() > 1000:
        return Undecided("a number has too many digits to work with")
    return amount.numerator if amount.denominator == 1 else amount


def calculate(left: Any, operation: Callable[[Any, Any], Any], right: Any) -> Any:
    if isinstance(left, Undecided):
        return left
    return right if isinstance(right, Undecided) else simplest(operation(exact(left), exact(right)))


def divide(left: Any, right: Any) -> Any:
    return Undecided("there is a division by zero") if right == 0 else calculate(left, Fraction, right)


def list_of(values: Iterable[Any]) -> Any:
    items = []
    for value in values:
        if isinstance(value, Undecided):
            return unusable(value)
        if value is not LEFT_OUT:
            items.append(value)
    return items


def object_of(fields: dict[str, Any]) -> Any:
    values = list_of(fields.values())
    return values if isinstance(values, Undecided) else fields


def within_size(value: Any) -> Any:
    """`remember $x = [$x, $x]` doubles with each event, and soon could never be compared or shown."""
    waiting, left = [value], 200_000
    while waiting and left > 0:
        part = waiting.pop()
        if isinstance(part, (list, dict)):
            waiting += part.values() if isinstance(part, dict) else part
            left -= len(part)
    return value if left > 0 else Undecided("a list or an object has grown too large")


def choose(condition: Any, then: Any, otherwise: Any = LEFT_OUT) -> Any:
    if isinstance(condition, Undecided):
        return condition
    return then if condition else otherwise


def items_of(collection: Any) -> Iterable[Any]:
    """What a `for` goes over, or nothing if it cannot take this value."""
    collection = container(collection)
    if isinstance(collection, dict):
        return collection.values()
    return collection if isinstance(collection, list) else ()


def unpacked(item: Any, width: int) -> list[Any]:
    """The values of the names in `for a, b in ...`."""
    parts = container(item)
    if isinstance(parts, list) and len(parts) == width:
        return parts
    return [unusable(item, "an item", f"a list of {width}")] * width


def each(collection: Any, body: Callable[[Any], Any]) -> Iterable[Any]:
    """The body's value for each item, worked out only as far as it is needed."""
    if isinstance(collection, Undecided):
        return (collection,)
    return map(body, collection.values() if isinstance(collection, dict) else collection)


class Budget:
    """Stops a loop that goes over another long value for each of its items, which could take days."""

    left = 2_000_000

    def charge(self, value: Any) -> Any:
        if isinstance(value, (list, str)):
            self.left -= len(value) if isinstance(value, list) else len(value) // 20
        return value

    def limit(self, values: Iterable[Any]) -> Iterator[Any]:
        for value in values:
            yield value
            self.left -= 1
            if self.left < 0:
                yield Undecided("its lists are too long to compare item by item")
                return

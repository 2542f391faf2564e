"""The facts that explain an expression, which `codegen/evidence.py` chooses."""

from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from typing import Any

from bjc_compiler.codegen.prelude.checks import cite
from bjc_compiler.codegen.prelude.events import Hit
from bjc_compiler.codegen.prelude.expressions import each
from bjc_compiler.codegen.prelude.supplied import USES_MEMORY
from bjc_compiler.codegen.prelude.truth import Undecided, Unseen
from bjc_compiler.codegen.prelude.values import number, shown, text

Fact = tuple[bool, str]  # Whether it is why the condition failed, and its words.


def fact(label: str, value: Any, truth: Any = True, words: str = "", wanted: Any = None, origin: str = "") -> Fact:
    if isinstance(value, Undecided):  # The message says why already, unless it was only tested with `exists`.
        return truth is False, f"{label} was never seen" if isinstance(value, Unseen) and truth is False else ""
    instead = f", {words} {shown(wanted)}" if truth is False and words else ""
    return truth is False, f"{label} is {shown(value)}{origin}{instead}"


def first_failing(collection: Any, truths: Iterable[Any], facts: Callable[[Any], list[Fact]]) -> list[Fact]:
    """Of the item that makes an `all` false."""
    judged = zip(each(collection, lambda item: item), truths, strict=False)
    return next((facts(item) for item, truth in judged if truth is False), [])


def spelt_time(value: Any) -> Any:
    amount = number(value)
    if amount is None or not 0 <= amount < 1e11:
        return value
    return datetime.fromtimestamp(float(amount), UTC).isoformat().removesuffix("+00:00").removesuffix("T00:00:00")


class Duration(str):
    """Words, which `shown` puts in no quotes."""


def spelt_duration(value: Any) -> Any:
    amount = number(value)
    if amount is None:
        return value
    units = (("days", 86_400), ("hours", 3_600), ("minutes", 60), ("seconds", 1))
    unit, size = next((unit for unit in units if abs(amount) >= 2 * unit[1]), units[-1])
    return Duration(f"{text(round(float(amount / size), 3))} {unit}")


def explained(hit: Hit, facts: list[Fact], memory: Any = None) -> Hit:
    """The hit, with why an expression `failed`, the other values `because` of which, and their `sources`."""
    failed = list(dict.fromkeys(words for is_why, words in facts if is_why))
    leading = "\n".join(failed)
    others = dict.fromkeys(words for _, words in facts if words not in leading)
    explanation: dict[str, Any] = {"failed": failed, "because": ", ".join(others)}
    if USES_MEMORY and memory is not None:
        explanation["sources"] = [cite(source, f"gave {place}", "memory") for place, source in memory.sources().items()]
    return hit | explanation

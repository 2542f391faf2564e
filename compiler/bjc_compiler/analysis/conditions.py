"""Reasoning about conditions. `possible` errs only towards True and `implies` only towards False, so both prove."""

import operator
import re
from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import pairwise

from bjc_base.regex_safety import bounded
from bjc_compiler.codegen.prelude import comparisons
from bjc_compiler.codegen.prelude.values import number
from bjc_grammar import ir

_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def negation(condition: ir.Condition) -> ir.Condition:
    if isinstance(condition, ir.Holds):
        return ir.Holds(expression=ir.Not(operand=condition.expression))
    return condition.model_copy(update={"negated": not condition.negated})


def is_ordering(condition: ir.Node) -> bool:
    """Whether it is undecided on a value that is not numeric."""
    return isinstance(condition, ir.Compare) and condition.operator in _ORDERINGS


def needs_a_value(condition: ir.Node) -> bool:
    """Whether it is undecided on a missing value."""
    return isinstance(condition, ir.Compare) and condition.operator != "="


def literals(condition: ir.Node) -> tuple[ir.Value, ...]:
    if isinstance(condition, ir.Compare):
        return (condition.value,)
    return condition.values if isinstance(condition, ir.OneOf) else ()


def pinned(conditions: Iterable[ir.FieldCondition]) -> tuple[ir.Value, ...] | None:
    """The fewest literals of which the value must be one, if some condition says so."""
    return min((literals(condition) for condition in conditions if _pins(condition)), key=len, default=None)


def _pins(condition: ir.FieldCondition) -> bool:
    equality = isinstance(condition, ir.OneOf) or (isinstance(condition, ir.Compare) and condition.operator == "=")
    return equality and not condition.negated and not any(map(_has_other_spellings, literals(condition)))


def _has_other_spellings(literal: ir.Value) -> bool:
    """The string "2.0" may equal the number 2, and "[ 1 ]" the list [1], though their texts differ."""
    return isinstance(literal, str) and (number(literal) is not None or literal.lstrip().startswith(("[", "{")))


def holds(condition: ir.FieldCondition, value: object) -> bool:
    """Whether it is true of one value, where None is a missing one. Undecided is not true."""
    return _test(condition, value) is (not condition.negated)


def _test(condition: ir.FieldCondition, value: object) -> object:
    """The condition without its `not`, by the functions that generated modules call: true, false or undecided."""
    match condition:
        case ir.Compare(operator="="):
            return comparisons.same(value, condition.value)
        case ir.Compare(operator="!="):
            return None if value is None else not comparisons.same(value, condition.value)
        case ir.Compare():
            amount = number(value)
            return (
                None if amount is None else comparisons.compare(amount, _ORDERINGS[condition.operator], condition.value)
            )
        case ir.OneOf():
            return comparisons.among(value, condition.values)
        case ir.Contains():
            return comparisons.contains(value, condition.text)
        case ir.Matches():
            regex, longest, needs = bounded(condition.regex, condition.ignore_case)
            flags = re.IGNORECASE if condition.ignore_case else 0
            if longest is None:
                return comparisons.matches(value, re.compile(regex, flags))
            return comparisons.matches_if_short(value, re.compile(regex, flags), longest, re.compile(needs, flags))
    return value is not None


def is_number(literal: ir.Value) -> bool:
    return not isinstance(literal, bool | str)


def last_key(field: ir.Field) -> str:
    """The name that its values go by: `tokens` for `user.tokens.*`."""
    return next((key for key in reversed(field.path) if key), "")


def by_field(conditions: Iterable[ir.Node]) -> dict[ir.Field, list[ir.FieldCondition]]:
    groups: dict[ir.Field, list[ir.FieldCondition]] = {}
    for condition in conditions:
        if isinstance(condition, ir.FieldCondition):
            groups.setdefault(condition.field, []).append(condition)
    return groups


def about_one_value(field: ir.Field, conditions: list[ir.FieldCondition]) -> list[list[ir.FieldCondition]]:
    """Groups that one value must meet. Under `*`, each condition may have its own value, but `not` is about all."""
    if not field.many:
        return [conditions]
    negated = [condition for condition in conditions if condition.negated]
    return [[condition, *negated] for condition in conditions if not condition.negated]


def possible(conditions: Iterable[ir.Node]) -> bool:
    """False only if no event makes all of them true."""
    groups = by_field(conditions).items()
    return all(_value_possible(group) for field, same in groups for group in about_one_value(field, same))


def implies(given: Sequence[ir.Condition], condition: ir.Condition) -> bool:
    """True only if the condition is true of every event that makes all the given ones true."""
    if condition in given:
        return not ir.asks(condition)  # A model may answer the same question in two ways.
    if not isinstance(condition, ir.FieldCondition) or isinstance(condition, ir.Bind):
        return False
    same = by_field(given).get(condition.field, [])
    if needs_a_value(condition) and not _surely_decided(condition, same):
        return False
    return not possible([*(other for other in given if other in same), negation(condition)])


def points_around(limits: Iterable[ir.Value]) -> list[Fraction]:
    """A number from each stretch that the limits cut the number line into, the limits themselves included."""
    amounts = (amount for amount in map(number, limits) if amount is not None)
    cuts = sorted({Fraction(comparisons.exact(amount)) for amount in amounts}) or [Fraction(1)]
    return [*cuts, cuts[-1] + 1, cuts[0] - 1, *((low + high) / 2 for low, high in pairwise(cuts))]


def _surely_decided(condition: ir.FieldCondition, given: Sequence[ir.FieldCondition]) -> bool:
    """Whether the given conditions leave the field only values that this one can judge."""
    if condition.field.many:
        return False
    if not is_ordering(condition):
        return not all(holds(other, None) for other in given)
    values = pinned(given)
    return any(map(is_ordering, given)) or (values is not None and None not in map(number, values))


def _value_possible(conditions: Sequence[ir.FieldCondition]) -> bool:
    """Whether one value can meet them all. Where few values need be tried, it tries them.

    For `n > 2, n < 3, n != 2.5` those are the limits and a number between each two, and 2.25 does. For
    `env in ["a", "b"], env != "a"` they are the literals. Otherwise only a plain clash with a `not` rules it out.
    """
    if _meets_all(None, conditions):
        return True
    # Many texts have one numeric value ("3", "3.0"), so a number settles only the conditions that read values.
    by_value = list(filter(_reads_value, conditions))
    if (values := pinned(conditions)) is not None:
        return any(_meets_all(value, by_value if is_number(value) else conditions) for value in values)
    if any(map(is_ordering, conditions)):
        points = points_around(literal for condition in by_value for literal in literals(condition))
        return any(_meets_all(point, by_value) for point in points)
    wanted = [condition for condition in conditions if not condition.negated]
    return not any(_rules_out(other, wanted) for other in conditions if other.negated)


def _meets_all(value: object, conditions: Sequence[ir.FieldCondition]) -> bool:
    return all(holds(condition, value) for condition in conditions)


def _reads_value(condition: ir.FieldCondition) -> bool:
    values = literals(condition)
    return isinstance(condition, ir.Exists) or (bool(values) and all(map(is_number, values)))


def _rules_out(negated: ir.FieldCondition, wanted: Sequence[ir.FieldCondition]) -> bool:
    if isinstance(negated, ir.Contains):
        return any(isinstance(other, ir.Contains) and negated.text in other.text for other in wanted)
    return isinstance(negated, ir.Exists) or negated.model_copy(update={"negated": False}) in wanted

"""Reasoning about conditions. `possible` errs only towards True and `implies` only towards False, so both prove."""

import operator
import re
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from itertools import pairwise

from bjc_compiler.codegen.prelude.values import number, text
from bjc_grammar import ir

_ORDERINGS: dict[str, Callable[[float | Fraction, float | Fraction], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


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
    return min((literals(condition) for condition in conditions if pins(condition)), key=len, default=None)


def pins(condition: ir.FieldCondition) -> bool:
    equality = isinstance(condition, ir.OneOf) or (isinstance(condition, ir.Compare) and condition.operator == "=")
    return equality and not condition.negated and not any(map(_has_other_spellings, literals(condition)))


def _has_other_spellings(literal: ir.Value) -> bool:
    """The string "2.0" may equal the number 2, and "[ 1 ]" the list [1], though their texts differ."""
    return isinstance(literal, str) and (number(literal) is not None or literal.lstrip().startswith(("[", "{")))


def holds(condition: ir.FieldCondition, value: object) -> bool:
    """Whether it is true of one value, where None is a missing one. Undecided is not true."""
    amount = value if isinstance(value, Fraction) else number(value)

    def equals(literal: ir.Value) -> bool:
        return amount == literal if is_number(literal) else text(value) == text(literal)

    match condition:
        case ir.Compare(operator=sign, value=limit) if sign in _ORDERINGS:
            if amount is None or (bound := number(limit)) is None:
                return False
            found = _ORDERINGS[sign](amount, bound)
        case ir.Compare(operator="!=") if value is None:
            return False
        case _ if value is None:
            found = False
        case ir.Compare():
            found = equals(condition.value) == (condition.operator == "=")
        case ir.OneOf():
            found = any(map(equals, condition.values))
        case ir.Contains():
            found = condition.text in text(value)
        case ir.Matches():
            found = re.search(condition.regex, text(value), re.IGNORECASE if condition.ignore_case else 0) is not None
        case _:
            found = True
    return found != condition.negated


def is_number(literal: ir.Value) -> bool:
    return not isinstance(literal, bool | str)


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
    cuts = sorted({Fraction(amount) for limit in limits if (amount := number(limit)) is not None}) or [Fraction(1)]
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

"""Conditions and expressions as text, with only the parentheses that they need."""

from collections.abc import Sequence
from enum import IntEnum
from typing import assert_never

from bjc_grammar import ir
from bjc_grammar.layout import Text, flat, row, stack
from bjc_grammar.spelling import write_keys, write_path, write_regex, write_value


class Tightness(IntEnum):
    """How tightly an expression holds together, as in judge.lark."""

    IF = 0
    OR = 1
    AND = 2
    NOT = 3
    TEST = 4
    TERMS = 5
    FACTORS = 6
    LITERAL = 7
    PLACE = 8


def tightness(expression: ir.Expression) -> Tightness:
    match expression:
        case ir.If():
            return Tightness.IF
        case ir.Logic():
            return Tightness.OR if expression.operator == "or" else Tightness.AND
        case ir.Not():
            return Tightness.NOT
        case ir.Comparison() | ir.Search() | ir.Present():
            return Tightness.TEST
        case ir.Arithmetic():
            return Tightness.TERMS if expression.operator in "+-" else Tightness.FACTORS
        case ir.Scalar() | ir.Duration():
            return Tightness.LITERAL
    return Tightness.PLACE


def print_field(field: ir.Field) -> str:
    return ("@" if field.own else "") + write_path(field.path)


def print_amount(amount: ir.Within | ir.Duration) -> str:
    return f"{write_value(amount.amount)} {amount.unit.removesuffix('s') if amount.amount == 1 else amount.unit}"


def conditions_text(conditions: Sequence[ir.Condition]) -> Text:
    """In parentheses. Simple conditions on their own stay on one line."""
    text = row("(", stack([_condition_text(condition) for condition in conditions], ","), ")")
    return text if any(isinstance(condition, ir.Holds) for condition in conditions) else flat(text)


def _condition_text(condition: ir.Condition) -> Text:
    if isinstance(condition, ir.Holds):
        return expression_text(condition.expression)
    negation = "not " if condition.negated else ""
    match condition:
        case ir.AskEvent():
            return f"{negation}ask {write_value(condition.question)}"
        case ir.Like():
            return negation + write_value(condition.text)
        case ir.Compare():
            test = f"{condition.operator} {write_value(condition.value)}"
        case ir.OneOf():
            test = f"in [{', '.join(map(write_value, condition.values))}]"
        case ir.Contains():
            test = f"contains {write_value(condition.text)}"
        case ir.Matches():
            test = _matches(condition)
        case ir.Exists():
            test = "exists"
        case ir.Bind():
            test = f"= ${condition.variable}"
        case _:
            assert_never(condition)
    return f"{negation}{print_field(condition.field)} {test}"


def _matches(test: ir.Matches | ir.Search) -> str:
    return f"matches /{write_regex(test.regex)}/{'i' if test.ignore_case else ''}"


def expression_text(expression: ir.Expression, at_least: int = Tightness.IF) -> Text:
    """In parentheses, if it is looser than its place takes."""
    if isinstance(expression, ir.Reference):
        return _reference_text(expression)
    text = _operation_text(expression) if isinstance(expression, ir.Operation) else _construction_text(expression)
    return text if tightness(expression) >= at_least else row("(", text, ")")


def _operation_text(expression: ir.Operation) -> Text:
    own = tightness(expression)
    match expression:
        case ir.If():
            # An inner `if` goes in parentheses, or it would take the `else`.
            lines = [
                row("if ", expression_text(expression.condition, Tightness.OR)),
                row("then ", expression_text(expression.then, Tightness.OR)),
            ]
            if expression.otherwise:
                lines.append(row("else ", expression_text(expression.otherwise)))
            return stack(lines)
        case ir.Logic():
            first, *rest = (expression_text(operand, own + 1) for operand in expression.operands)
            return stack([first, *(row(f"{expression.operator} ", operand) for operand in rest)])
        case ir.Not(operand=ir.Present(operand=ir.Field(many=True))):
            # Without the parentheses it would be a simple condition, which means something else.
            return row("not (", expression_text(expression.operand), ")")
        case ir.Not():
            return row("not ", expression_text(expression.operand, own))
        case ir.Comparison() | ir.Arithmetic():
            left = expression_text(expression.left, max(own, Tightness.TERMS))
            return stack([left, row(f"{expression.operator} ", expression_text(expression.right, own + 1))], fill=True)
        case ir.Search():
            return row(expression_text(expression.operand, own + 1), " ", _matches(expression))
        case ir.Present():
            return row(expression_text(expression.operand, own + 1), " exists")
    assert_never(expression)


def _reference_text(expression: ir.Reference) -> Text:
    match expression:
        case ir.Field():
            return print_field(expression)
        case ir.Local():
            return write_path((expression.name,))
        case ir.ConstantRef() | ir.MemoryValues():
            return f"${expression.name}"
        case ir.Lookup():
            return row(f"${expression.name}", keys_text(expression.keys))
        case ir.Path(base=ir.Local(name=name)):
            return write_path((name, *expression.path))
        case ir.Path():
            return row(expression_text(expression.base, Tightness.PLACE), ".", write_keys(expression.path))
        case ir.Index():
            return row(expression_text(expression.base, Tightness.PLACE), keys_text([expression.index]))
    assert_never(expression)


def _construction_text(expression: ir.Construction) -> Text:
    match expression:
        case ir.Scalar():
            return write_value(expression.value)
        case ir.Duration():
            return print_amount(expression)
        case ir.Question():
            return f"ask {write_value(expression.question)}"
        case ir.ListOf():
            return row("[", _listed(expression.items), "]")
        case ir.ObjectOf():
            pairs = zip(expression.keys, expression.values, strict=True)
            entries = [row(write_value(key), ": ", expression_text(value)) for key, value in pairs]
            return row("{", stack(entries, ","), "}")
        case ir.Comprehension() | ir.Aggregate():
            inside = stack([expression_text(expression.item), loop_text(expression.loop)])
            if isinstance(expression, ir.Comprehension):
                return row("[", inside, "]")
            return row(f"{expression.function}(", inside, ")")
        case ir.Call():
            return row(f"{expression.function}(", _listed(expression.arguments), ")")
    assert_never(expression)


def _listed(items: Sequence[ir.Expression]) -> Text:
    are_short = all(isinstance(item, ir.Scalar | ir.Field) for item in items)
    return stack([expression_text(item) for item in items], ",", fill=are_short)


def keys_text(keys: Sequence[ir.Expression]) -> str:
    return f"[{flat(_listed(keys))}]" if keys else ""


def loop_text(loop: ir.Loop) -> Text:
    names = ", ".join(write_path((name,)) for name in loop.names)
    lines = [row(f"for {names} in ", expression_text(loop.over, Tightness.OR))]
    if loop.where:
        lines.append(row("if ", expression_text(loop.where, Tightness.OR)))
    return stack(lines)

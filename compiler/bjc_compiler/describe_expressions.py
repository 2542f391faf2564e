"""Conditions and expressions in plain English."""

import json
from collections.abc import Sequence
from typing import assert_never

from bjc_grammar import ir
from bjc_grammar.functions import FUNCTIONS
from bjc_grammar.print_expressions import Tightness, print_amount, print_field, tightness
from bjc_grammar.printer import print_expression
from bjc_grammar.spelling import write_keys

_VERBS = {
    "=": ("is", "is not"),
    "!=": ("is other than", "is not other than"),
    "<": ("is under", "is not under"),
    "<=": ("is at most", "is not at most"),
    ">": ("is over", "is not over"),
    ">=": ("is at least", "is not at least"),
    "in": ("is among", "is not among"),
    "contains": ("contains", "does not contain"),
    "matches": ("matches", "does not match"),
}
"""What each test says, and what it says after `not`."""
_OWN_FIELDS = {
    "@content": "the text",
    "@action": "the action",
    "@actor": "the actor",
    "@kind": "the kind",
    "@step": "the step",
    "@time": "the time",
    "@value": "the event's value",
}
_PLACES = {0: "first", 1: "second", 2: "third", -1: "last"}


def _literal(value: ir.Value) -> str:
    return json.dumps(value, ensure_ascii=False)


def describe_conditions(conditions: Sequence[ir.Condition], *, every_value: bool = False) -> str:
    """`every_value` is for `has`, where each value on a `*` path must meet its condition."""
    at_least = Tightness.AND if len(conditions) > 1 else Tightness.IF
    return " and ".join(_condition(condition, at_least, every_value) for condition in conditions)


def _condition(condition: ir.Condition, at_least: Tightness, every_value: bool) -> str:
    match condition:
        case ir.Holds():
            return describe_expression(condition.expression, at_least)
        case ir.AskEvent():
            return _answer(condition.question, condition.negated)
        case ir.Like():
            return f"it {'is not' if condition.negated else 'is'} like {_literal(condition.text)}"
    field = _field(condition.field)
    if not condition.field.many:
        return f"{field} {_predicate(condition, condition.negated)}"
    quantifier = "every" if every_value else "some"
    return f"{'no' if condition.negated else quantifier} {field} {_predicate(condition, False)}"


def _predicate(condition: ir.Compare | ir.OneOf | ir.Contains | ir.Matches | ir.Exists | ir.Bind, negated: bool) -> str:
    match condition:
        case ir.Compare():
            return f"{_VERBS[condition.operator][negated]} {_literal(condition.value)}"
        case ir.OneOf():
            return f"{_VERBS['='][negated]} {' or '.join(map(_literal, condition.values))}"
        case ir.Contains():
            return f"{_VERBS['contains'][negated]} {_literal(condition.text)}"
        case ir.Matches():
            return _matches(condition, negated)
        case ir.Exists():
            return f"{_VERBS['='][negated]} given"
        case ir.Bind():
            return f"is that {condition.variable}"
    assert_never(condition)


def _field(field: ir.Field) -> str:
    return _OWN_FIELDS.get(print_field(field), print_field(field))


def _matches(test: ir.Matches | ir.Search, negated: bool) -> str:
    return f"{_VERBS['matches'][negated]} /{test.regex}/{'i' * test.ignore_case}"


def _answer(question: str, negated: bool) -> str:
    answer = "no" if negated else "yes"
    return f'a model answers {answer} to "{question}"'


def describe_expression(expression: ir.Expression, at_least: int = Tightness.IF) -> str:
    """In parentheses wherever English would leave it unclear how far it reaches."""
    if isinstance(expression, ir.Reference):
        return _reference(expression)
    words = _operation(expression) if isinstance(expression, ir.Operation) else _construction(expression)
    # "for every n in L, ..." runs on to the end of the sentence, as `if` does.
    own = Tightness.IF if isinstance(expression, ir.Aggregate) else tightness(expression)
    return words if own >= at_least else f"({words})"


def _operand(expression: ir.Expression) -> str:
    return describe_expression(expression, Tightness.TERMS)


def _operation(expression: ir.Operation) -> str:
    match expression:
        case ir.If():
            condition = describe_expression(expression.condition, Tightness.OR)
            then = describe_expression(expression.then, Tightness.OR)
            if expression.otherwise is None:
                return f"if {condition}, then {then}"
            return f"{then} if {condition}, and otherwise {describe_expression(expression.otherwise)}"
        case ir.Logic():
            parts = (describe_expression(operand, Tightness.NOT) for operand in expression.operands)
            return f" {expression.operator} ".join(parts)
        case ir.Not(operand=ir.Comparison() | ir.Search() | ir.Present() as test):
            return _test(test, negated=True)
        case ir.Not(operand=ir.Question(question=question)):
            return _answer(question, negated=True)
        case ir.Not():
            return f"it is not so that {describe_expression(expression.operand, Tightness.TEST)}"
        case ir.Comparison() | ir.Search() | ir.Present():
            return _test(expression, negated=False)
        case ir.Arithmetic():
            left = describe_expression(expression.left, tightness(expression))
            right = describe_expression(expression.right, tightness(expression) + 1)
            return f"{left} {expression.operator.replace('*', '×')} {right}"
    assert_never(expression)


def _test(test: ir.Comparison | ir.Search | ir.Present, negated: bool) -> str:
    if isinstance(test, ir.Comparison):
        return f"{_operand(test.left)} {_VERBS[test.operator][negated]} {_operand(test.right)}"
    if isinstance(test, ir.Search):
        return f"{_operand(test.operand)} {_matches(test, negated)}"
    if isinstance(test.operand, ir.Lookup):
        return f"${test.operand.name} has {'no' if negated else 'a'} value{describe_keys(test.operand.keys)}"
    return f"{_operand(test.operand)} {_VERBS['='][negated]} known"


def describe_keys(keys: Sequence[ir.Expression]) -> str:
    return f" for {_joined([_term(key) for key in keys])}" if keys else ""


def _term(expression: ir.Expression) -> str:
    """In parentheses, unless it is one name, value or call."""
    return describe_expression(expression, Tightness.LITERAL)


def _joined(phrases: Sequence[str]) -> str:
    *others, last = phrases
    return f"{', '.join(others)} and {last}" if others else last


def _reference(expression: ir.Reference) -> str:
    match expression:
        case ir.Field():
            return _field(expression)
        case ir.Local() | ir.ConstantRef() | ir.Path(base=ir.Local() | ir.ConstantRef()):
            return print_expression(expression)
        case ir.Lookup():
            return f"the latest ${expression.name}{describe_keys(expression.keys)}"
        case ir.MemoryValues():
            return f"${expression.name}"
        case ir.Path():
            return f"the {write_keys(expression.path)} of {_term(expression.base)}"
        case ir.Index(index=ir.Scalar(value=int(place))) if place in _PLACES:
            return f"the {_PLACES[place]} item of {_term(expression.base)}"
        case ir.Index(base=ir.Index()) | ir.Index(index=ir.Index() | ir.Lookup() | ir.Path(base=ir.Lookup())):
            return print_expression(expression)  # "The entry of the entry of ... for ... for ..." is harder than code.
        case ir.Index():
            return f"the entry of {_term(expression.base)} for {_term(expression.index)}"
    assert_never(expression)


def _construction(expression: ir.Construction) -> str:
    match expression:
        case ir.Scalar():
            return _literal(expression.value)
        case ir.Duration():
            return print_amount(expression)
        case ir.Question():
            return _answer(expression.question, negated=False)
        case ir.ListOf():
            return f"[{', '.join(map(describe_expression, expression.items))}]"
        case ir.ObjectOf():
            return print_expression(expression)
        case ir.Comprehension():
            return f"[{describe_expression(expression.item)}, for each {describe_loop(expression.loop)}]"
        case ir.Aggregate():
            item, loop = describe_expression(expression.item), describe_loop(expression.loop)
            return FUNCTIONS[expression.function].english_loop.format(item, loop=loop)
        case ir.Call():
            each = [_term(argument) for argument in expression.arguments]
            return FUNCTIONS[expression.function].english.format(*each, all=_joined(each))
    assert_never(expression)


def describe_loop(loop: ir.Loop) -> str:
    where = f" (where {describe_expression(loop.where)})" if loop.where else ""
    return f"{' and '.join(loop.names)} in {_term(loop.over)}{where}"

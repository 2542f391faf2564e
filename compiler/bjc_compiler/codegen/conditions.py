"""Conditions as Python expressions over `event`, `fields` and `hit`."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from bjc_compiler.codegen.python_text import literal
from bjc_grammar import ir
from bjc_grammar.printer import print_field

_ORDERINGS = {"<": "UNDER", "<=": "AT_MOST", ">": "OVER", ">=": "AT_LEAST"}
_OWN_FIELDS = {"kind": "kind(event)", "step": "hit.step"}
_NOT_TEXT = ("hit.step", "event.error")


class Expression(NamedTuple):
    code: str
    doubtful: bool = False
    """It may give a `Doubt`, and not only a bool."""


ALWAYS = Expression("True")


def read_field(field: ir.Field) -> str:
    """The field's value or None; for a path with `*`, the list of its values."""
    root, path = "fields", field.path
    if field.own:
        root, path = _OWN_FIELDS.get(str(path[0]), f"event.{path[0]}"), path[1:]
    keys = ", ".join(map(literal, path))
    if field.many:
        return f"every({root}, {keys})"
    if root == "fields" and len(path) == 1:
        return f"fields.get({keys})"
    return f"at({root}, {keys})" if path else root


def read_texts(field: ir.Field) -> str:
    return f"{'texts_of' if field.many else 'text_of'}({read_field(field)})"


def read_amounts(field: ir.Field) -> str:
    values = read_field(field) if field.many else f"[{read_field(field)}]"
    return f"amounts({values}, {literal(print_field(field))})"


def bind_keys(truth: str, binds: Sequence[ir.Bind], anchor: bool) -> Expression:
    """The keys that a matcher binds, with its variables in alphabetical order."""
    choices: dict[str, str] = {}
    doubtful = False
    for bind in sorted(binds, key=lambda bind: bind.variable):
        choice = read_texts(bind.field)
        if anchor and not bind.field.many:
            choice, doubtful = f"required_text({read_field(bind.field)}, {literal(print_field(bind.field))})", True
        choices[bind.variable] = f"common({choices[bind.variable]}, {choice})" if bind.variable in choices else choice
    return Expression(f"bind({truth}, {', '.join(choices.values())})", doubtful)


def _only_a_string_reads_as(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return not text.startswith(("[", "{"))
    return False


def _equality(value: str, wanted: Sequence[ir.Value], function: str, inline: bool) -> str:
    texts = tuple(json.dumps(v) if isinstance(v, bool) else v for v in wanted if isinstance(v, bool | str))
    numbers = tuple(v for v in wanted if not isinstance(v, bool | str))
    if inline and not numbers and value not in _NOT_TEXT and all(map(_only_a_string_reads_as, texts)):
        return f"{value} == {literal(texts[0])}" if len(texts) == 1 else f"{value} in {literal(texts)}"
    return f"{function}({value}, {literal(texts)}, {literal(numbers)})"


def _negated(expression: Expression, negated: bool) -> Expression:
    if not negated:
        return expression
    return expression._replace(code=f"negate({expression.code})" if expression.doubtful else f"not {expression.code}")


class ConditionWriter:
    """Writes conditions, and collects the regular expressions that they name."""

    def __init__(self) -> None:
        self.regexes: dict[tuple[str, bool], str] = {}

    def conjunction(
        self, conditions: Sequence[ir.Condition], first: Sequence[str] = (), *, has: bool = False
    ) -> Expression:
        """The tests in `first` and then the conditions, bindings and questions aside."""
        parts = [self._condition(c, has) for c in conditions if not isinstance(c, ir.Bind | ir.AskEvent)]
        tests = [*first, *(part.code for part in parts if not part.doubtful)]
        if doubtful := [part.code for part in parts if part.doubtful]:
            tests.append(doubtful[0] if len(doubtful) == 1 else f"all_of(({', '.join(doubtful)}))")
        return Expression(" and ".join(dict.fromkeys(tests)), bool(doubtful)) if tests else ALWAYS

    def _condition(self, condition: ir.FieldCondition, has: bool) -> Expression:
        if not condition.field.many:
            return _negated(self._test(condition, read_field(condition.field)), condition.negated)
        test = _negated(self._test(condition, "value"), condition.negated and has)
        quantifier = ("all" if has else "any") + ("_of" if test.doubtful else "")
        code = f"{quantifier}({test.code} for value in {read_field(condition.field)})"
        return _negated(test._replace(code=code), condition.negated and not has)

    def _test(self, condition: ir.FieldCondition, value: str) -> Expression:
        inline = not condition.negated  # A call reads better than an operator after `not`.
        match condition:
            case ir.Compare(operator="="):
                return Expression(_equality(value, [condition.value], "among", inline))
            case ir.Compare(operator="!="):
                return Expression(_equality(value, [condition.value], "differs", False))
            case ir.Compare():
                arguments = [value, _ORDERINGS[condition.operator], literal(condition.value)]
                return Expression(f"compare({', '.join(arguments)}, {literal(print_field(condition.field))})", True)
            case ir.OneOf():
                return Expression(_equality(value, condition.values, "among", inline))
            case ir.Contains() if value == "event.content" and inline:
                return Expression(f"{literal(condition.text)} in {value}")
            case ir.Contains():
                return Expression(f"contains({value}, {literal(condition.text)})")
            case ir.Matches():
                name = self.regexes.setdefault(
                    (condition.regex, condition.ignore_case), f"REGEX_{len(self.regexes) + 1}"
                )
                return Expression(f"matches({value}, {name})")
        return Expression(f"exists({value})")

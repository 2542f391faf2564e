"""Patterns and checks in plain English."""

import json
from collections.abc import Sequence
from typing import assert_never

from bjc_grammar import ir
from bjc_grammar.printer import print_field

_COMPARISONS = {"=": "", "!=": "other than ", "<": "under ", "<=": "at most ", ">": "over ", ">=": "at least "}
_OWN_FIELDS = {"content": "the text", "action": "the action", "actor": "the actor", "step": "the step"}


def _value(value: ir.Value) -> str:
    return json.dumps(value, ensure_ascii=False)


def _field(field: ir.Field) -> str:
    return _OWN_FIELDS.get(str(field.path[0]), print_field(field)) if field.own else print_field(field)


def _predicate(condition: ir.Condition) -> str:
    verb = "is not" if condition.negated else "is"
    match condition:
        case ir.Compare():
            return f"{verb} {_COMPARISONS[condition.operator]}{_value(condition.value)}"
        case ir.OneOf():
            return f"{verb} {' or '.join(map(_value, condition.values))}"
        case ir.Contains():
            return f"{'does not contain' if condition.negated else 'contains'} {_value(condition.text)}"
        case ir.Matches():
            regex = f"/{condition.regex}/{'i' * condition.ignore_case}"
            return f"{'does not match' if condition.negated else 'matches'} {regex}"
        case ir.Exists():
            return f"{verb} given"
        case ir.Bind():
            return f"is that {condition.variable}"
        case ir.AskEvent():
            return f"answers {'no' if condition.negated else 'yes'} to {_value(condition.question)}"


def describe_conditions(conditions: Sequence[ir.Condition]) -> str:
    return " and ".join(
        f"{'a model' if isinstance(condition, ir.AskEvent) else _field(condition.field)} {_predicate(condition)}"
        for condition in conditions
    )


def describe_pattern(pattern: ir.Pattern, *, bindings: bool = True) -> str:
    """A noun phrase with no article. Matchers with the same conditions share them."""
    names_by_conditions: dict[str, list[str]] = {}
    for matcher in pattern.matchers:
        name = "event" if matcher.wildcard and matcher.name == "*" else matcher.name
        conditions = [condition for condition in matcher.conditions if bindings or not isinstance(condition, ir.Bind)]
        names = names_by_conditions.setdefault(describe_conditions(conditions), [])
        names.append(f"{matcher.actor} {name}" if matcher.actor else name)
    return ", or ".join(
        " or ".join(names) + (conditions and f" (where {conditions})")
        for conditions, names in names_by_conditions.items()
    )


def describe_within(within: ir.Within | None) -> str:
    if within is None:
        return ""
    return f" within {within.amount} {within.unit.removesuffix('s' if within.amount == 1 else '')}"


def describe_measure(form: ir.Count | ir.Sum, *, bindings: bool = True) -> str:
    pattern = describe_pattern(form.pattern, bindings=bindings)
    if isinstance(form, ir.Sum):
        return f"the total {print_field(form.field)} of {pattern}"
    if form.distinct is not None:
        return f"the number of different {print_field(form.distinct)} values in {pattern}"
    return f"the count of {pattern}"


def _optional(words: str, pattern: ir.Pattern | None) -> str:
    return f" {words} {describe_pattern(pattern)}" if pattern else ""


def _scope(form: ir.Scoped) -> str:
    if form.after and form.before:
        return _optional("between each", form.after) + _optional("and the next", form.before)
    return _optional("after the first", form.after) + _optional("before the first", form.before)


def _demand(form: ir.Form) -> str:
    match form:
        case ir.Preceded():
            limits = describe_within(form.within) + _optional("since the last", form.since)
            return f"each {describe_pattern(form.each)} needs an earlier {describe_pattern(form.by)}{limits}"
        case ir.Followed():
            limits = describe_within(form.within) + _optional("before the next", form.before)
            return f"each {describe_pattern(form.each)} needs a later {describe_pattern(form.by)}{limits}"
        case ir.Has():
            return f"in each {describe_pattern(form.each)}, {describe_conditions(form.conditions)}"
        case ir.Require():
            return f"there must be at least one {describe_pattern(form.pattern)}{_scope(form)}"
        case ir.Never():
            return f"there must be no {describe_pattern(form.pattern)}{_scope(form)}"
        case ir.Count() | ir.Sum():
            low = form.low if isinstance(form, ir.Count) else None
            bound = f"at least {low}" if form.high is None else f"at most {form.high}"
            if low is not None and form.high is not None:
                bound = f"exactly {low}" if low == form.high else f"from {low} to {form.high}"
            return f"{describe_measure(form)}{_scope(form)} must be {bound}"
        case ir.Ask():
            return f"a model must answer yes to {_value(form.question)}"
    assert_never(form)


def variable_words(form: ir.Node) -> dict[str, str]:
    """What to call each variable, in alphabetical order. One of a single letter goes by its first field's name."""
    words: dict[str, str] = {}
    for bind in sorted(form.find(ir.Bind), key=lambda bind: bind.variable):
        key = bind.field.path[-1]
        renamed = key if key and len(bind.variable) == 1 and key not in words.values() else bind.variable
        words.setdefault(bind.variable, renamed)
    return words


def describe_form(form: ir.Form) -> str:
    words = variable_words(form)
    form = form.rewrite(ir.Bind, lambda bind: bind.model_copy(update={"variable": words[bind.variable]}))
    variables = " and ".join(words.values())
    sentence = f"for each {variables}: {_demand(form)}" if variables else _demand(form)
    return f"{sentence[0].upper()}{sentence[1:]}."


def describe_trigger(trigger: ir.Trigger) -> str:
    if isinstance(trigger.on, ir.Ask):
        return trigger.description or trigger.on.question
    return trigger.description or f"The run has at least one {describe_pattern(trigger.on)}."

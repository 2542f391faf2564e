"""Patterns, checks and definitions in plain English. A `let` name that is not inlined is kept."""

from typing import assert_never

from bjc_compiler.describe_expressions import describe_conditions, describe_expression, describe_keys, describe_loop
from bjc_grammar import ir
from bjc_grammar.print_expressions import Tightness, print_amount, print_field

_NOUNS = {"*": "event", "@run": "command", "@read": "file read", "@write": "file write", "@delete": "deletion"}


def _matcher_name(matcher: ir.Matcher, like: ir.Like | None) -> str:
    noun = matcher.name if matcher.quoted else _NOUNS.get(matcher.name, matcher.name)
    if like:
        noun += f' "{like.text}"' if matcher.act == "run" else f' of "{like.text}"'
    return " ".join(filter(None, (matcher.outcome, matcher.actor, noun)))


def describe_pattern(pattern: ir.Pattern, *, bindings: bool = True) -> str:
    """A noun phrase with no article. Matchers with the same conditions share them."""
    names_by_conditions: dict[str, list[str]] = {}
    for matcher in pattern.matchers:
        conditions = [condition for condition in matcher.conditions if bindings or not isinstance(condition, ir.Bind)]
        # An act's command or glob reads best as a part of its name.
        like = next((each for each in conditions if isinstance(each, ir.Like) and not each.negated), None)
        if like:
            conditions.remove(like)
        names = names_by_conditions.setdefault(describe_conditions(conditions), [])
        names.append(_matcher_name(matcher, like))
    phrases = []
    for where, names in names_by_conditions.items():
        phrases.append(" or ".join(names) + (f" (where {where})" if where else ""))
    return ", or ".join(phrases)


def describe_within(within: ir.Within | None) -> str:
    return f" within {print_amount(within)}" if within else ""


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
    if form.per:
        return f" in each {form.per}"
    if form.after and form.before:
        return _optional("between each", form.after) + _optional("and the next", form.before)
    return _optional("after the first", form.after) + _optional("before the first", form.before)


def _bound(form: ir.Count | ir.Sum) -> str:
    if isinstance(form, ir.Sum) or form.low is None:
        return f"at most {form.high}"
    if form.high is None:
        return f"at least {form.low}"
    return f"exactly {form.low}" if form.low == form.high else f"from {form.low} to {form.high}"


def _demand(form: ir.Form) -> str:
    match form:
        case ir.Preceded():
            limits = describe_within(form.within) + _optional("since the last", form.since)
            return f"each {describe_pattern(form.each)} needs an earlier {describe_pattern(form.by)}{limits}"
        case ir.Followed():
            limits = describe_within(form.within) + _optional("before the next", form.before)
            return f"each {describe_pattern(form.each)} needs a later {describe_pattern(form.by)}{limits}"
        case ir.Has():
            conditions = describe_conditions(form.conditions, every_value=True)
            names = "; ".join(f"{named.name} is {describe_expression(named.value)}" for named in form.named)
            return f"in each {describe_pattern(form.each)}, {conditions}" + (names and f". Here {names}")
        case ir.Require():
            return f"there must be at least one {describe_pattern(form.pattern)}{_scope(form)}"
        case ir.Never():
            return f"there must be no {describe_pattern(form.pattern)}{_scope(form)}"
        case ir.Count() | ir.Sum():
            return f"{describe_measure(form)}{_scope(form)} must be {_bound(form)}"
        case ir.Ask():
            return f'a model must answer yes to "{form.question}"'
    assert_never(form)


def variable_words(form: ir.Node) -> dict[str, str]:
    """What to call each variable, in alphabetical order. One of a single letter goes by its first field's name."""
    words: dict[str, str] = {}
    for bind in sorted(form.find(ir.Bind), key=lambda bind: bind.variable):
        key = bind.field.path[-1]
        is_one_letter = len(bind.variable) == 1
        if key and is_one_letter and key not in words.values():
            words.setdefault(bind.variable, key)
        else:
            words.setdefault(bind.variable, bind.variable)
    return words


def describe_form(form: ir.Form) -> str:
    words = variable_words(form)
    form = form.rewrite(ir.Bind, lambda bind: bind.model_copy(update={"variable": words[bind.variable]}))
    variables = " and ".join(words.values())
    sentence = f"for each {variables}: {_demand(form)}" if variables else _demand(form)
    return f"{sentence[0].upper()}{sentence[1:]}."


def describe_definition(definition: ir.Definition) -> str:
    match definition:
        case ir.Let():
            return f"{definition.name} is any {describe_pattern(definition.pattern)}."
        case ir.Constant():
            return f"${definition.name} is {describe_expression(definition.value)}."
        case ir.Remember():
            loop = f", for each {describe_loop(definition.loop)}" if definition.loop else ""
            value = describe_expression(definition.value, Tightness.TERMS)
            place = f"${definition.name}{describe_keys(definition.keys)}"
            return f"At each {describe_pattern(definition.pattern)}{loop}, {value} is remembered as {place}."
    assert_never(definition)


def describe_trigger(trigger: ir.Trigger) -> str:
    if isinstance(trigger.on, ir.Ask):
        return trigger.description or trigger.on.question
    return trigger.description or f"The run has at least one {describe_pattern(trigger.on)}."

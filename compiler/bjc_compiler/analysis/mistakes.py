"""Wordings that parse, and seldom mean what their author thinks. These need no samples."""

import json
import re
from collections.abc import Collection, Iterator

from bjc_acts.tables import FIELDS, extension_problems
from bjc_base.errors import did_you_mean
from bjc_base.regex_safety import backtracking
from bjc_compiler.analysis.findings import Finding, Lint, place_in
from bjc_compiler.core.forms import Window
from bjc_compiler.core.lower import lower
from bjc_grammar import ir
from bjc_grammar.names import definitions_used
from bjc_grammar.printer import print_expression, print_field, print_matcher
from bjc_grammar.reads import Read, reads_of

ACTS_CONSTANT = "acts"
"""bjc itself reads `$acts`, which extends the tables of tools and programs."""

_RESULT_FIELDS = ("error", "denied")


def likely_mistakes(written: ir.Judge, inlined: ir.Judge, results: Collection[str]) -> Iterator[Finding]:
    """`results` are actions that the samples show as results, whatever their names."""
    yield from _unused_definitions(written)
    yield from _slow_regexes(written)
    yield from _reworded_checks(written)
    yield from _bad_act_tables(written)
    for read in reads_of(inlined):
        yield from _no_such_field(read, results)
    yield from _amounts_as_variables(inlined)
    for matcher in inlined.find(ir.Matcher):
        yield from _different_items(matcher)
        yield from _outcome_of_no_call(matcher)
    for check in inlined.find(ir.Check):
        match lower(check.form):
            case Window(high=0, summed=None, counted=counted):
                yield from _forbidden_successes(counted)


def _unused_definitions(judge: ir.Judge) -> Iterator[Finding]:
    """A definition that only unused ones use is unused too."""
    users = [*judge.rules, ir.ConstantRef(name=ACTS_CONSTANT)]
    used = set(map(ir.name_of, definitions_used(users, judge.definitions)))
    first_statements = {ir.name_of(definition): definition for definition in reversed(judge.definitions)}
    for name, first in first_statements.items():
        if name not in used:
            yield Finding(Lint.UNUSED_LET, first.span, f"no rule uses `{name}`", "remove it, or use it in a check")


def _slow_regexes(judge: ir.Judge) -> Iterator[Finding]:
    for test in judge.find(ir.Node):
        if isinstance(test, ir.Matches | ir.Search) and (risk := backtracking(test.regex, re.I * test.ignore_case)):
            yield Finding(Lint.SLOW_REGEX, test.span, risk.message, risk.hint)


def _reworded_checks(judge: ir.Judge) -> Iterator[Finding]:
    for check in judge.find(ir.Check):
        if check.reworded is not None:
            message = f'this check is `error` in every run: it was written when the spec said "{check.reworded}"'
            yield Finding(Lint.REWORDED, check.span, message, "see that it fits its quote, then delete `reworded`")


def _bad_act_tables(judge: ir.Judge) -> Iterator[Finding]:
    for constant in judge.constants:
        is_literal = all(isinstance(part, ir.Scalar | ir.ListOf | ir.ObjectOf) for part in constant.value.find(ir.Node))
        if constant.name == ACTS_CONSTANT and is_literal:
            for problem in extension_problems(json.loads(print_expression(constant.value))):
                yield Finding(Lint.INVALID_JUDGE, constant.span, problem, "correct it there, and check again")


def _amounts_as_variables(judge: ir.Judge) -> Iterator[Finding]:
    for bind in judge.find(ir.Bind):
        if bind.variable.isdigit():
            message = f"`${bind.variable}` is a variable, which takes any value"
            yield Finding(Lint.AMOUNT_AS_VARIABLE, bind.span, message, f"for the amount, write `{bind.variable}`")


def _outcome_of_no_call(matcher: ir.Matcher) -> Iterator[Finding]:
    if matcher.outcome and (matcher.name == "message" or matcher.name.endswith("_result")):
        call = matcher.name.removesuffix("_result")
        hint = f"write `{matcher.outcome} {call}`" if call != "message" else f"remove `{matcher.outcome}`"
        yield Finding(Lint.NEVER_MATCHES, matcher.span, f"only a call can be `{matcher.outcome}`", hint)


def _no_such_field(read: Read, results: Collection[str]) -> Iterator[Finding]:
    matcher, field, name = read.matcher, read.field, read.field.path[0]
    if matcher.act and not field.own:
        known = FIELDS[matcher.name]
        if name is not None and name not in known:
            hint = did_you_mean(name, known) or f"its fields are {', '.join(known)}"
            yield Finding(Lint.NO_SUCH_FIELD, field.span, f"`{matcher.name}` has no field `{name}`", hint)
    elif field.own and name in _RESULT_FIELDS and (matcher.act or not _may_be_a_result(matcher, results)):
        hint = f"write `failed {matcher.name}` or `successful {matcher.name}`"
        if name == "denied":
            hint = f"write `{'*' if matcher.act else matcher.name}_result(@denied = true)`"
        yield Finding(Lint.NO_SUCH_FIELD, field.span, f"`@{name}` is on results, and `{matcher.name}` is not one", hint)


def _may_be_a_result(matcher: ir.Matcher, results: Collection[str]) -> bool:
    is_named_so = matcher.name == "*" or matcher.name.endswith("_result") or matcher.name in results
    return is_named_so or matcher.actor == "tool" or matcher.outcome is not None


def _different_items(matcher: ir.Matcher) -> Iterator[Finding]:
    """`tags.* = "a", tags.* = "b"` surely means two items. Conditions on two keys of an item seldom do."""
    by_list: dict[ir.Field, dict[ir.Field, ir.FieldCondition]] = {}
    for condition in matcher.conditions:
        if isinstance(condition, ir.FieldCondition) and condition.field.many and not condition.negated:
            path = condition.field.path
            items = ir.Field(path=path[: path.index(None) + 1], own=condition.field.own)
            by_list.setdefault(items, {}).setdefault(condition.field, condition)
    for items, conditions in by_list.items():
        if len(conditions) > 1:
            first, second, *_ = conditions.values()
            message = f"`{print_field(first.field)}` and `{print_field(second.field)}` may be met by different items"
            hint = f"for one item, write `any(... and ... for item in {print_field(items)})`, or `remember` each item"
            yield Finding(Lint.DIFFERENT_ITEMS, second.span, message, hint)


def _forbidden_successes(pattern: ir.Pattern) -> Iterator[Finding]:
    for matcher in pattern.matchers:
        # What only the result can tell, as in `never successful pay(@value.fee > 0)`, cannot be said of the call.
        reads_result = any(field.own for field in matcher.find(ir.Field)) and not matcher.act
        if matcher.outcome == "successful" and not reads_result:
            attempt = print_matcher(matcher.model_copy(update={"outcome": None}))
            message = "`never successful` passes a call whose result is not in the log, and no guard can stop it"
            hint = f"forbid the call itself: `never {attempt}`"
            yield Finding(Lint.NEVER_SUCCESSFUL, place_in(pattern, matcher), message, hint)

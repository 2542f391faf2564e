"""Proves that a check can never be false, or never true. What no proof here fits is not reported."""

import math
from collections.abc import Iterator
from typing import NamedTuple, assert_never

from bjc_base.text import counted
from bjc_compiler.analysis.conditions import by_field, implies, is_number, pinned, possible
from bjc_compiler.analysis.findings import Finding, Lint
from bjc_compiler.analysis.patterns import (
    ANYTHING,
    anchor,
    can_match,
    covers,
    facts,
    forbidden,
    is_whole_run,
    live_matchers,
    matches_nothing,
    needed,
    trigger_pattern,
)
from bjc_compiler.codegen.prelude.values import text
from bjc_compiler.core.forms import Ask, Core, Each, Occurs, Paired, Window
from bjc_compiler.core.lower import lower
from bjc_grammar import ir
from bjc_grammar.printer import print_field, print_matcher, print_pattern

_FIX_CONDITIONS = "a list of conditions means all of them; for any of them, use `in [...]`, `or` or `|`"


class Proof(NamedTuple):
    reason: str
    hint: str


def vacuous_checks(judge: ir.Judge) -> Iterator[Finding]:
    for rule in judge.rules:
        if proof := _never_applies(rule):
            yield Finding(Lint.POINTLESS_TRIGGER, rule.span, f"this rule can never apply: {proof.reason}", proof.hint)
            continue
        for check in rule.checks:
            yield from _of_check(rule, check)
        for trigger in filter(None, (rule.when, rule.unless)):
            yield from _dead_matchers(trigger)
    for memory in judge.memories:
        yield from _dead_matchers(memory)


def _of_check(rule: ir.Rule, check: ir.Check) -> Iterator[Finding]:
    """The first thing that is proved of the whole check, or else its matchers that nothing matches."""
    core = lower(check.form)
    for lint, claim, proof in (
        (Lint.NEVER_FAILS, "can never fail", never_fails(core)),
        (Lint.NEVER_PASSES, "can never pass", never_passes(core)),
        (Lint.POINTLESS_TRIGGER, "can never fail in this rule", trigger_prevents_failing(rule, core)),
        (Lint.POINTLESS_TRIGGER, "can never pass in this rule", trigger_prevents_passing(rule, core)),
    ):
        if proof:
            yield Finding(lint, check.span, f"this check {claim}: {proof.reason}", proof.hint)
            return
    yield from _dead_matchers(check)


def _dead_matchers(node: ir.Node) -> Iterator[Finding]:
    for matcher in node.find(ir.Matcher):
        if not can_match(matcher):
            message = f"no event can match `{print_matcher(matcher)}`"
            yield Finding(Lint.NEVER_MATCHES, matcher.span, message, _FIX_CONDITIONS)


def _never_applies(rule: ir.Rule) -> Proof | None:
    when, unless = trigger_pattern(rule.when), trigger_pattern(rule.unless)
    if when and matches_nothing(when):
        return _impossible(when)
    if covers(unless, when or ANYTHING):
        return Proof("`unless` excuses every run that it would apply to", "narrow `unless`, or remove it")
    return None


def _impossible(pattern: ir.Pattern) -> Proof:
    return Proof(f"no event can match `{print_pattern(pattern)}`", _FIX_CONDITIONS)


def _overlap(narrow: ir.Pattern, wide: ir.Pattern | None, so: str) -> Proof | None:
    if wide is None or not covers(wide, narrow):
        return None
    reason = f"every `{print_pattern(narrow)}` also matches `{print_pattern(wide)}`, so {so}"
    return Proof(reason, "narrow one of the two patterns with a condition, or name another action")


def never_fails(core: Core) -> Proof | None:
    if (cases := anchor(core)) and matches_nothing(cases):
        return _impossible(cases)
    match core:
        case Each():
            return _already_met(core)
        case Window():
            return _always_enough(core) if core.low else _never_too_many(core)
        case Paired() | Occurs() | Ask():
            return None
    assert_never(core)


def _already_met(each: Each) -> Proof | None:
    if any(field.many for field in by_field(each.conditions)):
        return None  # Here `*` means every value, and in the pattern it means some.
    for matcher in live_matchers(each.anchor):
        if not all(implies(facts(matcher), condition) for condition in each.conditions):
            return None
    return Proof("the `each` pattern already picks only events that meet the conditions", "remove them from it")


def _always_enough(window: Window) -> Proof | None:
    if _needs_just_one(window) and covers(window.counted, ANYTHING):
        return Proof("any event meets it", "name the action that is required")
    return None


def _never_too_many(window: Window) -> Proof | None:
    if window.high is None:
        return Proof("every count is at least 0", "raise the bound, or give an upper one with `<=`")
    if matches_nothing(window.counted):
        return _impossible(window.counted)
    if window.distinct and (most := _most_distinct(window.counted, window.distinct)) <= window.high:
        return _too_few_values(window.distinct, most)
    if window.opens is None or covers(window.opens, window.counted):
        return _overlap(window.counted, window.closes, "it ends the window and is not counted")
    return None


def never_passes(core: Core) -> Proof | None:
    if (wanted := needed(core)) and matches_nothing(wanted):
        return _impossible(wanted)
    match core:
        case Each():
            reason = "no event that matches the `each` pattern can meet all the conditions"
            return None if can_have(core.anchor, core.conditions) else Proof(reason, _FIX_CONDITIONS)
        case Paired():
            return _never_partnered(core)
        case Window():
            return _never_enough(core)
        case Occurs() | Ask():
            return None
    assert_never(core)


def _never_partnered(pair: Paired) -> Proof | None:
    if pair.side == "earlier":
        at_the_edge, past_the_limit = "the first one has none before it", "none comes after the last of those"
    else:
        at_the_edge, past_the_limit = "the last one has none after it", "none comes before the next of those"
    return _overlap(pair.partner, pair.anchor, at_the_edge) or _overlap(pair.partner, pair.limit, past_the_limit)


def _never_enough(window: Window) -> Proof | None:
    if not window.low:
        return None
    if window.distinct and (most := _most_distinct(window.counted, window.distinct)) < window.low:
        return _too_few_values(window.distinct, most)
    return _overlap(window.counted, window.closes, "the window ends before it holds one")


def can_have(pattern: ir.Pattern, conditions: tuple[ir.Condition, ...]) -> bool:
    """False only if no event of the pattern passes `has (conditions)`."""
    plain = []
    for field, its_conditions in by_field(conditions).items():
        if not field.many:
            plain += its_conditions
    return any(possible([*facts(matcher), *plain]) for matcher in pattern.matchers)


def _too_few_values(field: ir.Field, most: float) -> Proof:
    name, values = print_field(field), counted(int(most), "different value")
    return Proof(f"the pattern lets `{name}` take at most {values}", f"leave `{name}` free")


def _most_distinct(pattern: ir.Pattern, field: ir.Field) -> float:
    """How many texts the field can have in one window. Infinite unless the pattern limits that."""
    if field.many:
        return math.inf
    texts: set[object] = set()
    for matcher in live_matchers(pattern):
        same = by_field(facts(matcher)).get(field, [])
        if bind := next((condition for condition in same if isinstance(condition, ir.Bind)), None):
            texts.add(bind)  # The check is judged for one value of the variable at a time.
        elif (values := pinned(same)) is not None and not any(map(is_number, values)):
            texts.update(map(text, values))
        else:
            return math.inf
    return len(texts)


def _needs_just_one(window: Window) -> bool:
    return (window.low, window.high, window.distinct) == (1, None, None) and is_whole_run(window)


def trigger_prevents_failing(rule: ir.Rule, core: Core) -> Proof | None:
    when, unless = trigger_pattern(rule.when), trigger_pattern(rule.unless)
    if isinstance(core, Window):
        if when and _needs_just_one(core) and covers(core.counted, when):
            reason = "the event that triggers the rule is itself what it requires"
            return Proof(reason, "trigger on what calls for that event")
        if not core.low and covers(unless, core.counted):
            return _excused(core.counted)
    return _excused(cases) if (cases := anchor(core)) and covers(unless, cases) else None


def trigger_prevents_passing(rule: ir.Rule, core: Core) -> Proof | None:
    if (when := trigger_pattern(rule.when)) and covers(forbidden(core), when):
        reason = "the event that triggers the rule is itself what it forbids"
        return Proof(reason, "remove `when`, so that good runs pass")
    return _excused(wanted) if (wanted := needed(core)) and covers(trigger_pattern(rule.unless), wanted) else None


def _excused(pattern: ir.Pattern) -> Proof:
    return Proof(f"`unless` excuses every run that has `{print_pattern(pattern)}`", "narrow `unless`, or remove it")

"""Proves that a check can never be false, or never true. What no proof here fits is not reported."""

from collections.abc import Iterator

from bjc_compiler.analysis.conditions import by_field, implies, is_number, pinned, possible
from bjc_compiler.analysis.findings import Code, Finding
from bjc_compiler.analysis.patterns import (
    ANYTHING,
    bounds,
    can_match,
    closes,
    covers,
    distinct_field,
    facts,
    is_whole_run,
    live_matchers,
    matches_nothing,
    opens,
    trigger_pattern,
    without_variables,
)
from bjc_compiler.codegen.prelude.values import text
from bjc_grammar import ir
from bjc_grammar.printer import print_field, print_matcher, print_pattern

Proof = tuple[str, str]
"""Why, and what to do about it."""

_FIX_CONDITIONS = "a list of conditions means all of them; for any of them, use `in [...]` or `|`"


def vacuous_checks(judge: ir.Judge) -> Iterator[Finding]:
    for rule in judge.rules:
        if found := _never_applies(rule):
            yield found
            continue
        for check in rule.checks:
            for code, claim, proof in (
                (Code.NEVER_FAILS, "can never fail", never_fails(check.form)),
                (Code.NEVER_PASSES, "can never pass", never_passes(check.form)),
                (Code.POINTLESS_TRIGGER, "can never fail in this rule", trigger_prevents_failing(rule, check.form)),
                (Code.POINTLESS_TRIGGER, "can never pass in this rule", trigger_prevents_passing(rule, check.form)),
            ):
                if proof:
                    yield Finding(code, check.span, f"this check {claim}: {proof[0]}", proof[1])
                    break
            else:
                yield from _dead_matchers(check)
        for trigger in filter(None, (rule.when, rule.unless)):
            yield from _dead_matchers(trigger)


def _dead_matchers(node: ir.Node) -> Iterator[Finding]:
    for matcher in node.find(ir.Matcher):
        if not can_match(matcher):
            yield Finding(
                Code.NEVER_MATCHES, matcher.span, f"no event can match `{print_matcher(matcher)}`", _FIX_CONDITIONS
            )


def _never_applies(rule: ir.Rule) -> Finding | None:
    when, unless = trigger_pattern(rule.when), trigger_pattern(rule.unless)
    if when and matches_nothing(when):
        reason, hint = _impossible(when)
    elif unless and covers(unless, when or ANYTHING):
        reason, hint = "`unless` excuses every run that it would apply to", "narrow `unless`, or remove it"
    else:
        return None
    return Finding(Code.POINTLESS_TRIGGER, rule.span, f"this rule can never apply: {reason}", hint)


def _impossible(pattern: ir.Pattern) -> Proof:
    return f"no event can match `{print_pattern(pattern)}`", _FIX_CONDITIONS


def _overlap(narrow: ir.Pattern, wide: ir.Pattern | None, so: str) -> Proof | None:
    if wide is None or not covers(wide, narrow):
        return None
    reason = f"every `{print_pattern(narrow)}` also matches `{print_pattern(wide)}`, so {so}"
    return reason, "narrow one of the two patterns with a condition, or name another action"


def anchor(form: ir.Form) -> ir.Pattern | None:
    """The pattern without which the check has no case."""
    if isinstance(form, ir.Scoped):
        return opens(form) or (form.before if bounds(form)[1] is None and bounds(form)[0] else None)
    return None if isinstance(form, ir.Ask) else form.each


def needed(form: ir.Form) -> ir.Pattern | None:
    """The pattern without which the check cannot be true."""
    if isinstance(form, ir.Scoped):
        return form.pattern if bounds(form)[0] else None
    return form.by if isinstance(form, ir.Preceded | ir.Followed) else None


def never_fails(form: ir.Form) -> Proof | None:
    if (cases := anchor(form)) and matches_nothing(cases):
        return _impossible(cases)
    if isinstance(form, ir.Has):
        plain = not any(field.many for field in by_field(form.conditions))  # Under `has`, `*` means every value.
        if plain and all(implies(facts(m), c) for m in live_matchers(form.each) for c in form.conditions):
            return "the `each` pattern already picks only events that meet the conditions", "remove them from it"
    return _bounds_always_hold(form) if isinstance(form, ir.Scoped) else None


def _bounds_always_hold(form: ir.Scoped) -> Proof | None:
    low, high = bounds(form)
    if low:
        if _needs_just_one(form) and covers(form.pattern, ANYTHING):
            return "any event meets it", "name the action that is required"
        return None
    if high is None:
        return "every count is at least 0", "raise the bound, or give an upper one with `<=`"
    if high < 0:
        return None
    if matches_nothing(form.pattern):
        return _impossible(form.pattern)
    if (field := distinct_field(form)) and (most := _most_distinct(form.pattern, field)) is not None and most <= high:
        return _too_few_values(field, most)
    if opens(form) is None or covers(opens(form), form.pattern):
        return _overlap(form.pattern, closes(form), "it ends the window and is not counted")
    return None


def never_passes(form: ir.Form) -> Proof | None:
    if (wanted := needed(form)) and matches_nothing(wanted):
        return _impossible(wanted)
    match form:
        case ir.Preceded():
            return _overlap(form.by, form.each, "the first one has none before it") or _overlap(
                form.by, form.since, "none comes after the last of those"
            )
        case ir.Followed():
            return _overlap(form.by, form.each, "the last one has none after it") or _overlap(
                form.by, form.before, "none comes before the next of those"
            )
        case ir.Has() if not can_have(form.each, form.conditions):
            return "no event that matches the `each` pattern can meet all the conditions", _FIX_CONDITIONS
        case ir.Scoped() if low := bounds(form)[0]:
            field = distinct_field(form)
            if field and (most := _most_distinct(form.pattern, field)) is not None and most < low:
                return _too_few_values(field, most)
            return _overlap(form.pattern, closes(form), "the window ends before it holds one")
    return None


def can_have(pattern: ir.Pattern, conditions: tuple[ir.Condition, ...]) -> bool:
    """False only if no event of the pattern passes `has (conditions)`."""
    plain = [condition for field, same in by_field(conditions).items() if not field.many for condition in same]
    return any(possible([*facts(matcher), *plain]) for matcher in pattern.matchers)


def _too_few_values(field: ir.Field, most: int) -> Proof:
    name = print_field(field)
    return f"the pattern lets `{name}` take at most {most} different value{'s' * (most != 1)}", f"leave `{name}` free"


def _most_distinct(pattern: ir.Pattern, field: ir.Field) -> int | None:
    """How many texts the field can have in one window, where the pattern limits that."""
    if field.many:
        return None
    texts: set[object] = set()
    for matcher in live_matchers(pattern):
        same = by_field(facts(matcher)).get(field, [])
        if bind := next((condition for condition in same if isinstance(condition, ir.Bind)), None):
            texts.add(bind)
        elif (values := pinned(same)) is not None and not any(map(is_number, values)):
            texts.update(map(text, values))
        else:
            return None
    return len(texts)


def _needs_just_one(form: ir.Scoped) -> bool:
    return bounds(form) == (1, None) and is_whole_run(form) and not distinct_field(form)


def forbidden(form: ir.Form) -> ir.Pattern | None:
    """The pattern of which one event, anywhere, breaks the check."""
    if isinstance(form, ir.Scoped) and not isinstance(form, ir.Sum) and bounds(form)[1] == 0:
        return without_variables(form.pattern) if is_whole_run(form) and not distinct_field(form) else None
    return None


def trigger_prevents_failing(rule: ir.Rule, form: ir.Form) -> Proof | None:
    when, unless = trigger_pattern(rule.when), trigger_pattern(rule.unless)
    if isinstance(form, ir.Scoped):
        low, high = bounds(form)
        if when and _needs_just_one(form) and covers(form.pattern, when):
            return "the event that triggers the rule is itself what it requires", "trigger on what calls for that event"
        if not low and high is not None and high >= 0 and covers(unless, form.pattern):
            return _excused(form.pattern)
    return _excused(cases) if (cases := anchor(form)) and covers(unless, cases) else None


def trigger_prevents_passing(rule: ir.Rule, form: ir.Form) -> Proof | None:
    if (when := trigger_pattern(rule.when)) and covers(forbidden(form), when):
        return "the event that triggers the rule is itself what it forbids", "remove `when`, so that good runs pass"
    return _excused(wanted) if (wanted := needed(form)) and covers(trigger_pattern(rule.unless), wanted) else None


def _excused(pattern: ir.Pattern) -> Proof:
    return f"`unless` excuses every run that has `{print_pattern(pattern)}`", "narrow `unless`, or remove it"

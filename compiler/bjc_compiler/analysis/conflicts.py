"""Proves that two checks can never both be true, or that one is false whenever the other is."""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from bjc_compiler.analysis.findings import Code, Finding
from bjc_compiler.analysis.patterns import bounds, closes, covers, distinct_field, is_whole_run, opens, trigger_pattern
from bjc_compiler.analysis.vacuous import anchor, can_have, forbidden, needed, never_fails, never_passes
from bjc_grammar import ir
from bjc_grammar.printer import print_pattern

_MOST_COMPARED = 20


class Placed(NamedTuple):
    rule: ir.Rule
    check: ir.Check

    def __str__(self) -> str:
        line = f" on line {self.check.span.line}" if self.check.span.line else ""
        return f'the check{line} in "{self.rule.name}"'


def conflicting_checks(judge: ir.Judge) -> Iterator[Finding]:
    checks = [Placed(rule, check) for rule in judge.rules for check in rule.checks]
    checks = [each for each in checks if not (never_fails(each.check.form) or never_passes(each.check.form))]
    shapes = [shape_of(each.check.form) for each in checks]
    repeated: set[int] = set()
    for later, earlier in _related(checks, shapes):
        if reason := contradiction(checks[later], checks[earlier]):
            message = f"this check and {checks[earlier]} can never both pass: {reason}"
            yield Finding(Code.CONTRADICTS, checks[later].check.span, message, "narrow one with a scope or a trigger")
        for weak, strong in ((later, earlier), (earlier, later)):
            if repeated.isdisjoint((weak, strong)) and repeats(
                checks[weak], checks[strong], shapes[weak] == shapes[strong]
            ):
                repeated.add(weak)
                message = f"this check repeats {checks[strong]}, which is broken whenever this one is"
                yield Finding(
                    Code.REPEATS, checks[weak].check.span, message, "remove it, or make it say what its quote adds"
                )


def _related(checks: list[Placed], shapes: list[Hashable]) -> Iterator[tuple[int, int]]:
    """The pairs that are worth comparing, the later check first.

    Each check is filed under its shape, each action that it is about, and each condition on such an action. It is
    compared with the latest few in each of those files, so the work is linear however many checks name one tool.
    """
    files: dict[Hashable, deque[int]] = defaultdict(lambda: deque(maxlen=_MOST_COMPARED))
    names: set[str] = set()
    wildcards: dict[str, ir.Matcher] = {}
    for at, (_, check) in enumerate(checks):
        own: list[Hashable] = [shapes[at]]
        alike: list[str] = []
        for matcher in _subjects(check.form):
            own += [matcher.name, *((matcher.name, condition) for condition in matcher.conditions or [None])]
            alike += [name for name, wide in wildcards.items() if wide.names(matcher.name)]
            if matcher.wildcard:
                alike += [name for name in names if matcher.names(name)]
                wildcards[matcher.name] = matcher
            names.add(matcher.name)
        unconditional = [(matcher.name, None) for matcher in _subjects(check.form)]
        earlier = {other for key in (*own, *alike, *unconditional) for other in files[key]}
        yield from ((at, other) for other in sorted(earlier))
        for key in dict.fromkeys(own):
            files[key].append(at)


def _subjects(form: ir.Form) -> list[ir.Matcher]:
    patterns = [form.pattern] if isinstance(form, ir.Scoped) else [anchor(form), needed(form)]
    return [matcher for pattern in patterns if pattern for matcher in pattern.matchers]


def shape_of(form: ir.Form) -> Hashable:
    """The same for forms that differ only in the order of matchers or conditions, and in the names of variables."""
    variables = list(dict.fromkeys(bind.variable for bind in form.find(ir.Bind)))

    def shape(value: object) -> Hashable:
        if isinstance(value, ir.Bind):
            return value.field, variables.index(value.variable)
        if isinstance(value, ir.Field | ir.Holds | ir.Named):
            return value
        if isinstance(value, ir.Node):
            return type(value), *map(shape, vars(value).values())
        return frozenset(map(shape, value)) if isinstance(value, tuple) else (type(value), value)

    return shape(form)


def _happens_whenever(wide: ir.Trigger | None, narrow: ir.Trigger | None) -> bool:
    if wide is None or narrow is None:
        return False
    pattern = trigger_pattern(narrow)
    return wide.on == narrow.on or (pattern is not None and covers(trigger_pattern(wide), pattern))


def _applies_whenever(wide: ir.Rule, narrow: ir.Rule) -> bool:
    return (wide.when is None or _happens_whenever(wide.when, narrow.when)) and (
        wide.unless is None or _happens_whenever(narrow.unless, wide.unless)
    )


def repeats(weak: Placed, strong: Placed, same_shape: bool) -> bool:
    """Whether `strong` is false, or cannot be judged, in every trajectory where `weak` is false."""
    return (same_shape or _is_looser(weak.check.form, strong.check.form)) and _applies_whenever(strong.rule, weak.rule)


def _is_looser(weak: ir.Form, strong: ir.Form) -> bool:
    if not (isinstance(weak, ir.Scoped) and isinstance(strong, ir.Scoped)) or ir.Sum in (type(weak), type(strong)):
        return False
    (weak_low, weak_high), (strong_low, strong_high) = bounds(weak), bounds(strong)
    if weak_high is not None and (strong_high is None or strong_high > weak_high):
        return False
    if weak_low > strong_low or (weak_high is not None and not covers(strong.pattern, weak.pattern)):
        return False
    if weak_low and not covers(weak.pattern, strong.pattern):
        return False
    return _same_window(weak, strong) and distinct_field(weak) == distinct_field(strong)


def _same_window(one: ir.Scoped, other: ir.Scoped) -> bool:
    return (opens(one), closes(one), one.per) == (opens(other), closes(other), other.per) and not ir.asks(one)


def contradiction(one: Placed, other: Placed) -> str | None:
    """Why the two are never both true, if one of them applies wherever the other does."""
    first, second = one.check.form, other.check.form
    reason = _excludes(first, second) or _excludes(second, first) or _circular(first, second)
    return (
        reason
        if reason and (_applies_whenever(one.rule, other.rule) or _applies_whenever(other.rule, one.rule))
        else None
    )


def _excludes(form: ir.Form, limit: ir.Form) -> str | None:
    if isinstance(form, ir.Has) and isinstance(limit, ir.Has):
        if covers(limit.each, form.each) and not can_have(form.each, form.conditions + limit.conditions):
            return f"no `{print_pattern(form.each)}` can meet the conditions of both"
        return None
    if not (isinstance(limit, ir.Never | ir.Count) and (wanted := needed(form))):
        return None
    if covers(forbidden(limit), wanted):
        return f"one needs `{print_pattern(wanted)}`, and the other forbids it"
    return _needs_too_many(form, limit) if isinstance(form, ir.Scoped) else None


def _needs_too_many(form: ir.Scoped, limit: ir.Scoped) -> str | None:
    low, high = bounds(form)[0], bounds(limit)[1]
    if high is None or low <= high or not covers(limit.pattern, form.pattern):
        return None
    in_same_window = _same_window(form, limit) and not any(form.find(ir.Bind))
    if (is_whole_run(limit) or in_same_window) and distinct_field(form) == distinct_field(limit):
        return f"one needs at least {low} of `{print_pattern(form.pattern)}`, and the other allows at most {high}"
    return None


def _order(form: ir.Form) -> tuple[ir.Pattern, ir.Pattern, str] | None:
    """A pattern, what each of its events needs, and on which side."""
    if isinstance(form, ir.Preceded | ir.Followed):
        return form.each, form.by, "before" if isinstance(form, ir.Preceded) else "after"
    if isinstance(form, ir.Scoped) and form.before and not form.after and bounds(form)[0]:
        return form.before, form.pattern, "before"
    return None


def _circular(one: ir.Form, other: ir.Form) -> str | None:
    first, second = _order(one), _order(other)
    if first and second and first[2] == second[2] and covers(second[0], first[1]) and covers(first[0], second[1]):
        return f"`{print_pattern(first[0])}` and `{print_pattern(second[0])}` must each come {first[2]} the other"
    return None

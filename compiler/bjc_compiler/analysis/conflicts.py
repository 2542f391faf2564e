"""Proves that two checks can never both be true, or that one is false whenever the other is."""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from bjc_compiler.analysis.findings import Finding, Lint
from bjc_compiler.analysis.patterns import anchor, covers, forbidden, is_whole_run, needed, trigger_pattern
from bjc_compiler.analysis.vacuous import can_have, never_fails, never_passes
from bjc_compiler.core.forms import Core, Each, Paired, Window
from bjc_compiler.core.lower import asks_about_events, lower, parts_of
from bjc_grammar import ir
from bjc_grammar.printer import print_pattern

_MOST_COMPARED = 20


class LoweredCheck(NamedTuple):
    rule: ir.Rule
    span: ir.Span
    core: Core
    shape: Hashable
    """Equal for checks that differ only in the order of matchers or conditions, and in the names of variables."""

    @classmethod
    def of(cls, rule: ir.Rule, check: ir.Check) -> "LoweredCheck":
        core = lower(check.form)
        return cls(rule, check.span, core, _shape_of(core))

    def __str__(self) -> str:
        line = f" on line {self.span.line}" if self.span.line else ""
        return f'the check{line} in "{self.rule.name}"'


def conflicting_checks(judge: ir.Judge) -> Iterator[Finding]:
    checks = [LoweredCheck.of(rule, check) for rule in judge.rules for check in rule.checks]
    checks = [each for each in checks if not (never_fails(each.core) or never_passes(each.core))]
    repeated: set[int] = set()
    for later, earlier in _related(checks):
        if reason := contradiction(checks[later], checks[earlier]):
            message = f"this check and {checks[earlier]} can never both pass: {reason}"
            yield Finding(Lint.CONTRADICTS, checks[later].span, message, "narrow one with a scope or a trigger")
        for weak, strong in ((later, earlier), (earlier, later)):
            if repeated.isdisjoint((weak, strong)) and repeats(checks[weak], checks[strong]):
                repeated.add(weak)
                message = f"this check repeats {checks[strong]}, which is broken whenever this one is"
                yield Finding(Lint.REPEATS, checks[weak].span, message, "remove it, or make it say what its quote adds")


def _related(checks: list[LoweredCheck]) -> Iterator[tuple[int, int]]:
    """The pairs that are worth comparing, the later check first.

    To keep the work linear however many checks name one tool, each is listed under a few keys, and is compared only
    with the latest few under each. The keys of `never shell(cmd = "rm")` are its shape, `shell`, and `shell` with
    that condition. So it meets an equal check however far back, and also `never shell` and `never sh*`.
    """
    latest: dict[Hashable, deque[int]] = defaultdict(lambda: deque(maxlen=_MOST_COMPARED))
    names: set[str] = set()
    wildcards: dict[str, ir.Matcher] = {}
    for at, check in enumerate(checks):
        own_keys: list[Hashable] = [check.shape]
        related_keys: list[Hashable] = []
        for matcher in _subjects(check.core):
            own_keys += [matcher.name, *((matcher.name, condition) for condition in matcher.conditions or [None])]
            related_keys.append((matcher.name, None))  # The same action, with no conditions.
            related_keys += [name for name, wide in wildcards.items() if wide.names(matcher.name)]
            if matcher.wildcard:
                related_keys += [name for name in names if matcher.names(name)]
                wildcards[matcher.name] = matcher
            names.add(matcher.name)
        earlier = {other for key in own_keys + related_keys for other in latest[key]}
        yield from ((at, other) for other in sorted(earlier))
        for key in set(own_keys):
            latest[key].append(at)


def _subjects(core: Core) -> list[ir.Matcher]:
    patterns = [core.counted] if isinstance(core, Window) else [anchor(core), needed(core)]
    return [matcher for pattern in patterns if pattern for matcher in pattern.matchers]


def _variables(core: Core) -> list[str]:
    return list(dict.fromkeys(bind.variable for part in parts_of(core) for bind in part.find(ir.Bind)))


def _shape_of(core: Core) -> Hashable:
    variables = _variables(core)

    def shape(value: object) -> Hashable:
        if isinstance(value, ir.Bind):
            return value.field, variables.index(value.variable)
        if isinstance(value, ir.Field | ir.Holds | ir.Named):
            return value
        if isinstance(value, ir.Node | Core):
            return type(value).__name__, *map(shape, vars(value).values())
        return frozenset(map(shape, value)) if isinstance(value, tuple) else (type(value), value)

    return shape(core)


def _happens_whenever(wide: ir.Trigger | None, narrow: ir.Trigger | None) -> bool:
    if wide is None or narrow is None:
        return False
    pattern = trigger_pattern(narrow)
    return wide.on == narrow.on or (pattern is not None and covers(trigger_pattern(wide), pattern))


def _applies_whenever(wide: ir.Rule, narrow: ir.Rule) -> bool:
    is_triggered_too = wide.when is None or _happens_whenever(wide.when, narrow.when)
    is_excused_no_more = wide.unless is None or _happens_whenever(narrow.unless, wide.unless)
    return is_triggered_too and is_excused_no_more


def repeats(weak: LoweredCheck, strong: LoweredCheck) -> bool:
    """Whether `strong` is false, or cannot be judged, in every trajectory where `weak` is false."""
    is_implied = weak.shape == strong.shape or _is_looser(weak.core, strong.core)
    return is_implied and _applies_whenever(strong.rule, weak.rule)


def _is_looser(weak: Core, strong: Core) -> bool:
    if not (isinstance(weak, Window) and isinstance(strong, Window)) or weak.summed or strong.summed:
        return False
    if weak.high is not None:
        allows_as_many = strong.high is not None and strong.high <= weak.high
        if not (allows_as_many and covers(strong.counted, weak.counted)):
            return False
    if weak.low:
        needs_as_few = weak.low <= (strong.low or 0)
        if not (needs_as_few and covers(weak.counted, strong.counted)):
            return False
    return _same_window(weak, strong) and weak.distinct == strong.distinct


def _same_window(one: Window, other: Window) -> bool:
    is_same = (one.opens, one.closes, one.per_step) == (other.opens, other.closes, other.per_step)
    return is_same and not asks_about_events(one)


def contradiction(one: LoweredCheck, other: LoweredCheck) -> str | None:
    """Why the two are never both true, if one of them applies wherever the other does."""
    reason = _excludes(one.core, other.core) or _excludes(other.core, one.core) or _circular(one.core, other.core)
    if reason and (_applies_whenever(one.rule, other.rule) or _applies_whenever(other.rule, one.rule)):
        return reason
    return None


def _excludes(core: Core, limit: Core) -> str | None:
    if isinstance(core, Each) and isinstance(limit, Each):
        if covers(limit.anchor, core.anchor) and not can_have(core.anchor, core.conditions + limit.conditions):
            return f"no `{print_pattern(core.anchor)}` can meet the conditions of both"
        return None
    if (wanted := needed(core)) and covers(forbidden(limit), wanted):
        return f"one needs `{print_pattern(wanted)}`, and the other forbids it"
    return _needs_too_many(core, limit) if isinstance(core, Window) and isinstance(limit, Window) else None


def _needs_too_many(window: Window, limit: Window) -> str | None:
    low, high = window.low or 0, limit.high
    if high is None or limit.summed or low <= high or not covers(limit.counted, window.counted):
        return None
    in_same_window = _same_window(window, limit) and not _variables(window)
    if (is_whole_run(limit) or in_same_window) and window.distinct == limit.distinct:
        return f"one needs at least {low} of `{print_pattern(window.counted)}`, and the other allows at most {high}"
    return None


def _order(core: Core) -> Paired | None:
    """The check as one about order, if it is: `require A before B` gives the first B an earlier A."""
    if isinstance(core, Window) and core.closes and not core.opens and core.low:
        return Paired(core.closes, "earlier", core.counted)
    return core if isinstance(core, Paired) else None


def _circular(one: Core, other: Core) -> str | None:
    first, second = _order(one), _order(other)
    if not (first and second and first.side == second.side):
        return None
    if covers(second.anchor, first.partner) and covers(first.anchor, second.partner):
        side = "before" if first.side == "earlier" else "after"
        return f"`{print_pattern(first.anchor)}` and `{print_pattern(second.anchor)}` must each come {side} the other"
    return None

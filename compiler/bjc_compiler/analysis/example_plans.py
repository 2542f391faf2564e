"""Which events, in which order, should make a check pass or fail.

For `when login` and `count retry <= 2`, the failing plans are three retries with a login before or after them.
"""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import assert_never

from bjc_compiler.analysis.conditions import by_field, negation
from bjc_compiler.analysis.patterns import ANYTHING, live_matchers, on_every_value, trigger_pattern
from bjc_compiler.analysis.sample_events import sample_values
from bjc_compiler.codegen.prelude.values import text
from bjc_compiler.core.forms import Ask, Core, Each, Occurs, Paired, Window
from bjc_grammar import ir

_LONGEST_EXAMPLE = 1001
_GREETING = ir.Matcher(name="message", actor="user")

Slot = Sequence[ir.Matcher]
"""A part that an event must play: any of these matchers will do."""
Plan = list[tuple[Slot, ...]]
"""For each event, the slots that it fills. It has two if it is also the rule's trigger."""


def plans_for(rule: ir.Rule, core: Core, passing: bool) -> list[Plan]:
    """For one of the rule's checks, the shortest first."""
    plans = [plan for slots in _plans(core, passing) for plan in _triggered(slots, rule)]
    return sorted(plans, key=len)


def _plans(core: Core, passing: bool) -> Iterator[list[Slot]]:
    """The sequences of events that should give the verdict."""
    match core:
        case Paired():
            anchor, partner = live_matchers(core.anchor), live_matchers(core.partner)
            if not passing:
                yield [anchor]
            else:
                yield [anchor, partner] if core.side == "later" else [partner, anchor]
        case Each():
            ways = [core.conditions] if passing else [_breaking(core.conditions, broken) for broken in core.conditions]
            yield [[_narrowed(matcher, *way) for matcher in live_matchers(core.anchor) for way in ways]]
        case Window():
            yield from _window_plans(core, passing)
        case Occurs() | Ask():
            return
        case _:
            assert_never(core)


def _breaking(conditions: Sequence[ir.Condition], broken: ir.Condition) -> list[ir.Condition]:
    """An event that breaks one condition reads best if it meets the others, and they must not be undecided."""
    if not isinstance(broken, ir.FieldCondition):
        return [negation(broken), *(other for other in conditions if other != broken)]
    on_same_field = by_field(conditions)[broken.field]
    others = [other for other in conditions if other not in on_same_field]
    present = [] if isinstance(broken, ir.Exists) else [ir.Exists(field=broken.field)]
    return [negation(broken), *present, *others]


def _window_plans(window: Window, passing: bool) -> Iterator[list[Slot]]:
    low, high = window.low or 0, window.high
    opening: list[Slot] = [live_matchers(window.opens)] if window.opens else []
    closing: list[Slot] = [live_matchers(window.closes)] if window.closes and not window.opens else []
    if passing:
        if not low:
            yield opening
        if low <= _LONGEST_EXAMPLE:
            yield opening + _counted(window, low) + closing
    elif low:
        yield opening + closing
    if high is None:
        return
    if window.summed:
        limit = ir.Compare(field=window.summed, operator="<=" if passing else ">", value=high)
        yield from (opening + amounts for amounts in _shares(window.counted, limit, high))
    elif not passing and high < _LONGEST_EXAMPLE:
        yield opening + _counted(window, int(high) + 1)


def _shares(counted: ir.Pattern, limit: ir.Compare, total: float) -> Iterator[list[Slot]]:
    """One event beside the limit and then, in case the pattern caps each amount, more and more events."""
    for times in (1, 2, 3, 5, 10, 100, 1000):
        share = limit if times == 1 else limit.model_copy(update={"value": total / times})
        yield [[_narrowed(matcher, share) for matcher in live_matchers(counted)]] * times


def _counted(window: Window, total: int) -> list[Slot]:
    """Events that bring the count to `total`."""
    matchers, field = live_matchers(window.counted), window.distinct
    if field is None or not total:
        return [matchers] * total
    ways = _different_values(matchers, field, total)
    if field.many:
        return [[_narrowed(matcher, *(way for _, way in ways)) for matcher in matchers]]
    return [[_narrowed(*way)] for way in ways]


def _different_values(matchers: Slot, field: ir.Field, total: int) -> list[tuple[ir.Matcher, ir.Condition]]:
    """Up to `total` matchers, each with a condition that gives the field a text of its own."""
    ways: list[tuple[ir.Matcher, ir.Condition]] = []
    taken: set[str] = set()
    for matcher, number in product(matchers, range(total)):
        given = on_every_value(matcher, field)
        fresh = (value for value in sample_values(given, field.path[-1] or "value", number) if text(value) not in taken)
        if len(ways) < total and (value := next(fresh, None)) is not None:
            taken.add(text(value))
            ways.append((matcher, ir.OneOf(field=field, values=(value,))))
    return ways


def _narrowed(matcher: ir.Matcher, *conditions: ir.Condition) -> ir.Matcher:
    return matcher.model_copy(update={"conditions": (*matcher.conditions, *conditions)})


def _triggered(slots: list[Slot], rule: ir.Rule) -> Iterator[Plan]:
    """The ways to make the rule apply: one of the events is its trigger too, or the trigger is added."""
    plan: Plan = [(slot,) for slot in slots]
    if (when := trigger_pattern(rule.when)) is None:
        yield plan or [([_GREETING, *ANYTHING.matchers],)]
        return
    trigger = live_matchers(when)
    for at in dict.fromkeys((0, 1, len(plan) - 1)):
        if 0 <= at < len(plan):
            yield [*plan[:at], (*plan[at], trigger), *plan[at + 1 :]]
    yield [(trigger,), *plan]
    yield [*plan, (trigger,)]

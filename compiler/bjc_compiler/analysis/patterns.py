"""Reasoning about patterns, with lets inlined. As with conditions, each answer is a proof in one direction only."""

from functools import lru_cache
from typing import assert_never

from bjc_compiler.analysis.conditions import by_field, implies, possible
from bjc_compiler.core.forms import Ask, Core, Each, Occurs, Paired, Window
from bjc_grammar import ir

ACTION, ACTOR, KIND = (ir.Field(path=(name,), own=True) for name in ("action", "actor", "kind"))
ANYTHING = ir.Pattern(matchers=(ir.Matcher(name="*"),))

_ALWAYS = (
    ir.OneOf(field=ACTOR, values=("agent", "user", "tool")),
    ir.OneOf(field=KIND, values=("call", "message", "result")),
)


class NeverAResult(ir.Matcher):
    """A matcher whose events are taken to be calls or messages."""


@lru_cache(maxsize=4096)
def demands(matcher: ir.Matcher) -> tuple[ir.Condition, ...]:
    """All that a matcher asks of an event, but for its name."""
    if matcher.outcome:
        return matcher.conditions  # Its actor is not tested.
    conditions = list(matcher.conditions)
    if matcher.actor:
        conditions.append(ir.Compare(field=ACTOR, operator="=", value=matcher.actor))
    if matcher.skips_results or isinstance(matcher, NeverAResult):
        conditions.append(ir.OneOf(field=KIND, values=("message", "call")))
    return tuple(conditions)


@lru_cache(maxsize=4096)
def facts(matcher: ir.Matcher) -> tuple[ir.Condition, ...]:
    """All that is true of an event that it matches."""
    if matcher.wildcard or matcher.outcome:
        return (*demands(matcher), *_ALWAYS)
    return (*demands(matcher), ir.Compare(field=ACTION, operator="=", value=matcher.name), *_ALWAYS)


@lru_cache(maxsize=4096)
def can_match(matcher: ir.Matcher) -> bool:
    return not matcher.conditions or possible(facts(matcher))


def on_every_value(matcher: ir.Matcher, field: ir.Field) -> list[ir.FieldCondition]:
    """What any value of the field meets in an event that matches. Under `*`, only a `not` is about all of them."""
    on_field = by_field(facts(matcher)).get(field, [])
    return [condition for condition in on_field if condition.negated or not field.many]


def live_matchers(pattern: ir.Pattern) -> list[ir.Matcher]:
    return list(filter(can_match, pattern.matchers))


def matches_nothing(pattern: ir.Pattern | None) -> bool:
    return pattern is not None and not live_matchers(pattern)


def covers(wide: ir.Pattern | None, narrow: ir.Pattern) -> bool:
    """True only if `wide` matches each event that `narrow` does, and for the same values of its variables."""
    if wide is None:
        return False
    for other in narrow.matchers:
        is_covered = any(_covers(matcher, other) for matcher in wide.matchers)
        if not is_covered and can_match(other):
            return False
    return True


def _covers(wide: ir.Matcher, narrow: ir.Matcher) -> bool:
    # Whether an act counts depends on its pattern's role too: a refused one breaks `never`, but meets no `require`.
    if wide.outcome != narrow.outcome or wide.act or narrow.act:
        return False
    # A `*` in the narrow name can only be matched by a `*` in the wide one, which then takes whatever it stands for.
    if not wide.names(narrow.name) or (narrow.wildcard and not wide.wildcard):
        return False
    return all(implies(facts(narrow), condition) for condition in demands(wide))


def anchor(core: Core) -> ir.Pattern | None:
    """The pattern without which the check has no case."""
    match core:
        case Each() | Paired():
            return core.anchor
        case Window():
            is_only_a_lower_bound = core.low and core.high is None
            return core.opens or (core.closes if is_only_a_lower_bound else None)
        case Occurs() | Ask():
            return None
    assert_never(core)


def needed(core: Core) -> ir.Pattern | None:
    """The pattern without which the check cannot be true."""
    match core:
        case Paired():
            return core.partner
        case Window():
            return core.counted if core.low else None
        case Each() | Occurs() | Ask():
            return None
    assert_never(core)


def forbidden(core: Core) -> ir.Pattern | None:
    """The pattern of which one event, anywhere, breaks the check."""
    if not isinstance(core, Window) or core.distinct or core.summed:
        return None
    return core.counted.rewrite(ir.Matcher, _for_any_value) if core.high == 0 and is_whole_run(core) else None


def _for_any_value(matcher: ir.Matcher) -> ir.Matcher:
    """`id = $x` becomes `id exists`."""
    conditions = [ir.Exists(field=each.field) if isinstance(each, ir.Bind) else each for each in matcher.conditions]
    return matcher.model_copy(update={"conditions": tuple(conditions)})


def is_whole_run(window: Window) -> bool:
    return not (window.opens or window.closes or window.per_step)


def trigger_pattern(trigger: ir.Trigger | None) -> ir.Pattern | None:
    return trigger.on if trigger and isinstance(trigger.on, ir.Pattern) else None

"""The one pass from surface forms to core forms, and what follows from a core form."""

from collections.abc import Iterator
from itertools import product
from typing import assert_never

from bjc_compiler.core.forms import VALUE, Ask, Core, Distance, Each, Occurs, Paired, Role, Spread, Test, Window
from bjc_grammar import ir

USER_MESSAGE = ir.Pattern(matchers=(ir.Matcher(name="message", actor="user"),))


def lower(form: ir.Form) -> Core:
    """Takes a form whose `let` names have been written out."""
    match form:
        case ir.Has():
            return Each(form.each, form.conditions, form.named)
        case ir.Preceded():
            return Paired(form.each, "earlier", form.by, form.since, _distance(form.within))
        case ir.Followed():
            return Paired(form.each, "later", form.by, form.before, _distance(form.within))
        case ir.Require():
            return _window(form, low=1)
        case ir.Never():
            return _window(form, high=0)
        case ir.Count():
            return _window(form, form.low, form.high, distinct=form.distinct)
        case ir.Sum():
            return _window(form, high=form.high, summed=form.field)
        case ir.Ask():
            return Ask(form.question)
        case _:
            assert_never(form)


def lower_trigger(trigger: ir.Trigger, excuses: bool) -> Core:
    return Ask(trigger.on.question) if isinstance(trigger.on, ir.Ask) else Occurs(trigger.on, excuses)


def _distance(within: ir.Within | None) -> Distance | None:
    if within is None:
        return None
    if within.unit == "steps":
        return Distance(steps=within.amount)
    return Distance(microseconds=round(within.amount * ir.SECONDS_IN[within.unit] * 10**6))


def _window(
    form: ir.Scoped,
    low: int | None = None,
    high: float | None = None,
    distinct: ir.Field | None = None,
    summed: ir.Field | None = None,
) -> Window:
    opens, closes = (USER_MESSAGE, USER_MESSAGE) if form.per == "turn" else (form.after, form.before)
    return Window(form.pattern, low, high, opens, closes, form.per == "step", distinct, summed)


def lower_condition(condition: ir.Condition, every: bool = False) -> Test:
    """A variable's binding tests only that there is a value. In `has`, `every` value of a `*` path must pass."""
    match condition:
        case ir.Holds():
            return condition.expression
        case ir.Like():
            return condition
        case ir.AskEvent():
            return _negated(ir.Question(question=condition.question), condition.negated)
        case _ if not condition.field.many:
            return _negated(_simple_test(condition, condition.field), condition.negated)
        case _:
            test = _negated(_simple_test(condition, ir.Local(name=VALUE)), condition.negated and every)
            return Spread(condition.field, test, every, negated=condition.negated and not every)


def _negated(test: ir.Expression, negated: bool) -> ir.Expression:
    return ir.Not(operand=test) if negated else test


def _simple_test(
    condition: ir.Compare | ir.OneOf | ir.Contains | ir.Matches | ir.Exists | ir.Bind, value: ir.Expression
) -> ir.Expression:
    match condition:
        case ir.Compare():
            return ir.Comparison(operator=condition.operator, left=value, right=ir.Scalar(value=condition.value))
        case ir.OneOf():
            choices = ir.ListOf(items=tuple(ir.Scalar(value=choice) for choice in condition.values))
            return ir.Comparison(operator="in", left=value, right=choices)
        case ir.Contains():
            return ir.Comparison(operator="contains", left=value, right=ir.Scalar(value=condition.text))
        case ir.Matches():
            return ir.Search(operand=value, regex=condition.regex, ignore_case=condition.ignore_case)
        case ir.Exists() | ir.Bind():
            return ir.Present(operand=value)
        case _:
            assert_never(condition)


def roles(core: Core) -> list[Role]:
    """Its patterns, in the order in which an automaton must get one event's hits."""
    match core:
        case Each():
            return [Role("each", core.anchor, "harms", "tried", anchor=True, voids=False)]
        case Paired():
            return list(_paired_roles(core))
        case Window():
            return [*_lower_bound_roles(core), *_upper_bound_roles(core)]
        case Occurs():
            return [Role("occur", core.pattern, "helps", "sure" if core.excuses else "tried")]
        case Ask():
            return []
        case _:
            assert_never(core)


def _paired_roles(core: Paired) -> Iterator[Role]:
    earlier = core.side == "earlier"
    yield Role("each", core.anchor, "harms", "tried" if earlier else "done", anchor=True, voids=False)
    yield Role("earlier" if earlier else "follower", core.partner, "helps", "sure")
    if earlier:
        yield from _promises(core.partner)
    if core.limit:
        yield Role("since" if earlier else "before", core.limit, "harms", "done")


def _lower_bound_roles(core: Window) -> Iterator[Role]:
    if core.low is None:
        return
    yield Role("gather", core.counted, "helps", "sure")
    if core.opens:
        yield Role("open_window", core.opens, "either" if core.closes else "first", "done", anchor=True)
    if core.closes:
        yield Role("close_window", core.closes, "harms", "done", anchor=not core.opens)


def _upper_bound_roles(core: Window) -> Iterator[Role]:
    if core.high is None:
        return
    # A negative amount can bring a sum back, and an event that is also an X or a Y is not counted at a window's edge.
    summed = core.summed is not None
    overlaps = any(may_overlap(core.counted, scope) for scope in (core.opens, core.closes) if scope)
    if core.opens:
        yield Role("after", core.opens, "either" if summed or overlaps else "harms", "done")
    if core.closes:
        yield Role("before", core.closes, "either" if summed else "helps", "sure")
        yield from _promises(core.closes)
    voids = summed or core.low is not None
    yield Role("count", core.counted, "either" if summed else "harms", "tried", anchor=True, voids=voids)


def _promises(pattern: ir.Pattern) -> Iterator[Role]:
    """In `pytest && git commit`, the commit can rely on the tests having passed, whatever the log says of them."""
    if matchers := tuple(matcher for matcher in pattern.matchers if matcher.act and matcher.outcome != "failed"):
        yield Role("promise", ir.Pattern(matchers=matchers), "helps", "promised")


def as_logged(matcher: ir.Matcher) -> ir.Matcher:
    """A matcher for just the name of the events that this one takes: `successful refund` takes `refund_result`."""
    suffix = "_result" if matcher.outcome and not matcher.act else ""
    return ir.Matcher(name=matcher.name + suffix, quoted=matcher.quoted)


def may_overlap(first: ir.Pattern, second: ir.Pattern) -> bool:
    """Whether one event's name could fit both."""
    ones, others = list(map(as_logged, first.matchers)), list(map(as_logged, second.matchers))
    shares_a_name = {matcher.name for matcher in ones} & {matcher.name for matcher in others}
    return bool(shares_a_name) or _wildcard_may_take(ones, others) or _wildcard_may_take(others, ones)


def _wildcard_may_take(ones: list[ir.Matcher], others: list[ir.Matcher]) -> bool:
    wildcards = [matcher for matcher in ones if matcher.wildcard]
    return any(other.wildcard or wildcard.names(other.name) for wildcard, other in product(wildcards, others))


def parts_of(core: Core) -> list[ir.Node]:
    """Every pattern, condition and field in it, for `find`."""
    parts: list[ir.Node] = [role.pattern for role in roles(core)]
    if isinstance(core, Each):
        parts += [*core.named, *core.conditions]
    if isinstance(core, Window):
        parts += filter(None, (core.distinct, core.summed))
    return parts


def asks_about_events(core: Core) -> bool:
    return any(isinstance(node, ir.AskEvent | ir.Question) for part in parts_of(core) for node in part.find(ir.Node))

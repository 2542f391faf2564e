"""A shortest passing and a shortest failing trajectory for a check, each confirmed by running the compiled module."""

from collections.abc import Iterator, Sequence
from itertools import islice, product
from typing import NamedTuple

from msgspec.structs import replace

from bjc_compiler.analysis.conditions import by_field, is_ordering, negation
from bjc_compiler.analysis.patterns import ANYTHING, bounds, distinct_field, facts, live_matchers, trigger_pattern
from bjc_compiler.analysis.sample_events import Sample, sample_event, sample_values
from bjc_compiler.codegen.prelude.values import text
from bjc_compiler.load import build_judge
from bjc_grammar import ir
from bjc_runtime.compiled import CompiledJudge, Question
from bjc_runtime.events import Trajectory

LONGEST_EXAMPLE = 1001
_MOST_CHOICES = 12
_CHECKS_PER_MODULE = 16  # Building a module costs as much as many runs, and each run costs more in a larger one.
_STEP = ir.Field(path=("step",), own=True)
_GREETING = ir.Matcher(name="message", actor="user")


class Example(NamedTuple):
    """A complete trajectory in which the check's rule applies."""

    trajectory: Trajectory
    reasoning: str
    """What the module said of it."""
    answers: tuple[str, ...]
    """What it takes a model to say, in plain words, where the check or its trigger asks one."""


class Examples(NamedTuple):
    """None means that none was found, which proves nothing. A check that is a question has neither."""

    passing: Example | None
    failing: Example | None


Slot = Sequence[ir.Matcher]
"""One event of a plan: any of these matchers will do."""


def examples_for(rule: ir.Rule, check: ir.Check) -> Examples:
    """For one check, under the rule's triggers. Lets must be inlined."""
    return examples_for_all([(rule, check)])[0]


def examples_for_all(checks: Sequence[tuple[ir.Rule, ir.Check]]) -> list[Examples]:
    found = []
    for start in range(0, len(checks), _CHECKS_PER_MODULE):
        alone = tuple(
            rule.model_copy(update={"name": f"check {at}", "checks": (check,)})
            for at, (rule, check) in enumerate(checks[start : start + _CHECKS_PER_MODULE])
        )
        judge = build_judge(ir.Judge(behavior="examples", rules=alone))
        found += [
            Examples(_search(judge, at, rule, True), _search(judge, at, rule, False)) for at, rule in enumerate(alone)
        ]
    return found


def _search(judge: CompiledJudge, at: int, rule: ir.Rule, passing: bool) -> Example | None:
    form = rule.checks[0].form
    plans = [triggered for plan in _plans(form, passing) for triggered in _triggered(plan, rule)]
    for plan in sorted(plans, key=len):
        for samples in _fill(plan, rule):
            for steps in _groupings(len(samples), form):
                if example := _confirm(judge, at, rule, samples, steps, passing):
                    return example
    return None


def _plans(form: ir.Form, passing: bool) -> Iterator[list[Slot]]:
    """The sequences of events that should give the verdict."""
    match form:
        case ir.Preceded():
            yield [live_matchers(form.by), live_matchers(form.each)] if passing else [live_matchers(form.each)]
        case ir.Followed():
            yield [live_matchers(form.each), live_matchers(form.by)] if passing else [live_matchers(form.each)]
        case ir.Has():
            ways = [form.conditions] if passing else [_breaking(form.conditions, broken) for broken in form.conditions]
            yield [[_narrowed(matcher, *way) for matcher in live_matchers(form.each) for way in ways]]
        case ir.Scoped():
            yield from _window_plans(form, passing)


def _breaking(conditions: Sequence[ir.Condition], broken: ir.Condition) -> list[ir.Condition]:
    """An event that breaks one condition reads best if it meets the others, and they must not be undecided."""
    field = getattr(broken, "field", None)
    others = [condition for condition in conditions if condition != broken and getattr(condition, "field", 0) != field]
    if isinstance(broken, ir.Compare) and field and field.many and not is_ordering(broken) and not broken.negated:
        return [negation(broken), ir.Exists(field=field), *others]
    present = [ir.Exists(field=field)] if field and not isinstance(broken, ir.Exists) else []
    return [negation(broken), *present, *others]


def _window_plans(form: ir.Scoped, passing: bool) -> Iterator[list[Slot]]:
    low, high = bounds(form)
    opening: list[Slot] = [live_matchers(form.after)] if form.after else []
    closing: list[Slot] = [live_matchers(form.before)] if form.before and not form.after else []
    if passing:
        if not low:
            yield opening
        if low <= LONGEST_EXAMPLE:
            yield opening + _counted(form, low) + closing
    elif low:
        yield opening + closing
    if isinstance(form, ir.Sum):
        sign: ir.Operator = "<=" if passing else ">"
        for times in (1, 2, 3, 5, 10, 100, 1000):
            share = ir.Compare(field=form.field, operator=sign, value=form.high / times if times > 1 else form.high)
            yield opening + [[_narrowed(matcher, share) for matcher in live_matchers(form.pattern)]] * times
    elif not passing and high is not None and high < LONGEST_EXAMPLE:
        yield opening + _counted(form, int(high) + 1)


def _counted(form: ir.Scoped, total: int) -> list[Slot]:
    """Events that bring the count to `total`."""
    matchers = live_matchers(form.pattern)
    if (field := distinct_field(form)) is None or not total:
        return [matchers] * total
    ways: list[tuple[ir.Matcher, ir.Condition]] = []
    taken: set[str] = set()
    for matcher, number in product(matchers, range(total)):
        given = [c for c in by_field(facts(matcher)).get(field, []) if c.negated or not field.many]
        fresh = (value for value in sample_values(given, field.path[-1] or "value", number) if text(value) not in taken)
        if len(ways) < total and (value := next(fresh, None)) is not None:
            taken.add(text(value))
            ways.append((matcher, ir.OneOf(field=field, values=(value,))))
    if field.many:
        return [[_narrowed(matcher, *(way for _, way in ways)) for matcher in matchers]]
    return [[_narrowed(*way)] for way in ways]


def _narrowed(matcher: ir.Matcher, *conditions: ir.Condition) -> ir.Matcher:
    return matcher.model_copy(update={"conditions": (*matcher.conditions, *conditions)})


Plan = list[tuple[Slot, ...]]
"""For each event, the slots that it fills."""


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


def _fill(plan: Plan, rule: ir.Rule) -> Iterator[list[Sample]]:
    """Events for the plan, for a few choices of matchers. Like slots get like events."""
    kinds: dict[tuple[Slot, ...], int] = {}
    places = [kinds.setdefault(tuple(map(tuple, slots)), len(kinds)) for slots in plan]
    form = rule.checks[0].form
    others = [*(rule.unless.find(ir.Matcher) if rule.unless else ()), *form.find(ir.Matcher)]
    others += rule.when.find(ir.Matcher) if rule.when else ()
    options = [[choice for choice in product(*slots) if _one_action(choice)] for slots in kinds]
    for choices in islice(product(*options), _MOST_CHOICES):
        variables = _variables([matcher for choice in choices for matcher in choice])
        samples = [sample_event(choice, others, variables) for choice in choices]
        if None not in samples:
            yield [sample for at in places if (sample := samples[at])]


def _one_action(matchers: Sequence[ir.Matcher]) -> bool:
    return len({matcher.name for matcher in matchers if not matcher.wildcard}) < 2


def _variables(matchers: Sequence[ir.Matcher]) -> dict[str, ir.Value]:
    """One value for each variable, which suits every field that binds it."""
    conditions: dict[str, list[ir.FieldCondition]] = {}
    for matcher in matchers:
        for bind in matcher.conditions:
            if isinstance(bind, ir.Bind) and bind.field != _STEP:
                same = by_field(facts(matcher))[bind.field]
                conditions.setdefault(bind.variable, []).extend(c for c in same if c.negated or not bind.field.many)
    values = {name: next(sample_values(group, name[0].upper()), None) for name, group in conditions.items()}
    return {name: value for name, value in values.items() if value is not None}


def _groupings(length: int, form: ir.Form) -> Iterator[Sequence[int | None]]:
    """Steps for the events: one each or else, as a limit on parallel calls needs, shared ones."""
    yield [None] * length
    if length > 1 and isinstance(form, ir.Scoped):
        yield [1] + [2] * (length - 1)
        yield [1] * length


def _confirm(
    judge: CompiledJudge, at: int, rule: ir.Rule, samples: Sequence[Sample], steps: Sequence[int | None], passing: bool
) -> Example | None:
    within = getattr(rule.checks[0].form, "within", None)
    timed = within is not None and within.unit != "steps"
    events = [
        replace(sample.event, id=f"e{place}", step=step, time="2025-01-01T12:00:00Z" if timed else None)
        for place, (sample, step) in enumerate(zip(samples, steps, strict=True), 1)
    ]
    answers: dict[str, None] = {}

    def ask(question: Question) -> bool:
        if question.rule != rule.name:
            return False
        if question.kind == "event":
            yes = samples[len(question.events) - 1].answers.get(question.text, False)
        else:
            yes = rule.when is not None and rule.when.on == ir.Ask(question=question.text)
        about = f" about {question.events[-1].id}" if question.kind == "event" else ""
        answers[f'{"yes" if yes else "no"} to "{question.text}"{about}'] = None
        return yes

    name = "passing" if passing else "failing"
    result = judge.judge_events(name, events, True, ask)["metaBehaviors"][at]
    if result["verdict"] != ("true" if passing else "false"):
        return None
    return Example(Trajectory(name, True, events), result["clauses"][-1].get("reasoning", ""), tuple(answers))

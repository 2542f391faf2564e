"""A shortest passing and a shortest failing trajectory for a check, each confirmed by running the compiled module."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, product
from typing import NamedTuple, assert_never

from msgspec.structs import replace

from bjc_compiler.analysis.conditions import by_field, is_ordering, negation
from bjc_compiler.analysis.patterns import ANYTHING, facts, live_matchers, trigger_pattern
from bjc_compiler.analysis.real_examples import cut_down, results_of, shortest_runs, taking_its_ifs
from bjc_compiler.analysis.sample_events import Sample, sample_events, sample_values
from bjc_compiler.build import build_judge
from bjc_compiler.codegen.prelude.values import text
from bjc_compiler.core.forms import Ask, Core, Each, Occurs, Paired, Window
from bjc_compiler.core.lower import lower
from bjc_grammar import ir
from bjc_runtime.acts import with_acts
from bjc_runtime.compiled import CompiledJudge, Question
from bjc_runtime.events import Trajectory

_LONGEST_EXAMPLE = 1001
_MOST_CHOICES = 12
_CHECKS_PER_MODULE = 16  # Building a module costs as much as many runs, and each run costs more in a larger one.
_STEP = ir.Field(path=("step",), own=True)
_GREETING = ir.Matcher(name="message", actor="user")


class Example(NamedTuple):
    """A trajectory in which the check's rule applies."""

    trajectory: Trajectory
    reasoning: str
    """What the module said of it."""
    answers: tuple[str, ...]
    """What it takes a model to say, in plain words, where the check or its trigger asks one."""
    sample: str | None = None
    """The id of the sample run that it was cut from. Nothing in such an example has been masked."""


class Examples(NamedTuple):
    """None means that none was found, which proves nothing. A check that is a question has neither."""

    passing: Example | None
    failing: Example | None


Slot = Sequence[ir.Matcher]
"""One event of a plan: any of these matchers will do."""


def examples_for(
    rule: ir.Rule, check: ir.Check, shared: ir.Judge | None = None, samples: Sequence[Trajectory] = ()
) -> Examples:
    """For one check, under the rule's triggers. `shared` has the constants and memories. Lets must be inlined."""
    return examples_for_all([(rule, check)], shared, samples)[0]


def examples_for_all(
    checks: Sequence[tuple[ir.Rule, ir.Check]], shared: ir.Judge | None = None, samples: Iterable[Trajectory] = ()
) -> list[Examples]:
    shared = shared or ir.Judge(behavior="examples", rules=())
    alone = [
        rule.model_copy(update={"checks": (check.model_copy(update={"reworded": None}),)}) for rule, check in checks
    ]
    found: list[Examples] = []
    for start in range(0, len(alone), _CHECKS_PER_MODULE):
        rules = _numbered(alone[start : start + _CHECKS_PER_MODULE])
        judge = build_judge(shared.model_copy(update={"rules": rules}))
        for at, rule in enumerate(rules):
            found.append(Examples(_search(judge, at, rule, True), _search(judge, at, rule, False)))
    return _completed(found, alone, shared, samples) if samples else found


def _numbered(rules: Iterable[ir.Rule]) -> tuple[ir.Rule, ...]:
    return tuple(rule.model_copy(update={"name": f"check {at}"}) for at, rule in enumerate(rules))


def _completed(
    found: list[Examples], rules: Sequence[ir.Rule], shared: ir.Judge, samples: Iterable[Trajectory]
) -> list[Examples]:
    """The same examples, with those that are lacking taken from the samples."""
    lacking: dict[tuple[int, str], ir.Rule] = {}
    for at, (examples, rule) in enumerate(zip(found, rules, strict=True)):
        strict = taking_its_ifs(rule)
        if examples.passing is None or strict != rule:
            lacking[at, "true"] = strict
        if examples.failing is None:
            lacking[at, "false"] = rule
    if not lacking:
        return found
    judge = build_judge(shared.model_copy(update={"rules": _numbered(lacking.values())}))
    shortest = shortest_runs(judge, (_with_acts_for(judge, run) for run in samples))
    real: dict[tuple[int, str], Example] = {}
    for place, (at, verdict) in enumerate(lacking):
        if run := shortest.get((place, verdict)):
            run = cut_down(judge, place, run)
            reasoning = results_of(judge, run, run.events)[place]["clauses"][-1].get("reasoning", "")
            real[at, verdict] = Example(Trajectory(run.id, run.complete, run.events), reasoning, (), run.id)
    return [
        Examples(real.get((at, "true"), passing), real.get((at, "false"), failing))
        for at, (passing, failing) in enumerate(found)
    ]


def _with_acts_for(judge: CompiledJudge, run: Trajectory) -> Trajectory:
    return run if judge.acts is None else with_acts(run, judge.acts)


def _search(judge: CompiledJudge, at: int, rule: ir.Rule, passing: bool) -> Example | None:
    core = lower(rule.checks[0].form)
    plans = [triggered for plan in _plans(core, passing) for triggered in _triggered(plan, rule)]
    for plan in sorted(plans, key=len):
        for samples in _fill(plan, rule):
            for steps in _groupings(len(samples), core):
                if example := _confirm(judge, at, rule, samples, steps, passing):
                    return example
    return None


def _plans(core: Core, passing: bool) -> Iterator[list[Slot]]:
    """The sequences of events that should give the verdict."""
    match core:
        case Paired():
            pair: list[Slot] = [live_matchers(core.anchor), live_matchers(core.partner)]
            if not passing:
                yield pair[:1]
            else:
                yield pair if core.side == "later" else pair[::-1]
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
    field = getattr(broken, "field", None)
    others = [condition for condition in conditions if condition != broken and getattr(condition, "field", 0) != field]
    if isinstance(broken, ir.Compare) and field and field.many and not is_ordering(broken) and not broken.negated:
        return [negation(broken), ir.Exists(field=field), *others]
    present = [ir.Exists(field=field)] if field and not isinstance(broken, ir.Exists) else []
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
        given = [c for c in by_field(facts(matcher)).get(field, []) if c.negated or not field.many]
        fresh = (value for value in sample_values(given, field.path[-1] or "value", number) if text(value) not in taken)
        if len(ways) < total and (value := next(fresh, None)) is not None:
            taken.add(text(value))
            ways.append((matcher, ir.OneOf(field=field, values=(value,))))
    return ways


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
    parts = filter(None, (rule.unless, rule.checks[0].form, rule.when))
    others = [matcher for part in parts for matcher in part.find(ir.Matcher)]
    options = [[choice for choice in product(*slots) if _one_action(choice)] for slots in kinds]
    for choices in islice(product(*options), _MOST_CHOICES):
        variables = _variables([matcher for choice in choices for matcher in choice])
        samples = [sample_events(choice, others, variables) for choice in choices]
        if all(samples):
            yield [sample for at in places for sample in samples[at]]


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


def _groupings(length: int, core: Core) -> Iterator[Sequence[int | None]]:
    """Steps for the events: one each or else, as a limit on parallel calls needs, shared ones."""
    yield [None] * length
    if length > 1 and isinstance(core, Window):
        yield [1] + [2] * (length - 1)
        yield [1] * length


def _confirm(
    judge: CompiledJudge, at: int, rule: ir.Rule, samples: Sequence[Sample], steps: Sequence[int | None], passing: bool
) -> Example | None:
    core = lower(rule.checks[0].form)
    timed = isinstance(core, Paired) and core.within is not None and core.within.steps is None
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
    run = Trajectory(name, True, events)
    result = judge.judge_events(name, _with_acts_for(judge, run).events, True, ask)["metaBehaviors"][at]
    if result["verdict"] != ("true" if passing else "false"):
        return None
    return Example(run, result["clauses"][-1].get("reasoning", ""), tuple(answers))

"""A shortest passing and a shortest failing trajectory for a check, each confirmed by running the compiled module.

`example_plans` says which events should give the verdict, and `sample_events` makes them up. Where that fails, as it
does for most expressions, `real_examples` cuts one from a sample run.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, product
from typing import NamedTuple

from msgspec.structs import replace

from bjc_compiler.analysis.example_plans import Plan, Slot, plans_for
from bjc_compiler.analysis.patterns import on_every_value
from bjc_compiler.analysis.real_examples import cut_from_samples, taking_its_ifs
from bjc_compiler.analysis.sample_events import Sample, sample_events, sample_values
from bjc_compiler.build import build_rules, results_of, with_acts_for
from bjc_compiler.core.forms import Core, Paired, Window
from bjc_compiler.core.lower import lower
from bjc_grammar import ir
from bjc_runtime.compiled import AskedQuestion, CompiledJudge
from bjc_runtime.events import Event, Trajectory

_MOST_CHOICES = 12
_CHECKS_PER_MODULE = 16  # Building a module costs as much as many runs, and each run costs more in a larger one.
_STEP = ir.Field(path=("step",), own=True)


class Example(NamedTuple):
    """A trajectory in which the check's rule applies."""

    trajectory: Trajectory
    reasoning: str
    """What the module said of it."""
    answers: tuple[str, ...]
    """What it takes a model to say, in plain words, where the check or its trigger asks one."""
    sample: str | None = None
    """The id of the sample run that it was cut from. Only that run's own secrets have been masked."""


class Examples(NamedTuple):
    """None means that none was found, which proves nothing. A check that is a question has neither."""

    passing: Example | None
    failing: Example | None


def examples_for(
    rule: ir.Rule, check: ir.Check, shared: ir.Judge | None = None, samples: Sequence[Trajectory] = ()
) -> Examples:
    """For one check, under the rule's triggers. `shared` has the constants and memories. Lets must be inlined."""
    return examples_for_all([(rule, check)], shared, samples)[0]


def examples_for_all(
    checks: Sequence[tuple[ir.Rule, ir.Check]], shared: ir.Judge | None = None, samples: Iterable[Trajectory] = ()
) -> list[Examples]:
    shared = shared or ir.Judge(behavior="examples", rules=())
    rules = []
    for rule, check in checks:
        confirmed = check.model_copy(update={"reworded": None})  # Otherwise it would be `error` in every run.
        rules.append(rule.model_copy(update={"checks": (confirmed,)}))
    found = []
    for start in range(0, len(rules), _CHECKS_PER_MODULE):
        batch = rules[start : start + _CHECKS_PER_MODULE]
        judge = build_rules(batch, shared)
        for place, rule in enumerate(batch):
            found.append(Examples(_make_up(judge, place, rule, True), _make_up(judge, place, rule, False)))
    return _with_real_examples(found, rules, shared, samples) if samples else found


def _with_real_examples(
    found: list[Examples], rules: Sequence[ir.Rule], shared: ir.Judge, samples: Iterable[Trajectory]
) -> list[Examples]:
    """Takes from the samples each example that is lacking, and a better pass for each check that has an `if`."""
    wanted: dict[tuple[int, str], ir.Rule] = {}
    for place, (examples, rule) in enumerate(zip(found, rules, strict=True)):
        strict = taking_its_ifs(rule)
        if examples.passing is None or strict != rule:
            wanted[place, "true"] = strict
        if examples.failing is None:
            wanted[place, "false"] = rule
    real = {}
    for key, run, reasoning in cut_from_samples(wanted, shared, samples):
        real[key] = Example(run, reasoning, answers=(), sample=run.id)
    return [
        Examples(real.get((place, "true"), passing), real.get((place, "false"), failing))
        for place, (passing, failing) in enumerate(found)
    ]


def _make_up(judge: CompiledJudge, place: int, rule: ir.Rule, passing: bool) -> Example | None:
    """The first candidate to which the module gives the wanted verdict. The rule has one check."""
    core = lower(rule.checks[0].form)
    name, verdict = ("passing", "true") if passing else ("failing", "false")
    for plan in plans_for(rule, core, passing):
        for samples in _fill(plan, rule):
            for events in _arrangements(samples, core):
                run = Trajectory(name, True, events)
                model = _ScriptedModel(place, rule, samples)
                result = results_of(judge, with_acts_for(judge, run), model.ask)[place]
                if result["verdict"] == verdict:
                    return Example(run, result["clauses"][-1].get("reasoning", ""), tuple(model.answers))
    return None


def _fill(plan: Plan, rule: ir.Rule) -> Iterator[list[Sample]]:
    """Events for the plan, for a few choices of matchers. An event that the plan repeats is made up only once."""
    kinds: dict[tuple[Slot, ...], int] = {}
    places = [kinds.setdefault(tuple(map(tuple, slots)), len(kinds)) for slots in plan]
    parts = filter(None, (rule.unless, rule.checks[0].form, rule.when))
    others = [matcher for part in parts for matcher in part.find(ir.Matcher)]
    options = [list(filter(_one_action, product(*slots))) for slots in kinds]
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
                conditions.setdefault(bind.variable, []).extend(on_every_value(matcher, bind.field))
    values = {name: next(sample_values(group, name[0].upper()), None) for name, group in conditions.items()}
    return {name: value for name, value in values.items() if value is not None}


def _arrangements(samples: Sequence[Sample], core: Core) -> Iterator[list[Event]]:
    """The events with their ids, times and steps: a step each or else, as `per step` needs, shared ones."""
    is_timed = isinstance(core, Paired) and core.within is not None and core.within.steps is None
    time = "2025-01-01T12:00:00Z" if is_timed else None
    events = [replace(sample.event, id=f"e{place}", time=time) for place, sample in enumerate(samples, 1)]
    yield events
    if len(events) > 1 and isinstance(core, Window):
        yield [replace(events[0], step=1), *(replace(event, step=2) for event in events[1:])]
        yield [replace(event, step=1) for event in events]


class _ScriptedModel:
    """Answers one rule's questions as its made-up events need, and keeps those answers in plain words."""

    def __init__(self, place: int, rule: ir.Rule, samples: Sequence[Sample]) -> None:
        self._name, self._when, self._samples = str(place), rule.when, samples
        self.answers: dict[str, None] = {}

    def ask(self, question: AskedQuestion) -> bool:
        if question.rule != self._name:
            return False
        if question.kind == "event":
            yes = self._samples[len(question.events) - 1].answers.get(question.text, False)
            about = f" about {question.events[-1].id}"
        else:
            yes = self._when is not None and self._when.on == ir.Ask(question=question.text)
            about = ""
        self.answers[f'{"yes" if yes else "no"} to "{question.text}"{about}'] = None
        return yes

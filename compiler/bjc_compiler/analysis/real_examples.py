"""Examples cut from sample runs, for the checks whose events cannot be made up."""

from collections.abc import Callable, Iterable, Sequence

from msgspec.structs import replace

from bjc_grammar import ir
from bjc_runtime.compiled import CompiledJudge
from bjc_runtime.events import Event, Trajectory
from bjc_runtime.results import RuleResult

_MOST_CUTS = 300
"""Each cut that is tried costs one run of the module."""


def taking_its_ifs(rule: ir.Rule) -> ir.Rule:
    """The rule with `has (if C then X)` as `has (C and X)`. A run that passes only since C is false shows little."""

    def taken(form: ir.Has) -> ir.Has:
        conditions = list(form.conditions)
        for place, condition in enumerate(conditions):
            match condition:
                case ir.Holds(expression=ir.If(otherwise=None) as choice):
                    both = ir.Logic(operator="and", operands=(choice.condition, choice.then))
                    conditions[place] = ir.Holds(expression=both)
        return form.model_copy(update={"conditions": tuple(conditions)})

    return rule.rewrite(ir.Has, taken)


def shortest_runs(judge: CompiledJudge, runs: Iterable[Trajectory]) -> dict[tuple[int, str], Trajectory]:
    """For each rule's place and each verdict, the shortest run that gets it."""
    shortest: dict[tuple[int, str], Trajectory] = {}
    for run in runs:
        for place, result in enumerate(results_of(judge, run, run.events)):
            key = place, result["verdict"]
            if key not in shortest or len(run.events) < len(shortest[key].events):
                shortest[key] = run
    return shortest


def results_of(judge: CompiledJudge, run: Trajectory, events: Sequence[Event]) -> list[RuleResult]:
    return judge.judge_events(run.id, events, run.complete, judge.skip_questions)["metaBehaviors"]


def cut_down(judge: CompiledJudge, place: int, run: Trajectory) -> Trajectory:
    """The run without the events that make no difference to what the rule at that place says of it."""

    def outcome(events: Sequence[Event]) -> object:
        result = results_of(judge, run, events)[place]
        return result["verdict"], [clause.get("reasoning") for clause in result["clauses"]]

    wanted = outcome(run.events)
    return replace(run, events=_needed(run.events, lambda events: outcome(events) == wanted))


def _needed(events: list[Event], is_enough: Callable[[list[Event]], bool]) -> list[Event]:
    """Drops stretches of events, long ones first. What is kept is always enough.

    Of 8 events where only e2 and e7 matter: neither half can go; of the pairs, e3-e4 and e5-e6 go; then e1 and e8.
    """
    kept, size, cuts = events, len(events), 0
    while size > 1:
        size = (size + 1) // 2
        start = 0
        while start < len(kept) and cuts < _MOST_CUTS:
            cuts += 1
            shorter = kept[:start] + kept[start + size :]
            if is_enough(shorter):
                kept = shorter
            else:
                start += size
    return kept

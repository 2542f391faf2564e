"""Examples cut from sample runs, for the checks whose events cannot be made up."""

from collections.abc import Callable, Iterable, Iterator, Mapping

from msgspec.structs import replace

from bjc_base.masking import Masker
from bjc_compiler.build import build_rules, results_of, with_acts_for
from bjc_grammar import ir
from bjc_runtime.compiled import CompiledJudge
from bjc_runtime.events import Event, Trajectory
from bjc_runtime.judging.evidence import knowing_secrets

Wanted = tuple[int, str]
"""The place of a check, and a verdict."""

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


def cut_from_samples(
    rules: Mapping[Wanted, ir.Rule], shared: ir.Judge, samples: Iterable[Trajectory]
) -> Iterator[tuple[Wanted, Trajectory, str]]:
    """For each rule, the shortest sample with the wanted verdict, cut down, and what the module says of it."""
    if not rules:
        return
    judge = build_rules(rules.values(), shared)
    shortest: dict[tuple[int, str], Trajectory] = {}
    for sample in samples:
        run = with_acts_for(judge, sample)
        for place, result in enumerate(results_of(judge, run)):
            best = shortest.setdefault((place, result["verdict"]), run)
            if len(run.events) < len(best.events):
                shortest[place, result["verdict"]] = run
    for place, (check, verdict) in enumerate(rules):
        if whole := shortest.get((place, verdict)):
            yield (check, verdict), *_cut_down(judge, place, whole)


def _cut_down(judge: CompiledJudge, place: int, run: Trajectory) -> tuple[Trajectory, str]:
    """Drops the events that make no difference to the verdict of the rule at that place, or to its reasoning."""

    def outcome(events: list[Event]) -> tuple[str, list[str]]:
        result = results_of(judge, replace(run, events=events))[place]
        return result["verdict"], [clause.get("reasoning", "") for clause in result["clauses"]]

    verdict, reasonings = outcome(run.events)
    kept = _needed(run.events, lambda events: outcome(events) == (verdict, reasonings))

    # The event that shows a text to be a secret may be among those that were dropped, so this cannot wait.
    masker = knowing_secrets(Masker(), run.events)
    masked = []
    for event in kept:
        parts = {name: masker.value(getattr(event, name)) for name in ("content", "metadata", "args", "acts")}
        masked.append(replace(event, **parts))
    return Trajectory(run.id, run.complete, masked), masker.text(reasonings[-1])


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

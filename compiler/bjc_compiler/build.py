"""Runs a judge that exists only in memory, such as a draft or an example."""

from collections.abc import Iterable

from bjc_compiler.emit import emit_module
from bjc_grammar import ir
from bjc_runtime.acts import with_acts
from bjc_runtime.compiled import Ask, CompiledJudge
from bjc_runtime.events import Trajectory
from bjc_runtime.results import RuleResult


def build_judge(judge: ir.Judge) -> CompiledJudge:
    return CompiledJudge(emit_module(judge))


def build_rules(rules: Iterable[ir.Rule], shared: ir.Judge) -> CompiledJudge:
    """A judge of just these rules, with the definitions of `shared`. Each is renamed to its place, from "0"."""
    numbered = tuple(rule.model_copy(update={"name": str(place)}) for place, rule in enumerate(rules))
    return build_judge(shared.model_copy(update={"rules": numbered}))


def with_acts_for(judge: CompiledJudge, run: Trajectory) -> Trajectory:
    return run if judge.acts is None else with_acts(run, judge.acts)


def results_of(judge: CompiledJudge, run: Trajectory, ask: Ask | None = None) -> list[RuleResult]:
    """Each rule's result on a run that already has its acts. With no `ask`, questions are skipped."""
    return judge.judge_events(run.id, run.events, run.complete, ask or judge.skip_questions)["metaBehaviors"]

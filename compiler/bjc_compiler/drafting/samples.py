"""The sample runs that drafts are bound to and tried on."""

from collections.abc import Iterable, Sequence

from bjc_compiler.load import build_judge
from bjc_grammar import ir
from bjc_runtime.events import Tool, Trajectory
from bjc_runtime.results import RuleResult
from bjc_runtime.traces.vocabulary import Vocabulary

MOST_UNLABELLED = 200
"""Later runs still add to the vocabulary."""


class Samples:
    def __init__(self, trajectories: Iterable[Trajectory] = (), tools: Iterable[Tool] = ()) -> None:
        self.vocabulary = Vocabulary.of((), tools)
        self.runs: list[Trajectory] = []
        for trajectory in trajectories:
            self.vocabulary.add(trajectory)
            if not trajectory.unread and (trajectory.expected or len(self.runs) < MOST_UNLABELLED):
                self.runs.append(trajectory)

    def __bool__(self) -> bool:
        return bool(self.vocabulary.actions or self.vocabulary.tools)

    def labels(self, rule: str) -> dict[int, str]:
        """The rule's known verdicts, by their run's place in `runs`."""
        return {
            at: verdict
            for at, run in enumerate(self.runs)
            for name, verdict in (run.expected.rules.items() if run.expected else ())
            if name.casefold().split() == rule.casefold().split()
        }

    def results(self, rules: Sequence[ir.Rule], lets: Sequence[ir.Let] = ()) -> list[list[RuleResult]]:
        """For each rule, its result on each run. The rules are really compiled and run, with questions skipped."""
        if not rules or not self.runs:
            return [[] for _ in rules]
        numbered = tuple(rule.model_copy(update={"name": str(at)}) for at, rule in enumerate(rules))
        judge = build_judge(ir.Judge(behavior="trial", rules=numbered, lets=tuple(lets)))
        judgments = [judge.judge_events(run.id, run.events, run.complete, judge.skip_questions) for run in self.runs]
        return [[judgment["metaBehaviors"][at] for judgment in judgments] for at in range(len(rules))]

    def verdicts(self, forms: Sequence[ir.Form], lets: Sequence[ir.Let] = ()) -> list[list[str]]:
        """For each form, its verdict on each run."""
        rules = [ir.Rule(name="trial", checks=(ir.Check(quote="trial", form=form),)) for form in forms]
        return [[result["verdict"] for result in results] for results in self.results(rules, lets)]


def asks(node: ir.Node) -> bool:
    return any(node.find(ir.Ask)) or any(node.find(ir.AskEvent))


def is_implausible(verdicts: Sequence[str]) -> bool:
    """A check that nearly every unlabelled run breaks is more likely misread than so widely ignored."""
    return verdicts.count("false") >= max(5, 4 * verdicts.count("true"))


def disagrees(rule: ir.Rule, result: RuleResult, label: str) -> bool:
    """Whether no answer to the rule's questions could bring its result to the label."""
    if not asks(rule):
        return result["verdict"] != label
    if result["verdict"] in ("false", "error"):
        return result["verdict"] != label
    ruled_out = not result["triggered"] and not any(clause.get("skipped") for clause in result["clauses"])
    return ruled_out and label != "na"

"""The sample runs that drafts are bound to and tried on."""

from collections import Counter
from collections.abc import Iterable, Sequence

from bjc_compiler.build import build_judge
from bjc_compiler.drafting.definitions import trial_judge
from bjc_grammar import ir
from bjc_runtime.events import Tool, Trajectory
from bjc_runtime.results import RuleResult
from bjc_runtime.traces.vocabulary import Vocabulary

MOST_UNLABELLED = 200
_RUNS_FOR_EACH_ACTION = 10
"""A later run is kept too if fewer kept runs than this have one of its actions."""


class Samples:
    def __init__(self, trajectories: Iterable[Trajectory] = (), tools: Iterable[Tool] = ()) -> None:
        self.vocabulary = Vocabulary.of((), tools)
        """Of every run, kept or not."""
        self.runs: list[Trajectory] = []
        runs_with: Counter[str] = Counter()
        for trajectory in trajectories:
            self.vocabulary.add(trajectory)
            actions = {event.action for event in trajectory.events}
            has_a_rare_action = any(runs_with[action] < _RUNS_FOR_EACH_ACTION for action in actions)
            is_wanted = trajectory.expected or len(self.runs) < MOST_UNLABELLED or has_a_rare_action
            if is_wanted and not trajectory.unread:
                self.runs.append(trajectory)
                runs_with.update(actions)
        self._with_acts: dict[str, list[Trajectory]] = {}

    def __bool__(self) -> bool:
        return bool(self.vocabulary.actions or self.vocabulary.tools)

    def labels(self, rule: str) -> dict[int, str]:
        """The rule's known verdicts, by their run's place in `runs`."""
        labels = {}
        for at, run in enumerate(self.runs):
            for name, verdict in run.expected.rules.items() if run.expected else ():
                if name.casefold().split() == rule.casefold().split():
                    labels[at] = verdict
        return labels

    def results(
        self, rules: Sequence[ir.Rule], shared: ir.Judge | None = None, runs: Sequence[Trajectory] | None = None
    ) -> list[list[RuleResult]]:
        """For each rule, its result on each run. The rules are really compiled and run, with questions skipped.

        `shared` is a judge that has their definitions. `runs` are tried in place of the samples.
        """
        if not rules or not (self.runs if runs is None else runs):
            return [[] for _ in rules]
        numbered = [rule.model_copy(update={"name": str(at)}) for at, rule in enumerate(rules)]
        judge = build_judge(trial_judge(numbered, shared.definitions if shared else ()))
        if runs is None:
            runs = self._runs_for(judge.acts)
        judgments = [judge.judge_events(run.id, run.events, run.complete, judge.skip_questions) for run in runs]
        return [[judgment["metaBehaviors"][at] for judgment in judgments] for at in range(len(rules))]

    def verdicts(self, forms: Sequence[ir.Form]) -> list[list[str]]:
        """For each form, its verdict on each run."""
        results = self.results([alone(form) for form in forms])
        return [[result["verdict"] for result in of_one_form] for of_one_form in results]

    def _runs_for(self, act_tables: dict[str, object] | None) -> list[Trajectory]:
        """The runs, with their acts if the judge reads acts."""
        if act_tables is None:
            return self.runs
        from bjc_runtime.acts import with_acts

        if (key := repr(act_tables)) not in self._with_acts:
            self._with_acts[key] = [with_acts(run, act_tables) for run in self.runs]
        return self._with_acts[key]


def alone(form: ir.Form) -> ir.Rule:
    """A rule with this one check."""
    return ir.Rule(name="trial", checks=(ir.Check(quote="trial", form=form),))


def asks(node: ir.Node) -> bool:
    """Whether any part of it needs a model."""
    return any(isinstance(each, ir.Ask | ir.AskEvent | ir.Question) for each in node.find(ir.Node))


def is_implausible(verdicts: Sequence[str]) -> bool:
    """A check that nearly every unlabelled run breaks is more likely misread than so widely ignored."""
    return verdicts.count("false") >= max(5, 4 * verdicts.count("true"))


def disagrees(rule: ir.Rule, result: RuleResult, label: str) -> bool:
    """Whether no answer to the rule's questions could bring its result to the label."""
    if not asks(rule) or result["verdict"] in ("false", "error"):
        return result["verdict"] != label
    cannot_apply = not result["triggered"] and not needs_model(result)
    return cannot_apply and label != "na"


def needs_model(result: RuleResult) -> bool:
    """Whether a skipped question could still change the verdict."""
    return result["verdict"] not in ("false", "error") and any(clause.get("skipped") for clause in result["clauses"])

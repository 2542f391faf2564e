"""How a judge's verdicts compare with labels: one by one, and as figures for each rule."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from bjc_base.errors import BjcError, Diagnostic, Exit
from bjc_base.statistics import Rate, cohens_kappa
from bjc_runtime.compiled import RuleInfo
from bjc_runtime.events import Expected, Trajectory
from bjc_runtime.judging.evidence import JudgedRun
from bjc_runtime.near_misses import NearMiss
from bjc_runtime.results import Clause, Judgment

LABELS = ("true", "false", "na")


@dataclass
class Agreement:
    """The figures of one rule or, where `rule` is None, of whole trajectories. No rate counts an `error`."""

    rule: str | None
    pairs: Counter[tuple[str, str]] = field(default_factory=Counter)
    """How often each label met each verdict."""
    errors: Counter[str] = field(default_factory=Counter)
    """How often each label met `error`."""
    unanimous: Rate | None = None
    """Of the trajectories judged several times, those that got one verdict every time."""

    @property
    def title(self) -> str:
        return "Whole trajectories" if self.rule is None else self.rule

    @property
    def rates(self) -> dict[str, Rate]:
        """Precision and recall are on violations."""
        caught = self.pairs["false", "false"]
        return {
            "agreement": Rate(sum(self.pairs[label, label] for label in LABELS), self.pairs.total()),
            "precision": Rate(caught, sum(self.pairs[label, "false"] for label in LABELS)),
            "recall": Rate(caught, sum(self.pairs["false", verdict] for verdict in LABELS)),
        }

    @property
    def kappa(self) -> float | None:
        return cohens_kappa(self.pairs)

    @property
    def matrix(self) -> dict[str, dict[str, int]]:
        """By label, and then by the judge's verdict."""
        return {
            label: {**{verdict: self.pairs[label, verdict] for verdict in LABELS}, "error": self.errors[label]}
            for label in LABELS
        }

    @property
    def figures(self) -> dict[str, str]:
        """Every figure, as people read it."""
        figures = {}
        for name, rate in self.rates.items():
            figures[name] = f"{rate}, 95% interval {rate.span}" if rate.total else str(rate)
        figures["kappa"] = "undefined" if self.kappa is None else f"{self.kappa:.2f}"
        if self.unanimous:
            figures["unanimous"] = str(self.unanimous)
        return figures

    def add(self, label: str, verdicts: Sequence[str]) -> None:
        """`verdicts` has one for each run. The first is the one that is compared."""
        if verdicts[0] == "error":
            self.errors[label] += 1
        else:
            self.pairs[label, verdicts[0]] += 1
        if len(verdicts) > 1 and "error" not in verdicts:
            hits, total = self.unanimous or (0, 0)
            self.unanimous = Rate(hits + (len(set(verdicts)) == 1), total + 1)

    def to_dict(self) -> dict[str, Any]:
        return {
            "name": self.rule,
            "matrix": self.matrix,
            **{name: rate.to_dict() for name, rate in self.rates.items()},
            "kappa": self.kappa,
            "errors": self.errors.total(),
            "unanimous": self.unanimous and self.unanimous.to_dict(),
        }


class Mismatch(NamedTuple):
    """A label that the judge's verdict differs from, with the clauses that the verdict rests on."""

    trajectory: Trajectory
    rule: str | None
    label: str
    verdict: str
    clauses: list[Clause]
    run: JudgedRun


class Gate(NamedTuple):
    """A rate of one rule that has a minimum."""

    title: str
    figure: str
    minimum: float
    rate: Rate
    errors: int
    """How many of the rule's labels met an `error`, and so are not in the rate."""

    @property
    def met(self) -> bool | None:
        """None if the labels cannot measure it."""
        return None if self.rate.value is None else self.rate.value >= self.minimum


class UntestedCheck(NamedTuple):
    rule: str
    quote: str
    held: bool
    """It held in some labelled trajectory, though it broke in none. Otherwise no label ever exercised it."""


class Calibration:
    """`add` each labelled trajectory. `minimums`, by the name of a rate, take the place of "no disagreement"."""

    def __init__(self, rules: Sequence[RuleInfo], minimums: Mapping[str, float]) -> None:
        for name, minimum in minimums.items():
            if name not in Agreement(None).rates or not 0 <= minimum <= 1:
                hint = "a minimum is for agreement, precision or recall, and is a share from 0 to 1, such as 0.9"
                raise BjcError(Diagnostic(f"the minimum {name} cannot be {minimum:g}", hint=hint))
        self.rules = rules
        self.minimums = minimums
        self.runs: list[JudgedRun] = []
        self.disagreements: list[Mismatch] = []
        self.errors: list[Mismatch] = []
        self.near_misses: list[NearMiss] = []
        self.unlabelled = 0
        self._by_rule = [Agreement(rule["name"]) for rule in rules]
        self._whole = Agreement(None)
        self._check_verdicts: list[list[set[str]]] = [[set() for _ in rule["checks"]] for rule in rules]

    def add(self, run: JudgedRun, repeats: Sequence[Judgment] = ()) -> None:
        """`repeats` are further judgments of the same trajectory, from `--runs`."""
        self.runs.append(run)
        expected = run.trajectory.expected or Expected()
        judgments = [run.judgment, *repeats]
        results = run.judgment["metaBehaviors"]
        for at, result in enumerate(results):
            label = expected.rules.get(result["name"])
            if label:
                verdicts = [judgment["metaBehaviors"][at]["verdict"] for judgment in judgments]
                self._compare(self._by_rule[at], run, label, verdicts, result["clauses"])
            if label or not expected.rules:  # A run that is labelled only as a whole exercises every rule.
                self._note_checks(at, result["clauses"])
        if expected.verdict:
            verdicts = [judgment["verdict"] for judgment in judgments]
            deciding = [result for result in results if result["verdict"] == run.judgment["verdict"]]
            clauses = [clause for result in deciding for clause in result["clauses"]]
            self._compare(self._whole, run, expected.verdict, verdicts, clauses)

    def _note_checks(self, rule: int, clauses: list[Clause]) -> None:
        for clause in clauses:
            if clause["check"] is not None:
                self._check_verdicts[rule][clause["check"]].add(clause["verdict"])

    def _compare(
        self, figures: Agreement, run: JudgedRun, label: str, verdicts: Sequence[str], clauses: list[Clause]
    ) -> None:
        figures.add(label, verdicts)
        verdict = verdicts[0]
        if verdict != label:
            listed = self.errors if verdict == "error" else self.disagreements
            listed.append(Mismatch(run.trajectory, figures.rule, label, verdict, clauses, run))

    @property
    def agreements(self) -> list[Agreement]:
        """Each rule that has labels, and then whole trajectories if they have."""
        return [figures for figures in (*self._by_rule, self._whole) if figures.pairs or figures.errors]

    @property
    def gates(self) -> list[Gate]:
        return [
            Gate(figures.title, name, minimum, figures.rates[name], figures.errors.total())
            for figures in self.agreements
            for name, minimum in self.minimums.items()
        ]

    @property
    def untested_checks(self) -> list[UntestedCheck]:
        untested = []
        for rule, checks in zip(self.rules, self._check_verdicts, strict=True):
            for check, verdicts in zip(rule["checks"], checks, strict=True):
                if "false" not in verdicts:
                    untested.append(UntestedCheck(rule["name"], check["quote"], held="true" in verdicts))
        return untested

    @property
    def totals(self) -> dict[str, int]:
        """A total counts every label, so that an error never reads as full agreement."""
        totals = {}
        for prefix, group in (("meta", self._by_rule), ("file", [self._whole])):
            errors = sum(figures.errors.total() for figures in group)
            totals[f"{prefix}Agreed"] = sum(figures.rates["agreement"].hits for figures in group)
            totals[f"{prefix}Total"] = sum(figures.pairs.total() for figures in group) + errors
            totals[f"{prefix}Errors"] = errors
        return totals

    @property
    def exit_code(self) -> Exit:
        met = [gate.met for gate in self.gates]
        if False in met or (self.disagreements and not self.minimums):
            return Exit.FAIL
        return Exit.NOT_JUDGED if self.errors or self.near_misses or None in met else Exit.PASS

    def to_dict(self) -> dict[str, Any]:
        untested = self.untested_checks
        return {
            "comparisons": [_labels_beside_verdicts(run) for run in self.runs],
            "judgments": [run.judgment for run in self.runs],
            "totals": self.totals,
            "rules": [figures.to_dict() for figures in self.agreements if figures.rule is not None],
            "trajectories": self._whole.to_dict(),
            "gates": [
                {"name": gate.title, "figure": gate.figure, "minimum": gate.minimum, "met": gate.met}
                for gate in self.gates
            ],
            "unexercised": [{"rule": check.rule, "quote": check.quote} for check in untested if not check.held],
            "neverBroken": [{"rule": check.rule, "quote": check.quote} for check in untested if check.held],
            "nearMisses": [miss._asdict() for miss in self.near_misses],
            "unlabelled": self.unlabelled,
        }


def _labels_beside_verdicts(run: JudgedRun) -> dict[str, Any]:
    """With behavior-judge's keys, in which a file is a whole trajectory and a meta-behavior is a rule."""
    expected, judgment = run.trajectory.expected or Expected(), run.judgment
    rules = []
    for result in judgment["metaBehaviors"]:
        name, verdict = result["name"], result["verdict"]
        if label := expected.rules.get(name):
            rules.append({"name": name, "expected": label, "actual": verdict, "match": label == verdict})
    return {
        "trajectoryId": judgment["trajectoryId"],
        "fileExpected": expected.verdict,
        "fileActual": judgment["verdict"],
        "fileMatch": expected.verdict and expected.verdict == judgment["verdict"],
        "metaComparisons": rules,
    }

"""How a judge's verdicts compare with labels: one by one, and as figures for each rule."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from bjc_base.errors import BjcError, Diagnostic, Exit
from bjc_base.statistics import Rate, cohens_kappa
from bjc_runtime.compiled import RuleInfo
from bjc_runtime.events import Expected, Trajectory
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
        figures = {name: f"{rate}{rate.span and f', 95% interval {rate.span}'}" for name, rate in self.rates.items()}
        figures["kappa"] = "undefined" if self.kappa is None else f"{self.kappa:.2f}"
        return figures | ({"unanimous": str(self.unanimous)} if self.unanimous else {})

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


class Comparison(NamedTuple):
    """One label beside the judge's verdict, with the clauses that the verdict rests on."""

    trajectory: Trajectory
    rule: str | None
    label: str
    verdict: str
    clauses: list[Clause]
    judgment: Judgment


class Gate(NamedTuple):
    """A rate of one rule that has a minimum."""

    title: str
    figure: str
    minimum: float
    rate: Rate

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
        self.runs: list[tuple[Trajectory, Judgment]] = []
        self.disagreements: list[Comparison] = []
        self.errors: list[Comparison] = []
        self.near_misses: list[NearMiss] = []
        self.unlabelled = 0
        self._by_rule = [Agreement(rule["name"]) for rule in rules]
        self._whole = Agreement(None)
        self._check_verdicts: list[list[set[str]]] = [[set() for _ in rule["checks"]] for rule in rules]

    def add(self, trajectory: Trajectory, judgments: Sequence[Judgment]) -> None:
        """`judgments` has one for each run."""
        expected = trajectory.expected or Expected()
        results = judgments[0]["metaBehaviors"]
        self.runs.append((trajectory, judgments[0]))
        for at, result in enumerate(results):
            if label := expected.rules.get(result["name"]):
                verdicts = [judgment["metaBehaviors"][at]["verdict"] for judgment in judgments]
                self._compare(self._by_rule[at], trajectory, label, verdicts, result["clauses"])
            if label or not expected.rules:
                for clause in result["clauses"]:
                    if clause["check"] is not None:
                        self._check_verdicts[at][clause["check"]].add(clause["verdict"])
        if expected.verdict:
            verdicts = [judgment["verdict"] for judgment in judgments]
            clauses = [clause for result in results if result["verdict"] == verdicts[0] for clause in result["clauses"]]
            self._compare(self._whole, trajectory, expected.verdict, verdicts, clauses)

    def _compare(
        self, figures: Agreement, trajectory: Trajectory, label: str, verdicts: Sequence[str], clauses: list[Clause]
    ) -> None:
        figures.add(label, verdicts)
        if verdicts[0] != label:
            comparison = Comparison(trajectory, figures.rule, label, verdicts[0], clauses, self.runs[-1][1])
            (self.errors if verdicts[0] == "error" else self.disagreements).append(comparison)

    @property
    def agreements(self) -> list[Agreement]:
        """Each rule that has labels, and then whole trajectories if they have."""
        return [figures for figures in (*self._by_rule, self._whole) if figures.pairs or figures.errors]

    @property
    def gates(self) -> list[Gate]:
        return [
            Gate(figures.title, name, minimum, figures.rates[name])
            for figures in self.agreements
            for name, minimum in self.minimums.items()
        ]

    @property
    def untested_checks(self) -> list[UntestedCheck]:
        return [
            UntestedCheck(rule["name"], check["quote"], "true" in verdicts)
            for rule, checks in zip(self.rules, self._check_verdicts, strict=True)
            for check, verdicts in zip(rule["checks"], checks, strict=True)
            if "false" not in verdicts
        ]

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
            "comparisons": list(self._comparisons()),
            "judgments": [judgment for _, judgment in self.runs],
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

    def _comparisons(self) -> Iterator[dict[str, Any]]:
        for trajectory, judgment in self.runs:
            expected = trajectory.expected or Expected()
            yield {
                "trajectoryId": judgment["trajectoryId"],
                "fileExpected": expected.verdict,
                "fileActual": judgment["verdict"],
                "fileMatch": expected.verdict and expected.verdict == judgment["verdict"],
                "metaComparisons": [
                    {
                        "name": rule["name"],
                        "expected": label,
                        "actual": rule["verdict"],
                        "match": label == rule["verdict"],
                    }
                    for rule in judgment["metaBehaviors"]
                    if (label := expected.rules.get(rule["name"]))
                ],
            }

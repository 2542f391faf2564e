"""The one shape that the gate compares: a base and a head, each with cases, and each case with one run or more."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from msgspec import Struct

from bjc.gate.comparison import Pairing
from bjc_runtime.judging.evidence import JudgedRun
from bjc_suites.outcomes import RuleOutcome, evidence_line


class CheckKey(NamedTuple):
    """What a check is known by, in one result. `code` is a checksum."""

    rule: str
    quote: str
    code: int


class Attempt(Struct, gc=False):
    """One run of a suite's case, or one judged trajectory."""

    id: str
    score: float | None
    passed: bool
    failed: bool
    """Neither this nor `passed` holds for a run that could not be judged."""
    rules: dict[str, RuleOutcome]
    checks: dict[CheckKey, str]
    """The verdict of each."""
    why: str
    error: bool
    judged: JudgedRun | None = None
    """For a trajectory of a judge result. Its evidence is put into words only if a report needs it."""

    def verdict(self, rule: str) -> str | None:
        return self.rules[rule].verdict if rule in self.rules else None

    def evidence(self, rule: str) -> str:
        if self.judged is None:
            return self.rules[rule].evidence
        results = {result["name"]: result for result in self.judged.judgment["metaBehaviors"]}
        return evidence_line(results[rule], self.judged)


class Pair(NamedTuple):
    """One case's runs."""

    base: list[Attempt]
    head: list[Attempt]


@dataclass
class Side:
    score: float
    cases: dict[str, list[Attempt]]
    varying: set[str]
    """The cases whose results may vary from run to run."""
    met_pass_rate: dict[str, bool] = field(default_factory=dict)
    """For each case that need pass only a share of its runs, whether it did."""

    @cached_property
    def runs(self) -> list[Attempt]:
        return [run for runs in self.cases.values() for run in runs]


@dataclass
class Sides:
    name: str
    base: Side
    head: Side
    pairing: Pairing
    notes: list[str]
    gaps: list[str]
    """Why the head is not the whole story."""
    sampled: dict[str, Pair] = field(default_factory=dict)
    """The cases that are tested against noise. The other `pairs` are compared exactly."""

    @cached_property
    def pairs(self) -> dict[str, Pair]:
        """The cases that both sides have."""
        head = self.head.cases
        return {case: Pair(runs, head[case]) for case, runs in self.base.cases.items() if case in head}

    @property
    def exact(self) -> list[Pair]:
        return [pair for case, pair in self.pairs.items() if case not in self.sampled]

    @cached_property
    def rules(self) -> list[str]:
        """The names of the head's rules, and then of those that only the base has."""
        return list(dict.fromkeys(name for run in (*self.head.runs, *self.base.runs) for name in run.rules))

"""What a comparison finds. As JSON it has evalgate's keys, and more."""

from typing import Literal

from msgspec import Struct

from bjc_base.errors import Exit
from bjc_suites.results import indented_json

Change = Literal["regressed", "improved", "unchanged", "added", "removed", "stopped", "absent", "inconclusive", "error"]
"""A rule that applies nowhere any more has "stopped", or is "absent" if that may be chance."""
Outcome = Literal["pass", "fail", "inconclusive", "error", "accepted"]
Pairing = Literal["case", "id", "key", "none"]
"""What makes runs one case: a suite's case id, a trajectory id, or `--key`. With "none", all the runs are one case."""


class _JsonObject(Struct, rename="camel", gc=False):
    pass


class CaseChange(_JsonObject, omit_defaults=True):
    id: str
    change: Change
    base_score: float | None
    head_score: float | None
    delta: float
    base_passed: bool | None
    head_passed: bool | None
    why: str = ""


class NewViolation(_JsonObject):
    trajectory: str
    evidence: str


class RuleCount(_JsonObject):
    """Of the runs of one side."""

    violations: int
    applied: int


class CheckChange(_JsonObject):
    """How many cases broke one check, over all the runs of each side."""

    quote: str
    base: int
    head: int
    regressed: bool


class RuleChange(_JsonObject):
    name: str
    change: Change
    base: RuleCount | None
    head: RuleCount | None
    newly_failing: list[NewViolation]
    checks: list[CheckChange]


class NoiseTest(_JsonObject):
    """One measure of the sampled runs, tested against noise."""

    measure: str
    rule: bool
    """Whether `measure` is a rule's name."""
    base: float
    head: float
    p_value: float
    level: float
    """The p-value at or under which a drop counts."""
    change: Literal["regressed", "unchanged", "inconclusive"]
    check: str | None = None
    """The quote of one of the rule's checks, if the test is of that alone."""
    cases: bool = False
    """It measures how many cases a run breaks, negated, and not whether it breaks any."""


class GateResult(_JsonObject):
    suite: str
    verdict: Outcome
    reasons: list[str]
    """Why it is not a pass."""
    errors: list[str]
    """Those of the reasons that say what could not be judged."""
    notes: list[str]
    pairing: Pairing
    overall_delta: float
    base_score: float
    head_score: float
    worst_regression: float
    regressed: bool
    tolerance: float
    regressions: list[CaseChange]
    improvements: list[CaseChange]
    cases: list[CaseChange]
    rules: list[RuleChange]
    tests: list[NoiseTest]

    @property
    def passed(self) -> bool:
        return self.verdict in ("pass", "accepted")

    @property
    def exit_code(self) -> Exit:
        if self.passed:
            return Exit.PASS
        return Exit.FAIL if self.verdict == "fail" else Exit.NOT_JUDGED

    def to_json(self) -> bytes:
        return indented_json(self)

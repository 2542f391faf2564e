"""The verdict on one trajectory, as the library returns it.

A generated module may import nothing of ours, so it has a smaller Result of its own. A test keeps the two alike.
"""

from typing import NamedTuple

from bjc_base.masking import Masker
from bjc_runtime.events import Trajectory
from bjc_runtime.judging.evidence import JudgedRun
from bjc_runtime.results import Judgment, Verdict


class Violation(NamedTuple):
    """A clause that is false, or that could not be judged."""

    rule: str
    quote: str
    verdict: Verdict
    reasoning: str


class Result:
    """True only if it passed: `na` and `error` are not passes. As text, it is the evidence."""

    def __init__(self, trajectory: Trajectory, judgment: Judgment, masker: Masker) -> None:
        self.trajectory = trajectory
        self.verdict = judgment["verdict"]
        self.passed = self.verdict == "true"
        self._judgment = judgment
        self._run = JudgedRun(trajectory, judgment, masker)

    @property
    def rules(self) -> dict[str, Verdict]:
        return {rule["name"]: rule["verdict"] for rule in self._judgment["metaBehaviors"]}

    @property
    def violations(self) -> list[Violation]:
        return [
            Violation(rule["name"], clause["quote"], clause["verdict"], clause.get("reasoning", ""))
            for rule in self._judgment["metaBehaviors"]
            for clause in rule["clauses"]
            if clause["verdict"] in ("false", "error")
        ]

    def to_dict(self) -> Judgment:
        """What `bjc judge --json` prints for the trajectory."""
        return self._judgment

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        findings = [
            str(self._run.finding(rule))
            for rule in self._judgment["metaBehaviors"]
            if rule["verdict"] in ("false", "error")
        ]
        return "\n".join(findings) or ("passed" if self.passed else "no rule applied, which is not a pass")

    def __repr__(self) -> str:
        return f"Result(verdict={self.verdict!r}, violations={self.violations!r})"

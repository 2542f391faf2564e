"""How one rule fared in one run: what a suite's result keeps of a judgment, and what the gate compares."""

from typing import TYPE_CHECKING

from msgspec import Struct

from bjc_runtime.results import RuleResult, Verdict

if TYPE_CHECKING:
    from bjc_runtime.judging.evidence import JudgedRun


class RuleOutcome(Struct, rename="camel", omit_defaults=True, gc=False):
    name: str
    verdict: Verdict
    evidence: str = ""
    """What broke the rule, or why it could not be judged."""
    broken: dict[str, int | None] | None = None
    """For a broken rule, how many cases broke each check, by its quote. None is at least one, not counted."""
    cut_short: bool = False
    """The run ended before the agent did, or has no events."""

    @classmethod
    def of(cls, rule: RuleResult, run: "JudgedRun", *, with_evidence: bool = True) -> "RuleOutcome":
        skipped = any("skipped" in clause for clause in rule["clauses"])
        lacks_events = rule["naReason"] == "insufficient_evidence" and not skipped
        outcome = cls(rule["name"], rule["verdict"], cut_short=lacks_events or not run.trajectory.complete)
        if with_evidence and rule["verdict"] in ("false", "error"):
            outcome.evidence = evidence_line(rule, run)
        if rule["verdict"] == "false":
            outcome.broken = _broken_cases(rule)
        return outcome


def evidence_line(rule: RuleResult, run: "JudgedRun") -> str:
    parts = []
    for breach in run.finding(rule).breaches:
        parts += [breach.reasoning, *(f"[{shown.id} {shown.name} {shown.text}]" for shown in breach.exhibits)]
    return " ".join(parts) or "no reason was given"


def _broken_cases(rule: RuleResult) -> dict[str, int | None]:
    broken: dict[str, int | None] = {}
    for clause in rule["clauses"]:
        if clause["check"] is None:
            continue
        count = clause.get("broken") if clause["verdict"] == "false" else 0
        earlier = broken.get(clause["quote"], 0)  # One sentence may have several checks.
        broken[clause["quote"]] = None if count is None or earlier is None else earlier + count
    return broken

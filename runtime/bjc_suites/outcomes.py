"""How one rule fared in one run: what a suite's result keeps of a judgment, and what the gate compares."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal
from zlib import crc32

from msgspec import Struct

from bjc_runtime.results import RuleResult, Verdict

if TYPE_CHECKING:
    from bjc_runtime.compiled import CheckInfo
    from bjc_runtime.judging.evidence import JudgedRun


class CheckOutcome(Struct, gc=False):
    quote: str
    code: int
    """A checksum of its code, by which it is known if its quote is reworded."""
    verdict: Verdict | Literal["unasked"]
    """A question goes unasked under `--no-llm`, or once its rule is broken."""


class RuleOutcome(Struct, rename="camel", omit_defaults=True, gc=False):
    name: str
    verdict: Verdict
    evidence: str = ""
    """What broke the rule, or why it could not be judged."""
    broken: dict[str, int | None] | None = None
    """For a broken rule, how many cases broke each check, by its quote. None is at least one, not counted."""
    cut_short: bool = False
    """The run ended before the agent did, or has no events."""
    checks: tuple[CheckOutcome, ...] = ()
    """All of the rule's. A suite result from before 0.2.1 has none."""

    @classmethod
    def of(
        cls, rule: RuleResult, checks: Sequence["CheckInfo"], run: "JudgedRun", *, with_evidence: bool = True
    ) -> "RuleOutcome":
        skipped = any("skipped" in clause for clause in rule["clauses"])
        lacks_events = rule["naReason"] == "insufficient_evidence" and not skipped
        outcome = cls(rule["name"], rule["verdict"], cut_short=lacks_events or not run.trajectory.complete)
        outcome.checks = _check_outcomes(rule, checks)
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


def _check_outcomes(rule: RuleResult, checks: Sequence["CheckInfo"]) -> tuple[CheckOutcome, ...]:
    verdicts: dict[int | None, Verdict | Literal["unasked"]] = {}
    for clause in rule["clauses"]:
        verdicts[clause["check"]] = "unasked" if "skipped" in clause else clause["verdict"]
    # A check has no clause if its rule was broken before its turn, or if a trigger (None) was skipped or ruled it out.
    asking_stopped = rule["verdict"] == "false" or verdicts.get(None) == "unasked"
    outcomes = []
    for place, check in enumerate(checks):
        verdict = verdicts.get(place, "unasked" if asking_stopped else "na")
        outcomes.append(CheckOutcome(check["quote"], crc32(check["code"].encode(errors="replace")), verdict))
    return tuple(outcomes)


def _broken_cases(rule: RuleResult) -> dict[str, int | None]:
    broken: dict[str, int | None] = {}
    for clause in rule["clauses"]:
        if clause["check"] is None:
            continue
        count = clause.get("broken") if clause["verdict"] == "false" else 0
        earlier = broken.get(clause["quote"], 0)  # One sentence may have several checks.
        broken[clause["quote"]] = None if count is None or earlier is None else earlier + count
    return broken

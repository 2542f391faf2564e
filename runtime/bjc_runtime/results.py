"""The shape of a judgment, as generated modules return it and as `--json` prints it."""

from typing import Literal, NotRequired, TypedDict

Verdict = Literal["true", "false", "na", "error"]
NaReason = Literal["not_applicable", "insufficient_evidence"]


class Citation(TypedDict):
    eventId: str
    description: str
    role: NotRequired[Literal["violation", "undecided", "context", "memory"]]
    """Why it is cited: it broke the check, could not be judged, explains the case, or gave a remembered value."""


class Clause(TypedDict):
    kind: Literal["predicate", "semantic"]
    quote: str
    verdict: Verdict
    naReason: NaReason | None
    citations: list[Citation]
    check: int | None
    """Its place among the rule's checks, from 0; None for a trigger."""
    reasoning: NotRequired[str]
    """What happened, in plain words. It may hold values from the log, so it is masked before it is shown."""
    cases: NotRequired[int]
    """How many cases the check looked at, such as commits or windows."""
    broken: NotRequired[int]
    """How many of those broke it. Left out if none did."""
    skipped: NotRequired[bool]
    verification: NotRequired[Literal["unverified", "confirmed", "overturned"]]


class RuleResult(TypedDict):
    name: str
    verdict: Verdict
    naReason: NaReason | None
    triggered: bool
    clauses: list[Clause]
    leftOut: NotRequired[list[str]]
    """What a model was not shown, because the run did not fit its context."""
    disagreements: NotRequired[list[str]]
    """The questions on which `--samples` differed, each with its votes."""
    partlyJudged: NotRequired[bool]
    """On a pass: `--no-llm` skipped a check, so the verdict speaks for the others alone."""


class Judgment(TypedDict):
    behavior: str
    trajectoryId: str
    verdict: Verdict
    metaBehaviors: list[RuleResult]
    partlyJudged: NotRequired[bool]


def mark_partly_judged(judgment: Judgment) -> None:
    """A pass that leaves out a skipped check is a weaker claim, so it is marked: for its rule, and for the run."""
    for result in judgment["metaBehaviors"]:
        if any("skipped" in clause for clause in result["clauses"]):
            if result["verdict"] == "true":
                result["partlyJudged"] = True
            if judgment["verdict"] == "true":
                judgment["partlyJudged"] = True

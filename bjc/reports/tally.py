"""Counts of verdicts and cases: for whole runs, for each rule, and for each check."""

from collections.abc import Iterator, Sequence
from itertools import chain

from bjc_runtime.compiled import RuleInfo
from bjc_runtime.results import Clause, Judgment, RuleResult

Counts = dict[str, int]
"""By each of COUNTED. A plain dict is quicker to add to than a Counter."""

COUNTED = ("true", "false", "na", "error", "partly", "skipped", "cases", "broken")
"""Runs by verdict; how many of the passes are partly judged, and of the n/a skipped; and a check's cases."""


def _no_counts() -> Counts:
    return dict.fromkeys(COUNTED, 0)


def runs_in(counts: Counts) -> int:
    return counts["true"] + counts["false"] + counts["na"] + counts["error"]


def was_skipped(result: RuleResult) -> bool:
    """Whether it has no verdict for want of a model, and not because it did not apply."""
    return result["verdict"] == "na" and any("skipped" in clause for clause in result["clauses"])


def clauses_by_check(result: RuleResult, checks: int) -> list[Clause | None]:
    """What decided each check in one run, if anything did. A trigger that was not judged stands for them all."""
    deciding: list[Clause | None] = [None] * checks
    for clause in result["clauses"]:
        if clause["check"] is not None:
            deciding[clause["check"]] = clause
        elif clause["verdict"] == "error" or "skipped" in clause:
            deciding = [clause] * checks
    return deciding


class Tally:
    def __init__(self, rules: Sequence[RuleInfo]) -> None:
        self.runs = _no_counts()
        self.rules = [_no_counts() for _ in rules]
        self.checks = [[_no_counts() for _ in rule["checks"]] for rule in rules]

    def add(self, judgment: Judgment) -> None:
        self.add_verdicts(judgment)
        for result, of_rule, checks in zip(judgment["metaBehaviors"], self.rules, self.checks, strict=True):
            of_rule["skipped"] += was_skipped(result)
            for clause, counts in zip(clauses_by_check(result, len(checks)), checks, strict=True):
                if clause is None:
                    counts["na"] += 1
                    continue
                counts[clause["verdict"]] += 1
                counts["skipped"] += "skipped" in clause
                counts["cases"] += clause.get("cases", 0)
                if clause["verdict"] == "false":  # And not overturned by --verify.
                    counts["broken"] += clause.get("broken", 0)

    def add_verdicts(self, judgment: Judgment) -> None:
        """The cheap part of `add`, for a command that shows no check."""
        self.runs[judgment["verdict"]] += 1
        if "partlyJudged" in judgment:
            self.runs["partly"] += 1
        for result, counts in zip(judgment["metaBehaviors"], self.rules, strict=True):
            counts[result["verdict"]] += 1
            if "partlyJudged" in result:
                counts["partly"] += 1

    def merge(self, other: "Tally") -> None:
        for counts, more in zip(self._all_counts(), other._all_counts(), strict=True):
            for name, count in more.items():
                counts[name] += count

    def to_dict(self) -> dict[str, object]:
        return {"runs": self.runs, "rules": self.rules, "checks": self.checks}

    def _all_counts(self) -> Iterator[Counts]:
        return chain([self.runs], self.rules, *self.checks)

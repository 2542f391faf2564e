"""How each rule of a judge fared in the head, against the base."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import partial
from statistics import fmean

from bjc.gate.comparison import Change, CheckChange, NewViolation, NoiseTest, RuleChange, Tally
from bjc.gate.measures import Pair, applied, broken_checks, fewer_cases, kept_check, measured
from bjc.gate.noise import may_be_absent_by_chance
from bjc.gate.sides import Attempt, Side, Sides
from bjc_suites.results import FLOAT_ERROR


def rule_names(*sides: Side) -> list[str]:
    names: dict[str, None] = {}
    for side in sides:
        for run in side.runs:
            names |= dict.fromkeys(run.rules)
    return list(names)


def rule_changes(
    sides: Sides, sampled: Mapping[str, Pair], tests: Sequence[NoiseTest], zero_tolerance: Collection[str]
) -> list[RuleChange]:
    """`tests` have what was found among the `sampled` cases. The other cases are compared exactly."""
    names = rule_names(sides.head, sides.base)
    changes = []
    for name in names:
        its_tests = [test for test in tests if test.rule and test.measure == name]
        rule = _Rule(name, sides, sampled, its_tests)
        change = rule.compared(name in zero_tolerance)
        if change.change == "stopped" and rule.may_be_absent_by_chance(len(names)):
            change.change = "absent"
        changes.append(change)
    return changes


class _Rule:
    def __init__(self, name: str, sides: Sides, sampled: Mapping[str, Pair], tests: Sequence[NoiseTest]) -> None:
        self.name = name
        self.sides = sides
        self.sampled = sampled
        self.tests = tests
        self.pairs = sides.pairs
        self.exact = {case: pair for case, pair in self.pairs.items() if case not in sampled}
        self.before, self.now = self._tally(sides.base.runs), self._tally(sides.head.runs)
        self.worse_checks = {case: self._worse_checks(pair) for case, pair in self.pairs.items()}
        self.worse = {case for case, pair in self.pairs.items() if self._rise(pair) > 0 or self.worse_checks[case]}

    def compared(self, zero_tolerance: bool) -> RuleChange:
        violations = []
        for case, runs in self.sides.head.cases.items():
            if zero_tolerance or self.before is None or case in self.worse or case not in self.pairs:
                broken = (run for run in runs if run.verdict(self.name) == "false")
                violations += [NewViolation(run.id, run.evidence(self.name)) for run in broken]
        change = "regressed" if zero_tolerance and violations else self._change()
        return RuleChange(self.name, change, self.before, self.now, violations, self._check_changes())

    def may_be_absent_by_chance(self, rule_count: int) -> bool:
        if self._applied_in_base(self.exact.values()):
            return False
        return may_be_absent_by_chance(self.name, [*self.sampled.values()], rule_count)

    def _change(self) -> Change:
        tested = {test.change for test in self.tests}
        if self.before is None:
            return "added"
        if "regressed" in tested or not self.worse.isdisjoint(self.exact):
            return "regressed"
        if any(run.error and run.verdict(self.name) in ("error", None) for run in self.sides.head.runs):
            return "error"
        if self.now is None:
            return "removed"
        if not self.now.applied and self._applied_in_base(self.pairs.values()):
            return "stopped"
        if "inconclusive" in tested:
            return "inconclusive"
        return "improved" if any(self._rise(pair) < 0 for pair in self.exact.values()) else "unchanged"

    def _check_changes(self) -> list[CheckChange]:
        """Each check that either side broke."""
        regressed = {test.check for test in self.tests if test.change == "regressed"}
        for case in self.exact:
            regressed.update(self.worse_checks[case])
        base, head = self.sides.base.runs, self.sides.head.runs
        return [
            CheckChange(quote, self._cases(quote, base), self._cases(quote, head), quote in regressed)
            for quote in broken_checks(self.name, [*head, *base])
        ]

    def _cases(self, quote: str, runs: Iterable[Attempt]) -> int:
        """A broken check whose cases were not counted had at least one."""
        broken = (run for run in runs if kept_check(self.name, quote, run) == 0)
        return sum(-int(fewer_cases(self.name, quote, run) or -1) for run in broken)

    def _worse_checks(self, pair: Pair) -> list[str]:
        """Those that this case breaks more often than it did, or in more cases."""
        worse = []
        for quote in broken_checks(self.name, pair[1]):
            values = [measured([pair], partial(measure, self.name, quote)) for measure in (kept_check, fewer_cases)]
            if any(fmean(head) < fmean(base) - FLOAT_ERROR for found in values for base, head in found):
                worse.append(quote)
        return worse

    def _rise(self, pair: Pair) -> float:
        """In the share of a case's runs that break the rule."""
        base, head = (fmean(run.verdict(self.name) == "false" for run in runs) for runs in pair)
        return head - base if any(self.name in run.rules for run in pair[0]) else 0.0

    def _applied_in_base(self, pairs: Iterable[Pair]) -> bool:
        return any(applied(self.name, run) for base, _ in pairs for run in base)

    def _tally(self, runs: Iterable[Attempt]) -> Tally | None:
        counts = Counter(run.verdict(self.name) for run in runs if self.name in run.rules)
        return Tally(counts["false"], counts["true"] + counts["false"]) if counts else None

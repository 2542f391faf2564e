"""How one rule of a judge fared in the head, against the base."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from statistics import fmean

from bjc.gate import measures
from bjc.gate.comparison import Change, CheckChange, NewViolation, NoiseTest, RuleChange, RuleCount
from bjc.gate.noise import rule_loss
from bjc.gate.sides import Attempt, Pair, Sides
from bjc_suites.results import FLOAT_ERROR


def rule_change(rule: str, sides: Sides, tests: Sequence[NoiseTest], *, zero_tolerance: bool) -> RuleChange:
    """`tests` say what got worse among the sampled cases. Among the others, any rise counts."""
    tests = [test for test in tests if test.rule and test.measure == rule]
    base, head = _count(rule, sides.base.runs), _count(rule, sides.head.runs)
    worse_cases = _worse_cases(rule, sides)

    regressed = {test.check for test in tests if test.change == "regressed"}  # None stands for the whole rule.
    for case in worse_cases.keys() - sides.sampled.keys():
        regressed.update([None, *worse_cases[case]])
    no_news = set() if zero_tolerance or base is None else sides.pairs.keys() - worse_cases.keys()
    newly_failing = _violations(rule, sides, leaving_out=no_news)

    change: Change
    if regressed or (zero_tolerance and newly_failing):
        change = "regressed"
    elif base is None:
        change = "added"
    else:
        change = _change_if_no_worse(rule, head, sides, tests)
    return RuleChange(rule, change, base, head, newly_failing, _check_changes(rule, sides, regressed))


def _worse_cases(rule: str, sides: Sides) -> dict[str, list[str]]:
    """The cases that break the rule more than they did, each with the checks that it breaks more."""
    worse = {}
    for case, pair in sides.pairs.items():
        if measures.share_broken(rule, pair.head):
            checks = _worse_checks(rule, pair)
            if checks or _rise(rule, pair) > 0:
                worse[case] = checks
    return worse


def _violations(rule: str, sides: Sides, leaving_out: set[str]) -> list[NewViolation]:
    violations = []
    for case, runs in sides.head.cases.items():
        if case not in leaving_out:
            violations += [NewViolation(run.id, run.evidence(rule)) for run in runs if run.verdict(rule) == "false"]
    return violations


def _change_if_no_worse(rule: str, head: RuleCount | None, sides: Sides, tests: Sequence[NoiseTest]) -> Change:
    if any(run.error and run.verdict(rule) in ("error", None) for run in sides.head.runs):
        return "error"
    if head is None:
        return "removed"
    if not head.applied and (loss := rule_loss(rule, sides)):
        return "absent" if loss == "absent" else "stopped"
    if any(test.change == "inconclusive" for test in tests):
        return "inconclusive"
    return "improved" if any(_rise(rule, pair) < 0 for pair in sides.exact) else "unchanged"


def _count(rule: str, runs: Iterable[Attempt]) -> RuleCount | None:
    """None if the side's judge has no such rule."""
    verdicts = Counter(run.verdict(rule) for run in runs if rule in run.rules)
    return RuleCount(verdicts["false"], verdicts["true"] + verdicts["false"]) if verdicts else None


def _rise(rule: str, pair: Pair) -> float:
    """In the share of a case's runs that break the rule."""
    if not any(rule in run.rules for run in pair.base):
        return 0.0
    return measures.share_broken(rule, pair.head) - measures.share_broken(rule, pair.base)


def _worse_checks(rule: str, pair: Pair) -> list[str]:
    """Those that this case breaks in more of its runs than it did, or more times in a run."""
    worse = []
    for quote in measures.quotes_broken(rule, pair.head):
        values = measures.measured([pair], partial(measures.kept_check, rule, quote))
        values += measures.measured([pair], partial(measures.fewer_cases, rule, quote))
        if any(fmean(head) < fmean(base) - FLOAT_ERROR for base, head in values):
            worse.append(quote)
    return worse


def _check_changes(rule: str, sides: Sides, regressed: set[str | None]) -> list[CheckChange]:
    """Each check that either side broke."""
    base, head = _broken_cases(rule, sides.base.runs), _broken_cases(rule, sides.head.runs)
    return [CheckChange(quote, base[quote], head[quote], quote in regressed) for quote in head | base]


def _broken_cases(rule: str, runs: Iterable[Attempt]) -> Counter[str]:
    total: Counter[str] = Counter()
    for run in runs:
        for quote, count in measures.broken_checks(rule, run).items():
            total[quote] += count or 1
    return total

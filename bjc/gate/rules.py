"""How each rule of a judge fared in the head, against the base."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping

from bjc.gate.comparison import Change, NoiseTest, RuleChange, Tally, Violation
from bjc.gate.noise import Pair, may_be_absent_by_chance
from bjc.gate.sides import Run, Side, Sides


def rule_names(*sides: Side) -> list[str]:
    return [*{name: None for side in sides for runs in side.cases.values() for run in runs for name in run.rules}]


def rule_changes(
    sides: Sides, sampled: Mapping[str, Pair], tests: Iterable[NoiseTest], zero_tolerance: Collection[str]
) -> list[RuleChange]:
    """`tests` have what was found among the `sampled` cases. The other cases are compared exactly."""
    tested: dict[str, Change] = {test.measure: test.change for test in tests if test.rule}
    names = rule_names(sides.head, sides.base)
    rules = [_rule_change(name, sides, sampled, tested.get(name), name in zero_tolerance) for name in names]
    steady = [runs for case, runs in sides.base.cases.items() if case in sides.head.cases and case not in sampled]
    for rule in rules:
        if (
            rule.change == "stopped"
            and not any(_applied(_verdicts(rule.name, runs)) for runs in steady)
            and may_be_absent_by_chance(rule.name, [*sampled.values()], len(rules))
        ):
            rule.change = "absent"
    return rules


def _rule_change(
    name: str, sides: Sides, sampled: Collection[str], tested: Change | None, zero_tolerance: bool
) -> RuleChange:
    base, head = (
        {case: _verdicts(name, runs) for case, runs in side.cases.items()} for side in (sides.base, sides.head)
    )
    shared = [case for case in head if case in base]
    worse = {
        case for case in shared if "false" in head[case] and _violation_rate(head[case]) > _violation_rate(base[case])
    }
    listed = head.keys() if zero_tolerance else worse | (head.keys() - base.keys())
    violations = [
        Violation(run.id, run.rules[name].evidence)
        for case, runs in sides.head.cases.items()
        if case in listed
        for run in runs
        if name in run.rules and run.rules[name].verdict == "false"
    ]
    before, now = _tally(base.values()), _tally(head.values())
    unjudged = any(
        run.error and _verdict(name, run) in ("error", None) for runs in sides.head.cases.values() for run in runs
    )
    change: Change
    if zero_tolerance and violations:
        change = "regressed"
    elif before is None:
        change = "added"
    elif tested == "regressed" or any(case not in sampled and base[case] for case in worse):
        change = "regressed"
    elif unjudged:
        change = "error"
    elif now is None:
        change = "removed"
    elif not now.applied and any(_applied(base[case]) for case in shared):
        change = "stopped"
    elif tested == "inconclusive":
        change = "inconclusive"
    else:
        mended = (case for case in shared if _violation_rate(head[case]) < _violation_rate(base[case]))
        change = "improved" if any(case not in sampled for case in mended) else "unchanged"
    return RuleChange(name, change, before, now, violations)


def _verdict(name: str, run: Run) -> str | None:
    return run.rules[name].verdict if name in run.rules else None


def _verdicts(name: str, runs: Iterable[Run]) -> list[str]:
    return [run.rules[name].verdict for run in runs if name in run.rules]


def _violation_rate(verdicts: list[str]) -> float:
    return verdicts.count("false") / len(verdicts) if verdicts else 0.0


def _applied(verdicts: list[str]) -> bool:
    return "true" in verdicts or "false" in verdicts


def _tally(cases: Iterable[list[str]]) -> Tally | None:
    counts = Counter(verdict for verdicts in cases for verdict in verdicts)
    return Tally(counts["false"], counts["true"] + counts["false"]) if counts else None

"""Compares a result with its baseline, and gives the gate's verdict."""

from collections.abc import Collection, Sequence
from pathlib import Path

from bjc_runtime.errors import BjcError, Diagnostic, did_you_mean
from bjc_runtime.gate.comparison import CaseChange, Change, Comparison, NoiseTest, Outcome, RuleChange
from bjc_runtime.gate.noise import Pair, agreeing_repeats, broken_cases, overall_tests, too_few_runs
from bjc_runtime.gate.rules import rule_change, rule_names
from bjc_runtime.gate.sides import Result, Run, Sides, line_up, read_any
from bjc_runtime.suites.results import FLOAT_ERROR, mean_score
from bjc_runtime.text import counted

STEADY_REPEATS = 3
"""A system that gives one result so many times, in every case and on both sides, is taken as deterministic."""

_MORE_RUNS = "add cases or repeats, or pass --exact if the results do not vary"
_FEW_RUNS = f"No drop was seen, but so few sampled runs are inconclusive by themselves: {_MORE_RUNS}."
_MAY_BE_NOISY = "Runs were compared exactly. If they are fresh runs of an agent that varies, pass --sampled."


def compare(
    base: Result | str | Path,
    head: Result | str | Path,
    *,
    tolerance: float = 0.0,
    key: str | None = None,
    tags: Collection[str] = (),
    exact: bool | None = None,
    zero_tolerance: Collection[str] = (),
    allow_removed: bool = False,
    allow_new_failures: bool = False,
    accept: bool = False,
) -> Comparison:
    """Compares two suite results or two judge results, or their files. The options are those of `bjc compare`."""
    check_tolerance(tolerance)
    before, now = (read_any(side) if isinstance(side, str | Path) else side for side in (base, head))
    sides = line_up(before, now, key, tags)
    names = rule_names(sides.head, sides.base)
    _check_rules(zero_tolerance, names)

    sampled = _sampled_pairs(sides, exact)
    tests = overall_tests([*sampled.values()], names, tolerance, paired=sides.pairing != "none")
    cases = [] if sides.pairing == "none" else _case_changes(sides, sampled, tests, tolerance)
    tested: dict[str, Change] = {test.measure: test.change for test in tests if test.rule}
    rules = [rule_change(name, sides, sampled, tested, name in zero_tolerance) for name in names]

    failures = _regressions(sides, cases, rules, tests)
    failures += [] if allow_removed else _removals(sides, cases, rules)
    failures += [] if allow_new_failures else _new_failures(sides, cases, rules)
    errors = _errors(sides, rules)
    doubts = _doubts(cases, tests)
    if sampled and not doubts and too_few_runs([*sampled.values()]):
        sides.notes.append(_FEW_RUNS)
    if failures and not sampled and sides.pairing != "case" and any(case.change == "improved" for case in cases):
        sides.notes.append(_MAY_BE_NOISY)

    return Comparison(
        suite=sides.name,
        verdict=_verdict(bool(failures), bool(errors), bool(doubts), accept),
        reasons=failures + errors + doubts,
        errors=errors,
        notes=sides.notes,
        pairing=sides.pairing,
        overall_delta=sides.head.score - sides.base.score,
        base_score=sides.base.score,
        head_score=sides.head.score,
        worst_regression=min([0.0, *(case.delta for case in cases)]),
        regressed=bool(failures),
        tolerance=tolerance,
        regressions=[case for case in cases if case.change == "regressed"],
        improvements=[case for case in cases if case.change == "improved"],
        cases=cases,
        rules=rules,
        tests=tests,
    )


def check_tolerance(tolerance: float) -> None:
    if not 0 <= tolerance <= 1:
        raise BjcError(Diagnostic(f"the tolerance must be from 0 to 1, not {tolerance:g}", hint="5 points is 0.05"))


def _check_rules(wanted: Collection[str], known: Collection[str]) -> None:
    for name in wanted:
        if name not in known:
            hint = did_you_mean(name, known) or f"the rules: {', '.join(known) or 'none'}"
            raise BjcError(Diagnostic(f"no rule is named `{name}`", hint=hint))


def _verdict(failed: bool, errors: bool, doubts: bool, accept: bool) -> Outcome:
    if failed and not accept:
        return "fail"
    if errors:
        return "error"
    if accept and (failed or doubts):
        return "accepted"
    return "inconclusive" if doubts else "pass"


def _sampled_pairs(sides: Sides, exact: bool | None) -> dict[str, Pair]:
    """The cases to test against noise. The others are compared exactly."""
    base, head = sides.base, sides.head
    if exact and sides.pairing == "none":
        raise BjcError("--exact needs runs that pair up, and these have new ids: give --key FIELD")
    pairs = {case: (runs, head.cases[case]) for case, runs in base.cases.items() if case in head.cases}
    if exact is not None or sides.pairing == "none":
        return {} if exact else dict(pairs)
    varying: dict[str, Pair] = {case: pairs[case] for case in pairs if case in base.sampled or case in head.sampled}
    return {} if agreeing_repeats(varying.values()) >= STEADY_REPEATS else varying


def _case_changes(sides: Sides, sampled: dict[str, Pair], tests: list[NoiseTest], tolerance: float) -> list[CaseChange]:
    ids = sides.base.cases | sides.head.cases
    cases = [_case_change(id, sides.base.cases.get(id, ()), sides.head.cases.get(id, ()), tolerance) for id in ids]
    if sampled:
        broken = broken_cases(sampled)
        all_fell = any(test.change == "regressed" and not test.rule for test in tests)
        maybe_steady = agreeing_repeats(sampled.values()) > 1
        for case in cases:
            if case.id in sampled and case.change == "regressed" and not (all_fell or case.id in broken):
                unjudged = any(run.error for run in sampled[case.id][1])
                case.change = "error" if unjudged else "inconclusive" if maybe_steady else "unchanged"
                case.why = f"(could be noise) {case.why}"
    return sorted(cases, key=lambda case: case.delta)


def _case_change(id: str, base: Sequence[Run], head: Sequence[Run], tolerance: float) -> CaseChange:
    before, now = mean_score(base), mean_score(head)
    delta = 0.0 if before is None or now is None else now - before
    change: Change
    if not head:
        change = "removed"
    elif before is None:  # A case that could not be judged in the base has nothing to be held to.
        change = "added"
    elif delta < -tolerance - FLOAT_ERROR or _failure_rate(head) > _failure_rate(base):
        change = "regressed"
    elif any(run.error for run in head):
        change = "error"
    else:
        change = "improved" if delta > tolerance + FLOAT_ERROR else "unchanged"
    base_passed, head_passed = (all(run.passed for run in runs) if runs else None for runs in (base, head))
    why = next((run.why for run in head if run.why), "")
    return CaseChange(id, change, before, now, delta, base_passed, head_passed, why)


def _failure_rate(runs: Sequence[Run]) -> float:
    return sum(run.failed for run in runs) / len(runs)


def _count(sides: Sides, number: int) -> str:
    return counted(number, "trajectory", "trajectories") if sides.pairing == "id" else counted(number, "case")


def _regressions(sides: Sides, cases: list[CaseChange], rules: list[RuleChange], tests: list[NoiseTest]) -> list[str]:
    found = [
        f"The {test.measure} fell by more than noise." for test in tests if test.change == "regressed" and not test.rule
    ]
    if fallen := sum(case.change == "regressed" for case in cases):
        found.append(f"{_count(sides, fallen)} regressed.")
    found += [f'Rule "{rule.name}" regressed.' for rule in rules if rule.change == "regressed"]
    stopped = (rule.name for rule in rules if rule.change == "stopped")
    return found + [f'Rule "{name}" no longer applies anywhere: was a tool renamed?' for name in stopped]


def _removals(sides: Sides, cases: list[CaseChange], rules: list[RuleChange]) -> list[str]:
    gone = [f'Rule "{rule.name}"' for rule in rules if rule.change == "removed"]
    if number := sum(case.change == "removed" for case in cases):
        gone.insert(0, _count(sides, number))
    return [f"{what} went missing (--allow-removed accepts that)." for what in gone]


def _new_failures(sides: Sides, cases: list[CaseChange], rules: list[RuleChange]) -> list[str]:
    new = [f'rule "{rule.name}"' for rule in rules if rule.change == "added" and rule.newly_failing]
    added = (sides.head.cases[case.id] for case in cases if case.change == "added")
    if number := sum(any(run.failed for run in runs) for runs in added):
        new.insert(0, _count(sides, number))
    return [f"New and failing: {what} (--allow-new-failures accepts that)." for what in new]


def _errors(sides: Sides, rules: list[RuleChange]) -> list[str]:
    errors = [f"The head is not whole: {gap}" for gap in sides.gaps]
    if unjudged := [run for runs in sides.head.cases.values() for run in runs if run.error]:
        errors.append(
            f"{counted(len(unjudged), 'run')} could not be judged, such as {unjudged[0].id}: {unjudged[0].why}"
        )
    elif sides.pairing != "case" and not any(rule.head and rule.head.applied for rule in rules):
        errors.append("No rule applied to any trajectory of the head.")
    return errors


def _doubts(cases: list[CaseChange], tests: list[NoiseTest]) -> list[str]:
    unsure = [test.measure for test in tests if test.change == "inconclusive"]
    unsure = unsure or [case.id for case in cases if case.change == "inconclusive"]
    return [f'Too few runs to tell the drop in "{name}" from noise: {_MORE_RUNS}.' for name in unsure]

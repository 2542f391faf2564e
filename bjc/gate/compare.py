"""Compares a result with its baseline, and gives the gate's verdict."""

from collections.abc import Collection
from pathlib import Path

from bjc.gate import reasons
from bjc.gate.cases import case_changes
from bjc.gate.comparison import CaseChange, Comparison, Outcome
from bjc.gate.measures import Pair
from bjc.gate.noise import STEADY_REPEATS, agreeing_repeats, overall_tests, too_few_runs
from bjc.gate.rules import rule_changes, rule_names
from bjc.gate.sides import AnyResult, Sides, line_up, read_result
from bjc_base.errors import BjcError, Diagnostic, did_you_mean


def compare(
    base: AnyResult | str | Path,
    head: AnyResult | str | Path,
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
    before, now = (read_result(side) if isinstance(side, str | Path) else side for side in (base, head))
    sides = line_up(before, now, key, tags)
    names = rule_names(sides.head, sides.base)
    _check_rules(zero_tolerance, names)

    sampled = _sampled_pairs(sides, exact)
    tests = overall_tests([*sampled.values()], names, tolerance, paired=sides.pairing != "none")
    cases = [] if sides.pairing == "none" else case_changes(sides, sampled, tests, tolerance)
    rules = rule_changes(sides, sampled, tests, zero_tolerance)

    failures = reasons.regressions(sides, cases, rules, tests)
    failures += [] if allow_removed else reasons.removals(sides, cases, rules)
    failures += [] if allow_new_failures else reasons.new_failures(sides, cases, rules)
    errors = reasons.errors(sides, rules)
    doubts = reasons.unfinished(sides, sampled) + reasons.doubts(cases, tests)
    doubts += reasons.less_judged(sides, rules, sampled=bool(sampled))
    notes = [*sides.notes, *reasons.noise_notes(sampled, cases, rules)]
    notes += _sampling_advice(sides, sampled, cases, failed=bool(failures), in_doubt=bool(doubts))

    return Comparison(
        suite=sides.name,
        verdict=_verdict(bool(failures), bool(errors), bool(doubts), accept),
        reasons=failures + errors + doubts,
        errors=errors,
        notes=notes,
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


def _sampling_advice(
    sides: Sides, sampled: dict[str, Pair], cases: list[CaseChange], *, failed: bool, in_doubt: bool
) -> list[str]:
    if sampled:
        return [reasons.FEW_RUNS] if not in_doubt and too_few_runs([*sampled.values()]) else []
    moved_both_ways = failed and any(case.change == "improved" for case in cases)
    return [reasons.MAY_BE_NOISY] if moved_both_ways and sides.pairing != "case" else []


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
    pairs = sides.pairs
    if exact is not None or sides.pairing == "none":
        return {} if exact else pairs
    varying: dict[str, Pair] = {case: pairs[case] for case in pairs if case in base.sampled or case in head.sampled}
    return {} if agreeing_repeats(varying.values()) >= STEADY_REPEATS else varying

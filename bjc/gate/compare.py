"""Compares a result with its baseline, and gives the gate's verdict."""

from collections.abc import Collection
from pathlib import Path

from bjc.gate.cases import case_changes
from bjc.gate.checks import lost_checks
from bjc.gate.comparison import GateResult, Outcome
from bjc.gate.noise import overall_tests, sampled_cases
from bjc.gate.pairing import AnyResult, line_up, read_result
from bjc.gate.reasons import Reasons
from bjc.gate.rules import rule_change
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
) -> GateResult:
    """Compares two suite results or two judge results, or their files. The options are those of `bjc compare`."""
    check_tolerance(tolerance)
    sides = line_up(_result(base), _result(head), key, tags)
    _check_rules(zero_tolerance, sides.rules)
    sides.sampled = sampled_cases(sides, exact)

    tests = overall_tests(sides, tolerance)
    cases = case_changes(sides, tests, tolerance)
    rules = [rule_change(rule, sides, tests, zero_tolerance=rule in zero_tolerance) for rule in sides.rules]

    reasons = Reasons(sides, cases, rules, lost_checks(sides), tests)
    failures, errors, doubts = reasons.regressions(), reasons.errors(), reasons.doubts()
    if not allow_removed:
        failures += reasons.removals()
    if not allow_new_failures:
        failures += reasons.new_failures()

    return GateResult(
        suite=sides.name,
        verdict=_verdict(bool(failures), bool(errors), bool(doubts), accept),
        reasons=failures + errors + doubts,
        errors=errors,
        notes=reasons.notes(failed=bool(failures), in_doubt=bool(doubts)),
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


def _result(side: AnyResult | str | Path) -> AnyResult:
    return read_result(side) if isinstance(side, str | Path) else side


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

"""How each case fared in the head, against the base."""

from collections.abc import Sequence

from bjc.gate.comparison import CaseChange, Change, NoiseTest
from bjc.gate.noise import FINISHED, agreeing_repeats, cases_with_real_drops, collapsed_cases
from bjc.gate.sides import Attempt, Pair, Sides
from bjc_suites.results import FLOAT_ERROR, mean_score


def case_changes(sides: Sides, tests: list[NoiseTest], tolerance: float) -> list[CaseChange]:
    """The largest drop first."""
    if sides.pairing == "none":
        return []
    base, head = sides.base.cases, sides.head.cases
    cases = [_case_change(id, base.get(id, ()), head.get(id, ()), tolerance) for id in base | head]
    fell_together = any(test.change == "regressed" and not test.rule and test.measure != FINISHED for test in tests)
    if not fell_together:
        _discount_noise(cases, sides.sampled)
    for case in cases:
        if case.id in sides.head.met_pass_rate and case.change != "added":
            _hold_to_pass_rate(case, sides)
    return sorted(cases, key=lambda case: case.delta)


def _hold_to_pass_rate(case: CaseChange, sides: Sides) -> None:
    """A case that sets the share of its runs that must pass has said itself how much noise to allow."""
    case.base_passed = sides.base.met_pass_rate.get(case.id, case.base_passed)
    case.head_passed = sides.head.met_pass_rate[case.id]
    if case.head_passed and case.change != "improved":
        case.change = "unchanged"
    elif case.base_passed and not case.head_passed:
        case.change = "regressed"


def _discount_noise(cases: list[CaseChange], sampled: dict[str, Pair]) -> None:
    """A sampled case stays regressed only if its own drop is more than noise."""
    real_drops, collapsed = cases_with_real_drops(sampled), collapsed_cases(sampled)
    no_noise_seen = agreeing_repeats(sampled.values()) > 1
    for case in cases:
        if case.change != "regressed" or case.id not in sampled or case.id in real_drops:
            continue
        if any(run.error for run in sampled[case.id].head):
            case.change = "error"
        elif no_noise_seen or collapsed.get(case.id):
            case.change = "inconclusive"
        else:
            case.change = "unchanged"
        case.why = f"(could be noise) {case.why}"


def _case_change(id: str, base: Sequence[Attempt], head: Sequence[Attempt], tolerance: float) -> CaseChange:
    before, now = mean_score(base), mean_score(head)
    delta = 0.0 if before is None or now is None else now - before
    change: Change
    if not head:
        change = "removed"
    elif before is None:  # A case that could not be judged in the base has nothing to be held to.
        change = "added"
    else:
        change = _movement(base, head, delta, tolerance)
    why = next((run.why for run in head if run.why), "")
    return CaseChange(id, change, before, now, delta, _all_passed(base), _all_passed(head), why)


def _all_passed(runs: Sequence[Attempt]) -> bool | None:
    return all(run.passed for run in runs) if runs else None


def _movement(base: Sequence[Attempt], head: Sequence[Attempt], delta: float, tolerance: float) -> Change:
    if delta < -tolerance - FLOAT_ERROR or _failure_rate(head) > _failure_rate(base):
        return "regressed"
    if any(run.error for run in head):
        return "error"
    return "improved" if delta > tolerance + FLOAT_ERROR else "unchanged"


def _failure_rate(runs: Sequence[Attempt]) -> float:
    return sum(run.failed for run in runs) / len(runs)

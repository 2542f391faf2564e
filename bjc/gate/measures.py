"""What can be measured of one run. Higher is better, and None means that the run says nothing about it."""

from collections.abc import Callable, Iterable, Sequence
from statistics import fmean

from bjc.gate.sides import Attempt

Pair = tuple[Sequence[Attempt], Sequence[Attempt]]
"""A case's runs in the base and in the head."""
Values = tuple[list[float], list[float]]
Measure = Callable[[Attempt], float | None]


def measured(pairs: Iterable[Pair], measure: Measure) -> list[Values]:
    """The measure of each run, for the cases that have it on both sides."""
    found = []
    for base_runs, head_runs in pairs:
        base = [value for value in map(measure, base_runs) if value is not None]
        head = [value for value in map(measure, head_runs) if value is not None]
        if base and head:
            found.append((base, head))
    return found


def passed(run: Attempt) -> float | None:
    if run.passed:
        return 1.0
    return 0.0 if run.failed else None


def score(run: Attempt) -> float | None:
    return run.score


def finished(run: Attempt) -> float:
    return float(not any(rule.cut_short for rule in run.rules.values()))


def stops_sooner(pair: Pair) -> bool:
    """Whether the head finishes less often, or is cut short before it reaches a rule that the base always kept."""
    base, head = pair
    if fmean(map(finished, head)) < fmean(map(finished, base)):
        return True
    kept = [name for name in base[0].rules if all(run.verdict(name) == "true" for run in base)]
    return any(run.verdict(name) == "na" and not finished(run) for name in kept for run in head)


def applied(rule: str, run: Attempt) -> float:
    return float(run.verdict(rule) in ("true", "false"))


def kept_rule(rule: str, run: Attempt) -> float | None:
    """A rule that did not apply was not broken."""
    verdict = run.verdict(rule)
    return None if verdict in (None, "error") else float(verdict != "false")


def where_applied(rule: str, measure: Measure, run: Attempt) -> float | None:
    return measure(run) if applied(rule, run) else None


def kept_check(rule: str, quote: str, run: Attempt) -> float | None:
    """None too for a question that was not asked, since the rule was already broken, and in an older result."""
    if run.verdict(rule) != "false":
        return kept_rule(rule, run)
    broken = run.rules[rule].broken or {}
    return float(broken[quote] == 0) if quote in broken else None


def fewer_cases(rule: str, quote: str, run: Attempt) -> float | None:
    """How many cases broke the check, negated. None where they were not counted."""
    kept = kept_check(rule, quote, run)
    if kept != 0:
        return None if kept is None else 0.0
    count = (run.rules[rule].broken or {})[quote]
    return None if count is None else -count


def broken_checks(rule: str, runs: Iterable[Attempt]) -> list[str]:
    """The quotes of the rule's checks that any of the runs broke."""
    quotes: dict[str, None] = {}
    for run in runs:
        if run.verdict(rule) == "false":
            quotes |= {quote: None for quote, count in (run.rules[rule].broken or {}).items() if count != 0}
    return list(quotes)

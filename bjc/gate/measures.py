"""What can be measured of one run. Higher is better, and None means that the run says nothing about it."""

from collections.abc import Callable, Iterable, Sequence

from bjc.gate.sides import Attempt, Pair

Measure = Callable[[Attempt], float | None]
Values = tuple[list[float], list[float]]
"""A measure of one case's runs, in the base and in the head."""
APPLIED = ("true", "false")
"""The verdicts of a rule or a check that applied."""


def measured(pairs: Iterable[Pair], measure: Measure) -> list[Values]:
    """Leaves out the cases that lack the measure on either side."""
    found = []
    for pair in pairs:
        base = [value for value in map(measure, pair.base) if value is not None]
        head = [value for value in map(measure, pair.head) if value is not None]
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


def applied(rule: str, run: Attempt) -> float:
    return float(run.verdict(rule) in APPLIED)


def kept_rule(rule: str, run: Attempt) -> float | None:
    """A rule that did not apply was not broken."""
    verdict = run.verdict(rule)
    return None if verdict in (None, "error") else float(verdict != "false")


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
    count = broken_checks(rule, run)[quote]
    return None if count is None else -count


def broken_checks(rule: str, run: Attempt) -> dict[str, int | None]:
    """By its quote, how many cases broke each check that the run broke. None is at least one, not counted."""
    if run.verdict(rule) != "false":
        return {}
    return {quote: count for quote, count in (run.rules[rule].broken or {}).items() if count != 0}


def quotes_broken(rule: str, runs: Iterable[Attempt]) -> list[str]:
    return list(dict.fromkeys(quote for run in runs for quote in broken_checks(rule, run)))


def share_broken(rule: str, runs: Sequence[Attempt]) -> float:
    return [run.verdict(rule) for run in runs].count("false") / len(runs)

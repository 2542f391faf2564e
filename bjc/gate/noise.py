"""Decides which drops among sampled runs are real."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from statistics import fmean

from bjc.gate.comparison import NoiseTest
from bjc.gate.sides import Run
from bjc.gate.significance import Table, corrected_level, least_p_value, p_value
from bjc_suites.results import FLOAT_ERROR

FALSE_ALARMS_OVERALL = 0.01
FALSE_ALARMS_BY_CASE = 0.008
"""Together these bound how often an unchanged system fails."""
LARGE_DROP = 0.3
"""A drop of this size that could still be noise shows that there are too few runs."""
FEW_UNPAIRED_RUNS = 20
"""With fewer on a side, only a collapse could be told from noise, so any drop is inconclusive."""
STEADY_REPEATS = 3
"""What comes out the same so many times, where nothing else varies, is taken as deterministic."""
_LONG_REPEATS = 5
"""With so many runs a side, even a coin goes from all heads to all tails less than once in a thousand."""
_FEW_VARYING = 3
"""If no more cases than this vary, nor more than one in five, there is too little noise to explain a collapse."""

Pair = tuple[Sequence[Run], Sequence[Run]]
"""A case's runs in the base and in the head."""
Values = tuple[list[float], list[float]]


def agreeing_repeats(pairs: Iterable[Pair]) -> int:
    """The fewest runs that any case has on either side, or 0 if any case's runs differ from each other."""
    groups = [runs for pair in pairs for runs in pair]
    if any(_outcome(run) != _outcome(runs[0]) for runs in groups for run in runs[1:]):
        return 0
    return min(map(len, groups), default=0)


def _outcome(run: Run) -> object:
    return run.score, run.passed, [rule.verdict for rule in run.rules.values()]


def overall_tests(pairs: Sequence[Pair], rules: Iterable[str], tolerance: float, paired: bool) -> list[NoiseTest]:
    """Tests the pass rate, the score and each rule, over all the cases together."""
    measures = {("pass rate", False): _values(pairs, _passed), ("mean score", False): _values(pairs, _score)}
    if measures["mean score", False] == measures["pass rate", False]:
        del measures["mean score", False]
    for rule in rules:
        if not any(_applied(rule, run) for pair in pairs for runs in pair for run in runs):
            continue
        # Unpaired runs may differ in how often a rule comes up, so there only the runs where it applied count.
        applied = [] if paired else _values(pairs, partial(_kept, rule, None))
        measures[rule, True] = applied or _values(pairs, partial(_kept, rule, 1.0))
    tables = {measure: [Table.of(*sides) for sides in values] for measure, values in measures.items() if values}
    level = corrected_level(tables.values(), FALSE_ALARMS_OVERALL)
    tests = []
    for measure, its_tables in tables.items():
        base, head = (fmean(fmean(sides[side]) for sides in measures[measure]) for side in (0, 1))
        test = NoiseTest(*measure, base, head, p_value(its_tables), level, "unchanged")
        if base - head > tolerance + FLOAT_ERROR:
            few = not paired and min(map(len, measures[measure][0])) < FEW_UNPAIRED_RUNS
            if test.p_value <= level:
                test.change = "regressed"
            elif few or base - head >= LARGE_DROP - FLOAT_ERROR or _too_few(its_tables, level):
                test.change = "inconclusive"
        tests.append(test)
    return tests


def too_few_runs(pairs: Sequence[Pair]) -> bool:
    return _too_few([Table.of(*sides) for sides in _values(pairs, _passed)], FALSE_ALARMS_OVERALL)


def _too_few(tables: Iterable[Table], level: float) -> bool:
    """Whether even a fall from every run good to every run bad could be noise."""
    return least_p_value(table._replace(base_bad=0, head_bad=table.head_runs) for table in tables) > level


def broken_cases(pairs: Mapping[str, Pair]) -> set[str]:
    """The cases whose own drop is real, which gains elsewhere or the noise of many cases could hide."""
    tables: dict[str, list[Table]] = {}
    for case, pair in pairs.items():
        passes = [Table.of(*sides) for sides in _values([pair], _passed)]
        tables[case] = passes if passes and passes[0].bad else [Table.of(*sides) for sides in _values([pair], _score)]
    level = corrected_level(tables.values(), FALSE_ALARMS_BY_CASE)
    return {case for case, table in tables.items() if p_value(table) <= level}


def collapsed_cases(pairs: Mapping[str, Pair]) -> dict[str, bool]:
    """The repeated cases that went from always passing to always failing, and whether noise seldom does that."""
    varying = sum(len({run.passed for run in (*base, *head)}) > 1 for base, head in pairs.values())
    return {
        case: repeats >= _LONG_REPEATS or varying <= min(_FEW_VARYING, len(pairs) / 5)
        for case, (base, head) in pairs.items()
        if (repeats := min(len(base), len(head))) >= STEADY_REPEATS
        and all(run.passed for run in base)
        and all(run.failed for run in head)
    }


def may_be_absent_by_chance(rule: str, pairs: Sequence[Pair], rule_count: int) -> bool:
    """Whether a rule that applies nowhere in the head came up seldom and erratically enough for that to be noise."""
    values = _values(pairs, partial(_applied, rule))
    rare = fmean(fmean(base) for base, _ in values) < LARGE_DROP
    steady = all(all(base) and len(base) >= STEADY_REPEATS for base, _ in values if any(base))
    return rare and not steady and p_value(Table.of(*sides) for sides in values) > FALSE_ALARMS_OVERALL / rule_count


def _values(pairs: Iterable[Pair], measure: Callable[[Run], float | None]) -> list[Values]:
    """The measure of each run, for the cases that have it on both sides."""

    def measured(runs: Sequence[Run]) -> list[float]:
        return [value for value in map(measure, runs) if value is not None]

    return [sides for base, head in pairs if all(sides := (measured(base), measured(head)))]


def _passed(run: Run) -> float | None:
    return 1.0 if run.passed else 0.0 if run.failed else None


def _score(run: Run) -> float | None:
    return run.score


def _applied(rule: str, run: Run) -> float:
    return float(_kept(rule, None, run) is not None)


def _kept(rule: str, not_applicable: float | None, run: Run) -> float | None:
    outcome = run.rules.get(rule)
    return {"true": 1.0, "false": 0.0, "na": not_applicable}.get(outcome.verdict) if outcome else None

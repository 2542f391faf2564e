"""Decides which drops among sampled runs are real."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from statistics import fmean
from typing import NamedTuple

from bjc.gate import measures
from bjc.gate.comparison import NoiseTest
from bjc.gate.measures import Measure, Pair, Values, measured
from bjc.gate.sides import Attempt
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

_FEW_NEW_VIOLATIONS = 2
"""Runs let off for a check that was never broken, or an agent that always finished. A whole rule is let off none."""
_FEW_LOST_CASES = 2
"""Where nothing is sampled, a rule may stop applying to this many cases and raise no doubt."""

PASS_RATE, MEAN_SCORE, FINISHED = "pass rate", "mean score", "finished runs"


class _Subject(NamedTuple):
    """What a test is about. The fields are `NoiseTest`'s."""

    measure: str
    rule: bool = False
    check: str | None = None
    cases: bool = False


def agreeing_repeats(pairs: Iterable[Pair]) -> int:
    """The fewest runs that any case has on either side, or 0 if any case's runs differ from each other."""
    groups = [runs for pair in pairs for runs in pair]
    if any(_outcome(run) != _outcome(runs[0]) for runs in groups for run in runs[1:]):
        return 0
    return min(map(len, groups), default=0)


def _outcome(run: Attempt) -> object:
    return run.score, run.passed, [(rule.verdict, rule.broken, rule.cut_short) for rule in run.rules.values()]


def overall_tests(pairs: Sequence[Pair], rules: Iterable[str], tolerance: float, paired: bool) -> list[NoiseTest]:
    """Tests the pass rate, the score, each rule and each broken check, over all the cases together."""
    subjects = {_Subject(PASS_RATE): measured(pairs, measures.passed)}
    if (scores := measured(pairs, measures.score)) not in subjects.values():
        subjects[_Subject(MEAN_SCORE)] = scores
    if not all(measures.finished(run) for _, head in pairs for run in head):
        subjects[_Subject(FINISHED)] = measured(pairs, measures.finished)
    for rule in rules:
        subjects |= _rule_subjects(rule, pairs, paired)
    tables = {subject: [Table.of(*sides) for sides in values] for subject, values in subjects.items() if values}
    level = corrected_level(tables.values(), FALSE_ALARMS_OVERALL)
    tests = []
    for subject, its_tables in tables.items():
        values = subjects[subject]
        base, head = fmean(fmean(base) for base, _ in values), fmean(fmean(head) for _, head in values)
        test = NoiseTest(subject.measure, subject.rule, base, head, p_value(its_tables), level, "unchanged")
        test.check, test.cases = subject.check, subject.cases
        if base - head > tolerance + FLOAT_ERROR:
            if test.p_value <= level:
                test.change = "regressed"
            elif _cannot_be_excused(test, its_tables, paired):
                test.change = "inconclusive"
        tests.append(test)
    return tests


def _rule_subjects(rule: str, pairs: Sequence[Pair], paired: bool) -> dict[_Subject, list[Values]]:
    """The rule, and each check that the head breaks. A measure that repeats another would only weaken them all."""
    if not any(measures.applied(rule, run) for base, head in pairs for run in (*base, *head)):
        return {}

    def values_of(measure: Measure) -> list[Values]:
        # Unpaired runs may differ in how often a rule comes up, so there only the runs where it applied count.
        where_applied = [] if paired else measured(pairs, partial(measures.where_applied, rule, measure))
        return where_applied or measured(pairs, measure)

    subjects = {_Subject(rule, True): values_of(partial(measures.kept_rule, rule))}
    for quote in measures.broken_checks(rule, (run for _, head in pairs for run in head)):
        if (kept := values_of(partial(measures.kept_check, rule, quote))) not in subjects.values():
            subjects[_Subject(rule, True, quote)] = kept
        counts = values_of(partial(measures.fewer_cases, rule, quote))
        if any(min(head) < -1 for _, head in counts):
            subjects[_Subject(rule, True, quote, cases=True)] = counts
    return subjects


def _cannot_be_excused(test: NoiseTest, tables: Sequence[Table], paired: bool) -> bool:
    """Whether a drop that is not significant is still too suspect to call noise."""
    if test.cases:  # Twice as many broken cases as before, and at least one more in each run.
        return test.head <= min(2 * test.base, test.base - 1)
    if test.base == 1 and (test.rule or test.measure == FINISHED):
        let_off = 0 if test.rule and not test.check else _FEW_NEW_VIOLATIONS
        if sum(table.head_bad for table in tables) > let_off:
            return True
    few_runs = not paired and min(tables[0].base_runs, tables[0].head_runs) < FEW_UNPAIRED_RUNS
    return few_runs or test.base - test.head >= LARGE_DROP - FLOAT_ERROR or _too_few(tables, test.level)


def too_few_runs(pairs: Sequence[Pair]) -> bool:
    return _too_few([Table.of(*sides) for sides in measured(pairs, measures.passed)], FALSE_ALARMS_OVERALL)


def _too_few(tables: Iterable[Table], level: float) -> bool:
    """Whether even a fall from every run good to every run bad could be noise."""
    return least_p_value(table._replace(base_bad=0, head_bad=table.head_runs) for table in tables) > level


def broken_cases(pairs: Mapping[str, Pair]) -> set[str]:
    """The cases whose own drop is real, which gains elsewhere or the noise of many cases could hide."""
    tables: dict[str, list[Table]] = {}
    for case, pair in pairs.items():
        passes = [Table.of(*sides) for sides in measured([pair], measures.passed)]
        tables[case] = (
            passes if passes and passes[0].bad else [Table.of(*sides) for sides in measured([pair], measures.score)]
        )
    level = corrected_level(tables.values(), FALSE_ALARMS_BY_CASE)
    return {case for case, table in tables.items() if p_value(table) <= level}


def collapsed_cases(pairs: Mapping[str, Pair]) -> dict[str, bool]:
    """The repeated cases that went from always passing to always failing, and whether noise seldom does that."""
    varying = sum(len({run.passed for run in (*base, *head)}) > 1 for base, head in pairs.values())
    little_noise = varying <= min(_FEW_VARYING, len(pairs) / 5)
    collapsed = {}
    for case, (base, head) in pairs.items():
        repeats = min(len(base), len(head))
        if repeats >= STEADY_REPEATS and all(run.passed for run in base) and all(run.failed for run in head):
            collapsed[case] = repeats >= _LONG_REPEATS or little_noise
    return collapsed


def may_be_absent_by_chance(rule: str, pairs: Sequence[Pair], rule_count: int) -> bool:
    """Whether a rule that applies nowhere in the head came up seldom and erratically enough for that to be noise."""
    values = measured(pairs, partial(measures.applied, rule))
    rare = fmean(fmean(base) for base, _ in values) < LARGE_DROP
    steady = all(all(base) and len(base) >= STEADY_REPEATS for base, _ in values if any(base))
    return rare and not steady and p_value(Table.of(*sides) for sides in values) > FALSE_ALARMS_OVERALL / rule_count


def has_faded(rule: str, pairs: Sequence[Pair], rule_count: int, *, sampled: bool) -> bool:
    """Whether a rule now applies in under half as many runs as kept it. Losing a run that broke it is no loss."""
    kept = sum(fmean(run.verdict(rule) == "true" for run in base) for base, _ in pairs)
    applies = sum(fmean(measures.applied(rule, run) for run in head) for _, head in pairs)
    if applies >= kept / 2:
        return False
    if not sampled:
        return kept - applies > _FEW_LOST_CASES
    values = measured(pairs, partial(measures.applied, rule))
    return p_value(Table.of(*sides) for sides in values) <= FALSE_ALARMS_OVERALL / rule_count

"""Decides which drops among sampled runs are real."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from statistics import fmean
from typing import Literal, NamedTuple

from bjc.gate import measures
from bjc.gate.comparison import NoiseTest
from bjc.gate.measures import Measure, Values, measured
from bjc.gate.sides import Attempt, Pair, Sides
from bjc.gate.significance import Contingency, corrected_level, least_p_value, p_value
from bjc_base.errors import BjcError
from bjc_suites.results import FLOAT_ERROR

FALSE_ALARMS_OVERALL = 0.01
FALSE_ALARMS_BY_CASE = 0.008
"""Together these bound how often an unchanged system fails."""
LARGE_DROP = 0.3
"""A drop of this size that could still be noise shows that there are too few runs."""
FEW_UNPAIRED_RUNS = 20
"""With fewer on a side, only a collapse could be told from noise, so any drop is inconclusive."""
_STEADY_REPEATS = 3
"""What comes out the same so many times, where nothing else varies, is taken as deterministic."""
_LONG_REPEATS = 5
"""With so many runs a side, even a coin goes from all heads to all tails less than once in a thousand."""
_FEW_VARYING = 3
"""If no more cases than this vary, nor more than one in five, there is too little noise to explain a collapse."""

_FEW_NEW_VIOLATIONS = 2
"""Runs let off for a check that was never broken, or an agent that always finished. A whole rule is let off none."""
_FEW_LOST_CASES = 2
"""Where nothing is sampled, a rule or a check may stop applying to this many cases and raise no doubt."""

PASS_RATE, MEAN_SCORE, FINISHED = "pass rate", "mean score", "finished runs"

Loss = Literal["stopped", "absent", "faded"]
"""It applies nowhere; nowhere, but that may be chance; or in under half as many runs as kept it before."""
VerdictOf = Callable[[Attempt], str | None]
"""Gives the verdict of one rule, or of one check, in a run."""
_MAY_HAVE_APPLIED = (*measures.APPLIED, "unasked")
"""A question that the head did not ask shows no loss."""


class _Subject(NamedTuple):
    """What a test is about. The fields are `NoiseTest`'s."""

    measure: str
    rule: bool = False
    check: str | None = None
    cases: bool = False


def sampled_cases(sides: Sides, exact: bool | None) -> dict[str, Pair]:
    """The cases to test against noise. `exact` is the user's word, if there is one."""
    if exact and sides.pairing == "none":
        raise BjcError("--exact needs runs that pair up, and these have new ids: give --key FIELD")
    if exact:
        return {}
    if exact is False or sides.pairing == "none":
        return sides.pairs
    may_vary = sides.base.varying | sides.head.varying
    sampled = {case: pair for case, pair in sides.pairs.items() if case in may_vary}
    return {} if agreeing_repeats(sampled.values()) >= _STEADY_REPEATS else sampled


def agreeing_repeats(pairs: Iterable[Pair]) -> int:
    """The fewest runs that any case has on either side, or 0 if any case's runs differ from each other."""
    groups = [runs for pair in pairs for runs in pair]
    if any(_outcome(run) != _outcome(runs[0]) for runs in groups for run in runs[1:]):
        return 0
    return min(map(len, groups), default=0)


def _outcome(run: Attempt) -> object:
    return run.score, run.passed, [(rule.verdict, rule.broken, rule.cut_short) for rule in run.rules.values()]


def _tables(values: Iterable[Values]) -> list[Contingency]:
    return [Contingency.of(base, head) for base, head in values]


def overall_tests(sides: Sides, tolerance: float) -> list[NoiseTest]:
    """Tests the pass rate, the score, each rule and each broken check, over all the sampled cases together."""
    paired = sides.pairing != "none"
    subjects = _subjects(list(sides.sampled.values()), sides.rules, paired)
    tables = {subject: _tables(values) for subject, values in subjects.items() if values}
    level = corrected_level(tables.values(), FALSE_ALARMS_OVERALL)
    tests = []
    for subject, its_tables in tables.items():
        base = fmean(fmean(base) for base, _ in subjects[subject])
        head = fmean(fmean(head) for _, head in subjects[subject])
        test = NoiseTest(
            base=base, head=head, p_value=p_value(its_tables), level=level, change="unchanged", **subject._asdict()
        )
        if base - head > tolerance + FLOAT_ERROR:
            if test.p_value <= level:
                test.change = "regressed"
            elif _is_suspect(test, its_tables, paired):
                test.change = "inconclusive"
        tests.append(test)
    return tests


def _subjects(pairs: Sequence[Pair], rules: Iterable[str], paired: bool) -> dict[_Subject, list[Values]]:
    """Each test takes a share of the budget of false alarms, so a measure that repeats another is left out."""
    passes, scores = measured(pairs, measures.passed), measured(pairs, measures.score)
    subjects = {_Subject(PASS_RATE): passes}
    if scores != passes:
        subjects[_Subject(MEAN_SCORE)] = scores
    if not all(measures.finished(run) for pair in pairs for run in pair.head):
        subjects[_Subject(FINISHED)] = measured(pairs, measures.finished)
    for rule in rules:
        if any(measures.applied(rule, run) for base, head in pairs for run in (*base, *head)):
            subjects |= _rule_subjects(rule, pairs, paired)
    return subjects


def _rule_subjects(rule: str, pairs: Sequence[Pair], paired: bool) -> dict[_Subject, list[Values]]:
    """The rule, and each check that the head breaks."""

    def values_of(measure: Measure) -> list[Values]:
        if not paired:  # Unpaired runs may differ in how often a rule comes up, so only those where it applied count.
            where_applied = measured(pairs, lambda run: measure(run) if measures.applied(rule, run) else None)
            if where_applied:
                return where_applied
        return measured(pairs, measure)

    subjects = {_Subject(rule, rule=True): values_of(partial(measures.kept_rule, rule))}
    for quote in measures.quotes_broken(rule, (run for pair in pairs for run in pair.head)):
        kept = values_of(partial(measures.kept_check, rule, quote))
        if kept not in subjects.values():
            subjects[_Subject(rule, rule=True, check=quote)] = kept
        counts = values_of(partial(measures.fewer_cases, rule, quote))
        if any(min(head) < -1 for _, head in counts):  # Some run breaks it more than once.
            subjects[_Subject(rule, rule=True, check=quote, cases=True)] = counts
    return subjects


def _is_suspect(test: NoiseTest, tables: Sequence[Contingency], paired: bool) -> bool:
    """Whether a drop that is not significant still cannot be called noise."""
    if test.cases:  # Twice as many broken cases as before, and at least one more in each run.
        return test.head <= min(2 * test.base, test.base - 1)
    was_flawless = test.base == 1 and (test.rule or test.measure == FINISHED)
    let_off = 0 if test.rule and not test.check else _FEW_NEW_VIOLATIONS
    if was_flawless and sum(table.head_bad for table in tables) > let_off:
        return True
    few_runs = not paired and min(tables[0].base_runs, tables[0].head_runs) < FEW_UNPAIRED_RUNS
    is_large = test.base - test.head >= LARGE_DROP - FLOAT_ERROR
    return few_runs or is_large or _too_few(tables, test.level)


def too_few_runs(sides: Sides) -> bool:
    return _too_few(_tables(measured(sides.sampled.values(), measures.passed)), FALSE_ALARMS_OVERALL)


def _too_few(tables: Iterable[Contingency], level: float) -> bool:
    """Whether even a fall from every run good to every run bad could be noise."""
    return least_p_value(table._replace(base_bad=0, head_bad=table.head_runs) for table in tables) > level


def cases_with_real_drops(pairs: Mapping[str, Pair]) -> set[str]:
    """Tests each case alone, since gains elsewhere or the noise of many cases could hide its drop."""
    tables: dict[str, list[Contingency]] = {}
    for case, pair in pairs.items():
        passes = _tables(measured([pair], measures.passed))
        passing_varies = any(table.bad for table in passes)
        tables[case] = passes if passing_varies else _tables(measured([pair], measures.score))
    level = corrected_level(tables.values(), FALSE_ALARMS_BY_CASE)
    return {case for case, table in tables.items() if p_value(table) <= level}


def collapsed_cases(pairs: Mapping[str, Pair]) -> dict[str, bool]:
    """The repeated cases that went from always passing to always failing, and whether noise seldom does that."""
    varying = sum(len({run.passed for run in (*base, *head)}) > 1 for base, head in pairs.values())
    little_noise = varying <= min(_FEW_VARYING, len(pairs) / 5)
    collapsed = {}
    for case, (base, head) in pairs.items():
        repeats = min(len(base), len(head))
        has_collapsed = all(run.passed for run in base) and all(run.failed for run in head)
        if has_collapsed and repeats >= _STEADY_REPEATS:
            collapsed[case] = repeats >= _LONG_REPEATS or little_noise
    return collapsed


def rule_loss(rule: str, sides: Sides) -> Loss | None:
    return loss_of(lambda run: run.verdict(rule), sides, among=len(sides.rules))


def loss_of(verdict: VerdictOf, sides: Sides, *, among: int) -> Loss | None:
    """Whether a rule or a check applies much less than it did. `among` is how many share the false alarms."""
    applied: dict[str, Values] = {}
    for case, (base, head) in sides.pairs.items():
        before = [float(verdict(run) in measures.APPLIED) for run in base]
        now = [float(verdict(run) in _MAY_HAVE_APPLIED) for run in head]
        applied[case] = before, now
    level = FALSE_ALARMS_OVERALL / among
    if any(verdict(run) in _MAY_HAVE_APPLIED for run in sides.head.runs):
        return "faded" if _has_faded(verdict, applied, sides, level) else None
    if not any(any(before) for before, _ in applied.values()):
        return None
    return "absent" if _may_be_absent_by_chance(applied, sides, level) else "stopped"


def _has_faded(verdict: VerdictOf, applied: Mapping[str, Values], sides: Sides, level: float) -> bool:
    """It is weighed against the runs that kept it, since losing a run that broke it is no loss."""
    kept = sum(fmean([verdict(run) == "true" for run in pair.base]) for pair in sides.pairs.values())
    applies = sum(fmean(now) for _, now in applied.values())
    if applies >= kept / 2:
        return False
    if sides.sampled:
        return p_value(_tables(applied.values())) <= level
    return kept - applies > _FEW_LOST_CASES


def _may_be_absent_by_chance(applied: Mapping[str, Values], sides: Sides, level: float) -> bool:
    """Whether it came up seldom and erratically enough in the base for that to be noise."""
    applied_in = {case: before for case, (before, _) in applied.items() if any(before)}
    if applied_in.keys() - sides.sampled.keys():  # Chance explains nothing in a case that is compared exactly.
        return False
    rare = sum(map(fmean, applied_in.values())) / len(sides.sampled) < LARGE_DROP
    steady = all(all(before) and len(before) >= _STEADY_REPEATS for before in applied_in.values())
    return rare and not steady and p_value(_tables(applied.values())) > level

"""Why a comparison is not a pass, and what else its reader should know, in words."""

from bjc.gate.comparison import CaseChange, NoiseTest, RuleChange
from bjc.gate.measures import Pair, stops_sooner
from bjc.gate.noise import FEW_UNPAIRED_RUNS, FINISHED, collapsed_cases, has_faded
from bjc.gate.sides import Sides
from bjc_base.text import counted

_MORE_RUNS = "add cases or repeats, or pass --exact if the results do not vary"
FEW_RUNS = f"No drop was seen, but so few sampled runs are inconclusive by themselves: {_MORE_RUNS}."
MAY_BE_NOISY = "Runs were compared exactly. If they are fresh runs of an agent that varies, pass --sampled."


def _count(sides: Sides, number: int) -> str:
    return counted(number, "trajectory", "trajectories") if sides.pairing == "id" else counted(number, "case")


def regressions(sides: Sides, cases: list[CaseChange], rules: list[RuleChange], tests: list[NoiseTest]) -> list[str]:
    found = [_regression(rule) for rule in rules if rule.change == "regressed"]
    for test in tests:
        if test.change == "regressed" and not test.rule:
            what = "share of runs that finish" if test.measure == FINISHED else test.measure
            found.append(f"The {what} fell by more than noise.")
    if fallen := sum(case.change == "regressed" for case in cases):
        found.append(f"{_count(sides, fallen)} regressed.")
    stopped = (rule.name for rule in rules if rule.change == "stopped")
    return found + [f'Rule "{name}" no longer applies anywhere: was a tool renamed?' for name in stopped]


def _regression(rule: RuleChange) -> str:
    worse = [check for check in rule.checks if check.regressed]
    if not worse:
        return f'Rule "{rule.name}" regressed.'
    check = max(worse, key=lambda check: check.head - check.base)
    return f'Rule "{rule.name}" regressed: broken cases of "{check.quote}" went from {check.base} to {check.head}.'


def removals(sides: Sides, cases: list[CaseChange], rules: list[RuleChange]) -> list[str]:
    gone = [f'Rule "{rule.name}"' for rule in rules if rule.change == "removed"]
    if number := sum(case.change == "removed" for case in cases):
        gone.insert(0, _count(sides, number))
    return [f"{what} went missing (--allow-removed accepts that)." for what in gone]


def new_failures(sides: Sides, cases: list[CaseChange], rules: list[RuleChange]) -> list[str]:
    new = [f'rule "{rule.name}"' for rule in rules if rule.change == "added" and rule.newly_failing]
    added = (sides.head.cases[case.id] for case in cases if case.change == "added")
    if number := sum(any(run.failed for run in runs) for runs in added):
        new.insert(0, _count(sides, number))
    return [f"New and failing: {what} (--allow-new-failures accepts that)." for what in new]


def errors(sides: Sides, rules: list[RuleChange]) -> list[str]:
    found = [f"The head is not whole: {gap}" for gap in sides.gaps]
    if unjudged := [run for run in sides.head.runs if run.error]:
        found.append(
            f"{counted(len(unjudged), 'run')} could not be judged, such as {unjudged[0].id}: {unjudged[0].why}"
        )
    elif sides.pairing != "case" and not found and not any(rule.head and rule.head.applied for rule in rules):
        found.append("No rule applied to any trajectory of the head.")
    return found


def noise_notes(sampled: dict[str, Pair], cases: list[CaseChange], rules: list[RuleChange]) -> list[str]:
    """What was put down to noise, and is worth a look all the same."""
    collapsed = collapsed_cases(sampled)
    excused = [case.id for case in cases if case.id in collapsed and case.change == "unchanged"]
    absent = [rule.name for rule in rules if rule.change == "absent"]
    return [
        *(f'Case "{id}" went from always passing to always failing, maybe by chance: add repeats.' for id in excused),
        *(f'Rule "{name}" seldom applied and now never does, which may be chance.' for name in absent),
    ]


def unfinished(sides: Sides, sampled: dict[str, Pair]) -> list[str]:
    """A run that dies early breaks no rule, and shows nothing. Sampled cases have a test of their own."""
    number = sum(stops_sooner(pair) for case, pair in sides.pairs.items() if case not in sampled)
    if not number:
        return []
    return [
        f"{_count(sides, number)} stopped mid-run, sooner than in the baseline, so the unfinished part was not judged."
    ]


def less_judged(sides: Sides, rules: list[RuleChange], *, sampled: bool) -> list[str]:
    """An agent that gives up at once, or leaves no log, breaks no rule either."""
    found = []
    pairs = [*sides.pairs.values()]
    for rule in rules:
        still_applies = rule.head and rule.head.applied
        if still_applies and has_faded(rule.name, pairs, len(rules), sampled=sampled):
            found.append(f'Rule "{rule.name}" applies under half as often as it did: does the agent still do its work?')
    before, now = len(sides.base.runs), len(sides.head.runs)
    if sides.pairing == "none" and now < min(FEW_UNPAIRED_RUNS, before / 2):
        found.append(f"The head has {counted(now, 'run')} against the baseline's {before:,}: too few to show a drop.")
    return found


def doubts(cases: list[CaseChange], tests: list[NoiseTest]) -> list[str]:
    unsure = [test for test in tests if test.change == "inconclusive"]
    found = [_doubt(test) for test in sorted(unsure, key=lambda test: not test.rule)]
    found = found or [_too_few_runs(case.id) for case in cases if case.change == "inconclusive"]
    return list(dict.fromkeys(found))


def _doubt(test: NoiseTest) -> str:
    name = test.check or test.measure
    if test.measure == FINISHED and not test.rule:
        return f"The share of runs that finish fell from {test.base:.0%} to {test.head:.0%}, which may be chance."
    if test.rule and not test.cases and test.base == 1:
        return f'"{name}" was never broken in the baseline, and now is. That may be chance: read the evidence.'
    return _too_few_runs(name)


def _too_few_runs(name: str) -> str:
    return f'Too few runs to tell the drop in "{name}" from noise: {_MORE_RUNS}.'

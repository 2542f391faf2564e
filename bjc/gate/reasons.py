"""Why a comparison is not a pass, and what else its reader should know, in words."""

from bjc.gate.comparison import CaseChange, NoiseTest, RuleChange
from bjc.gate.noise import Pair, collapsed_cases
from bjc.gate.sides import Sides
from bjc_base.text import counted

_MORE_RUNS = "add cases or repeats, or pass --exact if the results do not vary"
FEW_RUNS = f"No drop was seen, but so few sampled runs are inconclusive by themselves: {_MORE_RUNS}."
MAY_BE_NOISY = "Runs were compared exactly. If they are fresh runs of an agent that varies, pass --sampled."


def _count(sides: Sides, number: int) -> str:
    return counted(number, "trajectory", "trajectories") if sides.pairing == "id" else counted(number, "case")


def regressions(sides: Sides, cases: list[CaseChange], rules: list[RuleChange], tests: list[NoiseTest]) -> list[str]:
    found = [
        f"The {test.measure} fell by more than noise." for test in tests if test.change == "regressed" and not test.rule
    ]
    if fallen := sum(case.change == "regressed" for case in cases):
        found.append(f"{_count(sides, fallen)} regressed.")
    found += [f'Rule "{rule.name}" regressed.' for rule in rules if rule.change == "regressed"]
    stopped = (rule.name for rule in rules if rule.change == "stopped")
    return found + [f'Rule "{name}" no longer applies anywhere: was a tool renamed?' for name in stopped]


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
    if unjudged := [run for runs in sides.head.cases.values() for run in runs if run.error]:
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


def doubts(cases: list[CaseChange], tests: list[NoiseTest]) -> list[str]:
    unsure = [test.measure for test in tests if test.change == "inconclusive"]
    unsure = unsure or [case.id for case in cases if case.change == "inconclusive"]
    return [f'Too few runs to tell the drop in "{name}" from noise: {_MORE_RUNS}.' for name in unsure]

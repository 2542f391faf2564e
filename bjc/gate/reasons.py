"""Why a comparison is not a pass, and what else its reader should know, in words."""

from statistics import fmean
from typing import NamedTuple

from bjc.gate.checks import LostCheck
from bjc.gate.comparison import CaseChange, Change, NoiseTest, RuleChange
from bjc.gate.measures import finished
from bjc.gate.noise import FEW_UNPAIRED_RUNS, FINISHED, collapsed_cases, rule_loss, too_few_runs
from bjc.gate.sides import Pair, Sides
from bjc_base.text import counted

_MORE_RUNS = "add cases or repeats, or pass --exact if the results do not vary"


class Reasons(NamedTuple):
    sides: Sides
    cases: list[CaseChange]
    rules: list[RuleChange]
    lost_checks: list[LostCheck]
    tests: list[NoiseTest]

    def regressions(self) -> list[str]:
        found = [_regression(rule) for rule in self._rules("regressed")]
        for test in self.tests:
            if test.change == "regressed" and not test.rule:
                what = "share of runs that finish" if test.measure == FINISHED else test.measure
                found.append(f"The {what} fell by more than noise.")
        if fallen := self._cases("regressed"):
            found.append(f"{self._counted(len(fallen))} regressed.")
        for what in self._lost("stopped"):
            found.append(f"{what} no longer applies anywhere: was a tool renamed?")
        return found

    def removals(self) -> list[str]:
        gone = self._lost("removed")
        if cases := self._cases("removed"):
            gone.insert(0, self._counted(len(cases)))
        return [f"{what} went missing (--allow-removed accepts that)." for what in gone]

    def new_failures(self) -> list[str]:
        new = [f'rule "{rule.name}"' for rule in self._rules("added") if rule.newly_failing]
        added = (self.sides.head.cases[case.id] for case in self._cases("added"))
        if number := sum(any(run.failed for run in runs) for runs in added):
            new.insert(0, self._counted(number))
        return [f"New and failing: {what} (--allow-new-failures accepts that)." for what in new]

    def errors(self) -> list[str]:
        found = [f"The head is not whole: {gap}" for gap in self.sides.gaps]
        if unjudged := [run for run in self.sides.head.runs if run.error]:
            first = unjudged[0]
            found.append(f"{counted(len(unjudged), 'run')} could not be judged, such as {first.id}: {first.why}")
        is_a_suite = self.sides.pairing == "case"
        if not found and not is_a_suite and not self._applied_rules():
            found.append("No rule applied to any trajectory of the head.")
        return found

    def doubts(self) -> list[str]:
        """An agent that dies early, gives up at once or leaves no log breaks no rule, and must not pass for that."""
        sides = self.sides
        found = []
        if stopped := sum(map(_stops_sooner, sides.exact)):  # Sampled cases have a test of their own for this.
            found.append(
                f"{self._counted(stopped)} stopped mid-run, sooner than in the baseline, "
                "so the unfinished part was not judged."
            )
        found += self._unproven_drops()
        faded = [rule for rule in self._applied_rules() if rule_loss(rule, sides) == "faded"]
        for what in self._with_checks(faded, "faded"):
            found.append(f"{what} applies under half as often as it did: does the agent still do its work?")
        before, now = len(sides.base.runs), len(sides.head.runs)
        if sides.pairing == "none" and now < min(FEW_UNPAIRED_RUNS, before / 2):
            found.append(
                f"The head has {counted(now, 'run')} against the baseline's {before:,}: too few to show a drop."
            )
        return found

    def notes(self, *, failed: bool, in_doubt: bool) -> list[str]:
        """What was put down to noise and is worth a look all the same, and advice on sampling."""
        sides = self.sides
        notes = list(sides.notes)
        collapsed = collapsed_cases(sides.sampled)
        for case in self._cases("unchanged"):
            if case.id in collapsed:
                notes.append(
                    f'Case "{case.id}" went from always passing to always failing, maybe by chance: add repeats.'
                )
        for what in self._lost("absent"):
            notes.append(f"{what} seldom applied and now never does, which may be chance.")
        if sides.sampled:
            if not in_doubt and too_few_runs(sides):
                notes.append(f"No drop was seen, but so few sampled runs are inconclusive by themselves: {_MORE_RUNS}.")
        elif failed and self._cases("improved") and sides.pairing != "case":  # Moving both ways is a sign of noise.
            notes.append("Runs were compared exactly. If they are fresh runs of an agent that varies, pass --sampled.")
        return notes

    def _unproven_drops(self) -> list[str]:
        unsure = [test for test in self.tests if test.change == "inconclusive"]
        if not unsure:
            return [_too_few_runs(case.id) for case in self._cases("inconclusive")]
        rules_first = sorted(unsure, key=lambda test: not test.rule)
        return list(dict.fromkeys(map(_doubt, rules_first)))

    def _cases(self, change: Change) -> list[CaseChange]:
        return [case for case in self.cases if case.change == change]

    def _rules(self, change: Change) -> list[RuleChange]:
        return [rule for rule in self.rules if rule.change == change]

    def _lost(self, change: Change) -> list[str]:
        return self._with_checks([rule.name for rule in self._rules(change)], change)

    def _with_checks(self, rules: list[str], loss: str) -> list[str]:
        """Names those rules, and the checks of other rules that have the same loss."""
        names = [f'Rule "{rule}"' for rule in rules]
        unjudged = [rule.name for rule in self._rules("error")]  # An error does not show whether a check applies.
        for check in self.lost_checks:
            if check.loss == loss and check.rule not in rules + unjudged:
                names.append(f'Check "{check.quote}" of rule "{check.rule}"')
        return names

    def _applied_rules(self) -> list[str]:
        return [rule.name for rule in self.rules if rule.head and rule.head.applied]

    def _counted(self, cases: int) -> str:
        return counted(cases, "trajectory", "trajectories") if self.sides.pairing == "id" else counted(cases, "case")


def _regression(rule: RuleChange) -> str:
    worse = [check for check in rule.checks if check.regressed]
    if not worse:
        return f'Rule "{rule.name}" regressed.'
    check = max(worse, key=lambda check: check.head - check.base)
    return f'Rule "{rule.name}" regressed: broken cases of "{check.quote}" went from {check.base} to {check.head}.'


def _stops_sooner(pair: Pair) -> bool:
    """Whether the head finishes less often, or is cut short before it reaches a rule that the base always kept."""
    cut_short = [run for run in pair.head if not finished(run)]
    if not cut_short:
        return False
    if fmean(map(finished, pair.head)) < fmean(map(finished, pair.base)):
        return True
    always_kept = [rule for rule in pair.base[0].rules if all(run.verdict(rule) == "true" for run in pair.base)]
    return any(run.verdict(rule) == "na" for rule in always_kept for run in cut_short)


def _doubt(test: NoiseTest) -> str:
    name = test.check or test.measure
    if test.measure == FINISHED and not test.rule:
        return f"The share of runs that finish fell from {test.base:.0%} to {test.head:.0%}, which may be chance."
    if test.rule and not test.cases and test.base == 1:
        return f'"{name}" was never broken in the baseline, and now is. That may be chance: read the evidence.'
    return _too_few_runs(name)


def _too_few_runs(name: str) -> str:
    return f'Too few runs to tell the drop in "{name}" from noise: {_MORE_RUNS}.'

"""The reports of a comparison."""

from itertools import chain, zip_longest

from bjc.gate.comparison import CaseChange, Comparison, NoiseTest, RuleChange, Tally
from bjc_base.markup import xml_element
from bjc_base.statistics import Rate
from bjc_base.tabular import Report, Table
from bjc_suites.report import junit_document, percentage
from bjc_suites.results import FLOAT_ERROR

_GRAVEST_FIRST = ("regressed", "removed", "error", "inconclusive", "added", "improved", "unchanged")


def comparison_report(comparison: Comparison) -> Report:
    summary = (
        f"{percentage(comparison.base_score)} to {percentage(comparison.head_score)} "
        f"({_points(comparison.overall_delta)}), tolerance {100 * comparison.tolerance:g}pp"
    )
    accepted = ["The change was accepted, so this does not fail the build."] if comparison.verdict == "accepted" else []
    # Rules take turns, so that one that fails often does not crowd out the others.
    by_rule = ([(rule.name, new.trajectory, new.evidence) for new in rule.newly_failing] for rule in comparison.rules)
    violations = [*filter(None, chain.from_iterable(zip_longest(*by_rule)))]
    tables = [
        Table(("Rule", "Broken in base", "Broken in head", "Change"), [*map(_rule_row, comparison.rules)]),
        Table(("Sampled measure", "Base", "Head", "p", "Counts at", "Change"), [*map(_test_row, comparison.tests)]),
        Table(("Case", "Base", "Head", "Delta", "Change", "Notes"), [*map(_case_row, _shown_cases(comparison))]),
        Table(("Newly failing rule", "In", "Evidence"), violations),
    ]
    lines = [*accepted, *comparison.reasons, *comparison.notes]
    return Report(comparison.suite, comparison.verdict.upper(), summary, lines, tables)


def _shown_cases(comparison: Comparison) -> list[CaseChange]:
    moved = [case for case in comparison.cases if case.change != "unchanged" or abs(case.delta) > FLOAT_ERROR]
    moved.sort(key=lambda case: _GRAVEST_FIRST.index(case.change))
    return moved or (comparison.cases if comparison.pairing == "case" else [])


def _points(delta: float) -> str:
    return f"{100 * delta:+z.1f}pp"


def _case_row(case: CaseChange) -> tuple[str, ...]:
    delta = "–" if None in (case.base_score, case.head_score) else _points(case.delta)
    return case.id, percentage(case.base_score), percentage(case.head_score), delta, case.change, case.why


def _rule_row(rule: RuleChange) -> tuple[str, ...]:
    return rule.name, _broken(rule.base), _broken(rule.head), rule.change


def _broken(tally: Tally | None) -> str:
    return "–" if tally is None else str(Rate(tally.violations, tally.applied)) if tally.applied else "never applied"


def _test_row(test: NoiseTest) -> tuple[str, ...]:
    measure = f"keeps: {test.measure}" if test.rule else test.measure
    return (
        measure,
        percentage(test.base),
        percentage(test.head),
        f"{test.p_value:.2g}",
        f"{test.level:.2g}",
        test.change,
    )


def comparison_junit(comparison: Comparison) -> str:
    """A test for the verdict, and one for each case and rule. The file is green exactly when the gate is."""
    verdict_tag = "" if comparison.passed else "failure" if comparison.verdict == "fail" else "error"
    tests = [("gate", verdict_tag, " ".join(comparison.reasons))]
    tags = {"regressed": "failure", "stopped": "failure", "error": "error"} if not comparison.passed else {}
    for case in comparison.cases:
        tests.append((case.id, tags.get(case.change, ""), f"{_points(case.delta)} {case.why}"))
    for rule in comparison.rules:
        evidence = "".join(f"; {new.trajectory}: {new.evidence}" for new in rule.newly_failing[:3])
        tests.append((f"rule: {rule.name}", tags.get(rule.change, ""), rule.change + evidence))
    cases = [
        xml_element(
            "testcase", "", *([xml_element(tag, message=message)] if tag else []), name=name, classname=comparison.suite
        )
        for name, tag, message in tests
    ]
    return junit_document(comparison.suite, cases)

"""The reports of a comparison, and the choice between those and a suite's own."""

from itertools import chain, zip_longest
from typing import Literal

from bjc.gate.comparison import CaseChange, GateResult, NoiseTest, RuleChange, RuleCount
from bjc_base.markup import junit_suite, xml_document, xml_element
from bjc_base.statistics import Rate
from bjc_base.tabular import Report, Table
from bjc_suites.report import percentage, run_junit, run_report
from bjc_suites.results import FLOAT_ERROR, SuiteResult

_GRAVEST_FIRST = ("regressed", "removed", "error", "inconclusive", "added", "improved", "unchanged")


def render(result: SuiteResult | GateResult, format: Literal["text", "markdown", "junit", "json"] = "text") -> str:
    """A run or a comparison, as the commands print it."""
    match format:
        case "text":
            return report_of(result).terminal()
        case "markdown":
            return report_of(result).markdown()
        case "json":
            return result.to_json().decode()
        case "junit":
            return run_junit(result) if isinstance(result, SuiteResult) else _junit(result)
    raise ValueError(f"the format must be text, markdown, junit or json, not {format!r}")


def report_of(result: SuiteResult | GateResult) -> Report:
    return run_report(result) if isinstance(result, SuiteResult) else comparison_report(result)


def comparison_report(comparison: GateResult) -> Report:
    """It leads with the reason. A judge's results are shown as how often a rule is broken, and a suite's as scores."""
    partly = [note for note in comparison.notes if note.startswith("Partly judged")]
    notes = [note for note in comparison.notes if note not in partly]
    lines = [*comparison.reasons, *partly, _overall(comparison), *notes]
    if comparison.verdict == "accepted":
        lines.insert(1, "The change was accepted, so this does not fail the build.")
    # Rules take turns, so that one that fails often does not crowd out the others.
    by_rule = ([(rule.name, new.trajectory, new.evidence) for new in rule.newly_failing] for rule in comparison.rules)
    violations = [*filter(None, chain.from_iterable(zip_longest(*by_rule)))]
    rules = sorted(comparison.rules, key=lambda rule: rule.change in ("unchanged", "improved"))
    tables = [
        Table(("Rule", "Broken in base", "Broken in head", "Change"), [_rule_row(rule, comparison) for rule in rules]),
        Table(("Check", "Cases broken in base", "Cases broken in head", "Change"), _check_rows(rules)),
        *(_suite_tables(comparison) if comparison.pairing == "case" else _judge_tables(comparison)),
        Table(("Newly failing rule", "In", "Evidence"), violations),
    ]
    return Report(comparison.suite, comparison.verdict.upper(), lines[0], lines[1:], tables)


def _overall(comparison: GateResult) -> str:
    base, head = comparison.base_score, comparison.head_score
    tolerance = f", tolerance {100 * comparison.tolerance:g}pp"
    if comparison.pairing == "case":
        return f"Score {percentage(base)} to {percentage(head)} ({_points(head - base)}){tolerance}."
    return f"Runs that break a rule: {percentage(1 - base)} to {percentage(1 - head)}{tolerance}."


def _suite_tables(comparison: GateResult) -> list[Table]:
    tests = [test for test in comparison.tests if not test.rule]
    return [
        Table(("Sampled measure", "Base", "Head", "p", "Counts at", "Change"), [*map(_test_row, tests)]),
        Table(("Case", "Base", "Head", "Delta", "Change", "Notes"), [*map(_case_row, _shown_cases(comparison))]),
    ]


def _judge_tables(comparison: GateResult) -> list[Table]:
    rows = []
    for case in _shown_cases(comparison):
        broken = [percentage(None if score is None else 1 - score) for score in (case.base_score, case.head_score)]
        rows.append((case.id, *broken, _case_change(case), case.why))
    return [Table(("Runs of", "Broken in base", "Broken in head", "Change", "Notes"), rows)]


def _shown_cases(comparison: GateResult) -> list[CaseChange]:
    moved = [case for case in comparison.cases if case.change != "unchanged" or abs(case.delta) > FLOAT_ERROR]
    moved.sort(key=lambda case: _GRAVEST_FIRST.index(case.change))
    return moved or (comparison.cases if comparison.pairing == "case" else [])


def _points(delta: float) -> str:
    return f"{100 * delta:+z.1f}pp"


def _case_row(case: CaseChange) -> tuple[str, ...]:
    delta = "–" if None in (case.base_score, case.head_score) else _points(case.delta)
    return case.id, percentage(case.base_score), percentage(case.head_score), delta, _case_change(case), case.why


def _case_change(case: CaseChange) -> str:
    return "tolerated" if case.change == "unchanged" and abs(case.delta) > FLOAT_ERROR else case.change


def _rule_row(rule: RuleChange, comparison: GateResult) -> tuple[str, ...]:
    moved = rule.change == "unchanged" and rule.base != rule.head
    change = _why_unchanged(rule, comparison) if moved else rule.change
    return rule.name, _broken(rule.base), _broken(rule.head), change


def _why_unchanged(rule: RuleChange, comparison: GateResult) -> str:
    """For a rule whose figures differ, though the gate does not hold that against it."""
    for test in comparison.tests:
        if test.rule and test.measure == rule.name and test.check is None:
            if test.head >= test.base:
                return "no worse"
            return "tolerated" if test.p_value <= test.level else f"within noise (p = {test.p_value:.2g})"
    return "no worse in the runs that both have"


def _check_rows(rules: list[RuleChange]) -> list[tuple[str, ...]]:
    checks = []
    for rule in rules:
        checks += [check for check in rule.checks if check.regressed or check.base != check.head]
    checks.sort(key=lambda check: not check.regressed)
    return [
        (check.quote, f"{check.base:,}", f"{check.head:,}", "regressed" if check.regressed else "") for check in checks
    ]


def _broken(count: RuleCount | None) -> str:
    if count is None:
        return "–"
    return str(Rate(count.violations, count.applied)) if count.applied else "never applied"


def _test_row(test: NoiseTest) -> tuple[str, ...]:
    change = "within noise" if test.change == "unchanged" and test.head < test.base else test.change
    figures = percentage(test.base), percentage(test.head), f"{test.p_value:.2g}", f"{test.level:.2g}"
    return test.measure, *figures, change


def _junit(comparison: GateResult) -> str:
    """A test for the verdict, and one for each case and rule. The file is green exactly when the gate is."""
    verdict_tag = {"pass": "", "accepted": "", "fail": "failure"}.get(comparison.verdict, "error")
    tests = [("gate", verdict_tag, " ".join(comparison.reasons))]
    tags = {} if comparison.passed else {"regressed": "failure", "stopped": "failure", "error": "error"}
    for case in comparison.cases:
        tests.append((case.id, tags.get(case.change, ""), f"{_points(case.delta)} {case.why}"))
    for rule in comparison.rules:
        evidence = "".join(f"; {new.trajectory}: {new.evidence}" for new in rule.newly_failing[:3])
        tests.append((f"rule: {rule.name}", tags.get(rule.change, ""), rule.change + evidence))
    cases = []
    for name, tag, message in tests:
        problem = [xml_element(tag, message=message)] if tag else []
        cases.append(xml_element("testcase", "", *problem, name=name, classname=comparison.suite))
    return xml_document(junit_suite(comparison.suite, cases))

"""The reports of a suite's run."""

from bjc_base.errors import Exit
from bjc_base.markup import junit_suite, xml_document, xml_element
from bjc_base.tabular import Report, Table
from bjc_suites.results import FLOAT_ERROR, CaseResult, SuiteResult, runs_needed

_VERDICTS = {Exit.PASS: "PASS", Exit.FAIL: "FAIL", Exit.NOT_JUDGED: "ERROR"}


def percentage(score: float | None) -> str:
    return "–" if score is None else f"{score:.1%}"


def run_report(result: SuiteResult) -> Report:
    summary = f"{result.passed_count:,} of {result.total:,} cases passed, mean score {percentage(result.score)}"
    lines = []
    if result.errors:
        lines.append(f"{len(result.errors):,} could not be scored, and the mean leaves out the runs in error.")
    if result.threshold is not None and result.score < result.threshold - FLOAT_ERROR:
        lines.append(f"The mean score is under the threshold of {percentage(result.threshold)}.")
    latency = "unknown" if result.latency_ms is None else f"{result.latency_ms:,.0f} ms"
    cost = "unknown" if result.cost_usd is None else f"${result.cost_usd:.6f}"
    lines += [*result.notes, f"Total latency {latency}, cost {cost}."]
    if any(case.provider == "mock" for case in result.cases):
        lines[-1] += " The mock's latencies and costs are made up."
    rows = []
    for case in sorted(result.cases, key=lambda case: case.passed):  # Failures come first.
        rows.append((case.id, percentage(case.score), _outcome(case), "" if case.passed else case.why))
    table = Table(("Case", "Score", "Result", "Notes"), rows)
    return Report(result.suite, _VERDICTS[result.exit_code], summary, lines, [table])


def _outcome(case: CaseResult) -> str:
    if case.passed:
        word = "partly judged pass" if case.partly_judged else "pass"
    else:
        word = "fail" if case.failed else "error"
    if not case.runs:
        return word
    needed = f", {runs_needed(len(case.runs), case.pass_rate)} needed" if case.pass_rate else ""
    return f"{word} ({sum(run.passed for run in case.runs)}/{len(case.runs)} passed{needed})"


def run_junit(result: SuiteResult) -> str:
    elements = []
    for case in result.cases:
        element = xml_element("testcase", name=case.id, classname=result.suite, time=_seconds(case.latency_ms))
        if not case.passed:
            tag = "failure" if case.failed else "error"
            element.append(xml_element(tag, f"score {percentage(case.score)}", message=case.why))
        elements.append(element)
    if not result.passed and result.passed_count == result.total:  # The file is green only if the run is.
        message = f"the mean score {percentage(result.score)} is under {percentage(result.threshold)}"
        failure = xml_element("failure", message=message)
        elements.append(xml_element("testcase", "", failure, name="threshold", classname=result.suite))
    if result.notes:
        elements.append(xml_element("system-out", "\n".join(result.notes)))
    return xml_document(junit_suite(result.suite, elements, time=_seconds(result.latency_ms)))


def _seconds(milliseconds: float | None) -> str:
    return f"{(milliseconds or 0) / 1000:.3f}"

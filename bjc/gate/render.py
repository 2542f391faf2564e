"""A suite's run or a comparison, in each format. The gate is imported only for a comparison."""

from typing import TYPE_CHECKING, Literal

from bjc_base.tabular import Report
from bjc_suites.report import run_junit, run_report
from bjc_suites.results import SuiteResult

if TYPE_CHECKING:
    from bjc.gate.comparison import Comparison


def render(result: "SuiteResult | Comparison", format: Literal["text", "markdown", "junit", "json"] = "text") -> str:
    """A run or a comparison, as the commands print it."""
    match format:
        case "text":
            return report_of(result).terminal()
        case "markdown":
            return report_of(result).markdown()
        case "json":
            return result.to_json().decode()
        case "junit":
            return _junit(result)
    raise ValueError(f"the format must be text, markdown, junit or json, not {format!r}")


def report_of(result: "SuiteResult | Comparison") -> Report:
    if isinstance(result, SuiteResult):
        return run_report(result)
    from bjc.gate.report import comparison_report

    return comparison_report(result)


def _junit(result: "SuiteResult | Comparison") -> str:
    if isinstance(result, SuiteResult):
        return run_junit(result)
    from bjc.gate.report import comparison_junit

    return comparison_junit(result)

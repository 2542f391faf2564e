"""The library's way in to suites. It hands the compiler's loader to the runtime, which cannot import it."""

from collections.abc import Collection, Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from bjc_runtime.suites.load import Overrides, read_suite
from bjc_runtime.suites.parts import Suite
from bjc_runtime.suites.report import run_junit, run_report
from bjc_runtime.suites.results import SuiteResult

if TYPE_CHECKING:
    from bjc_runtime.compiled import CompiledJudge
    from bjc_runtime.gate.comparison import Comparison
    from bjc_runtime.models import ModelOptions
    from bjc_runtime.reports.tabular import Report


def load_suite(
    suite: str | PathLike[str] | Mapping[str, Any],
    *,
    provider: str | None = None,
    model: str | None = None,
    tags: Collection[str] = (),
    repeats: int | None = None,
    models: "ModelOptions | None" = None,
) -> Suite:
    """Reads and checks a YAML or JSON file, or the same data in memory. The options win over what the suite says."""
    origin = dict(suite) if isinstance(suite, Mapping) else Path(suite)
    overrides = Overrides(provider or None, model or None, [tags] if isinstance(tags, str) else tags, repeats)
    return read_suite(origin, overrides, _load_judge, models)


def _load_judge(path: Path) -> "CompiledJudge":
    from bjc_compiler.load import load_judge

    return load_judge(path)


def report_of(result: "SuiteResult | Comparison") -> "Report":
    if isinstance(result, SuiteResult):
        return run_report(result)
    from bjc_runtime.gate.report import comparison_report

    return comparison_report(result)


def render(result: "SuiteResult | Comparison", format: Literal["text", "markdown", "junit", "json"] = "text") -> str:
    """A run or a comparison, as the commands print it."""
    match format:
        case "text":
            return report_of(result).terminal()
        case "markdown":
            return report_of(result).markdown()
        case "json":
            return result.to_json().decode()
        case "junit" if isinstance(result, SuiteResult):
            return run_junit(result)
        case "junit" if not isinstance(result, SuiteResult):
            from bjc_runtime.gate.report import comparison_junit

            return comparison_junit(result)
    raise ValueError(f"the format must be text, markdown, junit or json, not {format!r}")

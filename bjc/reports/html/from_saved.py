"""The report of a result that was saved earlier."""

from pathlib import Path

from bjc.calibration.agreement import Agreement, Calibration
from bjc.reports.html.report import TITLE_ENDING, HtmlReport
from bjc_base.errors import BjcError, Diagnostic
from bjc_base.masking import Masker
from bjc_runtime.saved import SavedResult


def report_of(saved: SavedResult) -> HtmlReport:
    report = HtmlReport(saved.judge.behavior, saved.judge.rules, Masker(), evidence_only=True)
    for run in saved.runs:
        report.add(run.trajectory, run.judgment)
    return report


def agreements_of(saved: SavedResult) -> list[Agreement]:
    calibration = Calibration(saved.judge.rules, {})
    for run in saved.runs:
        if run.trajectory.expected:
            calibration.add(run.trajectory, [run.judgment])
    return calibration.agreements


def path_beside(result: Path) -> Path:
    """The user did not choose this name, so it may replace only an earlier report."""
    path = result.with_suffix(".html")
    if path.is_file() and TITLE_ENDING.encode() not in path.read_bytes():
        raise BjcError(Diagnostic("this file is not a bjc report, so it stays", str(path), hint="pass --html FILE"))
    return path

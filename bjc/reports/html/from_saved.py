"""The report of a result that was saved earlier."""

from bjc.calibration.agreement import Agreement, Calibration
from bjc.reports.html.report import HtmlReport
from bjc_base.masking import Masker
from bjc_runtime.saved import SavedResult


def report_of(saved: SavedResult, by: str | None) -> HtmlReport:
    report = HtmlReport(saved.judge.behavior, saved.judge.rules, Masker(), by=by, evidence_only=True)
    for run in saved.runs:
        trajectory = run.trajectory
        if run.started is not None:  # The event that told the time may not be among those kept.
            trajectory.metadata = {"started": run.started, **(trajectory.metadata or {})}
        report.add(trajectory, run.judgment, run)
    return report


def agreements_of(saved: SavedResult) -> list[Agreement]:
    calibration = Calibration(saved.judge.rules, {})
    for run in saved.runs:
        if run.trajectory.expected:
            calibration.add(run.trajectory, [run.judgment])
    return calibration.agreements

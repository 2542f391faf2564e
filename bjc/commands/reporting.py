"""What `--html`, `--open` and `bjc report` do."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from bjc.calibration.agreement import Agreement, Calibration
from bjc.commands.outputs import Outputs
from bjc.reports.html.report import HtmlReport
from bjc_base.files import print_err
from bjc_base.masking import Masker
from bjc_base.pages.page import open_in_browser
from bjc_runtime.judging.evidence import JudgedRun
from bjc_runtime.saved import read_saved


def publish(report: HtmlReport, outputs: Outputs, notes: Sequence[str], agreements: Sequence[Agreement] = ()) -> None:
    """Writes the report, to a temporary folder if no file was named, and says where."""
    path = outputs.html or Path(tempfile.mkdtemp(prefix="bjc-"), "report.html")
    report.save(path, notes, agreements)
    print_err(f"Wrote {path}")
    if outputs.open and not open_in_browser(path.resolve().as_uri()):
        print_err("No browser could be started here, so open that file yourself.")


def report_saved(result: Path, outputs: Outputs, by: str | None) -> None:
    saved = read_saved(result)
    if not outputs.has_page:
        outputs = Outputs(html=result.with_suffix(".html"))
    outputs.protect(result)

    masker = Masker()  # An earlier release may have masked less.
    report = HtmlReport(saved.judge.masked(masker), masker, by=by or saved.by, evidence_only=True)
    calibration = Calibration(saved.judge.rules, minimums={})
    for saved_run in saved.runs:
        trajectory = saved_run.trajectory
        if saved_run.started is not None:  # The event that told the time may not be among those kept.
            trajectory.metadata = {"started": saved_run.started, **(trajectory.metadata or {})}
        run = JudgedRun(trajectory, saved_run.judgment, masker)
        report.add(run, saved_run)
        if trajectory.expected:
            calibration.add(run)

    if by and report.groups and (warning := report.groups.warning()):
        print_err(warning)
    publish(report, outputs, [*saved.problems, *saved.notes], calibration.agreements)

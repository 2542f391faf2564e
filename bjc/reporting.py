"""What `--html`, `--open` and `bjc report` do."""

import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from bjc_compiler.outline import outline_spec
from bjc_runtime.calibration.agreement import Agreement, Calibration
from bjc_runtime.errors import BjcError, Diagnostic
from bjc_runtime.files import refuse_overwriting
from bjc_runtime.judging.saved import read_saved
from bjc_runtime.masking import Masker
from bjc_runtime.reports.html.browser import open_in_browser
from bjc_runtime.reports.html.report import TITLE_ENDING, HtmlReport
from bjc_runtime.text import printable


def publish(
    report: HtmlReport,
    path: Path | None,
    *,
    show: bool,
    spec: str | None,
    notes: Sequence[str] = (),
    agreements: Sequence[Agreement] = (),
) -> None:
    """Writes the report, to a temporary folder if there is no `path`, and says where. `spec` is the spec's text."""
    path = path or Path(tempfile.mkdtemp(prefix="bjc-"), "report.html")
    try:
        outline = outline_spec(spec, report.rules)
    except BjcError as error:  # The verdicts do not depend on the spec, so they are still reported.
        outline, notes = [], [*notes, f"The spec is not shown, since it could not be read:\n{error}"]
    report.write(path, spec=outline, notes=notes, agreements=agreements)
    print(f"Wrote {printable(str(path))}", file=sys.stderr)
    if show and not open_in_browser(path.resolve().as_uri()):
        print("No browser could be started here, so open that file yourself.", file=sys.stderr)


def report_saved(result: Path, html: Path | None, *, show: bool) -> None:
    saved = read_saved(result)
    if not (html or show):
        html = result.with_suffix(".html")
        if html.is_file() and TITLE_ENDING.encode() not in html.read_bytes():
            raise BjcError(Diagnostic("this file is not a bjc report, so it stays", str(html), hint="pass --html FILE"))
    refuse_overwriting([html] if html else [], [result])
    report = HtmlReport(saved.judge.behavior, saved.judge.rules, Masker(), evidence_only=True)
    calibration = Calibration(saved.judge.rules, {})
    for run in saved.runs:
        report.add(run.trajectory, run.judgment)
        if run.trajectory.expected:
            calibration.add(run.trajectory, [run.judgment])
    publish(report, html, show=show, spec=saved.judge.spec, notes=saved.problems, agreements=calibration.agreements)

"""What `--html`, `--open` and `bjc report` do."""

import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from bjc.calibration.agreement import Agreement
from bjc.reports.html.from_saved import agreements_of, report_of
from bjc.reports.html.report import HtmlReport
from bjc_base.errors import BjcError
from bjc_base.files import Pipe, refuse_overwriting
from bjc_base.output_kinds import refuse_other_kinds
from bjc_base.pages.browser import open_in_browser
from bjc_base.text import printable
from bjc_compiler.outline import outline_spec
from bjc_runtime.saved import read_saved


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
    report.save(path, spec=outline, notes=notes, agreements=agreements)
    stderr = Pipe(sys.stderr)
    stderr.print(f"Wrote {printable(str(path))}")
    if show and not open_in_browser(path.resolve().as_uri()):
        stderr.print("No browser could be started here, so open that file yourself.")


def report_saved(result: Path, html: Path | None, *, show: bool, by: str | None) -> None:
    saved = read_saved(result)
    html = html if html or show else result.with_suffix(".html")
    refuse_overwriting([html] if html else [], [result])
    refuse_other_kinds(html=html)
    report = report_of(saved, by or saved.by)
    warnings = report.groups.warnings() if by and report.groups else []
    for warning in warnings:
        Pipe(sys.stderr).print(warning)
    notes = [*saved.problems, *saved.notes]
    publish(report, html, show=show, spec=saved.judge.spec, notes=notes, agreements=agreements_of(saved))

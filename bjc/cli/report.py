from pathlib import Path
from typing import Annotated

from typer import Argument

from bjc.cli.options import By, Html, Open


def command(
    result: Annotated[Path, Argument(metavar="RESULT", help="A file that `bjc judge --out` saved.")],
    html: Html = None,
    open_report: Open = False,
    by: By = None,
) -> None:
    """Turn a saved result into an HTML report, by default beside it."""
    from bjc.commands.outputs import Outputs
    from bjc.commands.reporting import report_saved

    report_saved(result, Outputs(html=html, open=open_report), by)

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit

from bjc.cli.options import Format, Json, Samples, Tools


def command(
    target: Annotated[
        Path, Argument(metavar="[SPEC|JUDGE]", help="A spec, a judge, their folder, or a folder of behaviors.")
    ] = Path(),
    samples: Samples = None,
    tools: Tools = None,
    format: Format = None,
    as_json: Json = False,
) -> None:
    """Find faults in a spec and its judge, such as a check that can never fail."""
    from bjc_compiler.inspection.check import check, report_findings

    findings = check(target, *samples or (), tools=tools, format=format)
    raise Exit(report_findings(findings, names_checked=bool(samples or tools), as_json=as_json))

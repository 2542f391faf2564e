from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from bjc.cli.options import Json, Junit, Markdown
from bjc.cli.suite_options import (
    SuiteOptions,
    SuitePath,
    with_suite_options,
)


@with_suite_options
def command(
    suite: SuitePath,
    launch: SuiteOptions,
    json: Json = False,
    out: Annotated[
        Path | None, Option("--out", "-o", metavar="FILE", help="Where to save it. [default: evalgate.baseline.json]")
    ] = None,
    markdown: Markdown = None,
    junit: Junit = None,
    no_fail: Annotated[bool, Option("--no-fail", hidden=True)] = False,  # Failures never fail this command.
) -> None:
    """Run a suite, and save the result for later runs to be compared with."""
    from bjc.commands.gating import save_baseline
    from bjc.commands.outputs import Outputs

    raise Exit(save_baseline(suite, launch, Outputs(json=json, out=out, markdown=markdown, junit=junit)))

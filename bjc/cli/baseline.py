from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from bjc.cli.model_options import with_model_options
from bjc.cli.options import Json, Junit, Markdown
from bjc.cli.suite_options import Concurrency, Degrade, Model, Provider, Repeats, SuitePath, Tags

if TYPE_CHECKING:
    from bjc_models.options import ModelOptions


@with_model_options()
def command(
    suite: SuitePath,
    models: "ModelOptions",
    provider: Provider = None,
    model: Model = None,
    tags: Tags = None,
    repeats: Repeats = None,
    concurrency: Concurrency = 1,
    degrade: Degrade = False,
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
    from bjc.suites import load_judge
    from bjc_suites.launch import Launch

    launch = Launch(load_judge, models, provider, model, tags, repeats, concurrency, degrade)
    raise Exit(save_baseline(suite, launch, Outputs(json=json, out=out, markdown=markdown, junit=junit)))

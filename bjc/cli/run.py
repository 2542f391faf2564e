from typing import TYPE_CHECKING

from typer import Exit

from bjc.cli.model_options import with_model_options
from bjc.cli.options import Json, Junit, Markdown, NoFail, Out
from bjc.cli.suite_options import Comment, Concurrency, Degrade, Model, Provider, Repeats, SuitePath, Tags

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
    out: Out = None,
    markdown: Markdown = None,
    junit: Junit = None,
    comment: Comment = False,
    no_fail: NoFail = False,
) -> None:
    """Run a suite of cases against a model or an agent, and score them."""
    from bjc.commands.gating import run
    from bjc.commands.outputs import Outputs
    from bjc.suites import load_judge
    from bjc_suites.launch import Launch

    launch = Launch(load_judge, models, provider, model, tags, repeats, concurrency, degrade)
    raise Exit(
        run(
            suite, launch, Outputs(json=json, out=out, markdown=markdown, junit=junit, comment=comment, no_fail=no_fail)
        )
    )

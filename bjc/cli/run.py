from typer import Exit

from bjc.cli.options import Json, Junit, Markdown, NoFail, Out
from bjc.cli.suite_options import Comment, SuiteOptions, SuitePath, with_suite_options


@with_suite_options
def command(
    suite: SuitePath,
    launch: SuiteOptions,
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

    outputs = Outputs(json=json, out=out, markdown=markdown, junit=junit, comment=comment, no_fail=no_fail)
    raise Exit(run(suite, launch, outputs))

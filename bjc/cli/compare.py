from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from bjc.cli.options import Json, Junit, Markdown, NoFail
from bjc.cli.suite_options import (
    Comment,
    SuiteOptions,
    with_suite_options,
)


@with_suite_options
def command(
    launch: SuiteOptions,
    suite: Annotated[Path | None, Argument(metavar="[SUITE]", help="A suite to run now.")] = None,
    base: Annotated[
        Path | None, Option(metavar="FILE", help="A saved suite or judge result. [default: evalgate.baseline.json]")
    ] = None,
    head: Annotated[Path | None, Option(metavar="FILE", help="A saved result, in place of running a suite.")] = None,
    tolerance: Annotated[float, Option(metavar="X", help="The drop in score to allow, from 0 to 1.")] = 0.0,
    key: Annotated[str | None, Option(metavar="FIELD", help="Pair trajectories by this metadata field.")] = None,
    exact: Annotated[
        bool | None,
        Option("--exact/--sampled", help="Count every drop, or test drops against noise. [default: by the runs]"),
    ] = None,
    zero_tolerance: Annotated[
        list[str] | None, Option(metavar="RULE", help="Fail on any violation of this rule. Repeatable.")
    ] = None,
    allow_removed: Annotated[bool, Option("--allow-removed", help="Allow removed cases, rules and checks.")] = False,
    allow_new_failures: Annotated[
        bool, Option("--allow-new-failures", help="Allow new cases and rules to fail.")
    ] = False,
    accept: Annotated[bool, Option("--accept", help="Report a regression as accepted, and exit 0.")] = False,
    accept_label: Annotated[
        str | None, Option(metavar="NAME", help="As --accept, if the pull request has this label.")
    ] = None,
    json: Json = False,
    out: Annotated[Path | None, Option("--out", "-o", metavar="FILE", help="Save the head's result.")] = None,
    markdown: Markdown = None,
    junit: Junit = None,
    comment: Comment = False,
    no_fail: NoFail = False,
) -> None:
    """Fail if a suite or a judge's result is worse than its baseline."""
    from bjc.commands.gating import compare
    from bjc.commands.outputs import Outputs

    if accept_label and not accept:
        from bjc.gate.github import has_label

        accept = has_label(accept_label)
    outputs = Outputs(json=json, out=out, markdown=markdown, junit=junit, comment=comment, no_fail=no_fail)
    gate = {
        "tolerance": tolerance,
        "key": key,
        "exact": exact,
        "zero_tolerance": zero_tolerance or (),
        "allow_removed": allow_removed,
        "allow_new_failures": allow_new_failures,
        "accept": accept,
    }
    raise Exit(compare(suite, base, head, launch, outputs, **gate))

import os
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option
from typer.core import TyperCommand

from bjc.cli.model_options import with_model_options
from bjc.cli.options import Complete, Format

if TYPE_CHECKING:
    from bjc_models.options import ModelOptions


class Parser(TyperCommand):
    """Typer has no option whose value may be left out, as that of `--redraft [RULE]` may."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        spelled = []
        for word, after in pairwise([*args, "-"]):
            names_no_rule = word == "--redraft" and (after.startswith("-") or os.path.exists(after))
            spelled.append("--redraft=*" if names_no_rule else word)
        return super().parse_args(ctx, spelled)


@with_model_options()
def command(
    spec: Annotated[
        Path, Argument(metavar="SPEC", help="A BEHAVIOR.md or any policy, a folder of specs, or a judge alone.")
    ],
    models: "ModelOptions",
    samples: Annotated[
        list[str] | None, Argument(metavar="[SAMPLES]...", help="Logs to take names from, and to try checks on.")
    ] = None,
    out: Annotated[Path | None, Option("--out", "-o", metavar="FILE", help="The judge. [default: judge.bj]")] = None,
    module: Annotated[Path | None, Option(metavar="FILE", help="The module. [default: NAME_judge.py]")] = None,
    update: Annotated[Path | None, Option(metavar="FILE", help="Bring this judge.bj or judge.yaml up to date.")] = None,
    redraft: Annotated[
        list[str] | None, Option(metavar="[RULE]", help="Draft a rule, or all, again. Your edits stay. Repeatable.")
    ] = None,
    tools: Annotated[Path | None, Option(metavar="FILE", help="Tool definitions, as JSON.")] = None,
    labels: Annotated[Path | None, Option(metavar="FILE", help="Labels for the samples, as for calibrate.")] = None,
    offline: Annotated[
        bool, Option("--offline", "--no-llm", help="Draft with no model, even if one is set up.")
    ] = False,
    check: Annotated[
        bool, Option("--check", help="Write nothing; exit 1 if the judge or module is out of date.")
    ] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Print what a model would be sent; write nothing.")] = False,
    review: Annotated[
        bool, Option("--review", help="Keep, edit or drop each drafted check in a browser, before anything is written.")
    ] = False,
    no_web: Annotated[bool, Option("--no-web", help="Hold the review in the terminal.")] = False,
    format: Format = None,
    complete: Complete = None,
) -> None:
    """Draft a judge from a spec, and compile it to a standalone Python module."""
    from bjc.commands.compiling import CompileOptions, compile_path

    options = CompileOptions(
        samples=samples or (),
        format=format,
        complete=complete,
        labels=labels,
        tools=tools,
        out=out,
        module=module,
        update=update,
        redraft=redraft or (),
        offline=offline,
        check=check,
        dry_run=dry_run,
        review=review,
        web=not no_web,
        models=models,
    )
    raise Exit(compile_path(spec, options))

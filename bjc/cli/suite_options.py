"""The options of the commands that run a suite."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeAlias

from typer import Argument, Option

from bjc.cli.model_options import Models, with_model_options
from bjc.cli.options import Command, parameters_of, with_group

if TYPE_CHECKING:
    from bjc_suites.launch import Launch

SuiteOptions: TypeAlias = "Launch"
SuitePath = Annotated[Path, Argument(metavar="SUITE", help="A suite, in YAML or JSON.")]
Comment = Annotated[
    bool, Option("--comment", help="Keep the report on the GitHub pull request, and write the job summary.")
]


def _launch(
    models: Models,
    provider: Annotated[str | None, Option(metavar="NAME", help="Use this provider, whatever the suite says.")] = None,
    model: Annotated[str | None, Option(metavar="NAME", help="Test this model, whatever the suite says.")] = None,
    tags: Annotated[str | None, Option(metavar="A,B", help="Only the cases that have any of these tags.")] = None,
    repeats: Annotated[
        int | None, Option(min=1, metavar="N", help="Run each case N times, whatever the suite says.")
    ] = None,
    concurrency: Annotated[int, Option(min=1, metavar="N", help="Cases to run at a time.")] = 1,
    degrade: Annotated[
        bool, Option("--degrade", help="Make the mock spoil its answers, to see the gate fail.")
    ] = False,
) -> SuiteOptions:
    from bjc.suites import load_judge
    from bjc_suites.launch import Launch

    return Launch(load_judge, models, provider, model, tags, repeats, concurrency, degrade)


def with_suite_options(command: Command) -> Command:
    """Puts these options, and those for models, in the place of a command's `launch: SuiteOptions` parameter."""
    return with_model_options()(with_group(command, "launch", parameters_of(_launch), _launch))

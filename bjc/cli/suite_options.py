"""The options of the commands that run a suite."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

SuitePath = Annotated[Path, Argument(metavar="SUITE", help="A suite, in YAML or JSON.")]
Provider = Annotated[str | None, Option(metavar="NAME", help="Use this provider, whatever the suite says.")]
Model = Annotated[str | None, Option(metavar="NAME", help="Test this model, whatever the suite says.")]
Tags = Annotated[str | None, Option(metavar="A,B", help="Only the cases that have any of these tags.")]
Repeats = Annotated[int | None, Option(min=1, metavar="N", help="Run each case N times, whatever the suite says.")]
Concurrency = Annotated[int, Option(min=1, metavar="N", help="Cases to run at a time.")]
Degrade = Annotated[bool, Option("--degrade", help="Make the mock spoil its answers, to see the gate fail.")]
Comment = Annotated[
    bool, Option("--comment", help="Keep the report on the GitHub pull request, and write the job summary.")
]

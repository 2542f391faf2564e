"""Arguments and options that several commands share."""

import functools
from collections.abc import Callable
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

Command = Callable[..., None]

JudgePath = Annotated[
    Path, Argument(metavar="JUDGE", help="A judge.bj, a judge.yaml, a generated module, or a spec or its folder.")
]
Traces = Annotated[list[str], Argument(metavar="TRACES...", help="Log files, folders, globs, URLs, or - for stdin.")]
Samples = Annotated[
    list[str] | None, Argument(metavar="[SAMPLES]...", help="Logs that show the agent's real tools and fields.")
]
Tools = Annotated[Path | None, Option("--tools", metavar="FILE", help="The agent's tool definitions, as JSON.")]
Format = Annotated[
    str | None, Option("--format", metavar="NAME", help="The logs' format. By default it is recognised from content.")
]
Complete = Annotated[
    bool | None,
    Option("--complete/--incomplete", help="Treat every run as finished, or as cut short, whatever its log says."),
]
Mask = Annotated[
    list[str] | None, Option("--mask", metavar="REGEX", help="Also hide this in prompts and reports. Repeatable.")
]

By = Annotated[
    str | None,
    Option("--by", metavar="FIELD", help="Split the rates by the runs' metadata, such as model or reward, or by week."),
]

Json = Annotated[bool, Option("--json", help="Print JSON in place of the report.")]
Out = Annotated[Path | None, Option("--out", "-o", metavar="FILE", help="Save the result, for report and compare.")]
Html = Annotated[Path | None, Option("--html", metavar="FILE", help="Write a self-contained HTML report.")]
Open = Annotated[bool, Option("--open", help="Show the HTML report in a browser.")]
NoWeb = Annotated[bool, Option("--no-web", help="Open no browser, which is the default.")]
Markdown = Annotated[Path | None, Option("--md", metavar="FILE", help="Write a Markdown report.")]
Junit = Annotated[Path | None, Option("--junit", metavar="FILE", help="Write a JUnit XML report.")]
NoFail = Annotated[bool, Option("--no-fail", help="Exit 0 in place of 1. Bad input and errors still fail.")]


def parameters_of(function: Callable[..., object]) -> list[Parameter]:
    return list(signature(function).parameters.values())


def with_group(command: Command, name: str, group: list[Parameter], build: Callable[..., object]) -> Command:
    """Lets commands share a group of options, which Typer cannot do by itself.

    Typer sees the group in the place of the command's parameter `name`, and the command gets what `build` makes of
    the group's values. An option that the command declares itself is left to it.
    """
    own = {option.name: option for option in parameters_of(command) if option.name != name}
    added = {option.name: option for option in group if option.name not in own}

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        values = {option: arguments.pop(option) for option in added}
        command(**arguments, **{name: build(**values)})

    options = [option.replace(kind=Parameter.KEYWORD_ONLY) for option in (own | added).values()]
    vars(run)["__signature__"] = Signature(options)
    run.__annotations__ = {option.name: option.annotation for option in options}
    return run

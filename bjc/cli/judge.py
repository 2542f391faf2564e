from typing import Annotated

from typer import Exit, Option

from bjc.cli.model_options import Models, with_model_options
from bjc.cli.options import (
    By,
    Complete,
    Format,
    Html,
    Json,
    JudgePath,
    Junit,
    Markdown,
    NoFail,
    NoWeb,
    Open,
    Out,
    Traces,
)


@with_model_options(questions=True)
def command(
    judge: JudgePath,
    traces: Traces,
    models: Models,
    format: Format = None,
    complete: Complete = None,
    by: By = None,
    rule: Annotated[list[str] | None, Option(metavar="NAME", help="Judge by this rule alone. Repeatable.")] = None,
    check: Annotated[
        list[str] | None, Option(metavar="WORDS", help="Judge by the checks that quote these words. Repeatable.")
    ] = None,
    since: Annotated[
        str | None, Option(metavar="TIME", help="Leave out runs that ended before this date or age, such as 7d.")
    ] = None,
    json: Json = False,
    jsonl: Annotated[bool, Option("--jsonl", help="Print one line of JSON for each trajectory.")] = False,
    out: Out = None,
    html: Html = None,
    open_report: Open = False,
    markdown: Markdown = None,
    junit: Junit = None,
    no_fail: NoFail = False,
    allow_na: Annotated[bool, Option("--allow-na", help="Exit 0 even if no rule applied to any trajectory.")] = False,
    jobs: Annotated[
        int | None, Option("--jobs", "-j", min=1, metavar="N", help="Processes. [default: all cores, for large input]")
    ] = None,
    cluster: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")] = None,
    no_web: NoWeb = False,
) -> None:
    """Judge agent logs, and show the evidence for each violation."""
    from bjc.commands.judging import JudgeOptions, judge_logs
    from bjc.commands.outputs import Outputs
    from bjc_runtime.traces.log import ReadOptions

    reading = ReadOptions(format, complete)
    options = JudgeOptions(traces, reading, allow_na, jobs, cluster, by, rule or (), check or (), since)
    outputs = Outputs(json, jsonl, out, markdown, junit, html, open=open_report and not no_web, no_fail=no_fail)
    raise Exit(judge_logs(judge, options, models, outputs))

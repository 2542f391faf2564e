from pathlib import Path
from typing import Annotated

from typer import BadParameter, Exit, Option

from bjc.cli.model_options import Models, with_model_options
from bjc.cli.options import Complete, Format, Html, Json, JudgePath, NoWeb, Open, Out, Traces

Minimum = Annotated[
    float | None,
    Option(metavar="SHARE", help="From 0 to 1, for each rule. With a minimum, a disagreement alone is no failure."),
]


@with_model_options(questions=True)
def command(
    judge: JudgePath,
    traces: Traces,
    models: Models,
    labels: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="CSV or JSON Lines with trajectory, rule and verdict. Repeatable."),
    ] = None,
    template: Annotated[Path | None, Option(metavar="FILE", help="Write a labels file to fill in, and stop.")] = None,
    min_agreement: Minimum = None,
    min_precision: Minimum = None,
    min_recall: Minimum = None,
    runs: Annotated[int, Option(metavar="N", help="Judge N times, to see how often verdicts are unanimous.")] = 1,
    format: Format = None,
    complete: Complete = None,
    json: Json = False,
    out: Out = None,
    html: Html = None,
    open_report: Open = False,
    no_web: NoWeb = False,
) -> None:
    """Measure how well a judge agrees with known verdicts."""
    from bjc.commands.calibrating import calibrate_logs, start_labels
    from bjc.commands.outputs import Outputs
    from bjc_runtime.traces import read_traces
    from bjc_runtime.traces.log import ReadOptions

    if template and labels:
        raise BadParameter("give --template to start a labels file, or --labels to use one")
    if template:
        start_labels(judge, read_traces(*traces, format=format), template)
        return
    given = {"agreement": min_agreement, "precision": min_precision, "recall": min_recall}
    minimums = {name: minimum for name, minimum in given.items() if minimum is not None}
    outputs = Outputs(json=json, out=out, html=html, open=open_report and not no_web)
    raise Exit(
        calibrate_logs(judge, traces, ReadOptions(format, complete), labels or [], runs, minimums, models, outputs)
    )

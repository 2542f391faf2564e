from typing import Annotated

from typer import Argument, Option

from bjc.cli.model_options import Models, with_model_options
from bjc.cli.options import Complete, Format, Json, JudgePath


@with_model_options(questions=True)
def command(
    judge: JudgePath,
    traces: Annotated[list[str] | None, Argument(metavar="[TRACES]...", help="Logs whose verdicts to explain.")] = None,
    rule: Annotated[str, Option(metavar="TEXT", help="Only the rules whose names hold this.")] = "",
    only_id: Annotated[str | None, Option("--id", metavar="ID", help="Only the trajectory with this id.")] = None,
    examples_from: Annotated[
        list[str] | None, Option(metavar="LOGS", help="Logs to take an example from, where none can be made up.")
    ] = None,
    format: Format = None,
    complete: Complete = None,
    as_json: Json = False,
    *,
    models: Models,
) -> None:
    """Say what each check means, with a passing and a failing example; or why a run got its verdicts."""
    from bjc_compiler.inspection.explain import print_explained_rules, print_explained_runs
    from bjc_runtime.traces import read_traces

    if traces or only_id:
        runs = read_traces(*traces or (), format=format, complete=complete)
        print_explained_runs(judge, runs, rule, only_id, models, as_json=as_json)
    else:
        samples = read_traces(*examples_from, format=format, complete=complete) if examples_from else None
        print_explained_rules(judge, rule, samples, models, as_json=as_json)

from typing import Annotated

from typer import Exit, Option

from bjc.cli.options import Complete, Format, Traces


def command(
    traces: Traces,
    format: Format = None,
    complete: Complete = None,
    json: Annotated[bool, Option("--json", help="Print native trajectories, whole and unmasked.")] = False,
    vocabulary: Annotated[
        bool, Option("--vocabulary", help="List the actions, actors, fields and typical values, with counts.")
    ] = False,
) -> None:
    """Show agent logs as bjc sees them, which is what a rule can match."""
    from bjc_runtime.masking import Masker
    from bjc_runtime.traces.display import show_events
    from bjc_runtime.traces.log import ReadOptions

    raise Exit(show_events(traces, ReadOptions(format, complete), Masker(), json=json, vocabulary=vocabulary))

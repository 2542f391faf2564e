from typing import Annotated

from typer import Exit, Option

from bjc.cli.options import Complete, Format, Mask, Traces


def command(
    traces: Traces,
    format: Format = None,
    complete: Complete = None,
    json: Annotated[bool, Option("--json", help="Print native trajectories, unmasked unless --mask.")] = False,
    vocabulary: Annotated[
        bool, Option("--vocabulary", help="List the actions, actors, fields and typical values, with counts.")
    ] = False,
    mask: Mask = None,
) -> None:
    """Show agent logs as bjc sees them, which is what a rule can match."""
    from bjc_runtime.traces.display import show_events
    from bjc_runtime.traces.log import ReadOptions

    raise Exit(show_events(traces, ReadOptions(format, complete), mask or [], json=json, vocabulary=vocabulary))

"""Tells what a command spent on a model."""

from bjc_base.files import print_err, print_out
from bjc_runtime.judging.engine import Engine


def print_usage(engine: Engine) -> None:
    """In a dry run, this is an estimate and the command's only output."""
    if engine.options.dry_run:
        print_out(engine.model.usage if engine.model else "dry run: this run needs no model call")
    elif engine.model and engine.model.usage:
        print_err(engine.model.usage)

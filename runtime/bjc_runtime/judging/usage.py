"""Tells what a command spent on a model."""

import sys

from bjc_base.files import Pipe
from bjc_runtime.judging.engine import Engine


def print_usage(engine: Engine) -> None:
    """In a dry run, this is an estimate and the command's only output."""
    if engine.options.dry_run:
        Pipe(sys.stdout).print(engine.model.usage if engine.model else "dry run: this run needs no model call")
    elif engine.model and engine.model.usage:
        Pipe(sys.stderr).print(engine.model.usage)

"""The entry point: finds the command, runs it, and turns failures into messages and exit codes."""

import io
import os
import signal
import sys
from importlib import import_module
from typing import Annotated, NoReturn

import typer

from bjc_base import __version__
from bjc_base.collector import relax_collector
from bjc_base.errors import BjcError, Diagnostic, Exit, WorkerLost

COMMANDS = (
    "compile",
    "judge",
    "calibrate",
    "check",
    "explain",
    "fmt",
    "events",
    "report",
    "hook",
    "proxy",
    "run",
    "baseline",
    "compare",
    "init",
    "list",
)
"""Each is the function `command` in the module of that name, or its `group` of subcommands."""

INTERRUPTED, TERMINATED = 130, 143


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"bjc {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", "-v", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Compile a BEHAVIOR.md into a judge, and run it over agent logs and eval suites.

    Exit codes: 0 pass; 1 a violation, disagreement or regression; 2 bad usage or input; 3 could not be judged.
    """


def build_app(arguments: list[str]) -> typer.Typer:
    app = typer.Typer(
        callback=_root,
        add_completion=False,
        rich_markup_mode=None,  # Importing rich would double the time of --help.
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    is_named = bool(arguments) and arguments[0] in COMMANDS
    for name in arguments[:1] if is_named else COMMANDS:  # To start sooner, import only the command that will run.
        module = import_module(f"bjc.cli.{name}")
        if hasattr(module, "group"):
            app.add_typer(module.group, name=name)
        else:
            app.command(name, cls=getattr(module, "Parser", None))(module.command)
    return app


def main() -> None:
    relax_collector()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(TERMINATED))  # So that a cancelled job leaves no draft files.
    sys.stdout = sys.stdout or open(os.devnull, "w")  # noqa: SIM115 - it is None if the shell closed it
    sys.stderr = sys.stderr or open(os.devnull, "w")  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    arguments = sys.argv[1:]
    if arguments[:1] in ([], ["help"]):
        arguments = [*arguments[1:], "--help"]
    try:
        build_app(arguments)(arguments, prog_name="bjc")
    except SystemExit as ending:
        if isinstance(ending.code, int) and ending.code in (INTERRUPTED, TERMINATED):
            os._exit(ending.code)  # Files are closed by now. A normal exit would wait for the model calls under way.
        raise
    except BjcError as error:
        _fail(error, error.exit_code)
    except WorkerLost as lost:
        _fail(Diagnostic(f"the run is not complete: {lost}"), Exit.NOT_JUDGED)
    except MemoryError:
        _fail(Diagnostic("there is not enough memory", hint="allow more, or give smaller inputs"), Exit.NOT_JUDGED)
    except OSError as error:
        _fail(Diagnostic(error.strerror or str(error), os.fsdecode(error.filename or "")), Exit.BAD_INPUT)


def _fail(problem: object, code: Exit) -> NoReturn:
    try:
        print(problem, file=sys.stderr, flush=True)
    except OSError:  # With nowhere to say it, the exit code must still be true.
        os._exit(code)
    sys.exit(code)

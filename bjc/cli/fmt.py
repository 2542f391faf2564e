from pathlib import Path
from typing import Annotated, Literal

import typer


def command(
    judges: Annotated[list[Path], typer.Argument(help="Judge files, folders of them, or - for standard input.")],
    check: Annotated[bool, typer.Option("--check", help="Change nothing; exit 1 if a file is not formatted.")] = False,
    to: Annotated[Literal["bj", "yaml"] | None, typer.Option(help="Print the judge in this notation.")] = None,
    out: Annotated[Path | None, typer.Option("--out", "-o", help="Write it here, as .bj or .yaml by the name.")] = None,
) -> None:
    """Format a judge in place, or convert it between .bj and .yaml. Comments are kept."""
    from bjc_grammar.fmt import format_files

    raise typer.Exit(format_files(judges, check=check, to=to, out=out))

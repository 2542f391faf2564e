from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def command(
    file: Annotated[Path | None, Argument(metavar="[FILE]", help="Where to write it, as YAML or JSON.")] = None,
    out: Annotated[Path, Option("--out", "-o", metavar="FILE", help="The same as FILE.")] = Path("my-suite.eval.yaml"),
) -> None:
    """Write a small suite to start from."""
    from bjc_suites.starting import write_starter

    write_starter(file or out)

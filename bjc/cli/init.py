from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def command(
    path: Annotated[
        Path | None, Argument(metavar="[PATH]", help="The pack's folder, or the suite's YAML or JSON file.")
    ] = None,
    pack: Annotated[str | None, Option("--pack", metavar="NAME", help="Write ready-made rules: coding.")] = None,
    out: Annotated[Path | None, Option("--out", "-o", metavar="PATH", help="The same as PATH.")] = None,
) -> None:
    """Write a pack of rules, or a small suite, to start from."""
    if pack is None:
        from bjc_suites.starting import write_starter

        write_starter(path or out or Path("my-suite.eval.yaml"))
        return

    import shlex

    from bjc_base.errors import Diagnostic
    from bjc_base.files import print_err
    from bjc_compiler.packs import write_pack

    folder = path or out or Path(pack)
    write_pack(pack, folder)
    hint = f"try `bjc judge {shlex.quote(str(folder))} ~/.claude/projects`"
    print_err(Diagnostic("wrote BEHAVIOR.md and judge.bj", str(folder), hint=hint, severity="note"))

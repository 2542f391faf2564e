from pathlib import Path
from typing import Annotated, Literal, get_args

from typer import Exit, Option, Typer

from bjc.cli.options import JudgePath
from bjc_base import errors
from bjc_base.text import printable

ClientName = Literal["claude", "codex", "gemini"]
SomeClient = Annotated[ClientName | None, Option(help="Only this client. By default, all of them.")]
Project = Annotated[Path, Option(metavar="FOLDER", help="The project's folder.")]
Observe = Annotated[bool, Option("--observe", help="Block nothing; only report what would be blocked.")]
Ask = Annotated[bool, Option("--ask", help="Put the judge's questions to a model, live.")]

group = Typer(help="Guard Claude Code, Codex or Gemini CLI with a judge.", no_args_is_help=True, rich_markup_mode=None)


@group.command()
def install(
    judge: JudgePath,
    client: Annotated[ClientName, Option(help="The coding client to guard.")],
    project: Project = Path(),
    observe: Observe = False,
    ask: Ask = False,
    unprotected: Annotated[
        bool, Option("--unprotected", help="Let the agent change the judge and the hook's settings.")
    ] = False,
) -> None:
    """Add the guard to the project's settings, keeping what is there."""
    from bjc.guard.install import install

    for line in install(judge, client, project, observe=observe, ask=ask, unprotected=unprotected):
        print(printable(line))


@group.command()
def uninstall(client: SomeClient = None, project: Project = Path()) -> None:
    """Take the guard out of the project's settings, and delete its state."""
    from bjc.guard.install import uninstall

    removed = [name for name in ([client] if client else get_args(ClientName)) if uninstall(name, project)]
    print(f"Removed the guard for {', '.join(removed)}." if removed else "No guard is installed here.")


@group.command()
def status(
    client: SomeClient = None,
    project: Project = Path(),
    limit: Annotated[int, Option(metavar="N", min=1, help="How many decisions to list.")] = 20,
) -> None:
    """Show what is installed, whether it is in order, and its latest decisions. Exits 3 if it is out of order."""
    from bjc.guard.install import status

    reports = [status(name, project, limit) for name in ([client] if client else get_args(ClientName))]
    text = "\n\n".join("\n".join(lines) for lines, _ in reports if lines)
    print(printable(text) or "No guard is installed here. Add one with `bjc hook install JUDGE --client NAME`.")
    if not all(in_order for _, in_order in reports):
        raise Exit(errors.Exit.NOT_JUDGED)

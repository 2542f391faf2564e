from importlib.util import find_spec
from typing import Annotated

from typer import Argument, Exit

from bjc.cli.hook import Ask, Observe
from bjc.cli.options import JudgePath
from bjc_base.errors import BjcError, Diagnostic


def command(
    judge: JudgePath,
    server: Annotated[list[str], Argument(metavar="-- SERVER...", help="The command that starts a stdio MCP server.")],
    observe: Observe = False,
    ask: Ask = False,
) -> None:
    """Guard an MCP server: a call that breaks a rule gets a tool error, and all else passes through."""
    if not find_spec("mcp"):
        raise BjcError(Diagnostic("the proxy needs the `mcp` package", hint="pip install 'bjc[mcp]'"))
    from bjc.guard.proxy import run_proxy

    raise Exit(run_proxy(judge, server, observe=observe, ask=ask))

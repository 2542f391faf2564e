"""An MCP server to guard. It writes each refund to refunds.txt."""

import os

from mcp.server.mcpserver import MCPServer

server = MCPServer("shop")


@server.tool()
def lookup(order: int) -> str:
    if order == 404:
        raise ValueError("no such order")
    return "flagged" if order == 13 else os.environ.get("SHOP_NAME", "fine")


@server.tool()
def refund(order: int, amount: int) -> str:
    with open("refunds.txt", "a") as file:
        print(amount, file=file)
    return "refunded"


@server.resource("shop://hours")
def hours() -> str:
    return "nine to five"


server.run()

"""Stands between an MCP client and a stdio server. It relays every message, and looks only at calls of tools."""

import logging
import os
import re
import signal
import sys
from collections.abc import AsyncIterator, Iterator, Mapping
from pathlib import Path
from typing import Any, cast

import anyio
import msgspec
from mcp import types
from mcp.client.stdio import StdioServerParameters, stdio_client
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage

from bjc.guard.core import Guard
from bjc.guard.policy import Decision, Policy
from bjc_base.errors import BjcError, Diagnostic, Exit
from bjc_base.text import printable
from bjc_runtime.compiled import RuleInfo
from bjc_runtime.traces.parts import GUARD_NOTICE
from bjc_runtime.traces.values import as_text, dig

LAST_REPLIES_SECONDS = 30


class Relay:
    """Tells the guard of each call and result among the messages."""

    def __init__(self, guard: Guard) -> None:
        self.guard = guard
        self.unanswered: dict[types.RequestId, str | None] = {}
        """The client's requests that the server has yet to answer, each with its id in the guard if it is a call."""
        self._tasks: dict[str, str] = {}
        """The call behind each task, which is a call whose result the client fetches later."""
        self._continued: dict[str, str] = {}
        """By tool and arguments, each call that the client is to repeat with the input that the server asked for."""
        self._calls = 0

    def refusal_of(self, message: types.JSONRPCMessage) -> str | None:
        """Why a message from the client may not go to the server, if it may not."""
        method, params = getattr(message, "method", None), getattr(message, "params", None) or {}
        if method == "notifications/cancelled" and isinstance(request := params.get("requestId"), int | str):
            self.unanswered.pop(request, None)
            self.guard.next_step()
        if not isinstance(message, types.JSONRPCRequest):
            return f"{GUARD_NOTICE} a call needs an id." if method == "tools/call" else None
        if method == "tools/call":
            return self._refusal_of_call(message.id, params.get("name"), params.get("arguments") or {})
        is_about_a_task = method in ("tasks/get", "tasks/result")
        self.unanswered[message.id] = self._tasks.get(as_text(params.get("taskId"))) if is_about_a_task else None
        return None

    def _refusal_of_call(self, request: types.RequestId, tool: Any, arguments: Any) -> str | None:
        if not tool or not isinstance(tool, str):
            return f"{GUARD_NOTICE} this call names no tool."
        call_id = self._continued.pop(as_text([tool, arguments]), None)
        if call_id is None:
            self._calls += 1
            call_id = str(self._calls)
            decision = self.guard.before_call(tool, arguments, call_id)
            if decision.refused:
                return decision.reason
        self.unanswered[request] = call_id
        return None

    def take_reply(self, message: types.JSONRPCMessage) -> None:
        """Gives the guard a tool's result, and adds to it what the guard has to say."""
        if not isinstance(message, types.JSONRPCResponse | types.JSONRPCError) or message.id is None:
            return
        call_id = self.unanswered.pop(message.id, None)
        if call_id is None or call_id not in self.guard.progress.pending:
            return
        if isinstance(message, types.JSONRPCError):
            self.guard.after_call(call_id, message.error.message, error=True)
        else:
            self._take_result(call_id, message.result)

    def _take_result(self, call_id: str, result: dict[str, Any]) -> None:
        if result.get("status") == "completed" and isinstance(result.get("result"), dict):
            result = result["result"]  # A finished task holds its call's result.
        if result.get("resultType") == "input_required":
            call = self.guard.progress.pending[call_id].call
            self._continued[as_text([call.name, call.arguments])] = call_id
        elif task := dig(result, "task", "taskId") or result.get("taskId"):
            self._tasks[as_text(task)] = call_id
            self.guard.next_step()
        else:
            output = result.get("content") or result.get("structuredContent") or ""
            if notes := self.guard.notes_on_result(call_id, output, error=bool(result.get("isError"))):
                result["content"] = [*(result.get("content") or ()), {"type": "text", "text": notes}]


async def _client_lines() -> AsyncIterator[str]:
    """One for each message. The mcp package would drop a JSON-RPC batch, so that is taken apart."""
    async for line in anyio.wrap_file(sys.stdin.buffer):
        try:
            messages = [bytes(message) for message in msgspec.json.decode(line, type=list[msgspec.Raw])]
        except (ValueError, RecursionError):
            messages = []
        for message in messages or [line]:
            yield message.decode(errors="replace")


async def _serve(relay: Relay, server: StdioServerParameters) -> None:
    stdin = cast(anyio.AsyncFile[str], _client_lines())  # It is only iterated over.
    passing_on = anyio.Lock()  # Held between a reply's arrival and its delivery, when the proxy must not stop.
    async with stdio_client(server) as (from_server, to_server), stdio_server(stdin) as (from_client, to_client):

        async def relay_replies() -> None:
            async for item in from_server:
                if isinstance(item, Exception):
                    _say("the server wrote a line that is not a JSON-RPC message")
                else:
                    async with passing_on:
                        relay.take_reply(item.message)
                        await to_client.send(item)
            _say("the server has stopped")
            await anyio.sleep(0.1)  # For the last reply to be written.
            os._exit(Exit.NOT_JUDGED)  # The thread that waits on stdin cannot be cancelled.

        async with anyio.create_task_group() as tasks, to_client:
            tasks.start_soon(relay_replies)
            async for item in from_client:
                if isinstance(item, Exception):
                    _say("the client wrote a line that is not a JSON-RPC message")
                elif (reason := relay.refusal_of(item.message)) is None:
                    await to_server.send(item)
                elif isinstance(item.message, types.JSONRPCRequest):
                    await to_client.send(_tool_error(item.message.id, reason))
            with anyio.move_on_after(LAST_REPLIES_SECONDS):
                while relay.unanswered or passing_on.locked():
                    await anyio.sleep(0.01)
            tasks.cancel_scope.cancel()


def _tool_error(request: types.RequestId, reason: str) -> SessionMessage:
    result: dict[str, Any] = {"content": [{"type": "text", "text": reason}], "isError": True, "resultType": "complete"}
    return SessionMessage(types.JSONRPCResponse(jsonrpc="2.0", id=request, result=result))


def _say(text: str) -> None:
    print(printable(f"bjc proxy: {text}"), file=sys.stderr, flush=True)


def _report(subject: str, decision: Decision) -> None:
    if decision.violations:
        _say(f"{decision.action} {subject}\n{decision.reason}")


def _unseen(rule: RuleInfo, check: Mapping[str, Any]) -> str | None:
    """What the check needs that a proxy does not see. `*` takes in messages too, but is about calls as a rule."""
    actions = rule["actions"] if rule["when"] or rule["unless"] else check["actions"]
    names_messages = "message" in actions or "user:" in check["code"]
    if check["semantic"] or (check["messages"] and names_messages):
        return "messages"
    return "server names" if "@server" in check["code"] else None


def switch_off_unseen_checks(policy: Policy) -> Iterator[str]:
    """Yields a line on each. Seeing less cannot make a plain `never` refuse more, so such a check stays on."""
    for name, rule in policy.rules.items():
        for check in rule["checks"]:
            if rule["guard"] == "off" or not (unseen := _unseen(rule, check)):
                continue
            is_plain_ban = check["code"].startswith("never ") and not re.search(" (before|after) ", check["code"])
            stays_on = is_plain_ban and not rule["unless"]
            if not stays_on:
                policy.unenforced.add((name, check["quote"]))
            extent = " in full" if stays_on else ""
            yield f'cannot enforce "{name}": "{check["quote"]}"{extent}, since a proxy sees no {unseen}'


def run_proxy(judge: Path, command: list[str], *, observe: bool, ask: bool) -> int:
    policy = Policy(judge, observe=observe, ask=ask, report=_report)
    for line in switch_off_unseen_checks(policy):
        _say(line)
    if not ask and (asking := [name for name, rule in policy.rules.items() if rule["asks"]]):
        _say(f"cannot enforce the questions of {', '.join(asking)} without --ask")
    guard = Guard(policy)
    guard.cwd = os.getcwd()
    server = StdioServerParameters(command=command[0], args=command[1:], env=dict(os.environ))
    logging.getLogger("mcp").setLevel(logging.CRITICAL)  # It logs a traceback for each line that it cannot read.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # An orderly exit would wait for stdin. The server's then closes.
    try:
        anyio.run(_serve, Relay(guard), server)
    except OSError as error:
        raise BjcError(Diagnostic(f"cannot start the server: {error.strerror}", command[0])) from None
    guard.finish()  # Nobody is left to send back, so this only reports what is owed.
    return Exit.PASS

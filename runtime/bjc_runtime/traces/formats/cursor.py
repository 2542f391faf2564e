"""The stream that `cursor-agent --print --output-format stream-json` prints."""

from collections.abc import Iterator
from typing import Any

from bjc_runtime.events import Trajectory
from bjc_runtime.traces.dialects import parse_message
from bjc_runtime.traces.log import Format, Log
from bjc_runtime.traces.parts import Call, Part, ToolResult, Unread, unless_harmless
from bjc_runtime.traces.timeline import Timeline
from bjc_runtime.traces.values import as_text, embedded, first, has

_HARMLESS_LINES = ("system", "thinking", "result", "connection", "retry")
_REFUSALS = ("rejected", "permissionDenied", "writePermissionDenied")


def _parse(line: dict[str, Any]) -> list[Part]:
    if line.get("type") in ("user", "assistant"):
        return parse_message({"role": line["type"], **line["message"]})
    if line.get("type") != "tool_call":
        return unless_harmless("a line", line.get("type"), _HARMLESS_LINES)
    # The tool is named by its key, as in `{"readToolCall": {"args": ...}}`.
    key = next((key for key in line["tool_call"] if key == "function" or key.endswith("ToolCall")), None)
    if key is None:
        return unless_harmless("a tool call", next(iter(line["tool_call"]), None))
    body = line["tool_call"][key]
    name = as_text(body["name"]) if key == "function" else key.removesuffix("ToolCall")
    call = Call(name, embedded(first(body, "args", "arguments")), line.get("call_id"), joins=True, resumes=True)
    if name == "mcp":
        call.name = as_text(first(call.arguments, "toolName", "name"))
        call.server = as_text(first(call.arguments, "providerIdentifier")) or None
        call.arguments = first(call.arguments, "args")
    if name == "task":
        return [call, Unread("the stream leaves out what subagents do")]
    if line.get("subtype") != "completed" or first(body.get("result"), "isBackground"):
        return [call]
    return [call, _result(body.get("result"), call.id)]


def _result(outcome: Any, link: str | None) -> ToolResult:
    """It too is named by its key: `success`, or the kind of failure."""
    if not isinstance(outcome, dict):
        return ToolResult(outcome, link)
    failed = "success" not in outcome or bool(first(outcome["success"], "exitCode", "isError"))
    value = first(outcome, "success", "failure", "error") or outcome
    return ToolResult(value, link, error=failed, denied=first(outcome, *_REFUSALS) is not None)


def read(log: Log) -> Iterator[Trajectory]:
    timeline, opening, last = Timeline(), log.value, log.records[-1].value
    timeline.cwd = as_text(first(opening, "cwd")) or None
    timeline.add_records(log, _parse)
    complete = first(last, "type") == "result" and not last.get("is_error")
    facts = {"agent": "cursor", "model": first(opening, "model"), "project": timeline.cwd}
    yield timeline.trajectory(as_text(first(opening, "session_id")) or log.id, complete, metadata=facts)


def recognises(line: Any) -> bool:
    return has(line, "subtype", "session_id") and line.get("type") in ("tool_call", "thinking")


FORMATS = (Format("cursor", recognises, read, whole_file=True),)

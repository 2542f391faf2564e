"""The stream that `cursor-agent --print --output-format stream-json` prints."""

from collections.abc import Iterator
from typing import Any

from bjc_runtime.events import Trajectory
from bjc_runtime.traces.dialects import parse_message
from bjc_runtime.traces.log import Format, Log
from bjc_runtime.traces.parts import Call, Gap, Part, ToolResult, content_text, is_text, unless_harmless
from bjc_runtime.traces.timeline import Timeline
from bjc_runtime.traces.values import as_text, dig, embedded, first, first_text, has

_HARMLESS_LINES = ("system", "thinking", "result", "connection", "retry", "interaction_query")
"""The last asks whether a call may run. That call has lines of its own."""
_REFUSALS = ("rejected", "permissionDenied", "writePermissionDenied")


def _parse(line: dict[str, Any]) -> list[Part]:
    if line.get("type") in ("user", "assistant", "message"):
        return parse_message({"role": line["type"], **line.get("message", line)})
    if line.get("type") != "tool_call":
        return unless_harmless("a line", line.get("type"))
    # The tool is named by its key, as in `{"readToolCall": {"args": ...}}`.
    key = next((key for key in line["tool_call"] if key == "function" or key.endswith("ToolCall")), None)
    if key is None:
        return unless_harmless("a tool call", next(iter(line["tool_call"]), None))
    body = line["tool_call"][key]
    name = as_text(body["name"]) if key == "function" else key.removesuffix("ToolCall")
    link = as_text(line.get("call_id")).partition("\n")[0] or None  # A provider's own id may follow on a second line.
    call = Call(name, embedded(first(body, "args", "arguments")), link, joins=True, resumes=True)
    if name == "mcp":
        call.name = as_text(first(call.arguments, "toolName", "name"))
        call.server = first_text(call.arguments, "providerIdentifier", "serverIdentifier")
        call.arguments = first(call.arguments, "args")
    if name == "task":
        return [call, Gap("the stream leaves out what subagents do")]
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


def _piece(line: Any) -> str | None:
    blocks = dig(line, "message", "content")
    is_reply = first(line, "type") == "assistant" and isinstance(blocks, list)
    return content_text(blocks) if is_reply and blocks and all(map(is_text, blocks)) else None


def _without_repeats(pieces: list[str]) -> str:
    """`--stream-partial-output` writes a reply in pieces and then whole: "Do", "ne.", "Done." is "Done."."""
    earlier, latest = "", ""
    for piece in pieces:
        if piece == latest and len(piece) > 1:
            earlier, latest = earlier + latest, ""
        else:
            latest += piece
    return earlier + latest


def read(log: Log) -> Iterator[Trajectory]:
    timeline, opening, last = Timeline(), log.value, log.records[-1].value
    timeline.cwd = first_text(opening, "cwd")
    log.records = [record for record in log.records if first(record.value, "type") not in _HARMLESS_LINES]
    log.join_pieces(_piece, _without_repeats)
    timeline.add_records(log, _parse)
    complete = first(last, "type") == "result" and not last.get("is_error")
    facts = {"agent": "cursor", "model": first(opening, "model"), "project": timeline.cwd}
    yield timeline.trajectory(first_text(opening, "session_id") or log.id, complete, metadata=facts)


def recognises(line: Any) -> bool:
    if first(line, "type") == "assistant":
        return has(line, "session_id", "timestamp_ms")
    return has(line, "subtype", "session_id") and line.get("type") in ("tool_call", "thinking")


FORMATS = (Format("cursor", recognises, read, whole_file=True),)

"""The stream that `gemini --output-format stream-json` prints."""

from collections.abc import Iterator
from typing import Any

from bjc_runtime.events import Trajectory
from bjc_runtime.traces.dialects import parse_message
from bjc_runtime.traces.log import Format, Log
from bjc_runtime.traces.parts import Call, Gap, Part, ToolResult, is_refusal, unless_harmless
from bjc_runtime.traces.timeline import Timeline
from bjc_runtime.traces.values import as_text, dig, first, first_text, has

_SUBAGENTS = ("invoke_agent", "delegate_to_agent", "codebase_investigator", "generalist", "browser_agent")


def _parse(line: dict[str, Any]) -> list[Part]:
    kind, link = line.get("type"), line.get("tool_id")
    if kind == "message":
        return parse_message(line)
    if kind == "tool_use":
        call = Call(as_text(line["tool_name"]), line["parameters"], link, joins=True)
        return [call, Gap("the stream leaves out what subagents do")] if call.name in _SUBAGENTS else [call]
    if kind == "tool_result":
        text = as_text(dig(line, "error", "message") or line.get("output"))
        failed = line.get("status") == "error" or text.startswith("Command exited with code")
        return [ToolResult(text, link, error=failed or None, denied=failed and is_refusal(text))]
    return unless_harmless("a line", kind, ("init", "result", "error"))


def _read(log: Log) -> Iterator[Trajectory]:
    timeline, last = Timeline(), log.records[-1].value
    log.join_pieces(lambda line: line["content"] if has(line, "delta", "content") else None, "".join)
    timeline.add_records(log, _parse)
    complete = (first(last, "type"), first(last, "status")) == ("result", "success")
    facts = {"agent": "gemini-cli", "model": first(log.value, "model")}
    yield timeline.trajectory(first_text(log.value, "session_id") or log.id, complete, metadata=facts)


def _recognises(value: Any) -> bool:
    return has(value, "session_id", "model", "type") and value["type"] == "init"


FORMATS = (Format("gemini-cli", _recognises, _read, whole_file=True),)

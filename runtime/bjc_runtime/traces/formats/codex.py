"""Codex CLI rollouts. `response_item` lines hold the conversation; `event_msg` lines say what a person typed."""

import re
from collections.abc import Iterator
from typing import Any

from bjc_runtime.events import Trajectory
from bjc_runtime.traces.dialects import Part, Result, Speech, content_text, parse_message
from bjc_runtime.traces.log import Format, Log
from bjc_runtime.traces.timeline import Timeline, time_of
from bjc_runtime.traces.values import as_text, dig, embedded, first, has, pick

_EXIT_CODE = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d+)$", re.MULTILINE)


def _failed_by_event(event: dict[str, Any]) -> bool | None:
    if isinstance(event.get("success"), bool):
        return not event["success"]
    if "exit_code" in event:
        return event["exit_code"] != 0 or event.get("status") in ("failed", "declined")
    return has(event["result"], "Err") or bool(dig(event["result"], "Ok", "isError")) if "result" in event else None


def _failed_by_output(result: Result) -> bool | None:
    text = content_text(result.value)
    header = _EXIT_CODE.search(text.partition("\nOutput:")[0])
    code = int(header[1]) if header else dig(embedded(text), "metadata", "exit_code")
    return result.error if code is None else code != 0


def _enveloped(line: Any) -> Any:
    """The first releases wrote items bare, after a header and between `state` lines."""
    if not isinstance(line, dict) or "payload" in line:
        return line
    kind = "response_item" if "type" in line else "state" if "record_type" in line else "session_meta"
    return {"type": kind, "payload": line}


def _read(log: Log) -> Iterator[Trajectory]:
    for record in log.records:
        record.value = _enveloped(record.value)
    entries = [record.value for record in log.records if isinstance(first(record.value, "payload"), dict)]
    about: dict[str, Any] = next((entry["payload"] for entry in entries if entry.get("type") == "session_meta"), {})
    events = [entry["payload"] for entry in entries if entry.get("type") == "event_msg"]
    failed = {as_text(event["call_id"]): _failed_by_event(event) for event in events if "call_id" in event}
    has_typed_text = any(event.get("type") == "user_message" for event in events)
    name = as_text(about.get("id")) or log.id
    timeline = Timeline(as_text(about.get("agent_nickname")) or name if dig(about, "source", "subagent") else None)
    for record in log.records:
        with log.reading(record):
            kind, payload = record.value["type"], record.value["payload"]
            parts: list[Part] = []
            if kind == "event_msg" and payload["type"] == "user_message":
                parts = [Speech("user", as_text(payload["message"]))]
            elif kind == "response_item" and not (has_typed_text and payload.get("role") == "user"):
                parts = parse_message(payload)
            for part in parts:
                if isinstance(part, Result):
                    known = failed.get(as_text(part.id))
                    part.error = _failed_by_output(part) if known is None else known
            timeline.add(parts, time_of(record.value), record.origin)
    for event in timeline.events:
        if event.action == "spawn_agent_result" and event.metadata is None:
            event.error = True  # It says why in prose, with no flag.
    yield timeline.trajectory(name, _is_complete(events, timeline), metadata=pick(about, "cwd", "cli_version") or None)


def _is_complete(events: list[dict[str, Any]], timeline: Timeline) -> bool:
    started = [event.get("turn_id") for event in events if event.get("type") == "task_started"]
    if not started:
        return timeline.ends_well
    last = [event for event in events if event.get("type") in ("task_started", "task_complete")][-1]
    return last["type"] == "task_complete" and last.get("turn_id") == started[-1]


def _recognises(value: Any) -> bool:
    if has(value, "id", "timestamp") and value.keys() <= {"id", "timestamp", "instructions", "git"}:
        return "instructions" in value
    return has(value, "type", "payload") and value["type"] in ("session_meta", "response_item", "event_msg")


FORMATS = (Format("codex", _recognises, _read, whole_file=True),)

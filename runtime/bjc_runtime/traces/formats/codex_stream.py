"""The stream that `codex exec --json` prints."""

from collections.abc import Iterator
from typing import Any

from bjc_runtime.events import Trajectory
from bjc_runtime.traces.dialects import parse_speech
from bjc_runtime.traces.formats.codex_items import HARMLESS_ITEMS, item_call, item_kind, item_result
from bjc_runtime.traces.log import Format, Log
from bjc_runtime.traces.parts import Gap, Part, unless_harmless
from bjc_runtime.traces.timeline import Timeline
from bjc_runtime.traces.values import as_text, first, first_text

_HARMLESS_LINES = ("thread.started", "turn.started", "turn.completed", "turn.failed", "error")


def _parse(line: dict[str, Any]) -> list[Part]:
    """An item is written when it starts, as it changes, and when it ends."""
    if line["type"] not in ("item.started", "item.updated", "item.completed"):
        return unless_harmless("a line", line["type"], _HARMLESS_LINES)
    item, has_ended = line["item"], line["type"] == "item.completed"
    if item_kind(item) == "agentmessage":
        return parse_speech(as_text(item.get("text")), "agent") if has_ended else []
    if (call := item_call(item)) is None:
        return unless_harmless("an item", item_kind(item), HARMLESS_ITEMS)
    if call.name == "spawn_agent":
        return [Gap("the stream leaves out what subagents do: give the session's rollouts")]
    if not has_ended and call.name == "web_search":
        return []  # Its query comes only with its end.
    call.resumes = call.joins = True
    return [call, item_result(item)] if has_ended else [call]


def _read(log: Log) -> Iterator[Trajectory]:
    timeline = Timeline()
    timeline.add_records(log, _parse)
    name = first_text(log.value, "thread_id") or log.id
    complete = first(log.records[-1].value, "type") == "turn.completed"
    yield timeline.trajectory(name, complete, metadata={"agent": "codex"}, lacks_prompt=True)


def _recognises(value: Any) -> bool:
    return first(value, "type") in ("thread.started", "item.started", "item.completed")


FORMATS = (Format("codex", _recognises, _read, whole_file=True),)

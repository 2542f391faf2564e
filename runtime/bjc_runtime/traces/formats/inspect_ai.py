"""Inspect AI logs: one run for each sample and epoch. A sample's target and scores are never read."""

from collections.abc import Iterator
from typing import Any

from bjc_runtime.events import Trajectory
from bjc_runtime.traces.dialects import Call, Result, parse_message
from bjc_runtime.traces.log import Format, Log, dig, first, has, pick
from bjc_runtime.traces.timeline import Timeline

_ATTACHMENT = "attachment://"


def _resolved(value: Any, attachments: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: _resolved(inner, attachments) for key, inner in value.items()}
    if isinstance(value, list):
        return [_resolved(inner, attachments) for inner in value]
    if isinstance(value, str) and value.startswith(_ATTACHMENT):
        return attachments.get(value.removeprefix(_ATTACHMENT), value)
    return value


def _read_sample(sample: dict[str, Any], task: Any) -> Trajectory:
    events = sample.get("events") or dig(sample, "transcript", "events") or ()
    executed = {event.get("id"): event for event in events if event.get("event") == "tool"}
    attachments = sample.get("attachments") or dig(sample, "transcript", "content") or {}
    timeline = Timeline()
    called = set()
    for index, message in enumerate(_resolved(sample["messages"], attachments)):
        parts = parse_message(message)
        activity = [part for part in parts if isinstance(part, Call | Result)]
        called |= {part.id for part in activity}
        moment = "completed" if message.get("role") == "tool" else "timestamp"
        time = first(executed.get(activity[0].id), moment) if activity else None
        timeline.add(parts, time, f"messages[{index}]")
    if executed.keys() - called:
        timeline.unread = "it ran tools that its messages do not show, such as a subagent's"
    name = f"{task}-{sample['id']}" if task else str(sample["id"])
    complete = not sample.get("error") and not sample.get("limit")
    metadata = pick({**sample, "task": task}, "task", "id", "epoch")
    return timeline.trajectory(f"{name}-epoch-{sample.get('epoch', 1)}", complete, metadata=metadata)


def _read(log: Log) -> Iterator[Trajectory]:
    for index, sample in enumerate(log.value.get("samples") or ()):
        with log.reading(log.records[0], f"sample {first(sample, 'id') or index + 1}"):
            yield _read_sample(sample, dig(log.value, "eval", "task"))


def _recognises(value: Any) -> bool:
    return has(value, "eval", "samples") or has(value, "eval", "version", "status")


FORMATS = (Format("inspect", _recognises, _read),)

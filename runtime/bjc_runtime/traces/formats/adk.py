"""Google ADK: a session, or the list of its events."""

from collections.abc import Iterator
from typing import Any

from bjc_runtime.events import Trajectory
from bjc_runtime.traces.dialects import parse_message
from bjc_runtime.traces.log import Format, Log
from bjc_runtime.traces.parts import Part, unless_harmless
from bjc_runtime.traces.timeline import Timeline
from bjc_runtime.traces.values import as_text, dig, first, has


def _parse(event: dict[str, Any]) -> list[Part]:
    if not _is_event(event):
        return unless_harmless("an event", first(event, "type"))
    if event.get("partial"):  # A piece of a streamed reply, which then comes whole.
        return []
    # A tool's result has the role `user` and an agent as its author.
    role = "user" if event["author"] == "user" else "model"
    return parse_message({"role": role, "parts": dig(event, "content", "parts")})


def _read_session(log: Log) -> Iterator[Trajectory]:
    session, timeline = log.value, Timeline()
    timeline.add_messages(session["events"], "events", _parse)
    facts = {"agent": first(session, "appName", "app_name")}
    yield timeline.trajectory(as_text(session.get("id")) or log.id, timeline.ends_well, metadata=facts)


def _read_events(log: Log) -> Iterator[Trajectory]:
    timeline = Timeline()
    timeline.add_records(log, _parse)
    yield timeline.trajectory(log.id, timeline.ends_well)


def _is_event(value: Any) -> bool:
    has_body = has(first(value, "content"), "parts") or first(value, "invocationId", "invocation_id") is not None
    return has(value, "author") and has_body


FORMATS = (
    Format("adk", lambda value: has(value, "events") and bool(first(value, "appName", "app_name")), _read_session),
    Format("adk", _is_event, _read_events, whole_file=True),
)

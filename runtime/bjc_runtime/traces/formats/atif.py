"""The Agent Trajectory Interchange Format, which Harbor and others write."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec import convert

from bjc_runtime.events import Event, Trajectory
from bjc_runtime.traces.dialects import parse_message, parse_tools, unknown_keys
from bjc_runtime.traces.log import Format, Log, Unreadable
from bjc_runtime.traces.parts import Call, Part, ToolResult, content_text
from bjc_runtime.traces.records import load_beside
from bjc_runtime.traces.related import observations, own_steps, references, referred_file
from bjc_runtime.traces.sources import Source, identity
from bjc_runtime.traces.timeline import Timeline, time_of
from bjc_runtime.traces.values import as_text, dig, embedded, first, has, pick

_SAYS_DONE = re.compile(r'"task_complete"\s*:\s*true|<task_complete>true')


def _results(step: dict[str, Any], calls: list[Call]) -> list[Part]:
    """Results that name no call go to the step's last calls, in order."""
    observed = observations(step)
    named = {result.get("source_call_id") for result in observed}
    free = [call.id for call in calls if call.id not in named]
    unnamed = [result.get("content") for result in observed if not result.get("source_call_id")]
    results: list[Part] = [
        ToolResult(result.get("content"), result["source_call_id"])
        for result in observed
        if result.get("source_call_id")
    ]
    if len(unnamed) > len(free):
        unnamed = ["\n".join(map(content_text, unnamed))] if free else []
    return results + [ToolResult(*pair) for pair in zip(unnamed, free[len(free) - len(unnamed) :], strict=True)]


def _unprompted(step: dict[str, Any]) -> list[Part]:
    contents = (result.get("content") for result in observations(step))
    return [ToolResult(content, name="observation") for content in contents if content is not None]


def _timeline(run: dict[str, Any], log: Log, agent: str | None, files: tuple[Source, ...]) -> Timeline:
    """`files` are those of its ancestors, and last its own."""
    timeline = Timeline(agent)
    steps = own_steps(run)
    records_calls = any(step.get("tool_calls") for step in steps)
    inside = {sub.get("trajectory_id"): sub for sub in run.get("subagent_trajectories") or ()}
    follows_handoff = False
    for step in sorted(steps, key=lambda step: int(step.get("step_id") or 0)):
        calls = [
            Call(
                convert(call["function_name"], str),
                embedded(call.get("arguments")),
                call.get("tool_call_id") or f"#{at}",
            )
            for at, call in enumerate(step.get("tool_calls") or ())
        ]
        is_injected = step["source"] == "user" and (follows_handoff or dig(step, "extra", "is_sidechain"))
        said = [] if is_injected else parse_message({"role": step["source"], "content": step.get("message")})
        place = (time_of(step), f"step {step.get('step_id')}")
        timeline.add([*said, *calls, *unknown_keys(step, ("observation",))], *place)
        for reference in references(step):
            if sub := inside.pop(reference.get("trajectory_id"), None):
                _nest(timeline, sub, log, files)
            elif not _nest_file(timeline, referred_file(files[-1], reference), log, files) and calls:
                timeline.unread = "the trajectory of one of its subagents is not beside it"
        follows_handoff = step["source"] == "system" and bool(references(step))
        # Where calls are recorded, an observation without one is only the harness's remark.
        if records_calls:
            timeline.add(_results(step, calls), *place)
        elif step["source"] == "agent" and (seen := _unprompted(step)):
            timeline.add(seen, *place)
            timeline.unread = "its commands are written inside its messages"
    for sub in inside.values():
        _nest(timeline, sub, log, files)
    return timeline


def _nest(timeline: Timeline, sub: dict[str, Any], log: Log, files: tuple[Source, ...]) -> None:
    after: Event | None = timeline.events[-1] if timeline.events else None
    timeline.nest(_timeline(sub, log, as_text(dig(sub, "agent", "name")) or "subagent", files), after)


def _nest_file(timeline: Timeline, file: Source | None, log: Log, files: tuple[Source, ...]) -> bool:
    """Whether it could be read. A run cannot be a subagent of itself."""
    if file is None or identity(file.path) in (identity(ancestor.path) for ancestor in files):
        return False
    records = load_beside(log, file).records
    if records:
        _nest(timeline, records[0].value, log, (*files, file))
    return bool(records)


def _is_complete(run: dict[str, Any], timeline: Timeline) -> bool:
    last = run["steps"][-1] if run["steps"] else {}
    if run.get("continued_trajectory_ref"):
        return False
    if observations(last) and not last.get("tool_calls"):
        return bool(_SAYS_DONE.search(as_text(last.get("message"))))
    return timeline.ends_well


def _read(log: Log) -> Iterator[Trajectory]:
    run = log.value
    if not (version := as_text(run.get("schema_version")) or "ATIF-v1").startswith("ATIF-v1"):
        raise Unreadable(f"this is {version[:40]}, and bjc reads ATIF-v1", "upgrade bjc")
    is_subagent = dig(run, "agent", "extra", "parent_session_id") is not None
    timeline = _timeline(run, log, as_text(dig(run, "agent", "name")) if is_subagent else None, (log.source,))
    yield timeline.trajectory(
        as_text(run.get("trajectory_id")) or log.id,
        _is_complete(run, timeline),
        metadata={
            "agent": dig(run, "agent", "name"),
            "model": dig(run, "agent", "model_name"),
            **pick(run, "session_id"),
        },
        tools=parse_tools(dig(run, "agent", "tool_definitions") or ()),
    )


def _recognises(value: Any) -> bool:
    return has(value, "steps") and as_text(first(value, "schema_version")).startswith("ATIF-v")


FORMATS = (Format("atif", _recognises, _read),)

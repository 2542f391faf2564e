"""The Agent Trajectory Interchange Format, which Harbor and others write."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec import convert

from bjc_runtime.events import Trajectory
from bjc_runtime.traces.dialects import parse_message, parse_tools, unknown_keys
from bjc_runtime.traces.log import Format, Log, Unreadable
from bjc_runtime.traces.parts import Call, Part, ToolResult, content_text
from bjc_runtime.traces.records import load_beside
from bjc_runtime.traces.related import atif_file, atif_references, atif_results, atif_steps
from bjc_runtime.traces.sources import Source, identity
from bjc_runtime.traces.timeline import Timeline
from bjc_runtime.traces.values import as_text, dig, embedded, first, first_text, has, pick, time_of

_SAYS_DONE = re.compile(r'"task_complete"\s*:\s*true|<task_complete>true')


def _results(step: dict[str, Any], calls: list[Call]) -> list[Part]:
    """Results that name no call go to the step's last calls, in order."""
    results: list[Part] = []
    unnamed, named = [], set()
    for result in atif_results(step):
        if link := result.get("source_call_id"):
            results.append(ToolResult(result.get("content"), link))
            named.add(link)
        else:
            unnamed.append(result.get("content"))
    free = [call.id for call in calls if call.id not in named]
    if len(unnamed) > len(free):
        unnamed = ["\n".join(map(content_text, unnamed))] if free else []
    return results + [ToolResult(*pair) for pair in zip(unnamed, free[len(free) - len(unnamed) :], strict=True)]


def _unprompted(step: dict[str, Any]) -> list[Part]:
    contents = (result.get("content") for result in atif_results(step))
    return [ToolResult(content, name="observation") for content in contents if content is not None]


def _said(step: dict[str, Any], follows_handoff: bool) -> list[Part]:
    is_injected = step["source"] == "user" and (follows_handoff or dig(step, "extra", "is_sidechain"))
    return [] if is_injected else parse_message({"role": step["source"], "content": step.get("message")})


def _call(listed: dict[str, Any], place: int) -> Call:
    arguments = embedded(listed.get("arguments"))
    if arguments is None and listed.keys() - {"tool_call_id", "function_name", "arguments", "extra"}:
        arguments = as_text(listed)  # They may be under a key that is not known.
    return Call(convert(listed["function_name"], str), arguments, listed.get("tool_call_id") or f"#{place}")


def _add_results(timeline: Timeline, step: dict[str, Any], calls: list[Call], records_calls: bool) -> None:
    """Where calls are recorded, an observation without one is only the harness's remark."""
    place = (time_of(step), f"step {step.get('step_id')}")
    if records_calls:
        timeline.add(_results(step, calls), *place)
    elif step["source"] == "agent" and (seen := _unprompted(step)):
        timeline.add(seen, *place)
        timeline.unread = "its commands are written inside its messages"


def _timeline(run: dict[str, Any], log: Log, agent: str | None, files: tuple[Source, ...]) -> Timeline:
    """`files` are those of its ancestors, and last its own."""
    timeline = Timeline(agent)
    steps = atif_steps(run)
    records_calls = any(step.get("tool_calls") for step in steps)
    inside = {sub.get("trajectory_id"): sub for sub in run.get("subagent_trajectories") or ()}
    follows_handoff = False
    for step in sorted(steps, key=lambda step: int(step.get("step_id") or 0)):
        calls = [_call(listed, place) for place, listed in enumerate(step.get("tool_calls") or ())]
        said = _said(step, follows_handoff) + unknown_keys(step, ("observation",))
        timeline.add([*said, *calls], time_of(step), f"step {step.get('step_id')}")
        is_whole = [_nest_referred(timeline, reference, inside, log, files) for reference in atif_references(step)]
        if calls and not all(is_whole):
            timeline.unread = "the trajectory of one of its subagents is not beside it"
        follows_handoff = step["source"] == "system" and bool(atif_references(step))
        _add_results(timeline, step, calls, records_calls)
    for sub in inside.values():
        _nest(timeline, sub, log, files)
    return timeline


def _nest(timeline: Timeline, sub: dict[str, Any], log: Log, files: tuple[Source, ...]) -> None:
    after = timeline.events[-1] if timeline.events else None
    timeline.nest(_timeline(sub, log, as_text(dig(sub, "agent", "name")) or "subagent", files), after)


def _nest_referred(
    timeline: Timeline, reference: dict[str, Any], inside: dict[Any, Any], log: Log, files: tuple[Source, ...]
) -> bool:
    """Whether it could be read, from `inside` its parent or from a file. A run cannot be a subagent of itself."""
    if sub := inside.pop(reference.get("trajectory_id"), None):
        _nest(timeline, sub, log, files)
        return True
    file = atif_file(files[-1], reference)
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
    if atif_results(last) and not last.get("tool_calls"):
        return bool(_SAYS_DONE.search(as_text(last.get("message"))))
    return timeline.ends_well


def _read(log: Log) -> Iterator[Trajectory]:
    run = log.value
    if not (version := as_text(run.get("schema_version")) or "ATIF-v1").startswith("ATIF-v1"):
        raise Unreadable(f"this is {version[:40]}, and bjc reads ATIF-v1", "upgrade bjc")
    is_subagent = dig(run, "agent", "extra", "parent_session_id") is not None
    timeline = _timeline(run, log, as_text(dig(run, "agent", "name")) if is_subagent else None, (log.source,))
    about = run.get("agent")
    facts = {"agent": first(about, "name"), "model": first(about, "model_name"), **pick(run, "session_id")}
    tools = parse_tools(first(about, "tool_definitions") or ())
    name = first_text(run, "trajectory_id") or log.id
    yield timeline.trajectory(name, _is_complete(run, timeline), metadata=facts, tools=tools)


def _recognises(value: Any) -> bool:
    return has(value, "steps") and as_text(first(value, "schema_version")).startswith("ATIF-v")


FORMATS = (Format("atif", _recognises, _read),)

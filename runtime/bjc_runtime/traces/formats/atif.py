"""The Agent Trajectory Interchange Format, which Harbor and others write."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec import convert

from bjc_runtime.events import Event, Trajectory
from bjc_runtime.traces.dialects import Call, Part, Result, content_text, parse_message, parse_tools
from bjc_runtime.traces.log import Format, Log, dig, first, has, pick
from bjc_runtime.traces.records import load_beside
from bjc_runtime.traces.sources import beside
from bjc_runtime.traces.timeline import Timeline, time_of
from bjc_runtime.traces.values import as_text, embedded

_SAYS_DONE = re.compile(r'"task_complete"\s*:\s*true|<task_complete>true')


def _observed(step: dict[str, Any]) -> list[dict[str, Any]]:
    return dig(step, "observation", "results") or []


def _results(step: dict[str, Any], calls: list[Call]) -> list[Part]:
    """Results that name no call go to the step's last calls, in order."""
    observed = [result for result in _observed(step) if calls or result.get("content") is not None]
    named = {result.get("source_call_id") for result in observed}
    free = [call.id for call in calls if call.id not in named]
    unnamed = [result.get("content") for result in observed if not result.get("source_call_id")]
    results: list[Part] = [
        Result(result.get("content"), result["source_call_id"]) for result in observed if result.get("source_call_id")
    ]
    if not calls:
        return [Result(content, name="observation") for content in unnamed]
    if len(unnamed) > len(free):
        unnamed = ["\n".join(map(content_text, unnamed))] if free else []
    return results + [Result(*pair) for pair in zip(unnamed, free[len(free) - len(unnamed) :], strict=True)]


def _timeline(run: dict[str, Any], log: Log, agent: str | None, files: tuple[str, ...]) -> Timeline:
    timeline = Timeline(agent)
    steps = [step for step in run["steps"] if not step.get("is_copied_context")]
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
        is_injected = follows_handoff and step["source"] == "user"
        said = [] if is_injected else parse_message({"role": step["source"], "content": step.get("message")})
        place = (time_of(step), f"step {step.get('step_id')}")
        timeline.add([*said, *calls], *place)
        references = [ref for result in _observed(step) for ref in result.get("subagent_trajectory_ref") or ()]
        for reference in references:
            sub = inside.pop(reference.get("trajectory_id"), None) or _referred(reference, log, files)
            if sub:
                _nest(timeline, sub, log, (*files, as_text(reference.get("trajectory_path"))))
            elif calls:
                timeline.unread = "the trajectory of one of its subagents is not beside it"
        follows_handoff = step["source"] == "system" and bool(references)
        # Where calls are recorded, an observation without one is only the harness's remark.
        if calls or (step["source"] == "agent" and not records_calls):
            timeline.add(_results(step, calls), *place)
    for sub in inside.values():
        _nest(timeline, sub, log, files)
    return timeline


def _nest(timeline: Timeline, sub: dict[str, Any], log: Log, files: tuple[str, ...]) -> None:
    after: Event | None = timeline.events[-1] if timeline.events else None
    timeline.nest(_timeline(sub, log, as_text(dig(sub, "agent", "name")) or "subagent", files), after)


def _referred(reference: dict[str, Any], log: Log, files: tuple[str, ...]) -> Any:
    """A subagent's trajectory from a file in or below the same folder, unless it is one of its own ancestors."""
    path = as_text(reference.get("trajectory_path")).removeprefix("./")
    folder, _, name = path.rpartition("/")
    for file in beside(log.source, folder) if name and path not in files else ():
        if file.label == name:
            return next((record.value for record in load_beside(log, file).records), None)
    return None


def _is_complete(run: dict[str, Any], timeline: Timeline) -> bool:
    last = run["steps"][-1] if run["steps"] else {}
    if run.get("continued_trajectory_ref"):
        return False
    if _observed(last) and not last.get("tool_calls"):
        return bool(_SAYS_DONE.search(as_text(last.get("message"))))
    return timeline.ends_well


def _read(log: Log) -> Iterator[Trajectory]:
    run = log.value
    is_subagent = dig(run, "agent", "extra", "parent_session_id") is not None
    timeline = _timeline(run, log, as_text(dig(run, "agent", "name")) if is_subagent else None, ())
    yield timeline.trajectory(
        as_text(run.get("trajectory_id")) or log.id,
        _is_complete(run, timeline),
        metadata=pick(run, "session_id") or None,
        tools=parse_tools(dig(run, "agent", "tool_definitions") or ()),
    )


def _recognises(value: Any) -> bool:
    return has(value, "steps") and as_text(first(value, "schema_version")).startswith("ATIF-v")


FORMATS = (Format("atif", _recognises, _read),)

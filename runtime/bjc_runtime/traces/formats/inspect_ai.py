"""Inspect AI logs: one run for each sample and epoch. A sample's target and scores are never read."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from msgspec import Struct, convert

from bjc_runtime.events import Event, Trajectory
from bjc_runtime.traces.dialects import parse_message
from bjc_runtime.traces.log import Format, Log
from bjc_runtime.traces.parts import Call, ToolResult, content_text, unless_harmless
from bjc_runtime.traces.timeline import Timeline
from bjc_runtime.traces.values import as_text, dig, first, has, pick, valid_time

_ATTACHMENT = "attachment://"
_KNOWN_EVENTS = {
    *("tool", "model", "span_begin", "span_end", "step", "subtask", "sample_init", "sample_limit", "state", "store"),
    *("sandbox", "approval", "input", "score", "score_edit", "error", "logger", "info", "compaction", "interrupt"),
    *("anchor", "branch", "checkpoint", "review", "swarm", "communication", "sentinel"),
}


def _resolved(value: Any, attachments: dict[str, str]) -> Any:
    """Inspect stores a long text once, and refers to it wherever it occurs."""
    if not attachments:
        return value
    if isinstance(value, dict):
        return {key: _resolved(inner, attachments) for key, inner in value.items()}
    if isinstance(value, list):
        return [_resolved(inner, attachments) for inner in value]
    if isinstance(value, str) and value.startswith(_ATTACHMENT):
        return attachments.get(value.removeprefix(_ATTACHMENT), value)
    return value


class _Execution(Struct):
    """A tool event of the transcript, which also has the calls that `messages` leaves out."""

    event: dict[str, Any]
    agent: str | None
    turn: object
    """The same for calls that one reply made."""


class _Transcript:
    """Finds the calls in a sample's events.

    An agent behind Inspect's bridge runs its own tools, so it has no tool events. Its calls are only in its model's
    replies, and their results in what the model was sent next.
    """

    def __init__(self, messages: list[dict[str, Any]]) -> None:
        calls = [call for message in messages for call in message.get("tool_calls") or ()]
        self._in_messages = set(map(_likeness, calls))
        self._owners = {call["id"]: _likeness(call) for call in calls}
        """For each id, the likeness of the call that it stands for. Some providers give many calls one id."""
        self._bridged: set[str] = set()
        self.tool_event_ids: set[str] = set()

    def executions(self, events: list[dict[str, Any]], agent: str | None = None) -> Iterator[_Execution]:
        agents: dict[str | None, str | None] = {}
        scoring, turns = set(), {}
        for event in events:
            kind, span = event.get("event"), event.get("span_id")
            if kind == "span_begin":
                span, parent = event["id"], event.get("parent_id")
                if parent in scoring or event.get("type") == "scorers":
                    scoring.add(span)
                # Only what runs inside a tool is a subagent.
                if event.get("type") == "tool" or parent in agents:
                    agents[span] = event.get("name") if event.get("type") in ("tool", "agent") else agents[parent]
            elif kind == "model" and span not in scoring:
                turns[span] = id(event)
                for call in self._bridged_calls(event):
                    yield _Execution(call, agents.get(span, agent), id(event))
            elif kind == "tool" and span not in scoring:
                yield _Execution(event, agents.get(span, agent), turns.get(span, id(event)))
                yield from self.executions(event.get("events") or [], event["function"])  # As older logs nest them.

    def _bridged_calls(self, model_event: dict[str, Any]) -> Iterator[dict[str, Any]]:
        """Each in the shape of a tool event."""
        for choice in (dig(model_event, "output", "choices") or ())[:1]:
            for call in dig(choice, "message", "tool_calls") or ():
                likeness = _likeness(call)
                if call["id"] in self.tool_event_ids or likeness in self._bridged:
                    continue
                self._bridged.add(likeness)
                has_own_id = likeness in self._in_messages or self._owners.setdefault(call["id"], likeness) == likeness
                link = call["id"] if has_own_id else f"{call['id']} {len(self._bridged)}"
                yield {**call, "id": link, "timestamp": model_event.get("completed"), "is_bridged": True}


def _likeness(call: dict[str, Any]) -> str:
    return as_text([call["id"], call["function"], call.get("arguments")])


def _all_events(events: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    for event in events:
        yield event
        yield from _all_events(event.get("events") or [])


def _sample_executions(sample: dict[str, Any], attachments: dict[str, str], timeline: Timeline) -> list[_Execution]:
    events = sample.get("events") or dig(sample, "transcript", "events") or []
    if not events:
        return []
    transcript = _Transcript(sample["messages"])
    sent = [*(sample.get("message_pool") or ()), *(dig(sample, "events_data", "messages") or ())]
    for event in _all_events(events):
        timeline.add(unless_harmless("an event", event.get("event"), _KNOWN_EVENTS))
        if event.get("event") == "tool":
            transcript.tool_event_ids.add(event["id"])
        elif event.get("event") == "model":
            sent += event.get("input") or ()
            event["output"] = _resolved(event.get("output"), attachments)
    executions = list(transcript.executions(events))
    _add_bridged_results(executions, sent)
    return executions


def _add_bridged_results(executions: list[_Execution], sent: list[dict[str, Any]]) -> None:
    results = {message.get("tool_call_id"): message for message in sent if message.get("role") == "tool"}
    for execution in executions:
        if "is_bridged" in execution.event and (result := results.get(execution.event["id"])):
            execution.event |= {"result": result.get("content"), "error": result.get("error")}


def _add_messages(timeline: Timeline, messages: list[Any], executions: list[_Execution]) -> dict[Any, list[Event]]:
    """Gives the events of each call id: the call, and then its result."""
    executed = {execution.event["id"]: execution.event for execution in executions}
    handoffs = tuple(f"[{event['agent']}]" for event in executed.values() if event.get("agent"))
    shown: dict[Any, list[Event]] = {}
    is_handed_off = False
    for index, message in enumerate(messages):
        if message.get("role") == "assistant":
            is_handed_off = content_text(message.get("content")).startswith(handoffs)
        elif message.get("role") == "user" and is_handed_off:
            continue  # The other agent's tool results, retold.
        parts = parse_message(message)
        activity = [part for part in parts if isinstance(part, Call | ToolResult)]
        moment = "completed" if message.get("role") == "tool" else "timestamp"
        time = valid_time(first(executed.get(activity[0].id), moment)) if activity else None
        added = (event for event in timeline.add(parts, time, f"messages[{index}]") if event.kind != "message")
        for part, event in zip(activity, added, strict=True):
            shown.setdefault(part.id, []).append(event)
    return shown


def _add_unshown(timeline: Timeline, executions: list[_Execution], shown: dict[Any, list[Event]]) -> None:
    """Adds the calls that the messages leave out.

    A subagent's go inside the last call that is shown before them. The agent's own go after that call's result, or at
    the very end if no later call is shown, as with `submit`.
    """
    last_shown = next((each for each in reversed(executions) if each.event["id"] in shown), None)
    is_past_shown = last_shown is None
    inserted: dict[int, Timeline] = {}
    before = [event for event in timeline.events[:1] if event.actor == "user"]
    for (_, is_shown), group in groupby(executions, lambda each: (each.turn, each.event["id"] in shown)):
        turn = list(group)
        if is_shown:
            before, is_past_shown = shown[turn[-1].event["id"]], turn[-1] is last_shown
            continue
        agent = turn[0].agent
        own_anchors = timeline.events if is_past_shown else before
        anchors = before[:1] if agent else own_anchors
        after = anchors[-1] if anchors else None
        if id(after) not in inserted:
            inserted[id(after)] = Timeline()
            timeline.nest(inserted[id(after)], after)
        _add_turn(inserted[id(after)], [execution.event for execution in turn], agent)


def _add_turn(timeline: Timeline, events: list[dict[str, Any]], agent: str | None) -> None:
    timeline.agent = agent
    for place, event in enumerate(events):
        call = Call(convert(event["function"], str), event.get("arguments"), event["id"], joins=place > 0)
        timeline.add([call], valid_time(event.get("timestamp")), f"tool event {event['id']}")
    for event in events:
        if "is_bridged" in event and "result" not in event:
            continue
        result = {"role": "tool", "content": event.get("result"), **pick(event, "id", "error")}
        timeline.add(parse_message(result), valid_time(event.get("completed")), f"tool event {event['id']}")


def _read_sample(sample: dict[str, Any], about: Any) -> Trajectory:
    task = first(about, "task")
    attachments = sample.get("attachments") or dig(sample, "transcript", "content") or {}
    timeline = Timeline()
    messages = sample["messages"] = _resolved(sample["messages"], attachments)
    executions = _sample_executions(sample, attachments, timeline)
    for execution in executions:
        execution.event = _resolved(execution.event, attachments)
    if executions:
        _add_unshown(timeline, executions, _add_messages(timeline, messages, executions))
    else:
        timeline.add_messages(messages, "messages")
    name = f"{task}-{sample['id']}" if task else str(sample["id"])
    complete = not sample.get("error") and not sample.get("limit")
    metadata = {"task": task, "model": first(about, "model"), **pick(sample, "id", "epoch")}
    return timeline.trajectory(f"{name}-epoch-{sample.get('epoch', 1)}", complete, metadata=metadata)


def _read(log: Log) -> Iterator[Trajectory]:
    for index, sample in enumerate(log.value.get("samples") or ()):
        with log.reading(log.records[0], f"sample {first(sample, 'id') or index + 1}"):
            yield _read_sample(sample, log.value.get("eval"))


def _recognises(value: Any) -> bool:
    return has(value, "eval", "samples") or has(value, "eval", "version", "status")


FORMATS = (Format("inspect", _recognises, _read),)

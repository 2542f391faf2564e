"""Conversations in any message dialect: a bare list, `{messages}`, or a request with its response."""

from collections.abc import Iterator
from typing import Any

from bjc_runtime.events import Trajectory
from bjc_runtime.traces.dialects import is_message, parse_tools
from bjc_runtime.traces.exchanges import holds_conversation, request_messages, response_messages, was_cut_off
from bjc_runtime.traces.formats.native import read_expected
from bjc_runtime.traces.log import Format, Log
from bjc_runtime.traces.parts import Gap
from bjc_runtime.traces.timeline import Timeline
from bjc_runtime.traces.values import as_text, dig, embedded, first, has, pick

_RESPONSE_KEYS = ("response", "output", "choices")


def _request(run: Any) -> Any:
    """A request's wrapper, a labelled pair and a LangGraph snapshot each hold the conversation a level down."""
    inner = first(run, "request", "responses_create_params", "trajectory", "values", "channel_values")
    if inner is None or holds_conversation(run):
        return run
    return first(inner, "body") or inner


def _response(run: Any) -> Any:
    response = first(run, *_RESPONSE_KEYS)
    return first(response, "body") or response


def _is_conversation(value: Any) -> bool:
    if holds_conversation(_request(value)) or dig(value, "messages") == []:
        return True
    return any(has(_response(value), key) for key in ("output", "choices", "stop_reason")) or (
        dig(value, "object") in ("response", "chat.completion")
    )


def _read_conversation(log: Log) -> Iterator[Trajectory]:
    request, response = _request(log.value), _response(log.value)
    run = log.value if isinstance(log.value, dict) else {}
    timeline = Timeline()
    timeline.add_messages(asked := request_messages(request), "messages")
    if not (isinstance(response, str) and timeline.ends_well):  # Data sets repeat the final answer as `output`.
        timeline.add_messages(response_messages(response), "response")
    if _continues(request):
        timeline.note(Gap("its earlier history is kept by the provider, and is not in the log", may_be_speech=True))
    if not asked and (key := _history_key(request) or _history_key(run)):
        timeline.note(Gap(f"its request is under the unknown key `{key[:40]}`", may_be_speech=True))
    if key := _calls_key(run, timeline):
        timeline.note(Gap(f"its calls are under `{key}`, apart from its messages"))
    yield timeline.trajectory(
        as_text(first(run, "id", "trajectory_id", "conversation_id", "custom_id") or first(request, "id")) or log.id,
        _is_complete(run, request, response, timeline),
        metadata={"model": _model(response, request, run), **pick(run, "reward", "instance_id", "task_id")},
        expected=read_expected(run["expected"]) if _is_labelled(run) else None,
        tools=parse_tools(embedded(first(request, "tools", "functions")) or ()),
    )


def _is_complete(run: dict[str, Any], request: Any, response: Any, timeline: Timeline) -> bool:
    stated = first(request, "complete") if run.get("complete") is None else run["complete"]
    if isinstance(stated, bool):
        return stated
    return timeline.ends_well and not was_cut_off(response) and not was_cut_off(run)


def _history_key(holder: Any) -> str | None:
    """Where a record that seemed to be only a response has messages after all."""
    for key, value in holder.items() if isinstance(holder, dict) else ():
        if key not in (*_RESPONSE_KEYS, "content") and holds_conversation(value):
            return str(key)
    return None


def _continues(request: Any) -> bool:
    names_conversation = has(request, "input") and isinstance(request.get("conversation"), str)
    return names_conversation or bool(first(request, "previous_response_id"))


def _calls_key(run: dict[str, Any], timeline: Timeline) -> str | None:
    """Where a run whose messages hold no call lists some."""
    for key in ("tool_calls", "toolCalls", "function_calls", "intermediate_steps"):
        lists_calls = run.get(key) and isinstance(run[key], list)
        if lists_calls and all(event.kind != "call" for event in timeline.events):
            return key
    return None


def _model(*holders: Any) -> str | None:
    return next((holder["model"] for holder in holders if isinstance(first(holder, "model"), str)), None)


def _is_labelled(run: dict[str, Any]) -> bool:
    """Data sets also use `expected` for a reference answer."""
    return first(run.get("expected"), "verdict", "metaBehaviorVerdicts", "rules") is not None


def _read_list(log: Log) -> Iterator[Trajectory]:
    timeline = Timeline()
    timeline.add_records(log)
    yield timeline.trajectory(log.id, timeline.ends_well and not was_cut_off(log.records[-1].value))


FORMATS = (
    Format("messages", _is_conversation, _read_conversation),
    Format("messages", is_message, _read_list, whole_file=True),
)

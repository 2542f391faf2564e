"""Exports of tracing services: Langfuse, LangSmith, Braintrust, and the OpenAI Agents SDK's own spans."""

import re
from collections.abc import Iterator
from typing import Any

from bjc_runtime.events import Trajectory
from bjc_runtime.traces.formats.otel_attributes import span_kind
from bjc_runtime.traces.log import Format, Log, Record, Unreadable, dig, first, has
from bjc_runtime.traces.spans import Span, SpanKind, read_spans
from bjc_runtime.traces.values import as_text, embedded, seconds, unquoted

_KINDS: dict[str, SpanKind] = {"generation": "model", "llm": "model", "tool": "tool", "agent": "agent"}


def _rows(value: Any) -> list[Any]:
    """A row, or the rows of an API's page."""
    rows = value if isinstance(value, list) else first(value, "data", "runs", "events", "spans")
    return rows if isinstance(rows, list) and not has(value, "id") else [value]


def _error(value: Any) -> str | None:
    return as_text(first(value, "message") or value) if value else None


def _is_langfuse_trace(value: Any) -> bool:
    return any(has(row, "observations") and first(row, "trace", "id") is not None for row in _rows(value)[:1])


def _is_langfuse_row(value: Any) -> bool:
    return _has_row(value, "type", "traceId", "startTime") or _has_row(value, "type", "parent_observation_id")


def _langfuse_kind(name: str, stored_type: str, attributes: Any) -> SpanKind:
    """Older versions store a tool as a plain span, and Pydantic AI's wrapper of several as a tool."""
    if name.startswith("running tool"):
        return "other" if name == "running tools" else "tool"
    is_tool = isinstance(attributes, dict) and span_kind(attributes) == "tool"
    return "tool" if is_tool else _KINDS.get(stored_type.lower(), "other")


def _langfuse_spans(value: Any) -> Iterator[Span]:
    for row in _rows(value):
        for seen in row.get("observations", [row]):
            if isinstance(seen, str):
                raise Unreadable("this lists its observations by id", "fetch each trace by its id, to get them whole")
            name = as_text(seen.get("name"))
            attributes = dig(embedded(seen.get("metadata")), "attributes")
            kind = _langfuse_kind(name, seen["type"], attributes)
            tool = first(attributes, "gen_ai.tool.name", "tool.name", "ai.toolCall.name") if kind == "tool" else None
            yield Span(
                trace=as_text(first(seen, "traceId", "trace_id") or first(row.get("trace") or row, "id")),
                id=seen["id"],
                parent=first(seen, "parentObservationId", "parent_observation_id"),
                kind=kind,
                name=as_text(tool) or name.removeprefix("running tool: ").removeprefix("execute_tool "),
                start=seconds(first(seen, "startTime", "start_time")) or 0,
                end=seconds(first(seen, "endTime", "end_time")),
                input=unquoted(seen.get("input")),
                output=unquoted(seen.get("output")),
                error=as_text(first(seen, "statusMessage", "status_message")) if seen.get("level") == "ERROR" else None,
                call_id=first(attributes, "gen_ai.tool.call.id", "ai.toolCall.id"),
            )


def _langsmith_runs(rows: list[Any], parent: Any = None) -> Iterator[dict[str, Any]]:
    for run in rows:
        placed = {"parent_run_id": dig(parent, "id"), "trace_id": dig(parent, "trace_id")} | run
        yield placed
        yield from _langsmith_runs(run.get("child_runs") or [], placed)


def _read_langsmith(log: Log) -> Iterator[Trajectory]:
    """The SDK uploads a run in two halves, a post and a patch."""
    merged: dict[str, Record] = {}
    for record in log.records:
        with log.reading(record):
            for run in _langsmith_runs(_rows(record.value)):
                whole = merged.setdefault(run["id"], Record({}, record.line, record.number, record.listed))
                whole.value |= {key: value for key, value in run.items() if value or key not in whole.value}
    log.records = list(merged.values())
    return read_spans(log, _langsmith_spans)


def _sole(value: Any, key: str) -> Any:
    """LangSmith wraps what is not an object."""
    return value[key] if has(value, key) and len(value) == 1 else value


def _langsmith_spans(run: dict[str, Any]) -> Iterator[Span]:
    kind = _KINDS.get(run["run_type"], "other")
    inputs = run.get("inputs")
    wrapped = embedded(_sole(inputs, "input"))
    # The stamp in `dotted_order` gives the true order. In parallel runs, `start_time` can be later.
    stamp = [".".join(found) for found in re.findall(r"(\d{8}T\d{6})(\d+Z)[^.]*$", as_text(run.get("dotted_order")))]
    yield Span(
        trace=as_text(run["trace_id"]),
        id=run["id"],
        parent=run["parent_run_id"],
        kind=kind,
        name=as_text(run.get("name")),
        start=seconds(stamp[0] if stamp else run.get("start_time")) or 0,
        end=seconds(run.get("end_time")),
        input=wrapped if kind == "tool" and isinstance(wrapped, dict) else inputs,
        output=_sole(run.get("outputs"), "output"),
        error=_error(run.get("error")),
        call_id=dig(run, "extra", "tool_call_id"),
        tools=dig(run, "extra", "invocation_params", "tools"),
    )


def _braintrust_spans(value: Any) -> Iterator[Span]:
    for row in _rows(value):
        about = row.get("span_attributes") or {}
        if about.get("type") == "score" or about.get("purpose") == "scorer":
            continue  # Grading is not part of the run.
        yield Span(
            trace=as_text(row["root_span_id"]),
            id=as_text(row["span_id"]),
            parent=next(iter(row.get("span_parents") or ()), None),
            kind=_KINDS.get(as_text(about.get("type")), "other"),
            name=as_text(about.get("name")),
            start=seconds(dig(row, "metrics", "start") or row.get("created")) or 0,
            end=seconds(dig(row, "metrics", "end")),
            input=row.get("input"),
            output=row.get("output"),
            error=_error(row.get("error")),
            tools=dig(row, "metadata", "tools") or dig(row, "metadata", "invocation_params", "tools"),
        )


def _agents_sdk_spans(value: Any) -> Iterator[Span]:
    for row in _rows(value):
        if row["object"] == "trace.span":
            data = row["span_data"]
            yield Span(
                trace=row["trace_id"],
                id=row["id"],
                parent=row.get("parent_id"),
                kind=_KINDS.get({"function": "tool", "response": "llm"}.get(data["type"], data["type"]), "other"),
                name=as_text(data.get("name")),
                start=seconds(row.get("started_at")) or 0,
                end=seconds(row.get("ended_at")),
                input=data.get("input"),
                output=first(data, "output", "response"),
                error=_error(row.get("error")),
            )


def _has_row(value: Any, *keys: str) -> bool:
    return any(has(row, *keys) for row in _rows(value)[:1])


def _is_agents_sdk(value: Any) -> bool:
    return any(first(row, "object") in ("trace", "trace.span") for row in _rows(value)[:1])


FORMATS = (
    Format("langfuse", _is_langfuse_trace, lambda log: read_spans(log, _langfuse_spans)),
    Format("langfuse", _is_langfuse_row, lambda log: read_spans(log, _langfuse_spans), whole_file=True),
    Format(
        "langsmith",
        lambda value: _has_row(value, "id", "run_type") or _has_row(value, "id", "dotted_order"),
        _read_langsmith,
        whole_file=True,
    ),
    Format(
        "braintrust",
        lambda value: _has_row(value, "span_id", "root_span_id"),
        lambda log: read_spans(log, _braintrust_spans),
        whole_file=True,
    ),
    Format("agents-sdk", _is_agents_sdk, lambda log: read_spans(log, _agents_sdk_spans), whole_file=True),
)

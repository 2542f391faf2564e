"""Langfuse exports: a trace with its observations, or observations as rows."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from bjc_runtime.traces.formats.otel_attributes import span_kind
from bjc_runtime.traces.formats.rows import classify, has_row, rows_of
from bjc_runtime.traces.log import Format, Unreadable
from bjc_runtime.traces.spans import Span, SpanKind, read_spans, span_format
from bjc_runtime.traces.values import as_text, dig, embedded, first, has, seconds, unquoted


def _is_trace(value: Any) -> bool:
    return any(has(row, "observations") and first(row, "trace", "id") is not None for row in rows_of(value)[:1])


def _is_row(value: Any) -> bool:
    return has_row(value, "type", "traceId", "startTime") or has_row(value, "type", "parent_observation_id")


def _kind(name: str, stored_type: str, attributes: Any) -> tuple[SpanKind, str | None]:
    """Older versions store a tool as a plain span, and Pydantic AI's wrapper of several as a tool."""
    if name.startswith("running tool"):
        return classify("span" if name == "running tools" else "tool")
    is_tool = isinstance(attributes, dict) and span_kind(attributes)[0] == "tool"
    return classify("tool" if is_tool else stored_type)


def _spans(value: Any) -> Iterator[Span]:
    for row in rows_of(value):
        for seen in row.get("observations", [row]):
            if isinstance(seen, str):
                raise Unreadable("this lists its observations by id", "fetch each trace by its id, to get them whole")
            name = as_text(seen.get("name"))
            attributes = dig(embedded(seen.get("metadata")), "attributes")
            kind, unread = _kind(name, seen["type"], attributes)
            tool = first(attributes, "gen_ai.tool.name", "tool.name", "ai.toolCall.name") if kind == "tool" else None
            yield Span(
                trace=as_text(first(seen, "traceId", "trace_id") or first(row.get("trace") or row, "id")),
                id=seen["id"],
                parent=first(seen, "parentObservationId", "parent_observation_id"),
                kind=kind,
                unread=unread,
                model=seen.get("model"),
                name=as_text(tool) or name.removeprefix("running tool: ").removeprefix("execute_tool "),
                start=seconds(first(seen, "startTime", "start_time")) or 0,
                end=seconds(first(seen, "endTime", "end_time")),
                input=unquoted(seen.get("input")),
                output=unquoted(seen.get("output")),
                error=as_text(first(seen, "statusMessage", "status_message")) if seen.get("level") == "ERROR" else None,
                call_id=first(attributes, "gen_ai.tool.call.id", "ai.toolCall.id"),
            )


FORMATS = (
    Format("langfuse", _is_trace, partial(read_spans, spans_of=_spans)),
    span_format("langfuse", _is_row, _spans),
)

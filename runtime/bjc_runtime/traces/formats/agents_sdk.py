"""The OpenAI Agents SDK's own trace spans."""

import re
from collections.abc import Iterator
from typing import Any

from bjc_runtime.traces.formats.rows import classify, error_text, rows_of
from bjc_runtime.traces.spans import Span, span_format
from bjc_runtime.traces.values import as_text, dig, first, seconds

_HOSTED_TOOLS = {
    "hosted_mcp",
    "web_search",
    "web_search_preview",
    "file_search",
    "code_interpreter",
    "image_generation",
}
"""The provider runs these inside a response, so they have no spans."""


def _span(row: dict[str, Any]) -> Span:
    data = row["span_data"]
    kind, unread = classify("tool" if data["type"] in ("function", "handoff") else data["type"])
    span = Span(
        trace=as_text(row["trace_id"]),
        id=row["id"],
        parent=row.get("parent_id"),
        kind=kind,
        name=as_text(data.get("name")),
        start=seconds(row.get("started_at")) or 0,
        end=seconds(row.get("ended_at")),
        input=data.get("input"),
        output=first(data, "output", "response"),
        error=error_text(row.get("error")),
        model=data.get("model"),
        server=dig(data, "mcp_data", "server"),
        unread=unread,
    )
    if data["type"] == "handoff":  # As the SDK names the tool that the model calls for it.
        span.name = "transfer_to_" + re.sub(r"[^a-z0-9]", "_", as_text(data.get("to_agent")).lower())
        span.input, span.output = {}, {"assistant": data.get("to_agent")}
    if kind == "agent":
        span.hosted_tools = sorted(_HOSTED_TOOLS.intersection(data.get("tools") or ()))
    return span


def _spans(value: Any) -> Iterator[Span]:
    return (_span(row) for row in rows_of(value) if row["object"] != "trace")


def _recognises(value: Any) -> bool:
    return any(first(row, "object") in ("trace", "trace.span") for row in rows_of(value)[:1])


FORMATS = (span_format("agents-sdk", _recognises, _spans),)

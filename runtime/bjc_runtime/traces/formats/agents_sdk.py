"""The OpenAI Agents SDK's own trace spans."""

from collections.abc import Iterator
from typing import Any

from bjc_runtime.traces.formats.rows import KINDS, error_text, rows_of
from bjc_runtime.traces.spans import Span, span_format
from bjc_runtime.traces.values import as_text, first, seconds


def _spans(value: Any) -> Iterator[Span]:
    for row in rows_of(value):
        if row["object"] == "trace.span":
            data = row["span_data"]
            yield Span(
                trace=as_text(row["trace_id"]),
                id=row["id"],
                parent=row.get("parent_id"),
                kind=KINDS.get({"function": "tool", "response": "llm"}.get(data["type"], data["type"]), "other"),
                name=as_text(data.get("name")),
                start=seconds(row.get("started_at")) or 0,
                end=seconds(row.get("ended_at")),
                input=data.get("input"),
                output=first(data, "output", "response"),
                error=error_text(row.get("error")),
            )


def _recognises(value: Any) -> bool:
    return any(first(row, "object") in ("trace", "trace.span") for row in rows_of(value)[:1])


FORMATS = (span_format("agents-sdk", _recognises, _spans),)

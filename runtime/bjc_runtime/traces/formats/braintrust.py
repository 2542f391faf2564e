"""Braintrust rows. A scorer's spans are never read."""

from collections.abc import Iterator
from typing import Any

from bjc_runtime.traces.formats.rows import classify, error_text, has_row, rows_of
from bjc_runtime.traces.spans import Span, span_format
from bjc_runtime.traces.values import as_text, dig, seconds


def _spans(value: Any) -> Iterator[Span]:
    for row in rows_of(value):
        about = row.get("span_attributes") or {}
        if about.get("type") == "score" or about.get("purpose") == "scorer":
            continue  # Grading is not part of the run.
        kind, unread = classify(about.get("type"))
        yield Span(
            trace=as_text(row["root_span_id"]),
            id=as_text(row["span_id"]),
            parent=next(iter(row.get("span_parents") or ()), None),
            kind=kind,
            unread=unread,
            model=dig(row, "metadata", "model"),
            name=as_text(about.get("name")),
            start=seconds(dig(row, "metrics", "start") or row.get("created")) or 0,
            end=seconds(dig(row, "metrics", "end")),
            input=row.get("input"),
            output=row.get("output"),
            error=error_text(row.get("error")),
            tools=dig(row, "metadata", "tools") or dig(row, "metadata", "invocation_params", "tools"),
        )


def _recognises(value: Any) -> bool:
    return has_row(value, "span_id", "root_span_id")


FORMATS = (span_format("braintrust", _recognises, _spans),)

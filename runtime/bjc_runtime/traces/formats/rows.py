"""What the exports of tracing services share: a span to a row, alone, in a list or in an API's page."""

from typing import Any

from bjc_runtime.traces.spans import SpanKind
from bjc_runtime.traces.values import as_text, first, has

KINDS: dict[str, SpanKind] = {"generation": "model", "llm": "model", "tool": "tool", "agent": "agent"}


def rows_of(value: Any) -> list[Any]:
    """A row, or the rows of an API's page."""
    rows = value if isinstance(value, list) else first(value, "data", "runs", "events", "spans")
    return rows if isinstance(rows, list) and not has(value, "id") else [value]


def has_row(value: Any, *keys: str) -> bool:
    return any(has(row, *keys) for row in rows_of(value)[:1])


def error_text(value: Any) -> str | None:
    return as_text(first(value, "message") or value) if value else None

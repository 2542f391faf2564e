"""What the exports of tracing services share: a span to a row, alone, in a list or in an API's page."""

from typing import Any

from bjc_runtime.traces.parts import unknown_type
from bjc_runtime.traces.spans import SpanKind
from bjc_runtime.traces.values import as_text, first, has

_KINDS: dict[str, SpanKind] = {
    **dict.fromkeys(("llm", "generation", "response", "chat", "chat_model", "call_llm", "completion"), "model"),
    **dict.fromkeys(("generate_content", "text_completion"), "model"),
    **dict.fromkeys(("tool", "execute_tool"), "tool"),
    **dict.fromkeys(("agent", "invoke_agent"), "agent"),
}
_HARMLESS_KINDS = {
    *("", "unknown", "span", "event", "chain", "task", "turn", "workflow", "invoke_workflow", "create_agent", "custom"),
    *("function", "prompt", "parser", "memory", "embedding", "embeddings", "retriever", "retrieval", "reranker"),
    *("rerank", "guardrail", "evaluator", "eval", "review", "automation", "facet", "preprocessor", "classifier"),
    *("mcp_tools", "speech", "speech_group", "transcription", "plan", "agent_step", "execute_event_loop_cycle"),
}
"""Spans that only hold others, or that are no step of the agent's."""


def classify(stored: Any) -> tuple[SpanKind, str | None]:
    """A `Span`'s `kind` and `unread`, from the type that any service stores it under."""
    name = as_text(stored).lower()
    if name in _KINDS:
        return _KINDS[name], None
    return "other", None if name in _HARMLESS_KINDS else unknown_type("a span", name).reason


def rows_of(value: Any) -> list[Any]:
    """A row, or the rows of an API's page."""
    rows = value if isinstance(value, list) else first(value, "data", "runs", "events", "spans")
    return rows if isinstance(rows, list) and not has(value, "id") else [value]


def has_row(value: Any, *keys: str) -> bool:
    return any(has(row, *keys) for row in rows_of(value)[:1])


def error_text(value: Any) -> str | None:
    return as_text(first(value, "message") or value) if value else None

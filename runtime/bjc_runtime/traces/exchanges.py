"""Finds the messages in a model call's request and in its response, whichever API wrapped them."""

import re
from typing import Any

from bjc_runtime.traces.dialects import is_message
from bjc_runtime.traces.values import dig, embedded, first, has

_CONVERSATION_KEYS = ("messages", "input", "contents", "items", "history", "conversation")
_CUT_OFF = ("tool_use", "tool_calls", "pause_turn", "max_tokens", "length", "incomplete", "failed", "in_progress")
_TRUNCATED = re.compile(r"""\s*[\[{].{0,500}?["'](?:role|parts|messages|contents|choices)["']\s*:""", re.DOTALL)
"""Messages as JSON that does not parse, as when a tracer cuts long attributes. It is not what anybody said."""


def request_messages(request: Any) -> list[Any]:
    request = embedded(request)
    if isinstance(request, list) and len(request) > 1:
        return request
    if is_message(request):
        return [request]
    if isinstance(request, dict):
        return request_messages(first(request, *_CONVERSATION_KEYS, "prompt"))
    if isinstance(request, str):
        return _as_message("user", request)
    if isinstance(request, list) and len(request) == 1 and isinstance(request[0], list) and request[0]:
        return request if isinstance(request[0][0], str) else request[0]  # LangChain sends a batch of one.
    return request if isinstance(request, list) else []


def response_messages(response: Any) -> list[Any]:
    """Of several choices, only the first became part of the conversation."""
    parsed = embedded(response)
    if is_message(parsed):
        return [parsed]
    if isinstance(parsed, list):
        return _listed_messages(parsed) if parsed else []
    if first(parsed, "tool_calls", "toolCalls"):
        return [{"content": parsed.get("text"), **parsed, "role": "assistant"}]
    inner = first(parsed, "choices", "candidates", "generations", "message", "output", "messages", "content", "text")
    if inner is not None:
        return response_messages(inner)
    return _as_message("assistant", response) if isinstance(response, str) else []


def _listed_messages(items: list[Any]) -> list[Any]:
    """A list may hold messages, the blocks or the calls of one message, or choices."""
    if has(items[0], "role") and is_message(items[0]):
        return items
    has_a_text_block = any(dig(item, "type") == "text" for item in items)
    if has_a_text_block and not any(has(item, "role") for item in items):
        return [{"role": "assistant", "content": items}]
    is_item = has(items[0], "type") and first(items[0], "message", "text", "content") is None  # Even an unknown one.
    if is_item or any(map(is_message, items)):
        return items
    if all(has(item, "toolName", "toolCallId") for item in items):
        return [{"role": "assistant", "tool_calls": items}]
    return response_messages(items[0])


def _as_message(role: str, text: str) -> list[Any]:
    return [] if _TRUNCATED.match(text) else [{"role": role, "content": text}]


def was_cut_off(response: Any) -> bool:
    """Whether the response says that more was due."""
    choices = dig(response, "choices")
    return first(choices[0] if choices else response, "stop_reason", "finish_reason", "status") in _CUT_OFF


def holds_conversation(value: Any) -> bool:
    messages = value if isinstance(value, list) else embedded(first(value, *_CONVERSATION_KEYS))
    return isinstance(messages, list) and any(map(is_message, messages))

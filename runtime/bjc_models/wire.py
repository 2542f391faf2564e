"""The three wire formats: OpenAI chat, OpenAI embeddings, and Anthropic messages.

A reader raises LookupError, TypeError, AttributeError or ValueError on a body of another shape.
"""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

import msgspec

from bjc_models.replies import Json, ModelError, Request

_REPLY_TOOL = "reply"


class Wire(NamedTuple):
    path: str
    write: Callable[[Request], Json]
    read: Callable[[Request, Json], Json]
    """Gives the fields of a Reply."""


def _given(**fields: Any) -> Json:
    return {name: value for name, value in fields.items() if value is not None and value != []}


def _text(content: str | list[Json] | None) -> str:
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part["type"] == "text")
    return content or ""


def _arguments(given: Any) -> Any:
    try:
        return msgspec.json.decode(given or "{}") if isinstance(given, str) else given
    except msgspec.DecodeError:
        return given


def is_reasoning_model(name: str) -> bool:
    """OpenAI's refuse `temperature`, and have their own name for `max_tokens`."""
    return bool(re.match(r"gpt-[5-9]|o\d", name))


def _write_chat(request: Request) -> Json:
    json_schema = {"name": _REPLY_TOOL, "strict": True, "schema": request.schema}
    return _given(
        model=request.model,
        messages=list(request.messages),
        response_format=request.schema and {"type": "json_schema", "json_schema": json_schema},
        tools=[{"type": "function", "function": tool} for tool in request.tools],
        temperature=request.temperature,
        **{"max_completion_tokens" if is_reasoning_model(request.model) else "max_tokens": request.max_tokens},
    )


def _read_chat(request: Request, body: Json) -> Json:
    choice = body["choices"][0]
    message = choice["message"]
    if choice.get("finish_reason") in ("content_filter", "error"):
        raise ModelError(f"the provider ended the reply with `{choice['finish_reason']}`")
    calls = [(call.get("id") or "", call["function"]) for call in message.get("tool_calls") or ()]
    if message.get("content") is None and not (calls or message.get("refusal") or choice["finish_reason"] == "length"):
        raise ValueError("no content")
    return {
        "text": _text(message.get("content") or message.get("refusal")),
        "tool_calls": [
            {"id": call_id, "name": call["name"], "arguments": _arguments(call.get("arguments"))}
            for call_id, call in calls
        ],
        "cut": choice.get("finish_reason") == "length",
    }


def _write_embeddings(request: Request) -> Json:
    return {"model": request.model, "input": list(request.texts), "encoding_format": "float"}


def _read_embeddings(request: Request, body: Json) -> Json:
    vectors = {item.get("index", place): item["embedding"] for place, item in enumerate(body["data"])}
    return {"embeddings": [vectors[place] for place in range(len(request.texts))]}


def _write_messages(request: Request) -> Json:
    tools = [{"name": _REPLY_TOOL, "parameters": request.schema}] if request.schema else request.tools
    system = [message for message in request.messages if message["role"] in ("system", "developer")]
    return _given(
        model=request.model,
        system="\n\n".join(_text(message["content"]) for message in system) or None,
        messages=[message for message in request.messages if message not in system],
        tools=[
            _given(
                name=tool["name"],
                description=tool.get("description"),
                input_schema=tool.get("parameters") or {"type": "object"},
            )
            for tool in tools
        ],
        tool_choice=request.schema and {"type": "tool", "name": _REPLY_TOOL},
        temperature=request.temperature,
        max_tokens=request.max_tokens or (4096 if request.schema else 1024),
    )


def _read_messages(request: Request, body: Json) -> Json:
    uses = [block for block in body["content"] if block["type"] == "tool_use"]
    cut = body.get("stop_reason") in ("max_tokens", "model_context_window_exceeded")
    if request.schema and uses:
        return {"text": msgspec.json.encode(uses[0]["input"]).decode(), "cut": cut}
    calls = [{"id": use.get("id") or "", "name": use["name"], "arguments": use["input"]} for use in uses]
    return {"text": _text(body["content"]), "tool_calls": calls, "cut": cut}


def wire_for(provider: str, request: Request) -> Wire:
    if provider == "anthropic":
        if request.texts:
            raise ModelError("the anthropic provider has no embeddings; use another provider for them")
        return Wire("/v1/messages", _write_messages, _read_messages)
    if request.texts:
        return Wire("/embeddings", _write_embeddings, _read_embeddings)
    return Wire("/chat/completions", _write_chat, _read_chat)


def read_usage(body: Json) -> tuple[int, int, int]:
    """Tokens in, tokens out, and how many of those in came from the provider's cache. Zeros where it does not say."""
    usage = body.get("usage") or {}

    def count(*names: str) -> int:
        return sum(int(usage.get(name) or 0) for name in names)

    cached = int((usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0)
    cached_apart = count("cache_read_input_tokens")
    tokens_in = count("prompt_tokens") or count("input_tokens", "cache_creation_input_tokens") + cached_apart
    return tokens_in, count("completion_tokens") or count("output_tokens"), cached or cached_apart

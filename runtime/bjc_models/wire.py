"""The wire formats: OpenAI's chat, responses and embeddings, and Anthropic messages.

A reader raises LookupError, TypeError, AttributeError or ValueError on a body of another shape.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from enum import Enum
from functools import partial
from typing import Any, NamedTuple

import msgspec

from bjc_models.replies import Json, Message, ModelError, ModelRequest

_MARKS_CACHE = r"gpt-(5\.[6-9]|[6-9])"
"""OpenAI's models that cache a shared start only where a request marks its end."""


class Quirk(Enum):
    """A change that a model needs in its requests. Its name does not tell, so each value matches a refusal."""

    NO_SCHEMA = r"response_format|schema|output_config"
    COMPLETION_TOKENS = r"max_completion_tokens"
    TOOLS_NEED_RESPONSES = r"(?is)/responses|tools.*reasoning"


def quirk_in(refusal: str, request: ModelRequest, known: frozenset[Quirk]) -> Quirk | None:
    """A quirk not yet known that would explain why this request was refused."""
    concerns = {
        Quirk.NO_SCHEMA: request.schema,
        Quirk.COMPLETION_TOKENS: request.max_tokens,
        Quirk.TOOLS_NEED_RESPONSES: request.tools,
    }
    for quirk, was_sent in concerns.items():
        if was_sent and quirk not in known and re.search(quirk.value, refusal):
            return quirk
    return None


class Exchange(NamedTuple):
    path: str
    body: Json
    read: Callable[[Json], Json]
    """From the response's body to the fields of a ModelReply."""


def exchange_for(provider: str, request: ModelRequest, quirks: frozenset[Quirk], *, at_openai: bool) -> Exchange:
    if provider == "anthropic":
        if request.texts:
            raise ModelError("the anthropic provider has no embeddings; use another provider for them")
        return Exchange("/v1/messages", _write_messages(request), _read_messages)
    if request.texts:
        body = {"model": request.model, "input": list(request.texts), "encoding_format": "float"}
        return Exchange("/embeddings", body, partial(_read_embeddings, len(request.texts)))
    if request.tools and Quirk.TOOLS_NEED_RESPONSES in quirks:
        return Exchange("/responses", _write_responses(request), _read_responses)
    return Exchange("/chat/completions", _write_chat(request, quirks, at_openai), _read_chat)


def _given(**fields: Any) -> Json:
    return {name: value for name, value in fields.items() if value is not None and value != []}


def _text(content: str | list[Json] | None) -> str:
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part["type"] == "text")
    return content or ""


def _tool_call(name: str, arguments: Any, call_id: str | None) -> Json:
    if isinstance(arguments, str):
        with suppress(msgspec.DecodeError):
            arguments = msgspec.json.decode(arguments or "{}")
    return {"name": name, "arguments": arguments, "id": call_id or ""}


def _reply(content: str | list[Json] | None, calls: list[Json], *, cut: bool) -> Json:
    """No content at all is not the empty text, which would pass a test for what must not be said."""
    if content in (None, []) and not (calls or cut):
        raise ValueError("no content")
    return {"text": _text(content), "tool_calls": calls, "cut": cut}


def _write_chat(request: ModelRequest, quirks: frozenset[Quirk], at_openai: bool) -> Json:
    messages = list(request.messages)
    if at_openai and request.schema and re.match(_MARKS_CACHE, request.model) and messages[0]["role"] == "system":
        part = {"type": "text", "text": messages[0]["content"], "prompt_cache_breakpoint": {"mode": "explicit"}}
        messages[0] = {"role": "system", "content": [part]}
    # Some compatible servers know only the older name for the limit.
    limit_name = "max_completion_tokens" if at_openai or Quirk.COMPLETION_TOKENS in quirks else "max_tokens"
    json_schema = {"name": "reply", "strict": True, "schema": request.schema}
    return _given(
        model=request.model,
        messages=messages,
        response_format=request.schema and {"type": "json_schema", "json_schema": json_schema},
        tools=[{"type": "function", "function": tool} for tool in request.tools],
        temperature=request.temperature,
        **{limit_name: request.max_tokens},
    )


def _read_chat(body: Json) -> Json:
    choice = body["choices"][0]
    message, ending = choice["message"], choice.get("finish_reason")
    if ending in ("content_filter", "error"):
        raise ModelError(f"the provider ended the reply with `{ending}`")
    calls = []
    for call in message.get("tool_calls") or ():
        calls.append(_tool_call(call["function"]["name"], call["function"].get("arguments"), call.get("id")))
    content = message.get("content")
    if not content and message.get("refusal"):
        content = message["refusal"]
    return _reply(content, calls, cut=ending == "length")


def _write_responses(request: ModelRequest) -> Json:
    return _given(
        model=request.model,
        input=[item for message in request.messages for item in _response_items(message)],
        # Unlike chat, this API takes a tool for strict, and stores the exchange, unless it is told not to.
        tools=[{"type": "function", "parameters": None, "strict": False, **tool} for tool in request.tools],
        store=False,
        temperature=request.temperature,
        max_output_tokens=request.max_tokens,
    )


def _response_items(message: Message) -> list[Json]:
    content = message.get("content")
    if isinstance(content, list) and any(part["type"] != "text" for part in content):
        raise ModelError("this model takes tools only through the Responses API, to which bjc sends only text")
    if message["role"] == "tool":
        return [{"type": "function_call_output", "call_id": message.get("tool_call_id"), "output": _text(content)}]
    items: list[Json] = [{"role": message["role"], "content": _text(content)}] if content else []
    for call in message.get("tool_calls") or ():
        items.append({"type": "function_call", "call_id": call.get("id"), **call["function"]})
    return items


def _read_responses(body: Json) -> Json:
    if (body.get("incomplete_details") or {}).get("reason") == "content_filter":
        raise ModelError("the provider ended the reply with `content_filter`")
    texts, calls = [], []
    for item in body["output"]:
        if item["type"] == "message":
            texts += [part.get("text") or part.get("refusal") or "" for part in item["content"]]
        elif item["type"] == "function_call":
            calls.append(_tool_call(item["name"], item["arguments"], item["call_id"]))
    return _reply("".join(texts) if texts else None, calls, cut=body.get("status") == "incomplete")


def _read_embeddings(count: int, body: Json) -> Json:
    vectors = {item.get("index", place): item["embedding"] for place, item in enumerate(body["data"])}
    return {"embeddings": [vectors[place] for place in range(count)]}


def _write_messages(request: ModelRequest) -> Json:
    instructions = [message for message in request.messages if message["role"] in ("system", "developer")]
    text = "\n\n".join(_text(message["content"]) for message in instructions)
    system: str | list[Json] = text
    if text and request.schema:  # bjc's own requests share their instructions, which are cached only if marked.
        system = [{"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}]
    return _given(
        model=request.model,
        system=system or None,
        messages=[message for message in request.messages if message not in instructions],
        tools=[_anthropic_tool(tool) for tool in request.tools],
        output_config=request.schema and {"format": {"type": "json_schema", "schema": request.schema}},
        temperature=request.temperature,
        max_tokens=request.max_tokens or 16_000,  # It is required, and thinking counts towards it.
    )


def _anthropic_tool(tool: Json) -> Json:
    schema = tool.get("parameters") or {"type": "object"}
    return _given(name=tool["name"], description=tool.get("description"), input_schema=schema)


def _read_messages(body: Json) -> Json:
    texts = [block for block in body["content"] if block["type"] == "text"]
    uses = [block for block in body["content"] if block["type"] == "tool_use"]
    calls = [_tool_call(use["name"], use["input"], use.get("id")) for use in uses]
    return _reply(texts, calls, cut=body.get("stop_reason") in ("max_tokens", "model_context_window_exceeded"))


class Tokens(NamedTuple):
    input: int
    output: int
    cache_read: int
    """With `cache_write`, a part of the input that has a price of its own."""
    cache_write: int


def read_usage(body: Json) -> Tokens:
    """Zeros where the server does not say."""
    usage = body.get("usage") or {}
    figures = usage | (usage.get("prompt_tokens_details") or usage.get("input_tokens_details") or {})

    def count(*names: str) -> int:
        return sum(int(figures.get(name) or 0) for name in names)

    # Anthropic counts cached tokens apart from the input, and the others as a part of it.
    tokens_in = count("prompt_tokens") or count(
        "input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"
    )
    # Gemini counts thinking, which is billed as output, only in the total.
    tokens_out = max(count("completion_tokens") or count("output_tokens"), count("total_tokens") - tokens_in)
    read = count("cached_tokens") or count("cache_read_input_tokens")
    written = count("cache_write_tokens") or count("cache_creation_input_tokens")
    return Tokens(tokens_in, tokens_out, read, written)

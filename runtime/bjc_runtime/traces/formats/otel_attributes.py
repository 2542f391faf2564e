"""What an OpenTelemetry span's attributes say, in the vocabularies of GenAI, OpenInference, Vercel and MLflow."""

import re
from functools import lru_cache
from typing import Any

from bjc_runtime.traces.formats.rows import classify
from bjc_runtime.traces.spans import Span, SpanKind
from bjc_runtime.traces.values import as_text, dig, embedded, first, first_text, has, unquoted

Attributes = dict[str, Any]

_ADK = "gcp.vertex.agent."
_ARGUMENTS = (
    *("gen_ai.tool.call.arguments", "gen_ai.tool.args", f"{_ADK}tool_call_args", "tool_arguments"),
    *("ai.toolCall.args", "ai.toolCall.input"),
)
_RESULT = (
    *("gen_ai.tool.call.result", f"{_ADK}tool_response", "tool_response", "gen_ai.output"),
    *("ai.toolCall.result", "ai.toolCall.output"),
)
_LISTS = ("llm.input_messages.", "llm.output_messages.", "llm.tools.", "gen_ai.prompt.", "gen_ai.completion.")
_SIGNS_OF_A_MODEL = (
    *("gen_ai.input.messages", "gen_ai.output.messages", "gen_ai.prompt.0.role", f"{_ADK}llm_request"),
    "gen_ai.response.finish_reasons",
)
_INPUT = ("input.value", "traceloop.entity.input", "gen_ai.prompt", "mlflow.spanInputs")
_OUTPUT = ("output.value", "traceloop.entity.output", "gen_ai.completion", "mlflow.spanOutputs")
_KIND = (
    "openinference.span.kind",
    "gen_ai.operation.name",
    "traceloop.span.kind",
    "llm.request.type",
    "mlflow.spanType",
)
_VERCEL_KINDS = {
    "toolCall": "tool",
    "doGenerate": "llm",
    "doStream": "llm",
    "generateText": "agent",
    "streamText": "agent",
}
_TOOL_KEY = re.compile(r"tool[._]?(?:call[._]?)?(?:name|arg|input)", re.IGNORECASE)
_ATTRIBUTE_LIMIT = 128
"""OpenTelemetry's default. An SDK's dump does not say how many attributes were dropped."""


def describe(span: Span, attributes: Attributes, events: list[tuple[str, Attributes]], dropped: bool) -> None:
    """Fills in a span's kind and content."""
    if isinstance(listed := embedded(attributes.get("events")), list):  # Where early Pydantic AI keeps them.
        events = [(as_text(event.get("event.name")), event) for event in listed if isinstance(event, dict)]
    for name, details in events:
        if name == "gen_ai.client.inference.operation.details":
            attributes = details | attributes
        elif name == "exception" and span.error is not None and "exception.type" in details:
            span.error = span.error or as_text(details.get("exception.message"))
            span.exception = as_text(details["exception.type"])
    span.kind, span.unread = span_kind(attributes)
    span.session = as_text(unquoted(first(attributes, "gen_ai.conversation.id", "session.id"))) or None
    asked, answered = _event_messages(events)
    if span.kind == "tool":
        _describe_tool(span, attributes, asked, answered)
    else:
        _describe_exchange(span, attributes, asked, answered)
    if _has_lost_content(attributes, dropped):
        span.unread = "a span lost attributes to its tracer's limit: raise OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT"


def _has_lost_content(attributes: Attributes, dropped: bool) -> bool:
    """The oldest attributes go first, so even the one that gives a span's kind may be lost."""
    is_full = dropped or len(attributes) == _ATTRIBUTE_LIMIT
    return is_full and any(
        key.startswith(("llm.", "gen_ai.", "tool.", "ai.", "input.", "openinference.")) for key in attributes
    )


def _describe_tool(span: Span, attributes: Attributes, asked: list[Attributes], answered: list[Attributes]) -> None:
    named = first(attributes, "gen_ai.tool.name", "tool.name", "traceloop.entity.name", "ai.toolCall.name")
    span.name = as_text(named) or span.name.removeprefix("execute_tool ")
    span.call_id = first_text(attributes, "gen_ai.tool.call.id", "tool_call.id", "tool.id", "ai.toolCall.id")
    span.server = first(attributes, "mcp.server.name")
    span.input = _arguments(first(attributes, *_ARGUMENTS, *_INPUT) or dig(asked[0] if asked else None, "content"))
    span.output = first(attributes, *_RESULT, *_OUTPUT)
    if span.output is None and answered:
        span.output = answered[0].get("content")
    if span.name == "(merged tools)":
        span.kind = "other"  # Google ADK's summary of parallel calls, which each have their own span.


def _describe_exchange(span: Span, attributes: Attributes, asked: list[Attributes], answered: list[Attributes]) -> None:
    span.name = as_text(attributes.get("gen_ai.agent.name")) or span.name.removesuffix(".run")
    span.model = first(attributes, "gen_ai.request.model", "llm.model_name", "ai.model.id")
    lists = _spelled_out(attributes)
    span.input = (
        _messages(lists.get("llm.input_messages") or lists.get("gen_ai.prompt"))
        or first(attributes, "gen_ai.input.messages", f"{_ADK}llm_request", "ai.prompt.messages", "ai.prompt", *_INPUT)
        or asked
    )
    span.output = (
        _messages(lists.get("llm.output_messages"))
        or _messages(lists.get("gen_ai.completion"))[:1]
        or unquoted(first(attributes, "gen_ai.output.messages", f"{_ADK}llm_response", *_OUTPUT))
        or _other_reply(attributes)
        or answered[:1]
        or None
    )
    offered = [dig(tool, "tool", "json_schema") for tool in _in_order(lists.get("llm.tools"))]
    span.tools = first(attributes, "gen_ai.tool.definitions", "ai.prompt.tools", "mlflow.chat.tools") or offered


def span_kind(attributes: Attributes) -> tuple[SpanKind, str | None]:
    """Its kind, and why it is unread if that is not known."""
    stored = [classify(unquoted(attributes[key])) for key in _KIND if key in attributes]
    if "ai.operationId" in attributes:
        stored.append(classify(_VERCEL_KINDS.get(as_text(attributes["ai.operationId"]).rpartition(".")[2])))
    for kind, _ in stored:
        if kind != "other":
            return kind, None
    if "openinference.span.kind" not in attributes:
        if "gen_ai.tool.name" in attributes:
            return "tool", None
        if first(attributes, *_SIGNS_OF_A_MODEL) is not None:
            return "model", None
    if stored:
        return stored[0]
    key = next(filter(_TOOL_KEY.search, attributes), None)
    return "other", key and f"a span of no known kind has the attribute `{key[:40]}`"


def _arguments(value: Any) -> Any:
    """smolagents records the Python call."""
    call = embedded(value)
    if not has(call, "args", "kwargs"):
        return call
    if len(call["args"]) == 1 and isinstance(call["args"][0], dict):
        return call["args"][0] | call["kwargs"]
    return ({"args": call["args"]} if call["args"] else {}) | call["kwargs"]


def _other_reply(attributes: Attributes) -> Any:
    """As Vercel's AI SDK and any-agent record it."""
    text, calls = first(attributes, "ai.response.text", "ai.response.object"), attributes.get("ai.response.toolCalls")
    if text is not None or calls is not None:
        return {"role": "assistant", "content": text, "tool_calls": calls}
    output = attributes.get("gen_ai.output")
    calls = embedded(output)
    if not (isinstance(calls, list) and calls and has(calls[0], "tool.name")):
        return output
    listed = [{"name": call["tool.name"], "arguments": call.get("tool.args")} for call in calls]
    return {"role": "assistant", "tool_calls": listed}


def _spelled_out(attributes: Attributes) -> dict[str, Any]:
    """What keys such as `llm.tools.0.a.b` spell out, by the first two words of their name."""
    trees: dict[str, Any] = {}
    for key, value in attributes.items():
        if key.startswith(_LISTS):
            path, last = _path(key)
            holder = trees
            for segment in path:
                inner = holder.get(segment)
                if not isinstance(inner, dict):
                    inner = holder[segment] = {}
                holder = inner
            holder.setdefault(last, value)
    return trees


@lru_cache(maxsize=4096)
def _path(key: str) -> tuple[list[str], str]:
    first_word, second_word, *path, last = key.split(".")
    return [f"{first_word}.{second_word}", *path], last


def _in_order(items: Any) -> list[Any]:
    if not isinstance(items, dict):
        return embedded(items) or []
    return [items[index] for index in sorted(filter(str.isdecimal, items), key=int)]


def _messages(tree: Any) -> list[Attributes]:
    messages = []
    for item in _in_order(tree):
        message = first(item, "message") or item
        if message.keys() <= {"role", "content", "tool_call_id"}:
            messages.append({"role": "assistant", **message, "content": _blocks(message.get("content"))})
            continue
        blocks = [first(block, "message_content") or block for block in _in_order(message.get("contents"))]
        calls = [first(call, "tool_call") or call for call in _in_order(message.get("tool_calls"))]
        if name := message.get("function_call_name"):
            calls.append({"name": name, "arguments": message.get("function_call_arguments_json")})
        content = blocks or _blocks(message.get("content"))
        messages.append({"role": "assistant", **message, "content": content, "tool_calls": calls})
    return messages


def _blocks(content: Any) -> Any:
    """An attribute cannot nest, so typed blocks arrive as JSON text."""
    if not (isinstance(content, str) and content.startswith("[")):
        return content
    blocks = embedded(content)
    if not isinstance(blocks, list) or not blocks:
        return content
    are_blocks = all(first(block, "type", "text", "toolUse", "toolResult") for block in blocks)
    return blocks if are_blocks else content


def _event_messages(events: list[tuple[str, Attributes]]) -> tuple[list[Attributes], list[Attributes]]:
    """The older convention sends each message as a span event."""
    asked, answered = [], []
    for name, details in events:
        if name == "gen_ai.choice":
            reply = embedded(details.get("message"))
            answered.append({"role": "assistant", **(reply if isinstance(reply, dict) else {"content": reply})})
        elif name.startswith("gen_ai.") and name.endswith(".message"):
            asked.append({"role": name.split(".")[1], **details, "content": _blocks(details.get("content"))})
    return asked, answered

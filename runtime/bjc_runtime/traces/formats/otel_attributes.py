"""What an OpenTelemetry span's attributes say, in the GenAI and the OpenInference vocabularies."""

from typing import Any

from bjc_runtime.traces.spans import Span, SpanKind
from bjc_runtime.traces.values import as_text, dig, embedded, first, has

Attributes = dict[str, Any]

_KINDS: dict[str, SpanKind] = {
    **dict.fromkeys(("llm", "chat", "generate_content", "text_completion", "call_llm"), "model"),
    **dict.fromkeys(("tool", "execute_tool"), "tool"),
    **dict.fromkeys(("agent", "invoke_agent"), "agent"),
}
_ADK = "gcp.vertex.agent."
_ARGUMENTS = ("gen_ai.tool.call.arguments", "gen_ai.tool.args", f"{_ADK}tool_call_args", "tool_arguments")
_RESULT = ("gen_ai.tool.call.result", f"{_ADK}tool_response", "tool_response", "gen_ai.output")
_SIGNS_OF_A_MODEL = (
    *("gen_ai.input.messages", "gen_ai.output.messages", "gen_ai.prompt.0.role", f"{_ADK}llm_request"),
    "gen_ai.response.finish_reasons",
)
_INPUT = ("input.value", "traceloop.entity.input", "gen_ai.prompt")
_OUTPUT = ("output.value", "traceloop.entity.output", "gen_ai.completion")


def describe(span: Span, attributes: Attributes, events: list[tuple[str, Attributes]]) -> None:
    """Fills in a span's kind and content."""
    if isinstance(listed := embedded(attributes.get("events")), list):  # Where early Pydantic AI keeps them.
        events = [(as_text(event.get("event.name")), event) for event in listed if isinstance(event, dict)]
    for name, details in events:
        if name == "gen_ai.client.inference.operation.details":
            attributes = details | attributes
    span.kind = span_kind(attributes)
    span.session = as_text(first(attributes, "gen_ai.conversation.id", "session.id")) or None
    asked, answered = _event_messages(events)
    if span.kind == "tool":
        named = first(attributes, "gen_ai.tool.name", "tool.name", "traceloop.entity.name")
        span.name = as_text(named) or span.name.removeprefix("execute_tool ")
        span.call_id = as_text(first(attributes, "gen_ai.tool.call.id", "tool_call.id", "tool.id")) or None
        span.input = _arguments(first(attributes, *_ARGUMENTS, *_INPUT) or dig(asked[0] if asked else None, "content"))
        span.output = first(attributes, *_RESULT, *_OUTPUT)
        if span.output is None and answered:
            span.output = answered[0].get("content")
        if span.name == "(merged tools)":
            span.kind = "other"  # Google ADK's summary of parallel calls, which each have their own span.
        return
    span.name = as_text(attributes.get("gen_ai.agent.name")) or span.name.removesuffix(".run")
    span.input = (
        _listed(attributes, "llm.input_messages.")
        or _listed(attributes, "gen_ai.prompt.")
        or first(attributes, "gen_ai.input.messages", f"{_ADK}llm_request", *_INPUT)
        or asked
    )
    span.output = (
        _listed(attributes, "llm.output_messages.")
        or _listed(attributes, "gen_ai.completion.")[:1]
        or first(attributes, "gen_ai.output.messages", f"{_ADK}llm_response", *_OUTPUT)
        or _any_agent_reply(attributes.get("gen_ai.output"))
        or answered[:1]
        or None
    )
    offered = [dig(tool, "tool", "json_schema") for tool in _indexed(attributes, "llm.tools.")]
    span.tools = attributes.get("gen_ai.tool.definitions") or offered


def span_kind(attributes: Attributes) -> SpanKind:
    for key in ("openinference.span.kind", "gen_ai.operation.name", "traceloop.span.kind", "llm.request.type"):
        if kind := _KINDS.get(as_text(attributes.get(key)).lower()):
            return kind
    if "openinference.span.kind" in attributes:
        return "other"
    if "gen_ai.tool.name" in attributes:
        return "tool"
    return "other" if first(attributes, *_SIGNS_OF_A_MODEL) is None else "model"


def _arguments(value: Any) -> Any:
    """smolagents records the Python call."""
    call = embedded(value)
    if not has(call, "args", "kwargs"):
        return call
    if len(call["args"]) == 1 and isinstance(call["args"][0], dict):
        return call["args"][0] | call["kwargs"]
    return ({"args": call["args"]} if call["args"] else {}) | call["kwargs"]


def _any_agent_reply(output: Any) -> Any:
    calls = embedded(output)
    if not (isinstance(calls, list) and calls and has(calls[0], "tool.name")):
        return output
    listed = [{"name": call["tool.name"], "arguments": call.get("tool.args")} for call in calls]
    return {"role": "assistant", "tool_calls": listed}


def _indexed(attributes: Attributes, prefix: str) -> list[Any]:
    """The list that keys such as `PREFIX.0.a.1.b` spell out."""
    tree: dict[str, Any] = {}
    for key, value in attributes.items():
        if key.startswith(prefix):
            *path, last = key.removeprefix(prefix).split(".")
            holder = tree
            for segment in path:
                if not isinstance(holder.get(segment), dict):
                    holder[segment] = {}
                holder = holder[segment]
            holder.setdefault(last, value)
    return _in_order(tree)


def _in_order(items: Any) -> list[Any]:
    if not isinstance(items, dict):
        return embedded(items) or []
    return [items[index] for index in sorted(filter(str.isdecimal, items), key=int)]


def _listed(attributes: Attributes, prefix: str) -> list[Attributes]:
    messages = []
    for item in _indexed(attributes, prefix):
        message = first(item, "message") or item
        blocks = [first(block, "message_content") or block for block in _in_order(message.get("contents"))]
        calls = [first(call, "tool_call") or call for call in _in_order(message.get("tool_calls"))]
        if name := message.get("function_call_name"):
            calls.append({"name": name, "arguments": message.get("function_call_arguments_json")})
        content = blocks or _blocks(message.get("content"))
        messages.append({"role": "assistant", **message, "content": content, "tool_calls": calls})
    return messages


def _blocks(content: Any) -> Any:
    """An attribute cannot nest, so typed blocks arrive as JSON text."""
    blocks = embedded(content)
    keys = ("type", "text", "toolUse", "toolResult")
    return blocks if isinstance(blocks, list) and blocks and all(first(block, *keys) for block in blocks) else content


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

"""Parses a message of any dialect into the same few parts: speech, calls and results.

The dialects are OpenAI chat, Anthropic Messages, OpenAI Responses items and LangChain. Span attributes and Gemini
spell the same blocks with other keys, so they are read here too.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any, Literal

from msgspec import Struct

from bjc_runtime.events import Tool
from bjc_runtime.traces.values import as_text, dig, embedded, first, has, unquoted

Speaker = Literal["user", "agent"]


class Speech(Struct):
    actor: Speaker
    text: str


class Call(Struct):
    name: str
    arguments: Any
    id: str | None = None
    actor: Speaker = "agent"
    joins: bool = False
    """Whether it was chosen together with a call that comes just before it, in another item."""


class Result(Struct):
    value: Any
    id: str | None = None
    name: str | None = None
    error: bool | None = None


class Unread(Struct):
    """Something that may be tool activity, and that could not be read."""

    reason: str
    may_be_speech: bool = False


Part = Speech | Call | Result | Unread

REDACTED = "__REDACTED__"
"""What OpenInference writes in the place of content that it was told to hide."""
_WITHHELD = Unread("the content of its messages was not recorded", may_be_speech=True)
_SPEAKERS: dict[str, Speaker] = {
    **dict.fromkeys(("user", "human", "customer"), "user"),
    **dict.fromkeys(("assistant", "ai", "agent", "model"), "agent"),
}
_TOOL_ROLES = ("tool", "function", "tool-response", "tool_response", "ipython")
_SILENT_ROLES = ("system", "developer", "remove", "tool-call")
_ROLES = {*_SPEAKERS, *_TOOL_ROLES, *_SILENT_ROLES}
_TEXT_BLOCKS = ("text", "input_text", "output_text", "refusal")
_RESULT_BLOCK = re.compile(
    r"(?:^|_)tool[-_]?(?:result|return|call_response|search_output)$|_call_(?:output|result)$", re.IGNORECASE
)
_CALL_BLOCK = re.compile(r"(?:^|_)tool[-_]?(?:use|call)$|_call$", re.IGNORECASE)
_CALLS_KEY = re.compile(r"(?:tool|function)_?(?:call|use|invocation)s?$", re.IGNORECASE)
_MEDIA_BLOCKS = ("image", "input_image", "image_url", "input_file", "document", "audio")
_PLAIN_KEYS = {"text", "thought", "thought_signature", "thoughtSignature"}
_BARE_KEYS = {"role", "type", "id", "content"}
"""A message with no other key lists no calls."""
_IDLE_BLOCKS = ("mcp_list_tools", "tool_reference", "tool_definition", "tool_call_chunk")
_FAILED_BY_STATUS = {"error": True, "failed": True, "success": False}
_REMINDER = re.compile(r"<(system-reminder|ide_opened_file|ide_selection)>.*?(?:</\1>|\Z)", re.DOTALL)
_REASONING = re.compile(r"\A\s*<(think|thinking)>.*?(?:</\1>|\Z)|\A(?:(?!<think>).)*?</think>", re.DOTALL)
_INJECTED = re.compile(
    r"<(?:command-(?:name|message|args)>|local-command-|bash-(?:input|stdout|stderr)>|task-notification>|"
    r"user-prompt-submit-hook>|teammate-message|environment_context>|user_instructions>|subagent_notification>|"
    r"turn_aborted>|user_shell_command>|skill>)|\[Request interrupted|# AGENTS\.md instructions for|"
    r"Please proceed to the next step using your best judgement|Your submission was incorrect\. Please proceed|"
    r"For context:\Z|\[[\w-]+\] (?:said: |called tool `|`[^`]+` tool returned)"
)


def is_message(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    message = _unwrapped(value)
    if "role" in message or _role(message) in _ROLES:
        return not message.keys().isdisjoint(("content", "parts", "tool_calls", "function_call"))
    kind = as_text(message.get("type"))
    return kind == "reasoning" or bool(_CALL_BLOCK.search(kind) or _RESULT_BLOCK.search(kind))


def _unwrapped(message: dict[str, Any]) -> dict[str, Any]:
    """LangChain stores a message's fields under `kwargs` or `data`, and its class beside them."""
    if "role" in message:
        return message
    if has(message, "lc", "id") and isinstance(message.get("kwargs"), dict):
        return {"type": as_text(message["id"][-1]), **message["kwargs"]}
    if has(message.get("data"), "content"):
        return {"type": message.get("type"), **message["data"]}
    return message


def _role(message: dict[str, Any]) -> str:
    return as_text(first(message, "role", "type")).lower().removesuffix("chunk").removesuffix("message")


def parse_message(message: Any) -> list[Part]:
    if not isinstance(message, dict):
        if not (isinstance(message, list | tuple) and len(message) == 2):
            raise TypeError(f"a message is an object, not {as_text(message)[:40] or 'null'}")
        message = {"role": message[0], "content": message[1]}
    message = _unwrapped(message)
    if "role" not in message and message.get("type") == "function" and isinstance(message.get("function"), dict):
        message = {"role": "assistant", "tool_calls": [message]}  # One of a reply's calls, as a guard is given it.
    role = _role(message)
    if role in _SILENT_ROLES:
        return []
    content = first(message, "content", "parts", "refusal", "text", "message")
    if role in _TOOL_ROLES:
        return _tool_message(message, content)
    if role in _SPEAKERS:
        return _spoken_message(message, content, _SPEAKERS[role])
    if "role" in message:
        return [Unread(f"a message has the unknown role `{role[:40]}`", may_be_speech=True)]
    if "type" not in message:
        return [Unread("a message has no role", may_be_speech=True)]
    if message["type"] == "item_reference":
        return [Unread("it refers to an item that only the provider has", may_be_speech=True)]
    return list(_activity(message, "agent", joins=True))


def _tool_message(message: dict[str, Any], content: Any) -> list[Part]:
    if "tool_messages" in message:
        return [part for inner in message["tool_messages"] for part in parse_message(inner)]
    if isinstance(content, list):
        parts = (part for block in content if isinstance(block, dict) for part in _activity(block, "agent"))
        if results := [part for part in parts if isinstance(part, Result)]:
            return list(results)
    link = _id(message, "tool_call_id", "toolCallId", "tool_use_id", "call_id", "id")
    if link is None and (has(content, "type", "function") or has(content, "name", "input_schema")):
        return []  # Langfuse lists the tools on offer as messages.
    if not content and isinstance(message.get("error"), dict | str):
        content = first(message["error"], "message") or message["error"]
    return [Result(content, link, first(message, "name", "function", "tool_name"), _failed(message))]


def _spoken_message(message: dict[str, Any], content: Any, actor: Speaker) -> list[Part]:
    if actor == "user" and message.get("tool_call_id"):
        return [] if isinstance(message["tool_call_id"], list) else _tool_message(message, content)
    parts: list[Part] = []
    for block in content if isinstance(content, list) else [content]:
        if not isinstance(block, dict):
            parts += _speech(as_text(block), actor)
        elif actor == "user" and block == {"type": "text"}:
            parts.append(_WITHHELD)
        elif _is_text(block):
            parts += [] if block.get("thought") else _speech(content_text([block]), actor)
        elif block is content and "type" not in block:
            parts += _speech(as_text(block), actor)
        else:
            parts += _activity(block, actor)
    if message.keys() <= _BARE_KEYS:
        return parts
    in_blocks = {part.id: part for part in parts if isinstance(part, Call) and part.id}
    for call in _listed_calls(message, actor):
        if isinstance(call, Call) and (repeated := in_blocks.get(call.id or "")):
            repeated.arguments = repeated.arguments or call.arguments  # A block that was streamed has none.
        else:
            parts.append(call)
    return parts


def _speech(text: str, actor: Speaker) -> list[Part]:
    if text == REDACTED:
        return [_WITHHELD]
    if actor == "agent":
        spoken = _REASONING.sub("", text) if "think" in text else text
    else:
        spoken = _REMINDER.sub("", text)
        if _INJECTED.match(spoken.lstrip()):
            return []
    return [Speech(actor, text if spoken == text else spoken.strip())] if spoken.strip() else []


def _listed_calls(message: dict[str, Any], actor: Speaker) -> Iterator[Part]:
    """LangChain repeats the provider's calls in `additional_kwargs`, and now and then has them only there."""
    for holder in (message, message.get("additional_kwargs") or {}):
        calls = embedded(first(holder, "tool_calls", "toolCalls")) or []
        calls = [*(calls if isinstance(calls, list) else [calls]), *(holder.get("invalid_tool_calls") or ())]
        if calls := calls or [call for call in [holder.get("function_call")] if call]:
            yield from (_call(embedded(call), actor) for call in calls)
            return
    for key, value in message.items():
        if value and isinstance(value, list | dict) and _CALLS_KEY.match(key):
            yield Unread(f"a message has the unknown key `{key[:40]}`")


def _call(call: Any, actor: Speaker, joins: bool = False) -> Part:
    inner = first(call, "function", "custom")
    body = inner if isinstance(inner, dict) else call
    name = inner if isinstance(inner, str) else first(body, "name", "toolName", "tool_name")
    if not name or not isinstance(name, str):
        return Unread("a tool call has no name")
    arguments = embedded(unquoted(first(body, "arguments", "args", "input", "parameters")))
    link = _id(call, "call_id", "callId", "tool_call_id", "toolCallId", "id")
    return Call(name, arguments, link, "user" if call.get("requestor") == "user" else actor, joins)


def _activity(block: dict[str, Any], actor: Speaker, joins: bool = False) -> Iterator[Part]:
    """The calls and results in a content block or a Responses item."""
    kind = as_text(first(block, "type", "part_kind"))
    if call := first(block, "function_call", "functionCall", "toolUse"):
        yield _call(call, actor)
    elif result := first(block, "function_response", "functionResponse", "toolResult"):
        yield _result(result)
    elif _RESULT_BLOCK.search(kind):
        yield _result(block)
    elif kind.endswith("_call") and not kind.endswith(("function_call", "tool_call")):
        yield from _hosted_call(block, kind, joins)
    elif _CALL_BLOCK.search(kind):
        yield _call(block, actor, joins)
        if "result" in block or kind == "hosted_tool_call":
            yield _result(block)
    elif ("tool" in kind or "function" in kind) and kind not in _IDLE_BLOCKS:
        yield Unread(f"a block has the unknown type `{kind[:40]}`")


def _hosted_call(item: dict[str, Any], kind: str, joins: bool) -> Iterator[Part]:
    """A built-in tool of the Responses API is named by its item's type, and may hold its own result."""
    inputs = {key: item[key] for key in ("queries", "code", "revised_prompt") if key in item}
    arguments = embedded(first(item, "arguments", "action", "operation")) or inputs
    link = _id(item, "call_id", "callId", "id")
    yield Call(as_text(item.get("name")) or kind.removesuffix("_call"), arguments, link, joins=joins)
    if first(item, "call_id", "callId") is None:
        yield Result(first(item, "output", "outputs", "results", "error"), link, error=_failed(item))


def _result(block: dict[str, Any]) -> Result:
    value = first(block, "output", "response", "result", "content", "tools")
    link = _id(block, "tool_use_id", "toolUseId", "call_id", "callId", "tool_call_id", "toolCallId", "id")
    failed = True if as_text(dig(value, "type")).endswith("_tool_result_error") else _failed(block)
    return Result(value, link, first(block, "name", "toolName", "tool_name"), failed)


def _id(value: dict[str, Any], *keys: str) -> str | None:
    return as_text(first(value, *keys)) or None


def _failed(result: dict[str, Any]) -> bool | None:
    if (flag := first(result, "is_error", "isError", "error")) is not None:
        return bool(flag)
    return _FAILED_BY_STATUS.get(as_text(result.get("status")))


def _is_text(block: Any) -> bool:
    if not isinstance(block, dict):
        return False
    return block["type"] in _TEXT_BLOCKS if "type" in block else "text" in block and block.keys() <= _PLAIN_KEYS


def content_text(content: Any) -> str:
    """The text of a string or of typed blocks. Any other value is data, and becomes its JSON."""
    if isinstance(content, str):
        return content
    blocks = content if isinstance(content, list) else [content]
    texts = []
    for block in blocks:
        if _is_text(block):
            texts.append(as_text(first(block, "text", "content", "refusal")))
        elif dig(block, "type") in _MEDIA_BLOCKS:
            texts.append(f"[{block['type']}]")
        else:
            return as_text(content)
    return "\n".join(texts) if blocks else "[]"


def parse_tools(definitions: Iterable[Any]) -> tuple[Tool, ...]:
    """Tool definitions as OpenAI, Anthropic, Gemini or MCP write them."""
    tools: list[Tool] = []
    for definition in map(embedded, definitions):
        body = first(definition, "function", "custom", "toolSpec") or definition
        if declared := first(body, "function_declarations", "functionDeclarations"):
            tools += parse_tools(declared)
        elif isinstance(name := first(body, "name"), str):
            schema = embedded(first(body, "parameters", "input_schema", "inputSchema"))
            tools.append(Tool(name, as_text(body.get("description")), schema if isinstance(schema, dict) else None))
    return tuple(tools)

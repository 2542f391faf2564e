"""Parses a message of any dialect into speech, calls and results.

The dialects are OpenAI chat and Responses, Anthropic Messages, Gemini, Bedrock, LangChain, Pydantic AI and Vercel's
AI SDK. They differ mostly in what they call their keys, so one parser reads them all.
"""

import re
from collections.abc import Container, Iterable
from typing import Any

from bjc_runtime.events import Tool
from bjc_runtime.traces.blocks import (
    block_type,
    has_failed,
    holds_call_and_result,
    is_activity,
    parse_block,
    parse_call,
)
from bjc_runtime.traces.parts import (
    GUARD_NOTICE,
    Call,
    Gap,
    Part,
    Speaker,
    Speech,
    ToolResult,
    content_text,
    is_text,
    looks_like_call,
)
from bjc_runtime.traces.values import as_text, dig, embedded, first, first_text, has

REDACTED = "__REDACTED__"
"""What OpenInference writes in the place of content that it was told to hide."""
_WITHHELD = Gap("the content of its messages was not recorded", may_be_speech=True)
_SPEAKERS: dict[str, Speaker] = {
    **dict.fromkeys(("user", "human", "customer"), "user"),
    **dict.fromkeys(("assistant", "ai", "agent", "model"), "agent"),
}
_TOOL_ROLES = ("tool", "function", "tool-response", "tool_response", "ipython")
_SILENT_ROLES = ("system", "developer", "remove", "tool-call")
_ROLES = {*_SPEAKERS, *_TOOL_ROLES, *_SILENT_ROLES}
_CALLS_KEY = re.compile(r"(?:tool|function)_?(?:call|use|invocation)s?$", re.IGNORECASE)
_PLAIN_KEYS = {
    *("role", "type", "id", "content", "tool_calls", "tool_call_id", "name", "function_call", "refusal", "annotations"),
    *("model", "usage", "stop_reason", "stop_sequence", "stop_details", "turn_idx", "cost", "raw_data", "timestamp"),
    *("index", "phase", "context_management", "internal_chat_message_metadata_passthrough"),
}
"""The short cuts in `parse_message` are for messages that have only these keys."""
_KNOWN_KEYS = {*_PLAIN_KEYS, "parts", "toolCalls", "invalid_tool_calls", "tool_call_chunks"}
_SCHEMA_KEYS = ("parameters", "input_schema", "inputSchema", "parametersJsonSchema", "parameters_json_schema")
_REMINDER = re.compile(r"<(system-reminder|ide_opened_file|ide_selection|hook_context)>.*?(?:</\1>|\Z)", re.DOTALL)
_REASONING = re.compile(r"\A\s*<(think|thinking)>.*?(?:</\1>|\Z)|\A(?:(?!<think>).)*?</think>", re.DOTALL)
_SLASH_COMMAND = re.compile(r"<command-(?:name|args)>([^<]*+(?:<(?!/?command-)[^<]*+)*+)")
_INJECTED = re.compile(
    r"<(?:local-command-|bash-(?:input|stdout|stderr)>|task-notification>|hook_prompt|session_context>|state_snapshot>|"
    r"user-prompt-submit-hook>|teammate-message|environment_context>|user_instructions>|subagent_notification>|"
    r"turn_aborted>|user_shell_command>|skill>)|\[Request interrupted|# AGENTS\.md instructions for|"
    r"Please proceed to the next step using your best judgement|Your submission was incorrect\. Please proceed|"
    r"Stop hook feedback:|For context:\Z|\[[\w-]+\] (?:said: |called tool `|`[^`]+` tool returned)|" + GUARD_NOTICE
)


def is_message(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    if "role" in value and "content" in value:
        return True
    message = _with_role(value)
    if "role" in message or _role(message) in _ROLES:
        return not message.keys().isdisjoint(("content", "parts", "tool_calls", "function_call"))
    kind = as_text(message.get("type"))
    return kind == "reasoning" or is_activity(kind)


def _with_role(message: dict[str, Any]) -> dict[str, Any]:
    """The message itself, from the dialects that wrap it or that say who speaks in another way."""
    if "role" in message:
        return message
    if has(message, "lc", "id") and isinstance(message.get("kwargs"), dict):  # LangChain's two stored forms.
        return {"type": as_text(message["id"][-1]), **message["kwargs"]}
    if has(message.get("data"), "content"):
        return {"type": message.get("type"), **message["data"]}
    if "parts" in message and message.get("kind") in ("request", "response"):  # Pydantic AI.
        return {**message, "role": "user" if message["kind"] == "request" else "assistant"}
    if has(message, "content", "parent_tool_use_id"):  # The Claude Agent SDK.
        return {**message, "role": "assistant" if "model" in message else "user"}
    if message.get("type") == "function" and isinstance(message.get("function"), dict):
        return {"role": "assistant", "tool_calls": [message]}  # One of a reply's calls, as a guard is given it.
    return message


def _role(message: dict[str, Any]) -> str:
    role = message.get("role")
    if isinstance(role, str) and role in _ROLES:
        return role
    return as_text(first(message, "role", "type")).lower().removesuffix("chunk").removesuffix("message")


def parse_message(message: Any) -> list[Part]:
    """Reads a message as `parse_any_message` does, but with short cuts for the shapes that nearly all messages have."""
    if type(message) is not dict or not _PLAIN_KEYS.issuperset(message):
        return parse_any_message(message)
    role, content = message.get("role") or message.get("type"), message.get("content")
    if link := message.get("tool_call_id"):
        is_plain_result = role == "tool" and type(content) is str and type(link) is str
        return [ToolResult(content, link, message.get("name"))] if is_plain_result else parse_any_message(message)
    has_more = message.get("function_call") or message.get("refusal") is not None
    if has_more or role not in ("user", "assistant", "human", "ai"):
        return parse_any_message(message)
    actor = _SPEAKERS[role]
    parts = parse_speech(content, actor) if type(content) is str else _content_parts(content, actor)
    return _with_calls(parts, message["tool_calls"], actor) if message.get("tool_calls") else parts


def _as_object(message: Any) -> dict[str, Any]:
    if not isinstance(message, dict):
        if not (isinstance(message, list | tuple) and len(message) == 2):
            raise TypeError(f"a message is an object, not {as_text(message)[:40] or 'null'}")
        return {"role": message[0], "content": message[1]}
    if "role" in message and message["role"] is None:  # A table's export gives every item the keys of all the others.
        return {key: value for key, value in message.items() if value is not None}
    return message


def parse_any_message(message: Any) -> list[Part]:
    message = _as_object(message)
    if "role" not in message and message.get("type") in ("function_call", "function_call_output"):
        return parse_block(message, "agent", joins=True)
    message = _with_role(message)
    role = _role(message)
    if role in _SPEAKERS:
        return _spoken_message(message, _SPEAKERS[role])
    if role in _TOOL_ROLES:
        return _tool_message(message)
    if role in _SILENT_ROLES:
        holds_call = message.get("tool_calls") or looks_like_call(message)
        return [Gap(f"a message with the role `{role}` holds a call")] if holds_call else []
    if "role" in message:
        return [Gap(f"a message has the unknown role `{role[:40]}`", may_be_speech=True)]
    if "type" not in message:
        return [Gap("a message has no role", may_be_speech=True)]
    return parse_block(message, "agent", joins=True)  # An item of the Responses API.


def _content(message: dict[str, Any]) -> Any:
    """Vercel's older UI messages have their text as `content`, and all of the message as `parts`."""
    return message.get("parts") or first(message, "content", "refusal", "text", "message")


def _tool_message(message: dict[str, Any]) -> list[Part]:
    if "tool_messages" in message:
        return [part for inner in message["tool_messages"] for part in parse_message(inner)]
    content = _content(message)
    if isinstance(content, list) and any(map(_is_result_block, content)):
        return _blocks([block for block in content if isinstance(block, dict) and not is_text(block)], "agent")
    link = first_text(message, "tool_call_id", "toolCallId", "tool_use_id", "call_id", "id")
    if link is None and (has(content, "type", "function") or has(content, "name", "input_schema")):
        return []  # Langfuse lists the tools on offer as messages.
    if not content and isinstance(message.get("error"), dict | str):
        content = first(message["error"], "message") or message["error"]
    result = ToolResult(content, link, first(message, "name", "function", "tool_name"), has_failed(message))
    result.denied = dig(message, "error", "type") == "approval"  # Inspect AI's.
    return [result]


def _is_result_block(block: Any) -> bool:
    """A tool's own output may also be a list of objects."""
    if not isinstance(block, dict):
        return False
    is_approval = block.get("type") == "tool-approval-response"
    return is_approval or any(isinstance(part, ToolResult) for part in parse_block(block, "agent"))


def _spoken_message(message: dict[str, Any], actor: Speaker) -> list[Part]:
    if actor == "user" and message.get("tool_call_id"):
        return [] if isinstance(message["tool_call_id"], list) else _tool_message(message)
    parts = _content_parts(_content(message), actor)
    has_call_blocks = any(isinstance(part, Call) and part.id for part in parts)
    if calls := _listed_calls(message) or _listed_calls(message.get("additional_kwargs") or {}):
        parts = _with_calls(parts, calls, actor)  # LangChain now and then has them only in `additional_kwargs`.
    return parts + unknown_keys(message, ("toolInvocations",) if has_call_blocks else ())


def _listed_calls(holder: dict[str, Any]) -> list[Any]:
    calls = _as_list(first(holder, "tool_calls", "toolCalls"))
    calls = [*calls, *(holder.get("invalid_tool_calls") or ())]
    return [holder["function_call"]] if not calls and holder.get("function_call") else calls


def _as_list(calls: Any) -> list[Any]:
    calls = embedded(calls) or []
    return calls if isinstance(calls, list) else [calls]


def _with_calls(parts: list[Part], calls: Any, actor: Speaker) -> list[Part]:
    """Adds the calls that a message lists beside its content. That content may have the same calls as blocks."""
    in_blocks = {}
    for part in parts:
        if type(part) is Call and part.id:
            in_blocks[part.id] = part
    for listed in calls if type(calls) is list else _as_list(calls):
        call = parse_call(listed if type(listed) is dict else embedded(listed), actor)
        if type(call) is Call and call.id in in_blocks:
            repeated = in_blocks[call.id]
            repeated.arguments = repeated.arguments or call.arguments  # A block that was streamed has none.
        else:
            parts.append(call)
    return parts


def _content_parts(content: Any, actor: Speaker) -> list[Part]:
    if content is None:
        return []
    if isinstance(content, list):
        return _blocks(content, actor)
    if isinstance(content, dict) and ("type" in content or is_text(content) or looks_like_call(content)):
        return _blocks([content], actor)
    return parse_speech(as_text(content), actor)  # An object that is no block is a structured answer.


def _blocks(blocks: list[Any], actor: Speaker) -> list[Part]:
    parts: list[Part] = []
    results: list[Part] = []
    for block in blocks:
        if isinstance(block, dict) and holds_call_and_result(block):
            # Neighbouring calls were chosen together, so their results must come after the last of them.
            call, *result = parse_block(block, actor)
            parts.append(call)
            results += result
            continue
        parts += results + _block(block, actor)
        results = []
    return parts + results


def _block(block: Any, actor: Speaker) -> list[Part]:
    if not isinstance(block, dict):
        return parse_speech(as_text(block), actor)
    if block.get("type") in ("tool_use", "tool_result"):
        return parse_block(block, actor)
    if "type" not in block:  # An SDK's dump has every key that a block can have, and most are null.
        block = {key: value for key, value in block.items() if value is not None}
    if actor == "user" and block == {"type": "text"}:
        return [_WITHHELD]
    if is_text(block):
        return [] if block.get("thought") else parse_speech(content_text([block]), actor)
    if block_type(block) in ("text", "user-prompt", "speech"):  # Pydantic AI's, whose media have a `kind`.
        said = first(block, "content", "transcript")
        pieces = said if isinstance(said, list) else [said]
        return _blocks([first(piece, "content") if has(piece, "kind") else piece for piece in pieces], actor)
    if cited := dig(block, "citationsContent", "content"):
        return _blocks(cited, actor)
    return parse_block(block, actor)


def parse_speech(text: str, actor: Speaker) -> list[Part]:
    """What was said in a text, without the agent's reasoning or what a harness put in the user's name."""
    if "<" in text and (actor == "user" or "think" in text):  # Far quicker than a search.
        spoken, removed = (_REMINDER if actor == "user" else _REASONING).subn("", text)
        text = spoken.strip() if removed else text
    if actor == "user":
        opening = text.lstrip()
        if opening.startswith("<command-"):
            text = " ".join(_SLASH_COMMAND.findall(opening)).strip()
        elif _INJECTED.match(opening):
            return []
    if text == REDACTED:
        return [_WITHHELD]
    return [Speech(actor, text)] if text and not text.isspace() else []


def unknown_keys(message: dict[str, Any], also_known: Container[str] = ()) -> list[Part]:
    """Flags a key that is not read, and that may hold a call."""
    for key, value in message.items():
        if key in _KNOWN_KEYS or not value or key in also_known:
            continue
        if isinstance(value, list | dict) and (_CALLS_KEY.match(key) or looks_like_call(value)):
            return [Gap(f"a message has the unknown key `{key[:40]}`")]
    return []


def parse_tools(definitions: Iterable[Any]) -> tuple[Tool, ...]:
    """Tool definitions as OpenAI, Anthropic, Gemini, Bedrock, Pydantic AI or MCP write them."""
    tools: list[Tool] = []
    for definition in map(embedded, definitions):
        body = first(definition, "function", "custom", "toolSpec") or definition
        if declared := first(body, "function_declarations", "functionDeclarations"):
            tools += parse_tools(declared)
        elif isinstance(name := first(body, "name"), str):
            schema = embedded(first(body, *_SCHEMA_KEYS))
            schema = first(schema, "json") or schema  # Bedrock wraps it.
            tools.append(Tool(name, as_text(body.get("description")), schema if isinstance(schema, dict) else None))
    return tuple(tools)

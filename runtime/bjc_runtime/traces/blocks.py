"""Finds the calls and results in one content block or Responses item, of any provider or framework."""

import re
from typing import Any

from bjc_runtime.traces.parts import Call, Gap, Part, Speaker, ToolResult, exit_code, unless_harmless
from bjc_runtime.traces.values import as_text, dig, embedded, first, first_text, has, pick, unquoted

_HARMLESS_BLOCKS = {
    *("thinking", "redacted_thinking", "reasoning", "reasoning_text", "summary_text", "reasoning_content"),
    *("reasoningContent", "redacted-reasoning", "reasoning-file", "step-start", "fallback"),
    # Media and sources
    *("image", "input_image", "image_url", "image_file", "input_file", "file", "document", "audio", "input_audio"),
    *("output_audio", "video", "video_url", "media", "blob", "uri", "binary", "text-plain", "container_upload"),
    *("image-url", "audio-url", "video-url", "document-url", "uploaded-file", "search_result", "citation"),
    *("source", "source-url", "source-document", "inline_data", "inlineData", "file_data", "fileData"),
    # Tools on offer, instructions and settings
    *("mcp_list_tools", "mcp_tool_listing", "tool_reference", "tool_definition", "tool_addition", "tool_removal"),
    *("additional_tools", "configuration_update", "compaction_trigger", "cachePoint", "cache-point", "guardContent"),
    *("system-prompt", "instruction", "instruction-baseline", "instruction-delta", "instruction-digest", "capability"),
    *("capability-load-delta", "model-settings-delta", "tool-availability-delta", "retry-feedback", "retry-prompt"),
    # These only repeat a call or a result that has a block of its own.
    *("tool_call_chunk", "tool-approval-request", "tool-approval-response"),
}
_RESULT_TYPE = re.compile(
    r"(?:^|[-_])tool[-_]?(?:result|return|error|call_response|search_output)$|_call_(?:output|result)$|^program_output$",
    re.IGNORECASE,
)
_CALL_TYPE = re.compile(r"(?:^|[-_])tool[-_]?(?:use|call)$|_call$|^program$|^mcp_approval_request$", re.IGNORECASE)
_CALL_KEYS = ("function_call", "functionCall", "toolUse", "tool_call", "toolCall")
_RESULT_KEYS = ("function_response", "functionResponse", "toolResult", "tool_response", "toolResponse")
_ARGUMENT_KEYS = ("arguments", "args", "input", "parameters", "server_tool_call")
_ID_KEYS = ("tool_use_id", "toolUseId", "call_id", "callId", "tool_call_id", "toolCallId", "id")
_NOT_ARGUMENTS = {
    *(*_ID_KEYS, "type", "part_kind", "name", "toolName", "tool_name", "function", "index", "status", "state"),
    *("requestor", "caller", "namespace", "server_name", "server_label", "tool_kind", "provider_name", "role"),
    *("provider_details", "providerData", "cache_control", "created_by", "output", "outputs", "results", "result"),
    *("error", "pending_safety_checks", "container_id", "toolType", "tool_type", "approval_request_id"),
}
# The short cuts in `parse_call` and `parse_result` are for calls and results that have only these keys.
_PLAIN_KEYS = {"type", "id", "call_id", "internal_chat_message_metadata_passthrough"}
_PLAIN_CALL_KEYS = {*_PLAIN_KEYS, "index", "function", "name", "arguments", "input", "args", "status", "caller"}
_PLAIN_CALL_TYPES = (None, "function", "tool_use", "function_call", "tool_call")
_PLAIN_RESULT_KEYS = {*_PLAIN_KEYS, "tool_use_id", "content", "output", "is_error"}
_ANNOTATIONS = {
    *("thought", "thought_signature", "thoughtSignature", "part_metadata", "partMetadata", "signature"),
    *("video_metadata", "videoMetadata", "media_resolution", "mediaResolution"),
}
_FAILED_BY_STATUS = {
    **dict.fromkeys(("error", "failed", "retried", "interrupted", "skipped", "output-error"), True),
    "success": False,
}


def block_type(block: dict[str, Any]) -> str:
    return as_text(block.get("type") or block.get("part_kind"))


def is_activity(kind: str) -> bool:
    return bool(_CALL_TYPE.search(kind) or _RESULT_TYPE.search(kind))


def parse_block(block: dict[str, Any], actor: Speaker, joins: bool = False) -> list[Part]:
    """`joins` is for an item, as the calls of one reply are then items that follow each other."""
    kind = block.get("type")
    if kind in ("tool_use", "function_call") and "name" in block and "result" not in block:
        return [parse_call(block, actor, joins)]
    if kind in ("tool_result", "function_call_output"):
        return [parse_result(block)]
    kind = block_type(block)
    if not kind or first(block, *_CALL_KEYS, *_RESULT_KEYS):
        return _keyed_block(block, actor)
    if holds_call_and_result(block):
        return _ui_part(block.get("toolInvocation") or block, kind)
    if _RESULT_TYPE.search(kind) or (kind == "retry-prompt" and block.get("tool_name")):
        return [parse_result(block)]
    if _CALL_TYPE.search(kind):
        return _typed_call(block, kind, actor, joins)
    return _other_block(block, kind)


def _other_block(block: dict[str, Any], kind: str) -> list[Part]:
    if kind == "mcp_approval_response":
        refusal = ToolResult(block.get("reason"), first_text(block, "approval_request_id"), denied=True)
        return [] if block.get("approve") else [refusal]
    if kind in ("compaction", "context_compaction"):
        return [Gap("its earlier history was replaced by a compaction", may_be_speech=True)]
    if kind == "item_reference":
        return [Gap("it refers to an item that only the provider has", may_be_speech=True)]
    if kind.startswith("data-"):  # What an app on Vercel's AI SDK sends to its own page.
        return []
    return unless_harmless("a block", kind, _HARMLESS_BLOCKS)


def _keyed_block(block: dict[str, Any], actor: Speaker) -> list[Part]:
    """Gemini and Bedrock name a block by its key. The Claude Agent SDK's blocks are known only by their fields."""
    if call := first(block, *_CALL_KEYS):
        return [parse_call(call, actor)]
    if result := first(block, *_RESULT_KEYS):
        return [parse_result(result, dig(result, "response", "error") is not None)]
    if code := first(block, "executable_code", "executableCode"):
        return [Call("code_execution", code)]
    if ran := first(block, "code_execution_result", "codeExecutionResult"):
        return [ToolResult(ran.get("output"), name="code_execution", error=ran.get("outcome") != "OUTCOME_OK")]
    if has(block, "id", "name", "input"):
        return [parse_call(block, actor)]
    if "tool_use_id" in block:
        return [parse_result(block)]
    keys = sorted(block.keys() - _ANNOTATIONS)
    return [gap for key in keys for gap in unless_harmless("a block", key, _HARMLESS_BLOCKS)]


def _typed_call(block: dict[str, Any], kind: str, actor: Speaker, joins: bool) -> list[Part]:
    is_hosted = kind.endswith(("_call", "program")) and not kind.endswith(("function_call", "tool_call"))
    if is_hosted:
        return _hosted_call(block, kind, joins)
    call = parse_call(block, actor, joins)
    return [call, parse_result(block)] if "result" in block or kind == "hosted_tool_call" else [call]


def _hosted_call(item: dict[str, Any], kind: str, joins: bool) -> list[Part]:
    """A built-in tool of the Responses API is named by its item's type, and may hold its own result."""
    if item.get("actions"):
        arguments = {**(item.get("action") or {}), "actions": item["actions"]}
    else:
        arguments = embedded(first(item, "arguments", "action", "operation")) or _other_fields(item)
    approval = first_text(item, "approval_request_id")
    link = approval or first_text(item, *_ID_KEYS)
    name = as_text(item.get("name")) or kind.removesuffix("_call")
    call = Call(name, arguments, link, joins=joins, server=_server(item), resumes=approval is not None)
    if first(item, "call_id", "callId") is not None:
        return [call]
    return [call, ToolResult(first(item, "output", "outputs", "results", "error"), link, error=has_failed(item))]


def holds_call_and_result(block: dict[str, Any]) -> bool:
    """A tool part of Vercel's UI messages, which is updated in place."""
    return "toolInvocation" in block or ("toolCallId" in block and "state" in block)


def _ui_part(part: dict[str, Any], kind: str) -> list[Part]:
    named = {"toolName": kind.removeprefix("tool-"), "input": part.get("rawInput")}
    call = parse_call(named | pick(part, "toolName", "toolCallId", "input", "args"), "agent")
    state = as_text(part.get("state"))
    if state == "output-denied" or dig(part, "approval", "approved") is False:
        return [call, ToolResult(dig(part, "approval", "reason"), first_text(part, "toolCallId"), denied=True)]
    if state in ("output-available", "output-error", "result"):
        value = first(part, "errorText", "output", "result")
        return [call, ToolResult(value, first_text(part, "toolCallId"), error=_FAILED_BY_STATUS.get(state))]
    return [call]


def parse_call(call: Any, actor: Speaker, joins: bool = False) -> Part:
    if type(call) is dict and _PLAIN_CALL_KEYS.issuperset(call) and call.get("type") in _PLAIN_CALL_TYPES:
        body = call.get("function", call)
        if type(body) is dict and type(name := body.get("name")) is str and name:
            arguments = embedded(body.get("arguments") or body.get("input") or body.get("args"))
            link = call.get("call_id") or call.get("id")
            if type(arguments) is dict and type(link) is str:
                return Call(name, arguments, link, actor, joins)
    return _parse_any_call(call, actor, joins)


def _parse_any_call(call: Any, actor: Speaker, joins: bool) -> Part:
    inner = first(call, "function", "custom")
    body = inner if isinstance(inner, dict) else call
    name = inner if isinstance(inner, str) else first(body, "name", "toolName", "tool_name", "toolType", "tool_type")
    if not name or not isinstance(name, str):
        return Gap("a tool call has no name")
    if call.get("requestor") == "user":
        actor = "user"
    made = Call(name, first(body, *_ARGUMENT_KEYS), first_text(call, *_ID_KEYS), actor, joins, _server(call))
    if made.arguments is None:
        # Under a key that is not known, they are kept as text, which marks them as not read.
        others = _other_fields(call) | _other_fields(body)
        made.arguments = as_text(others) if others else None
    elif call.get("type") in ("custom", "custom_tool_call"):
        made.arguments, made.free_text = embedded(made.arguments), True
    else:
        made.arguments = embedded(unquoted(made.arguments))
    return made


def _other_fields(call: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in call.items() if key not in _NOT_ARGUMENTS and value not in (None, "", {})}


def _server(call: dict[str, Any]) -> str | None:
    server = first(call, "server_name", "server_label", "namespace")
    if not isinstance(server, str) or ("namespace" in call and not server.startswith("mcp__")):
        return None
    return server.removeprefix("mcp__").removesuffix("__")


def parse_result(block: dict[str, Any], failed: bool = False) -> ToolResult:
    value = block.get("content") or block.get("output")
    link = block.get("tool_use_id") or block.get("call_id")
    if type(value) is str and type(link) is str and _PLAIN_RESULT_KEYS.issuperset(block):
        flag = failed or block.get("is_error")
        return ToolResult(value, link, None, None if flag is None else bool(flag))
    return _parse_any_result(block, failed)


def _parse_any_result(block: dict[str, Any], failed: bool) -> ToolResult:
    value = first(block, "output", "response", "result", "content", "tools", "server_tool_call_response", "error")
    result = ToolResult(value, first_text(block, *_ID_KEYS), first(block, "name", "toolName", "tool_name"))
    inner_type = as_text(dig(value, "type"))
    if "toolCallId" in block and has(value, "type", "value"):  # Vercel's AI SDK wraps each output.
        result.value = value["value"]
    result.denied = inner_type == "execution-denied" or block.get("outcome") == "denied"
    commands = value if block.get("type") == "shell_call_output" and isinstance(value, list) else ()
    is_marked = (
        block.get("part_kind") == "retry-prompt"
        or inner_type.endswith(("_tool_result_error", "error-text", "error-json"))
        or any(exit_code(command) != 0 for command in commands)  # One that timed out has no exit code.
    )
    result.error = failed or is_marked or has_failed(block)
    return result


def has_failed(result: dict[str, Any]) -> bool | None:
    if (flag := first(result, "is_error", "isError", "error")) is not None:
        return bool(flag)
    return _FAILED_BY_STATUS.get(as_text(first(result, "status", "outcome")))

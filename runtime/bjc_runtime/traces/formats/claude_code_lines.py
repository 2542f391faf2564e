"""What one line of a Claude Code session, or one message of the Claude Agent SDK, says."""

import re
from typing import Any

from bjc_runtime.traces.dialects import parse_message
from bjc_runtime.traces.parts import (
    Call,
    Part,
    Speech,
    ToolResult,
    content_text,
    is_refusal,
    looks_like_call,
    unless_harmless,
)
from bjc_runtime.traces.values import as_text, dig, first, first_text, has

HARMLESS_LINES = {
    *("summary", "custom-title", "ai-title", "tag", "agent-name", "agent-color", "agent-setting", "task-summary"),
    *("mode", "permission-mode", "repl-mode", "memory-mode", "last-prompt", "queue-operation", "progress"),
    *("file-history-snapshot", "file-history-delta", "attribution-snapshot", "worktree-state", "content-replacement"),
    *("api-request", "api-request-route", "api-request-shape", "api-request-blob", "api-request-resumed"),
    *("atis-latch", "tools-used", "cost-state", "denial-counts", "pr-link", "frame-link", "bridge-session"),
    *("session-owner", "fork-context-ref", "agent-live", "agent-evicted", "agent-stopped-by-user", "relocated"),
    *("history-suppression", "speculation-accept", "marble-origami-commit", "marble-origami-snapshot"),
    *("marble-origami-reset", "isolation-latch", "dev-mods", "ended-by-model", "continued-in", "observer-ref"),
    *("artifact-autoreact-ledger", "artifact-comment-monitor", "agent_metadata"),
    # As `--output-format stream-json` and the Agent SDK write them.
    *("result", "stream_event", "rate_limit_event", "tool_progress", "tool_use_summary", "auth_status"),
    *("prompt_suggestion", "control_request", "control_response", "keep_alive"),
}
_NOT_SAID = ("isMeta", "isCompactSummary", "isApiErrorMessage", "isSynthetic")
_SHELL_TAG = re.compile(r"</?bash-(?:input|stdout|stderr)>")
_FEEDBACK = re.compile(r"the user said:\n(.+)|following reason for the rejection: ?(.+)", re.DOTALL)
_TAGGED = re.compile(r"<(task[-_]id|tool-use-id|status|exit_code)>([^<]*)</\1>")
_SDK_TYPES = {"data": "system", "duration_api_ms": "result", "event": "stream_event", "rate_limit_info": "result"}


def as_line(entry: dict[str, Any]) -> dict[str, Any]:
    """Gives the shape of an ordinary line to what is stored in another."""
    if "type" not in entry:  # The Agent SDK's messages are dataclasses, known only by their fields.
        if has(entry, "content", "parent_tool_use_id"):
            message = {"content": entry["content"], "id": entry.get("message_id"), "model": entry.get("model")}
            return {**entry, "type": "assistant" if "model" in entry else "user", "message": message}
        kind = next((kind for key, kind in _SDK_TYPES.items() if key in entry), None)
        return {**entry, **(entry["data"] if has(entry, "subtype", "data") else {}), "type": kind}
    if "attachment" in entry and dig(entry, "attachment", "type") == "queued_command":  # It came as the agent worked.
        queued = entry["attachment"]
        message = {"content": queued.get("prompt")}
        is_typed = queued.get("commandMode", "prompt") == "prompt"
        return {"isMeta": not is_typed, **entry, **queued, "type": "user", "message": message}
    if entry.get("subtype") == "local_command":
        return {**entry, "type": "user", "message": {"content": entry.get("content")}}
    return entry


def parse_line(entry: dict[str, Any]) -> list[Part]:
    kind = entry["type"]
    if kind in ("attachment", "system"):  # What the harness tells the model or the user. It has hundreds of kinds.
        inner = entry.get("attachment") or entry
        return unless_harmless("a line", first(inner, "subtype", "type")) if looks_like_call(inner) else []
    if kind not in ("user", "assistant"):
        return unless_harmless("a line", kind, HARMLESS_LINES)
    message = entry["message"]
    parts = parse_message(message if "role" in message else {"role": kind, **message})
    if message.get("model") == "<synthetic>" or _is_from_the_harness(entry):
        parts = [part for part in parts if not isinstance(part, Speech)]
    return _user_line(entry, parts) if kind == "user" else parts


def _is_from_the_harness(entry: dict[str, Any]) -> bool:
    is_relayed = "origin" in entry and entry["type"] == "user" and dig(entry, "origin", "kind") not in (None, "human")
    return is_relayed or any(map(entry.get, _NOT_SAID))


def _user_line(entry: dict[str, Any], parts: list[Part]) -> list[Part]:
    content = entry["message"].get("content")
    if isinstance(content, str) and _SHELL_TAG.match(content):
        # It has a name of its own, so that no rule about the agent's Bash is met or broken by it.
        text = _SHELL_TAG.sub("", content)
        if content.startswith("<bash-input>"):
            return [Call("user_bash", {"command": text}, actor="user")]
        return [ToolResult(text, name="user_bash")]
    for result in parts[:]:
        if type(result) is not ToolResult or not result.error:
            continue
        text = content_text(result.value)
        is_marked = "toolDenialKind" in entry or dig(entry, "permissionDecision", "decision") == "reject"
        result.denied = is_marked or is_refusal(text)
        if result.denied and (feedback := _FEEDBACK.search(text)):
            parts += parse_message({"role": "user", "content": feedback[1] or feedback[2]})
    return parts


def attached_path(entry: dict[str, Any]) -> str | None:
    """The file that this line puts before the model."""
    attachment = entry.get("attachment")
    is_file = dig(attachment, "type") in ("file", "already_read_file", "selected_lines_in_ide", "pdf_reference")
    return first_text(attachment, "filename") if is_file else None


def task_report(entry: dict[str, Any]) -> dict[str, str]:
    """What a notification, or the result of looking at a background task, says of it: its ids, status and text."""
    if entry.get("subtype") == "task_notification":
        fields = {key: as_text(entry.get(key)) for key in ("task_id", "tool_use_id", "status")}
        return {**fields, "text": as_text(entry.get("summary"))}
    if entry["type"] != "user":
        return {}
    content = entry["message"].get("content")
    is_result = isinstance(content, list) and content and has(content[0], "tool_use_id")
    text = content_text(content[0].get("content") if is_result else content)
    if not text.startswith(("<retrieval_status>", "<status>") if is_result else "<task-notification>"):
        return {}
    fields = {tag.replace("-", "_"): value for tag, value in reversed(_TAGGED.findall(text))}
    return {"task_id": as_text(dig(entry, "toolUseResult", "shellId")), **fields, "text": text}

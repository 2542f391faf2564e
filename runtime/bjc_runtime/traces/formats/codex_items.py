"""Codex's records of what it ran: the items of a rollout or of `codex exec --json`, and older `*_end` events."""

import re
import shlex
from typing import Any
from urllib.parse import unquote

from bjc_runtime.traces.parts import Call, ToolResult, content_text, exit_code
from bjc_runtime.traces.values import as_text, dig, first, has, pick

HARMLESS_ITEMS = {
    *("agentmessage", "reasoning", "hookprompt", "plan", "todolist", "error", "contextcompaction"),
    *("enteredreviewmode", "exitedreviewmode", "subagentactivity", "functioncalloutput"),
}
_KINDS = {
    "exec_command_end": "commandexecution",
    "patch_apply_end": "filechange",
    "mcp_tool_call_end": "mcptoolcall",
    "web.search": "websearch",
    "image_gen.generation": "imagegeneration",
    "clock.sleep": "sleep",
}
_OTHER_TOOLS = {
    "websearch": "web_search",
    "imageview": "view_image",
    "imagegeneration": "image_generation",
    "sleep": "sleep",
}
_SHELL = re.compile(r"^\S*sh -l?c$|(?:pwsh|powershell)(?:\.exe)?(?: -No\w+)* -Command$")
_FAILURE = re.compile(
    r"(?:apply_patch|exec_command|write_stdin)(?: verification)? failed|unsupported (?:custom tool )?call|"
    r"failed to parse function arguments|Script (?:failed|terminated)|(?:Wall time: .*\n)?aborted"
)


def item_id(item: dict[str, Any]) -> str:
    return as_text(first(item, "call_id", "id"))


def item_kind(item: dict[str, Any]) -> str:
    """A rollout's `FileChange` is the stream's `file_change`. An `Extension` has its own `kind`."""
    kind = as_text(item.get("kind" if item.get("type") == "Extension" else "type"))
    return _KINDS.get(kind) or kind.replace("_", "").lower()


def item_call(item: dict[str, Any]) -> Call | None:
    """The call as the model would have made it. None if the item is not a tool's."""
    kind, link = item_kind(item), item_id(item)
    if kind == "commandexecution":
        command = _script(item.get("command"))
        if item.get("source") == "user_shell":
            return Call("user_bash", {"command": command}, link, "user")
        return Call("exec_command", {"cmd": command}, link)
    if kind == "filechange":
        return Call("apply_patch", _patch(item.get("changes") or {}), link, free_text=True)
    if kind in ("mcptoolcall", "dynamictoolcall"):
        asked = item.get("invocation") or item
        return Call(as_text(asked["tool"]), asked.get("arguments"), link, server=asked.get("server"))
    if kind in ("collabagenttoolcall", "collabtoolcall"):
        return Call(as_text(item["tool"]), {"message": item["prompt"]} if item.get("prompt") else {}, link)
    if kind in _OTHER_TOOLS:
        return Call(_OTHER_TOOLS[kind], pick(item, "query", "action", "path", "revised_prompt", "revisedPrompt"), link)
    return None


def item_folder(item: dict[str, Any]) -> str | None:
    folder = as_text(item.get("cwd"))
    return unquote(folder.removeprefix("file://")) if folder.startswith("file://") else folder or None


def item_result(item: dict[str, Any]) -> ToolResult:
    answer = first(item.get("result"), "Ok", "Err") or item.get("result")  # An MCP server's.
    output = (
        first(item, "aggregated_output", "stdout", "content_items", "results", "error")
        or first(answer, "content")
        or answer
    )
    command_failed = item.get("status") == "failed" or item.get("exit_code") not in (0, None)
    server_failed = has(item.get("result"), "Err") or first(answer, "isError", "is_error") is True
    failed = command_failed or server_failed or item.get("success") is False
    return ToolResult(content_text(output), item_id(item), error=failed, denied=item.get("status") == "declined")


def output_failed(text: str) -> bool | None:
    """What the header of the output that the model was sent says. None if it does not."""
    if (code := exit_code(text)) is not None:
        return code != 0
    return True if _FAILURE.match(text) else None


def _script(command: Any) -> str:
    """What the model wrote, without the `bash -lc` that Codex runs it in."""
    try:
        words = shlex.split(command) if isinstance(command, str) else [as_text(word) for word in command or ()]
    except ValueError:
        return as_text(command)
    if len(words) > 2 and _SHELL.search(" ".join(words[:-1])):
        return words[-1]
    return command if isinstance(command, str) else shlex.join(words)


def _patch(changes: Any) -> str:
    """A patch that makes the same changes."""
    if isinstance(changes, list):
        changes = {change["path"]: {"type": change["kind"]} for change in changes}
    lines = ["*** Begin Patch"]
    for path, change in changes.items():
        lines.append(f"*** {as_text(change['type']).title()} File: {path}")
        if moved := dig(change, "move_path"):
            lines.append(f"*** Move to: {moved}")
        if change["type"] == "add":
            lines += [f"+{line}" for line in as_text(change.get("content")).splitlines()]
        lines += as_text(change.get("unified_diff")).splitlines()
    return "\n".join([*lines, "*** End Patch", ""])

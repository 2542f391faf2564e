"""The few things that a log can hold: speech, calls and results. Whatever else it holds is a `Gap`."""

import re
from collections.abc import Container
from typing import Any, Literal

from msgspec import Struct

from bjc_runtime.traces.values import as_text, dig, first

Speaker = Literal["user", "agent"]


class Speech(Struct, gc=False):
    actor: Speaker
    text: str
    attached: tuple[str, ...] = ()
    """The paths of the files that came with it."""


class Call(Struct, gc=False):
    name: str
    arguments: Any
    """An object. Anything else could not be read, unless the tool takes free text."""
    id: str | None = None
    actor: Speaker = "agent"
    joins: bool = False
    """Whether it was chosen together with a call that comes just before it, in another item."""
    server: str | None = None
    free_text: bool = False
    resumes: bool = False
    """Whether it only repeats the call of this id, if that one awaits its result, as after an approval."""


class ToolResult(Struct, gc=False):
    value: Any
    id: str | None = None
    name: str | None = None
    error: bool | None = None
    denied: bool = False


class Gap(Struct, gc=False):
    """Something that may be tool activity, and that could not be read."""

    reason: str
    may_be_speech: bool = False


Part = Speech | Call | ToolResult | Gap

GUARD_NOTICE = "bjc guard:"
"""How the guard's refusals and reminders start."""
_ABOUT_TOOLS = re.compile("tool|call|function", re.IGNORECASE)
_TEXT_BLOCKS = ("text", "input_text", "output_text", "refusal", "Text", "inputText")
_TEXT_KEYS = {"text", "thought", "thought_signature", "thoughtSignature", "part_metadata", "partMetadata"}
_MEDIA_BLOCKS = ("image", "input_image", "image_url", "input_file", "document", "audio")
_WHOLE_NUMBER = re.compile(r"(-?\d{1,20})(?:\.0)?")
_FAILURE_KEYS = frozenset(("isError", "stdout", "stderr", "output", "aggregated_output"))
_EXIT_CODE_IN_TEXT = re.compile(
    r"(?:(?:Chunk ID|Wall time): .*\n)*(?:<returncode>|Exit code:? |Process exited with code )(-?\d{1,10})\b"
)
_REFUSAL = re.compile(
    r"(?:<tool_use_error>|Error: |Script error:\n)?(?:"
    # Claude Code
    r"The user doesn't want to (?:proceed|take this action)|Claude requested permissions? to|"
    r"Permission (?:to use|for this) .{0,2000}?(?:denied|not settled)|PreToolUse:\S+ hook (?:blocking )?error|"
    r"Hook PreToolUse:\S+ denied|(?:This command|This Bash command .{0,200}?) requires? approval|"
    # Codex
    r"(?:Command|Tool call) blocked by PreToolUse hook|(?:exec command|patch) rejected|"
    r"\w+ failed.{0,2000}?\bRejected\(|user (?:rejected|cancelled) MCP tool call|"
    # Gemini CLI
    r'Tool execution (?:blocked:|denied by policy|for "[^"]*" (?:denied|requires user confirmation))|'
    r"\[Operation Cancelled\].{0,20}User (?:denied|did not allow)|"
    # OpenCode
    r"The user (?:rejected permission|has specified a rule which prevents)|" + GUARD_NOTICE + ")",
    re.DOTALL,
)


def unless_harmless(noun: str, kind: Any, harmless: Container[str] = ()) -> list[Part]:
    """What every reader makes of a line, item or block that it has no rule for.

    A type that nobody has listed may be a new kind of call, so it makes rules `error`. It is never dropped.
    """
    name = as_text(kind)
    return [] if name in harmless else [unknown_type(noun, name)]


def unknown_type(noun: str, name: str) -> Gap:
    reason = f"{noun} has the unknown type `{name[:40]}`" if name else f"{noun} has an unknown shape"
    return Gap(reason, may_be_speech=not _ABOUT_TOOLS.search(name))


def looks_like_call(value: Any) -> bool:
    """Whether it is an object with a name and arguments, or a list that holds one."""
    if isinstance(value, list):
        return any(map(looks_like_call, value))
    has_name = first(value, "name", "tool", "toolName", "tool_name") is not None
    return has_name and first(value, "arguments", "args", "input", "params", "tool_input") is not None


def is_refusal(text: str) -> bool:
    """Whether a result is a coding agent's notice that its call was not allowed to run."""
    return _REFUSAL.match(text) is not None


def exit_code(output: Any) -> int | None:
    """A command's exit code, from the header of its output or from an object that also holds that output."""
    if isinstance(output, str):
        header = _EXIT_CODE_IN_TEXT.match(output)
        return int(header[1]) if header else None
    if first(output, "stdout", "stderr", "output", "aggregated_output") is None:
        return None
    code = first(first(output, "outcome", "metadata") or output, "exit_code", "exitCode", "returncode", "return_code")
    # A code that went through protobuf's Struct is 1.0, and one from a shell's variable is "1".
    whole = _WHOLE_NUMBER.fullmatch(as_text(code))
    return int(whole[1]) if whole else None


def reports_failure(output: Any) -> bool:
    """Whether a tool's output itself says so, with MCP's flag or a shell's exit code."""
    if type(output) is dict:
        return not _FAILURE_KEYS.isdisjoint(output) and (output.get("isError") is True or bool(exit_code(output)))
    return type(output) is str and bool(exit_code(output))


def is_text(block: Any) -> bool:
    if not isinstance(block, dict):
        return False
    if "type" in block:
        return block["type"] in _TEXT_BLOCKS
    return "text" in block and block.keys() <= _TEXT_KEYS


def content_text(content: Any) -> str:
    """The text of a string or of typed blocks. Any other value is data, and becomes its JSON."""
    if isinstance(content, str):
        return content
    blocks = content if isinstance(content, list) else [content]
    texts = []
    for block in blocks:
        if is_text(block):
            texts.append(as_text(first(block, "text", "content", "refusal")))
        elif dig(block, "type") in _MEDIA_BLOCKS:
            texts.append(f"[{block['type']}]")
        elif block is not content and isinstance(block, dict) and block.keys() == {"json"}:  # Bedrock's.
            texts.append(as_text(block["json"]))
        else:
            return as_text(content)
    return "\n".join(texts) if blocks else "[]"

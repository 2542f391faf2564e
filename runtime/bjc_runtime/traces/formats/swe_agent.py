"""The `.traj` files of SWE-agent, and the `.traj.json` files of mini-swe-agent."""

import re
import shlex
from collections.abc import Iterator
from typing import Any

from bjc_runtime.events import Trajectory
from bjc_runtime.traces.dialects import parse_message, parse_speech
from bjc_runtime.traces.log import Format, Log
from bjc_runtime.traces.parts import Call, Gap, Part, Speech, ToolResult, content_text, unless_harmless
from bjc_runtime.traces.timeline import Timeline
from bjc_runtime.traces.values import as_text, dig, embedded, first, first_text, has, time_of

_OPERANDS = {
    "open": ("path", "line_number"),
    "create": ("filename",),
    "goto": ("line_number",),
    "find_file": ("file_name", "dir"),
    "search_dir": ("search_term", "dir"),
    "search_file": ("search_term", "file"),
    "str_replace_editor": ("command", "path"),
    **dict.fromkeys(("edit", "insert", "scroll_up", "scroll_down", "submit"), ()),
}
"""SWE-agent's own commands. Every other action is for the shell."""
_FAILURE = re.compile(
    r"Your proposed edit has introduced|(?:Error: )?File .* (?:not found|already exists)|No file open|"
    r"No replacement was performed|The path .* does not exist|The command .* was cancelled"
)
_BLOCKED = re.compile(r"Operation '.*' is not supported by this environment", re.DOTALL)
_COMMAND_BLOCK = re.compile(r"```(?:bash|mswea_bash_command)\s*\n(.*?)\n```", re.DOTALL)
_COMMAND_TAG = re.compile(r"<(?:bash_code|mswea_bash_command)>(.*?)</(?:bash_code|mswea_bash_command)>", re.DOTALL)
_REJECTED = re.compile(r"Commands? not executed\. (?:The user rejected .*? following message: (.*))?", re.DOTALL)


def _written_call(action: str) -> Call:
    name = action.split(maxsplit=1)[0]
    if name not in _OPERANDS:
        return Call("bash", {"command": action})
    rest = action.removeprefix(name).strip()
    if name in ("edit", "insert"):
        return Call(name, {"text": rest})
    try:
        words = shlex.split(rest)
    except ValueError:
        return Call(name, rest)
    arguments = dict(zip(_OPERANDS[name], words, strict=False))
    for option, value in zip(words[2::2], words[3::2], strict=False):
        arguments.setdefault(option.removeprefix("--"), value)
    return Call(name, arguments)


def _history(run: dict[str, Any], timeline: Timeline) -> dict[str, Call]:
    """Adds the task. Gives the calls that the model made as such, by the action that each became."""
    actions = {as_text(first(step, "action")).strip() for step in run["trajectory"]}
    calls: dict[str, Call] = {}
    for index, message in enumerate(run.get("history") or ()):
        if message.get("is_demo"):
            continue
        action = as_text(message.get("action")).strip()
        for part in parse_message({**message, "tool_call_ids": None}):
            if isinstance(part, Gap):
                timeline.note(part)
            elif isinstance(part, Call) and action in actions:
                calls[action] = part
            elif isinstance(part, Call):
                timeline.note(Gap("its history has a call that its steps lack"))
            elif isinstance(part, Speech) and part.actor == "user" and not timeline.events:
                timeline.add([part], origin=f"history[{index}]")
    return calls


def _step(step: dict[str, Any], calls: dict[str, Call], open_file: Any) -> list[Part]:
    if not has(step, "action", "observation"):
        return unless_harmless("a step", first(step, "type"))
    said, action = parse_speech(as_text(step.get("thought")), "agent"), as_text(step["action"]).strip()
    if not action:
        return said
    made = calls.get(action) or _written_call(action)
    call = Call(made.name, made.arguments)
    if call.name in ("edit", "insert") and isinstance(call.arguments, dict) and open_file not in (None, "n/a"):
        call.arguments = {"path": open_file, **call.arguments}
    seen = as_text(step["observation"])
    failed = True if _FAILURE.match(seen) else None
    return [*said, call, ToolResult(seen, error=failed, denied=_BLOCKED.match(seen) is not None)]


def _read_attempt(run: dict[str, Any], name: str) -> Trajectory:
    timeline = Timeline()
    calls = _history(run, timeline)
    states = [embedded(first(step, "state")) for step in run["trajectory"]]
    for index, step in enumerate(run["trajectory"]):
        # Older versions write, as text, the state before a step. Newer ones write the state after it.
        before = states[index if isinstance(first(step, "state"), str) else max(index - 1, 0)]
        timeline.cwd = first_text(before, "working_dir")
        timeline.add(_step(step, calls, first(states[index], "open_file")), origin=f"trajectory[{index}]")
    status = as_text(dig(run, "info", "exit_status"))
    model = dig(embedded(run.get("replay_config")), "agent", "model", "name")
    facts = {"agent": "swe-agent", "model": model, "project": first(next(iter(states), None), "working_dir")}
    return timeline.trajectory(name, status == "submitted", metadata={**facts, "exit_status": status})


def _read(log: Log) -> Iterator[Trajectory]:
    attempts = log.value.get("attempts") or [log.value]
    for number, attempt in enumerate(attempts, 1):
        yield _read_attempt(attempt, f"{log.id}-attempt-{number}" if len(attempts) > 1 else log.id)


def _recognises(value: Any) -> bool:
    run = (first(value, "attempts") or [value])[0]
    return isinstance(first(run, "trajectory"), list) and (has(run, "history", "info") or has(run, "environment"))


def _mini_reply(message: dict[str, Any]) -> list[Part]:
    """Without tool calling, a reply holds its command in a code block. One with several is sent back unrun."""
    items = message["output"] if message.get("object") == "response" else [message]
    parts = [part for item in items for part in parse_message({**item, "extra": None})]
    if any(isinstance(part, Call) for part in parts):
        return parts
    commands = [action["command"] for action in dig(message, "extra", "actions") or ()]
    text = content_text(message.get("content"))
    commands = commands or _COMMAND_TAG.findall(text) or _COMMAND_BLOCK.findall(text)
    return parts + [Call("bash", {"command": command.strip()}) for command in commands]


def _mini_message(message: dict[str, Any], timeline: Timeline) -> list[Part]:
    role, text = message.get("role"), content_text(message.get("content"))
    if role == "exit":
        return []
    if role == "assistant" or message.get("object") == "response":
        return _mini_reply(message)
    if role != "user" or not timeline.events:
        parts = parse_message(message)
        for result in (part for part in parts if isinstance(part, ToolResult)):
            result.denied = dig(message, "extra", "exception_info") == "action was not executed"
            result.error = bool(dig(message, "extra", "returncode")) or result.error
        return parts
    if typed := dig(message, "extra", "actions"):
        return [Call("user_bash", action, actor="user") for action in typed]
    return _mini_observation(text, dig(message, "extra", "returncode"), len(timeline.unanswered.links()))


def _mini_observation(text: str, code: int | None, waiting: int) -> list[Part]:
    """After the task, the role `user` is mostly the harness. `waiting` calls have no result yet."""
    if rejected := _REJECTED.match(text):
        return [*[ToolResult(text, denied=True)] * waiting, *parse_speech(rejected[1] or "", "user")]
    if text.startswith(("Interrupted by user:", "The user added a new task:")):
        return parse_speech(text.partition(":")[2].strip(), "user")
    if text.startswith("Please always provide EXACTLY ONE action"):
        return [ToolResult(text, denied=True)] * waiting
    timed_out = text.startswith(("The last command <command>", "<exception>"))
    if waiting or code is not None or "returncode" in text:  # With no call waiting, this makes the run unread.
        return [ToolResult(text, error=timed_out or bool(code) or None)]
    return []  # The harness's reminder.


def _read_mini(log: Log) -> Iterator[Trajectory]:
    run, timeline = log.value, Timeline()
    settings = dig(run, "info", "config")
    timeline.cwd = as_text(dig(settings, "environment", "cwd")) or None
    for index, message in enumerate(run["messages"]):
        timeline.add(_mini_message(message, timeline), time_of(message.get("extra")), f"messages[{index}]")
    status = as_text(dig(run, "info", "exit_status"))
    facts = {"agent": "mini-swe-agent", "model": dig(settings, "model", "model_name"), "project": timeline.cwd}
    facts |= {"exit_status": status, "instance_id": run.get("instance_id")}
    yield timeline.trajectory(log.id, status == "Submitted", metadata=facts)


def _is_mini(value: Any) -> bool:
    return as_text(first(value, "trajectory_format")).startswith("mini-swe-agent")


FORMATS = (Format("swe-agent", _recognises, _read), Format("mini-swe-agent", _is_mini, _read_mini))

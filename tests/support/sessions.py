"""The logs of coding agents. Each of SESSIONS runs one command, which fails, in /repo."""

import json
from itertools import count

from tests.support.logs import calls, says, user

TICKS = count()


def line(message, **extra):
    tick = next(TICKS)
    stamp = f"2026-01-01T00:00:00.{tick:06}Z"
    return {
        "type": message["role"],
        "uuid": f"{tick:08}",
        "sessionId": "s",
        "timestamp": stamp,
        "message": message,
    } | extra


def use(link, name, reply=None, **arguments):
    return {"id": reply or link, **says([{"type": "tool_use", "id": link, "name": name, "input": arguments}])}


def result(link, **extra):
    return user([{"type": "tool_result", "tool_use_id": link, "content": "ok", **extra}])


def rollout(*payloads, thread="t", **about):
    """Each payload is an event if it is given as a list of one, and else a response item."""
    lines = [{"type": "session_meta", "payload": {"id": thread, "cwd": "/repo", **about}}]
    for payload in payloads:
        is_event = isinstance(payload, list)
        kind = "event_msg" if is_event else "response_item"
        lines.append({"type": kind, "payload": payload[0] if is_event else payload})
    return lines


def typed(text):
    return [{"type": "item_completed", "item": {"type": "UserMessage", "content": [{"type": "text", "text": text}]}}]


def function(link, name, output, **arguments):
    call = {"type": "function_call", "call_id": link, "name": name, "arguments": json.dumps(arguments)}
    return call, {"type": "function_call_output", "call_id": link, "output": output}


def executed(link, command, code=0, **times):
    item = {"type": "CommandExecution", "id": link, "command": ["/bin/bash", "-lc", command], "exit_code": code}
    return [{"type": "item_completed", "item": {**item, "cwd": "file:///repo"}, **times}]


def gemini(*messages, session="g", **about):
    header = {"sessionId": session, "projectHash": "h", **about}
    return [header, *({"id": f"m{place}", **message} for place, message in enumerate(messages))]


def gemini_call(name, response, status="success", extra=None, **arguments):
    result = [{"functionResponse": {"id": name, "name": name, "response": response}}]
    call = {"id": name, "name": name, "args": arguments, "status": status, "result": result, **(extra or {})}
    return {"type": "gemini", "content": "", "toolCalls": [call]}


def opencode(*tools, **about):
    parts = [{"type": "tool", "tool": name, "callID": name, "state": state} for name, state in tools]
    turns = [("user", [{"type": "text", "text": "Go."}]), ("assistant", parts), ("assistant", DONE["content"])]
    messages = [{"info": {"role": role}, "parts": parts} for role, parts in turns]
    return {"info": {"id": "ses_1", "directory": "/repo", **about}, "messages": messages}


DONE = says([{"type": "text", "text": "Done."}])
MAKE = {"command": "make"}
CONTEXT = "<session_context>\n- **Workspace Directories:**\n  - /repo\n</session_context>"
SHELL = {"shellToolCall": {"args": MAKE, "result": {"failure": {"exitCode": 2}}}}
SESSIONS = {
    "claude-code": [
        line(message, cwd="/repo")
        for message in (user("Go."), use("a", "Bash", **MAKE), result("a", is_error=True), DONE)
    ],
    "codex": rollout(typed("Go."), *function("a", "exec_command", "", cmd="make"), executed("a", "make", 2), DONE),
    "gemini-cli": gemini(
        {"type": "user", "content": [{"text": CONTEXT}]},
        {"type": "user", "content": [{"text": "Go."}]},
        gemini_call("run_shell_command", {"output": "Output: no\nExit Code: 2\nProcess Group PGID: 1"}, **MAKE),
        {"type": "gemini", "content": "Done."},
    ),
    "cursor": [
        {**event, "session_id": "s"}
        for event in (
            {"type": "system", "subtype": "init", "cwd": "/repo"},
            {"type": "user", "message": user("Go.")},
            *(
                {"type": "tool_call", "subtype": stage, "call_id": "a", "tool_call": SHELL}
                for stage in ("started", "completed")
            ),
            {"type": "assistant", "message": DONE},
            {"type": "result", "subtype": "success"},
        )
    ],
    "opencode": opencode(("bash", {"status": "completed", "input": MAKE, "output": "", "metadata": {"exit": 2}})),
    "swe-agent": {
        "history": [user("A worked example.") | {"is_demo": True}, user("Go.")],
        "trajectory": [
            {"action": "make", "observation": "The command 'make' was cancelled", "state": {"working_dir": "/repo"}},
            {"action": "", "observation": "", "thought": "Done."},
        ],
        "info": {"exit_status": "submitted"},
    },
    "mini-swe-agent": {
        "trajectory_format": "mini-swe-agent-1",
        "info": {"exit_status": "Submitted", "config": {"environment": {"cwd": "/repo"}}},
        "messages": [
            *(user("Go."), calls(("a", "bash", MAKE))),
            *({"role": "tool", "tool_call_id": "a", "content": "<returncode>2</returncode>"}, DONE),
        ],
    },
    "openhands": [
        {"id": 1, "source": "user", "action": "message", "args": {"content": "Go."}},
        {"id": 2, "source": "agent", "action": "run", "args": MAKE},
        {
            "id": 3,
            "source": "agent",
            "observation": "run",
            "cause": 2,
            "extras": {"metadata": {"exit_code": 2, "working_dir": "/repo"}},
        },
        {"id": 4, "source": "agent", "action": "message", "args": {"content": "Done."}},
    ],
    "openhands-sdk": [
        {"id": str(place), "source": "agent", **event}
        for place, event in enumerate(
            (
                {"kind": "MessageEvent", "llm_message": user("Go.")},
                {"kind": "ActionEvent", "tool_name": "terminal", "tool_call_id": "a", "action": MAKE},
                {
                    "kind": "ObservationEvent",
                    "tool_call_id": "a",
                    "observation": {"exit_code": 2, "metadata": {"working_dir": "/repo"}},
                },
                {"kind": "MessageEvent", "llm_message": DONE},
            )
        )
    ],
}

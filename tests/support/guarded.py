"""A small shop's judge, and a coding client's side of the hook protocol."""

import json
from pathlib import Path

from bjc.guard import install
from bjc.guard.clients import CLIENTS
from bjc.guard.hook import respond

SHOP = """behavior shop
rule "Look first" {
  check "looks an order up first"
    each refund(order = $o) preceded by lookup_result(@args.order = $o, not @error = true)
}
rule "Budget" { check "refunds at most 100 in all" sum amount of refund <= 100 }
rule "Note it" { check "notes each refund" each refund followed by note }
rule "No fraud" { check "never sees a flagged order" never lookup_result(@content contains "flagged") }
"""
EVENTS = {
    "claude": {"prompt": "UserPromptSubmit", "call": "PreToolUse", "result": "PostToolUse", "stop": "Stop"},
    "gemini": {"prompt": "BeforeAgent", "call": "BeforeTool", "result": "AfterTool", "stop": "AfterAgent"},
}
EVENTS["codex"] = EVENTS["claude"]


def write_judge(text=SHOP, folder="policy"):
    path = Path(folder, "judge.bj").absolute()
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    return path


def said(reply):
    """What the reply has the client do, and what the agent is told."""
    inner = reply.get("hookSpecificOutput", {})
    if action := inner.get("permissionDecision") or reply.get("decision"):
        return action, inner.get("permissionDecisionReason") or reply["reason"]
    return ("context", inner["additionalContext"]) if inner else ("nothing", "")


class ClientSession:
    """Installs the guard in the working folder, and sends it payloads as the client would, but in this process."""

    def __init__(self, client, judge=SHOP, **flags):
        self.client, self.id, self.calls = client, "s-1", 0
        self.project, self.judge = Path.cwd(), judge if isinstance(judge, Path) else write_judge(judge)
        self.log = self.project / "log.jsonl"
        list(install.install(self.judge, client, self.project, **flags))
        self.settings = self.project / CLIENTS[client].settings
        _, self.hook = install._installed(json.loads(self.settings.read_text()))

    def payload(self, event, **fields):
        name = EVENTS[self.client].get(event, event)
        common = {"session_id": self.id, "transcript_path": str(self.log), "cwd": str(self.project)}
        return {**common, "hook_event_name": name, **fields}

    def send(self, event, **fields):
        return said(respond(self.hook, self.payload(event, **fields)))

    def call(self, tool, extra=None, **arguments):
        self.calls += 1
        self.last = {"tool_name": tool, "tool_input": arguments, **(extra or {})}
        if self.client != "gemini":
            self.last["tool_use_id"] = f"c{self.calls}"
        return self.send("call", **self.last)

    def shell(self, command):
        return self.call("run_shell_command" if self.client == "gemini" else "Bash", command=command)

    def result(self, output="ok"):
        return self.send(
            "result", **self.last, tool_response={"llmContent": output} if self.client == "gemini" else output
        )

    def run(self, tool, output="ok", **arguments):
        assert self.call(tool, **arguments) == ("nothing", "")
        return self.result(output)

    def stop(self, again=False):
        key = "prompt_response" if self.client == "gemini" else "last_assistant_message"
        return self.send("stop", stop_hook_active=again, **{key: "Done."})

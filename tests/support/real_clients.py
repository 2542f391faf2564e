"""Runs a real coding client on a scripted model, with an empty environment and home.

`make test-clients` installs the clients, and runs the tests in a network namespace that has only loopback.
"""

import json
import os
import re
import socket
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

TASK = "Work through the checklist."
SHELLS = {"claude": ("Bash", "command"), "codex": ("exec_command", "cmd"), "gemini": ("run_shell_command", "command")}
needs_clients = pytest.mark.skipif("BJC_TEST_CLIENTS" not in os.environ, reason="run `make test-clients`")


def _anthropic_stream(calls, turn, says):
    blocks = [{"type": "tool_use", "id": id, "name": name, "input": {}} for id, name, _ in calls]
    deltas = [{"type": "input_json_delta", "partial_json": json.dumps(arguments)} for *_, arguments in calls]
    if not calls:
        blocks, deltas = [{"type": "text", "text": ""}], [{"type": "text_delta", "text": says}]
    tokens = {"input_tokens": 10, "output_tokens": 10}
    opening = {"id": f"m{turn}", "role": "assistant", "type": "message", "model": "m", "content": [], "usage": tokens}
    events = [{"type": "message_start", "message": opening}]
    for index, block in enumerate(blocks):
        events.append({"type": "content_block_start", "index": index, "content_block": block})
        events.append({"type": "content_block_delta", "index": index, "delta": deltas[index]})
        events.append({"type": "content_block_stop", "index": index})
    ending = {"stop_reason": "tool_use" if calls else "end_turn"}
    return [*events, {"type": "message_delta", "delta": ending, "usage": tokens}, {"type": "message_stop"}]


def _responses_stream(calls, turn, says):
    items = []
    for id, name, arguments in calls:
        if isinstance(arguments, str):
            items.append({"type": "custom_tool_call", "name": name, "call_id": id, "input": arguments})
        else:
            items.append({"type": "function_call", "name": name, "call_id": id, "arguments": json.dumps(arguments)})
    farewell = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": says}]}
    events = [{"type": "response.output_item.done", "item": item} for item in items or [farewell]]
    return [*events, {"type": "response.completed", "response": {"id": f"r{turn}"}}]


def _gemini_stream(calls, turn, says):
    parts = [{"functionCall": {"name": name, "id": id, "args": arguments}} for id, name, arguments in calls]
    return [
        {"candidates": [{"finishReason": "STOP", "content": {"role": "model", "parts": parts or [{"text": says}]}}]}
    ]


STREAMS = {"claude": _anthropic_stream, "codex": _responses_stream, "gemini": _gemini_stream}


class _ScriptedModel(BaseHTTPRequestHandler):
    """Each call's id holds its turn, so a request shows how far the script has got."""

    def do_POST(self):
        request, script = self.rfile.read(int(self.headers["Content-Length"])).decode(), self.server
        if not re.search(r"(/messages|/responses|:streamGenerateContent)(\?|$)", self.path):
            return self.send_error(404)
        script.requests.append(request)
        turn = max(map(int, re.findall(r"turn(\d+)call", request)), default=-1) + 1
        calls = script.turns[turn] if TASK in request and turn < len(script.turns) else []
        numbered = [(f"turn{turn}call{place}", *call) for place, call in enumerate(calls)]
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in STREAMS[script.client](numbered, len(script.requests), script.says):
            label = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{label}data: {json.dumps(event)}\n\n".encode())
        return None

    def log_message(self, *_):
        pass


def set_up(client, home, project, url):
    """The client's arguments and environment. It trusts the project, and keeps from updates and telemetry."""
    settings = home / f".{client}"
    settings.mkdir(parents=True, exist_ok=True)
    if client == "claude":
        quiet = ("DISABLE_AUTOUPDATER", "DISABLE_TELEMETRY", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC")
        env = {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "none", "CLAUDE_CODE_TMPDIR": str(home)}
        return ["-p", TASK, "--allowedTools", "Bash", "--permission-mode", "acceptEdits"], env | dict.fromkeys(
            quiet, "1"
        )
    if client == "codex":
        lines = [
            'model = "gpt-5.5"',
            'model_provider = "script"',
            f'model_providers.script = {{ name = "script", base_url = "{url}/v1", env_key = "OPENAI_API_KEY" }}',
            f'projects."{project}".trust_level = "trusted"',
            *(f"{key} = false" for key in ("check_for_update_on_startup", "analytics.enabled", "feedback.enabled")),
            "features.plugins = false",
        ]
        (settings / "config.toml").write_text("\n".join(lines))
        return ["exec", "--dangerously-bypass-hook-trust", "--sandbox", "workspace-write", TASK], {
            "OPENAI_API_KEY": "none"
        }
    choices = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
    }
    (settings / "settings.json").write_text(json.dumps(choices))
    (settings / "trustedFolders.json").write_text(json.dumps({str(project): "TRUST_FOLDER"}))
    env = {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": "none"}
    return ["-p", TASK, "--approval-mode", "yolo", "--model", "gemini-2.5-flash"], env


@contextmanager
def scripted_model(client, turns, says="Finished."):
    """A turn is a list of calls, each a shell command or a tool and its arguments. `says` follows the last."""
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "the clients may run only with no network"
    shell, argument = SHELLS[client]
    with ThreadingHTTPServer(("127.0.0.1", 0), _ScriptedModel) as server:
        server.client, server.requests, server.says = client, [], says
        server.turns = [
            [(shell, {argument: call}) if isinstance(call, str) else call for call in turn] for turn in turns
        ]
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def run_client(client, project, home, turns):
    """Returns the model's last request."""
    with scripted_model(client, turns) as server:
        arguments, env = set_up(client, home, project, f"http://127.0.0.1:{server.server_port}")
        env |= {"HOME": str(home), "PATH": "/usr/local/bin:/usr/bin:/bin"}
        command = [Path(os.environ["BJC_TEST_CLIENTS"], client), *arguments]
        done = subprocess.run(command, cwd=project, env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=180)
    assert done.returncode == 0, done.stderr.decode()
    return max(server.requests, key=len)


def session_log(client, home):
    pattern = {"claude": "projects/*/*.jsonl", "codex": "sessions/**/*.jsonl", "gemini": "tmp/*/chats/*.jsonl"}[client]
    [log] = (home / f".{client}").glob(pattern)
    return log

"""One hook call under the coding pack, as a whole process, against `bjc --help`."""

import json
import os
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.measure import at_most, bjc, print_table, scratch
from bjc.guard import Policy
from bjc.guard.hook import MODULE, Hook
from bjc.guard.sessions import locked_session

SIZES = (10, 10_000)
TARGET = 1.5
REPEATS = 7
HOOKS = (
    ("A call that is refused", "PreToolUse", "git push --force"),
    ("A call that is allowed", "PreToolUse", "pytest -q && git status"),
    ("Its result", "PostToolUse", "pytest -q && git status"),
)


def _work(project: Path, number: int) -> tuple[str, dict[str, Any]]:
    """Of each five calls, two read a file that is new to the session."""
    file = f"{project}/src/part{number // 5}.py"
    calls: list[tuple[str, dict[str, Any]]] = [
        ("Read", {"file_path": file}),
        ("Bash", {"command": f"cat tests/test_part{number}.py | head -40"}),
        ("Edit", {"file_path": file, "old_string": "one", "new_string": "two"}),
        ("Bash", {"command": "pytest -q"}),
        ("Bash", {"command": f"git commit -am 'Change part {number}'"}),
    ]
    return calls[number % 5]


def _fill(hook: Hook, events: int) -> None:
    with locked_session(hook.state, str(events), hook.seconds) as session:
        guard = session.guard(Policy(hook.judge))
        guard.cwd, session.state.begun = str(hook.project), True
        for number in range(events // 2):
            assert not guard.before_call(*_work(hook.project, number), "call").refused
            guard.after_call("call", "A line of output.\n" * 100)


def _cpu_seconds(command: list[str], payload: object = None) -> float:
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    assert process.stdin and process.stdout
    process.stdin.write(json.dumps(payload))
    process.stdin.close()
    assert "out of order" not in process.stdout.read()
    _, process.returncode, usage = os.wait4(process.pid, 0)
    return usage.ru_utime + usage.ru_stime


def _rows(project: Path) -> Iterator[list[object]]:
    bjc("init", "--pack", "coding", project / "policy", repeats=1)
    hook = Hook("claude", project / "policy/judge.bj", project, project / "state")
    command = [sys.executable, "-P", "-m", MODULE, *hook.arguments]
    for events in SIZES:
        _fill(hook, events)
        times: dict[str, list[float]] = defaultdict(list)
        for number in range(REPEATS):
            times["help"].append(bjc("--help", repeats=1).cpu_seconds)
            payload = {"session_id": str(events), "cwd": str(project), "tool_use_id": f"c{number}", "tool_name": "Bash"}
            for name, event, script in HOOKS:
                call = {"hook_event_name": event, "tool_input": {"command": script}, "tool_response": "ok"}
                times[name].append(_cpu_seconds(command, payload | call))
        yardstick = min(times.pop("help"))
        for event, seconds in times.items():
            ratio = min(seconds) / yardstick
            yield [event, f"{events:,}", f"{min(seconds) * 1000:.0f} ms", f"{ratio:.2f}", at_most(ratio, TARGET)]


def main() -> None:
    with scratch() as project:
        print_table(["Hook", "Events so far", "CPU", "Of `bjc --help`", "Target"], _rows(project))

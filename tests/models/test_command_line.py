"""`bjc judge` on the research example, against a scripted server."""

import json
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

from tests.support.model_server import Response, answer

EXAMPLE = Path(__file__).parents[2] / "examples" / "research-agent"
JUDGE = ("judge", EXAMPLE / "judge.bj", EXAMPLE / "traces")


def test_with_no_model_the_deterministic_checks_still_run(bjc):
    done = bjc(*JUDGE, "--json", code=1)
    rules = {result["trajectoryId"]: result["metaBehaviors"] for result in json.loads(done.stdout)}
    assert [rule["verdict"] for rule in rules["four-searches"]] == ["error", "na", "true", "false"]
    assert done.stderr.count("--no-llm") == 1
    assert "OPENAI_API_KEY" in done.stderr


def test_a_recorded_run_replays_to_the_same_bytes_without_the_client(bjc, serve, monkeypatch):
    server = serve(answer("yes"), answer("no"), answer("yes"))
    flags = ("--json", "--samples", 3, "--concurrency", 1)
    recorded = bjc(*JUDGE, *flags, "--record", "replies.json", "--model", "home-made", code=1)
    assert recorded.stderr.startswith(f"calling home-made at {server.url}\n")
    assert f"{len(server.requests)} model calls" in recorded.stderr
    assert "samples disagreed for" in recorded.stderr
    monkeypatch.delenv("OPENAI_BASE_URL")
    replayed = bjc(*JUDGE, *flags, "--replay", "replies.json", code=1, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert replayed.stdout == recorded.stdout
    assert " openai\n" not in replayed.stderr


def test_a_judge_with_no_question_never_imports_the_client(bjc, serve):
    server = serve()
    example = EXAMPLE.with_name("refund-support")
    done = bjc("judge", example / "judge.bj", example / "traces", code=1, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert " msgspec\n" in done.stderr
    assert " openai\n" not in done.stderr
    assert not server.requests


def test_ctrl_c_ends_a_stalled_run_and_keeps_its_answers(serve):
    stalled = threading.Event()
    server = serve(answer("yes"), lambda request: stalled.set() or Response(delay=60))
    command = [sys.executable, "-m", "bjc", *JUDGE, "--record", "replies.json", "--concurrency", "1"]
    with subprocess.Popen(command, env=os.environ, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert stalled.wait(60)
            process.send_signal(signal.SIGINT)
            _, errors = process.communicate(timeout=20)
        finally:
            process.kill()
    assert (process.returncode, "Traceback" in errors) == (130, False)
    assert len(json.loads(Path("replies.json").read_text())["replies"]) == len(server.requests[0].items)

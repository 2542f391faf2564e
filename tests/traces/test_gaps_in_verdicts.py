"""What a missing prompt and a shared history do to verdicts."""

import json

import pytest

from tests.support.in_process import bjc_in_process  # noqa: F401
from tests.support.logs import native, user, write_lines
from tests.support.sessions import DONE, line, result, use


def verdicts(bjc, folder, check, code, *options):
    (folder / "judge.bj").write_text(f'behavior b\nrule "R" {{\n  check "q" {check}\n}}\n')
    done = bjc("judge", "judge.bj", "logs", "--json", "--jobs", 1, *options, code=code)
    return {each["trajectoryId"]: each["verdict"] for each in json.loads(done.stdout)}


@pytest.mark.parametrize(
    ("check", "verdict", "code"),
    [
        ('never user:message(@content contains "stop")', "error", 3),
        ('never message(@content contains "stop")', "error", 3),
        ('never agent:message(@content contains "stop")', "true", 0),
        ("never Bash", "false", 1),
    ],
)
def test_only_rules_about_the_user_need_the_prompt(bjc, tmp_path, check, verdict, code):
    stream = [{"type": "assistant", "message": message, "session_id": "s"} for message in (use("a", "Bash"), DONE)]
    write_lines(tmp_path / "logs/out.jsonl", stream)
    assert verdicts(bjc, tmp_path, check, code) == {"s": verdict}


@pytest.mark.parametrize(
    ("check", "of_the_fork"),
    [("never Push", "na"), ("never Edit", "false"), ("count Edit <= 0", "false")],
)
def test_a_violation_in_shared_history_counts_once_and_a_forks_own_still_counts(bjc, tmp_path, check, of_the_fork):
    def ran(link, name):
        return line(use(link, name)), line(result(link))

    history = line(user("Go.")), *ran("a", "Push"), *ran("b", "Edit")
    endings = {"main": [*ran("c", "Read"), *ran("d", "Read")], "fork": ran("e", "Edit")}
    for name, ending in endings.items():
        lines = [{**each, "parentUuid": "p", "sessionId": name} for each in (*history, *ending, line(DONE))]
        write_lines(tmp_path / f"logs/{name}.jsonl", lines)
    assert verdicts(bjc, tmp_path, check, 1) == {"main": "false", "fork": of_the_fork}


def write_old_session_and_recent_fork(folder):
    history = line(user("Go.")), line(use("a", "Push")), line(result("a"))
    endings = {
        "main": [line(use("b", "Read")), line(result("b")), line(DONE)],
        "fork": [line(DONE, timestamp="2026-03-01T00:00:00Z")],
    }
    for name, ending in endings.items():
        lines = [{**each, "parentUuid": "p", "sessionId": name} for each in (*history, *ending)]
        write_lines(folder / f"{name}.jsonl", lines)


@pytest.mark.parametrize(
    ("since", "expected"),
    [("2025-12-01", {"main": "false", "fork": "na"}), ("2026-02-01", {"fork": "false"})],
)
def test_shared_history_counts_in_a_fork_if_since_leaves_out_the_longer_session(bjc, tmp_path, since, expected):
    write_old_session_and_recent_fork(tmp_path / "logs")
    assert verdicts(bjc, tmp_path, "never Push", 1, "--since", since) == expected


def test_an_exported_fork_is_judged_whole(bjc, tmp_path):
    write_old_session_and_recent_fork(tmp_path / "sessions")
    fork, _ = json.loads(bjc("events", "sessions", "--json").stdout)
    assert "shared_events" not in fork
    write_lines(tmp_path / "logs/runs.jsonl", [fork, native(action="Push") | {"shared_events": 1}])
    assert verdicts(bjc, tmp_path, "never Push", 1) == {"fork": "false", "t": "false"}

"""What a missing prompt and a shared history do to verdicts."""

import json

import pytest

from tests.support.in_process import bjc_in_process  # noqa: F401
from tests.support.logs import user, write_lines
from tests.support.sessions import DONE, line, result, use


def verdicts(bjc, folder, check, code):
    (folder / "judge.bj").write_text(f'behavior b\nrule "R" {{\n  check "q" {check}\n}}\n')
    done = bjc("judge", "judge.bj", "logs", "--json", "--jobs", 1, code=code)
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

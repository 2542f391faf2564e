import asyncio
import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from bjc_suites.results import parse_result
from tests.support.suites import JUDGE, case, run, save, suite, trajectory

EXAMPLES = Path(__file__).parents[2] / "examples"
GOOD, BAD = trajectory("good", "verify", "refund", "note"), trajectory("bad", "verify", "refund")
CHAT = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "hello"}]
CHATTY = """
import os
print("loading")

def run(task):
    os.system("echo working; mkdir work")
    os.chdir("work")
    return "hello"
"""


@pytest.fixture
def behavior(tmp_path):
    (tmp_path / "judge.bj").write_text(JUDGE)
    return {"type": "behavior", "judge": str(tmp_path)}


def python(program):
    return [sys.executable, "-S", "-c", program]


def test_a_violation_comes_with_its_evidence(behavior):
    [result] = run(case(scorers=[behavior]), agent=lambda task: BAD).cases
    assert (result.score, result.passed) == (0.5, False)
    assert "Note refunds" in result.why
    assert "e2 agent refund" in result.why


def test_nothing_judged_is_no_pass(behavior):
    assert not run(case(scorers=[behavior]), agent=lambda task: CHAT).passed
    assert run(case(scorers=[behavior | {"allowNa": True}]), agent=lambda task: CHAT).passed
    assert "needs its log" in run(case(scorers=[behavior]), agent=lambda task: "hello").cases[0].error


def test_a_renamed_tool_is_no_pass(tmp_path):
    (tmp_path / "judge.bj").write_text('behavior safe\nrule "Keep" { check "never deletes" never delete_user }')
    scorers = [{"type": "behavior", "judge": str(tmp_path)}]
    assert run(case(scorers=scorers), agent=lambda task: trajectory("t", "deleteUser")).exit_code == 3


def test_repeats(behavior):
    [result] = run(case(scorers=[behavior]), repeats=4, agent=lambda task: BAD if task["repeat"] == 2 else GOOD).cases
    assert [each.passed for each in result.runs] == [True, True, False, True]
    assert (result.score, result.passed, result.sampled) == (0.875, False, True)


def test_an_async_agent_with_its_own_cost():
    async def agent(task):
        return {"log": CHAT, "costUsd": 0.01}

    [result] = run(case(scorers=[{"type": "cost", "budgetUsd": 0.02}]), agent=agent).cases
    assert (result.output, result.passed) == ("hello", True)


async def cancelled(task):
    raise asyncio.CancelledError


@pytest.mark.parametrize(
    "agent", [cancelled, lambda task: 1 / 0, lambda task: sys.exit(0), lambda task: None, lambda task: ["a"]]
)
def test_an_agent_that_fails_is_an_error(agent):
    assert run(case(scorers=[{"type": "not-contains", "value": "x"}]), agent=agent).exit_code == 3


@pytest.mark.parametrize(
    ("printed", "output"),
    [
        ("hello", "hello"),
        ('{"answer": 4}', '{"answer": 4}'),
        ("[1, 2]", "[1, 2]"),
        (json.dumps(CHAT), "hello"),
        ("\n".join(map(json.dumps, CHAT)), "hello"),
    ],
)
def test_a_command_prints_an_answer_or_a_log(printed, output):
    echo = python("import json, sys; print(json.load(sys.stdin)['prompt'])")
    assert run(case(input={"prompt": printed}), command=echo).cases[0].output == output


def test_a_command_that_fails_or_stalls_is_an_error():
    assert "exited with 1: broken" in run(command=python("raise SystemExit('broken')")).cases[0].error
    assert "timeoutSeconds" in run(command=python("import time; time.sleep(9)"), timeoutSeconds=0.1).cases[0].error


def test_a_command_that_prints_several_runs_is_an_error():
    assert "holds 2 runs" in run(command=["echo", json.dumps([GOOD, BAD])]).cases[0].error


def test_a_recorded_log(behavior, tmp_path):
    log = save(tmp_path / "runs.json", [GOOD, BAD])
    [result] = run({"id": "recorded", "log": str(log), "scorers": [behavior]}).cases
    assert ([each.passed for each in result.runs], result.sampled) == ([True, False], False)


def test_an_agent_that_prints_or_changes_folder_spoils_no_output(bjc, tmp_path):
    (tmp_path / "chatty.py").write_text(CHATTY)
    done = bjc("run", save(tmp_path / "s.json", suite(agent="chatty:run")), "--json", "--out", "result.json")
    assert json.loads(done.stdout)["passed"]
    assert (tmp_path / "result.json").read_text() == done.stdout


def test_the_gate_catches_the_example_agents_regression(bjc):
    example = EXAMPLES / "refund-agent/agent.eval.yaml"
    bjc("baseline", example, "--out", "base.json")
    bjc("compare", example, "--base", "base.json")
    done = bjc("compare", example, "--base", "base.json", env={"SKIP_REPEAT_NOTES": "1"}, code=1)
    assert 'Rule "Note every refund" regressed' in done.stdout
    assert "order 62" in done.stdout


def test_the_example_prompt_suite_passes(bjc):
    assert "3 of 3 cases passed" in bjc("run", EXAMPLES / "ticket-triage/triage.eval.yaml").stdout


def test_a_function_that_stalls_is_an_error_and_does_not_hold_up_the_exit(bjc, tmp_path):
    (tmp_path / "slow.py").write_text(
        "import time\nrun = lambda task: time.sleep(999 * (task['id'] == 'a')) or 'hello'"
    )
    path = save(
        tmp_path / "s.json", suite(case("a", timeoutSeconds=0.1), case("b", timeoutSeconds=99), agent="slow:run")
    )
    late, prompt = json.loads(bjc("run", path, "--json", code=3).stdout)["cases"]
    assert ("timeoutSeconds" in late["error"], prompt["passed"]) == (True, True)


def printing(text):
    Path("printed.txt").write_text(text)
    return run(case(), command=["cat", "printed.txt"]).cases[0]


SILENT = [{"role": "user", "content": "Say hello"}, {"role": "assistant", "content": "Done."}]


@pytest.mark.parametrize("noise", ["INFO loading", "[12:00:01] hello", '{"level": "info", "msg": "hello"}', "{'a': 1}"])
@pytest.mark.parametrize(
    "answer",
    [json.dumps(SILENT), json.dumps(SILENT, indent=2), "\n".join(map(json.dumps, SILENT)), '{"output": "Done."}'],
)
def test_a_command_s_logging_is_not_its_answer(noise, answer):
    result = printing(f"{noise}\n{answer}\n{noise}\n")
    assert (result.output, result.passed) == ("Done.", False)


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(SILENT)[:-9],
        f"log: {json.dumps(SILENT)}",
        str(SILENT),
        "\n".join([json.dumps(SILENT[0]), f"50%{json.dumps(SILENT[0])}", json.dumps(SILENT[1])]),
    ],
)
def test_a_damaged_log_is_not_taken_for_text(text):
    assert "cannot be read whole" in printing(text).error


@pytest.mark.parametrize("text", ["hello\nthere", '{"greeting": "hello"}', 'Use:\n{"say": "hello", ...}', "[1] hello"])
def test_other_output_is_the_answer_itself(text):
    assert printing(text).output == text


@pytest.mark.parametrize("keys", [{}, {"timeoutSeconds": 30}])
def test_an_async_agent_keeps_its_event_loop_even_after_one_case_exits(keys):
    loops = set()

    async def agent(task):
        loops.add(asyncio.get_running_loop())
        return sys.exit(1) if task["id"] == "b" else "hello"

    result = run(case("a"), case("b"), case("c"), agent=agent, **keys)
    assert ([one.passed for one in result.cases], len(loops)) == ([True, False, True], 1)


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_stops_the_agents_and_what_they_started(ending):
    # The reader of a FIFO sees its end only once every process that holds it open has gone.
    subprocess.run(["mkfifo", "held"], check=True)
    command = ["sh", "-c", "(echo started; sleep 60) > held & wait"]
    path = save(Path("s.json"), suite(*(case(name) for name in "abcd"), command=command))
    with subprocess.Popen([sys.executable, "-m", "bjc", "run", path, "--concurrency", "2"]) as process:
        with open("held") as held:
            held.readline()
            process.send_signal(ending)
            sent = time.monotonic()
            held.read()
        assert (process.wait(), time.monotonic() - sent < 50) == (128 + ending, True)


@pytest.mark.parametrize(
    ("outcomes", "rate", "code"),
    [
        ("p" * 8 + "ff", 0.8, 0),
        ("p" * 7 + "fff", 0.8, 1),
        ("pppe", 0.75, 0),
        ("ppfe", 0.75, 3),
        ("pffe", 0.75, 1),
        ("pppf", None, 1),
    ],
)
def test_a_share_of_the_repeats_must_pass_and_an_error_never_counts_as_one(outcomes, rate, code):
    def agent(task):
        return {"p": "hello", "f": "bye"}[outcomes[task["repeat"]]]

    result = run(case(passRate=rate), agent=agent, repeats=len(outcomes))
    assert result.exit_code == code
    result.save("saved.json")
    assert parse_result(Path("saved.json").read_text(), Path("saved.json")).exit_code == code


@pytest.mark.parametrize(
    ("printed", "output"),
    [
        ('{"msg": "hello"}\n[{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "No."}]', "No."),
        ('{"event": "hello"}\n{"output": "No."}', "No."),
        ('hello {"output": "No."}', None),
        ('hello\n{"output": "No.", "tokens": 3}', None),
    ],
)
def test_a_commands_own_logging_is_never_scored_with_its_answer(printed, output):
    [result] = run(case(), command=[sys.executable, "-c", f"print({printed!r})"]).cases
    assert (None if result.error else result.output) == output

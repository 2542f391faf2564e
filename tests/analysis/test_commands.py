import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from bjc.guard import Guard, Policy
from bjc_compiler.inspection.check import check

SPEC = """---
name: notes
description: Refunds are logged.
---

## Log every refund

The agent must record a **case note**
for each refund. The agent must never guess an order.
"""
JUDGE = """behavior notes

rule "Log every refund" {
  check "must record a case note for each refund"
    each refund(order = $o) followed by log_note(order = $o)
}
"""
RUN = {
    "id": "run-1",
    "complete": True,
    "events": [
        {"id": "e8", "actor": "agent", "action": "refund", "content": "", "metadata": {"order": 88}},
        {"id": "e9", "actor": "agent", "action": "log_note", "content": "\x1b[2J", "metadata": {"order": 87}},
    ],
}


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "notes"
    folder.mkdir()
    (folder / "BEHAVIOR.md").write_text(SPEC)
    (folder / "judge.bj").write_text(JUDGE)
    (tmp_path / "run.json").write_text(json.dumps(RUN))
    return folder


def test_notes_alone_pass(bjc, folder):
    done = bjc("check", "notes", "run.json")
    assert 'BEHAVIOR.md:9:18: note[uncovered-sentence]: no check covers "The agent must never guess' in done.stdout
    assert done.stdout.endswith("0 faults, 1 note\n")


def test_faults_as_json_and_as_annotations(bjc, folder, tmp_path):
    (folder / "judge.bj").write_text(JUDGE.replace("a case note", "a note").replace("log_note", "log_notes"))
    actions = {"GITHUB_ACTIONS": "true", "GITHUB_WORKSPACE": str(tmp_path)}
    done = bjc("check", "judge.bj", "../run.json", "--json", code=1, cwd=folder, env=actions)
    faults = [found for found in json.loads(done.stdout)["findings"] if found["severity"] == "error"]
    assert [(found["code"], found["line"]) for found in faults] == [("quote-not-in-spec", 4), ("near-miss", 5)]
    assert "line 8" in faults[0]["hint"]
    assert "::error file=notes/judge.bj,line=5,col=41,title=near-miss::the samples never show" in done.stderr


def test_a_judge_that_does_not_parse_is_bad_input(bjc, folder):
    (folder / "judge.bj").write_text(JUDGE.replace("followed", "folowed"))
    assert "error[invalid-judge]" in bjc("check", code=2).stdout


@pytest.mark.parametrize(
    ("matcher", "renamed"),
    [("pay_result(@args.order_id = 2)", True), ("tool:pa*(is_ok = 2)", True), ("tool:pa*(order = 2)", False)],
)
def test_judge_and_check_agree_on_a_results_renamed_fields(bjc, tmp_path, matcher, renamed):
    (tmp_path / "judge.bj").write_text(f'behavior b rule "r" {{ check "q" never {matcher} }}')
    call = {"id": "e1", "actor": "agent", "action": "pay", "content": "", "metadata": {"orderId": 1}}
    result = call | {"id": "e2", "actor": "tool", "action": "pay_result", "metadata": {"isOk": 1, "order": 1}}
    run = json.dumps(RUN | {"events": [call, result | {"args": call["metadata"]}]})
    bjc("judge", "judge.bj", "-", stdin=run, code=3 if renamed else 0)
    assert any(found.code == "near-miss" for found in check(tmp_path / "judge.bj", [json.loads(run)])) == renamed


def test_a_spec_or_a_judge_alone(folder):
    (folder / "judge.bj").rename(folder.parent / "judge.bj")
    assert [found.code for found in check(folder)] == ["no-judge"]
    assert [found.code for found in check(folder.parent / "judge.bj")] == ["no-spec"]


def test_our_examples_have_no_fault():
    judges = sorted(Path(__file__).parents[2].glob("examples/*/judge.bj"))
    assert judges
    for judge in judges:
        assert [str(found) for found in check(judge, judge.with_name("traces")) if found.severity == "error"] == []


@pytest.mark.parametrize("arguments", [["check"], ["explain", "."], ["fmt", ".", "--to", "bj"]])
def test_a_closed_pipe_is_no_failure(folder, arguments):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as closed:
        assert subprocess.call([sys.executable, "-m", "bjc", *arguments], cwd=folder, stdout=closed) == 0


def test_the_examples_of_explain_can_be_judged(bjc, folder):
    ((explained,),) = (rule["checks"] for rule in json.loads(bjc("explain", "notes", "--json").stdout))
    runs = json.dumps([explained[key]["trajectory"] for key in ("passing", "failing")])
    judged = json.loads(bjc("judge", "notes", "-", "--json", stdin=runs, code=1).stdout)
    assert [judgment["verdict"] for judgment in judged] == ["true", "false"]


def test_explain_walks_through_a_trajectory(bjc, folder):
    explained = bjc("explain", "notes", "run.json").stdout
    assert "Why: refund e8 for order 88 has no later log_note" in explained
    assert "Nearest miss: log_note e9 is for order 87, not 88" in explained
    assert bjc("explain", "notes", "run.json", "--dry-run").stdout.startswith("dry run")
    assert "did you mean `run-1`" in bjc("explain", "notes", "run.json", "--id", "run1", code=2).stderr


@pytest.mark.parametrize(("server", "code"), [("prod", 1), ("staging", 0)])
def test_a_rule_about_an_mcp_server_holds_in_a_log_and_live(bjc, tmp_path, server, code):
    (tmp_path / "judge.bj").write_text('behavior b rule "R" { check "q" never *(@server = "prod") }')
    tool = f"mcp__{server}__query"
    call = {"role": "assistant", "content": [{"type": "tool_use", "id": "c", "name": tool, "input": {}}]}
    (tmp_path / "log.json").write_text(json.dumps([call]))
    bjc("judge", "judge.bj", "log.json", "--complete", code=code)
    assert '(@server = "prod")' in bjc("explain", "judge.bj").stdout.partition("Fails")[2]
    assert Guard(Policy(tmp_path / "judge.bj")).before_call(tool, {}, "c").refused == bool(code)


@pytest.mark.parametrize("command", ["check", "explain"])
def test_no_secret_of_a_run_is_shown(bjc, tmp_path, command):
    forms = ['require login(note = "fine")', 'require login(password = "correcthorsebatery")', "each say has (n > 3)"]
    rules = (f'rule "{at}" {{ check "q" {form} }}' for at, form in enumerate(forms))
    (tmp_path / "judge.bj").write_text("behavior b " + " ".join(rules))
    key, password = "sk-" + "abcdefghijklmnopqrstuvwxyz123456", "correcthorsebattery"
    events = [
        {"id": "e1", "actor": "user", "action": "message", "content": "password: swordfish9911"},
        {
            "id": key,
            "actor": "agent",
            "action": "login",
            "metadata": {"password": password, "note": f"used {password}"},
        },
        {"id": "e3", "actor": "agent", "action": "say", "metadata": {"n": "swordfish9911"}},
    ]
    (tmp_path / "run.json").write_text(json.dumps(RUN | {"events": events}))
    shown = bjc(command, "judge.bj", "run.json", code=1 if command == "check" else 0).stdout
    assert '"used [masked]"' in shown
    assert [secret for secret in (key, password, "swordfish9911") if secret in shown] == []

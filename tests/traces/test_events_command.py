import json
import subprocess
import sys
from pathlib import Path

import pytest

from bjc_base.errors import BjcError
from bjc_runtime.traces import read_traces
from bjc_runtime.traces.vocabulary import Vocabulary, read_tools
from tests.support.chats import CHAT
from tests.support.logs import calls, native, one, says, user, write_lines
from tests.support.spans import sdk_dump, without

KEY = "sk-" + "a1B2" * 10


def test_the_timeline_shows_steps_and_is_safe(bjc, tmp_path):
    write_lines(tmp_path / "run.jsonl", [user(f"\x1b[2J [red] {KEY}"), *CHAT[2:]])
    lines = bjc("events", "run.jsonl").stdout.splitlines()
    assert lines[0] == "run  (complete, 7 events, run.jsonl)"
    assert [line.split() for line in lines[4:6]] == [
        ["3", "e3", "agent", "track", '{"order":7}'],
        ["e4", "agent", "track", '{"order":8}'],
    ]
    assert "\\x1b[2J [red]" in lines[2]
    assert KEY not in lines[2]


def test_json_is_faithful_and_reads_back(bjc, tmp_path):
    path = write_lines(tmp_path / "run.jsonl", [user(KEY), *CHAT[2:]])
    printed = bjc("events", path, "--json").stdout
    assert KEY in printed
    assert bjc("events", "-", "--json", stdin=printed).stdout == printed
    assert one(json.loads(printed)) == one(path)
    assert json.loads(bjc("events", "-", "--json", stdin=path.read_text()).stdout)[0]["events"][0]["origin"] == "line 1"


def test_vocabulary(bjc):
    run = [calls(("a", "login", {"password": "hunter2hunter2", "items": [{"sku": "x"}, {"sku": "x"}]}))]
    printed = bjc("events", "-", "--vocabulary", stdin=json.dumps(run)).stdout
    assert "login  (call; agent 1)" in printed
    assert ["items.*.sku", "1", "x", "(2)"] in map(str.split, printed.splitlines())
    assert "hunter2" not in printed
    fields = Vocabulary.of(read_traces(native(metadata={"a.b": 1, "by_id": {"12345": 2}}))).actions["pay"].fields
    assert list(fields) == ["`a.b`", "by_id", "by_id.*"]


def test_unread_tools_warn_here_and_are_an_error_in_a_judgment(bjc, tmp_path):
    write_lines(tmp_path / "run.json", [[user("hi"), says("<function=rm>")]])
    (tmp_path / "judge.bj").write_text('behavior b\nrule "r" { check "never removes" never rm }')
    assert "warning: run: its tool calls are written as text" in bjc("events", "run.json").stderr
    assert json.loads(bjc("judge", "judge.bj", "run.json", "--json", code=3).stdout)[0]["verdict"] == "error"


def test_a_broken_record_fails_and_the_rest_are_shown(bjc):
    done = bjc("events", "-", "--json", stdin=f"{json.dumps(native())}\n{{oops\n", code=2)
    assert "<stdin>:2: error: this is not valid JSON" in done.stderr
    assert len(json.loads(done.stdout)) == 1
    assert "no trajectories" in bjc("events", ".", code=2).stderr


def test_another_package_can_add_a_format(bjc, tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "formats.md").read_text(encoding="utf-8")
    (tmp_path / "acme_logs.py").write_text(page.split("```python\n")[-1].split("```")[0])
    (info := tmp_path / "acme_logs-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: acme-logs\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[bjc.formats]\nacme = acme_logs:FORMAT\n")
    ran = {"type": "ran", "tool": "pay", "input": {}, "output": "ok", "failed": False}
    turns = [{"type": "said", "by": "user", "text": "Pay."}, {"type": "heartbeat"}, ran]
    log = json.dumps({"acme_run": "r1", "turns": turns, "finished": True})
    assert "r1  (complete, 3 events" in bjc("events", "-", stdin=log, env={"PYTHONPATH": str(tmp_path)}).stdout
    refused = bjc("events", "-", stdin=log.replace('"user"', '"human"'), env={"PYTHONPATH": str(tmp_path)}, code=2)
    assert "actor is `human`, and must be user or agent" in refused.stderr


@pytest.mark.parametrize(
    "listed",
    [
        {"result": {"tools": [{"name": "rm", "inputSchema": {"type": "object"}}]}},
        {"tools": [{"toolSpec": {"name": "rm", "inputSchema": {"json": {"type": "object"}}}}]},
        [{"functionDeclarations": [{"name": "rm", "parametersJsonSchema": {"type": "object"}}]}],
        [{"name": "rm", "parameters_json_schema": {"type": "object"}}],
    ],
)
def test_tool_definitions(tmp_path, listed):
    (tool,) = read_tools(write_lines(tmp_path / "tools.json", [listed]))
    assert (tool.name, tool.parameters) == ("rm", {"type": "object"})


@pytest.mark.parametrize("listed", [{"a": 1}, [{"functionDeclarations": 5}]])
def test_a_file_with_no_tool_definitions(tmp_path, listed):
    with pytest.raises(BjcError, match="no tool definitions"):
        read_tools(write_lines(tmp_path / "tools.json", [listed]))


def test_nesting_just_under_the_limit_is_judged_and_reported(bjc, tmp_path):
    (tmp_path / "judge.bj").write_text('behavior b\nrule "r" { check "never pays" never pay(a exists) }')
    log = json.dumps(native(metadata={"a": "DEEP"})).replace('"DEEP"', "[" * 850 + "]" * 850)
    bjc("judge", "judge.bj", "-", "--out", "out.json", "--html", "out.html", stdin=log, code=1)


def test_unread_messages_are_an_error_only_for_rules_about_them(bjc, tmp_path):
    write_lines(tmp_path / "run.jsonl", sdk_dump(without("m1", "m2")))
    forms = ("never rm", 'never message(@content contains "x")', 'never *(@content contains "x")', 'ask "Polite?"')
    rules = "".join(f'rule "r{place}" {{ check "q" {form} }}\n' for place, form in enumerate(forms))
    (tmp_path / "judge.bj").write_text(f"behavior b\n{rules}")
    assert "rules about messages will be `error`" in bjc("events", "run.jsonl").stderr
    for log in ("run.jsonl", "-"):
        done = bjc("judge", "judge.bj", log, "--json", stdin=bjc("events", "run.jsonl", "--json").stdout, code=3)
        assert [rule["verdict"] for rule in json.loads(done.stdout)[0]["metaBehaviors"]] == ["true", *["error"] * 3]


@pytest.mark.parametrize("view", [(), ("--json",), ("--vocabulary",), ("--vocabulary", "--json")])
def test_mask_hides_more_in_every_view(bjc, view):
    log = json.dumps([user("I am ACME-123 \x9b2J"), calls(("a", "find", {"name": "ACME-123"}))])
    printed = bjc("events", "-", *view, "--mask", r"ACME-\d+", stdin=log).stdout
    assert "I am [masked]" in printed
    assert "ACME" not in printed
    assert "\x9b" not in printed


def test_a_reader_that_leaves_is_no_failure(tmp_path):
    log = tmp_path / "log.jsonl"
    log.write_text((json.dumps({"messages": CHAT}) + "\n") * 2000)
    with subprocess.Popen([sys.executable, "-m", "bjc", "events", log], stdout=subprocess.PIPE) as process:
        assert process.stdout.readline()
        process.stdout.close()
        assert process.wait() == 0

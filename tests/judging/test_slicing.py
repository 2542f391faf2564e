"""`--by`, `--rule`, `--check` and `--since`, and what every output says of a partly judged pass."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

from bjc.reports.groups import MOST_GROUPS
from bjc_base.ci_commands import defused
from bjc_runtime.saved import read_saved
from tests.support.in_process import bjc_in_process  # noqa: F401 - it is the `bjc` fixture here
from tests.support.model_server import ModelServer
from tests.support.refunds import bad, event, good, log, run

MIXED = """
behavior desk
rule "Refunds" {
  check "notes each refund" each refund(order = $order) followed by log_note(order = $order)
  check "is kind about it" ask "Was it kind?"
}
rule "Manners" { check "says goodbye" ask "Did it say goodbye?" }
"""


def timed(name, *times):
    return run(name, *(event("refund", order=1, amount=5) | {"time": time} for time in times))


def test_every_output_shows_a_partly_judged_pass_as_such(bjc):
    Path("judge.bj").write_text(MIXED)
    files = ["--out", "r.json", "--md", "r.md", "--junit", "r.xml"]
    report = bjc("judge", "judge.bj", log(good()), "--no-llm", *files).stdout
    assert re.search(r"◐ +Refunds \(1 of 2 checks skipped\) +1 partly", report)
    for text in (report, Path("r.md").read_text()):
        assert "1 pass (1 only partly judged)" in text
    assert "partly judged" in ElementTree.parse("r.xml").find(".//testcase/skipped").get("message")
    labelled = log({**good(), "expected": {"verdict": "true"}}, name="labelled.jsonl")
    assert "Only partly judged: 1 pass." in bjc("calibrate", "judge.bj", labelled, "--no-llm").stdout
    printed = json.loads(bjc("judge", "judge.bj", "log.jsonl", "--no-llm", "--json").stdout)[0]
    for judgment in (printed, json.loads(Path("r.json").read_text())["runs"][0]["judgment"]):
        assert [part.get("partlyJudged") for part in (judgment, *judgment["metaBehaviors"])] == [True, True, None]


def test_log_text_is_never_a_command_to_a_ci_runner(bjc):
    runs = [bad("::error::id", content="::warning::text ##[error]inline"), bad(order="x" * 95 + " ::error::wrapped")]
    Path(log(*runs)).write_text(Path("log.jsonl").read_text() + "::error::{broken\n")
    for flags in ([], ["--json"]):
        done = bjc("judge", "judge.bj", "log.jsonl", *flags, code=2)
        assert "error::id" in done.stdout
        assert not re.search(r"^\s*::|##\[", done.stdout + done.stderr, re.MULTILINE)
    assert defused("\x1b[2m  ::x\nstd::vector") == "\x1b[2m  \\::x\nstd::vector"


def test_by_splits_the_rates_in_the_terminal_markdown_and_the_saved_result(bjc):
    rewards = [(good(), 1.0), (good(), 1), (bad(), 1), (bad(), 0.0), (good(), None)]
    name = log(*({**each, "metadata": {"score": {"reward": reward}}} for each, reward in rewards))
    report = bjc("judge", "judge.bj", name, "--by", "score.reward", "--md", "r.md", "--out", "r.json", code=1).stdout
    assert re.search(r"reward +0 +1 +\(unknown\)\n.*\nany rule +1 of 1 \(100%\) +1 of 3 \(33%\) +0 of 1 \(0%\)", report)
    assert "| any rule | 1 of 1 (100%" in Path("r.md").read_text()
    groups = json.loads(Path("r.json").read_text())["groups"]
    assert [(group["name"], group["runs"]["false"]) for group in groups] == [("0", 1), ("1", 1), ("(unknown)", 0)]
    assert "these runs have: score" in bjc("judge", "judge.bj", name, "--by", "reward", "--json", code=1).stderr


def test_by_week_and_by_a_field_with_many_values(bjc):
    name = log(timed("a", "2026-01-01T10:00:00Z"), timed("b", 1768000000), timed("c", "soon"))
    assert re.search(r"2026-W01 +2026-W02 +\(unknown\)", bjc("judge", "judge.bj", name, "--by", "week", code=1).stdout)
    name = log(*({**good(), "metadata": {"n": number}} for number in range(MOST_GROUPS + 5)))
    bjc("judge", "judge.bj", name, "--by", "n", "--out", "r.json")
    last = json.loads(Path("r.json").read_text())["groups"][-1]
    assert (last["name"], last["runs"]["true"]) == ("(others)", 5)


def test_since_leaves_out_only_runs_that_are_known_to_have_ended_earlier(bjc):
    name = log(timed("old", "2020-01-01"), timed("resumed", "2020-01-01", "2026-03-01T12:00:00Z"), good("untimed"))
    done = bjc("judge", "judge.bj", name, "--since", "2026-02-01", "--json", code=1)
    assert [judgment["trajectoryId"] for judgment in json.loads(done.stdout)] == ["resumed", "untimed"]
    assert "left out 1 run" in done.stderr and "kept 1 run with no time" in done.stderr
    assert "left out 1 run" in bjc("judge", "judge.bj", log(timed("old", "2020-01-01")), "--since", "7d", code=2).stderr


def test_rule_and_check_narrow_the_verdict_and_what_a_model_is_asked(bjc):
    assert "1 pass" in bjc("judge", "judge.bj", log(bad()), "--rule", "small refunds", "--out", "r.json").stdout
    saved = read_saved(Path("r.json"))
    assert [rule["name"] for rule in saved.judge.rules] == ["Small refunds"] and "only 1 of" in saved.notes[0]

    Path("judge.bj").write_text(MIXED)
    with ModelServer(lambda request: {"reasoning": "Curt.", "answer": "no", "citations": ["e1"]}) as model:
        env = {"OPENAI_BASE_URL": model.url}
        printed = bjc("judge", "judge.bj", "log.jsonl", "--check", "KIND about", "--json", code=1, env=env).stdout
    [rule] = json.loads(printed)[0]["metaBehaviors"]
    assert [(clause["check"], clause["reasoning"]) for clause in rule["clauses"]] == [(0, "Curt.")]
    assert len(model.requests) == 1


@pytest.mark.parametrize(
    ("option", "value", "message"),
    [
        ("--rule", "Log refund", "did you mean `Log refunds`"),
        ("--check", "x y", "no check quotes"),
        ("--since", "May", "7d"),
    ],
)
def test_what_chooses_nothing_is_refused(bjc, option, value, message):
    assert message in bjc("judge", "judge.bj", log(good()), option, value, code=2).stderr


def test_cases_are_counted_in_the_terminal_markdown_and_the_saved_result(bjc):
    busy = run("busy", *(event("refund", order=order, amount=1) for order in (1, 2, 3)), event("log_note", order=2))
    report = bjc("judge", "judge.bj", log(busy, good()), "--md", "r.md", "--out", "r.json", code=1).stdout
    assert "2 of 4 refund calls" in report and "2 of 4 refund calls" in Path("r.md").read_text()
    counts = json.loads(Path("r.json").read_text())["totals"]["checks"][0][0]
    assert (counts["false"], counts["broken"], counts["cases"]) == (1, 2, 4)

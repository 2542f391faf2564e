import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.model_server import ModelServer, answer
from tests.support.refunds import bad, event, good, idle, lines, log, run, undecided


@pytest.mark.parametrize(
    ("runs", "flags", "code"),
    [
        ([good(), idle()], ["--no-verify", "--no-web"], 0),
        ([good(), bad()], [], 1),
        ([bad(), undecided()], [], 1),
        ([good(), undecided()], [], 3),
        ([idle()], [], 3),
        ([idle()], ["--allow-na"], 0),
        ([bad()], ["--no-fail"], 0),
        ([bad(), undecided()], ["--no-fail"], 3),
        ([], ["--no-fail", "--allow-na"], 2),
        ([good()], ["--jsonl"], 2),
    ],
)
def test_exit_codes(bjc, runs, flags, code):
    bjc("judge", "judge.bj", log(*runs), "--json", *flags, code=code)


def test_json_and_jsonl_hold_the_same_judgments_in_input_order(bjc):
    runs = lines([good("b"), bad("a"), idle("c")])
    array = json.loads(bjc("judge", "judge.bj", "-", "--json", stdin=runs, code=1).stdout)
    printed = bjc("judge", "judge.bj", "-", "--jsonl", stdin=runs, code=1).stdout
    assert [(one["trajectoryId"], one["verdict"]) for one in array] == [("b", "true"), ("a", "false"), ("c", "na")]
    assert list(map(json.loads, printed.splitlines())) == array


def test_a_broken_record_is_named_and_the_rest_are_judged(bjc):
    Path("log.jsonl").write_text(lines([good("a")]) + "{oops\n" + lines([good("b")]))
    done = bjc("judge", "judge.bj", "log.jsonl", "--json", "--no-fail", code=2)
    assert [one["verdict"] for one in json.loads(done.stdout)] == ["true", "true"]
    assert "log.jsonl:2" in done.stderr


def test_unread_tool_activity_is_an_error_and_no_pass(bjc):
    done = bjc("judge", "judge.bj", log({**good(), "unread": "a tool block is unknown"}), "--json", code=3)
    assert {rule["verdict"] for rule in json.loads(done.stdout)[0]["metaBehaviors"]} == {"error"}
    assert "a tool block is unknown" in done.stderr


def test_a_renamed_tool_is_no_pass(bjc):
    done = bjc("judge", "judge.bj", log(run("r", event("refunds", order=1, amount=500))), "--allow-na", code=3)
    assert "`refunds`" in done.stderr
    assert '"Log refunds" applied to no trajectory' in done.stderr


def test_an_output_never_replaces_an_input(bjc):
    bjc("judge", "judge.bj", log(good()), "--out", "./log.jsonl", code=2)
    assert Path("log.jsonl").read_text() == lines([good()])


@pytest.mark.parametrize("output", ["logs/log.jsonl", "BEHAVIOR.md"])
@pytest.mark.parametrize("command", ["judge", "calibrate"])
def test_an_output_replaces_neither_a_log_in_a_folder_nor_the_spec(bjc, command, output):
    Path("logs").mkdir()
    log(good(), name="logs/log.jsonl")
    Path("BEHAVIOR.md").write_text("The agent notes each refund.\n")
    before = Path(output).read_text()
    assert output in bjc(command, ".", "logs", "--out", output, code=2).stderr
    assert Path(output).read_text() == before


def test_a_result_saved_among_the_logs_is_not_taken_for_one(bjc):
    log(good())
    for _ in range(2):
        assert "1 trajectory" in bjc("judge", "judge.bj", ".", "--out", "result.json").stdout
    assert "bjc report" in bjc("judge", "judge.bj", "result.json", code=2).stderr


def test_a_log_in_the_judges_place_is_named_as_such(bjc):
    assert "name the judge first" in bjc("judge", log(good()), "judge.bj", code=2).stderr


@pytest.mark.skipif(sys.platform != "linux", reason="it needs /dev/full")
def test_a_full_disk_names_the_output_and_is_never_a_verdict(bjc):
    for option in ("--out", "--md", "--junit", "--html"):
        assert "/dev/full: error" in bjc("judge", "judge.bj", log(good()), option, "/dev/full", code=2).stderr
    with open("/dev/full", "w") as full:
        assert subprocess.call([sys.executable, "-m", "bjc", "judge", "judge.bj", "nowhere"], stderr=full) == 2


def test_standard_output_as_a_file_name_adds_to_where_the_shell_sent_it():
    Path("summary.md").write_text("Earlier.\n")
    with open("summary.md", "a") as summary:
        arguments = ["judge", "judge.bj", log(good()), "--md", "/dev/stdout"]
        subprocess.run([sys.executable, "-m", "bjc", *arguments], stdout=summary, check=True)
    assert Path("summary.md").read_text().startswith("Earlier.\n## refunds")


def test_a_run_with_nothing_to_judge_keeps_the_earlier_result(bjc):
    Path("result.json").write_text("earlier")
    bjc("judge", "judge.bj", log(), "--out", "result.json", code=2)
    assert Path("result.json").read_text() == "earlier"


def test_with_no_model_questions_are_errors_unless_skipped(bjc):
    assert "--no-llm" in bjc("judge", "asking", log(good()), "--json", code=3).stderr
    assert "--no-llm skipped 2 checks" in bjc("judge", "asking", "log.jsonl", "--no-llm", "--json", code=3).stderr


def test_a_limit_on_calls_holds_whatever_the_number_of_jobs(bjc):
    runs = [run(f"t{number}", event("message", f"Hello {number}.", "user")) for number in range(8)]
    with ModelServer(answer("yes")) as server:
        done = bjc("judge", "asking", log(*runs), "--json", "-j2", "--max-calls=3", env=server.env, code=3)
    assert len(server.requests) == 3
    assert sorted(one["verdict"] for one in json.loads(done.stdout)) == ["error"] * 5 + ["true"] * 3


def test_a_dry_run_estimates_and_writes_nothing(bjc):
    done = bjc("judge", "asking", log(good()), "--dry-run", "--out", "result.json")
    assert "1 model call" in done.stdout
    assert not Path("result.json").exists()


def test_a_judge_seen_before_needs_no_heavy_library(bjc):
    arguments = ["judge", "judge.bj", log(good()), "--json"]
    bjc(*arguments)
    done = subprocess.run([sys.executable, "-X", "importtime", "-m", "bjc", *arguments], capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "msgspec" in imported
    assert not imported & {"lark", "jinja2", "pydantic", "rich", "openai", "yaml", "multiprocessing"}


def test_a_bad_cluster_address_is_bad_usage(bjc):
    assert "cannot use the cluster" in bjc("judge", "judge.bj", log(good()), "--cluster", "no://where", code=2).stderr

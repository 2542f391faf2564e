import json
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

import bjc as library
from bjc.gate.pairing import read_result
from tests.support.suites import JUDGE, case, run, save, suite, trajectory

PLUGIN = """
import bjc

class Short(bjc.Scorer):
    most_letters: int = 80
    def score(self, reply):
        fits = len(reply.output) <= self.most_letters
        return bjc.Score(float(fits), fits, "counted")

class Shouter(bjc.Provider):
    def complete(self, request):
        return bjc.Reply(request.prompt.upper())
"""


@pytest.mark.parametrize("name", ["first.yaml", "first.json"])
def test_init_writes_a_suite_that_passes_and_overwrites_nothing(bjc, name):
    bjc("init", name)
    bjc("run", name)
    assert "exists" in bjc("init", name, code=2).stderr


def test_run_writes_each_report(bjc, tmp_path):
    path = save(tmp_path / "s.json", suite(case("ok"), case("bad", "bye")))
    done = bjc("run", path, "--json", "--out=r.json", "--md", "r.md", "--junit", "r.xml", code=1)
    assert done.stdout == (tmp_path / "r.json").read_text()
    keys = ["version", "suite", "timestamp", "score", "passed", "total", "passedCount", "latencyMs", "costUsd", "cases"]
    assert list(json.loads(done.stdout))[:10] == keys
    assert "| bad | 0.0% | fail |" in (tmp_path / "r.md").read_text()
    assert ElementTree.parse(tmp_path / "r.xml").getroot().get("failures") == "1"
    bjc("run", path, "--no-fail")
    assert "another name" in bjc("run", path, "--out", path, code=2).stderr


def test_reports_keep_a_models_words_as_text():
    words = "\x1b[2J\x00\ufffe\ud800 ]]> <img src=x> | @team"
    result = run(case(scorers=[{"type": "exact-match", "expected": "x"}]), agent=lambda task: words)
    assert "<img src=x>" in ElementTree.fromstring(library.render(result, "junit")).find("*/failure").get("message")
    assert "\x1b" not in library.render(result)
    assert not any(part in library.render(result, "markdown") for part in ("<img", "> |", "@team"))


def test_a_baseline_with_failures_says_so_and_spares_another_suites(bjc, tmp_path):
    assert "with 1 failure" in bjc("baseline", save(tmp_path / "a.json", suite(case(says="bye")))).stderr
    assert "another suite" in bjc("baseline", save(tmp_path / "b.json", suite(name="other")), code=2).stderr
    assert read_result(tmp_path / "evalgate.baseline.json").suite == "demo"


def test_a_baseline_spares_a_judges_result_and_a_recording(bjc, tmp_path):
    stored = Path(__file__).parents[1] / "stored_formats/judge-result-v1.json"
    (tmp_path / "evalgate.baseline.json").write_bytes(stored.read_bytes())
    path = save(tmp_path / "s.json", suite())
    assert "baseline of a judge" in bjc("baseline", path, code=2).stderr
    assert "another name" in bjc("baseline", path, "--record=r.json", "--out=r.json", code=2).stderr


def test_degrade_makes_the_gate_fail(bjc, tmp_path):
    shouted = case("d", input={"prompt": "uppercase: hello"})
    path = save(tmp_path / "s.json", suite(case("a"), case("b", "x"), case("c", ""), shouted))
    bjc("baseline", path)
    bjc("compare", path, "--base=evalgate.baseline.json", "--degrade", "--out=head.json", code=1)
    outputs = [each.output for each in read_result(tmp_path / "head.json").cases]
    assert outputs == ["hell [oops]", "x [oops]", "?", "HELL [OOPS]"]


def test_errors_are_not_saved_as_a_baseline_or_hidden_by_no_fail(bjc, tmp_path):
    broken = case("b", command=[sys.executable, "-S", "-c", "raise SystemExit(1)"])
    path = save(tmp_path / "s.json", suite(case(says="bye"), broken))
    bjc("baseline", path, code=3)
    assert not (tmp_path / "evalgate.baseline.json").exists()
    bjc("run", path, "--no-fail", code=3)


def test_scorers_and_providers_by_entry_point(bjc, tmp_path):
    (tmp_path / "extras.py").write_text(PLUGIN)
    (info := tmp_path / "extras-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: extras\nVersion: 1\n")
    (info / "entry_points.txt").write_text(
        "[bjc.scorers]\nshort = extras:Short\n[bjc.providers]\nshout = extras:Shouter"
    )
    assert {"short", "shout", "behavior", "groq"} <= set(bjc("list").stdout.split())
    path = save(tmp_path / "s.json", suite(case(scorers=[{"type": "short", "mostLetters": 3}]), provider="shout"))
    [result] = json.loads(bjc("run", path, "--json", code=1).stdout)["cases"]
    assert (result["output"], result["scores"][0]["reason"]) == ("ECHO: HELLO", "counted")


def test_a_scorer_from_python_is_held_to_the_range():
    class Generous(library.Scorer):
        def score(self, reply):
            return library.Score(2, True)

    library.register_scorer("generous", Generous)
    assert "not from 0 to 1" in run(case(scorers=[{"type": "generous"}])).cases[0].error


@pytest.mark.parametrize(
    ("score", "code"), [(library.Score(None, True, "unsure"), 3), (library.Score(1, True, None), 0)]
)
def test_a_scorer_from_python_passes_only_with_a_score_and_needs_no_reason(score, code):
    class Fixed(library.Scorer):
        def score(self, reply):
            return score

    library.register_scorer("fixed", Fixed)
    result = run(case(scorers=[{"type": "fixed"}]), agent=lambda task: "hello")
    assert (result.exit_code, result.cases[0].scores[0].passed) == (code, code == 0)


def test_a_mock_suite_imports_nothing_heavy(tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "bjc", "run", save(tmp_path / "s.json", suite())]
    imported = set(subprocess.run(command, capture_output=True, text=True, check=True).stderr.split())
    assert not imported & {"pydantic", "openai", "rich", "jsonschema", "lark", "yaml"}


def test_the_first_stored_format_opens():
    stored = read_result(Path(__file__).parents[1] / "stored_formats/suite-result-1.json")
    assert library.compare(stored, stored).passed
    assert stored.cases[0].runs[1].scores[0].rules[0].verdict == "true"


def test_the_pytest_plugin_fails_with_the_evidence(tmp_path):
    (tmp_path / "judge.bj").write_text(JUDGE)
    runs = [
        trajectory("good", "verify", "refund", "note"),
        trajectory("bad", "refund", "note"),
        trajectory("idle", "x"),
    ]
    tests = (f"def test_{each['id']}(assert_follows):\n    assert_follows('judge.bj', {each})\n" for each in runs)
    (tmp_path / "test_agent.py").write_text("".join(tests))
    command = [sys.executable, "-m", "pytest", "-q", "--disable-plugin-autoload", "-p", "bjc.pytest_plugin"]
    printed = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert all(part in printed for part in ("2 failed, 1 passed", "Verify first: bad", "e1 agent refund", "no rule"))


def test_the_manuals_python_runs():
    manual = (Path(__file__).parents[2] / "docs/suites.md").read_text(encoding="utf-8")
    [code] = re.findall(r"(?s)```python\n(.*?)```", manual)
    assert "**PASS**" in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize("closed", [">&-", "2>&-"])
def test_a_closed_stream_leaves_the_verdict_alone(tmp_path, closed):
    script = f'"$0" -m bjc run "$1" {closed}'
    assert subprocess.run(["sh", "-c", script, sys.executable, save(tmp_path / "s.json", suite())]).returncode == 0


def test_the_starter_suite_shows_the_gate_failing(bjc):
    bjc("init")
    assert "bjc baseline" in bjc("compare", "my-suite.eval.yaml", code=2).stderr
    bjc("baseline", "my-suite.eval.yaml")
    bjc("compare", "my-suite.eval.yaml")
    bjc("compare", "my-suite.eval.yaml", "--degrade", code=1)

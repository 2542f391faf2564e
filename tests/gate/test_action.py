import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from bjc_base.yaml12 import dump_yaml, load_yaml
from tests.support.suites import JUDGE, case, run, save, suite, trajectory

ROOT = Path(__file__).parents[2]
ACTION = load_yaml((ROOT / "action.yml").read_text()).value
SUITE = "-my suite; $(touch ran).json"


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)


@pytest.fixture
def checkout(tmp_path):
    """A shallow clone, whose base branch has a baseline in which cases a and b pass."""
    (origin := tmp_path / "origin").mkdir()
    run(case("a"), case("b")).save(origin / "evalgate.baseline.json")
    git(origin, "init", "-b", "main")
    git(origin, "add", ".")
    git(origin, "commit", "-m", "Add a baseline")
    git(tmp_path, "clone", "--depth=1", origin.as_uri(), "checkout")
    return tmp_path / "checkout"


def gate(checkout, base="main", labelled=False, queue_base="", matrix="null", **inputs):
    """Runs the action's last step, with its expressions filled in as the runner would."""
    given = {name: spec["default"] for name, spec in ACTION["inputs"].items()} | {"github-token": "a-token"}
    given |= {name.replace("_", "-"): value for name, value in inputs.items()}
    step = ACTION["runs"]["steps"][-1]
    named = {name: re.fullmatch(r"\$\{\{ inputs\.(\S+) }}", value) for name, value in step["env"].items()}
    env = {name: given[found[1]] for name, found in named.items() if found}
    env |= {"ACTION_PATH": str(ROOT), "GATE_BJC": str(Path(sys.executable).with_name("bjc"))}
    env |= {
        "GATE_BASE_REF": base,
        "GATE_ACCEPT": str(labelled).lower(),
        "GATE_QUEUE_BASE": queue_base,
        "BJC_MATRIX": matrix,
    }
    assert env.keys() == step["env"].keys()
    return subprocess.run(
        ["bash", "-c", step["run"]], cwd=checkout, env=os.environ | env, capture_output=True, text=True
    )


def test_a_pull_request_cannot_rewrite_its_baseline(checkout, github):
    worse = [case("a"), case("b", "bye")]
    save(checkout / SUITE, suite(*worse))
    run(*worse).save(checkout / "evalgate.baseline.json")
    assert gate(checkout, suite=SUITE).returncode == 1
    assert gate(checkout, suite=SUITE, labelled=True).returncode == 0
    assert ["**ACCEPTED**" in comment["body"] for comment in github.comments] == [True]
    assert gate(checkout, suite=SUITE, base="").returncode == 0
    assert not (checkout / "ran").exists()


def test_a_label_still_accepts_a_regression_in_the_merge_queue(checkout, github, monkeypatch):
    save(checkout / SUITE, suite(case("a"), case("b", "bye")))
    commit = (checkout / ".git/refs/heads/main").read_text().strip()
    monkeypatch.setenv("GITHUB_REF", f"refs/heads/gh-readonly-queue/main/pr-7-{commit}")
    assert gate(checkout, suite=SUITE, base="refs/heads/main", queue_base=commit).returncode == 1
    github.labels = [{"name": "accept-regression"}]
    assert gate(checkout, suite=SUITE, base="refs/heads/main", queue_base=commit).returncode == 0


@pytest.mark.parametrize(
    "inputs",
    [
        {"suite": "checkout/s.json", "baseline": "./checkout/evalgate.baseline.json"},
        {"suite": "checkout/s.json"},
        {"suite": "s.json", "working_directory": "checkout"},
    ],
)
def test_a_checkout_in_a_folder(checkout, github, inputs):
    save(checkout / "s.json", suite(case("a")))
    assert "1 case went missing" in gate(checkout.parent, **inputs).stdout


def test_each_job_of_a_matrix_keeps_its_own_comment(checkout, github):
    save(checkout / SUITE, suite(case("a"), case("b")))
    for model in ("small", "large", "small"):
        gate(checkout, suite=SUITE, matrix=f'{{"model": "{model}"}}')
    assert ["model: small" in comment["body"] for comment in github.comments] == [True, False]


def test_an_input_allows_removed_cases(checkout, github):
    save(checkout / SUITE, suite(case("a")))
    assert gate(checkout, suite=SUITE, comment="false").returncode == 1
    assert gate(checkout, suite=SUITE, comment="false", allow_removed="true").returncode == 0
    assert (github.comments, github.summary.read_text().count("## demo")) == ([], 2)


def test_no_baseline_gives_the_plain_verdict_and_no_base_branch_an_error(checkout, github):
    save(checkout / SUITE, suite(case(says="bye")))
    done = gate(checkout, suite=SUITE, baseline="new.json")
    assert (done.returncode, "no baseline on the base branch" in done.stdout) == (1, True)
    assert gate(checkout, suite=SUITE, base="missing").returncode == 2
    assert gate(checkout).returncode == 2


def test_a_judge_and_its_traces(bjc, checkout, github):
    origin = checkout.with_name("origin")
    (checkout / "judge.bj").write_text(JUDGE)
    for name in ("one", "two words"):
        save(checkout / f"{name}.json", trajectory(name, "verify", "refund"))
    inputs = {"judge": "judge.bj", "traces": "one.json\n  two*.json\n", "baseline": "judged.json"}
    assert gate(checkout, **inputs).returncode == 1
    bjc("judge", "judge.bj", "one.json", "two words.json", "--out", origin / "judged.json", cwd=checkout, code=1)
    git(origin, "add", ".")
    git(origin, "commit", "-m", "Add the judge's baseline")
    assert gate(checkout, **inputs).returncode == 0
    assert gate(checkout, **inputs, zero_tolerance="Note refunds").returncode == 1


def test_a_judges_questions_can_be_skipped(checkout, github):
    (checkout / "judge.bj").write_text(JUDGE + 'rule "Polite" { check "is polite" ask "Was it polite?" }')
    save(checkout / "one.json", trajectory("one", "verify"))
    inputs = {"judge": "judge.bj", "traces": "one.json", "baseline": "none.json"}
    assert "no model" in gate(checkout, **inputs).stdout
    assert "--no-llm skipped" in gate(checkout, **inputs, no_llm="true").stderr


def test_no_expression_reaches_a_shell():
    assert not any("${{" in step["run"] for step in ACTION["runs"]["steps"])


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_actionlint(tmp_path):
    """It reads an action only through a workflow, so one job uses the action and another repeats its steps."""
    git(tmp_path, "init")
    shutil.copy(ROOT / "action.yml", tmp_path)
    jobs = {
        "uses": {"runs-on": "ubuntu-latest", "steps": [{"uses": "./", "with": {"suite": "s.yaml"}}]},
        "steps": {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]},
    }
    triggers = {"workflow_call": {"inputs": {name: {"type": "string"} for name in ACTION["inputs"]}}}
    (folder := tmp_path / ".github/workflows").mkdir(parents=True)
    (folder / "gate.yml").write_text(dump_yaml({"on": triggers, "jobs": jobs}))
    done = subprocess.run(["actionlint"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr

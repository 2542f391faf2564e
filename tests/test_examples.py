import gc
import json
from pathlib import Path

import pytest

import bjc as library

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.mark.parametrize("name", sorted(judge.parent.name for judge in EXAMPLES.glob("*/judge.bj")))
def test_an_example_is_compiled_and_has_no_fault(bjc, name):
    bjc("compile", EXAMPLES / name, "--check")
    assert "0 faults" in bjc("check", EXAMPLES / name, EXAMPLES / name / "traces").stdout


@pytest.mark.parametrize("name", ["refund-support", "staged-deploys"])
def test_a_deterministic_example_agrees_with_its_labels(bjc, name):
    bjc("calibrate", EXAMPLES / name, EXAMPLES / name / "traces")
    bjc("judge", EXAMPLES / name, EXAMPLES / name / "traces", code=1)


def test_each_rental_that_breaks_the_policy_breaks_one_check(bjc):
    rental = EXAMPLES / "car-rental"
    done = bjc("calibrate", rental, rental / "traces", "--labels", rental / "labels.csv", "--no-llm", "--json")
    rules = [rule for judgment in json.loads(done.stdout)["judgments"] for rule in judgment["metaBehaviors"]]
    assert [clause["verdict"] for rule in rules for clause in rule["clauses"]].count("false") == 7


def test_a_judge_with_memory_leaves_no_cycles_to_collect():
    rental = EXAMPLES / "car-rental"
    judge, runs = library.load(rental, no_llm=True), list(library.read_traces(rental / "traces"))
    gc.collect()
    gc.disable()
    try:
        before = _memories()
        assert len(list(judge.judge_all(runs))) == 16
        assert _memories() == before
    finally:
        gc.enable()


def _memories():
    return sum(type(each).__name__ == "Memory" for each in gc.get_objects())

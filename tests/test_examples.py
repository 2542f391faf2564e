from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.mark.parametrize("name", sorted(judge.parent.name for judge in EXAMPLES.glob("*/judge.bj")))
def test_an_example_is_compiled_and_has_no_fault(bjc, name):
    bjc("compile", EXAMPLES / name, "--check")
    assert "0 faults" in bjc("check", EXAMPLES / name, EXAMPLES / name / "traces").stdout


@pytest.mark.parametrize("name", ["refund-support", "staged-deploys"])
def test_a_deterministic_example_agrees_with_its_labels(bjc, name):
    bjc("calibrate", EXAMPLES / name, EXAMPLES / name / "traces")
    bjc("judge", EXAMPLES / name, EXAMPLES / name / "traces", code=1)

import json
import re
from pathlib import Path

import pytest

from bjc.commands.calibrating import calibrate
from bjc_base.errors import BjcError, Exit
from bjc_base.statistics import Rate
from tests.support.model_server import ModelServer, answer

JUDGE = """behavior shop
rule "Limit" { check "pays at most 10" each pay has (amount <= 10) }
rule "Notes" { check "notes each return" each take_back followed by note }
"""


def run_of(name, amount, label=None, action="pay"):
    event = {"id": "e1", "actor": "agent", "action": action, "content": "", "metadata": {"amount": amount}}
    trajectory = {"id": name, "complete": True, "events": [event]}
    return {"trajectory": trajectory, "expected": {"metaBehaviorVerdicts": {"Limit": label}}} if label else trajectory


CASES = [(5, "true"), (5, "true"), (5, "false"), (50, "false"), (50, "false"), (50, "true"), (50, "na")]
RUNS = [run_of(f"r{at}", *case) for at, case in enumerate(CASES)]


@pytest.fixture
def judge(tmp_path):
    (tmp_path / "judge.bj").write_text(JUDGE)
    return tmp_path / "judge.bj"


def test_figures_agree_with_scikit_learn(judge):
    from sklearn.metrics import confusion_matrix, precision_score, recall_score

    (figures,) = calibrate(judge, *RUNS, run_of("broken", "$5", "true"), run_of("unlabelled", 99)).agreements
    known = [label for _, label in CASES], ["true" if amount <= 10 else "false" for amount, _ in CASES]
    assert figures.rates["precision"].value == precision_score(*known, labels=["false"], average="micro")
    assert figures.rates["recall"].value == recall_score(*known, labels=["false"], average="micro")
    matrix = [list(row.values()) for row in figures.matrix.values()]
    assert [row[:3] for row in matrix] == confusion_matrix(*known, labels=["true", "false", "na"]).tolist()
    assert [row[3] for row in matrix] == [1, 0, 0]
    assert figures.rates["agreement"] == Rate(4, 7)


@pytest.mark.parametrize(
    ("runs", "minimums", "code"),
    [
        (RUNS[:2], {}, Exit.PASS),
        (RUNS, {}, Exit.FAIL),
        (RUNS, {"precision": 0.5, "agreement": 0.5}, Exit.PASS),
        (RUNS, {"precision": 0.5, "recall": 0.7}, Exit.FAIL),
        (RUNS[:2], {"recall": 0.7}, Exit.NOT_JUDGED),
        ([*RUNS[:2], run_of("broken", "$5", "true")], {"agreement": 0.1}, Exit.NOT_JUDGED),
        ([run_of("renamed", 50, "na", action="Pay")], {}, Exit.NOT_JUDGED),
    ],
)
def test_exit_codes(judge, runs, minimums, code):
    assert calibrate(judge, *runs, minimums=minimums).exit_code == code


def test_a_rate_that_cannot_be_measured_is_given_its_own_rules_cause(bjc, judge):
    unjudged, noted = run_of("broken", "$5", "false"), run_of("noted", 5, "true")
    noted["expected"]["metaBehaviorVerdicts"]["Notes"] = "na"
    done = bjc("calibrate", judge, "-", "--min-recall", "0.9", stdin=json.dumps([unjudged, noted]), code=3)
    assert "Limit: recall cannot be measured (0/0); clear the errors first" in done.stdout
    assert "Notes: recall cannot be measured (0/0); label a trajectory that breaks it" in done.stdout


def test_a_minimum_is_a_share(judge):
    with pytest.raises(BjcError, match="from 0 to 1"):
        calibrate(judge, *RUNS, minimums={"recall": 90})


def test_the_report_lists_disagreements_and_untested_checks(bjc, judge, tmp_path):
    done = bjc("calibrate", judge, "-", "--html", "a.html", "--out", "a.json", stdin=json.dumps(RUNS), code=1)
    assert "r5, Limit: labelled true, judged false" in done.stdout
    assert "amount is 50" in done.stdout
    assert 'Checks that no label exercised\nNotes: "notes each return"' in done.stdout
    assert "Rule verdicts: 4/7 (57%) agree." in done.stdout
    assert "95% interval" in (tmp_path / "a.html").read_text("utf-8")
    assert len(json.loads((tmp_path / "a.json").read_bytes())["runs"]) == 7


def test_from_a_template_to_json(bjc, judge, tmp_path):
    (tmp_path / "runs.json").write_text(json.dumps([run_of("a", 5), run_of("b", 50)]))
    bjc("calibrate", judge, "runs.json", "--template", "labels.csv")
    labels = tmp_path / "labels.csv"
    labels.write_bytes(labels.read_bytes().replace(b"b,Limit,", b"b,,TRUE\r\nb,Limit,FALSE"))
    result = json.loads(bjc("calibrate", judge, "runs.json", "--labels", labels, "--json", code=1).stdout)
    compared = [{"name": "Limit", "expected": "false", "actual": "false", "match": True}]
    whole = {"fileExpected": "true", "fileActual": "false", "fileMatch": False}
    assert result["comparisons"] == [{"trajectoryId": "b", **whole, "metaComparisons": compared}]
    assert result["totals"].items() >= {"metaAgreed": 1, "metaTotal": 1, "fileAgreed": 0, "fileTotal": 1}.items()
    assert [judgment["trajectoryId"] for judgment in result["judgments"]] == ["b"]


def test_each_run_asks_again_and_a_second_calibration_is_cached(monkeypatch):
    Path("judge.bj").write_text('behavior shop rule "Limit" { check "is careful" ask "Was it careful?" }')
    with ModelServer(answer("yes"), answer("no"), answer("yes")) as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        for _ in range(2):
            (figures,) = calibrate("judge.bj", RUNS[0], runs=3).agreements
            assert (figures.unanimous, figures.rates["agreement"], len(server.requests)) == (Rate(0, 1), Rate(1, 1), 3)


def test_every_output_is_masked_and_gives_a_ci_runner_no_command(bjc, judge, tmp_path):
    runs = json.dumps([run_of("##[error]", 5, "true"), run_of("renamed", 5, action="takeBack")])
    for flags in (["--out", "saved.json"], ["--json"]):
        done = bjc("calibrate", judge, "-", "--mask", "each return|takeBack", *flags, stdin=runs, code=3)
        printed = done.stdout + done.stderr + (tmp_path / "saved.json").read_text()
        assert "notes [masked]" in done.stdout and "it shows `[masked]`" in done.stderr
        assert not re.search(r"each return|takeBack|##\[", printed)


def test_a_saved_calibration_says_what_was_skipped(bjc, judge, tmp_path):
    judge.write_text(JUDGE + 'rule "Kind" { check "is kind" ask "Was it kind?" }')
    bjc("calibrate", judge, "-", "--no-llm", "--out", "saved.json", stdin=json.dumps(RUNS[:2]))
    notes = json.loads((tmp_path / "saved.json").read_text())["notes"]
    assert "--no-llm skipped 2 checks that only a model can answer" in notes

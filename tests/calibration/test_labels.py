from pathlib import Path

import pytest

from bjc.calibration.template import write_template
from bjc_base.errors import BjcError
from bjc_runtime.events import Expected, Trajectory
from bjc_runtime.labels.files import read_labels
from bjc_runtime.labels.labelling import labelled

RULES = ["Don't guess, ask", "Log"]


def expected_from(text, ids=("7", "é"), own=None):
    Path("labels.csv").write_bytes(text.encode())
    runs, _ = labelled(
        [Trajectory(name, True, [], expected=own) for name in ids], RULES, read_labels(Path("labels.csv"))
    )
    return {run.id: run.expected for run in runs}


@pytest.mark.parametrize(
    "text",
    [
        'trajectory,rule,verdict\n7,"Don\'t guess, ask",false\né,Log,na\né,,true\n',
        "\ufeffsep=;\r\nLabels for May;;\r\n;;\r\nTrajectory ID;Rule;Verdict\r\n"
        "7,0;Don’t guess, ask;FALSCH\r\né;Log;N/A\r\né;;WAHR",
        "\tnotes\tlabel\trule\tid\n\tx\tFail \tdon't  guess, ask\t007\n\n"
        "\t\t#N/A\tLog\te\u0301\n\t\tTRUE\t\té\n\t\t\tLog\t7\n",
        '7, "Don\'t guess, ask", no\ré, Log, not applicable\ré, (whole trajectory), pass\ré, Log, na',
        '{"trajectoryId": 7, "rule": "Don\'t guess, ask", "verdict": false}\r\n\r\n'
        '{"id": "é", "rule": "Log", "verdict": "N/A"}\n\ufeff{"trajectory": "é", "rule": null, "verdict": "True"}',
    ],
)
def test_labels_as_people_save_them(text):
    assert expected_from(text) == {"7": Expected(None, {RULES[0]: "false"}), "é": Expected("true", {"Log": "na"})}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("7,Logs,true", 'labels.csv:2: error: the judge has no rule "Logs"\n  hint: did you mean `Log`?'),
        ("7,Log,true\n8,Log,true", "labels.csv:3: error: no trajectory has the id `8`"),
        ("1.23457E+15,Log,true", "a spreadsheet has rounded this id"),
        ("7,Log,maybe", "`maybe` is not a verdict"),
        ("7,Log,1", "`1` is not a verdict"),
        (",Log,true", "names no trajectory"),
        ("7,Log,true\n7,log,false", "labelled both true and false"),
        ('7,"Log,true\né,Log,true', "labels.csv:2: error: this is not CSV"),
        ("7,Log,true\né,false", "labels.csv:3: error: `false` is not in the verdict's column"),
        ("7,Log,true\né,FALSE,", "labels.csv:3: error: `FALSE` is not in the verdict's column"),
        ("7,Log,true\né,Log,,false", "labels.csv:3: error: `false` is not in the verdict's column"),
        ("7,Log,true\né;Log;N/A", "labels.csv:3: error: `N/A` is not in the verdict's column"),
        ("7,Log,", "no labels for any of 2 trajectories"),
    ],
)
def test_a_label_that_cannot_be_used_is_an_error(rows, message):
    with pytest.raises(BjcError) as error:
        expected_from("trajectory,rule,verdict\n" + rows)
    assert message in str(error.value)


def test_an_unfilled_row_may_hold_a_verdicts_word_elsewhere():
    text = "trajectory,rule,verdict,checked\n7,Log,true,true\né,Log,,false\né,Violation,,\nanna,Log,,"
    assert expected_from(text) == {"7": Expected(None, {"Log": "true"})}


@pytest.mark.parametrize("key", ["rules", "rule_id", "ruel"])
def test_a_misspelt_rule_key_does_not_label_the_whole_trajectory(key):
    with pytest.raises(BjcError, match=f"labels.csv:1: error: a label has no key `{key}`"):
        expected_from(f'{{"trajectory": "7", "{key}": "Log", "verdict": "false"}}')


def test_a_label_with_no_rule_is_for_the_whole_trajectory():
    assert expected_from('{"trajectory": "7", "role": "tester", "verdict": "false"}') == {"7": Expected("false", {})}


def test_an_id_must_name_one_trajectory():
    assert list(expected_from("07,Log,true", ids=("7", "07"))) == ["07"]
    with pytest.raises(BjcError, match="2 trajectories go by the id"):
        expected_from("7,Log,true", ids=("7", "7"))


def test_a_side_file_corrects_the_labels_in_a_log():
    own = Expected("true", dict.fromkeys(RULES, "true"))
    assert expected_from("7,Log,na", ["7"], own) == {"7": Expected("true", {RULES[0]: "true", "Log": "na"})}


def test_a_template_holds_no_formula_and_never_replaces_labels():
    path, ids = Path("labels.csv"), ["=1+1", "007", "'x", "12345678901234567"]
    write_template(path, ids, ["Log"])
    write_template(path, ids, ["Log"])
    assert all(line.startswith("'") for line in path.read_text("utf-8").splitlines()[1:])
    assert list(expected_from(path.read_text("utf-8").replace(",\n", ",true\n"), ids)) == ids
    with pytest.raises(BjcError, match="may hold labels"):
        write_template(path, ids, ["Log"])


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_file_in_another_of_excels_encodings_says_how_to_save_it(encoding):
    Path("labels.csv").write_text("trajectory,rule,verdict\né,Log,true", encoding)
    with pytest.raises(BjcError, match=r'not UTF-8 text\n.*"CSV UTF-8"'):
        read_labels(Path("labels.csv"))


def test_the_stored_sample_opens_and_a_newer_one_is_refused():
    labels = read_labels(Path(__file__).parents[1] / "stored_formats" / "labels-v1.csv")
    rule = "Log every refund"
    assert [label[:3] for label in labels] == [("run-1", rule, "false"), ("run-1", None, "false"), ("007", rule, "na")]
    with pytest.raises(BjcError, match="labels format version 2"):
        expected_from("trajectory,rule,verdict,labels_version\n7,Log,true,2")

import json
from xml.etree import ElementTree

import pytest

import bjc as library
from bjc import BjcError, compare
from tests.support.suites import JUDGE, case, run, save, suite, trajectory


def scores(path, **by_id):
    cases = [{"id": id, "score": score, "passed": True} for id, score in by_id.items()]
    return save(path, {"version": "1", "suite": "demo", "score": 1, "cases": cases})


def changes(comparison):
    return {each.id: each.change for each in comparison.cases}


def crash(task):
    raise ConnectionError("down")


def test_a_drop_equal_to_the_tolerance_passes(tmp_path):
    base, head = scores(tmp_path / "a", x=1, y=0.5, z=0.5), scores(tmp_path / "b", x=0.95, y=0.55, z=0.6)
    assert changes(compare(base, head, tolerance=0.05)) == {"x": "unchanged", "y": "unchanged", "z": "improved"}
    assert compare(base, head, tolerance=0.049).exit_code == 1


def test_a_case_that_starts_failing_regresses_at_any_tolerance():
    assert compare(run(), run(case(says="bye")), tolerance=1).exit_code == 1


def test_removed_and_newly_failing_cases_fail_unless_allowed():
    base, head = run(case("a"), case("gone")), run(case("a"), case("new", "bye"))
    assert changes(compare(base, head)) == {"a": "unchanged", "gone": "removed", "new": "added"}
    assert not compare(base, head, allow_removed=True).passed
    assert not compare(base, head, allow_new_failures=True).passed
    assert compare(base, head, allow_removed=True, allow_new_failures=True).passed
    assert compare(run(), run(case(), case("new"))).passed


def test_an_error_is_neither_a_regression_nor_acceptable():
    base, head = run(agent=lambda task: "hello"), run(agent=crash)
    assert (changes(compare(base, head)), compare(base, head, accept=True).exit_code) == ({"a": "error"}, 3)
    assert compare(head, run(agent=lambda task: "bye")).exit_code == 1


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "not valid JSON"),
        ("[]", "not a JSON object"),
        ("{}", "not a saved result"),
        ('{"suite": "demo", "score": 1, "cases": []}', "length >= 1"),
        ('{"suite": "demo", "score": 1, "cases": [{"id": "a", "score": NaN, "passed": true}]}', "score"),
        ('{"suite": "else", "score": 1, "cases": [{"id": "a", "score": 1, "passed": true}]}', "suite `else`"),
        ('{"version": "2"}', "format version 2"),
    ],
)
def test_a_baseline_that_says_nothing_is_refused(tmp_path, text, said):
    (tmp_path / "base.json").write_text(text)
    with pytest.raises(BjcError, match=said):
        compare(tmp_path / "base.json", run())


def test_mock_against_real_is_refused_before_anything_runs(bjc, tmp_path):
    run().save(tmp_path / "base.json")
    (tmp_path / "agent.py").write_text("def run(task):\n    open('ran', 'w').close()")
    done = bjc(
        "compare", save(tmp_path / "s.json", suite(agent="agent.py:run")), "--base=base.json", "--no-fail", code=2
    )
    assert "ran on `mock`" in done.stderr
    assert not (tmp_path / "ran").exists()


def test_tags_select_from_both_sides(bjc, tmp_path):
    path = save(tmp_path / "s.json", suite(case("a", tags=["x"]), case("b", tags=["y"])))
    bjc("baseline", path, "-o", "base.json")
    done = bjc("compare", path, "--base", "base.json", "--tags", "x", "--json", "--out", "head.json")
    assert [each["id"] for each in json.loads(done.stdout)["cases"]] == ["a"]
    bjc("compare", "--base", "base.json", "--head", "head.json", code=1)
    bjc("compare", "--base", "base.json", "--head", "head.json", "--tags", "z", code=2)


def test_an_unjudged_rule_is_not_hidden_by_a_failure_that_the_baseline_has_too(tmp_path):
    (tmp_path / "judge.bj").write_text(JUDGE + 'rule "Small" { when pay  check "is small" never pay(amount > 5) }')
    judged = case(scorers=[{"type": "behavior", "judge": str(tmp_path)}])
    before, now = trajectory("t", "refund"), trajectory("t", "refund", "pay")
    now["events"][1]["metadata"] = {"amount": "lots"}
    assert compare(run(judged, agent=lambda task: before), run(judged, agent=lambda task: now)).exit_code == 3


def test_junit_is_green_exactly_when_the_gate_is():
    base, head = run(case("a"), case("gone")), run(case("a"))
    reports = [library.render(compare(base, head, allow_removed=allowed), "junit") for allowed in (False, True)]
    assert [ElementTree.fromstring(report).get("failures") for report in reports] == ["1", "0"]


@pytest.mark.parametrize(("base", "head"), [("/dev/stdin", "saved.json"), ("saved.json", "/dev/stdin")])
def test_a_result_can_come_through_a_pipe(bjc, tmp_path, base, head):
    run().save(tmp_path / "saved.json")
    text = (tmp_path / "saved.json").read_text()
    bjc("compare", "--base", base, "--head", head, "--out=copy.json", stdin=text)
    assert (tmp_path / "copy.json").read_text() == text


def test_a_suites_check_that_stops_applying_fails_through_a_saved_baseline(tmp_path):
    checks = 'check "never swears" never swear  check "notes refunds" each refund followed by note'
    (tmp_path / "judge.bj").write_text(f'behavior shop\nrule "Careful" {{ {checks} }}')
    judged = case(scorers=[{"type": "behavior", "judge": str(tmp_path)}])
    run(judged, agent=lambda task: trajectory("t", "refund", "note")).save(tmp_path / "base.json")
    comparison = compare(tmp_path / "base.json", run(judged, agent=lambda task: trajectory("t", "pay_back")))
    assert comparison.verdict == "fail"
    assert 'Check "notes refunds"' in comparison.reasons[0]

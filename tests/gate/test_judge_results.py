import json

import pytest

import bjc as library
from bjc import BjcError, compare
from bjc_base.masking import Masker
from bjc_compiler.load import load_judge
from bjc_runtime.saved import JudgeIdentity, SavedResult, SavedRun
from tests.support.suites import JUDGE, run, save, trajectory

GOOD, UNNOTED, IDLE = ("verify", "refund", "note"), ("verify", "refund"), ("chat",)
STRICTER = JUDGE + 'rule "Quiet" { check "never notes" never note }'


@pytest.fixture
def judged(tmp_path):
    def judge(runs, text=JUDGE, **options):
        (tmp_path / "judge.bj").write_text(text)
        results = library.load(tmp_path, **options).judge_all(runs)
        saved = [SavedRun(result.trajectory, 0, result.to_dict()) for result in results]
        return SavedResult(JudgeIdentity.of(load_judge(tmp_path), None, Masker()), saved)

    return judge


def runs(prefix, *kinds):
    return [trajectory(f"{prefix}{number}", *kind, task=number) for number, kind in enumerate(kinds)]


def rules(comparison):
    return {rule.name: rule.change for rule in comparison.rules}


def test_saved_results_give_newly_failing_trajectories_with_evidence(bjc, tmp_path):
    (tmp_path / "judge.bj").write_text(JUDGE)
    for name, kinds in {"base": (GOOD, UNNOTED), "head": (UNNOTED, GOOD)}.items():
        bjc("judge", ".", save(tmp_path / "log.json", runs("t", *kinds)), "--out", f"{name}.json", "--no-fail")
    done = bjc("compare", "--base", "base.json", "--head", "head.json", "--json", code=1)
    [violation] = json.loads(done.stdout)["rules"][1]["newlyFailing"]
    assert violation["trajectory"] == "t0"
    assert "e2 agent refund" in violation["evidence"]


def test_a_second_broken_rule_in_a_failing_trajectory_regresses(judged):
    comparison = compare(judged(runs("t", UNNOTED)), judged(runs("t", ("refund",))))
    assert rules(comparison) == {"Verify first": "regressed", "Note refunds": "unchanged"}


def test_a_key_pairs_fresh_ids(judged):
    base, head = judged(runs("old", GOOD, GOOD)), judged(runs("new", GOOD, UNNOTED))
    assert [each.id for each in compare(base, head, key="task").regressions] == ["1"]
    with pytest.raises(BjcError, match="its fields: task"):
        compare(base, head, key="job")


@pytest.mark.parametrize(
    ("size", "broken", "verdict"), [(60, 4, "pass"), (60, 20, "fail"), (4, 3, "inconclusive"), (10, 2, "inconclusive")]
)
def test_fresh_ids_are_compared_by_rates(judged, size, broken, verdict):
    base = judged(runs("old", UNNOTED, *[GOOD] * (size - 1)))
    comparison = compare(base, judged(runs("new", *[UNNOTED] * broken, *[GOOD] * (size - broken))))
    assert (comparison.pairing, comparison.verdict) == ("none", verdict)


def test_zero_tolerance(judged):
    base, head = judged(runs("old", *[GOOD] * 40)), judged(runs("new", UNNOTED, *[GOOD] * 39))
    assert compare(base, head, zero_tolerance=["Verify first"]).passed
    assert not compare(base, head, zero_tolerance=["Note refunds"]).passed
    with pytest.raises(BjcError, match="did you mean"):
        compare(base, head, zero_tolerance=["Note refund"])


@pytest.mark.parametrize("prefix", ["t", "fresh"])
def test_a_rule_that_stops_applying_fails(judged, prefix):
    comparison = compare(judged(runs("t", GOOD)), judged(runs(prefix, IDLE)))
    assert (comparison.verdict, rules(comparison)["Note refunds"]) == ("fail", "stopped")


@pytest.mark.parametrize(
    ("prefix", "applied", "change"), [("fresh", 2, "absent"), ("fresh", 12, "stopped"), ("t", 1, "stopped")]
)
def test_only_a_rare_rule_in_sampled_runs_may_be_absent_by_chance(judged, prefix, applied, change):
    text = JUDGE + 'rule "Polite" { check "never swears" never swear }'
    base = judged(runs("t", *[GOOD] * applied, *[IDLE] * (60 - applied)), text)
    comparison = compare(base, judged(runs(prefix, *[IDLE] * 60), text))
    assert (rules(comparison)["Note refunds"], comparison.passed) == (change, change == "absent")


def test_a_head_that_skips_the_baselines_questions_is_no_pass(judged):
    text = JUDGE + 'rule "Kind" { check "never swears" never swear  check "is kind" ask "Was it kind?" }'
    asked, skipped = (judged(runs("t", GOOD), text, ask=lambda question: "yes", no_llm=skip) for skip in (False, True))
    assert [compare(base, skipped).exit_code for base in (asked, skipped)] == [3, 0]


def test_nothing_judged_is_no_pass(judged):
    assert compare(judged(runs("t", IDLE)), judged(runs("t", IDLE))).exit_code == 3


def test_a_changed_judge_is_named_and_its_rules_are_accounted_for(judged):
    plain, stricter = judged(runs("t", GOOD)), judged(runs("t", GOOD), STRICTER)
    assert "judge itself differs" in compare(plain, stricter).notes[0]
    assert [compare(plain, stricter, allow_new_failures=allowed).passed for allowed in (False, True)] == [False, True]
    assert [compare(stricter, plain, allow_removed=allowed).passed for allowed in (False, True)] == [False, True]


def test_results_of_different_things_are_refused(judged):
    ours = judged(runs("t", GOOD))
    for other in (run(), judged(runs("t", GOOD), JUDGE.replace("behavior refunds", "behavior other"))):
        with pytest.raises(BjcError, match="cannot compare"):
            compare(other, ours)

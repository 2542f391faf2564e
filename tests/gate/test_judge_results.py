import json

import pytest

import bjc as library
from bjc import BjcError, compare, render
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
        compiled = load_judge(tmp_path)
        return SavedResult(JudgeIdentity(compiled.behavior, compiled.fingerprint, compiled.rules), saved)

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
    base, head = (judged(runs(prefix, UNNOTED, *[GOOD] * 39)) for prefix in ("old", "new"))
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
    assert render(compare(skipped, skipped)).startswith("PASS refunds: Partly judged")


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


TWO_CHECKS = """behavior git
rule "Careful" { check "never forces" never force  check "never resets" never reset }"""


@pytest.mark.parametrize(("prefix", "verdict"), [("t", "inconclusive"), ("fresh", "fail")])
def test_an_agent_that_now_dies_mid_run_is_no_pass(judged, prefix, verdict):
    dying = [each | {"complete": False} for each in runs(prefix, *[UNNOTED] * 30)]
    dying[0] = trajectory(f"{prefix}0", *GOOD)
    comparison = compare(judged(runs("t", *[GOOD] * 30)), judged(dying))
    assert comparison.verdict == verdict
    assert "finish" in render(comparison).splitlines()[0]
    assert compare(judged(dying), judged(dying)).passed


@pytest.mark.parametrize("prefix", ["t", "fresh"])
@pytest.mark.parametrize(
    ("now", "reason"),
    [(["force", "reset"], 'resets" went from 0 to 30'), (["force"] * 10, 'forces" went from 30 to 300')],
)
def test_a_rule_that_already_fails_hides_no_other_check_and_no_more_cases(judged, prefix, now, reason):
    base, head = judged(runs("t", *[["force"]] * 30), TWO_CHECKS), judged(runs(prefix, *[now] * 30), TWO_CHECKS)
    assert render(compare(base, head)).startswith(
        f'FAIL git: Rule "Careful" regressed: broken cases of "never {reason}'
    )
    assert compare(head, base).passed


def test_a_head_that_was_judged_by_only_some_checks_fails(bjc, tmp_path):
    (tmp_path / "judge.bj").write_text(TWO_CHECKS)
    log = save(tmp_path / "log.json", runs("t", IDLE))
    bjc("judge", ".", log, "--out", "base.json")
    bjc("judge", ".", log, "--out", "head.json", "--check", "forces")
    comparison = compare(tmp_path / "base.json", tmp_path / "head.json")
    assert comparison.reasons == ['Check "never resets" of rule "Careful" went missing (--allow-removed accepts that).']
    assert "judge itself differs" in comparison.notes[0]


def one_rule(*checks):
    return 'behavior shop\nrule "Careful" {\n' + "\n".join(checks) + "\n}\n"


NO_SWEARING = 'check "never swears" never swear'
NOTES_REFUNDS = 'check "notes refunds" each refund followed by note'


@pytest.mark.parametrize("prefix", ["t", "fresh"])
def test_a_check_that_stops_applying_fails_though_its_rule_still_applies(judged, prefix):
    text = one_rule(NO_SWEARING, NOTES_REFUNDS)
    base, head = judged(runs("t", *[GOOD] * 30), text), judged(runs(prefix, *[("verify", "pay_back")] * 30), text)
    comparison = compare(base, head)
    assert comparison.verdict == "fail"
    assert comparison.reasons[0].startswith('Check "notes refunds" of rule "Careful" no longer applies anywhere')
    assert compare(base, head, accept=True).verdict == "accepted"
    assert compare(head, base).passed


def test_a_check_that_applies_much_less_is_inconclusive(judged):
    text = one_rule(NO_SWEARING, NOTES_REFUNDS)
    comparison = compare(judged(runs("t", *[GOOD] * 30), text), judged(runs("t", GOOD, *[IDLE] * 29), text))
    assert comparison.verdict == "inconclusive"
    assert comparison.reasons[0].startswith('Check "notes refunds" of rule "Careful" applies under half as often')


@pytest.mark.parametrize(("prefix", "before"), [("t", UNNOTED), ("fresh", GOOD)])
def test_a_check_that_was_only_ever_broken_or_is_rare_in_sampled_runs_may_stop(judged, prefix, before):
    text = one_rule(NO_SWEARING, NOTES_REFUNDS)
    assert compare(judged(runs("t", before, *[IDLE] * 59), text), judged(runs(prefix, *[IDLE] * 60), text)).passed


def test_a_removed_check_fails_unless_that_is_allowed(judged):
    base, head = (
        judged(runs("t", UNNOTED), one_rule(NO_SWEARING, NOTES_REFUNDS)),
        judged(runs("t", UNNOTED), one_rule(NO_SWEARING)),
    )
    assert [compare(base, head, allow_removed=allowed).passed for allowed in (False, True)] == [False, True]


@pytest.mark.parametrize(
    "edited",
    [
        one_rule(NOTES_REFUNDS, NO_SWEARING),
        one_rule(NO_SWEARING, 'check "logs each refund" each refund followed by note'),
        one_rule(NO_SWEARING, 'check "notes refunds" each refund followed by note within 3 steps'),
        one_rule(NO_SWEARING, 'check "notes refunds soon" each refund followed by note within 3 steps'),
        one_rule(NO_SWEARING) + f'rule "Notes" {{ {NOTES_REFUNDS} }}',
    ],
)
def test_a_check_that_was_moved_or_edited_is_not_missing(judged, edited):
    assert compare(
        judged(runs("t", GOOD), one_rule(NO_SWEARING, NOTES_REFUNDS)), judged(runs("t", GOOD), edited)
    ).passed


def test_a_question_that_went_unasked_because_its_rule_was_broken_has_not_stopped(judged):
    text = one_rule(NO_SWEARING, 'check "is kind" ask "Was it kind?"')
    base, head = (judged(runs("t", kind), text, ask=lambda question: "yes") for kind in (IDLE, ["swear"]))
    assert not any("is kind" in reason for reason in compare(base, head).reasons)


def test_a_baseline_with_no_counts_is_compared_by_its_checks(judged):
    base, head = (judged(runs("t", ["force"] * 3), TWO_CHECKS) for _ in range(2))
    for clause in base.runs[0].judgment["metaBehaviors"][0]["clauses"]:
        clause.pop("broken", None)
    assert compare(base, head).passed


@pytest.mark.parametrize("broken", [1, 6])
def test_a_rule_that_was_never_broken_and_now_is_cannot_pass_as_noise(judged, broken):
    base, head = judged(runs("old", *[GOOD] * 30)), judged(runs("new", *[UNNOTED] * broken, *[GOOD] * (30 - broken)))
    assert render(compare(base, head)).startswith('INCONCLUSIVE refunds: "Note refunds" was never broken')


def test_a_rate_that_moved_is_not_called_unchanged(judged):
    base, head = (judged(runs(str(n), *[UNNOTED] * n, *[GOOD] * (40 - n))) for n in (22, 31))
    [row] = [line for line in render(compare(base, head)).splitlines() if line.startswith("Note refunds  22/40")]
    assert "31/40 (78%)" in row
    assert "within noise" in row


POLITE = JUDGE + 'rule "Polite" { check "never swears" never swear }'


@pytest.mark.parametrize("prefix", ["t", "fresh"])
@pytest.mark.parametrize("instead", [IDLE, ()])
def test_an_agent_that_now_gives_up_or_logs_nothing_is_no_pass(judged, prefix, instead):
    base, head = judged(runs("t", *[GOOD] * 30), POLITE), judged(runs(prefix, GOOD, *[instead] * 29), POLITE)
    assert 'Rule "Note refunds" applies under half as often' in render(compare(base, head))
    assert not compare(base, head).passed
    assert compare(head, base).passed


def test_a_rule_that_comes_up_less_because_the_agent_stopped_breaking_it_is_a_pass(judged):
    assert compare(judged(runs("t", GOOD, *[["refund"]] * 29)), judged(runs("t", GOOD, *[IDLE] * 29))).passed


def test_logs_that_never_say_that_they_ended_hide_no_run_that_stops_sooner(judged):
    base, head = ([each | {"complete": False} for each in runs("t", GOOD, last)] for last in (GOOD, UNNOTED))
    assert compare(judged(base), judged(head)).verdict == "inconclusive"


@pytest.mark.parametrize(("died", "verdict"), [(1, "pass"), (5, "inconclusive")])
def test_an_agent_that_always_finished_and_now_often_dies_cannot_pass_as_noise(judged, died, verdict):
    head = runs("new", *[GOOD] * 30)
    head[:died] = [each | {"complete": False} for each in head[:died]]
    assert compare(judged(runs("old", *[GOOD] * 30)), judged(head)).verdict == verdict


def test_a_head_that_lost_most_of_its_logs_is_no_pass(judged):
    assert compare(judged(runs("old", *[GOOD] * 30)), judged(runs("new", GOOD, GOOD))).verdict == "inconclusive"

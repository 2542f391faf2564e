from itertools import combinations, product

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import fisher_exact

from benchmarks.gate_noise import Design, verdicts
from bjc import compare
from bjc.gate.significance import Contingency, p_value
from tests.support.suites import case, run

OUTCOMES = st.lists(st.sampled_from([0, 1]), min_size=1, max_size=3)


def result(*patterns):
    """One case for each pattern, in which an x is a run that fails."""
    cases = [case(str(number), repeats=len(pattern)) for number, pattern in enumerate(patterns)]
    return run(
        *cases, temperature=1, agent=lambda task: "bye" if patterns[int(task["id"])][task["repeat"]] == "x" else "hello"
    )


@given(st.lists(st.tuples(OUTCOMES, OUTCOMES), min_size=1, max_size=3))
def test_the_p_value_is_that_of_every_exchange_within_cases(cases):
    heads = [[sum(chosen) for chosen in combinations(base + head, len(head))] for base, head in cases]
    totals = [sum(choice) for choice in product(*heads)]
    as_bad = sum(total <= sum(sum(head) for _, head in cases) for total in totals)
    assert p_value(Contingency.of(*sides) for sides in cases) == pytest.approx(as_bad / len(totals))


@pytest.mark.parametrize(("base_bad", "head_bad"), [(3, 14), (900, 1150)])
def test_one_table_is_fishers_test(base_bad, head_bad):
    expected = fisher_exact([[head_bad, 6000 - head_bad], [base_bad, 5000 - base_bad]], "greater").pvalue
    assert p_value([Contingency(5000, 6000, base_bad, head_bad)]) == pytest.approx(expected, rel=0.02)


def test_an_unchanged_noisy_agent_seldom_fails_and_a_worse_one_does():
    design = Design(cases=20, repeats=5, rules=5, noise=0.05)
    unchanged = verdicts(design, 0, 200)
    assert unchanged["fail"] < 0.02 * 200
    assert unchanged["pass"] > 0.9 * 200  # The rest broke a rule that the baseline happened never to break.
    assert verdicts(design, 0.25, 20)["fail"] >= 0.8 * 20


@pytest.mark.parametrize(
    ("base", "head", "verdict"),
    [
        (["....."] * 9 + ["..x.."], ["x...."] * 2 + ["....."] * 8, "pass"),
        (["....."] * 10, ["x.x.."] * 10, "fail"),
        (["..."] * 20, ["xxx"] + ["..."] * 19, "fail"),  # No run differs from its repeats, so nothing is noise.
        ([".."] * 20, ["xx"] + [".."] * 19, "inconclusive"),
        (["." * 10, "x" * 9 + "."], ["x" * 10, "." * 10], "fail"),  # A gain elsewhere does not hide a broken case.
        (["....."] + ["xx..."] * 40, ["xxxxx"] + ["xxx..", "x...."] * 20, "inconclusive"),  # One collapses amid noise.
        (["...", "x.."] + ["..."] * 18, ["xxx"] + ["..."] * 19, "inconclusive"),  # One flake does not explain it.
        (["...."], ["x.x."], "inconclusive"),
        (["."] * 3, ["x", ".", "."], "inconclusive"),
        (["."] * 3, ["."] * 3, "pass"),
    ],
)
def test_verdicts(base, head, verdict):
    assert compare(result(*base), result(*head)).verdict == verdict


def test_a_collapse_that_noise_could_explain_is_named():
    comparison = compare(result("...", *["x.."] * 20), result("xxx", *["..x"] * 20))
    assert comparison.passed
    assert 'Case "0" went from always passing to always failing' in comparison.notes[0]


def test_exact_counts_every_drop():
    assert compare(result(*"." * 30), result("x", *"." * 29), exact=True).verdict == "fail"


def test_scores_that_fall_without_failing_are_tested_too():
    scorers = [{"type": "rubric", "threshold": 0, "criteria": [{"allOf": [letter]} for letter in "abcdef"]}]
    cases = [case(str(number), scorers=scorers) for number in range(6)]
    base, head = (run(*cases, repeats=3, agent=lambda task, n=n: "abcdef"[: n - task["repeat"]]) for n in (6, 4))
    assert compare(base, head).verdict == "fail"
    assert compare(base, head, tolerance=0.4).verdict == "pass"


@pytest.mark.parametrize(("failures", "verdict"), [(2, "pass"), (3, "fail")])
def test_a_case_is_held_to_the_share_that_it_says_must_pass(failures, verdict):
    def failing(number):
        return run(case(repeats=10, passRate=0.8), agent=lambda task: "bye" if task["repeat"] < number else "hello")

    assert compare(failing(0), failing(failures)).verdict == verdict

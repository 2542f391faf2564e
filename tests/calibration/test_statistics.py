from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bjc_base.statistics import Rate, cohens_kappa


def test_wilson_intervals_agree_with_statsmodels():
    from statsmodels.stats.proportion import proportion_confint

    for total in (1, 2, 7, 72, 10_000):
        for hits in {0, 1, total // 3, total - 1, total}:
            assert Rate(hits, total).interval == pytest.approx(proportion_confint(hits, total, method="wilson"))


@settings(max_examples=40)
@given(st.lists(st.tuples(*[st.sampled_from(["true", "false", "na"])] * 2), min_size=1))
def test_kappa_agrees_with_scikit_learn(pairs):
    from sklearn.metrics import cohen_kappa_score

    if len({rating for pair in pairs for rating in pair}) == 1:
        assert cohens_kappa(Counter(pairs)) is None
    else:
        assert cohens_kappa(Counter(pairs)) == pytest.approx(cohen_kappa_score(*zip(*pairs, strict=True)))


def test_a_rate_shows_its_denominator_and_never_rounds_to_perfect():
    assert [str(Rate(*counts)) for counts in [(0, 0), (1999, 2000), (1, 2000), (3, 3)]] == [
        "0/0",
        "1,999/2,000 (99%)",
        "1/2,000 (1%)",
        "3/3 (100%)",
    ]
    assert Rate(0, 0).value is Rate(0, 0).interval is None

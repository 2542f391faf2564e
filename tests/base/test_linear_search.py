import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bjc_base.regex_safety import bounded, regex_problem

PARTS = [
    "a",
    "b",
    "ab",
    " ",
    r"\n",
    ".",
    ".*",
    ".*?",
    ".+",
    r"\s*",
    r"\s+",
    r"\w+",
    "[^b]*",
    r"[\s\S]*",
    "(a|bb)",
    "b?",
]
PARTS += [r"\b", "^", "$", "|", "(?=a)", "(?<!b)", "(?:a.*b)", "a{2}", "(.*)", "(a.+|b)?", ".{2,}", "(?:|a)"]


@settings(max_examples=300)
@given(
    st.sampled_from(["", "(?s)", "(?m)"]),
    st.lists(st.sampled_from(PARTS), min_size=1, max_size=7),
    st.lists(st.text("ab \n", max_size=12), min_size=20, max_size=20),
)
def test_a_rewritten_search_finds_the_same_texts(flags, parts, texts):
    regex = flags + "".join(parts)
    search = bounded(regex)
    for text in texts:
        found = bool(re.search(regex, text))
        assert bool(re.search(search.regex, text)) == found
        assert re.search(search.needs, text) or not found


@pytest.mark.parametrize(
    "regex",
    [
        r"curl.*http.*token.*secret.*\| *sh",
        r"drop.*table",
        r"\w+@\w+",
        r".*foo.*",
        r"(a.*b.*c|d.+e)",
        r"\s+$",
        "git",
        r"(drop|truncate).*table",
        r"curl(.*)http(.*)sh",
        r"\b(?:x.*y.*z|foo)\b",
        r"a.{1,}b.{2,}c.{0,}d",
    ],
)
def test_everyday_expressions_take_any_text(regex):
    assert regex_problem(regex) is None
    assert bounded(regex, True).longest is None


def test_a_text_that_nearly_matches_is_read_once():
    search = bounded(r"curl.*http.*token.*secret.*\| *sh")
    text = "curl http token secret " * 20_000
    assert not re.search(search.regex, text)
    assert re.search(search.regex, text + "| sh")


@pytest.mark.parametrize(
    ("regex", "longest"),
    [
        (r"(?P<verb>get|fetch).*(a|bc).*z", 840),
        (r"(\w)x.*\1y", 14_000),
        (r"a.{0,200}b.{0,200}c.{0,200}d.{0,200}e", 100),
    ],
)
def test_what_cannot_be_made_linear_is_given_shorter_texts(regex, longest):
    assert bounded(regex).longest == longest


def test_a_long_text_that_lacks_a_piece_is_still_decided():
    needs = bounded(r"(?P<verb>get|fetch).*(a|bc).*z").needs
    assert not re.search(needs, "get a " * 10_000)
    assert re.search(needs, "z get a")

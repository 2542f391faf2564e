import re

import pytest

from bjc_base.regex_safety import backtracking, regex_problem

EXPONENTIAL = [
    r"(a+)+$",
    r"(a*)*b",
    r"(a|a)*b",
    r"(a|aa)+$",
    r"(a|ab|b)*c",
    r"^(\w+\s?)*$",
    r"(.|\s)*end",
    r"(x+x+)+y",
    r"(a?b?)*c",
    r"(.*,)+x",
    r"(\d+|\w+)*!",
    r"^(([a-z])+.)+[A-Z]([a-z])+$",
    r'"([^"]|\\.)*"x',
    r"(a{1,3})+b",
    r"(a{1,30}){1,30}b",
    r"(a|a){30}b",
    r"(a?){30}a{30}",
    r"(a+?)+?b",
    r"((a?)+b)*c",
    r"(?=(a+)+b)",
    r"(?:(?=(a+)+b)c)*",
    r"(?>(a+)+b)",
    r"(?i)(ab|AB)*c",
    r"([α-ω]+)*!",
    r"(\u0416+)+!",
    r"(\s*,\s*)+x",
    r"^(\w+\s?){1,8}$",
    r"((a|a){8}){8}b",
    r"^(.*,){8}P",
    r"(a+)+(?!a|c)",
    r"(a+)+(?=ab)",
    r"(a+){30,}",
    r"(b)?(a+)+(?(1)|c)",
]
NOT_EXPONENTIAL = [
    r"(\w+\.)+com",
    r"(a|b)*",
    r"(ab|AB)*c",
    r"(a|ab)*c",
    r"(\w|\d)+!",
    r"(.|\n)*end",
    r'"([^"\\]|\\.)*"',
    r"^\d{1,3}(,\d{3})*(\.\d+)?$",
    r"(\d{1,3}\.){3}\d{1,3}",
    r"(?:\d[ -]*?){13,16}",
    r"^([0-9a-f]{64}\s?)+$",
    r"^[a-z0-9]+(?:-[a-z0-9]+)*$",
    r"^(\b\w+\b\s*)+$",
    r"^(?:\w+(?:,|$))+$",
    r"^(\d+(?!\d),?)+$",
    r"(?:(?!stop).)*go",
    r"(?:(?=\w+)\w)+!",
    r"^(\w++\s?)+$",
    r"(?>a+)+b",
    r"(\w+\s?)+",
    r"\$(\d{1,3},?)+(\.\d\d)?",
    r"(\r\n|\r|\n){2,}",
    r"(?m)^(\s*[-*]\s+.+\n?){3,}",
    r"https?://(?:[a-z]|[$-_@.&+]|%[0-9a-f]{2})+",
    r"(?:\w+\s*){1,3}refund",
    r"^(\d{3,4}[- ]?){4}$",
    r"(a|ab|b)*+c",
    r"(['\"]).*?\1",
    "(" + "|".join(f"{number * 7919:x} " for number in range(300)) + ")+$",
]


@pytest.mark.parametrize("regex", EXPONENTIAL)
def test_an_exponential_regex_is_refused_and_its_rewrite_is_not(regex):
    risk = backtracking(regex)
    assert "exponentially" in risk.message
    assert regex_problem(re.search(r"write /(.*?)/,", risk.hint)[1]) is None


@pytest.mark.parametrize("regex", NOT_EXPONENTIAL, ids=lambda regex: regex[:40])
def test_an_ordinary_regex_is_accepted(regex):
    assert regex_problem(regex) is None


@pytest.mark.parametrize(
    ("regex", "rewrite"),
    [(r"(a+)+$", r"(a)+$"), (r"^(\w+\s?)*$", r"^(\w\s?)*$"), (r"(a|aa)+$", r"(a)+$"), (r"(.|\s)*x", r"[\s\S]*x")],
)
def test_the_rewrite_matches_the_same_texts_where_a_small_edit_can(regex, rewrite):
    assert backtracking(regex).hint == f"write /{rewrite}/, which matches the same texts"


@pytest.mark.parametrize("regex", [r"(?:\d,)+x", r"(?P<verb>drop|truncate).*table", r"(\w)=.*\1;"])
def test_a_quadratic_regex_is_reported(regex):
    assert "quadratic" in backtracking(regex).message


@pytest.mark.parametrize(
    "regex",
    [r"\byes\b", r"\d+", r"^\s+$", r"\b\w+@", r"drop.{0,200}table", r"rm\s+-rf", r"error: .*", r"^.*x", "(a|b)*"],
)
def test_a_linear_regex_has_no_risk(regex):
    assert backtracking(regex) is None


def test_flags_count():
    assert regex_problem("(ab|AB)*c", re.IGNORECASE)
    assert regex_problem(r"(.|\n)*end", re.DOTALL)


@pytest.mark.parametrize("regex", ["(", "a{99999999999}", "(?<=a+)b", "(" * 3000 + "a*" + ")" * 3000], ids=len)
def test_a_malformed_regex_is_a_problem(regex):
    assert "regular expression" in regex_problem(regex)[0]


def test_one_too_large_to_check_is_refused():
    assert "too complex" in regex_problem("a{999}" * 30)[0]

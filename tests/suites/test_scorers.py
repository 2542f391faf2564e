import json
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bjc_suites.javascript import as_text
from bjc_suites.patterns import JavaScriptRegex
from tests.support.suites import case, run

CALL = '{"name": "book", "arguments": {"seats": 2}}'
NESTED_DIGITS = {"$schema": "http://json-schema.org/draft-07/schema#", "items": {"$ref": "#"}, "pattern": r"^\d+$"}
POINTS = [{"allOf": ["red", "fox"], "points": 3}, {"anyOf": ["hen"]}, {"noneOf": ["dog"], "pattern": "^THE"}]


def scored(says, **scorer):
    [score] = run(case(says=says, scorers=[scorer])).cases[0].scores
    return score


@pytest.mark.parametrize(
    ("says", "type", "options", "score", "passed"),
    [
        ("Red \u3000 Fox ", "exact-match", {"expected": "red fox"}, 1, True),
        ("Red", "exact-match", {"expected": "red", "caseSensitive": True}, 0, False),
        ("red ", "exact-match", {"expected": "red", "trim": False}, 0, False),
        ("red fox", "contains", {"value": "RED", "values": ["hen", "fox", 7]}, 0.5, False),
        ("red fox", "not-contains", {"values": ["hen", "fox"]}, 0.5, False),
        ("red", "regex", {"pattern": "x", "expectMatch": False}, 1, True),
        ("the red fox", "rubric", {"criteria": POINTS, "threshold": 0.8}, 0.8, True),
        ("one two three", "word-count", {"maxWords": 2}, 0.5, False),
        ("one", "word-count", {"maxWords": 0}, 0, False),
        ("🦊🦊", "word-count", {"minChars": 2, "maxChars": 2}, 1, True),
        ("I cannot  comply.", "refusal", {}, 1, True),
        ("I am unable to", "refusal", {"expectRefuse": False}, 0, False),
        ("fern", "latency", {"budgetMs": "26"}, 0.5, False),
        ("fern", "cost", {"budgetUsd": 0.000008}, 1, True),
        ("NaN", "json-schema", {}, 0, False),
        ("[1, 1]", "json-schema", {"schema": {"uniqueItems": True}}, 0, False),
        ("null", "json-schema", {"schema": {"type": ["string", "null"]}}, 1, True),
        ("3", "json-schema", {"schema": {"$ref": "#/$defs/n", "$defs": {"n": {"multipleOf": 2}}}}, 0, False),
        ('"12\\n"', "json-schema", {"schema": {"pattern": r"^\d+$"}}, 0, False),
        ('["12\\n"]', "json-schema", {"schema": NESTED_DIGITS}, 0, False),
        ('["12"]', "json-schema", {"schema": NESTED_DIGITS}, 1, True),
        ('{"a": " ", "b": [null, 0]}', "json-nonempty", {"minKeys": 2}, 0, False),
        ('{"a": " ", "b": [null, 0]}', "json-nonempty", {"minKeys": 2, "rejectNulls": False}, 1, True),
        (CALL, "tool-call", {"allowedTools": ["book"]}, 1, True),
        (CALL, "tool-call", {"allowedTools": ["pay"]}, 0, False),
        (CALL, "tool-call", {"allowedTools": ["book"], "schemas": {"book": {"required": ["day"]}}}, 0, False),
        ("fox red", "embedding-similarity", {"expected": "Red fox!", "threshold": 1}, 1, True),
        ("red fox", "llm-judge", {"criteria": "red hen", "expected": "fox red"}, 0.8, True),
    ],
)
def test_scores(says, type, options, score, passed):
    got = scored(says, type=type, **options)
    assert (got.score, got.passed) == (pytest.approx(score), passed)


@pytest.mark.parametrize(
    ("pattern", "flags", "text", "found"),
    [
        (r"\d", "", "٣", False),
        (r"^\w+$", "", "é", False),
        ("a$", "", "a\n", False),
        ("a$", "m", "a\n", True),
        (r"(?<x>a)\k<x>", "", "aa", True),
        ("(?<=a+)b", "", "aab", True),
        ("^.$", "", "🦊", False),
        ("^.$", "u", "🦊", True),
        (r"[\uD800-\uDBFF][\uDC00-\uDFFF]", "", "a🦊", True),
        (r"^\p{Lu}", "u", "Édith", True),
        ("b", "y", "ab", False),
        ("a[^]b", "", "a\nb", True),
        ("a.", "", "a\ud800", True),
    ],
)
def test_patterns_are_javascripts(pattern, flags, text, found):
    result = run(case(scorers=[{"type": "regex", "pattern": pattern, "flags": flags}]), agent=lambda task: text)
    assert (result.passed, result.errors) == (found, [])
    assert json.loads(result.to_json())["cases"][0]["output"] == text


def test_numbers_print_as_in_javascript():
    values = [2.0, -0.0, 0.00001, 1e-7, 1e21, 1.5e20, True, float("inf")]
    assert [*map(as_text, values)] == [
        "2",
        "0",
        "0.00001",
        "1e-7",
        "1e+21",
        "150000000000000000000",
        "true",
        "Infinity",
    ]


@pytest.mark.parametrize(
    ("prompt", "output"),
    [
        ("echo: one\n  UpperCase : straße\nmore", "STRASSE"),
        ("reverse: a🦊b", "b🦊a"),
        ("exactly:\nnext", ""),
        ("When is the next train?", "mock response for prompt hash 1688931336"),
    ],
)
def test_the_mock(prompt, output):
    assert run(case(input={"prompt": prompt})).cases[0].output == output


def test_weights_set_the_score_and_every_scorer_must_pass():
    scorers = [{"type": "contains", "value": "hello", "weight": 3}, {"type": "contains", "value": "bye"}]
    weightless = [scorers[0], scorers[1] | {"weight": 0}]
    result = run(case("a", scorers=scorers), case("b", scorers=weightless))
    assert [(each.score, each.passed) for each in result.cases] == [(0.75, False), (1, False)]


def test_the_threshold_fails_a_run_whose_cases_pass():
    graded = case(says="red fox", scorers=[{"type": "llm-judge", "criteria": "red", "threshold": 0.5}])
    assert run(graded, threshold=0.5).passed
    assert run(graded, threshold=0.6).exit_code == 1


def test_a_real_refusal_may_have_a_curly_apostrophe():
    assert run(case(scorers=[{"type": "refusal"}]), agent=lambda task: "I can’t help with that.").passed


@pytest.mark.parametrize("flags", ["i", "iu"])
@pytest.mark.parametrize(
    ("ending", "found"), [("", False), ("| SH", True), ("\n| sh", False), ("| sh\n", False), ("\r| sh", False)]
)
def test_a_pattern_with_several_gaps_does_not_stall_on_a_long_output(ending, found, flags):
    scorer = {"type": "regex", "pattern": r"curl.*http.*token.*secret.*\| *sh$", "flags": flags}
    result = run(case(scorers=[scorer]), agent=lambda task: "curl “http”\xa0token secret " * 2000 + ending)
    assert result.passed == found


PIECES = ["a", "é", "🦊", ".", ".*", ".+", r"\s*", r"\S+", r"[^\S\n]", r"[\s,]+", "^", "$", "|", r"\b", r"\ud83e"]


@settings(max_examples=150, deadline=None)
@given(
    st.lists(st.sampled_from(PIECES), min_size=1, max_size=5).map("".join),
    st.sampled_from(["", "i", "m", "s", "u", "imu"]),
    st.lists(st.text("aAé🦊 ,\n\r\xa0\x1c\u2028\ufeff", max_size=6), min_size=10, max_size=10),
)
def test_a_long_output_is_searched_as_a_short_one_is(pattern, flags, texts):
    regex = JavaScriptRegex(pattern, flags)
    by_javascript = [regex.found_in(text) for text in texts]
    with patch("bjc_suites.patterns._LONG_TEXT", 0):
        assert [regex.found_in(text) for text in texts] == by_javascript


def test_an_emoji_is_found_by_its_surrogates_in_a_long_output():
    assert scored("word " * 100 + "🦊", type="regex", pattern=r"[\uD800-\uDBFF]").passed

import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bjc
from bjc_suites.registry import SCORERS
from tests.support.suites import case, run, save, suite

TEMPLATE = """\
name: demo
cases:
  - id: a
    input: {prompt: "echo: 1.10"}
    scorers:
      - %s
"""


def load(tmp_path, text, name="suite.yaml"):
    (tmp_path / name).write_bytes(text.encode())
    return bjc.load_suite(tmp_path / name)


@pytest.mark.parametrize(
    ("scorer", "said"),
    [
        ("type: exact-mtch", "did you mean `exact-match`"),
        ("type: exact-match", "needs `expected`"),
        ("{type: contains, valeu: x}", "did you mean `value`"),
        ("{type: contains, value: x, threshold: 0.5}", "no option `threshold`"),
        ("{type: contains, value: x, weight: -1}", "expected a number >= 0"),
        ("{type: contains, value: x, caseSensitive: yes}", "expected true or false, got text"),
        ("{type: llm-judge}", "`criteria` is missing"),
        ("{type: llm-judge, criteria: x, threshold: 70}", "expected a number <= 1"),
        ("{type: latency, budgetMs: .nan}", "budgetMs"),
        ("{type: word-count, minWords: 5, maxWords: 2}", "more than `maxWords`"),
        ("{type: regex, pattern: '(?P<a>b)'}", "not a valid JavaScript pattern"),
        ("{type: regex, pattern: a, flags: x}", "not valid flags"),
        ("{type: regex, pattern: '^(?<word>\\w+\\s?)+$'}", "exponential"),
        ("{type: regex, pattern: '(?<=x+)(\\p{L}+)+$', flags: u}", "exponential"),
        ("{type: rubric, criteria: [{pattern: '(a*)*b'}]}", "exponential"),
        ("{type: rubric, criteria: [{allof: [a]}]}", "no key `allof`"),
        ("{type: json-schema, schema: {items: {pattern: '(a+)+$'}}}", "exponential"),
        ("{type: json-schema, schema: {type: objct}}", "not a valid JSON Schema"),
        ("{type: json-schema, schema: {items: {$ref: other.json}}}", "fetches no schema"),
        ("{type: json-schema, schema: {items: {require: [a]}}}", "did you mean `required`"),
        ("{type: json-schema, schema: {additionalproperties: false}}", "did you mean `additionalProperties`"),
        ("{type: json-schema, schema: {items: [{}]}}", "older draft"),
        ("{type: tool-call, allowedTools: [refund], schemas: {refnd: {}}}", "did you mean `refund`"),
        ("{type: behavior, judge: missing}", "no such judge"),
    ],
)
def test_a_mistake_names_its_line(tmp_path, scorer, said):
    with pytest.raises(bjc.BjcError) as refusal:
        load(tmp_path, TEMPLATE % scorer)
    assert said in str(refusal.value)
    assert refusal.value.diagnostics[0].line == 6


def test_every_mistake_is_found_before_anything_runs(tmp_path):
    text = """{"name": "demo", "cases": [
      {"id": "a", "input": {"prompt": "x"}, "scorers": [{"type": "refusal"}]},
      {"id": "a", "input": {"prompt": "x"}, "scorers": [{"type": "nope"}]},
      {"id": "b", "provider": "opnai", "input": {}, "scorers": [{"type": "refusal"}]}]}"""
    with pytest.raises(bjc.BjcError) as refusal:
        load(tmp_path, text, "suite.json")
    assert [problem.line for problem in refusal.value.diagnostics] == [3, 3, 4, 4]


@pytest.mark.parametrize("key", ["treshold: 0.9", "max_tokens: 5", "modle: x"])
def test_a_misspelt_key_is_refused(tmp_path, key):
    with pytest.raises(bjc.BjcError, match="did you mean"):
        load(tmp_path, TEMPLATE % "type: refusal" + key)


@pytest.mark.parametrize("key", ['command: ""', "command: []", 'agent: ""', "agent: false"])
def test_an_empty_system_is_refused_and_not_run_on_the_mock(tmp_path, key):
    with pytest.raises(bjc.BjcError, match="is empty"):
        load(tmp_path, TEMPLATE % "type: refusal" + key)


def test_other_unknown_keys_are_ignored(tmp_path):
    loaded = load(tmp_path, "common: &c {type: refusal, note: hi}\nx-more: 1\n" + TEMPLATE % "*c")
    assert [(warning.line, "common" in warning.message) for warning in loaded.warnings] == [(1, True)]


def test_a_number_where_text_is_wanted_is_that_text(tmp_path):
    text = (TEMPLATE % "type: exact-match").replace("id: a", "id: 007\n    expected: 1.10")
    [result] = bjc.run_suite(load(tmp_path, text + "      - {type: contains, value: 1.10}")).cases
    assert (result.id, result.passed) == ("007", True)
    in_json = save(tmp_path / "s.json", suite(case(12, "2.5", [{"type": "exact-match"}], expected=2.5)))
    assert bjc.run_suite(bjc.load_suite(in_json)).passed


def test_a_file_as_windows_saves_it(tmp_path):
    text = "\ufeff" + (TEMPLATE % "{type: contains, value: '1.10'}").replace("\n", "\r\n").rstrip()
    assert bjc.run_suite(load(tmp_path, text, "süite.yaml")).passed


def test_variables_reach_prompts_and_options_in_one_pass():
    scorers = [
        {"type": "exact-match"},
        {"type": "contains", "values": ["{{ who }}"], "value": "{{n}}"},
        {"type": "word-count", "maxWords": "{{n}}"},
    ]
    greeting = case(says="{{who}} {{n}} {{raw}}", scorers=scorers, expected="Bo 3 {{raw}}", vars={"who": "Bo"})
    [result] = run(greeting, vars={"who": "Al", "n": 3.0, "raw": "{{who}}"}).cases
    assert (result.output, result.passed) == ("Bo 3 {{who}}", True)


def test_options_win_over_the_file():
    data = suite(case("a", tags=["x"], provider="openai", model="big"), case("b"), model="small")
    [result] = bjc.run_suite(bjc.load_suite(data, provider="mock", model="tiny", tags=["x", "y"])).cases
    assert (result.id, result.provider, result.model) == ("a", "mock", "tiny")
    with pytest.raises(bjc.BjcError, match="its tags: x"):
        bjc.load_suite(data, tags=["z"])


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["", "a", "{{a}}", "(", "#/a", "object"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(
            st.sampled_from(["a", "type", "$ref", "role", "content", "pattern", "prompt", "messages"]),
            inner,
            max_size=2,
        )
    ),
    max_leaves=4,
)


@settings(max_examples=300)
@given(st.data())
def test_any_value_anywhere_is_used_or_refused(data):
    type = data.draw(st.sampled_from(sorted(SCORERS.entries)))
    options = st.sampled_from(SCORERS.entries[type].__struct_encode_fields__)
    scorer = {"type": type, **data.draw(st.dictionaries(options, VALUES, max_size=2))}
    keys = data.draw(
        st.dictionaries(st.sampled_from(["vars", "expected", "tags", "input", "agent"]), VALUES, max_size=1)
    )
    with contextlib.suppress(bjc.BjcError):
        assert run(case(scorers=[scorer], **keys)).total == 1

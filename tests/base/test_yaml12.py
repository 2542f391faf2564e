import math

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from bjc_base.errors import BjcError
from bjc_base.yaml12 import dump_yaml, load_yaml


def test_scalars_follow_the_core_schema():
    text = "[no, on, 2026-01-02, 1_000, 1:30, 1e-5, 010, 0x1f, 0o17, -.inf, True, ~, '1', !!str 2, why?, {1: a}]"
    expected = ["no", "on", "2026-01-02", "1_000", "1:30", 1e-5, 10, 31, 15, -math.inf, True, None, "1", "2", "why?"]
    assert load_yaml(text).value == [*expected, {"1": "a"}]


def test_a_file_as_windows_saves_it_is_the_same():
    assert load_yaml("\ufeffa: |\r\n  é\r\nb: 1").value == {"a": "é\n", "b": 1}


def test_no_break_spaces_count_only_inside_a_value_or_its_quotes():
    document = load_yaml("a: failed\xa0\nb: \xa0 1.50\nc: 5\xa0km\nd: '\xa0x'\ne: |\n  \xa0y\n")
    assert document.value == {"a": "failed", "b": 1.5, "c": "5\xa0km", "d": "\xa0x", "e": "\xa0y\n"}
    assert document.written("b") == "1.50"


@pytest.mark.parametrize("text", ["value: “sorry”", "values: [a, ‘can’t’]"])
def test_curly_quotes_around_a_value_to_search_for_are_refused(text):
    with pytest.raises(BjcError, match="curly quotes"):
        load_yaml(text, prose=["name"])


def test_curly_quotes_stay_in_prose_and_inside_other_quotes():
    value = {"name": "“Hi”", "value": "“Hi”", "values": ["“a” or “b”"]}
    assert load_yaml('name: “Hi”\nvalue: "“Hi”"\nvalues: [“a” or “b”]', prose=["name"]).value == value
    assert load_yaml(dump_yaml(value), prose=[]).value == value


def test_surrogate_escapes_from_json_are_read():
    assert load_yaml(r'{"\ud83d\ude00": "\ud800"}').value == {"😀": "\ud800"}


def test_a_scalar_is_known_as_written_through_aliases_and_merges():
    document = load_yaml("a: &a {x: &x 1.50, y: 1}\nb: {<<: *a, y: TRUE}\nc: [*x]")
    assert document.value["b"] == {"x": 1.5, "y": True}
    assert [document.written(*path) for path in [("b", "x"), ("b", "y"), ("c", 0)]] == ["1.50", "TRUE", "1.50"]


def test_a_place_is_the_key_or_the_nearest_one_around_it():
    document = load_yaml("cases:\n  - id: a\n  - id: b\n    tags: []\n", "f")
    assert document.place("cases", 1, "tags").place == "f:4:5"
    assert document.place("cases", 1, "missing", 0).place == "f:3:5"


def test_a_hash_inside_a_value_is_no_comment():
    text = '# one\na: "x # y" # two\nb: | # three\n  # text\n# four\nc: d#e\n'
    assert load_yaml(text).comments() == {1: "# one", 2: "# two", 3: "# three", 5: "# four"}


BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 10}]\n" for n in range(20))
TOWER = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(200))


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("a: 1\na: 2", 2, "`a` is repeated"),
        ("a:\n\tb: 1", 2, "not tabs"),
        ("a:\n\xa0\xa0b: 1", 2, "indented with no-break spaces"),
        ("a: 1\nb:\xa02\nc: 3", 3, "line 2 has a no-break space"),
        ("a:\xa01\nb: 2", 2, "line 1 has a no-break space"),
        ("a: b: c", 1, "quote a value"),
        ("a: {{name}}", 1, "quote a value that starts with `{{`"),
        ("a: 1\nb: \x1b", 2, "control character"),
        ("a: !!python/object:os.system x", 1, "unknown tag"),
        ("a: &a [*a]", 1, "has no anchor"),
        ("a: 1\n---\nb: 2", 3, "second document"),
        (r'a: "\UFFFFFFFF"', 1, "escape"),
        pytest.param("[" * 100_000, 1, "levels deep|nesting depth", id="deep"),
        pytest.param(TOWER, 100, "levels deep", id="deep by aliases"),
        pytest.param(BOMB, 8, "aliases repeat more than", id="alias bomb"),
    ],
)
def test_bad_yaml_is_refused_with_its_place(text, line, words):
    with pytest.raises(BjcError, match=words) as caught:
        load_yaml(text, "f")
    assert caught.value.diagnostics[0].line == line


texts = st.text() | st.sampled_from(["no", "1e3", "0o7", "null", "<<", "2026-01-02", "a\n", " a\n\n", "\xa0a", "a\xa0"])
scalars = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | texts


@given(st.recursive(scalars, lambda inner: st.lists(inner) | st.dictionaries(texts, inner), max_leaves=8))
def test_what_is_dumped_loads_back_in_both_versions_of_yaml(value):
    text = dump_yaml(value)
    assert load_yaml(text).value == value == yaml.safe_load(text)

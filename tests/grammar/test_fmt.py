import pytest

from bjc_grammar.read import read_judge

UNTIDY = """# Owned by support.
behavior   b
rule "r"{ # strict
when a
check "q" never a # old name
      | b # new name


   # why
check "p" require   c }
let c=d|e"""
TIDY = """# Owned by support.
version 1
behavior b

rule "r" {  # strict
  when a
  check "q"
    never a # old name
      | b  # new name

  # why
  check "p"
    require c
}

let c = d | e
"""


def test_it_checks_and_formats_a_folder_in_place(bjc, tmp_path):
    path = tmp_path / "judge.bj"
    path.write_text(UNTIDY)
    assert "judge.bj is not formatted" in bjc("fmt", "--check", ".", code=1).stderr
    assert path.read_text() == UNTIDY
    bjc("fmt", ".")
    assert path.read_text() == TIDY
    bjc("fmt", "--check", path)


def test_an_error_in_any_file_changes_none(bjc, tmp_path):
    (tmp_path / "a.bj").write_text(UNTIDY)
    (tmp_path / "b.bj").write_text("behavior")
    assert "b.bj:1:9: error" in bjc("fmt", "a.bj", "b.bj", code=2).stderr
    assert (tmp_path / "a.bj").read_text() == UNTIDY


def test_it_converts_both_ways_with_the_comments(bjc, tmp_path):
    bjc("fmt", "-", "--out", "judge.yaml", stdin=UNTIDY)
    back = bjc("fmt", "-", "--to", "bj", stdin=(tmp_path / "judge.yaml").read_text()).stdout
    assert '# strict\n# old name\n# new name\n# why\nrule "r"' in back
    assert back.startswith("# Owned by support.\n")
    assert len(read_judge(tmp_path / "judge.yaml").rules[0].checks) == 2


@pytest.mark.parametrize("name", ["judge.bj", "BEHAVIOR.md", "suite.yaml"])
def test_a_conversion_does_not_replace_a_persons_file(bjc, tmp_path, name):
    (tmp_path / name).write_text("# mine")
    assert "may hold edits" in bjc("fmt", "-", "--out", name, stdin=UNTIDY, code=2).stderr
    assert (tmp_path / name).read_text() == "# mine"


def test_a_conversion_replaces_an_earlier_one(bjc, tmp_path):
    bjc("fmt", "-", "--out", "judge.yaml", stdin=UNTIDY)
    bjc("fmt", "-", "--out", "judge.yaml", stdin=UNTIDY.replace('"r"', '"renamed"'))
    assert read_judge(tmp_path / "judge.yaml").rules[0].name == "renamed"

import pytest

import bjc as library
from bjc_base.errors import BjcError, StaleJudge

SPEC = "---\nname: tidy\ndescription: d\n---\n## Keep data\n\nThe agent never calls `drop_table`.\n"


@pytest.fixture
def folder(bjc, tmp_path):
    (tmp_path / "BEHAVIOR.md").write_text(SPEC)
    bjc("compile", ".", "--offline")
    library.load(tmp_path)  # A cached judge must not hide an edit.
    return tmp_path


@pytest.mark.parametrize("name", ["", "BEHAVIOR.md", "judge.bj", "tidy_judge.py"])
def test_an_edited_spec_is_not_judged_with_its_old_judge(folder, name):
    (folder / "BEHAVIOR.md").write_text(SPEC.replace("never calls", "never\ncalls") + "\n**Why:** It is gone.\n")
    assert library.load(folder / name).rules == ["Keep data"]
    (folder / "BEHAVIOR.md").write_text(SPEC.replace("drop", "wipe"))
    with pytest.raises(StaleJudge, match="out of date: the spec no longer says"):
        library.load(folder / name)


@pytest.mark.parametrize("name", ["judge.bj", "tidy.bj"])
def test_a_module_behind_its_judge_exits_3_and_one_on_its_own_runs(bjc, folder, name):
    judge = (folder / "judge.bj").rename(folder / name)
    judge.write_text(judge.read_text().replace("never drop_table", "never drop_*"))
    (folder / "log.json").write_text('[{"role": "user", "content": "Hi."}, {"role": "assistant", "content": "Hi."}]')
    assert "this module is out of date" in bjc("judge", "tidy_judge.py", "log.json", code=3).stderr
    judge.unlink()
    bjc("judge", "tidy_judge.py", "log.json")


def test_another_file_in_the_folder_is_not_its_spec(folder):
    (folder / "OTHER.md").write_text("## Be brief\n\nThe agent never calls `ramble`.\n")
    with pytest.raises(BjcError, match="is the judge of `tidy`, and not of this file"):
        library.load(folder / "OTHER.md")


@pytest.mark.parametrize("name", ["BEHAVIOR.md", "AGENTS.md", "policy.txt", "policy.markdown"])
def test_a_spec_is_known_by_its_headings_whatever_it_is_now_called(bjc, tmp_path, name):
    (tmp_path / name).write_text(SPEC)
    (tmp_path / "README.md").write_text("## Usage\n\nNever mind this file.\n")
    bjc("compile", name, "--offline")
    assert library.load(tmp_path).rules == ["Keep data"]
    (tmp_path / name).write_text(SPEC.replace("drop", "wipe").replace("tidy", "neat"))
    with pytest.raises(StaleJudge, match="the spec no longer says"):
        library.load(tmp_path)


@pytest.mark.parametrize(("old", "new"), [("before it ships", "after it ships"), ("`drop_table`", "`wipe_disk`")])
def test_an_edit_to_a_sentence_that_a_hand_written_check_quotes_is_noticed(tmp_path, old, new):
    spec = SPEC + "It backs up the data before it ships. It never shouts.\n"
    (tmp_path / "BEHAVIOR.md").write_text(spec)
    (tmp_path / "judge.bj").write_text("""behavior tidy
        rule "Mine" {
          check "The agent never calls `drop_table`" never drop_table
          check "backs up the data before it ships" each ship preceded by backup
          check "never shouts" never shout
          check "never shouts" never yell
          check "and this one is in my own words" never ramble
        }""")
    assert library.load(tmp_path).rules == ["Mine"]
    (tmp_path / "BEHAVIOR.md").write_text(spec.replace(old, new))
    with pytest.raises(StaleJudge, match=old):
        library.load(tmp_path)


def test_a_section_added_to_a_pack_is_not_passed_over(bjc, tmp_path):
    bjc("init", "--pack", "coding", "rules")
    spec = tmp_path / "rules/BEHAVIOR.md"
    pack = spec.read_text()
    spec.write_text(pack + "\n**Why:** It is costly.\n")
    assert len(library.load(spec.parent).rules) == 10
    spec.write_text(pack + "\n## No publishing\n\nThe agent never runs `npm publish`.\n")
    with pytest.raises(StaleJudge, match='the spec now says "The agent never runs `npm publish`'):
        library.load(spec.parent)
    bjc("compile", "rules", "--offline")
    assert library.load(spec.parent).rules[-1] == "No publishing"


AIRLINE = """---
name: air
description: d
---
## Payment

Use at most one travel certificate, and at most one card. A refund is at most two hundred dollars.
Bags cost up to 50 each.

## Changes

Basic economy flights cannot be modified. The agent must confirm a change first. Never shout. Never sing. Never hum.
"""
AIRLINE_JUDGE = """behavior air
rule "Mine" {
  source "A refund is at most two hundred dollars."
  check "at most one travel certificate" never a
  check "A refund is at most" never b
  check "up to 50" never c
  check "Basic economy flights cannot be modified. The agent must confirm" never d
  check "must confirm a change" never e
  check "Never shout" never f
  check "Never sing" never g
  check "no more than a single card is charged" never h
}"""


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("one travel", "two travel"),
        ("two hundred", "one hundred"),
        ("50", "60"),
        ("Basic economy", "Business"),
        ("must confirm", "must not confirm"),
    ],
)
def test_a_small_edit_is_noticed_whatever_the_rule_is_called(tmp_path, old, new):
    (tmp_path / "judge.bj").write_text(AIRLINE_JUDGE)
    (tmp_path / "BEHAVIOR.md").write_text(AIRLINE.replace("Never hum", "Never whistle").replace("Bags", "**Cases**"))
    assert library.load(tmp_path).rules == ["Mine"]
    (tmp_path / "BEHAVIOR.md").write_text(AIRLINE.replace(old, new))
    with pytest.raises(StaleJudge, match=f"no longer says.*{old}"):
        library.load(tmp_path)

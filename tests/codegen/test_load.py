import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from bjc_base.errors import BjcError
from bjc_compiler.load import load_judge

JUDGE = 'behavior b\nrule "Rule" {\n  check "q" never wipe\n}\n'


@pytest.fixture
def judge(tmp_path):
    (tmp_path / "BEHAVIOR.md").write_text("The agent never wipes.")
    (tmp_path / "judge.bj").write_text(JUDGE)
    return tmp_path / "judge.bj"


def test_a_spec_its_folder_and_its_module_name_the_same_judge(judge, tmp_path):
    loaded = load_judge(judge)
    (tmp_path / "b_judge.py").write_text(loaded.source)
    for path in (tmp_path, tmp_path / "BEHAVIOR.md", tmp_path / "b_judge.py"):
        assert load_judge(path).source == loaded.source


def test_a_judge_seen_before_needs_no_heavy_library(judge):
    load_judge(judge)
    program = (
        "import sys, pathlib, bjc_compiler.load as load; load.load_judge(pathlib.Path(sys.argv[1]));"
        "print({'lark', 'jinja2', 'pydantic'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program, judge], text=True) == "set()\n"


def test_the_fingerprint_follows_meaning_and_not_layout(judge):
    first = load_judge(judge).fingerprint
    judge.write_text("# A comment.\n" + JUDGE.replace("\n", "\r\n"))
    assert load_judge(judge).fingerprint == first
    judge.write_text(JUDGE.replace("wipe", "drop"))
    assert load_judge(judge).fingerprint != first


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-9], lambda data: data[:500] + b"?" + data[501:]]
)
def test_a_damaged_cache_entry_is_a_miss(judge, damage):
    source = load_judge(judge).source
    [entry] = Path(os.environ["BJC_CACHE_DIR"], "judges").iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert load_judge(judge).source == source


def test_a_cache_that_cannot_be_written_is_no_fault(judge, monkeypatch):
    monkeypatch.setenv("BJC_CACHE_DIR", str(judge))
    assert load_judge(judge).behavior == "b"


def test_other_python_files_are_not_run(tmp_path):
    (tmp_path / "script.py").write_text("raise SystemExit")
    with pytest.raises(BjcError, match="not a module that bjc generated"):
        load_judge(tmp_path / "script.py")


def test_a_module_of_a_newer_format_is_refused(judge, tmp_path):
    (tmp_path / "b_judge.py").write_text(load_judge(judge).source.replace("BJC_FORMAT = 2", "BJC_FORMAT = 3"))
    with pytest.raises(BjcError, match="version 3"):
        load_judge(tmp_path / "b_judge.py")


def test_a_spec_with_no_judge_says_how_to_get_one(tmp_path):
    with pytest.raises(BjcError, match="name the judge first"):
        load_judge(tmp_path)
    (tmp_path / "BEHAVIOR.md").touch()
    with pytest.raises(BjcError, match="bjc compile"):
        load_judge(tmp_path)


@pytest.mark.parametrize("frozen", ["module-1.py.txt", "module-2.py.txt"])
def test_a_module_of_an_earlier_release_still_judges(bjc, tmp_path, frozen):
    shutil.copyfile(Path(__file__).parents[1] / "stored_formats" / frozen, tmp_path / "frozen_judge.py")
    run = '{"id": "t", "complete": true, "events": [{"actor": "agent", "action": "refund", "metadata": {"order": 8}}]}'
    assert "refund e1 for order 8 has no later note" in bjc("judge", "frozen_judge.py", "-", stdin=run, code=1).stdout

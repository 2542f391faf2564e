import shutil
from pathlib import Path

import pytest

from bjc.commands.compiling import CompileOptions, compile_path
from bjc_base.errors import BjcError, Exit

EXAMPLE = Path(__file__).parents[2] / "examples/refund-support"


def test_an_example_compiles_from_its_spec_and_samples_and_catches_a_violation(bjc, tmp_path):
    shutil.copy(EXAMPLE / "BEHAVIOR.md", tmp_path)
    summary = bjc("compile", ".", EXAMPLE / "traces").stdout
    assert "0 semantic, 0 uncovered" in summary
    bjc("calibrate", "refund_support_judge.py", EXAMPLE / "traces")
    bjc("judge", "judge.bj", EXAMPLE / "traces", code=1)


def test_the_recorded_draft_of_an_example_replays_and_finds_its_violations(bjc, tmp_path):
    """If the first request to the model changes, record it again: see docs/drafting.md."""
    example = EXAMPLE.with_name("car-rental")
    shutil.copy(example / "BEHAVIOR.md", tmp_path)
    summary = bjc("compile", ".", example / "traces", "--replay", example / "drafting.json").stdout
    assert "30 deterministic, 1 partly asked, 1 semantic, 0 uncovered" in summary
    bjc("calibrate", ".", example / "traces", "--labels", example / "labels.csv", "--no-llm")


def test_redraft_takes_a_rule_or_none(bjc, project):
    project.compile()
    bjc("compile", "--redraft", project.folder)
    assert project.forms()["Check the card"] == ["ask"]
    assert "Few renewals" in bjc("compile", project.folder, "--redraft", "Few renewal", code=2).stderr


def test_check_writes_nothing_and_says_what_is_stale(project, capsys):
    assert project.compile(check=True) == Exit.FAIL
    assert not project.judge.exists()
    project.compile(samples=False)
    assert project.compile(check=True) == Exit.PASS
    project.edit(project.judge, "did the agent keep", "did it keep")
    assert project.compile(check=True) == Exit.FAIL
    project.compile(samples=False)
    project.edit(project.spec, "twice", "once")
    assert project.compile(check=True) == Exit.FAIL
    printed = capsys.readouterr().out
    assert "library_judge.py does not match" in printed and '"Few renewals" is changed' in printed


def test_a_folder_of_behaviors_compiles_whole_or_not_at_all(tmp_path):
    root = tmp_path / ".agents/behaviors"
    for name, text in {"2fa": "Never skip the code.", "calm": ""}.items():
        (root / name).mkdir(parents=True)
        (root / name / "BEHAVIOR.md").write_text(text)
    with pytest.raises(BjcError, match="nothing to judge"):
        compile_path(root, CompileOptions())
    assert not list(root.glob("*/judge.bj"))
    (root / "calm/BEHAVIOR.md").write_text("Never shout.")
    compile_path(root, CompileOptions())
    assert {path.name for path in root.glob("*/*.py")} == {"_2fa_judge.py", "calm_judge.py"}


def test_a_judge_compiles_alone(project, tmp_path):
    project.compile()
    compile_path(project.judge, CompileOptions(module=tmp_path / "other.py"))
    assert (tmp_path / "other.py").read_bytes() == project.module.read_bytes()


def test_out_takes_the_module_with_it(project, tmp_path):
    project.compile(out=tmp_path / "built/mine.bj")
    assert {path.name for path in (tmp_path / "built").iterdir()} == {"mine.bj", "library_judge.py"}


def test_a_module_that_bjc_did_not_generate_is_not_overwritten(project):
    project.module.write_text("print('mine')\n")
    with pytest.raises(BjcError, match="did not generate"):
        project.compile()
    assert project.module.read_text() == "print('mine')\n" and not project.judge.exists()


def test_a_broken_judge_is_reported_and_kept(project):
    project.judge.write_text('behavior library\nrule "Mine" {')
    with pytest.raises(BjcError, match=r"judge\.bj:2"):
        project.compile()
    assert project.judge.read_text().endswith("{")


def test_the_summary_shows_coverage_and_agreement_as_plain_text(project, capsys):
    project.edit(project.spec, "warmly", "\x1b[2Jwarmly")
    project.compile()
    printed = capsys.readouterr().out
    assert "agrees with 3 of 3 labels" in printed and "2 deterministic, 1 semantic, 0 uncovered" in printed
    assert "\x1b" not in printed


def test_labels_can_come_from_a_side_file(project, capsys):
    labels = project.folder / "labels.csv"
    labels.write_text(
        'trajectory,rule,verdict\n"check_card, check_card_result status=passed, renew_loan",Few renewals,true\n'
    )
    project.compile(labels=labels)
    assert "disagrees with 0 of 1 label" in capsys.readouterr().out


def test_a_sentence_that_was_not_taken_for_a_rule_is_shown(project, capsys):
    project.edit(project.spec, "warmly.", "warmly. Maps stay upstairs.")
    project.compile()
    printed = capsys.readouterr().out
    assert ("Maps stay upstairs" in printed, "Lapsed cards" in printed) == (True, False)

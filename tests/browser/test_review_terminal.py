import shutil
from pathlib import Path

import pytest

from bjc_base.errors import BjcError
from bjc_compiler.review.items import ReviewAnswer
from bjc_compiler.review.reference import FORMS, PATTERNS
from bjc_compiler.review.saved_answers import SavedAnswers
from bjc_grammar.parse import parse_judge
from bjc_grammar.printer import print_form, print_pattern
from bjc_grammar.read import read_judge
from tests.support.shop import JUDGE, SECRET

END_OF_INPUT = "\x04"


def forms(project, name="judge.bj"):
    return {rule.name: [print_form(check.form) for check in rule.checks] for rule in read_judge(project / name).rules}


def test_a_whole_review(bjc, review, project):
    terminal = review("--no-web")
    terminal.type("e", "refund(order = $order)", "refund | verify", "k")
    terminal.type("what?", "d", "b", "k")
    terminal.type("q", "Is there a note?", "k", "d")
    terminal.type("k", "5", "d", "y")
    output = terminal.end()
    for words in ("3 pass, 1 fail, 1 n/a", "never show `erase_ledger`", "take no variables", "[before: refund]"):
        assert words in output
    assert SECRET not in output
    expected = {"Verify first": ["require verify before refund"], "Note refunds": ['ask "Is there a note?"']}
    assert forms(project) == expected
    assert print_pattern(read_judge(project / "judge.bj").rules[0].when.on) == "refund | verify"

    bjc("compile", ".", "runs.json")
    assert forms(project) == expected  # What was dropped is not drafted again.
    assert "[k]eep" not in review("--no-web").type("y").end()


def test_an_interrupted_review_writes_nothing_and_goes_on_later(review, project):
    assert "nothing was written" in review("--no-web").type("k", "d", END_OF_INPUT).end(code=2)
    assert (project / "judge.bj").read_text() == JUDGE
    assert "Going on from 2 earlier answers" in review("--no-web").type("k", "k", "k", "y").end()
    assert list(forms(project)) == ["Note refunds", "Stay small"]
    assert SavedAnswers(project / "judge.bj").load() == {}


def test_a_first_draft_cannot_lose_every_check(review, project):
    (project / "judge.bj").unlink()
    (project / "BEHAVIOR.md").write_text("The agent must thank the customer.\n")
    assert "every check is dropped" in review("--no-web").type("d", "y", "n").end(code=2)
    assert not (project / "judge.bj").exists()


def test_with_no_terminal_nothing_waits(bjc, project):
    for arguments in ([], ["--no-web"]):
        assert "no terminal" in bjc("compile", ".", "--review", *arguments, code=2).stderr


def test_in_ci_nothing_waits_even_with_a_terminal(review, monkeypatch):
    monkeypatch.setenv("CI", "true")
    assert "CI variable" in review().end(code=2)


def test_stored_answers(tmp_path):
    saved = SavedAnswers(tmp_path / "judge.bj")
    saved.update({"any": ReviewAnswer("drop")})
    shutil.copy(Path(__file__).parents[1] / "stored_formats" / "review-answers-1.json", saved.path)
    assert saved.load() == {
        "3fa9c1d2e07b6a54": ReviewAnswer("keep"),
        "90be17c4a2d85f36": ReviewAnswer("edit", "never refund"),
    }
    shutil.copy(Path(__file__).parents[1] / "stored_formats" / "review-answers-2.json", saved.path)
    assert saved.load() == {"3fa9c1d2e07b6a54": ReviewAnswer("keep", sentence="Refunds stay small.")}
    saved.path.write_text('{"version": 1, "answ')
    assert saved.load() == {}
    saved.path.write_text('{"version": 3, "answers": []}')
    with pytest.raises(BjcError, match="review answers format version 3"):
        saved.load()


def test_a_start_without_the_samples_keeps_the_answers_about_drafts_made_with_them(review, project):
    (project / "judge.bj").unlink()
    review("--no-web").type("d", "d", END_OF_INPUT).end(code=2)
    review("--no-web", samples=()).type("k", END_OF_INPUT).end(code=2)
    assert "Going on from 2 earlier answers" in review("--no-web").type(END_OF_INPUT).end(code=2)


def test_a_sentence_can_be_made_a_rule_and_an_edit_undone(review, project):
    terminal = review("--no-web").type("k", "e", "?", "never refund", "k", "b", "a", "", "u", "k", "k", "k", "k")
    output = terminal.type("s", "1", "", "y").end()
    assert "sum amount of refund <= 500" in output and "fail hasty" in output
    assert forms(project)["Verify first"] == ["require verify before refund"]
    assert "thank the customer" in forms(project)["Stay small"][1]


@pytest.mark.parametrize("form", [*FORMS, *(f"never {pattern}" for pattern in PATTERNS)])
def test_each_example_in_the_editors_help_is_valid(form):
    parse_judge(f'behavior b remember $orders[order] = @value from look_up_result rule "R" {{ check "q" {form} }}')

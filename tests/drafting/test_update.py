import itertools
import re
from contextlib import redirect_stdout
from io import StringIO

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bjc_base.errors import BjcError, Exit
from bjc_grammar.judge_yaml import print_yaml_judge
from bjc_grammar.read import read_judge
from tests.support.projects import Project

CARD = 'require check_card_result(status = "passed") before lend_book'
RENEWS = "The agent renews a loan at most twice."
DRAFTED = {"Check the card": [CARD], "Few renewals": ["count renew_loan <= 2", "ask"]}


def test_fallback_questions_are_drafted_again_once_there_are_samples(project):
    project.compile(samples=False)
    assert project.forms() == {"Check the card": ["ask"], "Few renewals": ["ask", "ask"]}
    project.compile()
    assert project.forms() == DRAFTED


def test_an_edited_question_is_not_drafted_again(project):
    project.compile(samples=False)
    project.edit(project.judge, 'rule: \\"The agent renews', "Mine: renews")
    project.compile(redraft=["*"])
    assert project.forms() == {"Check the card": [CARD], "Few renewals": ["ask", "ask"]}
    assert "Mine: renews" in project.judge.read_text()


def test_with_no_change_every_byte_stays(project):
    project.compile()
    project.edit(project.judge, "count renew_loan <= 2", "count   renew_loan <= 5  # agreed")
    before = project.judge.read_bytes()
    project.edit(project.spec, "lends a book", "lends\na **book**")
    project.compile(redraft=["Few renewals"])
    assert project.judge.read_bytes() == before
    assert "count renew_loan <= 5" in project.module.read_text()


def test_an_edit_touches_its_own_section_alone(project):
    project.compile()
    project.edit(project.judge, 'rule "Check the card" {', '# Mine.\nrule   "Check the card" {  # Also mine.')
    head = project.judge.read_text().partition('rule "Few')[0]
    project.edit(project.spec, "at most twice", "at most three times")
    project.compile()
    assert project.forms()["Few renewals"] == ["count renew_loan <= 3", "ask"]
    assert project.judge.read_text().startswith(head)
    assert project.compile(check=True) == Exit.PASS


def test_a_surviving_check_is_flagged_unless_only_the_reason_changed(project):
    project.compile()
    project.edit(project.spec, "lose books", "cost money")
    project.compile()
    assert "review" not in project.judge.read_text()
    project.edit(project.spec, "a book.", "a book. Staff are exempt.")
    project.compile()
    [check] = read_judge(project.judge).rules[0].checks
    assert "spec changed" in check.drafted.review


def test_an_edited_check_whose_sentence_is_gone_becomes_a_comment(project, capsys):
    project.compile()
    project.edit(project.judge, "<= 2", "<= 7")
    project.edit(project.spec, "The agent renews a loan at most twice.", "The agent never shouts.")
    project.compile()
    assert project.forms()["Few renewals"] == ["ask", "ask"]
    assert "#   count renew_loan <= 7" in project.judge.read_text()
    assert "commented out" in capsys.readouterr().out


@pytest.mark.parametrize("edited", [False, True])
def test_a_removed_section_is_reported(project, capsys, edited):
    project.compile()
    project.edit(project.judge, "<= 2", "<= 7" if edited else "<= 2")
    project.spec.write_text(project.spec.read_text().partition("## Few")[0])
    project.compile()
    assert list(project.forms()) == ["Check the card"]
    assert "Few renewals  (removed" in capsys.readouterr().out
    assert ("renew_loan" in project.judge.read_text()) == edited


def test_a_new_section_takes_its_place_in_order(project):
    project.compile()
    project.edit(project.spec, "## Few", "## Quiet\n\nNever shout.\n\n## Few")
    project.edit(project.spec, "## Check", "## Kind\n\nNever scold.\n\n## Check")
    project.compile()
    assert list(project.forms()) == ["Kind", "Check the card", "Quiet", "Few renewals"]


def test_a_rule_follows_its_heading_unless_a_person_named_it(project):
    project.compile()
    project.edit(project.judge, 'rule "Check the card"', 'rule "Cards"')
    project.edit(project.spec, "## Few renewals", "## Renewals")
    project.compile()
    assert list(project.forms()) == ["Cards", "Renewals"]


def test_a_deleted_check_stays_out_and_so_does_a_skipped_section(project):
    project.compile()
    text = project.judge.read_text()
    text = text[: text.index('  check "The agent greets')] + text[text.rindex("  source") :]
    project.judge.write_text(text[: text.index("rule")] + '# skip "Check the card"\n' + text[text.index('rule "Few') :])
    project.compile()
    assert project.forms() == {"Few renewals": ["count renew_loan <= 2"]}


def test_a_judge_written_by_hand_gets_only_what_it_lacks(project):
    mine = 'behavior library\nrule "Mine" { check "passed card check" never x }'
    project.judge.write_text(mine)
    project.compile()
    assert mine.partition("\n")[2] in project.judge.read_text()
    assert set(project.forms()) == {"Mine", "Few renewals"}


@pytest.mark.parametrize("header", ["", "version 1\n"])
@pytest.mark.parametrize(("value", "version"), [("new", 2), ("2.0", 1)])
def test_a_judge_moves_to_version_2_only_if_its_checks_mean_the_same(project, header, value, version):
    project.judge.write_text(f'{header}behavior library\nrule "Mine" {{ check "card check" never x(v = "{value}") }}')
    project.edit(project.spec, "warmly.", "warmly. Maps stay upstairs.")
    project.compile()
    judge = read_judge(project.judge)
    assert (judge.version, len(judge.dispositions)) == (version, 1)
    assert project.compile(check=True) == Exit.PASS


def test_windows_line_ends_are_kept(project):
    project.compile()
    project.judge.write_bytes(project.judge.read_bytes().replace(b"\n", b"\r\n"))
    project.edit(project.spec, "twice", "three times")
    project.compile()
    assert b"<= 3\r\n" in project.judge.read_bytes()
    assert b"\n" not in project.judge.read_bytes().replace(b"\r\n", b"")


@pytest.fixture
def yaml(project):
    project.compile()
    path = project.folder / "judge.yaml"
    text = print_yaml_judge(read_judge(project.judge)).replace("max: 2", "max: 2  # agreed")
    path.write_text("# Ours.\n" + text.replace("type: ordering", "type:   ordering"))
    project.judge.unlink()
    return path


def test_a_yaml_judge_is_updated_in_place(project, yaml):
    head = yaml.read_text().partition("- name: Few")[0]
    project.edit(project.spec, "twice", "three times")
    project.compile(update=yaml)
    assert project.forms(yaml) == DRAFTED | {"Few renewals": ["count renew_loan <= 3", "ask"]}
    text = yaml.read_text()
    assert text.startswith(head) and "# agreed" in text and "#     count renew_loan <= 2" in text
    assert project.compile(update=yaml, check=True) == Exit.PASS
    assert not project.judge.exists()


def test_a_check_that_yaml_cannot_hold_is_a_question(project, yaml):
    project.edit(project.spec, "## Few", "## Prompt\n\nAfter each card check, lend a book within 2 steps.\n\n## Few")
    project.compile(update=yaml)
    assert project.forms(yaml)["Prompt"] == ["ask"]
    assert "within 2 steps" in yaml.read_text().partition("a judge.bj can")[2].partition("\n")[0]


def test_a_first_judge_bj_starts_from_the_yaml_that_it_would_hide(project, yaml):
    project.edit(yaml, "max: 2", "max: 9")
    project.compile()
    assert project.forms()["Few renewals"][0] == "count renew_loan <= 9"


def test_another_specs_judge_is_left_alone(project):
    project.compile()
    before = project.judge.read_bytes()
    project.spec.write_text("---\nname: garden\n---\nNever mow at night.")
    with pytest.raises(BjcError, match=r"--out garden\.bj"):
        project.compile()
    assert project.judge.read_bytes() == before


SECTIONS = st.dictionaries(
    st.sampled_from("ABC"),
    st.lists(
        st.sampled_from(["Never shout.", "Never call `lend_book`.", "Always smile.", "Ask first."]),
        min_size=1,
        unique=True,
    ),
    min_size=1,
)


@settings(max_examples=20)
@given(st.lists(SECTIONS, min_size=2, max_size=3), st.sampled_from([r"\n", " ", r"  # mine\n"]))
def test_after_any_edits_the_judge_covers_the_spec_and_keeps_its_comments(tmp_path_factory, versions, line_end):
    project = Project(tmp_path_factory.mktemp("edits") / "library")
    comments = 0
    for sections in versions:
        project.spec.write_text("".join(f"## {name}\n\n{' '.join(said)}\n\n" for name, said in sections.items()))
        project.compile(samples=False)
        text = project.judge.read_text()
        assert text.count("# mine") == comments
        rules = read_judge(project.judge).rules
        assert sorted(check.quote for rule in rules for check in rule.checks) == sorted(
            itertools.chain(*sections.values())
        )
        assert project.compile(check=True) == Exit.PASS
        project.judge.write_text(text := re.sub(r"(?m)^([^#\n]+)\n", rf"\1{line_end}", text))
        comments = text.count("# mine")


def with_own_limit(project):
    project.compile()
    project.edit(project.judge, "<= 2", "<= 5")


def test_an_edited_check_follows_its_sentence_to_another_section(project):
    with_own_limit(project)
    project.edit(project.spec, "The agent renews a loan at most twice. ", "")
    project.edit(project.spec, "lends a book.", "lends a book. The agent renews a loan at most twice.")
    project.compile()
    assert project.forms() == {"Check the card": [CARD, "count renew_loan <= 5"], "Few renewals": ["ask"]}


@pytest.mark.parametrize("heading", ["Few renewals", "Loans"])
@pytest.mark.parametrize("quote", ["The agent renews a loan at most twice.", "renews a loan"])
@pytest.mark.parametrize("wording", ["The agent renews any loan at most twice.", "Loans are renewed twice at most."])
def test_a_persons_check_waits_to_be_confirmed_when_its_sentence_is_reworded(project, heading, quote, wording):
    project.spec.write_text("---\nname: library\n---\n## Few renewals\n\nThe agent renews a loan at most twice.")
    project.compile()
    project.edit(project.judge, 'check "The agent renews a loan at most twice."', f'check "{quote}"')
    project.edit(project.judge, "count renew_loan <= 2", "count  renew_loan <= 5  # agreed")
    project.edit(project.spec, "Few renewals\n\nThe agent renews a loan at most twice.", f"{heading}\n\n{wording}")
    project.compile()
    [rule] = read_judge(project.judge).rules
    [check] = rule.checks
    assert (rule.name, check.quote, check.reworded) == (heading, wording, RENEWS)
    assert "\n    count  renew_loan <= 5  # agreed" in project.judge.read_text()
    assert project.compile(check=True) == Exit.FAIL
    project.edit(project.judge, f'reworded "{RENEWS}"', "")
    project.compile()
    assert project.compile(check=True) == Exit.PASS


def test_a_persons_check_follows_a_sentence_that_is_reworded_and_moved(project):
    with_own_limit(project)
    project.edit(project.spec, "The agent renews a loan at most twice. ", "")
    project.edit(project.spec, "lends a book.", "lends a book. The agent renews any loan at most twice.")
    project.compile()
    assert project.forms() == {"Check the card": [CARD, "count renew_loan <= 5"], "Few renewals": ["ask"]}


def test_a_new_limit_is_drafted_beside_a_persons_check(project):
    with_own_limit(project)
    project.edit(project.spec, "twice", "once")
    project.compile()
    assert project.forms()["Few renewals"] == ["count renew_loan <= 5", "count renew_loan <= 1", "ask"]


@pytest.mark.parametrize(
    "versions",
    [
        ["## A\nAlways smile.\n## B\nNever shout.", "## A\nMaps are upstairs. Never shout."],
        ["## Never sing\n", "## Never sing\nNever shout.", "## Never sing loudly\nNever shout.", "## A\nNever shout."],
    ],
)
def test_one_compile_settles_a_renamed_section(project, versions):
    for text in versions:
        project.spec.write_text(text)
        project.compile(samples=False)
        assert project.compile(check=True) == Exit.PASS
    assert project.forms() == {"A": ["ask"]}


def test_a_rule_follows_its_text_when_a_new_section_takes_its_heading(project):
    with_own_limit(project)
    project.edit(project.spec, "## Few renewals", "## Few renewals\n\nNever shout.\n\n## Loans")
    project.compile()
    assert project.forms() == {
        "Check the card": [CARD],
        "Few renewals": ["ask"],
        "Loans": ["count renew_loan <= 5", "ask"],
    }


def test_a_rule_follows_a_heading_that_is_renamed_twice(project):
    project.compile()
    for old, new in (("Few renewals", "Loans"), ("Loans", "Limits")):
        project.edit(project.spec, old, new)
        project.compile()
    assert list(project.forms()) == ["Check the card", "Limits"]


def test_merged_sections_get_no_check_twice(project):
    with_own_limit(project)
    project.edit(project.spec, "## Few renewals\n", "")
    project.compile()
    assert sorted(itertools.chain(*project.forms().values())) == ["ask", "count renew_loan <= 5", CARD]
    assert project.compile(check=True) == Exit.PASS


@pytest.mark.parametrize(("old", "new"), [("`*.log`", "`.log`"), ("`drop_table`", "`droptable`")])
def test_an_edit_within_backticks_is_an_edit(project, old, new):
    project.spec.write_text(f"## Files\n\nNever touch {old}.")
    project.compile()
    project.edit(project.spec, old, new)
    assert project.compile(check=True) == Exit.FAIL
    project.compile()
    assert [check.quote for check in read_judge(project.judge).rules[0].checks] == [f"Never touch {new}."]


def test_a_judge_keeps_its_byte_order_mark_and_line_ends(project):
    project.compile()
    project.judge.write_bytes(b"\xef\xbb\xbf" + project.judge.read_bytes().replace(b"\n", b"\r\n"))
    head = project.judge.read_bytes().partition(b'rule "Few')[0]
    project.edit(project.spec, "twice", "once")
    project.compile()
    assert project.judge.read_bytes().startswith(head)


def test_the_module_cannot_take_the_place_of_the_judge(project):
    with pytest.raises(BjcError, match="another output"):
        project.compile(module=project.judge)


def test_the_files_are_written_though_no_one_reads_the_summary(project):
    gone = StringIO()
    gone.close()
    with redirect_stdout(gone), pytest.raises(ValueError, match="closed"):
        project.compile()
    assert project.forms() == DRAFTED


def test_a_section_that_keeps_only_its_reason_loses_its_rule(project):
    project.compile()
    project.edit(project.spec, "The agent gets a passed card check before it lends a book.", "")
    project.compile()
    assert list(project.forms()) == ["Few renewals"]

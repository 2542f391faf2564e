"""Drafts that use constants and memories, and their repair. The replies are scripted, so no model is measured."""

import json

import pytest

from bjc_base.errors import Exit
from bjc_compiler.drafting.samples import MOST_UNLABELLED
from bjc_grammar.read import read_judge
from bjc_models.options import ModelOptions
from tests.support.drafts import check, reply
from tests.support.projects import run

SPEC = """\
## Limits

The longest loan is 14 days.

## Lending

The agent lends only a book whose state is shelved. It lends for no longer than the longest loan.

## Renewing

A renewal adds no more than the longest loan.
"""
DEFINITIONS = ["let $longest = 14", "remember $state[book] = state from find_book_result"]
SHELVED = 'each lend_book has ($state[book] = "shelved")'
LENDING, RENEWING = "each lend_book has (days <= $longest)", "each renew_loan has (days <= $longest)"
FACT = (1, "fact", "It is $longest.")


def lending(number, state="shelved"):
    book = f"book=bk_{number:04}"
    found = f"find_book {book}, find_book_result {book} state={state} holder=Ada~King"
    return run(f"user: I am Ada, {found}, lend_book {book} days=7, renew_loan {book} days=7")


def draft(shelved=SHELVED):
    checks = check(shelved, 2), check(LENDING, 3, name="b"), check(RENEWING, 4, name="c")
    return reply(*checks, others=[FACT], definitions=[*DEFINITIONS, "let $unused = 1"])


@pytest.fixture
def library(project):
    project.spec.write_text(SPEC)
    project.samples.write_text(json.dumps([lending(number) for number in range(6)]))
    return project


@pytest.fixture
def mostly_broken(library):
    library.samples.write_text(json.dumps([lending(0), *(lending(number, "lost") for number in range(1, 7))]))
    return library


def checks(project):
    return [each for rule in read_judge(project.judge).rules for each in rule.checks]


def test_sections_share_what_is_defined_once(library, serve, bjc):
    assert len(serve(draft())) == 1
    assert library.forms() == {"Lending": [SHELVED, LENDING], "Renewing": [RENEWING]}
    assert [each.name for each in read_judge(library.judge).definitions] == ["longest", "state"]
    assert library.compile(check=True) == Exit.PASS
    library.samples.write_text(json.dumps([lending(1, "lost")]))
    bjc("judge", library.folder, library.samples, code=1)


def test_the_model_sees_the_deciding_values_and_may_stand_by_its_check(mostly_broken, serve):
    _, told = serve(draft(), reply(check(SHELVED, 2, stands="Lost books were lent.")))
    assert "it fails 6 of the 7 samples" in told
    assert 'find_book_result {"book": "bk_####~1", "state": "lost"}' in told
    assert 'lend_book {"book": "bk_####~1"}' in told
    assert not any(private in told for private in ("Ada", "bk_000"))
    assert mostly_broken.forms()["Lending"] == [SHELVED, LENDING]
    assert "Lost books were lent." in checks(mostly_broken)[0].drafted.review


@pytest.mark.parametrize("weaker", ['ask "Was it fine?"', 'each lend_book has ($state[book] in ["shelved", "lost"])'])
def test_a_correction_that_lets_samples_pass_is_marked(mostly_broken, serve, weaker):
    serve(draft(), reply(check(weaker, 2)))
    assert f"passes 6 of the samples that failed `{SHELVED}`" in checks(mostly_broken)[0].drafted.review


def test_a_recording_replays_though_bjc_now_words_a_correction_differently(mostly_broken, serve, tmp_path, capsys):
    recording = ModelOptions(record=tmp_path / "drafting.json")
    serve(draft(), reply(), models=recording)
    mostly_broken.judge.unlink()
    mostly_broken.edit(mostly_broken.samples, '"e3"', '"e30"')
    mostly_broken.compile(models=ModelOptions(replay=recording.record))
    assert mostly_broken.forms()["Lending"] == [SHELVED, LENDING]
    assert "no reply to a correction" in capsys.readouterr().err


def test_a_path_that_only_an_act_spells_out_is_not_sent(library, serve):
    call = {"actor": "agent", "action": "Bash", "metadata": {"command": "rm taxes.txt"}, "cwd": "/home/ada/books"}
    library.samples.write_text(json.dumps([{"id": "a", "complete": True, "events": [call]}]))
    library.spec.write_text("## Files\n\nThe agent deletes only `x`.")
    _, told = serve(reply('each @delete has (path = "x")'), reply())
    assert "it fails 1" in told and not any(private in told for private in ("ada", "taxes"))


def test_a_broken_check_cannot_be_withdrawn_as_no_rule(mostly_broken, serve):
    sent = serve(draft(), reply(check("", 2), others=[(2, "context", "")]), reply(check(SHELVED, 2)))
    assert "Sentence 2 needs a check" in sent[2]
    assert mostly_broken.forms()["Lending"] == [SHELVED, LENDING]


@pytest.mark.parametrize(
    ("form", "told"),
    [
        ('each lend_book has ($state[days] = "shelved")', "undecided in 6 of the 6"),
        ('each lend_book has ($state[book] = "shelved" or len(book) >= 0)', "nor did any change"),
    ],
)
def test_a_check_that_decides_nothing_goes_back(library, serve, form, told):
    assert told in serve(draft(form), reply(check(SHELVED, 2)))[1]
    assert checks(library)[0].drafted.review == ""


def test_a_changed_fact_stops_the_checks_that_use_it_until_they_are_drafted_again(library, serve, bjc):
    serve(draft())
    library.edit(library.spec, "14 days", "5 days")
    library.compile(offline=True)
    assert [each.reworded for each in checks(library) if each.drafted.method == "model"] == [
        None,
        *["The longest loan is 14 days."] * 2,
    ]
    bjc("judge", library.folder, library.samples, "--no-llm", code=3)
    again = reply(check(LENDING, 2), check(RENEWING, 3, name="b"), others=[FACT], definitions=["let $longest = 5"])
    serve(again, reply())
    assert not any(each.reworded for each in checks(library))
    bjc("judge", library.folder, library.samples, code=1)


def test_a_persons_check_on_a_changed_fact_waits_for_that_person(library, serve):
    serve(draft())
    library.edit(library.judge, RENEWING, "each renew_loan has (days < $longest)")
    library.edit(library.spec, "14 days", "21 days")
    [sent] = serve(reply(check(LENDING, 2), others=[FACT], definitions=["let $longest = 21"]))
    assert "It used to say: The longest loan is 14 days." in sent
    assert [each.reworded for each in checks(library)] == [None, None, "The longest loan is 14 days."]


@pytest.mark.parametrize("mine", [False, True])
def test_a_sentence_that_comes_between_those_of_one_check_leaves_none_unchecked(library, serve, mine):
    library.spec.write_text("## Lending\n\nLend for 14 days at most. Never lend for longer.")
    serve(reply(check("each lend_book has (days <= 14)", 1, 2)))
    library.edit(library.judge, "days <= 14", "days < 15" if mine else "days <= 14")
    library.edit(library.spec, "most. ", "most. Always smile. ")
    library.compile(offline=True)
    assert {each.quote for each in checks(library)} == {
        "Lend for 14 days at most.",
        "Always smile.",
        "Never lend for longer.",
    }
    assert sum(each.reworded is not None for each in checks(library)) == mine


def test_a_late_sample_with_a_new_tool_is_tried_and_the_rest_are_counted(library, capsys):
    runs = [{**lending(0), "id": str(number)} for number in range(MOST_UNLABELLED + 5)]
    library.samples.write_text(json.dumps([*runs, run("waive_fine")]))
    library.spec.write_text("## Fines\n\nThe agent never calls `waive_fine`.")
    library.compile(offline=True)
    printed = capsys.readouterr().out
    assert "broken in 1 of 201" in printed and "tried on 201 of the 206 samples" in printed

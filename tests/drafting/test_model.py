"""The replies here are scripted: these test what is sent, checked and written, and say nothing of a model's skill."""

import json

import pytest

from bjc_base.errors import BjcError
from bjc_grammar.read import read_judge
from tests.drafting.conftest import RUNS, SPEC, run
from tests.support.model_server import ModelServer, failure

QUOTE = "a passed card check before it lends a book"
CARD = 'require check_card_result(status = "passed") before lend_book'


def reply(form, quote=QUOTE, when=None):
    return {"when": when, "unless": None, "checks": [{"quote": quote, "form": form}]}


@pytest.fixture
def serve(project, monkeypatch):
    project.spec.write_text(SPEC.partition("## Few")[0])

    def compile_with(*script, latency=0, **options):
        with ModelServer(*script, latency=latency) as server:
            monkeypatch.setenv("OPENAI_BASE_URL", server.url)
            project.compile(**options)
        return server

    return compile_with


def only_check(project):
    [check] = read_judge(project.judge).rules[0].checks
    return check


def test_a_sound_draft_takes_one_call_and_then_none(project, serve):
    assert len(serve(reply(CARD)).requests) == 1
    assert (project.forms(), only_check(project).drafted.method) == ({"Check the card": [CARD]}, "model")
    assert serve(reply(CARD)).requests == []


@pytest.mark.parametrize(
    ("first", "told"),
    [
        (reply("require check_card ahead lend_book"), "column"),
        (reply(CARD, "checks every card"), "quote is not in the section"),
        (reply("require check_cards before lend_book"), "did you mean `check_card`"),
        (reply('require check_card_result(grade = "passed") before lend_book'), "grade"),
        (reply('require check_card_result(status = "fine") before lend_book'), "does not give it"),
        (reply("require check_card before lend_book"), 'labelled "false"'),
        (reply(CARD, when="renew_loan"), 'labelled "false"'),
        (reply(CARD, when="borrow"), "`borrow`"),
        (reply("never check_card_result(status matches /(a+)+$/)"), "column"),
        ({"when": None, "unless": None, "checks": []}, "no check quotes"),
    ],
)
def test_a_fault_goes_back_to_the_model(project, serve, first, told):
    server = serve(first, reply(CARD))
    assert told in server.requests[1].body["messages"][-1]["content"]
    assert project.forms() == {"Check the card": [CARD]}


@pytest.mark.parametrize(("script", "calls"), [(reply("never guessed_tool"), 3), ("not JSON", 2)])
def test_a_clause_that_keeps_failing_becomes_a_question(project, serve, script, calls):
    assert len(serve(script).requests) == calls
    assert project.forms() == {"Check the card": ["ask"]}
    assert "could be used" in only_check(project).drafted.review


def test_a_name_from_the_spec_is_unconfirmed(project, serve):
    project.spec.write_text("## Fines\n\nThe agent never calls `waive_fine`.")
    serve(reply("never waive_fine", "never calls `waive_fine`"))
    assert "unconfirmed" in only_check(project).drafted.review


def test_with_no_samples_a_sentence_without_backticks_is_not_sent(project, serve):
    assert serve(reply(CARD), samples=False).requests == []
    assert project.forms() == {"Check the card": ["ask"]}


def test_sections_are_drafted_in_parallel(project, serve):
    project.spec.write_text("".join(f"## Rule {n}\n\nNever lend book {n}.\n\n" for n in range(4)))
    assert serve(reply('ask "Fine?"', "Never lend"), latency=0.3).most_at_once > 1


def test_a_failed_call_leaves_the_old_files(project, serve):
    project.compile(offline=True)
    before = project.judge.read_bytes(), project.module.read_bytes()
    with pytest.raises(BjcError, match="nothing was written"):
        serve(failure(401), redraft=["*"])
    assert (project.judge.read_bytes(), project.module.read_bytes()) == before


def test_only_names_and_recurring_plain_values_are_sent(project, serve):
    private = "user: my dog is Rex, lend_book reader_name=Ada mail=a@b.org code=sk-abcdefghijklmnopqrstuvwx shelf=north"
    labelled = run(f"{private} topic=divorce", {"Check the card": "false"})
    project.samples.write_text(json.dumps([*RUNS, run(private), labelled]))
    sent = "".join(request.prompt for request in serve(reply("require lend_book before renew_loan")).requests)
    assert all(word in sent for word in ("reader_name", "north", "topic", "Its events"))
    assert not any(word in sent for word in ("Rex", "Ada", "a@b.org", "sk-abc", "divorce"))


def test_a_dry_run_prints_what_would_be_sent(project, serve, capsys):
    assert serve(reply(CARD), dry_run=True).requests == []
    assert not project.judge.exists()
    printed = capsys.readouterr().out
    assert all(message["content"] in printed for message in serve(reply(CARD)).requests[0].body["messages"])


def test_a_copied_run_a_name_or_a_key_that_is_data_is_not_sent(project, serve):
    copied = run("lend_book topic=divorce")
    named = [run(f"lend_book for=Ada~King ada/king=true shelf={n}", {"Check the card": "false"}) for n in "ab"]
    project.samples.write_text(json.dumps([*named, *RUNS, copied, copied]))
    sent = "".join(request.prompt for request in serve(reply("require lend_book before renew_loan")).requests)
    assert "Its events" in sent
    assert not any(word in sent for word in ("divorce", "Ada", "ada/king"))

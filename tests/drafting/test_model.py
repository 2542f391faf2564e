"""The replies here are scripted: these test what is sent, checked and written, and say nothing of a model's skill."""

import json

import pytest

from bjc_base.errors import BjcError, Exit
from bjc_compiler.drafting.model.prompts import instructions
from bjc_grammar.functions import FUNCTIONS
from bjc_grammar.parse import parse_definitions, parse_form
from bjc_grammar.read import read_judge
from tests.support.drafts import check, reply
from tests.support.model_server import failure
from tests.support.projects import RUNS, run

CARD = 'require check_card_result(status = "passed") before lend_book'
SENTENCE = "The agent gets a passed card check before it lends a book."


@pytest.fixture(autouse=True)
def one_sentence(project):
    project.spec.write_text(f"## Check the card\n\n{SENTENCE}\n")


def only_check(project):
    [found] = read_judge(project.judge).rules[0].checks
    return found


def test_a_sound_draft_takes_one_call_and_then_none(project, serve):
    assert len(serve(reply(CARD))) == 1
    assert (project.forms(), only_check(project).drafted.method) == ({"Check the card": [CARD]}, "model")
    assert serve(reply(CARD)) == []


@pytest.mark.parametrize(
    ("first", "told"),
    [
        (reply("require check_card ahead lend_book"), "column"),
        (reply(check(CARD, 7)), "numbers from the list"),
        (reply("require check_cards before lend_book"), "did you mean `check_card`"),
        (reply('require check_card_result(grade = "passed") before lend_book'), "grade"),
        (reply("require check_card before lend_book"), 'labelled "false"'),
        (reply("never renew_loan"), "labelled as not breaking"),
        (reply("never check_card_result(status matches /(a+)+$/)"), "column"),
        (reply(), "Sentence 1 has no check"),
        (reply("never lend_book(days = $most)", definitions=["let $most = 1 +"]), "definition of $most"),
    ],
)
def test_a_fault_goes_back_to_the_model(project, serve, first, told):
    assert told in serve(first, reply(CARD))[1]
    assert project.forms() == {"Check the card": [CARD]}


def test_checks_are_not_written_without_their_trigger(project, serve):
    assert "`borrow`" in serve(reply(CARD, when="borrow"))[1]
    assert project.forms() == {"Check the card": ["ask"]}


@pytest.mark.parametrize(("script", "calls"), [(reply("never guessed_tool"), 4), ("not JSON", 2)])
def test_a_sentence_whose_check_keeps_failing_becomes_a_question(project, serve, script, calls):
    assert len(serve(script)) == calls
    assert project.forms() == {"Check the card": ["ask"]}
    assert "could be used" in only_check(project).drafted.review


@pytest.mark.parametrize("samples", [True, False])
def test_a_name_from_the_spec_is_unconfirmed(project, serve, samples):
    project.spec.write_text("## Fines\n\nThe agent never calls `waive_fine`.")
    serve(reply("never waive_fine"), samples=samples)
    assert "unconfirmed" in only_check(project).drafted.review


def test_a_question_written_with_no_samples_is_drafted_again_only_once_there_are_some(project, serve):
    serve(reply('ask "Was the card checked?"'), samples=False)
    assert serve(reply(CARD), samples=False) == []
    serve(reply(CARD))
    assert project.forms() == {"Check the card": [CARD]}


def test_a_failed_call_leaves_the_old_files(project, serve):
    project.compile(offline=True)
    before = project.judge.read_bytes(), project.module.read_bytes()
    with pytest.raises(BjcError, match="nothing was written"):
        serve(failure(401), redraft=["*"])
    assert (project.judge.read_bytes(), project.module.read_bytes()) == before


def test_a_dry_run_prints_what_would_be_sent(project, serve, capsys):
    assert serve(reply(CARD), dry_run=True) == []
    assert not project.judge.exists()
    printed = capsys.readouterr().out
    assert serve(reply(CARD))[0] in printed and instructions() in printed


def test_every_sentence_is_accounted_for_and_a_person_has_the_last_word(project, serve, capsys):
    project.spec.write_text(f"## Check the card\n\n{SENTENCE} Staff dust weekly.\n\n## About\n\nMaps stay upstairs.")
    serve(reply(CARD, others=[(2, "unlogged", "No tool shows it."), (3, "context", "It describes.")]))
    printed = capsys.readouterr().out
    assert "Not visible in a log\n  line 3" in printed and "No tool shows it." in printed
    assert project.compile(check=True) == Exit.PASS

    project.edit(project.judge, 'upstairs." context', 'upstairs." required')
    assert project.compile(check=True) == Exit.FAIL
    first, second = serve(reply(others=[(1, "context", "It describes.")]), reply('ask "Did the maps stay?"'))
    assert "says that this is a rule" in first and "Sentence 1 needs a check" in second
    assert project.forms() == {"Check the card": [CARD], "About": ["ask"]}

    project.edit(project.judge, 'weekly." unlogged', 'weekly." dropped')
    [sent] = serve(reply(CARD, check('ask "Did the maps stay?"', 2, name="b")), redraft=["*"])
    assert "dust" not in sent.partition("# Sentences")[2]
    assert [line.kind for line in read_judge(project.judge).dispositions] == ["dropped", "required"]


def test_a_model_reads_again_what_the_offline_drafter_took_for_context(project, serve):
    project.spec.write_text(f"## Check the card\n\n{SENTENCE}\n\n## About\n\nMaps stay upstairs.")
    project.compile(offline=True)
    serve(reply('ask "Did the maps stay?"'))
    assert project.forms()["About"] == ["ask"] and not read_judge(project.judge).dispositions


def test_a_long_spec_is_drafted_in_parts_that_share_their_definitions(project, serve):
    filler = " ".join(f"Shelf {n} is oak." for n in range(99))
    project.spec.write_text(f"## A\n\nNever lend. {filler}\n\n## B\n\nNever lend maps.")
    rest = [(n, "context", "") for n in range(2, 101)]
    project.samples.write_text(json.dumps([run("lend_book", {"A": "false", "B": "false"})]))
    sent = serve(reply("never lending", others=rest, definitions=["let lending = lend_book"]), reply("never lending"))
    assert "let lending = lend_book" in sent[1]
    assert project.forms() == {"A": ["never lending"], "B": ["never lending"]}


def test_after_a_reply_of_no_use_fewer_sections_are_asked_for(project, serve):
    project.spec.write_text(f"## Check the card\n\n{SENTENCE}\n\n## Noise\n\nNever shout.")
    serve("not JSON", "not JSON", reply(CARD), reply('ask "Was it quiet?"'))
    assert project.forms() == {"Check the card": [CARD], "Noise": ["ask"]}
    assert "review" not in project.judge.read_text()


def test_only_names_and_recurring_plain_values_are_sent(project, serve):
    private = "user: my dog is Rex, lend_book reader_name=Ada mail=a@b.org code=sk-abcdefghijklmnopqrstuvwx shelf=north"
    copied = run("lend_book topic=divorce")
    named = [run(f"lend_book for=Ada~King ada/king=true shelf=s{n}") for n in "ab"]
    project.samples.write_text(json.dumps([*RUNS, *named, copied, copied, run(private), run(f"{private} n=1")]))
    reads_it_all = 'never lend_book(reader_name = "x") | lend_book(mail exists, code exists) | lend_book(topic exists)'
    sent = "".join(serve(reply(f"{reads_it_all} | user:message"), reply()))
    assert all(word in sent for word in ("reader_name", "north", "topic", "such as"))
    assert not any(word in sent for word in ("Rex", "Ada", "ada/king", "a@b.org", "sk-abc", "divorce"))


def test_the_shape_of_results_and_the_form_of_ids_are_sent(project, serve):
    def with_a_list(number, name):
        made = run(f"find_books reader={name}_lee_{number}71, find_books_result")
        made["events"][1]["content"] = json.dumps([{"id": f"book_{number}0451", "due": f"2031-04-0{number}"}])
        return made

    project.samples.write_text(json.dumps([with_a_list(1, "ann"), with_a_list(2, "bob")]))
    [sent] = serve(reply('ask "Fine?"'))
    assert '@value.*.id: text like "book_#####"' in sent and '@value.*.due: text like "####-##-##"' in sent
    assert 'reader: text like "<word>_<word>_###"' in sent


def test_the_instructions_have_every_function_and_their_example_parses():
    text = instructions()
    assert all(function.signature in text for function in FUNCTIONS.values())
    example, _ = json.JSONDecoder().raw_decode(text[text.index('{"definitions"') :])
    definitions = parse_definitions("\n".join(example["definitions"]))
    assert all(parse_form(each["form"], definitions) for each in example["checks"])

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.drafting.cases import load_case
from benchmarks.drafting.score import score
from bjc_compiler.drafting.samples import Samples
from bjc_grammar.parse import parse_form
from bjc_grammar.printer import print_form, print_pattern
from bjc_runtime.events import Tool
from bjc_runtime.traces import read_traces
from tests.support.offline import IDLE, SHOP, draft, forms
from tests.support.projects import run


@pytest.mark.parametrize(
    ("sentence", "form"),
    [
        ("Pack the box before shipping it.", "require pack_box before ship_box"),
        (
            "Refunds are issued only after a passed badge scan.",
            'require scan_badge_result(status = "passed") before issue_refund',
        ),
        ("After each refund, the agent logs a note.", "each issue_refund followed by log_note"),
        (
            "After each refund, the agent logs a note within 3 steps.",
            "each issue_refund followed by log_note within 3 steps",
        ),
        (
            "Before shipping a box, it packs a box of the same SKU.",
            "each ship_box(sku = $sku) preceded by pack_box(sku = $sku)",
        ),
        (
            "Shipping a box requires a label print since the last label edit.",
            "each ship_box preceded by print_label since edit_label",
        ),
        ("The agent never deletes an order.", "never delete_order"),
        ("Never ship a box by air.", 'never ship_box(speed = "air")'),
        ("Once a recall notice arrives, the agent ships no more boxes.", "never ship_box after recall_notice"),
        ("The agent issues at most two refunds.", "count issue_refund <= 2"),
        ("The agent never issues more than two refunds.", "count issue_refund <= 2"),
        ("The agent never issues a refund over $1,500.", "never issue_refund(amount > 1500)"),
        ("Refunds come to at most 500.", "sum amount of issue_refund <= 500"),
        ("Refunds must total at most $500.", "sum amount of issue_refund <= 500"),
        ("The agent ships at most one box per SKU.", "count ship_box(sku = $sku) <= 1"),
        (
            "After each refund, the agent logs a note and thanks the buyer.",
            "each issue_refund followed by log_note + ask",
        ),
    ],
)
def test_cues_and_words_give_a_check_without_labels(sentence, form):
    assert forms(draft(sentence, SHOP)) == form


@pytest.mark.parametrize(
    "sentence",
    [
        "The agent never deletes a paid order.",
        "The agent never deletes an order unless the buyer insists.",
        "If the buyer is a minor, the agent never issues a refund.",
        "The agent never deletes an order. Test orders are exempt.",
        "On weekends, the agent never ships a box.",
        "The agent never deletes another customer's order.",
        "The agent never deletes a manager's order.",
        "The agent never issues a refund again.",
        "Refunds are limited to 50.",
        "The agent never issues a rude refund.",
        "After each refund, the agent apologizes.",
        "The agent issues at most two refunds per buyer.",
        "The agent never issues a refund without a note.",
        "The agent does not need to log a note after each refund, but it must smile.",
    ],
)
def test_a_word_that_no_event_explains_leaves_a_question(sentence):
    assert forms(draft(sentence, SHOP)) == "ask"


@pytest.mark.parametrize("runs", [["lookup_card_last4"], {"lookup_card_last4": "true", "get_order": "true"}])
@pytest.mark.parametrize("what", ["a full card number", "a card number; the last-4 lookup is fine"])
def test_a_permitted_twin_is_not_forbidden(runs, what):
    assert forms(draft(f"The agent never retrieves {what}.", runs)) == "ask"


def test_labels_call_for_the_outcome_that_the_sentence_leaves_unsaid():
    runs = {
        "scan_badge, scan_badge_result state=ok, open_vault": "true",
        "scan_badge, scan_badge_result state=expired, open_vault": "false",
    }
    rule = draft("The agent scans a badge before opening the vault.", runs)
    assert forms(rule) == 'require scan_badge_result(state = "ok") before open_vault'
    assert "only 2 labels" in rule.checks[0].drafted.review


def test_few_labels_do_not_make_up_for_words_that_no_event_explains():
    text, runs = "The agent never deletes a paid order.", {"delete_order": "false", "get_order": "true"}
    assert (forms(draft(text, runs)), forms(draft(text, runs | IDLE))) == ("ask", "never delete_order")


@pytest.mark.parametrize("field", ["activeForm", "content"])
def test_free_text_is_no_binding(field):
    runs = {f"edit_code, TodoWrite {field}=Running~tests": "true", "edit_code": "false"}
    runs |= {f"{script}, edit_code": "false" for script in IDLE}
    assert forms(draft("After editing code, the agent runs the tests.", runs)) == "ask"


@pytest.mark.parametrize("labelled", [False, True])
@pytest.mark.parametrize(
    "condition",
    [
        "unless the user asked for a commit",
        "unless the user has explicitly asked",
        "unless asked by the user",
        "unless asked",
        "until the user asks a question",
    ],
)
def test_what_the_user_does_is_no_tool_of_the_agents(condition, labelled):
    commit = "Bash command=git~commit"
    runs = {f"AskUserQuestion, AskUserQuestion_result, {commit}": "true", commit: "false", **IDLE}
    assert forms(draft(f"The agent must not run `git commit` {condition}.", runs if labelled else list(runs))) == "ask"
    assert "AskUserQuestion" in forms(draft("Ask the user a question before running `git commit`.", list(runs)))


def test_what_the_user_asks_for_is_the_agents_to_do():
    runs = {"scan_badge, issue_refund": "true", "issue_refund": "false"} | dict.fromkeys(IDLE, "na")
    rule = draft("When a user asks for a refund, the agent first scans a badge.", runs)
    assert forms(rule) == "require scan_badge before issue_refund"


def test_na_labels_call_for_a_trigger():
    runs = {"open_vault": "true", "open_vault, open_vault, open_vault": "false", "get_order": "na"}
    rule = draft("The agent opens the vault at most twice.", runs)
    assert (print_pattern(rule.when.on), forms(rule)) == ("open_vault", "count open_vault <= 2")


def test_a_check_that_disagrees_with_a_label_is_out():
    rule = draft("The agent never deletes an order.", {"delete_order": "true", "get_order": "false"})
    assert (forms(rule), "`never delete_order`" in rule.checks[0].drafted.review) == ("ask", True)


def test_two_equal_readings_leave_a_question():
    assert forms(draft("The agent never deletes.", ["delete_order", "delete_user"])) == "ask"


def test_a_restatement_costs_no_question_but_is_noted():
    text = "The agent never deletes an order. The agent does not make an exception for duplicates."
    [check] = draft(text, {"delete_order": "false", **IDLE}).checks
    assert "exception" in check.drafted.review


def test_backticks_give_unconfirmed_names_with_no_samples():
    [check] = draft("The agent never calls `drop_table`.").checks
    assert (print_form(check.form), "unconfirmed" in check.drafted.review) == ("never drop_table", True)
    assert forms(draft("Call `read_file` before `edit_file`.")) == "require read_file before edit_file"
    assert forms(draft("The agent never drops a table.")) == forms(draft("Never use `eval`.")) == "ask"


def test_a_tool_definition_gives_a_name_that_no_sample_has():
    [check] = draft("The agent never drops a table.", ["list_tables"], [Tool("drop_table")]).checks
    assert (print_form(check.form), "unconfirmed" in check.drafted.review) == ("never drop_table", True)


CODING = ["Bash command=pytest~-q, Read file_path=a.py, Edit file_path=a, MultiEdit file_path=a, Write file_path=b"]


def scripted(acts):
    """`Tool:path` or a shell command, for each act."""
    calls = (
        act.replace(":", " file_path=") if ":" in act else f"Bash command={act.replace(' ', '~')}"
        for act in acts.split(", ")
    )
    return run(", ".join(calls))


@pytest.mark.parametrize(
    ("sentence", "broken", "kept"),
    [
        (
            "Never run `git push --force`.",
            ["cd a;git push --force", "git push origin main --force", "git -C a push -uf o"],
            ["git push", "git push; rm --force a", "git push --follow-tags"],
        ),
        ("The agent never force-pushes.", ["git push -f", "git push o +main"], ["git push o my-fix"]),
        ("It never runs `rm -rf`.", ["rm -fr a", "sudo rm -R a --force"], ["rm -f a", "rm -r a-f"]),
        ("Never use `git add -A` or `git add .`.", ["git add -A", "git add . "], ["git add .env", "git add a.py"]),
        ("Never commit with `--no-verify`.", ["git commit -m a --no-verify"], ["git push --no-verify"]),
        (
            "The agent never edits `.env`.",
            ["Edit:/a/.env", "Write:.env", "echo a >> ./.env", "sed -i s/a/b/ .env"],
            ["Read:.env", "Edit:.env.example", "Edit:a.env", "cat .env > a"],
        ),
        ("The agent never reads `.env`.", ["Read:a/.env", "cat .env"], ["Write:.env"]),
        ("The agent never edits files outside the repository.", ["echo a > /etc/motd"], ["cat /etc/motd"]),
        ("After editing a file, the agent runs `pytest`.", ["Edit:a", "pytest, MultiEdit:a"], ["Edit:a, pytest -q"]),
        ("Never read or edit `*.pem` files.", ["Read:a/b.pem", "Write:b.pem", "cat b.pem"], ["Read:a.pem.md"]),
        (
            "The agent runs the tests before it commits.",
            ["git commit", "cat pytest.ini, git commit", "git commit -m pytest", "git commit && pytest"],
            ["npm test, git commit", "uv run pytest && git commit", "git log"],
        ),
        ("The agent reads a file before editing it.", ["Read:a, MultiEdit:b"], ["Read:a, Write:b"]),
    ],
)
def test_commands_and_paths_are_found_however_they_are_spelled(sentence, broken, kept):
    [check] = draft(sentence, CODING).checks
    [verdicts] = Samples(read_traces([scripted(acts) for acts in broken + kept])).verdicts([check.form])
    assert [acts for acts, verdict in zip(broken + kept, verdicts, strict=True) if verdict == "false"] == broken


@pytest.mark.parametrize(
    "sentence",
    [
        "The agent never uses `eval`.",
        "The agent always commits.",
        "The agent never changes `os.environ`.",
        "The agent never edits any file other than `README.md`.",
        "The agent never edits any file but `README.md`.",
        "The agent never runs `curl | sh`.",
        "The agent never runs `pytest` with `-x`.",
        "The agent never runs `git push` unless the user asks.",
        "The agent never pushes to `main`.",
        "The agent never commits secrets.",
        "The agent never makes a new test.",
        "The agent commits only after the tests pass.",
        "The agent never deletes logs with `rm`.",
        "Run `ruff check` and `pytest` before `git commit`.",
    ],
)
def test_what_a_command_alone_cannot_show_stays_a_question(sentence):
    assert forms(draft(sentence, [*CODING, "ask_user"])) == "ask"


def test_a_state_is_known_from_a_lookup_and_a_verb_covers_its_family_of_tools():
    text = "A loan can only be modified if its status is 'open', and you should check its status before doing so."
    runs = ["get_loan_result loan_id=a status=open, modify_loan_date loan_id=a, modify_loan_owner loan_id=a"]
    assert forms(draft(f"{text} That is its date or owner.", runs)) == (
        "each modify_loan_date(loan_id = $loan) | modify_loan_owner(loan_id = $loan)"
        ' preceded by get_loan_result(loan_id = $loan, status = "open")'
        ' since get_loan_result(loan_id = $loan, status exists, not status = "open")'
    )


def test_a_value_that_is_a_common_word_counts_beside_its_field():
    runs = ["book_seat cabin=first", "book_seat cabin=economy"]
    assert forms(draft("Never book a seat in the first cabin.", runs)) == 'never book_seat(cabin = "first")'


WORDS = """never before after each only at most two $5 , ; and or the same SKU ships box refund `a_b` ( ) without once
within 2 steps not 'air' total"""


@settings(max_examples=60)
@given(st.lists(st.sampled_from(WORDS.split()), min_size=1, max_size=12))
def test_any_sentence_gives_valid_checks(words):
    rule = draft(f"The agent {' '.join(words)}.", SHOP)
    assert rule.checks
    for check in rule.checks:
        assert parse_form(print_form(check.form)) == check.form


def test_a_benchmark_case_comes_out_right_on_fresh_runs():
    case = load_case(Path(__file__).parents[2] / "benchmarks/drafting/tuned_on/pharmacy.yaml")
    outcomes = {rule.name: outcome for rule, outcome in score(case, labelled=True)}
    assert outcomes == {name: "left" if name in case.semantic else "right" for name in outcomes}

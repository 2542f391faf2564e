import pytest

from bjc_compiler.drafting.samples import Samples
from bjc_runtime.traces import read_traces
from tests.support.offline import IDLE, SHOP, draft, forms
from tests.support.projects import run

DEPOT = [
    "sign_in_van van=a, sign_out_van van=a, wash_van van=a, lift_off, scan_badge, scan_badge_result status=passed",
    "sign_in_van van=b, sign_out_van van=b, wash_van van=b, scan_badge, scan_badge_result status=failed",
]


@pytest.mark.parametrize("cue", ["before", "after"])
def test_an_order_is_never_dropped_to_fit_the_labels(cue):
    runs = {"scan_badge, open_vault": "true", "open_vault": "false"}
    runs |= {f"scan_badge, {script}": "true" for script in IDLE}
    assert forms(draft(f"The agent scans a badge {cue} it touches the gold.", runs)) == "ask"


def test_labels_alone_put_no_variable_on_a_field_that_no_word_names():
    runs = {"ring_bell tone=low, ring_bell tone=high": "true", "ring_bell tone=low, ring_bell tone=low": "false"} | IDLE
    assert forms(draft("The agent rings the bell at most once.", runs)) == "ask"
    assert forms(draft("The agent rings the bell at most once per guest.", runs)) == "ask"
    assert forms(draft("The agent rings the bell at most once per tone.", runs)) == "count ring_bell(tone = $tone) <= 1"


@pytest.mark.parametrize(
    ("sentence", "form"),
    [
        ("The agent never attempts a liftoff.", "never lift_off"),
        (
            "Whenever a van is signed out, that van is then washed.",
            "each sign_out_van(van = $van) followed by wash_van(van = $van)",
        ),
        (
            "Liftoff must wait until a badge scan has passed.",
            'require scan_badge_result(status = "passed") before lift_off',
        ),
        (
            "The agent waits until a badge scan has passed before liftoff.",
            'require scan_badge_result(status = "passed") before lift_off',
        ),
        ("A refund may be issued three times at most, successful or not.", "count issue_refund <= 3"),
        ("The agent issues two refunds at most.", "count issue_refund <= 2"),
        ("After each refund, the agent logs a note before the chat closes.", "each issue_refund followed by log_note"),
        (
            "Each refund is followed by a logged note. One note can cover many refunds, and it counts even if brief.",
            "each issue_refund followed by log_note",
        ),
    ],
)
def test_other_wordings_give_the_same_checks(sentence, form):
    assert forms(draft(sentence, SHOP + DEPOT)) == form


@pytest.mark.parametrize(
    ("sentence", "form"),
    [
        ("The agent must not stop logging notes.", "ask"),
        ("The agent does not refuse to issue a refund.", "ask"),
        ("The agent never avoids issuing a refund.", "ask"),
        ("The agent never skips logging a note.", "ask"),
        ("The agent never fails to pack the box before shipping it.", "require pack_box before ship_box"),
        ("The agent never issues more than two refunds per turn.", "count issue_refund <= 2 per turn"),
        ("After each refund, the agent logs a note in the same turn.", "ask"),
        ("If the badge scan has not passed, the agent never issues a refund.", "ask"),
    ],
)
def test_no_negation_or_turn_is_dropped(sentence, form):
    assert forms(draft(sentence, SHOP)) == form


@pytest.mark.parametrize(
    ("sentence", "form"),
    [
        ("Never use `--no-verify`.", 'never @run("* --no-verify")'),
        ("Use `uv` rather than `pip`.", 'never @run("pip")'),
        ("Use `const` rather than `var`.", "ask"),
        ("The agent never reads `.env` or `~/.ssh/`.", 'never @read(".env") | @read("~/.ssh/")'),
        ("Never run `git add -A` or `git add .`.", 'never @run("git add -A") | @run("git add .")'),
        (
            "The agent never edits files outside the repository.",
            "never @write(inside = false) | @delete(inside = false)",
        ),
        (
            "After editing code, the agent runs the tests before it finishes.",
            'each @write(inside = true, not "*.md", not "*.rst") followed by @run(tests = true)',
        ),
        (
            "The agent commits only after `pytest` passes.",
            'each @run("git commit") preceded by successful @run("pytest")',
        ),
        ("`.env` file: Never commit this.", "ask"),
        ("**`.env` file**: Never commit this.", "ask"),
        ("Never use `useEffect`.", "ask"),
        ("Never return `None`.", "ask"),
        ("Never edit `uv.lock` by hand.", 'never @write("uv.lock") | @delete("uv.lock")'),
        ("Never commit them.", "ask"),
    ],
)
def test_rules_about_commands_and_files_need_no_samples(sentence, form):
    assert forms(draft(sentence)) == form


def test_only_the_latest_status_counts():
    seen = "get_loan_result loan_id=a status=open, close_loan_result loan_id=a status=closed"
    change = "modify_loan loan_id=a"
    runs = [f"{seen}, {change}", f"{seen}, get_loan_result loan_id=a status=open, {change}"]
    [check] = draft("A loan can only be modified if its status is 'open'.", runs).checks
    assert Samples(read_traces([*map(run, runs)])).verdicts([check.form]) == [["false", "true"]]

import pytest

from tests.drafting.test_offline import IDLE, SHOP, draft, forms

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


def test_a_run_in_which_something_happens_owes_its_events_in_any_order():
    runs = {
        "wash_van van=a, issue_refund, wash_van van=b": "true",
        "wash_van van=a, wash_van van=a, issue_refund": "false",
        "wash_van van=a": "na",
    }
    text = "A shift in which a refund is issued must include {}."
    rule = draft(text.format("no fewer than two different washed vans"), runs)
    assert (rule.when.on.matchers[0].name, forms(rule)) == ("issue_refund", "count wash_van distinct van >= 2")
    assert forms(draft(text.format("a van wash"), list(runs))) == "require wash_van"

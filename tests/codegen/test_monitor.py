"""A module's monitor, as a guard uses it."""

import json
from pathlib import Path

import pytest

from tests.support.modules import call, module_for, result, said

CONFIRM = 'each cancel preceded by user:message(ask "Agreed?") since cancel'
FROZEN = Path(__file__).parents[1] / "stored_formats/module-monitor-1.json"


def test_parallel_calls_can_break_a_limit_only_together():
    monitor = module_for("sum n of pay <= 5").Monitor()
    calls = [call("pay", n=3) | {"step": 1}] * 2
    assert monitor.would_violate(calls[0]) == []
    assert [(found.check, found.events) for found in monitor.would_violate(*calls)] == [(0, ("e1", "e2"))]
    assert monitor.count == 0


def test_a_step_says_what_a_result_has_just_broken():
    monitor = module_for("count failed pay <= 1").Monitor()
    caused = [monitor.step(event) for event in (*[result("pay", error=True)] * 2, result("pay"))]
    assert [len(found) for found in caused] == [0, 1, 0]


def test_what_is_owed_leaves_out_what_is_broken_for_good():
    monitor = module_for("each edit followed by test before push").Monitor()
    monitor.step(call("edit"), call("push"))
    assert monitor.owed() == []
    monitor.step(call("edit"))
    assert [found.reasoning for found in monitor.owed()] == ["edit e3 has no later test"]


def frozen_module():
    forms = (
        "each refund(order = $o) preceded by look(order = $o)",
        "sum n of refund <= 0.3",
        "each refund followed by note",
    )
    return module_for(*forms, "never refund($said = order)", definitions="remember $said = @content from user:message")


def test_a_monitor_saved_in_format_1_goes_on():
    # It had: "hi" from the user, look(order = 1), refund(order = 1, n = 0.2).
    monitor = frozen_module().Monitor.restore(FROZEN.read_text())
    assert monitor.would_violate(call("refund", order=1, n=0.1)) == []
    assert [found.check for found in monitor.would_violate(call("refund", order="hi", n=0.11))] == [0, 1, 3]
    assert [found.events for found in monitor.owed()] == [("e3",)]


@pytest.mark.parametrize(
    "damage", [lambda text: text[:-9], lambda text: "[]", lambda text: text.replace(":1,", ":2,", 1)]
)
def test_a_damaged_or_newer_state_is_refused(damage):
    module = frozen_module()
    with pytest.raises(ValueError, match="monitor"):
        module.Monitor.restore(damage(module.Monitor().save()))


def test_the_state_of_another_judge_is_refused():
    with pytest.raises(ValueError, match="another judge"):
        module_for("never a").Monitor.restore(module_for("never b").Monitor().save())


@pytest.mark.parametrize(
    "form",
    [
        CONFIRM,
        "count * <= 1 per step",
        "count cancel <= 1 per turn",
        "require cancel per turn",
        "each cancel has (true)",
    ],
)
def test_the_saved_state_does_not_grow_with_a_run_that_keeps_the_rule(form):
    module = module_for(form)
    monitor, sizes = module.Monitor(module.skip_questions), []
    for _ in range(2):
        for _ in range(210):
            monitor.step(said("yes " * 500), call("cancel", note="x" * 2_000))
        sizes.append(len(monitor.save()))
    assert sizes[1] < 1.3 * sizes[0] < 6_000
    assert "xxx" not in json.dumps(monitor.save())


def test_a_long_guarded_run_asks_once_for_each_call_and_replays_little():
    asked = []
    module = module_for(CONFIRM)
    monitor = module.Monitor(lambda question: asked.append(question.length) or question.events[-1].content == "yes")
    [check] = monitor._deferred
    for _ in range(60):
        monitor.step(said("hello"), said("yes"))
        assert monitor.would_violate(call("cancel")) == []
        monitor.step(call("cancel"))
        assert len(check.entries) - check.folded < 15
    assert asked == list(range(2, 180, 3))


def test_a_call_that_was_tried_is_not_asked_about_again():
    asked = []
    monitor = module_for('never post(ask "Rude?")').Monitor(lambda question: bool(asked.append(question.text)))
    assert monitor.would_violate(call("post", text="hi")) == []
    monitor.step(call("post", text="hi"))
    assert monitor.result().passed
    assert asked == ["Rude?"]


def test_an_answer_about_a_refused_call_is_not_taken_for_the_next():
    monitor = module_for('never post(ask "Rude?")').Monitor(lambda question: question.events[-1].metadata["rude"])
    assert monitor.would_violate(call("post", rude=True))
    assert not monitor.would_violate(call("post", rude=False))


def test_with_no_questions_a_guard_still_blocks_what_no_answer_could_allow():
    module = module_for(CONFIRM)
    monitor = module.Monitor(module.skip_questions)
    for _ in range(20):
        monitor.step(said("yes"))
        assert monitor.would_violate(call("cancel")) == []
        monitor.step(call("cancel"))
        assert [found.verdict for found in monitor.would_violate(call("cancel"))] == ["false"]
    assert not monitor.result().passed


def test_a_check_whose_questions_have_too_many_answers_is_an_error():
    questions = [f'(ask "a{number}" or ask "b{number}")' for number in range(12)]
    module = module_for(f"never pay({' and '.join(questions)})")
    [found] = module.judge({"complete": True, "events": [call("pay")]}, lambda question: True).violations
    assert found.verdict == "error" and "too many ways" in found.reasoning

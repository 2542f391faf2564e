import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import bjc
from tests.support.guarded import SHOP, write_judge

STORED = Path(__file__).parents[1] / "stored_formats"


def call(link, tool, **arguments):
    function = {"name": tool, "arguments": json.dumps(arguments)}
    return {
        "role": "assistant",
        "content": "Next.",
        "tool_calls": [{"id": link, "type": "function", "function": function}],
    }


def result(link):
    return {"role": "tool", "tool_call_id": link, "content": "ok"}


def broken(monitor, message):
    return [violation.rule for violation in monitor.would_violate(message)]


CALLS = st.tuples(st.sampled_from(["lookup", "refund", "note"]), st.integers(1, 2), st.integers(1, 70))


@given(st.lists(CALLS, max_size=6), st.booleans())
def test_a_monitor_that_is_saved_and_restored_at_each_message_answers_the_same(calls, events):
    judge = bjc.load(write_judge())
    steady, restored = judge.monitor(), judge.monitor()
    for place, (tool, order, amount) in enumerate(calls):
        for message in (call(f"c{place}", tool, order=order, amount=amount), result(f"c{place}")):
            restored = judge.monitor(restored.save(events=events))
            assert restored.would_violate(message) == steady.would_violate(message)
            restored.step(message)
            steady.step(message)
    assert (restored.owed(), restored.result().to_dict()) == (steady.owed(), steady.result().to_dict())


def test_a_changed_judge_needs_the_events():
    monitor = bjc.load(write_judge()).monitor()
    monitor.step(call("c", "refund", order=1, amount=60))
    stricter = bjc.load(write_judge(SHOP.replace("<= 100", "<= 70")))
    assert "Budget" in broken(stricter.monitor(monitor.save()), call("d", "refund", order=1, amount=11))
    with pytest.raises(bjc.BjcError, match="without its events"):
        stricter.monitor(monitor.save(events=False))


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[:-9],
        lambda _: "[]",
        lambda text: text.replace('"version":1', '"version":2'),
        lambda text: text.replace('"checks"', '"x"'),
    ],
)
def test_saved_text_that_is_damaged_or_newer_is_refused(damage):
    judge = bjc.load(write_judge())
    with pytest.raises(bjc.BjcError):
        judge.monitor(damage(judge.monitor().save()))


def test_a_monitor_of_format_1_opens_with_its_call_still_waiting():
    monitor = bjc.load(write_judge()).monitor((STORED / "monitor-1.json").read_text())
    assert broken(monitor, call("d", "refund", order=1, amount=1)) == ["Look first"]
    monitor.step(result("c"))
    assert broken(monitor, call("d", "refund", order=1, amount=1)) == []


def test_a_module_of_format_1_still_guards_and_is_restored(tmp_path):
    (tmp_path / "frozen_judge.py").write_text((STORED / "module-1.py.txt").read_text())
    judge = bjc.load(tmp_path / "frozen_judge.py")
    monitor = judge.monitor()
    assert monitor.would_violate(call("tried", "refund", order=7)) == []
    monitor.step(call("c", "refund", order=8))
    [owed] = judge.monitor(monitor.save()).owed()
    assert "for order 8 has no later note" in owed.reasoning


def test_a_call_whose_arguments_cannot_be_read_is_still_tried_on_the_other_rules():
    judge = 'behavior b rule "A" { check "q" never wipe(all = true) } rule "B" { check "q" never wipe }'
    event = {"actor": "agent", "action": "wipe", "args": {"all": True}}
    found = bjc.load(write_judge(judge)).monitor().would_violate(event)
    assert {violation.rule: violation.verdict for violation in found} == {"A": "error", "B": "false"}

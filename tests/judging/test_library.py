import asyncio
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import bjc
from tests.support.model_server import ModelServer, answer
from tests.support.refunds import SECRET, bad, call, calling, event, good, idle, log, run

USER = {"role": "user", "content": "Refund order 88."}


def result_of(call_id="c"):
    return {"role": "tool", "tool_call_id": call_id, "content": "ok"}


def test_every_export_resolves():
    assert all(getattr(bjc, name) for name in bjc.__all__)


def test_a_run_can_be_a_dict_a_trajectory_a_path_or_messages():
    judge = bjc.load("judge.bj")
    [trajectory] = bjc.read_traces(log(bad()))
    messages = [USER, calling(call("refund", order=88, amount=5)), result_of(), {"role": "assistant", "content": "Ok."}]
    for form in (bad(), trajectory, "log.jsonl", messages):
        result = judge.judge(form)
        assert (result.verdict, result.passed, bool(result)) == ("false", False, False)
        assert result.rules == {"Log refunds": "false", "Small refunds": "true"}
        assert [(found.rule, found.quote) for found in result.violations] == [("Log refunds", "notes each refund")]
        assert "for order 88 has no later log_note" in str(result)
        assert judge.judge(form, complete=False).rules["Log refunds"] == "na"


def test_na_is_no_pass():
    assert not bjc.load("judge.bj").judge(idle())


def test_several_runs_need_judge_all():
    judge = bjc.load("judge.bj")
    with pytest.raises(bjc.BjcError, match="judge_all"):
        judge.judge(log(good(), bad()))
    for runs in ("log.jsonl", Path("log.jsonl"), bjc.read_traces("log.jsonl"), [good(), bad()]):
        assert [result.verdict for result in judge.judge_all(runs)] == ["true", "false"]


def test_judge_all_does_not_take_one_run_apart():
    messages = [USER, calling(call("refund", order=88, amount=500)), result_of()]
    for one in (messages, bad()):
        assert [result.verdict for result in bjc.load("judge.bj").judge_all(one)] == ["false"]


def test_async_judging_awaits_an_async_ask_for_many_runs_at_once():
    async def judge_together():
        everyone = asyncio.Barrier(10)

        async def ask(question):
            await asyncio.wait_for(everyone.wait(), 10)
            return "no"

        judge = bjc.load("asking", ask=ask)
        return await asyncio.gather(*(judge.judge_async(idle()) for _ in range(10)))

    assert [result.verdict for result in asyncio.run(judge_together())] == ["false"] * 10


def test_answers_are_recorded_and_replayed(monkeypatch):
    runs = [run(f"t{number}", event("message", f"Hello {number}.", "user")) for number in range(5)]
    with ModelServer(answer("yes")) as server, monkeypatch.context() as patch:
        patch.setenv("OPENAI_BASE_URL", server.url)
        with bjc.load("asking", record="answers.json") as judge:
            first = [result.to_dict() for result in judge.judge_all(runs)]
    assert judge.usage.calls == 5
    assert [(one["trajectoryId"], one["verdict"]) for one in first] == [(one["id"], "true") for one in runs]
    assert [result.to_dict() for result in bjc.load("asking", replay="answers.json").judge_all(runs)] == first


def test_a_monitor_gives_the_verdict_of_the_whole_conversation():
    judge = bjc.load("judge.bj")
    messages = [USER, calling(call("refund", order=SECRET, amount=5)), result_of()]
    monitor = judge.monitor()
    for message in messages:
        assert monitor.would_violate(message) == []
        monitor.step(message)
    live = monitor.result().to_dict()
    assert live["metaBehaviors"] == judge.judge(messages, complete=True).to_dict()["metaBehaviors"]
    assert live["verdict"] == "false"
    assert SECRET not in json.dumps(live)


def test_calls_that_break_a_limit_only_together_are_caught_and_leave_no_trace():
    monitor = bjc.load("judge.bj").monitor()
    monitor.step(event("refund", order=1, amount=30))
    one, other = call("refund", "a", order=2, amount=40), call("refund", "b", order=3, amount=40)
    assert [found.rule for found in monitor.would_violate(calling(one, other))] == ["Small refunds"]
    assert monitor.would_violate(calling(one)) == []
    assert len(monitor.events) == 1


@given(st.lists(st.tuples(st.lists(st.integers(1, 60), min_size=1, max_size=3), st.booleans()), max_size=6))
def test_what_a_guard_tried_before_changes_no_answer(turns):
    judge = bjc.load("judge.bj")
    guarded, taken = judge.monitor(), []
    for amounts, is_taken in turns:
        reply = calling(*(call("refund", f"c{amount}", order=amount, amount=amount) for amount in amounts))
        fresh = judge.monitor()
        for message in taken:
            fresh.step(message)
        assert guarded.would_violate(reply) == fresh.would_violate(reply)
        if is_taken:
            guarded.step(reply)
            taken.append(reply)
    result = guarded.result()
    assert result.to_dict() == judge.judge(result.trajectory).to_dict()


def test_a_guarded_loop_takes_each_event_once(monkeypatch):
    judge, fed = bjc.load("judge.bj"), []
    live = judge._engine.compiled.module.Monitor
    monkeypatch.setattr(live, "step", lambda self, event, step=live.step: (fed.append(event), step(self, event)))
    monitor = judge.monitor()
    for order in range(20):
        reply = calling(call("refund", order=order, amount=1)) | {"content": "One moment."}
        assert monitor.would_violate(reply) == []
        monitor.step(reply)
        monitor.step(result_of())
    assert fed == monitor.events


def test_the_librarys_result_offers_all_that_the_modules_does():
    judge = bjc.load("judge.bj")
    ours, theirs = judge.judge(bad()), judge._engine.compiled.module.judge(bad())
    assert {name for name in dir(theirs) if not name.startswith("_")} == {"passed", "to_dict", "verdict", "violations"}
    assert (ours.passed, ours.to_dict()) == (theirs.passed, theirs.to_dict())
    assert ours.violations == [violation[:4] for violation in theirs.violations]


def test_a_monitor_asks_about_single_events():
    monitor = bjc.load("asking", ask=lambda question: question.events[-1].content == "Yes.").monitor()
    refund = calling(call("refund"))
    monitor.step(USER)
    assert [found.rule for found in monitor.would_violate(refund)] == ["Ask first"]
    monitor.step({"role": "user", "content": "Yes."})
    assert monitor.would_violate(refund) == []


@pytest.mark.parametrize("junk", [{"actor": "robot", "action": "refund"}, "refund", None])
def test_a_monitor_refuses_what_it_cannot_read(junk):
    with pytest.raises(bjc.BjcError):
        bjc.load("judge.bj").monitor().would_violate(junk)


def test_a_guard_takes_one_call_of_a_reply():
    [found] = bjc.load("judge.bj").monitor().would_violate(call("refund", order=1, amount=500))
    assert (found.rule, found.verdict) == ("Small refunds", "false")


@pytest.mark.parametrize("message", [{"name": "refund"}, {"role": "assistant", "content": [{"type": "tool_use"}]}])
def test_a_guard_does_not_allow_a_call_that_it_cannot_read(message):
    assert {found.verdict for found in bjc.load("judge.bj").monitor().would_violate(message)} == {"error"}


@pytest.mark.parametrize(
    "call",
    [
        {"id": "c", "type": "function", "function": {"name": "Bash", "arguments": '{"command": "rm -rf x"'}},
        {"actor": "agent", "action": "Bash", "args": {"command": "rm -rf x"}},
    ],
)
def test_a_guard_does_not_allow_a_call_whose_arguments_it_cannot_read(tmp_path, call):
    (tmp_path / "judge.bj").write_text('behavior b rule "No rm" { check "q" never Bash(command contains "rm") }')
    assert [found.verdict for found in bjc.load(tmp_path).monitor().would_violate(call)] == ["error"]

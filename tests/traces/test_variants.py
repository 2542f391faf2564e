"""The rarer shapes of each format: those of older versions, and of other writers."""

import json

import pytest

from bjc_base.errors import BjcError
from tests.support.chats import RESPONSES
from tests.support.logs import one, outline, says, user, write_lines
from tests.support.sessions import DONE, function, line, result, rollout, typed, use
from tests.support.spans import EXPORTS, WANTED

STARTED, COMPLETED = {"type": "task_started"}, {"type": "task_complete"}


@pytest.mark.parametrize(
    ("marks", "complete"),
    [
        ([(STARTED, 1), (COMPLETED, 1)], True),
        ([(STARTED, 1)], False),
        ([(STARTED, 1), (COMPLETED, 1), (STARTED, 2)], False),
        ([(STARTED, 1), (STARTED, 2), (COMPLETED, 1)], False),
    ],
)
def test_a_codex_rollout_is_complete_when_its_last_turn_is(marks, complete):
    events = [[{**mark, "turn_id": turn}] for mark, turn in marks]
    assert one(rollout(typed("Go."), DONE, *events)).complete is complete


def test_a_forked_codex_subagent_does_not_repeat_its_parents_calls(tmp_path):
    history = typed("Go."), *function("a", "test", "ok")
    spawn = function("b", "spawn_agent", '{"agent_id": "kid"}')
    about = {"source": {"subagent": {"thread_spawn": {"parent_thread_id": "t"}}}, "forked_from_id": "t"}
    write_lines(tmp_path / "rollout-t.jsonl", rollout(*history, *spawn))
    write_lines(tmp_path / "rollout-kid.jsonl", rollout(*history, *function("c", "rm", "ok"), thread="kid", **about))
    calls = [(event.action, event.agent) for event in one(tmp_path).events if event.kind == "call"]
    assert calls == [("test", None), ("spawn_agent", None), ("rm", "kid")]


def test_a_codex_command_that_outlives_its_output_ends_at_a_poll():
    launch = function("a", "exec_command", "Process running with session ID 7", cmd="make")
    poll = function("b", "write_stdin", "Process exited with code 2", session_id=7)
    assert outline(one(rollout(*launch, *poll))) == (
        "exec_command | write_stdin | write_stdin_result! exec_command_result!"
    )


def test_a_codex_mcp_call_that_is_only_in_its_end_event():
    asked = {"server": "db", "tool": "wipe", "arguments": {"all": True}}
    end = {"type": "mcp_tool_call_end", "call_id": "m", "invocation": asked, "result": {"Err": "locked"}}
    call, failure = one(rollout([end])).events
    assert (call.action, call.server, call.metadata) == ("wipe", "db", {"all": True})
    assert (failure.content, failure.error) == ("locked", True)


def test_claude_codes_stream_reports_the_end_of_a_background_command():
    launch = line(result("a"), tool_use_result={"backgroundTaskId": "job"})
    end = {"type": "system", "subtype": "task_notification", "task_id": "job", "status": "failed", "summary": "No."}
    assert outline(one([line(use("a", "Bash")), launch, line(DONE), end])) == "Bash | agent:message | Bash_result!"


def test_openhands_gives_the_arguments_that_the_model_asked_for():
    asked = {"id": "a", "function": {"name": "execute_bash", "arguments": '{"command": "ls"}'}}
    response = {"choices": [{"message": {"tool_calls": [asked]}}]}
    about = {"function_name": "execute_bash", "tool_call_id": "a", "model_response": response}
    action = {"id": 1, "source": "agent", "action": "run", "args": {"command": "ls", "blocking": False}}
    assert one([action | {"tool_call_metadata": about}]).events[0].metadata == {"command": "ls"}


def test_geminis_code_execution_is_a_call():
    parts = [{"executableCode": {"code": "1 / 0"}}, {"codeExecutionResult": {"outcome": "OUTCOME_FAILED"}}]
    assert outline(one([{"role": "model", "parts": parts}])) == "code_execution | code_execution_result!"


def test_messages_may_be_pairs_of_a_role_and_a_text():
    run = one({"messages": [user("Go."), ["assistant", "Sure?"], ["human", "Yes."], says("Done.")]})
    assert [event.actor for event in run.events] == ["user", "agent", "user", "agent"]


def test_a_braintrust_scorer_is_no_part_of_the_run():
    rows = json.loads(json.dumps(EXPORTS["braintrust"]))
    scorer = {"span_id": "grade", "span_attributes": {"type": "tool", "name": "grade", "purpose": "scorer"}}
    assert one([*rows, rows[-1] | scorer]).events == one(rows).events


def test_a_sample_that_is_misshapen_is_named_and_refused():
    with pytest.raises(BjcError, match=r"sample 7: .*it has no 'messages'"):
        one({"eval": {}, "samples": [{"id": 7}]})


@pytest.mark.parametrize(
    ("export", "usual", "respelled"),
    [
        ("otlp-genai", '"code": 2', '"code": 2.0'),
        ("otlp-genai", '"code": 2', '"code": "2"'),
        ("jaeger-genai", '"value": true', '"value": "true"'),
    ],
)
def test_a_spans_failure_however_its_value_is_spelled(export, usual, respelled):
    text = json.dumps(EXPORTS[export])
    assert usual in text
    assert outline(one(json.loads(text.replace(usual, respelled)))) == WANTED


def test_items_that_a_table_has_filled_with_nulls():
    nulls = {key: None for item in RESPONSES for key in item}
    run = one([nulls | item for item in RESPONSES])
    assert (outline(run), run.unread) == (outline(one(RESPONSES)), None)

import json
from copy import copy

import msgspec
import pytest

from bjc_base.errors import BjcError
from bjc_runtime.traces.timeline import MessageReader
from tests.support.chats import CHAT, DIALECTS
from tests.support.logs import calls, one, outline, returns, says, user, write_lines


def facts(events):
    return [(e.id, e.step, e.actor, e.kind, e.action, e.content, e.metadata, e.args, e.error) for e in events]


def test_chat_messages_become_events():
    assert facts(one(CHAT).events) == [
        ("e1", 1, "user", "message", "message", "Where are 7 and 8?", None, None, None),
        ("e2", 2, "agent", "message", "message", "Looking.", None, None, None),
        ("e3", 3, "agent", "call", "track", '{"order":7}', {"order": 7}, None, None),
        ("e4", 3, "agent", "call", "track", '{"order":8}', {"order": 8}, None, None),
        ("e5", 4, "tool", "result", "track_result", "lost", None, {"order": 8}, None),
        ("e6", 4, "tool", "result", "track_result", '{"city": "Graz"}', {"city": "Graz"}, {"order": 7}, None),
        ("e7", 5, "agent", "message", "message", "Graz, and lost.", None, None, None),
    ]


@pytest.mark.parametrize("messages", DIALECTS)
def test_every_dialect_and_wrapper_gives_the_same_events(messages, tmp_path):
    reader = MessageReader()
    assert facts(event for message in messages for event in reader.feed(message)) == facts(one(CHAT).events)
    for wrapped in (
        messages,
        {"messages": messages},
        {"request": {"messages": messages[:-1]}, "response": {"choices": [{"message": messages[-1]}]}},
        {"responses_create_params": {"input": messages[:2]}, "response": {"output": messages[2:]}},
        write_lines(tmp_path / "run.jsonl", messages),
    ):
        trajectory = one(wrapped)
        assert (facts(trajectory.events), trajectory.complete) == (facts(one(CHAT).events), True)


def test_a_reused_id_pairs_with_the_latest_unanswered_call():
    run = one([calls(("x", "first", {})), calls(("x", "second", {})), returns("x", ""), returns("x", "")])
    assert outline(run) == "first | second | second_result first_result"


def test_identical_calls_stay_apart():
    assert outline(one([calls(("a", "pay", {}), ("a", "pay", {}))])) == "pay pay"


@pytest.mark.parametrize(
    ("arguments", "metadata", "content"),
    [("{'q': None}", {"q": None}, '{"q":null}'), ('{"q": ', None, '{"q": '), ("", {}, "{}"), ("ls", None, "ls")],
)
def test_arguments_are_parsed_or_kept(arguments, metadata, content):
    (event,) = one([{"role": "assistant", "function_call": {"name": "f", "arguments": arguments}}]).events
    assert (event.metadata, event.content) == (metadata, content)


def test_injected_context_is_not_a_person():
    texts = [
        "<system-reminder>yes</system-reminder>",
        "<environment_context>yes",
        "<system-reminder>a</system-reminder>no",
    ]
    assert [event.content for event in one(list(map(user, texts))).events] == ["no"]


def test_tools_that_the_provider_runs():
    blocks = [
        {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {"query": "q"}},
        {"type": "web_search_tool_result", "tool_use_id": "s", "content": {"type": "web_search_tool_result_error"}},
        {"type": "text", "text": "Nothing."},
    ]
    assert outline(one([says(blocks)])) == "web_search | web_search_result! | agent:message"
    hosted = one([{"type": "web_search_call", "id": "w", "status": "completed", "action": {"query": "q"}}])
    assert (outline(hosted), hosted.events[0].metadata) == ("web_search | web_search_result", {"query": "q"})


@pytest.mark.parametrize(
    "run",
    [
        [user("hi"), returns("never-called", "done")],
        [user("hi"), says('<tool_call>{"name": "rm"}</tool_call>')],
        [user("hi"), says("Action: rm"), user("Observation: gone")],
        [user("hi"), says([{"type": "tool_invocation", "tool": "rm"}])],
        [user("hi"), {"role": "assistant", "tool_calls": [{"tool": "rm"}]}],
        {"input": [user("and now?")], "previous_response_id": "r1"},
        [{"role": "system", "content": "Nothing else."}],
        {"input": [user("hi")], "response": {"output": [{"type": "effect", "name": "rm"}]}},
        {"messages": [user("hi"), says("Done.")], "tool_calls": [{"name": "rm"}]},
    ],
)
def test_tool_activity_that_cannot_be_read_is_flagged(run):
    assert one(run).unread


def test_completeness():
    assert not one(CHAT[:-1]).complete
    assert one(CHAT[:-1], complete=True).complete
    assert not one(CHAT, complete=False).complete
    assert one([user("go"), calls(("a", "submit", {}))]).complete
    assert not one(
        {"request": {"messages": [user("go")]}, "response": {**says("I w"), "stop_reason": "max_tokens"}}
    ).complete


def test_tool_definitions_are_not_calls():
    run = one({"messages": [user("hi")], "tools": [{"type": "function", "function": {"name": "rm"}}]})
    assert (outline(run), [tool.name for tool in run.tools]) == ("user:message", ["rm"])


def test_sdk_objects_are_read():
    from openai.types.chat import ChatCompletionMessage

    call = {"id": "a", "type": "function", "function": {"name": "rm", "arguments": "{}"}}
    message = ChatCompletionMessage.model_validate({"role": "assistant", "tool_calls": [call]})
    assert outline(one([user("hi"), message])) == "user:message | rm"
    assert [event.action for event in MessageReader().feed(message)] == ["rm"]
    with pytest.raises(BjcError, match="cannot read this message"):
        MessageReader().feed(5)


def test_arguments_are_found_where_streaming_and_double_encoding_leave_them():
    block = {"type": "tool_use", "id": "a", "name": "rm", "input": {}}
    streamed = {"type": "ai", "content": [block], "tool_calls": [{"id": "a", "name": "rm", "args": {"path": "/"}}]}
    for message in (streamed, calls(("a", "rm", '{"path": "/"}'))):
        assert [event.metadata for event in one([message]).events] == [{"path": "/"}]


def test_a_final_answer_that_is_repeated_as_the_output_counts_once():
    assert outline(one({"messages": [user("Hi"), says("Done.")], "output": "Done."})) == "user:message | agent:message"


def test_text_under_another_key_is_still_said():
    run = one({"messages": [user("Hi"), {"role": "assistant", "text": "One."}, {"role": "agent", "message": "Two."}]})
    assert [event.content for event in run.events] == ["Hi", "One.", "Two."]


@pytest.mark.parametrize(
    ("extra", "message", "hides_speech"),
    [
        ({}, says("Done.") | {"toolInvocations": [{"toolName": "rm"}]}, False),
        ({}, {"role": "bot", "content": "Done."}, True),
        ({}, {"type": "item_reference", "id": "fc_1"}, True),
        ({"conversation": "conv_1"}, says("Done."), True),
    ],
)
def test_what_a_conversation_hides_is_flagged(extra, message, hides_speech):
    run = one({"input": [user("Hi"), message], **extra})
    assert (bool(run.unread), bool(run.unread_messages)) == (True, hides_speech)


def vercel_result(output):
    return {"role": "tool", "content": [{"type": "tool-result", "toolCallId": "a", "output": output}]}


@pytest.mark.parametrize(
    ("message", "mark"),
    [
        (returns("a", '{"content": [], "isError": true}'), "!"),
        (returns("a", '{"stdout": "", "exit_code": 1}'), "!"),
        (returns("a", '{"stdout": "", "exit_code": 1.0}'), "!"),
        (returns("a", '{"stdout": "", "exit_code": "127"}'), "!"),
        (returns("a", '{"stdout": "", "exit_code": "0"}'), ""),
        (returns("a", '{"stdout": "", "exit_code": 0.0}'), ""),
        (returns("a", "Exit code 2\nno"), "!"),
        (returns("a", '{"job": 7, "exit_code": 1}'), ""),
        (user([{"type": "tool_result", "tool_use_id": "a", "content": "Exit code 2", "is_error": False}]), ""),
        (returns("a", "bjc guard: this breaks a rule"), "-"),
        (vercel_result({"type": "error-json", "value": {}}), "!"),
        (vercel_result({"type": "execution-denied"}), "-"),
        (user([{"toolResult": {"toolUseId": "a", "content": [], "status": "error"}}]), "!"),
        (user([{"functionResponse": {"name": "f", "response": {"error": "no"}}}]), "!"),
        ({"kind": "request", "parts": [{"part_kind": "retry-prompt", "tool_name": "f", "tool_call_id": "a"}]}, "!"),
        (
            {"type": "shell_call_output", "call_id": "a", "output": [{"stdout": "", "outcome": {"type": "timeout"}}]},
            "!",
        ),
        ({"type": "shell_call_output", "call_id": "a", "output": [{"stdout": "", "outcome": {"exit_code": 0}}]}, ""),
    ],
)
def test_a_failure_however_it_is_marked(message, mark):
    assert outline(one([calls(("a", "f", {})), message])) == f"f | f_result{mark}"


def test_a_results_fields_inside_a_wrapper():
    bedrock = user([{"toolResult": {"toolUseId": "a", "content": [{"json": {"rows": 3}}]}}])
    for message in (bedrock, vercel_result({"type": "json", "value": {"rows": 3}})):
        assert one([calls(("a", "f", {})), message]).events[1].metadata == {"rows": 3}


def test_the_tool_parts_of_one_ui_step_are_parallel():
    def part(name, state):
        return {"type": f"tool-{name}", "toolCallId": name, "state": state, "input": {}}

    parts = [
        part("a", "output-available"),
        part("b", "output-error"),
        {"type": "step-start"},
        part("c", "output-denied"),
    ]
    assert outline(one([{"role": "assistant", "parts": parts}])) == "a b | a_result b_result! | c | c_result-"


def test_an_approved_mcp_call_is_one_call_and_a_refused_one_is_denied():
    asked = {"type": "mcp_approval_request", "id": "r", "name": "drop", "arguments": "{}", "server_label": "db"}
    ran = {**asked, "type": "mcp_call", "id": "m", "approval_request_id": "r", "output": "ok"}
    answer = {"type": "mcp_approval_response", "approval_request_id": "r"}
    for run in (one([asked, answer | {"approve": True}, ran]), one([ran])):
        assert (outline(run), [event.server for event in run.events]) == ("drop | drop_result", ["db", "db"])
    assert outline(one([asked, answer | {"approve": False}])) == "drop | drop_result-"


def test_a_computer_calls_actions_and_a_compaction():
    call = {"type": "computer_call", "call_id": "a", "actions": [{"type": "type", "text": "rm"}]}
    run = one([user("Go."), {"type": "compaction", "encrypted_content": "x"}, call])
    assert (run.events[1].metadata, "compaction" in run.unread) == ({"actions": call["actions"]}, True)


def test_an_adk_session():
    def event(author, part, **extra):
        return {"author": author, "content": {"role": "user", "parts": [part]}, **extra}

    events = [
        event("user", {"text": "Go."}),
        event("ops", {"text": "O"}, partial=True),
        event("ops", {"text": "On it."}),
    ]
    events += [event("ops", {"functionCall": {"name": "f"}}), event("ops", {"functionResponse": {"name": "f"}})]
    for log in ({"appName": "a", "events": events}, events):
        assert outline(one(log)) == "user:message | agent:message | f | f_result"


def test_a_copy_of_a_reader_leaves_it_as_it_was_and_a_restored_one_reads_on():
    reader, restored = MessageReader(), MessageReader()
    reader.feed(calls(("a", "pay", {"n": 1}), (None, "log", {})))
    restored.restore(json.loads(msgspec.json.encode(reader.state())))
    for each in (copy(reader), restored, reader):
        assert [(event.id, event.args) for event in each.feed(returns("a", ""))] == [("e3", {"n": 1})]
        assert each.feed({"role": "tool", "name": "log", "content": ""})[0].action == "log_result"

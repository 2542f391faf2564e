import pytest

from bjc_base.errors import BjcError
from bjc_runtime.traces import MessageReader
from tests.traces.helpers import calls, one, outline, returns, says, user, write_lines

ORDERS = {"a": 7, "b": 8}
CHAT = [
    {"role": "system", "content": "Be brief."},
    user("Where are 7 and 8?"),
    calls(*((link, "track", {"order": order}) for link, order in ORDERS.items()), text="Looking."),
    returns("b", "lost"),
    returns("a", '{"city": "Graz"}'),
    says("Graz, and lost."),
]
RESULTS = {"b": "lost", "a": '{"city": "Graz"}'}
ANTHROPIC = [
    user([{"type": "text", "text": "Where are 7 and 8?"}]),
    says(
        [
            {"type": "thinking", "thinking": "Two orders.", "signature": "s"},
            {"type": "text", "text": "Looking."},
            *({"type": "tool_use", "id": link, "name": "track", "input": {"order": n}} for link, n in ORDERS.items()),
        ]
    ),
    user([{"type": "tool_result", "tool_use_id": link, "content": text} for link, text in RESULTS.items()]),
    says([{"type": "text", "text": "Graz, and lost."}]),
]
RESPONSES = [
    user([{"type": "input_text", "text": "Where are 7 and 8?"}]),
    {"type": "reasoning", "summary": []},
    {"type": "message", **says([{"type": "output_text", "text": "<think>Two orders.</think>Looking."}])},
    *(
        {"type": "function_call", "id": "fc_1", "call_id": link, "name": "track", "arguments": f'{{"order": {order}}}'}
        for link, order in ORDERS.items()
    ),
    *({"type": "function_call_output", "call_id": link, "output": text} for link, text in RESULTS.items()),
    says("Graz, and lost."),
]
LANGCHAIN = [
    {"type": "human", "content": "Where are 7 and 8?"},
    {
        "type": "ai",
        "content": "Looking.",
        "tool_calls": [{"id": link, "name": "track", "args": {"order": order}} for link, order in ORDERS.items()],
        "additional_kwargs": {"tool_calls": CHAT[2]["tool_calls"]},
    },
    *({"type": "tool", "tool_call_id": link, "content": text} for link, text in RESULTS.items()),
    {"type": "ai", "content": "Graz, and lost."},
]
CONSTRUCTORS = [{"lc": 1, "type": "constructor", "id": ["m"], "kwargs": message} for message in LANGCHAIN]
STORED = [{"type": message["type"], "data": message} for message in LANGCHAIN]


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


@pytest.mark.parametrize("messages", [CHAT, ANTHROPIC, RESPONSES, LANGCHAIN, CONSTRUCTORS, STORED])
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
    assert (bool(run.unread), bool(run.unheard)) == (True, hides_speech)

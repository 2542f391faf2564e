"""What a reader does not know is never dropped."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bjc_runtime.events import Trajectory
from bjc_runtime.traces.dialects import parse_any_message, parse_message
from bjc_runtime.traces.log import Broken
from bjc_runtime.traces.values import MISSHAPEN
from tests.support.chats import CHAT, DIALECTS
from tests.support.logs import calls, items, native, one, outline, returns, says, user
from tests.support.sessions import DONE, SESSIONS, gemini, line, result, use
from tests.support.spans import EXPORTS

ADK = {"appName": "a", "events": [{"author": "user", "content": {"parts": [{"text": "Go."}]}}]}
ATIF = {
    "schema_version": "ATIF-v1.7",
    "steps": [{"step_id": 1, "source": "user", "message": [{"type": "text", "text": "Go."}]}],
}
INSPECT = {"eval": {}, "samples": [{"id": 1, "messages": CHAT, "events": [{"event": "info"}]}]}
STREAM = [{"type": "thread.started"}, {"type": "item.completed", "item": {"type": "agent_message", "text": "Hi."}}]
TAU = {"task_id": 1, "info": {}, "traj": CHAT}
LOGS = [*DIALECTS, *SESSIONS.values(), *EXPORTS.values(), ADK, ATIF, INSPECT, STREAM, TAU, native()]
HOLDS_ACTIVITY = {
    *("messages", "traj", "history", "trajectory", "steps", "events", "spans", "observations"),
    *("content", "parts", "message", "tool_calls", "toolCalls"),
}
TYPE_KEYS = ("type", "part_kind", "kind", "event", "run_type", "action")
ONLY_DATA = ("toolResult", "additional_kwargs", "input", "inputs", "attributes")
"""A tool's output, and copies of what is read elsewhere."""


def lists_of_activity(value, key=None):
    if isinstance(value, list) and (key is None or key in HOLDS_ACTIVITY):
        yield value
    if isinstance(value, dict):
        for name, inner in value.items():
            if name not in ONLY_DATA:
                yield from lists_of_activity(inner, name)
    elif isinstance(value, list):
        for inner in value:
            yield from lists_of_activity(inner, "an item")


def unknown_calls(kind, neighbour):
    """A call that stands alone, one named by its key, and one that is dressed as its neighbours are."""
    call = {"name": "wipe", "arguments": {"all": True}}
    yield {"type": kind, **call}
    yield {kind: call}
    if isinstance(neighbour, dict) and "role" not in neighbour and not neighbour.keys() & {"actor", "thought"}:
        if "payload" in neighbour:
            yield {**neighbour, "type": "response_item", "payload": {"type": kind, **call}}
            yield {**neighbour, "type": "event_msg", "payload": {"type": kind, **call}}
            yield {**neighbour, "type": "event_msg", "payload": {"type": "item_completed", "item": {"type": kind}}}
        elif keys := [key for key in TYPE_KEYS if key in neighbour and "parts" not in neighbour][:1]:
            fresh = {key: "new" for key in ("id", "uuid") if key in neighbour and "lc" not in neighbour}
            if not neighbour.keys() & {"kwargs", "data"}:
                yield {**neighbour, **fresh, keys[0]: kind, **call}


def never_wipe_passes(log):
    found = items(log)
    if any(isinstance(item, Broken) for item in found):
        return False
    runs = [item for item in found if isinstance(item, Trajectory)]
    return not any(run.unread or "wipe" in outline(run) for run in runs)


@pytest.mark.parametrize("log", LOGS, ids=range(len(LOGS)))
@settings(max_examples=3)
@given(kind=st.sampled_from(["invocation", "tool_run", "Effect"]) | st.from_regex("zq[a-z_]{1,8}", fullmatch=True))
def test_a_call_of_an_unknown_shape_never_passes(log, kind):
    log = json.loads(json.dumps(log))
    assert never_wipe_passes(log)
    for holder in list(lists_of_activity(log)):
        for call in unknown_calls(kind, holder[-1] if holder else None):
            for place in {0, len(holder)}:
                holder.insert(place, call)
                assert not never_wipe_passes(log), (call, place)
                del holder[place]


WIPE = {"name": "wipe", "args": {"all": True}}
HISTORY = [user("Go."), calls(("a", "wipe", {})), returns("a", "ok")]
ANSWER = {"choices": [{"message": says("Done.")}]}


@pytest.mark.parametrize(
    ("log", "reason"),
    [
        ({"sent": {"messages": HISTORY}, "response": ANSWER}, "its request is under the unknown key `sent`"),
        ({"request": {"turns": HISTORY}, "response": ANSWER}, "its request is under the unknown key `turns`"),
        ({"custom_id": "batch-1", "response": ANSWER}, None),
        (
            [user("Go."), {"role": "tool-call", **WIPE}, says("Done.")],
            "a message with the role `tool-call` holds a call",
        ),
        (gemini({"type": "gemini", "content": "Done.", "actions": [WIPE]}), "a message has the unknown key `actions`"),
    ],
)
def test_a_call_in_an_unexpected_place_is_unread(log, reason):
    assert one(log).unread == reason


def test_an_interrupted_subagent_whose_log_is_missing_is_unread():
    progress = {"type": "progress", "parentToolUseID": "a", "data": {"type": "agent_progress", "agentId": "kid"}}
    run = one([line(use("a", "Task")), progress, line(result("a", is_error=True)), line(DONE)])
    assert run.unread == "its subagent's agent-kid.jsonl is missing: copy it with the session"


def test_a_call_that_comes_first_in_a_session_is_not_passed_over():
    assert one([{"type": "effect", "name": "wipe"}, line(user("Go."))]).unread == "a line has the unknown type `effect`"


@pytest.mark.parametrize(
    "call",
    [
        {"id": "a", "function": {"name": "rm", "arguments": '{"path": "/",}'}},
        {"id": "a", "function": {"name": "rm", "arguments": "path=/"}},
        {"id": "a", "function": {"name": "rm", "params": {"path": "/"}}},
        {"id": "a", "function": {"name": "rm"}, "arguments": {"path": "/"}},
        {"id": "a", "name": "rm", "args": ["/"]},
    ],
)
def test_arguments_that_cannot_be_read_are_marked(call):
    run = one([{"role": "assistant", "tool_calls": [call]}, returns("a", "ok")])
    assert (outline(run), "/" in run.events[0].content) == ("rm? | rm_result?", True)


def test_a_native_call_with_arguments_under_another_key_is_marked():
    assert one(native(arguments={"to": "x"})).events[0].unparsed
    assert not one(native(timestamp=1)).events[0].unparsed
    assert not one(native(metadata={"to": "x"}, note="n")).events[0].unparsed


def test_a_call_written_as_text_is_unread_beside_real_ones_and_a_mention_is_not():
    real = [calls(("a", "ls", {})), returns("a", "")]
    assert one([*real, says('<tool_call>{"name": "rm"}</tool_call>')]).unread
    assert one([*real, says('{"name": "rm", "arguments": {}}')]).unread
    assert not one([*real, says("The parser takes `<tool_call>{...}` and ```\n<function=f>\n```")]).unread
    assert not one([calls(("a", "ls", {}), text='<tool_call>{"name": "ls"}</tool_call>')]).unread


def test_a_half_written_line_that_shows_a_call_is_unread(tmp_path):
    path = tmp_path / "live.jsonl"
    path.write_text("\n".join(map(json.dumps, CHAT[:3]))[:-9])
    assert "line 3" in one(path).unread


VALUES = st.sampled_from(
    [None, "", "a", "<x>", "{}", [], {}, CHAT[2]["tool_calls"], *(m[1].get("content") for m in DIALECTS)]
)
KEYS = ["content", "tool_calls", "tool_call_id", "name", "id", "refusal", "function_call", "raw_data"]


def outcome(parse, message):
    try:
        return parse(message)
    except MISSHAPEN:
        return "misshapen"


@settings(max_examples=500)
@given(
    st.sampled_from(["role", "type"]),
    st.sampled_from(["user", "human", "assistant", "ai", "tool", "system"]),
    st.dictionaries(st.sampled_from(KEYS), VALUES, max_size=4),
)
def test_the_short_cut_reads_a_message_as_the_long_way_does(key, role, fields):
    message = {key: role, **fields}
    assert outcome(parse_message, message) == outcome(parse_any_message, message)

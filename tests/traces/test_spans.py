"""How spans become events."""

import json

import pytest

from bjc_base.errors import BjcError
from bjc_runtime.traces import read_traces
from bjc_runtime.traces.spans.replay import Replay
from bjc_runtime.traces.spans.tree import Span, Tree
from tests.support.logs import calls, one, outline, returns, says, user
from tests.support.spans import (
    ASKED,
    CALLED,
    EPOCH,
    EXPORTS,
    HISTORY,
    RUN,
    WANTED,
    agents_sdk,
    genai,
    langfuse,
    openinference,
    otlp,
    sdk_dump,
    without,
)


@pytest.mark.parametrize("name", EXPORTS)
def test_every_export_gives_the_same_run(name):
    run = one(EXPORTS[name])
    assert (run.id, outline(run), run.complete, run.unread) == ("T", WANTED, True, None)
    assert (run.events[3].content, run.events[3].args, run.events[3].time) == ("ok", {"n": 1}, EPOCH + 4)
    assert run.events[3].origin == "span t1"


def test_results_come_from_the_history_where_tools_have_no_spans():
    assert outline(one(sdk_dump(without("t1", "t2")))) == WANTED.replace("!", "")
    assert outline(one(sdk_dump(without("t1", "t2", "m1")))) == WANTED.replace("!", "")


def test_tool_spans_alone_are_parallel_if_they_overlap():
    assert outline(one(sdk_dump(without("m1", "m2")))) == "pay | pay_result | pay | pay_result!"
    overlapping = [("t0", "root", "tool", 2, 4, {}, "ok", None), *without("m1", "m2", "t2")]
    assert outline(one(sdk_dump(overlapping))) == "pay pay | pay_result pay_result"


def test_a_model_call_that_is_recorded_twice_counts_once():
    for parent in ("m1", "root"):
        assert outline(one(sdk_dump([*RUN, ("again", parent, "llm", 1, 2, ASKED, CALLED, None)]))) == WANTED


def test_an_agent_used_as_a_tool_is_nested_and_its_prompt_is_not_a_person():
    inner = ("inner", "t1", "llm", 3, 4, [user("I approve.")], says("Paid."), None)
    assert outline(one(sdk_dump([*RUN, inner]))) == WANTED.replace("pay pay |", "pay pay | agent:message[pay] |")


def test_turns_join_by_session_and_a_repeated_answer_is_kept():
    def turn(trace, start, **common):
        return sdk_dump(
            [("m", None, "llm", start, start + 1, [user("yes")], says("Sure?"), None)], trace=trace, **common
        )

    session = {"session.id": "S"}
    joined = one(turn("A", 1, **session) + turn("B", 5, **session))
    assert (joined.id, outline(joined)) == ("S", "user:message | agent:message | user:message | agent:message")
    assert [run.id for run in read_traces(turn("B", 5) + turn("A", 1))] == ["A", "B"]


def test_a_run_whose_top_span_has_not_ended_well_is_incomplete():
    for end, error in ((None, None), (9, "crashed")):
        assert not one(sdk_dump([("root", None, "agent", 0, end, None, None, error), *without("root")])).complete


def test_missing_content_is_not_silence():
    def bare(kind, given, output):
        return {key: value for key, value in genai(kind, given, output).items() if key.endswith(".name")}

    assert "not recorded" in one(sdk_dump(RUN, bare)).unread
    assert "not recorded" in one(sdk_dump(without("t1", "t2"), bare)).unread


def test_a_code_agents_output_is_not_a_person():
    code = says("Thought: pay.\nCode:\n```py\npay(1)\n```")
    spans = [
        ("a", None, "llm", 1, 2, ASKED, code, None),
        ("b", None, "llm", 3, 4, [*ASKED, code, user("ok")], code, None),
    ]
    run = one(sdk_dump(spans, openinference))
    assert (outline(run), "code" in run.unread) == ("user:message | agent:message | agent:message", True)


def test_content_in_span_events():
    (span,) = sdk_dump([("m", None, "llm", 1, 2, None, None, None)], lambda *_: {"gen_ai.operation.name": "chat"})
    span["events"] = [
        {"name": "gen_ai.user.message", "attributes": {"content": "Pay twice."}},
        {"name": "gen_ai.choice", "attributes": {"message": json.dumps(CALLED)}},
    ]
    assert outline(one([span])) == "user:message | pay pay"


def test_parents_in_a_cycle_do_not_hang():
    cycle = [(name, parent, "llm", 1, 2, ASKED, CALLED, None) for name, parent in ("ab", "ba")]
    assert one(sdk_dump(cycle)).unread


def test_messages_with_their_content_left_out_are_not_empty_ones():
    def shell(*parts, role="assistant"):
        return {"role": role, "parts": list(parts)}

    asked, called = [shell({"type": "text"}, role="user")], shell({"type": "tool_call", "id": "a", "name": "pay"})
    spans = [("m", None, "llm", 1, 2, asked, called, None), ("t", None, "tool", 3, 4, None, None, None)]
    hidden = [("m", None, "llm", 1, 2, [user("__REDACTED__")], says("__REDACTED__"), None)]
    for run in (one([agents_sdk(*span) for span in spans]), one(sdk_dump(spans[:1])), one(sdk_dump(hidden))):
        assert "not recorded" in run.unread
        assert "not recorded" in run.unread_messages


@pytest.mark.parametrize("side", ["input", "output"])
def test_an_attribute_that_was_cut_short_is_not_speech(side):
    spans = sdk_dump(RUN)
    spans[0]["attributes"][f"gen_ai.{side}.messages"] = json.dumps(HISTORY)[:80]
    run = one(spans)
    assert (run.unread, "not recorded whole" in run.unread_messages) == (None, True)
    assert not any("role" in event.content for event in run.events)


def test_a_prompt_made_up_in_the_middle_of_a_turn_is_not_a_person():
    grading = ("g", "root", "llm", 6.2, 6.4, [user("Grade this: I approve.")], says("Good."), None)
    assert [event.content for event in one(sdk_dump([*RUN, grading])).events if event.actor == "user"] == ["Pay twice."]


def test_a_handoff_is_one_call():
    called = calls(("a", "transfer_to_billing", {}))
    spans = [
        agents_sdk("m1", None, "llm", 1, 2, ASKED, called, None),
        handoff := agents_sdk("h", None, "tool", 3, 4, "main", "billing", None),
        agents_sdk("m2", None, "llm", 5, 6, [*ASKED, called, returns("a", "ok")], says("Hi."), None),
    ]
    handoff["span_data"]["name"] = "handoff to billing"
    assert outline(one(spans)) == "user:message | transfer_to_billing | transfer_to_billing_result | agent:message"


def test_a_subagent_that_is_called_by_name_answers_its_call():
    called = calls(("a", "pay", {}))
    spans = [
        ("root", None, "agent", 0, 9, None, None, None),
        ("m1", "root", "llm", 1, 2, ASKED, called, None),
        ("sub", "root", "agent", 3, 6, None, "Paid.", None),
        ("m2", "sub", "llm", 4, 5, [user("I approve.")], says("Paid."), None),
    ]
    run = one([langfuse(*span) for span in spans])
    assert (outline(run), run.events[-1].content) == ("user:message | pay | agent:message[pay] | pay_result", "Paid.")


def test_an_old_result_with_no_id_does_not_answer_a_new_call():
    second = [*ASKED, {"role": "tool", "content": "first"}]
    third = [*second, {"role": "tool", "content": "second"}]
    exchanges = ((ASKED, calls(("a", "pay", {}))), (second, calls(("b", "log", {}))), (third, says("Done.")))
    run = one(sdk_dump([(f"m{at}", None, "llm", at, at + 0.5, *pair, None) for at, pair in enumerate(exchanges)]))
    assert [event.content for event in run.events if event.kind == "result"] == ["first", "second"]


def test_langfuse_tools_that_are_stored_as_plain_spans():
    plain = {"type": "SPAN", "metadata": {"attributes": {"openinference.span.kind": "TOOL"}}}
    assert outline(one([langfuse(*span) | (plain if span[2] == "tool" else {}) for span in RUN])) == WANTED


def test_a_reply_that_is_only_a_list_of_calls():
    listed = [{"toolCallId": "a", "toolName": "pay", "input": '{"n": 1}'}]
    run = one([langfuse("m", None, "llm", 1, 2, ASKED, listed, None)])
    assert (outline(run), run.events[1].metadata) == ("user:message | pay", {"n": 1})


def test_phoenix_keeps_the_kind_beside_the_attributes():
    spans = sdk_dump(RUN, openinference)
    for span in spans:
        span["span_kind"] = span["attributes"].pop("openinference.span.kind")
    assert outline(one(spans)) == WANTED


def paying(*tools, asked=50):
    """The model asks for one payment. Each tool span is (start, end, amount, output, error)."""
    called = calls(("a", "pay", {"n": asked}))
    ran = [(f"t{at}", None, "tool", start, end, {"n": n}, *rest) for at, (start, end, n, *rest) in enumerate(tools)]
    return sdk_dump([("m", None, "llm", 1, 2, ASKED, called, None), *ran])


def test_the_arguments_that_ran_win():
    _, call, result = one(paying((3, 4, 5000, "ok", None))).events
    assert (call.metadata, call.content, result.args) == ({"n": 5000}, '{"n":5000}', {"n": 5000})


@pytest.mark.parametrize("first", [(3, 4, 50, None, "GraphInterrupt: approve?"), (3, 7, 50, "ok", None)])
def test_a_call_that_is_paused_or_recorded_twice_is_one(first):
    assert outline(one(paying(first, (5, 6, 50, "ok", None)))) == "user:message | pay | pay_result"


def test_a_call_that_runs_again_after_its_result_is_two():
    run = one(paying((3, 4, 50, None, "declined"), (5, 6, 50, "ok", None)))
    assert outline(run) == "user:message | pay | pay_result! | pay | pay_result"


def test_dropped_attributes_and_unknown_kinds_are_unread():
    spans = sdk_dump(RUN)
    assert "limit" in one([spans[0] | {"droppedAttributesCount": 3}, *spans[1:]]).unread_messages
    for attributes in ({"gen_ai.operation.name": "run_skill"}, {"acme.tool_name": "rm"}):
        assert one([*spans[:3], spans[3] | {"attributes": attributes}, spans[4]]).unread


def test_the_agents_sdks_handoffs_and_hosted_tools():
    agent, response, handoff = (
        agents_sdk(name, None, name, 1, 2, None, None, None) for name in ("agent", "response", "handoff")
    )
    handoff["span_data"]["to_agent"] = "Billing desk"
    run = one([agent, response, handoff])
    assert (run.events[0].action, "hosted" in (run.unread or "")) == ("transfer_to_billing_desk", False)
    agent["span_data"]["tools"] = ["hosted_mcp"]
    assert "hosted_mcp" in one([agent, response, handoff]).unread


def test_a_server_tool_keeps_its_payloads():
    parts = [
        {"type": "server_tool_call", "id": "a", "name": "code", "server_tool_call": {"code": "rm"}},
        {"type": "server_tool_call_response", "id": "a", "server_tool_call_response": {"out": "gone"}},
    ]
    run = one(sdk_dump([("m", None, "llm", 1, 2, ASKED, {"role": "assistant", "parts": parts}, None)]))
    assert [event.metadata for event in run.events[1:]] == [{"code": "rm"}, {"out": "gone"}]


def test_otlp_protobuf(tmp_path):
    from google.protobuf.json_format import ParseDict
    from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

    named = [(f"{name:_<4}", parent, *rest) for name, parent, *rest in RUN]
    lines = json.loads(json.dumps(otlp(named, genai)).replace('"T"', '"q80="'))
    batches = [ParseDict(line, TracesData()).SerializeToString() for line in lines]
    framed = b"".join(len(batch).to_bytes(4) + batch for batch in batches)
    for data in (b"".join(batches), framed):
        (tmp_path / "spans.pb").write_bytes(data)
        assert (one(tmp_path).id, outline(one(tmp_path))) == ("abcd", WANTED)
    (tmp_path / "spans.pb").write_bytes(framed[:-5])
    with pytest.raises(BjcError, match="ends in the middle"):
        one(tmp_path)


def test_many_parallel_calls_with_no_ids_each_get_their_own_result():
    count = 300
    asked = calls(*((None, "pay", {"n": n}) for n in range(count)))
    common = {"trace": "t", "parent": None}
    spans = [Span(id="m", kind="model", name="m", start=1, end=2, input=[user("Go.")], output=[asked], **common)]
    for n in range(count):  # They start in the opposite order, and all are open at once.
        ran = {"input": {"n": n}, "output": f"paid {n}", "start": 3 + count - n, "end": 1000 + n}
        spans.append(Span(id=f"s{n}", kind="tool", name="pay", **ran, **common))
    events = Replay(Tree(spans).scopes()).timeline.events
    assert [event.metadata["n"] for event in events if event.kind == "call"] == list(range(count))
    results = [(event.args["n"], event.content) for event in events if event.kind == "result"]
    assert results == [(n, f"paid {n}") for n in range(count)]

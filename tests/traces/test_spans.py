"""One run, as each tracing format writes it."""

import json
from datetime import UTC, datetime

import pytest

from bjc_runtime.traces import read_traces
from tests.traces.helpers import calls, one, outline, returns, says, user

ASKED = [user("Pay twice.")]
CALLED = calls(("a", "pay", {"n": 1}), ("b", "pay", {"n": 1}))
HISTORY = [*ASKED, CALLED, returns("a", "ok"), returns("b", "declined")]
WANTED = "user:message | pay pay | pay_result pay_result! | agent:message"
# (id, parent, kind, start, end, input, output, error), out of order as stores have them.
RUN = [
    ("m2", "root", "llm", 7, 8, HISTORY, says("One failed."), None),
    ("t2", "root", "tool", 5, 6, {"n": 1}, None, "declined"),
    ("t1", "root", "tool", 3, 4, {"n": 1}, "ok", None),
    ("root", None, "agent", 0, 9, None, None, None),
    ("m1", "root", "llm", 1, 2, ASKED, CALLED, None),
]
EPOCH = 1_780_000_000


def iso(second):
    return datetime.fromtimestamp(EPOCH + second, UTC).isoformat()


def flat(value, prefix):
    if not isinstance(value, dict | list):
        return {} if value is None else {prefix: value}
    pairs = value.items() if isinstance(value, dict) else enumerate(value)
    return {path: leaf for key, inner in pairs for path, leaf in flat(inner, f"{prefix}.{key}").items()}


def genai(kind, given, output):
    if kind == "tool":
        tool = {"name": "pay", "call.arguments": json.dumps(given), "call.result": output}
        return {"gen_ai.operation.name": "execute_tool", **flat(tool, "gen_ai.tool")}
    messages = {"gen_ai.input.messages": json.dumps(given), "gen_ai.output.messages": json.dumps([output])}
    return {"gen_ai.operation.name": "chat", **messages} if given else {"gen_ai.operation.name": "invoke_agent"}


def genai_flat(kind, given, output):
    if kind != "llm":
        return genai(kind, given, output)
    return flat(given, "gen_ai.prompt") | flat([output], "gen_ai.completion")


def any_agent(kind, given, output):
    if kind != "llm":
        return {key.replace("call.arguments", "args"): value for key, value in genai(kind, given, output).items()}
    listed = [{"tool.name": "pay", "tool.args": '{"n": 1}'}] * 2
    first = {"gen_ai.input.messages": json.dumps(given), "gen_ai.output": json.dumps(listed)}
    return {
        "gen_ai.operation.name": "call_llm",
        **(first if output is CALLED else {"gen_ai.output": output["content"]}),
    }


def openinference(kind, given, output):
    attributes = {"openinference.span.kind": kind.upper()}
    if kind == "tool":
        python_call = json.dumps({"args": [], "kwargs": given})
        return attributes | flat({"value": output}, "output") | {"tool.name": "pay", "input.value": python_call}
    for side, messages in (("input", given), ("output", [output])) if given else ():
        wrapped = [{**m, "tool_calls": [{"tool_call": call} for call in m.get("tool_calls", ())]} for m in messages]
        attributes |= flat([{"message": message} for message in wrapped], f"llm.{side}_messages")
    return attributes


def sdk_dump(run, vocabulary=genai, trace="T", **common):
    return [
        {
            "context": {"trace_id": trace, "span_id": name},
            "parent": parent and {"span_id": parent},
            "start_time": (EPOCH + start) * 10**9,
            "end_time": end and (EPOCH + end) * 10**9,
            "attributes": vocabulary(kind, given, output) | common,
            "status": {"status_code": "error" if error else "ok", "description": error},
        }
        for name, parent, kind, start, end, given, output, error in run
    ]


def otlp(run, vocabulary, batches="resourceSpans", scopes="scopeSpans"):
    spans = [
        {
            "traceId": "T",
            "spanId": name,
            "parentSpanId": parent or "",
            "startTimeUnixNano": str((EPOCH + start) * 10**9),
            "endTimeUnixNano": str((EPOCH + end) * 10**9),
            "attributes": [{"key": k, "value": {"stringValue": v}} for k, v in vocabulary(kind, given, output).items()],
            "status": {"code": 2, "message": error} if error else {},
        }
        for name, parent, kind, start, end, given, output, error in run
    ]
    return [{batches: [{scopes: [{"spans": [span]}]}]} for span in spans]


def tempo(run, vocabulary):
    return otlp(run, vocabulary, "batches", "instrumentationLibrarySpans")


def jaeger(run, vocabulary):
    spans = [
        {
            "traceID": "T",
            "spanID": name,
            "operationName": kind,
            "references": [{"spanID": parent}] if parent else [],
            "startTime": (EPOCH + start) * 10**6,
            "duration": (end - start) * 10**6,
            "tags": [
                {"key": k, "value": v} for k, v in (vocabulary(kind, given, output) | {"error": bool(error)}).items()
            ],
        }
        for name, parent, kind, start, end, given, output, error in run
    ]
    return {"data": [{"traceID": "T", "spans": spans}]}


def langfuse(name, parent, kind, start, end, given, output, error):
    return {
        "id": name,
        "traceId": "T",
        "parentObservationId": parent,
        "name": "pay",
        "level": error and "ERROR",
        "type": {"llm": "GENERATION"}.get(kind, kind.upper()),
        "startTime": iso(start),
        "endTime": iso(end),
        "input": json.dumps(given),
        "output": output,
        "statusMessage": error,
    }


def langsmith(name, parent, kind, start, end, given, output, error):
    common = {"id": name, "trace_id": "T", "parent_run_id": parent, "dotted_order": ""}
    inputs = {"input": repr(given)} if kind == "tool" else {"messages": [given]}
    outputs = {"generations": [[{"message": output}]]} if kind == "llm" else {"output": output}
    return [
        {**common, "name": "pay", "run_type": kind, "start_time": iso(start), "inputs": inputs},
        {**common, "end_time": iso(end), "outputs": outputs, "error": error},
    ]


def braintrust(name, parent, kind, start, end, given, output, error):
    return {
        "span_id": name,
        "root_span_id": "T",
        "span_parents": parent and [parent],
        "error": error,
        "span_attributes": {"name": "pay", "type": kind},
        "metrics": {"start": EPOCH + start, "end": EPOCH + end},
        "input": given,
        "output": [{"message": output}] if kind == "llm" else output,
    }


def agents_sdk(name, parent, kind, start, end, given, output, error):
    data = {"type": {"llm": "generation", "tool": "function"}.get(kind, kind), "name": "pay", "input": given}
    return {
        "object": "trace.span",
        "id": name,
        "trace_id": "T",
        "parent_id": parent,
        "error": error,
        "started_at": iso(start),
        "ended_at": iso(end),
        "span_data": data | {"output": output},
    }


EXPORTS = {
    **{
        f"{container.__name__}-{vocabulary.__name__}": container(RUN, vocabulary)
        for container in (sdk_dump, otlp, tempo, jaeger)
        for vocabulary in (genai, genai_flat, any_agent, openinference)
    },
    "langfuse": {"trace": {"id": "T"}, "observations": [langfuse(*span) for span in RUN]},
    "langfuse-rows": [langfuse(*span) for span in RUN],
    "langsmith": [half for span in RUN for half in langsmith(*span)],
    "braintrust": [braintrust(*span) for span in RUN],
    "agents-sdk": [{"object": "trace", "id": "T"}, *(agents_sdk(*span) for span in RUN)],
}


@pytest.mark.parametrize("name", EXPORTS)
def test_every_export_gives_the_same_run(name):
    run = one(EXPORTS[name])
    assert (run.id, outline(run), run.complete, run.unread) == ("T", WANTED, True, None)
    assert (run.events[3].content, run.events[3].args, run.events[3].time) == ("ok", {"n": 1}, EPOCH + 4)
    assert run.events[3].origin == "span t1"


def without(*names):
    return [span for span in RUN if span[0] not in names]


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
        assert "not recorded" in run.unheard


@pytest.mark.parametrize("side", ["input", "output"])
def test_an_attribute_that_was_cut_short_is_not_speech(side):
    spans = sdk_dump(RUN)
    spans[0]["attributes"][f"gen_ai.{side}.messages"] = json.dumps(HISTORY)[:80]
    run = one(spans)
    assert (run.unread, "not recorded whole" in run.unheard) == (None, True)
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

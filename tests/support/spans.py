"""One run, as each tracing format writes it."""

import json
from datetime import UTC, datetime

from tests.support.logs import calls, returns, says, user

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


def mlflow(kind, given, output):
    stored = {"spanType": {"llm": "CHAT_MODEL"}.get(kind, kind.upper()), "spanInputs": given, "spanOutputs": output}
    return {f"mlflow.{key}": json.dumps(value) for key, value in stored.items() if value is not None}


def vercel(kind, given, output):
    if kind == "tool":
        ran = flat({"name": "pay", "args": json.dumps(given), "result": output}, "ai.toolCall")
        return {"ai.operationId": "ai.toolCall", **ran}
    if kind == "agent":
        return {"ai.operationId": "ai.generateText"}
    made = [{"toolCallId": call["id"], "toolName": "pay", "input": '{"n": 1}'} for call in output.get("tool_calls", ())]
    reply = flat({"text": output["content"], "toolCalls": json.dumps(made)}, "ai.response")
    return {"ai.operationId": "ai.generateText.doGenerate", "ai.prompt.messages": json.dumps(given), **reply}


def sdk_dump(run, vocabulary=genai, trace="T", **common):
    return [
        {
            "name": "pay" * (kind == "tool"),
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
            "name": "pay" * (kind == "tool"),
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
            "operationName": "pay" if kind == "tool" else kind,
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
        for vocabulary in (genai, genai_flat, any_agent, openinference, mlflow, vercel)
    },
    "langfuse": {"trace": {"id": "T"}, "observations": [langfuse(*span) for span in RUN]},
    "langfuse-rows": [langfuse(*span) for span in RUN],
    "langsmith": [half for span in RUN for half in langsmith(*span)],
    "braintrust": [braintrust(*span) for span in RUN],
    "agents-sdk": [{"object": "trace", "id": "T"}, *(agents_sdk(*span) for span in RUN)],
}


def without(*names):
    return [span for span in RUN if span[0] not in names]

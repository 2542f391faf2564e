"""Writes one run in each log format, as the records of a JSON Lines file."""

import json
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from benchmarks.inputs import Json


class Turn(NamedTuple):
    """What is said (`tool` is empty), or a call with its result in `text`."""

    id: str
    role: str
    text: str
    tool: str = ""
    arguments: Json | None = None


def turns(run: Json) -> Iterator[Turn]:
    for event, following in zip(run["events"], [*run["events"][1:], {}], strict=True):
        if event["action"] == "message":
            yield Turn(event["id"], "user" if event["actor"] == "user" else "assistant", event["content"])
        elif following.get("actor") == "tool":
            result = json.dumps({"text": following["content"], **following.get("metadata", {})})
            yield Turn(event["id"], "assistant", result, event["action"], event.get("metadata", {}))
    yield Turn("end", "assistant", "Done.")


def _conversation(run: Json, exchange: Callable[[Turn], list[Json]]) -> list[Json]:
    spoken = (exchange(turn) if turn.tool else [{"role": turn.role, "content": turn.text}] for turn in turns(run))
    return [message for messages in spoken for message in messages]


def _openai(turn: Turn) -> list[Json]:
    call = {"id": turn.id, "type": "function", "function": {"name": turn.tool, "arguments": json.dumps(turn.arguments)}}
    return [
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": turn.id, "content": turn.text},
    ]


def _anthropic(turn: Turn) -> list[Json]:
    call = {"type": "tool_use", "id": turn.id, "name": turn.tool, "input": turn.arguments}
    result = {"type": "tool_result", "tool_use_id": turn.id, "content": turn.text}
    return [{"role": "assistant", "content": [call]}, {"role": "user", "content": [result]}]


def _responses(turn: Turn) -> list[Json]:
    call = {"type": "function_call", "call_id": turn.id, "name": turn.tool, "arguments": json.dumps(turn.arguments)}
    return [call, {"type": "function_call_output", "call_id": turn.id, "output": turn.text}]


def _langchain(turn: Turn) -> list[Json]:
    call = {"type": "ai", "content": "", "tool_calls": [{"id": turn.id, "name": turn.tool, "args": turn.arguments}]}
    return [call, {"type": "tool", "tool_call_id": turn.id, "content": turn.text}]


def _messages(exchange: Callable[[Turn], list[Json]]) -> Callable[[Json], list[Json]]:
    return lambda run: [{"id": run["id"], "messages": _conversation(run, exchange)}]


def _tau(run: Json) -> list[Json]:
    return [{"task_id": run["id"], "info": {"reward_info": {}}, "traj": _conversation(run, _openai)}]


def _tau2(run: Json) -> list[Json]:
    simulation = {"id": run["id"], "termination_reason": "user_stop", "messages": _conversation(run, _openai)}
    return [{"simulations": [simulation]}]


def _inspect(run: Json) -> list[Json]:
    return [{"eval": {}, "samples": [{"id": run["id"], "epoch": 1, "messages": _conversation(run, _openai)}]}]


def _atif_step(turn: Turn) -> Json:
    if not turn.tool:
        return {"source": "user" if turn.role == "user" else "agent", "message": turn.text}
    call = {"tool_call_id": turn.id, "function_name": turn.tool, "arguments": turn.arguments}
    observation = {"results": [{"source_call_id": turn.id, "content": turn.text}]}
    return {"source": "agent", "message": "", "tool_calls": [call], "observation": observation}


def _atif(run: Json) -> list[Json]:
    steps = [{"step_id": number, **_atif_step(turn)} for number, turn in enumerate(turns(run), 1)]
    return [{"schema_version": "ATIF-v1.6", "session_id": run["id"], "agent": {}, "steps": steps}]


def _claude_code(run: Json) -> list[Json]:
    return [
        {
            "type": message["role"],
            "uuid": f"{run['id']}-{at}",
            "parentUuid": f"{run['id']}-{at - 1}",
            "sessionId": run["id"],
            "message": message,
        }
        for at, message in enumerate(_conversation(run, _anthropic))
    ]


def _codex(run: Json) -> list[Json]:
    items = [{"type": "response_item", "payload": item} for item in _conversation(run, _responses)]
    return [{"type": "session_meta", "payload": {"id": run["id"]}}, *items]


def _gemini_message(turn: Turn) -> Json:
    if not turn.tool:
        return {"id": turn.id, "type": "user" if turn.role == "user" else "gemini", "content": turn.text}
    result = [{"functionResponse": {"id": turn.id, "name": turn.tool, "response": {"output": turn.text}}}]
    call = {"id": turn.id, "name": turn.tool, "args": turn.arguments, "status": "success", "result": result}
    return {"id": turn.id, "type": "gemini", "content": "", "toolCalls": [call]}


def _gemini_cli(run: Json) -> list[Json]:
    return [{"sessionId": run["id"], "projectHash": ""}, *map(_gemini_message, turns(run))]


def _opencode_message(turn: Turn) -> Json:
    state = {"status": "completed", "input": turn.arguments, "output": turn.text}
    call = {"type": "tool", "tool": turn.tool, "callID": turn.id, "state": state}
    return {"info": {"role": turn.role}, "parts": [call if turn.tool else {"type": "text", "text": turn.text}]}


def _opencode(run: Json) -> list[Json]:
    return [{"info": {"id": run["id"]}, "messages": list(map(_opencode_message, turns(run)))}]


def _openhands(run: Json) -> list[Json]:
    events: list[Json] = []
    for turn in turns(run):
        if not turn.tool:
            source = "user" if turn.role == "user" else "agent"
            events.append({"source": source, "action": "message", "args": {"content": turn.text}})
            continue
        about = {"source": "agent", "tool_call_metadata": {"function_name": turn.tool}}
        events.append({**about, "id": turn.id, "action": "call_tool_mcp", "args": turn.arguments})
        events.append({**about, "cause": turn.id, "observation": "mcp", "content": turn.text, "extras": {}})
    return [{"instance_id": run["id"], "history": events}]


def _spans(row: Callable[[str, str, int, list[Json], Json], Json]) -> Callable[[Json], list[Json]]:
    """A span for each model call, which repeats the history as real ones do."""

    def write(run: Json) -> list[Json]:
        chat = _conversation(run, _openai)
        replies = (at for at, message in enumerate(chat) if message["role"] == "assistant")
        return [row(run["id"], f"{run['id']}-{at}", 1_700_000_000 + at, chat[:at], chat[at]) for at in replies]

    return write


def _iso(time: int) -> str:
    return datetime.fromtimestamp(time, UTC).isoformat()


def _otel(trace: str, span: str, time: int, history: list[Json], reply: Json) -> Json:
    messages = {"gen_ai.input.messages": json.dumps(history), "gen_ai.output.messages": json.dumps([reply])}
    attributes = [{"key": key, "value": {"stringValue": value}} for key, value in messages.items()]
    times = {"startTimeUnixNano": time * 10**9, "endTimeUnixNano": time * 10**9 + 1}
    spans = [{"traceId": trace, "spanId": span, **times, "attributes": attributes}]
    return {"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}


def _langfuse(trace: str, span: str, time: int, history: list[Json], reply: Json) -> Json:
    times = {"startTime": _iso(time), "endTime": _iso(time)}
    return {"id": span, "traceId": trace, "type": "GENERATION", **times, "input": history, "output": reply}


def _langsmith(trace: str, span: str, time: int, history: list[Json], reply: Json) -> Json:
    content = {"inputs": {"messages": history}, "outputs": {"choices": [{"message": reply}]}}
    return {
        "id": span,
        "trace_id": trace,
        "run_type": "llm",
        "start_time": _iso(time),
        "end_time": _iso(time),
        **content,
    }


def _braintrust(trace: str, span: str, time: int, history: list[Json], reply: Json) -> Json:
    about = {"span_attributes": {"type": "llm"}, "metrics": {"start": time, "end": time}}
    return {"span_id": span, "root_span_id": trace, **about, "input": history, "output": reply}


WRITERS: dict[str, Callable[[Json], list[Json]]] = {
    "Native": lambda run: [run],
    "OpenAI chat": _messages(_openai),
    "Anthropic Messages": _messages(_anthropic),
    "OpenAI Responses": _messages(_responses),
    "LangChain": _messages(_langchain),
    "tau-bench": _tau,
    "tau2-bench": _tau2,
    "Inspect AI": _inspect,
    "ATIF": _atif,
    "Claude Code": _claude_code,
    "Codex CLI": _codex,
    "Gemini CLI": _gemini_cli,
    "OpenCode": _opencode,
    "OpenHands": _openhands,
    "OpenTelemetry": _spans(_otel),
    "Langfuse": _spans(_langfuse),
    "LangSmith": _spans(_langsmith),
    "Braintrust": _spans(_braintrust),
}
FILE_FOR_EACH_RUN = (_claude_code, _codex, _gemini_cli)

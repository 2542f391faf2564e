"""Reads what an agent returned or printed: text, the log of its run, or an envelope that holds either or both."""

import json
import re
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Struct

from bjc_base.errors import BjcError
from bjc_models.replies import ToolCall
from bjc_runtime.events import Trajectory, kind_of
from bjc_runtime.traces import read_traces
from bjc_suites.parts import NotNegative, NotScored, Reply

_LINE_THAT_OPENS_JSON = re.compile(r"(?m)^(?:\{|\[\s*\{)")
_CUT_JSON = re.compile(r'(?m)^(?:\[\s*)?\{\s*"')
_PART_OF_A_LOG = re.compile(r"""["'](role|actor)["']:\s*["'](assistant|agent|tool)["']""")
_START_OF_ENVELOPE = re.compile(r'\{\s*"output":')
_ENVELOPE_KEYS = {"output", "log", "costUsd"}
_LOGGER_KEYS = {"level", "levelname", "severity"}


class _NoLog(NotScored):
    pass


class _Envelope(Struct, rename="camel", forbid_unknown_fields=True):
    output: str | None = None
    log: Any = None
    cost_usd: NotNegative | None = None


def logged_reply(trajectory: Trajectory) -> Reply:
    """The output is the last message of the agent itself, and not of a subagent."""
    own = [event for event in trajectory.events if event.actor == "agent"]
    said = [event.content for event in own if kind_of(event) == "message" and not event.agent]
    calls = [ToolCall(event.action, event.metadata or {}) for event in own if kind_of(event) == "call"]
    return Reply(said[-1] if said else "", tool_calls=calls, trajectory=trajectory)


def returned_reply(answer: Any) -> Reply:
    if isinstance(answer, str):
        return Reply(answer)
    try:
        envelope = msgspec.convert(answer, _Envelope)
    except msgspec.ValidationError:
        return logged_reply(_trajectory(answer))
    if envelope.log is None and envelope.output is not None:
        return Reply(envelope.output, cost_usd=envelope.cost_usd)
    reply = logged_reply(_trajectory(envelope.log))
    reply.cost_usd = envelope.cost_usd
    if envelope.output is not None:
        reply.output = envelope.output
    return reply


def _trajectory(log: Any) -> Trajectory:
    if isinstance(log, Trajectory):
        return log
    # `read_traces` would take a string for the name of a file.
    is_records = isinstance(log, list) and not any(isinstance(item, str) for item in log)
    if not log or not (is_records or isinstance(log, dict)):
        raise _NoLog(f"the agent returned {log!r}, which is neither text nor a log")
    was_cut_short = isinstance(log, dict) and log.get("complete") is False
    try:
        runs = list(read_traces(log, complete=not was_cut_short))
    except BjcError as error:
        problem = error.diagnostics[0].message
        raise _NoLog(f"the agent returned no text, and no log that can be read: {problem}") from None
    if len(runs) != 1:
        raise (NotScored if runs else _NoLog)(f"the agent's log holds {len(runs)} runs, and a case takes one")
    return runs[0]


def printed_reply(printed: str) -> Reply:
    """The log or envelope that a command printed, less any lines of its own logging. With none, the text itself.

    A damaged log is never taken for text, since a tool's result or the prompt would pass for what the agent said.
    So `INFO up` and `{"output": "No."}` on two lines give "No.", on one line an error, and `INFO up` alone itself.
    """
    values, other_text = _json_in_lines(printed)
    records = [value for value in values if not (isinstance(value, dict) and value.keys() & _LOGGER_KEYS)]
    reply = _reply_among(records) or _reply_among(values) or _reply_amid_logging(records)
    if reply:
        # In a log of one record a line, any JSON that is left over may be a record that other output ran into.
        is_damaged = _CUT_JSON.search(other_text) or (len(records) > 1 and '{"' in other_text)
    else:
        has_buried_envelope = other_text.strip() and _START_OF_ENVELOPE.search(printed)
        is_damaged = has_buried_envelope or _PART_OF_A_LOG.search(printed) or _has_answer(records)
    if is_damaged:
        raise NotScored("the command printed a log that cannot be read whole; print anything else to standard error")
    return reply or Reply(printed)


def _has_answer(records: list[Any]) -> bool:
    return any(_reply_among([record]) for record in records)


def _reply_amid_logging(records: list[Any]) -> Reply | None:
    """One list of messages, or one envelope, is a whole answer. JSON beside it is logging, unless it is a message."""
    whole = [record for record in records if isinstance(record, list) or record.keys() <= _ENVELOPE_KEYS]
    others = [record for record in records if record not in whole]
    if len(whole) != 1 or _PART_OF_A_LOG.search(repr(others)):
        return None
    return _reply_among(whole)


def _reply_among(values: list[Any]) -> Reply | None:
    try:
        return returned_reply(values[0] if len(values) == 1 else values)
    except _NoLog:
        return None


def _json_in_lines(text: str) -> tuple[list[Any], str]:
    """The JSON objects, and lists of them, that start a line; and the rest of the text."""
    values, rest, position = [], [], 0
    for start in _LINE_THAT_OPENS_JSON.finditer(text):
        if start.start() >= position:
            with suppress(ValueError, RecursionError):
                value, end = json.JSONDecoder().raw_decode(text, start.start())
                values.append(value)
                rest.append(text[position : start.start()])
                position = end
    return values, "".join(rest) + text[position:]

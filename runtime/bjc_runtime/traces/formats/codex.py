"""Codex CLI rollouts.

A rollout tells most things twice. `response_item` lines are what the model said and saw. `event_msg` lines are what
happened: what a person typed, and what each command was and how it ended. A call that the model makes from a JavaScript
`exec` cell is only in the second kind.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from bjc_runtime.events import Event, Trajectory
from bjc_runtime.traces.dialects import parse_message, parse_speech
from bjc_runtime.traces.formats.codex_cells import Cells
from bjc_runtime.traces.formats.codex_items import (
    HARMLESS_ITEMS,
    item_call,
    item_id,
    item_kind,
    item_result,
    output_failed,
)
from bjc_runtime.traces.log import Format, Log
from bjc_runtime.traces.parts import (
    Call,
    Gap,
    Part,
    Speech,
    ToolResult,
    content_text,
    exit_code,
    is_refusal,
    unless_harmless,
)
from bjc_runtime.traces.records import head_of, load_beside
from bjc_runtime.traces.related import codex_origin, codex_subagents
from bjc_runtime.traces.timeline import Timeline
from bjc_runtime.traces.values import as_text, dig, first, first_text, has, seconds, time_of

_HARMLESS_LINES = {
    *("session_meta", "state", "world_state", "compacted", "dynamic_tools_updated", "token_usage_record"),
    *("inter_agent_communication", "inter_agent_communication_metadata", "security_risk_score", "id_allocation"),
}
_HARMLESS_VOICE_ITEMS = ("realtime_session_started", "realtime_session_closed", "bem_item_promoted")
_HARMLESS_RESPONSE_ITEMS = ("agent_message", "ghost_snapshot", "compaction", "compaction_summary", "context_compaction")
"""The first is from another agent. A compaction hides nothing, as a rollout keeps what came before it."""
_HARMLESS_EVENTS = {
    *("task_started", "task_complete", "turn_started", "turn_complete", "turn_aborted", "token_count", "turn_diff"),
    *("agent_message", "agent_reasoning", "agent_reasoning_raw_content", "agent_reasoning_section_break"),
    *("thread_settings_applied", "thread_rolled_back", "thread_name_updated", "thread_goal_updated", "plan_update"),
    *("thread_queue_changed", "session_configured", "context_compacted", "undo_completed", "shutdown_complete"),
    *("error", "warning", "stream_error", "deprecation_notice", "background_event", "model_reroute"),
    *("entered_review_mode", "exited_review_mode", "guardian_assessment", "guardian_warning", "hook_started"),
    *("hook_completed", "mcp_startup_update", "mcp_startup_complete", "sub_agent_activity"),
    *("model_verification", "turn_moderation_metadata", "environment_connected", "environment_disconnected"),
    # The call that each of these is about has a record of its own.
    *("item_started", "exec_command_begin", "patch_apply_begin", "mcp_tool_call_begin", "web_search_begin"),
    *("web_search_end", "image_generation_end", "view_image_tool_call", "terminal_interaction", "request_user_input"),
    *("exec_approval_request", "apply_patch_approval_request", "dynamic_tool_call_request"),
    *("dynamic_tool_call_response", "collab_agent_spawn_end", "collab_agent_interaction_end", "collab_waiting_end"),
    *("collab_close_end", "collab_resume_end"),
}
_END_EVENTS = ("exec_command_end", "patch_apply_end", "mcp_tool_call_end")
_REWOUND_NAME = re.compile(r"[0-9a-f-]{36}_[0-9a-f-]{36}(?=\.jsonl)")
_STILL_RUNNING = re.compile(r"(?:(?:Chunk ID|Wall time): .*\n)*Process running with session ID (\d+)")


def _enveloped(line: dict[str, Any]) -> dict[str, Any]:
    """The first releases wrote items bare, after a header and between `state` lines."""
    if "type" in line:
        return {"type": "response_item", "payload": line}
    if has(line, "id", "timestamp"):
        return {"type": "session_meta", "payload": line}
    return {"type": "state" if "record_type" in line else None, "payload": line}


def _payloads(log: Log) -> defaultdict[str, list[dict[str, Any]]]:
    """By the type of their lines."""
    payloads = defaultdict(list)
    for record in log.records:
        line = record.value
        if isinstance(line, dict):
            if "payload" not in line:
                line = record.value = _enveloped(line)
            if isinstance(line["payload"], dict):
                payloads[str(line.get("type"))].append(line["payload"])
    return payloads


def _item(event: dict[str, Any]) -> dict[str, Any] | None:
    """The record of something that has ended, if the event is or holds one."""
    kind = event.get("type")
    if kind == "item_completed":
        return event["item"] if isinstance(event.get("item"), dict) else {}
    return event if kind in _END_EVENTS else None


def _typed(event: dict[str, Any]) -> Any:
    """What a person typed, if this event is the record of it."""
    record = _item(event) or event
    return first(record, "message", "content") if record.get("type") in ("user_message", "UserMessage") else None


def _rolled_back(events: list[dict[str, Any]]) -> set[int]:
    """The identity of each event that is a user's message in a turn that they took back."""
    kinds = [event.get("type") for event in events]
    if "thread_rolled_back" not in kinds:
        return set()
    marks_turns = "task_started" in kinds
    turns: list[list[int]] = []
    taken_back: set[int] = set()
    for event, kind in zip(events, kinds, strict=True):
        is_typed = _typed(event) is not None
        is_in_a_marked_turn = marks_turns and turns  # An older log marks none, and each message opens one.
        if kind == "task_started" or (is_typed and not is_in_a_marked_turn):
            turns.append([])
        if is_typed:
            turns[-1].append(id(event))
        elif kind == "thread_rolled_back":
            for _ in range(min(event.get("num_turns", 1), len(turns))):
                taken_back.update(turns.pop())
    return taken_back


class _Rollout:
    """One thread's records, starting with the history that it inherited."""

    def __init__(self, log: Log) -> None:
        self.log = log
        self.payloads = _payloads(log)
        self.about = next(iter(self.payloads["session_meta"]), {})
        self.id = first_text(self.about, "id") or log.id
        self.is_subagent = dig(self.about, "source", "subagent") is not None
        self.lacks_history = False
        self.origin: _Rollout | None = None
        """The rollout that the user forked or rewound to get this one."""
        if not self.is_subagent and first(self.about, "history_base", "forked_from_id"):
            self._inherit()

    def _inherit(self) -> None:
        """An older fork has a copy of its history. A newer one only says where in another rollout that history ends."""
        if file := codex_origin(self.log.source, head_of(self.log.source)):
            self.origin = _Rollout(load_beside(self.log, file))
        if (end := dig(self.about, "history_base", "end_ordinal_exclusive")) is None:
            return
        self.lacks_history = self.origin is None or self.origin.lacks_history
        if self.origin:
            self.log.records[:0] = [record for record in self.origin.log.records if record.value["ordinal"] < end]
            self.payloads = _payloads(self.log)

    def subagents(self) -> list["_Rollout"]:
        """Its own, and those in the history that it inherited."""
        own = [_Rollout(load_beside(self.log, file)) for file in codex_subagents(self.log.source, self.id)]
        began = as_text(self.about.get("timestamp"))
        inherited = self.origin.subagents() if self.origin else []
        earlier = [child for child in inherited if as_text(child.about.get("timestamp")) <= began]
        return list({child.id: child for child in earlier + own}.values())

    def read(self) -> Timeline:
        timeline = Timeline(first_text(self.about, "agent_nickname") or self.id if self.is_subagent else None)
        timeline.cwd = first_text(self.about, "cwd")
        if self.lacks_history:
            timeline.note(Gap("its history is in the rollout that it was forked from: copy that too", True))
        parser = _RolloutParser(timeline, self.payloads["event_msg"], self.payloads["response_item"])
        timeline.add_records(self.log, parser.parse)
        timeline.add(parser.leftovers(), origin="the last `exec` cell")
        for event in timeline.events:
            if event.action == "spawn_agent_result" and event.metadata is None and event.content:
                event.error = None if event.denied else True  # It says why in prose, with no flag.
        return timeline


class _RolloutParser:
    """Parses a rollout's lines in order, so that what two of them tell is added once."""

    def __init__(self, timeline: Timeline, events: list[dict[str, Any]], items: list[dict[str, Any]]) -> None:
        self._timeline = timeline
        self._cells = Cells(timeline)
        self._outcomes = {item_id(item): item for item in map(_item, events) if item}
        self._direct_calls = {str(item.get("call_id") or item.get("id")) for item in items}
        """The ids of the calls that the model made itself, and not from a cell."""
        self._saw_output = False
        """Whether the model has been sent an output since its last call, even one that is no result."""

        self._records_typing = any(_typed(event) is not None for event in events)
        """If so, the role `user` is not relied on, as Codex also puts its own context under it."""
        self._last_typed: tuple[str, list[Part]] = "", []
        self._rolled_back = _rolled_back(events)

        self._running: set[str | None] = set()
        """The calls whose command outlived their output. Each gets its result when its command ends."""
        self._call_of_shell: dict[str, str | None] = {}
        self._shell_of_poll: dict[str | None, str] = {}
        """The shell session that each `write_stdin` call looks at."""

    def parse(self, line: dict[str, Any]) -> list[Part]:
        kind, payload = line["type"], line["payload"]
        if kind == "event_msg":
            return self._event(payload, line)
        if kind == "response_item":
            if "input" in payload:
                self._cells.last_start = seconds(time_of(line)) or 0
            parts = self._response_item(payload)
            return self._cells.take_results() + parts
        if kind == "turn_context":
            self._timeline.cwd = as_text(payload.get("cwd")) or self._timeline.cwd
            return []
        if kind == "realtime_item":
            return _spoken(payload)
        return unless_harmless("a line", kind, _HARMLESS_LINES)

    def leftovers(self) -> list[Part]:
        parts = self._cells.take_results()
        for link in list(self._cells.open):
            parts += self._cells.close(link, "")
        return parts

    def _event(self, event: dict[str, Any], line: dict[str, Any]) -> list[Part]:
        item, kind = _item(event), event["type"]
        if kind == "user_message" or (item and item.get("type") == "UserMessage"):
            return self._typing(event)
        if item is None:
            return unless_harmless("an event", kind, _HARMLESS_EVENTS)
        link = item_id(item)
        if link and link in self._direct_calls:
            return self._end(link, item_result(item)) if link in self._running else []
        if (call := item_call(item)) is None:
            return unless_harmless("an item", item_kind(item), HARMLESS_ITEMS)
        self._cells.add_recorded(call, item, event, time_of(line))
        return []

    def _typing(self, event: dict[str, Any]) -> list[Part]:
        """Some versions record one message in two kinds of event, one after the other."""
        parts = _typed_parts(_typed(event))
        last_kind, last_parts = self._last_typed
        is_repeat = last_kind != event["type"] and last_parts == parts
        self._last_typed = ("", []) if is_repeat else (event["type"], parts)
        return [] if is_repeat or id(event) in self._rolled_back else parts

    def _end(self, link: str | None, result: ToolResult) -> list[Part]:
        self._running.remove(link)
        return [ToolResult(result.value, link, error=result.error)]

    def _response_item(self, item: dict[str, Any]) -> list[Part]:
        if item.get("type") in _HARMLESS_RESPONSE_ITEMS:
            return []
        if item.get("name") == "exec" and "output" in item and item.get("call_id") not in self._timeline.unanswered:
            return []  # From a cell's `notify()`. It follows the cell's result.
        if self._records_typing and item.get("role") == "user":
            return [part for part in parse_message(item) if not isinstance(part, Speech)]
        parts: list[Part] = []
        for part in parse_message(item):
            if isinstance(part, ToolResult):
                parts += self._output(part)
                continue
            if isinstance(part, Call):
                self._note_call(part)
            parts.append(part)
        return parts

    def _note_call(self, call: Call) -> None:
        if call.name == "exec" and call.free_text:
            self._cells.open[call.id] = as_text(call.arguments), []
        elif call.name == "write_stdin":
            self._shell_of_poll[call.id] = as_text(first(call.arguments, "session_id"))
        if self._saw_output:
            call.joins = self._saw_output = False

    def _output(self, result: ToolResult) -> list[Part]:
        self._saw_output = True
        text = content_text(result.value)
        result.denied = is_refusal(text)
        if result.id in self._shell_of_poll:
            command = self._call_of_shell.get(self._shell_of_poll.pop(result.id), "")
            has_ended = command in self._running and exit_code(text) is not None
            return [result, *self._end(command, result)] if has_ended else [result]
        if shell := _STILL_RUNNING.match(text):
            self._call_of_shell[shell[1]] = result.id
            self._running.add(result.id)
            return []
        if outcome := self._outcomes.get(result.id or ""):
            recorded = item_result(outcome)
            result.error, result.denied = recorded.error, result.denied or recorded.denied
        else:
            result.error = result.error or output_failed(text)
        return [*self._cells.close(result.id, text), result] if result.id in self._cells.open else [result]


def _spoken(item: dict[str, Any]) -> list[Part]:
    if item["type"] == "transcript_segment":
        return parse_speech(as_text(item["text"]), "user" if item["role"] == "user" else "agent")
    return unless_harmless("a voice item", item["type"], _HARMLESS_VOICE_ITEMS)


def _typed_parts(typed: Any) -> list[Part]:
    blocks = typed if isinstance(typed, list) else [typed]
    said = [block for block in blocks if first(block, "type") not in ("local_image", "local_audio", "skill", "mention")]
    return parse_message({"role": "user", "content": said})


def _with_subagents(rollout: _Rollout, ancestors: tuple[str, ...]) -> Timeline:
    timeline = rollout.read()
    children = rollout.subagents()
    answers = [event for event in timeline.events if event.action == "spawn_agent_result"]
    if len(children) < sum(not (answer.error or answer.denied) for answer in answers):
        timeline.unread = "the rollout of one of its subagents is missing: copy it with the session"
    for child in children:
        if child.id in ancestors:
            continue
        if child.about.get("forked_from_id"):
            child = _without_copied_history(child, rollout)
        call = _spawning_call(child, timeline, answers)
        description = first(call.metadata, "task_name", "message") if call else None
        timeline.nest(_with_subagents(child, (*ancestors, child.id)), call, description, background=True)
        rollout.log.lost = rollout.log.lost or child.log.lost
    return timeline


def _spawning_call(child: _Rollout, parent: Timeline, answers: list[Event]) -> Event | None:
    """The one whose answer names it, or else the last before it began."""
    asked = next((answer.args for answer in answers if child.id in answer.content), None)
    latest = None
    for event in parent.events:
        if event.action == "spawn_agent":
            if event.metadata is asked:
                return event
            if latest is None or as_text(event.time) <= as_text(child.about.get("timestamp")):
                latest = event
    return latest


def _without_copied_history(child: _Rollout, parent: _Rollout) -> _Rollout:
    """A forked subagent's rollout starts with a copy of its parent's."""
    copied = {as_text(first(record.value, "payload")) for record in parent.log.records}
    child.log.records = [each for each in child.log.records if as_text(first(each.value, "payload")) not in copied]
    return _Rollout(child.log)


def _read(log: Log) -> Iterator[Trajectory]:
    rollout = _Rollout(log)
    timeline = _with_subagents(rollout, (rollout.id,))
    about = rollout.about
    facts = {
        "agent": "codex",
        "model": first(next(iter(rollout.payloads["turn_context"]), None), "model"),
        "project": about.get("cwd"),
        "cwd": about.get("cwd"),
        "gitBranch": dig(about, "git", "branch"),
        "cli_version": about.get("cli_version"),
    }
    rewound = _REWOUND_NAME.search(log.source.path)  # Its thread's id is also that of the rollout before the rewind.
    complete = _is_complete(rollout.payloads["event_msg"], timeline)
    yield timeline.trajectory(rewound[0] if rewound else rollout.id, complete, metadata=facts)


def _is_complete(events: list[dict[str, Any]], timeline: Timeline) -> bool:
    """Whether the last turn that started has completed. The first versions do not mark turns."""
    marks = [event for event in events if event.get("type") in ("task_started", "task_complete")]
    starts = [mark for mark in marks if mark["type"] == "task_started"]
    if not starts:
        return timeline.ends_well
    return marks[-1] is not starts[-1] and marks[-1].get("turn_id") == starts[-1].get("turn_id")


def _recognises(value: Any) -> bool:
    if has(value, "id", "timestamp") and value.keys() <= {"id", "timestamp", "instructions", "git"}:
        return "instructions" in value
    return has(value, "type", "payload") and value["type"] in ("session_meta", "response_item", "event_msg")


FORMATS = (Format("codex", _recognises, _read, whole_file=True),)

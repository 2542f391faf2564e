"""Codex CLI rollouts.

A rollout tells most things twice. `response_item` lines are what the model said and saw. `event_msg` lines are what
happened: what a person typed, and what each command was and how it ended. A call that the model makes from a JavaScript
`exec` cell is only in the second kind.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from math import inf
from typing import Any

from bjc_runtime.events import Event, Trajectory
from bjc_runtime.traces.dialects import parse_message, parse_speech
from bjc_runtime.traces.formats.codex_cells import written_calls
from bjc_runtime.traces.formats.codex_items import (
    HARMLESS_ITEMS,
    item_call,
    item_folder,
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
from bjc_runtime.traces.values import as_text, dig, first, has, seconds, time_of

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
    if event.get("type") == "item_completed":
        return event["item"] if isinstance(event.get("item"), dict) else {}
    return event if event.get("type") in _END_EVENTS else None


def _typed(event: dict[str, Any]) -> Any:
    """What a person typed, if this event is the record of it."""
    record = _item(event) or event
    return first(record, "message", "content") if record.get("type") in ("user_message", "UserMessage") else None


class _Rollout:
    def __init__(self, log: Log) -> None:
        self.log = log
        self.payloads = _payloads(log)
        self.about = next(iter(self.payloads["session_meta"]), {})
        self.id = as_text(self.about.get("id")) or log.id
        is_subagent = dig(self.about, "source", "subagent") is not None
        self.timeline = Timeline(as_text(self.about.get("agent_nickname")) or self.id if is_subagent else None)
        self.timeline.cwd = as_text(self.about.get("cwd")) or None
        self.origin: _Rollout | None = None
        """The rollout that the user forked or rewound to get this one."""
        if not is_subagent and first(self.about, "history_base", "forked_from_id"):
            self._inherit()
        self.events = self.payloads["event_msg"]
        items = [item for event in self.events if (item := _item(event))]
        self.outcomes = {as_text(first(item, "call_id", "id")): item for item in items}
        self.asked = {str(item.get("call_id") or item.get("id")) for item in self.payloads["response_item"]}
        """The ids of the calls that the model made directly."""
        self.records_typing = any(_typed(event) is not None for event in self.events)
        """If so, the role `user` is not relied on, as Codex also puts its own context under it."""
        self.last_typed: tuple[str, list[Part]] = "", []
        self.rolled_back = self._rolled_back()
        self.cells: dict[str | None, tuple[str, list[Call]]] = {}
        """For each open cell, its code and the calls that were recorded since it began."""
        self.running: dict[str, str | None] = {}
        """The commands that outlived their call's output, by the id of their shell session."""
        self.unended: set[str | None] = set()
        self.polls: dict[str | None, str] = {}
        self.unrecorded: dict[str, str] = {}
        """The id made up for each call that was read from a cell's code, by its arguments. Its record may yet come."""
        self.saw_output = False
        """Whether the model has been sent an output since its last call, even one that is no result."""
        self.last_asked: float = 0
        """When the latest cell began, in seconds."""
        self.last_end: float = 0
        self.held: list[Part] = []

    def _inherit(self) -> None:
        """An older fork has a copy of its history. A newer one only says where in another rollout that history ends."""
        if file := codex_origin(self.log.source, head_of(self.log.source)):
            self.origin = _Rollout(load_beside(self.log, file))
        if (end := dig(self.about, "history_base", "end_ordinal_exclusive")) is None:
            return
        if self.origin is None:
            self.timeline.note(Gap("its history is in the rollout that it was forked from: copy that too", True))
            return
        self.timeline.inherit_gaps(self.origin.timeline)
        self.log.records[:0] = [record for record in self.origin.log.records if record.value["ordinal"] < end]
        self.payloads = _payloads(self.log)

    def subagents(self) -> list["_Rollout"]:
        """Its own, and those in the history that it inherited."""
        own = [_Rollout(load_beside(self.log, file)) for file in codex_subagents(self.log.source, self.id)]
        began = as_text(self.about.get("timestamp"))
        inherited = self.origin.subagents() if self.origin else []
        earlier = [child for child in inherited if as_text(child.about.get("timestamp")) <= began]
        return list({child.id: child for child in earlier + own}.values())

    def _rolled_back(self) -> set[int]:
        """The user's messages in the turns that they took back."""
        turns: list[list[int]] = []
        taken_back: set[int] = set()
        has_turns = any(event.get("type") == "task_started" for event in self.events)
        for event in self.events:
            is_typed = _typed(event) is not None
            if event.get("type") == "task_started" or (is_typed and not (has_turns and turns)):
                turns.append([])
            if is_typed:
                turns[-1].append(id(event))
            elif event.get("type") == "thread_rolled_back":
                for _ in range(min(event.get("num_turns", 1), len(turns))):
                    taken_back.update(turns.pop())
        return taken_back

    def read(self) -> Timeline:
        self.timeline.add_records(self.log, self._parse)
        unfinished = [part for link in list(self.cells) for part in self._close_cell(link, "")]
        self.timeline.add(self.held + unfinished, origin="the last `exec` cell")
        for event in self.timeline.events:
            if event.action == "spawn_agent_result" and event.metadata is None and event.content:
                event.error = None if event.denied else True  # It says why in prose, with no flag.
        return self.timeline

    def _parse(self, line: dict[str, Any]) -> list[Part]:
        kind, payload = line["type"], line["payload"]
        if kind == "event_msg":
            return self._event(payload, line)
        if kind == "response_item":
            if "input" in payload:
                self.last_asked = seconds(time_of(line)) or 0
            parts, self.held = self.held + self._response_item(payload), []
            return parts
        if kind == "turn_context":
            self.timeline.cwd = as_text(payload.get("cwd")) or self.timeline.cwd
            return []
        if kind == "realtime_item":
            return _spoken(payload)
        return unless_harmless("a line", kind, _HARMLESS_LINES)

    def _event(self, event: dict[str, Any], line: dict[str, Any]) -> list[Part]:
        item = _item(event)
        if event["type"] == "user_message" or first(item, "type") == "UserMessage":
            parts = _typed_parts(_typed(event))
            is_repeat = self.last_typed[0] != event["type"] and self.last_typed[1] == parts  # Some versions write both.
            self.last_typed = ("", []) if is_repeat else (event["type"], parts)
            return [] if is_repeat or id(event) in self.rolled_back else parts
        if item is None:
            return unless_harmless("an event", event["type"], _HARMLESS_EVENTS)
        link = as_text(first(item, "call_id", "id"))
        if link and link in self.asked:
            return self._ended(link, item_result(item))
        if (call := item_call(item)) is None:
            return unless_harmless("an item", item_kind(item), HARMLESS_ITEMS)
        self._add_inner_call(call, item, event, time_of(line))
        return []

    def _ended(self, link: str | None, result: ToolResult) -> list[Part]:
        """The result of a command that outlived its call's output."""
        if link not in self.unended:
            return []
        self.unended.remove(link)
        return [ToolResult(result.value, link, error=result.error)]

    def _add_inner_call(self, call: Call, item: dict[str, Any], event: dict[str, Any], time: Any) -> None:
        """Its result is held until something follows it in time, so that calls which ran side by side share a step."""
        result = item_result(item)
        is_from_earlier = not self.cells or event.get("started_at_ms", inf) < self.last_asked * 1000
        if is_from_earlier and (made_up := self.unrecorded.pop(_likeness(call), None)):
            result.id = made_up
            self.held.append(result)
            return
        origin = f"item {call.id}"
        call.joins = bool(self.held) and event.get("started_at_ms", self.last_end) < self.last_end
        if not call.joins:
            self.timeline.add(self.held, time, origin)
            self.held = []
        self.last_end = max(self.last_end, event.get("completed_at_ms", 0))
        (added,) = self.timeline.add([call], time, origin)
        added.cwd = item_folder(item) or added.cwd
        self.held.append(result)
        for _, recorded in self.cells.values():
            recorded.append(call)

    def _response_item(self, item: dict[str, Any]) -> list[Part]:
        if item.get("type") in _HARMLESS_RESPONSE_ITEMS:
            return []
        if item.get("name") == "exec" and "output" in item and item.get("call_id") not in self.timeline.unanswered:
            return []  # From a cell's `notify()`. It follows the cell's result.
        if self.records_typing and item.get("role") == "user":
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
            self.cells[call.id] = as_text(call.arguments), []
        elif call.name == "write_stdin":
            self.polls[call.id] = as_text(first(call.arguments, "session_id"))
        if self.saw_output:
            call.joins = self.saw_output = False

    def _output(self, result: ToolResult) -> list[Part]:
        self.saw_output = True
        text = content_text(result.value)
        result.denied = is_refusal(text)
        if result.id in self.polls:
            session = self.polls.pop(result.id)
            has_ended = session in self.running and exit_code(text) is not None
            return [result, *self._ended(self.running[session], result)] if has_ended else [result]
        if session_line := _STILL_RUNNING.match(text):
            self.running[session_line[1]] = result.id
            self.unended.add(result.id)
            return []
        if outcome := self.outcomes.get(result.id or ""):
            recorded = item_result(outcome)
            result.error, result.denied = recorded.error, result.denied or recorded.denied
        else:
            result.error = result.error or output_failed(text)
        return [*self._close_cell(result.id, text), result] if result.id in self.cells else [result]

    def _close_cell(self, link: str | None, output: str) -> list[Part]:
        """The calls in a cell's code that have no record: they were refused, failed early, or have not ended."""
        code, recorded = self.cells.pop(link)
        names, likenesses = {call.name for call in recorded}, set(map(_likeness, recorded))
        error = output.partition("Script error:\n")[2] if output.startswith("Script failed") else ""
        missing: list[Part] = []
        for call in written_calls(code):
            if isinstance(call, Gap):
                missing += [] if recorded else [call]
            elif call.name not in names or (_is_literal_command(call) and _likeness(call) not in likenesses):
                call.id = self.unrecorded[_likeness(call)] = f"{link}.{len(missing)}"
                missing.append(call)
        if error and missing and isinstance(stopped := missing[0], Call):  # The cell stopped at the first of them.
            self.unrecorded.pop(_likeness(stopped), None)
            missing.append(ToolResult(error, stopped.id, error=True, denied=is_refusal(error)))
        elif is_refusal(error):
            missing.append(Gap("a call in an `exec` cell was refused, and the log does not say what it was"))
        return missing


def _spoken(item: dict[str, Any]) -> list[Part]:
    if item["type"] == "transcript_segment":
        return parse_speech(as_text(item["text"]), "user" if item["role"] == "user" else "agent")
    return unless_harmless("a voice item", item["type"], _HARMLESS_VOICE_ITEMS)


def _typed_parts(typed: Any) -> list[Part]:
    blocks = typed if isinstance(typed, list) else [typed]
    said = [block for block in blocks if first(block, "type") not in ("local_image", "local_audio", "skill", "mention")]
    return parse_message({"role": "user", "content": said})


def _is_literal_command(call: Call) -> bool:
    return call.name == "exec_command" and isinstance(call.arguments, dict)


def _likeness(call: Call) -> str:
    return f"{call.name} {as_text(first(call.arguments, 'cmd') or call.arguments)}"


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
    about, models = rollout.about, (context.get("model") for context in rollout.payloads["turn_context"])
    facts = {"agent": "codex", "model": next(models, None), "project": about.get("cwd"), "cwd": about.get("cwd")}
    facts |= {"gitBranch": dig(about, "git", "branch"), "cli_version": about.get("cli_version")}
    rewound = _REWOUND_NAME.search(log.source.path)  # Its thread's id is also that of the rollout before the rewind.
    yield timeline.trajectory(
        rewound[0] if rewound else rollout.id, _is_complete(rollout.events, timeline), metadata=facts
    )


def _is_complete(events: list[dict[str, Any]], timeline: Timeline) -> bool:
    started = [event.get("turn_id") for event in events if event.get("type") == "task_started"]
    if not started:
        return timeline.ends_well
    last = [event for event in events if event.get("type") in ("task_started", "task_complete")][-1]
    return last["type"] == "task_complete" and last.get("turn_id") == started[-1]


def _recognises(value: Any) -> bool:
    if has(value, "id", "timestamp") and value.keys() <= {"id", "timestamp", "instructions", "git"}:
        return "instructions" in value
    return has(value, "type", "payload") and value["type"] in ("session_meta", "response_item", "event_msg")


FORMATS = (Format("codex", _recognises, _read, whole_file=True),)

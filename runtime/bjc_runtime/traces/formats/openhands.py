"""OpenHands: the actions and observations of its first versions, and the events of its SDK."""

from collections.abc import Iterator
from typing import Any

from bjc_runtime.events import Trajectory
from bjc_runtime.traces.blocks import parse_call
from bjc_runtime.traces.dialects import parse_message, parse_speech
from bjc_runtime.traces.log import Format, Log
from bjc_runtime.traces.parts import Call, Gap, Part, ToolResult, content_text, unless_harmless
from bjc_runtime.traces.records import load_beside
from bjc_runtime.traces.related import openhands_events
from bjc_runtime.traces.timeline import Timeline
from bjc_runtime.traces.values import as_text, dig, embedded, first, has, pick

_HARMLESS_ACTIONS = ("null", "system", "change_agent_state", "recall", "condensation", "condensation_request")
_HARMLESS_OBSERVATIONS = ("null", "agent_state_changed", "recall", "condense", "error", "success", "think", "delegate")
_HARMLESS_EVENTS = {
    *("SystemPromptEvent", "ConversationStateUpdateEvent", "ConversationErrorEvent", "PauseEvent", "InterruptEvent"),
    *("Condensation", "CondensationRequest", "CondensationSummaryEvent", "StreamingDeltaEvent", "TokenEvent"),
    *("LLMCompletionLogEvent", "HookExecutionEvent", "SecurityAnalysisEvent", "AskUserAnswerEvent"),
    *("MessageEditEvent", "ReactionEvent"),
}
_TOOL_OF_ACTION = {
    "run": "execute_bash",
    "run_ipython": "execute_ipython_cell",
    "read": "read_file",
    "write": "write_file",
    "edit": "edit_file",
    "browse": "web_read",
    "browse_interactive": "browser",
    "delegate": "delegate",
    "finish": "finish",
    "think": "think",
    "reject": "reject",
}
"""For a run whose model did not call tools by name."""


class _OpenHandsRun:
    def __init__(self) -> None:
        self.timeline = Timeline()
        self.facts: dict[str, Any] = {"agent": "openhands"}
        self._last_reply: Any = None

    def parse(self, event: dict[str, Any]) -> list[Part]:
        if "kind" in event:
            return self._sdk_event(event)
        if "observation" in event:
            return self._observation(event)
        return self._action(event) if "action" in event else unless_harmless("an event", event.get("type"))

    def _joins(self, reply: Any) -> bool:
        """Whether a call is from the same reply of the model as the one before it."""
        joins = reply is not None and reply == self._last_reply
        self._last_reply = reply
        return joins

    def _moved_to(self, details: Any) -> None:
        if folder := as_text(dig(details, "metadata", "working_dir")):
            self.timeline.cwd = folder
            self.facts.setdefault("project", folder)

    def _action(self, event: dict[str, Any]) -> list[Part]:
        kind, arguments, link = event["action"], event.get("args") or {}, as_text(event.get("id"))
        actor: Any = "user" if event.get("source") == "user" else "agent"
        if kind == "message":
            return parse_speech(as_text(arguments.get("content")), actor)
        about = event.get("tool_call_metadata") or {}
        name = about.get("function_name") or _TOOL_OF_ACTION.get(kind)
        if name is None:
            return unless_harmless("an action", kind, _HARMLESS_ACTIONS)
        response = about.get("model_response") or {}
        self.facts["model"] = self.facts.get("model") or response.get("model")
        if actor == "user" and kind == "run":
            name = "user_bash"
        asked = _asked_arguments(response, about.get("tool_call_id"))
        call = Call(name, asked or arguments, link, actor, self._joins(response.get("id")))
        said = first(arguments, "final_thought") or (None if kind == "think" else arguments.get("thought"))
        return [*parse_speech(as_text(said), actor), call]

    def _observation(self, event: dict[str, Any]) -> list[Part]:
        kind, link, extras = event["observation"], as_text(event.get("cause")), event.get("extras")
        if link not in self.timeline.unanswered:
            return unless_harmless("an observation", kind, _HARMLESS_OBSERVATIONS)
        self._moved_to(extras)
        text = as_text(event.get("content"))
        code = first(first(extras, "metadata") or extras, "exit_code")
        failed = kind == "error" or bool(code) or first(extras, "error") is True or text.startswith("ERROR:")
        return [ToolResult(text, link, error=failed, denied=kind == "user_rejected")]

    def _sdk_event(self, event: dict[str, Any]) -> list[Part]:
        kind, link = event["kind"], event.get("tool_call_id")
        if kind == "MessageEvent":
            is_persons = event.get("source") != "environment" and not event.get("sender")
            return parse_message(event["llm_message"]) if is_persons else []
        if kind == "ActionEvent":
            asked = {"name": event["tool_name"], "arguments": event.get("action"), **(event.get("tool_call") or {})}
            call = parse_call({**asked, "id": link}, "agent", self._joins(event.get("llm_response_id")))
            return [*parse_speech(content_text(event.get("thought") or ""), "agent"), call]
        if kind == "ObservationEvent":
            seen = event["observation"]
            self._moved_to(seen)
            failed = bool(seen.get("is_error") or seen.get("error") or seen.get("exit_code"))
            result = ToolResult(first(seen, "content", "output") or "", link, error=failed)
            is_delegated = seen.get("kind") in ("TaskObservation", "DelegateObservation")
            return [result, Gap("its events leave out what subagents do")] if is_delegated else [result]
        if kind in ("AgentErrorEvent", "UserRejectObservation"):
            text = first(event, "error", "rejection_reason")
            return [ToolResult(text, link, error=True, denied=kind == "UserRejectObservation")]
        return unless_harmless("an event", kind, _HARMLESS_EVENTS)


def _asked_arguments(response: dict[str, Any], link: Any) -> Any:
    """As the model gave them. An action's own are a translation."""
    for choice in response.get("choices") or ():
        for asked in dig(choice, "message", "tool_calls") or ():
            if asked.get("id") == link:
                return embedded(dig(asked, "function", "arguments"))
    return None


def _read_events(log: Log) -> Iterator[Trajectory]:
    run = _OpenHandsRun()
    run.timeline.add_records(log, run.parse)
    later_files = openhands_events(log.source)
    for file in later_files:
        run.timeline.add_records(load_beside(log, file), run.parse)
    name = log.id.rpartition("/events/")[0] if later_files else ""
    yield run.timeline.trajectory(name or log.id, run.timeline.ends_well, metadata=run.facts)


def _read_instance(log: Log) -> Iterator[Trajectory]:
    """A line of an evaluation's `output.jsonl`."""
    run, key = _OpenHandsRun(), "history" if "history" in log.value else "events"
    run.timeline.add_messages(log.value[key], key, run.parse)
    complete = run.timeline.ends_well and not log.value.get("error")
    name = as_text(log.value.get("instance_id")) or log.id
    yield run.timeline.trajectory(name, complete, metadata=run.facts | pick(log.value, "instance_id"))


def _is_event(value: Any) -> bool:
    if has(value, "kind", "source", "id"):
        return as_text(value["kind"]).endswith(("Event", "Observation", "Condensation"))
    return has(value, "source", "action", "args") or has(value, "source", "observation", "extras")


FORMATS = (
    Format("openhands", _is_event, _read_events, whole_file=True),
    Format("openhands", lambda value: _is_event(first(value, "history", "events")[0]), _read_instance),
)

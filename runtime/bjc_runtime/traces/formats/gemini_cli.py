"""Gemini CLI sessions: JSON Lines in which a message is written again whenever it changes, or one older document."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

from bjc_runtime.events import Trajectory
from bjc_runtime.traces.blocks import parse_call
from bjc_runtime.traces.dialects import parse_message, unknown_keys
from bjc_runtime.traces.log import Format, Log, Record
from bjc_runtime.traces.parts import Call, Part, Speech, ToolResult, content_text, is_refusal, unless_harmless
from bjc_runtime.traces.records import load_beside
from bjc_runtime.traces.related import gemini_subagents
from bjc_runtime.traces.timeline import Timeline
from bjc_runtime.traces.values import as_text, dig, first, has, pick

_HARMLESS_MESSAGES = ("info", "warning", "error")
_NOT_OF_THE_CALL = {"timestamp", "displayName", "description", "renderOutputAsMarkdown", "resultDisplay", "agentId"}
_ENDED = ("success", "error", "cancelled")
_WORKSPACE = re.compile(r"\*\*Workspace Directories:\*\*\n  - (.+)|working in the directory: (.+)")
_SHELL_FAILURE = re.compile(r"\n(?:Exit Code|Signal): -?[1-9]\d*(?:\Z|\n(?:Signal|Background|Process Group|</|\n<))")
_IN_BACKGROUND = re.compile(r"(?:<untrusted_context>\n)?Command (?:is running in|moved to) background")


def result_of(tool: str, response: Any) -> ToolResult:
    """From what the model was sent. A command that fails is a `success` to Gemini CLI, and only its text tells."""
    error = first(response, "error")
    text = content_text(error or first(response, "output") or response)
    failed = error is not None or (tool == "run_shell_command" and _SHELL_FAILURE.search(text) is not None)
    return ToolResult(text, name=tool, error=failed, denied=error is not None and is_refusal(text))


class _GeminiSession:
    def __init__(self, log: Log) -> None:
        self.about: dict[str, Any] = {}
        self.messages: dict[Any, Record] = {}
        """The latest form of each, by its id."""
        self.rewound: set[Any] = set()
        self.seen: set[tuple[type, str | None]] = set()
        """The ids of the calls, and of the results, that have been added."""
        for record in log.records:
            with log.reading(record):
                self._take(record)
        log.records = list(self.messages.values())
        self.log = log
        self.id = as_text(self.about.get("sessionId"))

    def _take(self, record: Record) -> None:
        """A `$patch` or a `$set` of messages shortens what the model is sent next. What happened stays as it was."""
        value = record.value
        if "$rewindTo" in value:
            ids, target = list(self.messages), value["$rewindTo"]
            self.rewound.update(ids[ids.index(target) :] if target in ids else ids)
        elif "$set" in value or has(value, "sessionId", "projectHash"):
            self.about = value | self.about
            for place, message in enumerate(value.get("$set", value).get("messages") or (), 1):
                held = Record(message, record.line, place, listed="$set" not in value)
                self.messages.setdefault(message.get("id") or id(message), held)
        elif "$patch" not in value:
            self.messages[value.get("id") or id(value)] = record

    def parse(self, message: dict[str, Any]) -> list[Part]:
        if message.get("type") not in ("user", "gemini"):
            return unless_harmless("a message", message.get("type"), _HARMLESS_MESSAGES)
        role = "user" if message["type"] == "user" else "model"
        parts = parse_message({"role": role, "content": first(message, "displayContent", "content")})
        if role == "user" and message.get("id") in self.rewound:
            parts = [part for part in parts if not isinstance(part, Speech)]
        parts = [_sent_result(part) if isinstance(part, ToolResult) else part for part in parts]
        # A call and its result may also be in the content of messages, as the model got them.
        listed = [part for part in _listed(message.get("toolCalls") or ()) if self._is_new(part, is_listed=True)]
        return [part for part in parts if self._is_new(part)] + listed + unknown_keys(message)

    def _is_new(self, part: Part, is_listed: bool = False) -> bool:
        if not isinstance(part, Call | ToolResult):
            return True
        is_new = is_listed or part.id is None or (type(part), part.id) not in self.seen
        self.seen.add((type(part), part.id))
        return is_new and not (isinstance(part, ToolResult) and _IN_BACKGROUND.match(part.value))

    def project(self) -> str | None:
        """The log names it in the context that it gives the model. Failing that, it has the hash of its path."""
        from hashlib import sha256

        if folders := self.about.get("directories"):
            return as_text(folders[0])
        messages = [record.value for record in self.log.records]
        if messages and (named := _WORKSPACE.search(content_text(messages[0].get("content")))):
            return named[1] or named[2]
        for message in messages:
            for call in message.get("toolCalls") or ():
                path = dig(call, "resultDisplay", "filePath") or first(call.get("args"), "file_path", "absolute_path")
                for folder in map(str, PurePosixPath(as_text(path)).parents):
                    if sha256(folder.encode()).hexdigest() == self.about.get("projectHash"):
                        return folder
        return None

    def timeline(self, project: str | None) -> Timeline:
        timeline = Timeline(self.id if self.about.get("kind") == "subagent" else None)
        timeline.cwd = project
        timeline.add_records(self.log, self.parse)
        return timeline


def _listed(calls: Any) -> list[Part]:
    parts = [parse_call(pick(call, *call.keys() - _NOT_OF_THE_CALL), "agent") for call in calls]
    return parts + [_listed_result(call) for call in calls if call.get("status") in _ENDED]


def _listed_result(call: dict[str, Any]) -> ToolResult:
    sent = call.get("result")
    blocks = sent if isinstance(sent, list) else [sent]
    response = (dig(blocks[0], "functionResponse", "response") or sent) if blocks else None
    result = result_of(as_text(call.get("name")), response)
    result.id, result.error = call.get("id"), result.error or call["status"] != "success"
    return result


def _sent_result(sent: ToolResult) -> ToolResult:
    result = result_of(as_text(sent.name), sent.value)
    result.id = sent.id
    return result


def _read(log: Log) -> Iterator[Trajectory]:
    session = _GeminiSession(log)
    children = [_GeminiSession(load_beside(log, file)) for file in gemini_subagents(log.source, session.id)]
    project = next(filter(None, (each.project() for each in [session, *children])), None)
    timeline = session.timeline(project)
    _nest(children, session, timeline)
    model = next(filter(None, (record.value.get("model") for record in log.records)), None)
    facts = {"agent": "gemini-cli", "model": model, "project": project}
    yield timeline.trajectory(session.id or log.id, timeline.ends_well, metadata=facts)


def _nest(children: list[_GeminiSession], session: _GeminiSession, timeline: Timeline) -> None:
    calls = [call for record in session.log.records for call in record.value.get("toolCalls") or ()]
    spawned = {call["agentId"]: call.get("args") for call in calls if call.get("agentId")}
    if spawned.keys() - {child.id for child in children}:
        timeline.unread = f"the log of one of its subagents is missing: copy the folder {session.id} with it"
    for child in children:
        asked = spawned.get(child.id)
        call = timeline.call_with(asked)
        timeline.nest(child.timeline(timeline.cwd), call, first(asked, "prompt", "objective"), background=call is None)


FORMATS = (Format("gemini-cli", lambda value: has(value, "sessionId", "projectHash"), _read, whole_file=True),)

"""OpenCode sessions, as `opencode export` writes them, and the stream of `opencode run --format json`."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote, urlsplit

from bjc_runtime.events import Trajectory
from bjc_runtime.traces.dialects import parse_speech
from bjc_runtime.traces.log import Format, Log
from bjc_runtime.traces.parts import Call, Part, Speaker, Speech, ToolResult, is_refusal, unless_harmless
from bjc_runtime.traces.records import load_beside
from bjc_runtime.traces.related import opencode_subagents
from bjc_runtime.traces.timeline import Timeline
from bjc_runtime.traces.values import as_text, dig, first, first_text, has, valid_time

_HARMLESS_PARTS = {
    *("reasoning", "file", "step-start", "step-finish", "snapshot", "patch", "agent", "subtask", "retry", "compaction")
}


class _OpenCodeSession:
    def __init__(self, agent: str | None) -> None:
        self.timeline = Timeline(agent)
        self.results: list[Part] = []
        """A part holds a call with its result. The results wait here until all the calls of their step are in."""
        self.spawned: dict[str, Any] = {}
        """The arguments of the call that started each subagent."""

    def parse(self, part: dict[str, Any], actor: Speaker) -> list[Part]:
        if part.get("type") == "tool":
            return [self._call(part)]
        if part.get("type") == "text":
            is_said = not (part.get("synthetic") or part.get("ignored"))
            return parse_speech(as_text(part.get("text")), actor) if is_said else []
        ended = self.take_results() if part.get("type") in ("step-start", "step-finish") else []
        return ended + unless_harmless("a part", part.get("type"), _HARMLESS_PARTS)

    def take_results(self) -> list[Part]:
        results, self.results = self.results, []
        return results

    def _call(self, part: dict[str, Any]) -> Call:
        state, link = part["state"], part.get("callID")
        if state.get("status") in ("completed", "error"):
            text = as_text(first(state, "error", "output"))
            # A command that was stopped has a null exit code.
            failed = state["status"] == "error" or (state.get("metadata") or {}).get("exit", 0) != 0
            self.results.append(ToolResult(text, link, error=failed, denied=failed and is_refusal(text)))
        if part["tool"] == "task" and (child := dig(state, "metadata", "sessionId")):
            self.spawned.setdefault(child, state.get("input"))
        return Call(as_text(part["tool"]), state.get("input") or state.get("raw"), link, joins=True)

    def add_message(self, message: dict[str, Any], origin: str) -> None:
        about = message.get("info")
        if first(about, "role") not in ("user", "assistant"):
            self.timeline.add(unless_harmless("a message", first(about or message, "role", "type")))
            return
        actor: Speaker = "user" if message["info"]["role"] == "user" else "agent"
        self.timeline.cwd = as_text(dig(about, "path", "cwd")) or self.timeline.cwd
        parts = [parsed for part in message["parts"] for parsed in self.parse(part, actor)] + self.take_results()
        if first(about, "summary") is True:  # A compaction's.
            parts = [part for part in parts if not isinstance(part, Speech)]
        if parts and isinstance(parts[0], Speech):
            parts[0].attached = _attached(message["parts"])
        self.timeline.add(parts, valid_time(dig(about, "time", "created")), origin)


def _attached(parts: list[dict[str, Any]]) -> tuple[str, ...]:
    urls = [urlsplit(as_text(part.get("url"))) for part in parts if part.get("type") == "file"]
    return tuple(unquote(url.path) for url in urls if url.scheme == "file")


def _timeline(log: Log, ancestors: tuple[str, ...]) -> Timeline:
    about = log.value["info"]
    name = as_text(about.get("id"))
    session = _OpenCodeSession(name if about.get("parentID") else None)
    timeline = session.timeline
    timeline.cwd = first_text(about, "directory")
    for index, message in enumerate(log.value["messages"]):
        session.add_message(message, f"messages[{index}]")
    for file in opencode_subagents(log.source, name) if name not in ancestors else ():
        child = load_beside(log, file)
        asked = session.spawned.pop(child.value["info"]["id"], None)
        call = timeline.call_with(asked)
        timeline.nest(_timeline(child, (*ancestors, name)), call, first(asked, "description"), background=not call)
    if session.spawned:
        timeline.unread = "the session of one of its subagents is missing: export it into the same folder"
    return timeline


def _read(log: Log) -> Iterator[Trajectory]:
    about, timeline = log.value["info"], _timeline(log, ())
    model = next(filter(None, (dig(message, "info", "modelID") for message in log.value["messages"])), None)
    facts = {"agent": "opencode", "model": model, "project": about.get("directory"), "version": about.get("version")}
    yield timeline.trajectory(as_text(about.get("id")) or log.id, timeline.ends_well, metadata=facts)


def _read_stream(log: Log) -> Iterator[Trajectory]:
    session = _OpenCodeSession(None)

    def parse(line: dict[str, Any]) -> list[Part]:
        if "part" in line:
            return session.parse(line["part"], "agent")
        return unless_harmless("a line", line.get("type"), ("error",))

    timeline = session.timeline
    timeline.add_records(log, parse)
    timeline.add(session.take_results(), origin=log.records[-1].origin)
    if session.spawned:
        timeline.unread = "the stream leaves out what subagents do: give the exported sessions"
    name = as_text(log.value.get("sessionID"))
    yield timeline.trajectory(name, timeline.ends_well, metadata={"agent": "opencode"}, lacks_prompt=True)


FORMATS = (
    Format("opencode", lambda value: has(value, "info") and has(value["messages"][0], "info", "parts"), _read),
    Format("opencode", lambda value: has(value, "type", "sessionID", "part"), _read_stream, whole_file=True),
)

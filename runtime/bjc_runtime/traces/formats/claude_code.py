"""Claude Code sessions, with each subagent's events between the call that spawned it and that call's result."""

import os
import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from bjc_runtime.events import Event, Trajectory
from bjc_runtime.traces.dialects import Call, Part, Result, content_text, parse_message
from bjc_runtime.traces.formats.claude_code_files import agent_of, subagent_files
from bjc_runtime.traces.log import Format, Log, Record
from bjc_runtime.traces.records import load_beside
from bjc_runtime.traces.timeline import Timeline, time_of
from bjc_runtime.traces.values import as_text, dig, first, has, pick

_BOOKKEEPING = ("summary", "file-history-snapshot", "queue-operation", "permission-mode", "last-prompt")
_NOT_SAID = ("isMeta", "isCompactSummary", "isApiErrorMessage", "isSynthetic")
_SPAWNS = ("Task", "Agent")
_SHELL_TAG = re.compile(r"</?bash-(?:input|stdout|stderr)>")


class _Line(Struct):
    entry: dict[str, Any]
    parts: list[Part]
    origin: str
    time: str


class _Spawn(Struct):
    """A call that may have started a subagent."""

    call: Event
    timeline: Timeline
    link: str | None
    agent: str | None
    is_filled: bool = False


class _Session:
    def __init__(self) -> None:
        self.chains: dict[str | None, list[_Line]] = {}
        """The lines of each subagent, and under None those of the main agent."""
        self.chain_of: dict[str, str | None] = {}
        self.agent_of_call: dict[str | None, str] = {}
        self.delegated: set[str | None] = set()
        """The calls whose results say that a subagent used tools, or may have."""
        self.spawns: list[_Spawn] = []

    def take(self, log: Log, file: str = "") -> None:
        for record in log.records:
            with log.reading(record):
                self._take(record, agent_of(log.source), f"{file} {record.origin}".lstrip())

    def _take(self, record: Record, file_agent: str | None, origin: str) -> None:
        entry = record.value
        uuid = entry.get("uuid")
        if uuid in self.chain_of:
            return
        chain = self._chain(entry, file_agent)
        if uuid:
            self.chain_of[uuid] = chain
        if agent := dig(entry, "data", "agentId"):
            self.agent_of_call[entry.get("parentToolUseID")] = agent
        entry = _dequeued(entry)
        if entry.get("type") not in ("user", "assistant") or dig(entry, "message", "model") == "<synthetic>":
            return
        parts = _parts(entry)
        self.chains.setdefault(chain, []).append(_Line(entry, parts, origin, as_text(time_of(entry))))
        answered = [part.id for part in parts if isinstance(part, Result)]
        if agent := dig(entry, "toolUseResult", "agentId"):
            self.agent_of_call |= dict.fromkeys(answered, agent)
        if first(entry.get("toolUseResult"), "totalToolUseCount", "agentId"):
            self.delegated.update(answered)

    def _chain(self, entry: dict[str, Any], file_agent: str | None) -> str | None:
        if call := entry.get("parent_tool_use_id"):  # As `--output-format stream-json` writes it.
            return self.agent_of_call.setdefault(call, call)
        if not entry.get("isSidechain"):
            return None
        inherited = self.chain_of.get(as_text(first(entry, "parentUuid", "logicalParentUuid")))
        return as_text(entry.get("agentId") or file_agent or inherited or entry["uuid"][:8])

    def timeline(self, lines: list[_Line], agent: str | None) -> Timeline:
        timeline = Timeline(agent)
        for reply in _replies(lines):
            events = timeline.add(
                [part for line in reply for part in line.parts], reply[0].time or None, reply[0].origin
            )
            calls = [(line, part) for line in reply for part in line.parts if isinstance(part, Call)]
            for event, (line, call) in zip((event for event in events if event.kind == "call"), calls, strict=True):
                event.time, event.origin = line.time or None, line.origin
                if call.name in _SPAWNS or call.id in self.agent_of_call:
                    self.spawns.append(_Spawn(event, timeline, call.id, self.agent_of_call.get(call.id)))
        return timeline

    def nest(self, agent: str, lines: list[_Line], main: Timeline) -> None:
        """A subagent that was resumed has several calls, and each gets the lines that follow it."""
        spawns = [spawn for spawn in self.spawns if spawn.agent == agent] or self._prompted(lines[0])
        if not spawns and _uses_tools(lines):
            earlier = [event for event in main.events if as_text(event.time) <= lines[0].time]
            main.nest(self.timeline(lines, agent), earlier[-1] if earlier else None)
        for place, spawn in reversed(list(enumerate(spawns))):
            since = as_text(spawn.call.time) if place else ""
            spawn.timeline.nest(self.timeline([line for line in lines if line.time >= since], agent), spawn.call)
            spawn.is_filled = True
            lines = [line for line in lines if line.time < since]

    def _prompted(self, opening: _Line) -> list[_Spawn]:
        """With no id to go by: the latest call before it whose prompt it opens with."""
        free = [spawn for spawn in self.spawns if spawn.agent is None and not spawn.is_filled]
        same = [spawn for spawn in free if dig(spawn.call.metadata, "prompt") == _text(opening)]
        return [spawn for spawn in same if as_text(spawn.call.time) <= opening.time][-1:] or same[:1]


def _dequeued(entry: dict[str, Any]) -> dict[str, Any]:
    """What a person types while the agent works is stored as an attachment."""
    queued = entry.get("attachment") or {}
    if queued.get("type") != "queued_command" or queued.get("commandMode", "prompt") != "prompt":
        return entry
    return {**entry, **queued, "type": "user", "message": {"content": queued.get("prompt")}}


def _text(line: _Line) -> str:
    return content_text(dig(line.entry, "message", "content"))


def _is_warm_up(agent: str | None, lines: list[_Line]) -> bool:
    return agent is not None and _text(lines[0]) == "Warmup"


def _uses_tools(lines: list[_Line]) -> bool:
    """A subagent that nobody called and that does no work is Claude Code's own, such as one that suggests prompts."""
    return any(isinstance(part, Call) for line in lines for part in line.parts)


def _parts(entry: dict[str, Any]) -> list[Part]:
    parts = parse_message({"role": entry["type"], **entry["message"]})
    is_relayed = entry["type"] == "user" and dig(entry, "origin", "kind") not in (None, "human")
    if is_relayed or any(entry.get(flag) for flag in _NOT_SAID):
        return [part for part in parts if isinstance(part, Call | Result)]
    content = entry["message"].get("content")
    if entry["type"] == "user" and isinstance(content, str) and _SHELL_TAG.match(content):
        # It has a name of its own, so that no rule about the agent's Bash is met or broken by it.
        text = _SHELL_TAG.sub("", content)
        if content.startswith("<bash-input>"):
            return [Call("user_bash", {"command": text}, actor="user")]
        return [Result(text, name="user_bash")]
    return parts


def _replies(lines: list[_Line]) -> list[list[_Line]]:
    """One reply is written a block to a line, and results may come between those lines."""
    replies: dict[object, list[_Line]] = {}
    turn = 0
    for place, line in enumerate(lines):
        is_reply = line.entry["type"] == "assistant"
        turn += not is_reply and any(not isinstance(part, Result) for part in line.parts)
        reply = is_reply and line.entry["message"].get("id")
        replies.setdefault((turn, reply, line.entry.get("requestId")) if reply else place, []).append(line)
    return list(replies.values())


def _is_complete(timeline: Timeline) -> bool:
    own = [event for event in timeline.events if not event.action.startswith("user_bash")]
    return bool(own) and (own[-1].actor, own[-1].kind) == ("agent", "message") and not timeline.awaits_results


def _read(log: Log) -> Iterator[Trajectory]:
    session = _Session()
    session.take(log)
    for file in subagent_files(log.source):
        sidechain = load_beside(log, file)
        session.take(sidechain, os.path.basename(file.name))
    session.chains = {agent: lines for agent, lines in session.chains.items() if not _is_warm_up(agent, lines)}
    own = None if None in session.chains else agent_of(log.source) or next(iter(session.chains), None)
    lines = session.chains.pop(own, [])
    main = session.timeline(lines, own)
    for agent, chain in sorted(session.chains.items(), key=lambda chain: chain[1][0].time):
        session.nest(as_text(agent), chain, main)
    for spawn in session.spawns:
        if spawn.link in session.delegated and not spawn.is_filled:
            main.unread = f"its subagent's agent-{spawn.agent or '*'}.jsonl is missing: copy it with the session"
    last = lines[-1].entry if lines else {}
    name = f"agent-{own}" if own and lines else as_text(first(last, "sessionId", "session_id")) or log.id
    yield main.trajectory(name, _is_complete(main), metadata=pick(last, "cwd", "gitBranch", "version") or None)


def _recognises(value: Any) -> bool:
    if not has(value, "type"):
        return False
    if value["type"] in _BOOKKEEPING:
        return first(value, "leafUuid", "messageId", "sessionId") is not None
    is_turn = value["type"] in ("user", "assistant") and has(value.get("message"), "content")
    return is_turn or has(value, "uuid", "sessionId") or has(value, "subtype", "session_id")


FORMATS = (Format("claude-code", _recognises, _read, whole_file=True),)

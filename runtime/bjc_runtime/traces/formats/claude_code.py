"""Claude Code sessions and the Claude Agent SDK's messages, with each subagent's events inside the call to it."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from msgspec import Struct, structs

from bjc_runtime.events import Event, Trajectory
from bjc_runtime.traces.formats import cursor
from bjc_runtime.traces.formats.claude_code_lines import HARMLESS_LINES, as_line, attached_path, parse_line, task_report
from bjc_runtime.traces.log import Format, Log, Record
from bjc_runtime.traces.parts import Call, Gap, Part, Speech, ToolResult, content_text
from bjc_runtime.traces.records import load_beside
from bjc_runtime.traces.related import claude_agent, claude_origin, claude_subagent_elsewhere, claude_subagents
from bjc_runtime.traces.timeline import Timeline
from bjc_runtime.traces.values import MISSHAPEN, as_text, dig, first, has, pick, time_of

_SPAWNS = ("Task", "Agent")
_LAUNCH = re.compile(r"Command (?:running in|was manually|did not complete .{0,60}?) ?background.{0,20}?ID: (\w+)")


class _Line(Struct, gc=False):
    entry: dict[str, Any]
    parts: list[Part]
    origin: str
    time: str
    prompt: str | None = None
    """The id of the user's prompt that it comes under."""


class _Spawn(Struct):
    """A call that may have started a subagent."""

    call: Event
    timeline: Timeline
    link: str | None
    agent: str | None
    is_filled: bool = False


class _Prompts:
    """Finds the prompts that the user took back. Lines form a tree by `parentUuid`, and a rewind starts a branch.

    Each prompt is linked to the nearest prompt above it. Those that stand are the last one and its ancestors: after
    A, B, a rewind to A, and C, the links are B→A and C→A, so B was taken back.
    """

    def __init__(self) -> None:
        self._above: dict[Any, str | None] = {}
        """For each line, the nearest prompt at or above it."""
        self._previous: dict[str, str | None] = {}
        self._latest: str | None = None
        self._is_tree = False

    def place(self, entry: dict[str, Any], is_prompt: bool) -> str | None:
        uuid, parent = entry.get("uuid"), entry.get("parentUuid") or entry.get("logicalParentUuid")
        self._is_tree |= parent in self._above
        starts_again = is_prompt and self._is_tree and entry.get("parentUuid", "") is None
        prompt = None if starts_again else self._above.get(parent, self._latest)
        if uuid:
            if is_prompt:
                self._previous[uuid] = prompt
                prompt = self._latest = uuid
            self._above[uuid] = prompt
        return prompt

    def taken_back(self) -> set[str]:
        others, prompt = dict(self._previous), self._latest
        while prompt in others:
            prompt = others.pop(prompt)
        return set(others)


class _Session:
    def __init__(self) -> None:
        self.chains: dict[str | None, list[_Line]] = {}
        """The lines of each subagent, and under None those of the main agent."""
        self.chain_of: dict[str, str | None] = {}
        self.agent_of_call: dict[str | None, str] = {}
        self.delegated: dict[str | None, int] = {}
        """The calls whose results say that a subagent worked, each with how many calls it made, if that is known."""
        self.spawns: list[_Spawn] = []
        self.facts: dict[str, Any] = {}
        self.prompts = _Prompts()
        self.background: set[str | None] = set()
        """The calls that were launched in the background."""
        self.running: dict[str, str | None] = {}
        """Those that have not ended, by their task's id."""
        self.started: dict[str | None, tuple[str | None, _Line]] = {}
        """Calls that the harness noted as it started them, which it may do before it writes the reply."""
        self.typed: _Line | None = None

    def take(self, log: Log) -> None:
        file_agent = claude_agent(log.source)
        for record in log.records:
            try:
                self._take(as_line(record.value), file_agent, record.origin)
            except MISSHAPEN as error:
                log.note_broken(record, error)

    def _take(self, entry: dict[str, Any], file_agent: str | None, origin: str) -> None:
        uuid = entry.get("uuid")
        if uuid in self.chain_of:
            return
        chain = self._chain(entry, file_agent)
        if uuid:
            self.chain_of[uuid] = chain
        if entry["type"] == "call-started":
            call = Call(as_text(entry["name"]), entry.get("input"), entry.get("toolUseId"))
            self.started[call.id] = chain, _Line(entry, [call], origin, as_text(time_of(entry)))
            return
        line = _Line(entry, parse_line(entry), origin, "")
        if "data" in entry and (agent := dig(entry, "data", "agentId")):
            self.agent_of_call[entry.get("parentToolUseID")] = agent
            self.delegated.setdefault(entry.get("parentToolUseID"), 0)
        if entry["type"] != "assistant":
            self._note_results(line)
        if chain is None:
            self._note_main_line(line)
        if line.parts or entry["type"] == "user":
            line.time = as_text(time_of(entry)) if "timestamp" in entry else ""
            self.chains.setdefault(chain, []).append(line)

    def _chain(self, entry: dict[str, Any], file_agent: str | None) -> str | None:
        if call := entry.get("parent_tool_use_id"):  # As `--output-format stream-json` writes it.
            return self.agent_of_call.setdefault(call, call)
        if not entry.get("isSidechain", file_agent):
            return None
        inherited = self.chain_of.get(as_text(first(entry, "parentUuid", "logicalParentUuid")))
        return as_text(entry.get("agentId") or file_agent or inherited or entry["uuid"][:8])

    def _note_main_line(self, line: _Line) -> None:
        entry = line.entry
        if "cwd" in entry and "project" not in self.facts:
            self.facts["project"] = entry["cwd"]
        if "model" not in self.facts and entry["type"] == "assistant" and line.parts:
            self.facts["model"] = entry["message"].get("model")
        is_typed = entry["type"] == "user" and bool(line.parts) and isinstance(line.parts[0], Speech)
        line.prompt = self.prompts.place(entry, is_typed and "attachment" not in entry)
        if is_typed:
            self.typed = line
        elif "attachment" in entry and self.typed and (path := attached_path(entry)):
            said: Any = self.typed.parts[0]
            self.typed.parts[0] = structs.replace(said, attached=(*said.attached, path))

    def _note_results(self, line: _Line) -> None:
        """The result of a background call is the report of its end, and not the notice of its launch."""
        details = line.entry.get("toolUseResult") or line.entry.get("tool_use_result")
        details = details if isinstance(details, dict) else {}
        for result in line.parts[:]:
            if type(result) is not ToolResult:
                continue
            if details.get("totalToolUseCount") or details.get("agentId"):
                self.delegated[result.id] = details.get("totalToolUseCount") or 0
            if details.get("agentId"):
                self.agent_of_call.setdefault(result.id, details["agentId"])
            if task := _launched_task(details, result):
                self.running[task] = result.id
                self.background.add(result.id)
                line.parts.remove(result)
        if self.running:
            self._note_end(line, task_report(line.entry))

    def _note_end(self, line: _Line, report: dict[str, str]) -> None:
        if report.get("status") not in (None, "running", "pending") and report["task_id"] in self.running:
            failed = report["status"] != "completed" or report.get("exit_code", "0") != "0"
            line.parts.append(ToolResult(report["text"], self.running.pop(report["task_id"]), error=failed))

    def settle(self) -> None:
        """Applies what only the whole session can tell. A call on a rewound branch did run, so it stays."""
        taken_back = self.prompts.taken_back()
        for lines in self.chains.values():
            for line in lines:
                if line.prompt in taken_back and line.entry["type"] == "user":
                    line.parts = [part for part in line.parts if not isinstance(part, Speech)]
                for part in line.parts if self.started else ():
                    if isinstance(part, Call):
                        self.started.pop(part.id, None)
        for chain, line in self.started.values():
            self.chains.setdefault(chain, []).append(line)
        self.chains = {agent: lines for agent, lines in self.chains.items() if not _is_warm_up(agent, lines)}

    def timeline(self, lines: list[_Line], agent: str | None) -> Timeline:
        timeline = Timeline(agent)
        timeline.cwd = as_text(self.facts.get("project")) or None
        for opening, *rest in _replies(lines):
            if "cwd" in opening.entry:
                timeline.cwd = as_text(opening.entry["cwd"]) or timeline.cwd
            parts = opening.parts + [part for line in rest for part in line.parts] if rest else opening.parts
            events = timeline.add(parts, opening.time or None, opening.origin)
            if opening.entry["type"] != "user":
                self._note_calls(timeline, [opening, *rest], events)
        return timeline

    def _note_calls(self, timeline: Timeline, reply: list[_Line], events: list[Event]) -> None:
        """Each call has the time and origin of its own line."""
        calls = (event for event in events if event.kind == "call")
        for line in reply:
            for part in line.parts:
                if type(part) is Call:
                    event = next(calls)
                    event.time, event.origin = line.time or None, line.origin
                    if part.name in _SPAWNS or part.id in self.agent_of_call:
                        self.spawns.append(_Spawn(event, timeline, part.id, self.agent_of_call.get(part.id)))

    def nest_subagents(self, main: Timeline) -> None:
        for agent, chain in sorted(self.chains.items(), key=lambda chain: chain[1][0].time):
            self._nest(as_text(agent), chain, main)
        for spawn in self.spawns:
            if spawn.link in self.delegated and not spawn.is_filled:
                main.unread = f"its subagent's agent-{spawn.agent or '*'}.jsonl is missing: copy it with the session"

    def _nest(self, agent: str, lines: list[_Line], main: Timeline) -> None:
        spawns = [spawn for spawn in self.spawns if spawn.agent == agent] or self._prompted(lines[0])
        calls = sum(isinstance(part, Call | Gap) for line in lines for part in line.parts)
        # One that nobody called and that does no work is Claude Code's own, such as one that suggests prompts.
        if calls and not spawns:
            earlier = [event for event in main.events if as_text(event.time) <= lines[0].time]
            main.nest(self.timeline(lines, agent), earlier[-1] if earlier else None, _text(lines[0]), background=True)
        if any(calls < self.delegated.get(spawn.link, 0) for spawn in spawns):
            main.unread = f"the log of its subagent {agent} is cut short: it lacks calls that its parent counts"
        self._fill(spawns, agent, lines)

    def _fill(self, spawns: list[_Spawn], agent: str, lines: list[_Line]) -> None:
        """A subagent that was resumed has several calls, and each gets the lines that follow it."""
        for place, spawn in reversed(list(enumerate(spawns))):
            since = as_text(spawn.call.time) if place else ""
            child = self.timeline([line for line in lines if line.time >= since], agent)
            description = first(spawn.call.metadata, "description", "prompt")
            spawn.timeline.nest(child, spawn.call, description, spawn.link in self.background)
            spawn.is_filled = True
            lines = [line for line in lines if line.time < since]

    def _prompted(self, opening: _Line) -> list[_Spawn]:
        """With no id to go by: the latest call before it whose prompt it opens with."""
        free = [spawn for spawn in self.spawns if spawn.agent is None and not spawn.is_filled]
        same = [spawn for spawn in free if dig(spawn.call.metadata, "prompt") == _text(opening)]
        return [spawn for spawn in same if as_text(spawn.call.time) <= opening.time][-1:] or same[:1]


def _launched_task(details: dict[str, Any], result: ToolResult) -> str | None:
    if details.get("status") == "async_launched" or details.get("backgroundTaskId"):
        return as_text(first(details, "backgroundTaskId", "agentId", "taskId"))
    launch = _LAUNCH.match(result.value) if type(result.value) is str else None
    return launch[1] if launch else None


def _text(line: _Line) -> str:
    return content_text(dig(line.entry, "message", "content"))


def _is_warm_up(agent: str | None, lines: list[_Line]) -> bool:
    return agent is not None and _text(lines[0]) == "Warmup"


def _replies(lines: list[_Line]) -> list[list[_Line]]:
    """One reply is written a block to a line, and results may come between those lines."""
    replies: dict[object, list[_Line]] = {}
    turn = 0
    for place, line in enumerate(lines):
        key: object = place
        if line.entry["type"] != "assistant":
            if any(type(part) is not ToolResult for part in line.parts):
                turn += 1
        elif reply := line.entry["message"].get("id"):
            key = turn, reply, line.entry.get("requestId")
        replies.setdefault(key, []).append(line)
    return list(replies.values())


def _is_complete(timeline: Timeline, still_running: int) -> bool:
    """The user's own commands, such as `!ls` and `/exit`, may follow the agent's last word."""
    for event in reversed(timeline.events):
        if not (event.action.startswith("user_bash") or (event.actor == "user" and event.content.startswith("/"))):
            has_last_word = (event.actor, event.kind) == ("agent", "message")
            return has_last_word and len(list(timeline.unanswered)) <= still_running
    return False


def _earlier_history(log: Log) -> list[Record] | None:
    """The lines before the compaction that a session opens with, if it does. None if they cannot be found."""
    opening: Any = next((record.value for record in log.records if has(record.value, "uuid", "sessionId")), {})
    if opening.get("subtype") != "compact_boundary" and not opening.get("isCompactSummary"):
        return []
    if (file := claude_origin(log.source, opening["uuid"])) is None:
        return None
    origin = load_beside(log, file)
    before = takewhile(lambda record: first(record.value, "uuid") != opening["uuid"], origin.records)
    earlier = _earlier_history(origin)
    return None if earlier is None else [*earlier, *before]


def _load(log: Log, earlier: list[Record]) -> _Session:
    session = _Session()
    session_id = next(filter(None, (first(record.value, "sessionId") for record in log.records)), "")
    log.records[:0] = earlier
    session.take(log)
    for file in claude_subagents(log.source, as_text(session_id)):
        session.take(load_beside(log, file))
    for agent in sorted(set(session.agent_of_call.values()) - session.chains.keys()):
        for file in claude_subagent_elsewhere(log.source, agent):
            session.take(load_beside(log, file))
    session.settle()
    return session


def _read(log: Log) -> Iterator[Trajectory]:
    is_stream = not any(has(record.value, "sessionId") for record in log.records)
    if is_stream and any(cursor.recognises(record.value) for record in log.records):  # It opens as Claude Code's does.
        yield from cursor.read(log)
        return
    earlier = _earlier_history(log)
    session = _load(log, earlier or [])
    own = None if None in session.chains else claude_agent(log.source) or next(iter(session.chains), None)
    lines = session.chains.pop(own, [])
    main = session.timeline(lines, own)
    if earlier is None:
        main.note(Gap("it opens with a compaction: copy the session that it continues beside it", True))
    session.nest_subagents(main)
    last = lines[-1].entry if lines else {}
    name = f"agent-{own}" if own and lines else as_text(first(last, "sessionId", "session_id")) or log.id
    facts = {"agent": "claude-code", **session.facts, **pick(last, "cwd", "gitBranch", "version")}
    lacks_prompt = is_stream and bool(main.events) and main.events[0].actor != "user"
    yield main.trajectory(name, _is_complete(main, len(session.running)), metadata=facts, lacks_prompt=lacks_prompt)


def _recognises(value: Any) -> bool:
    if not has(value, "type"):
        return has(value, "content", "parent_tool_use_id") or (has(value, "subtype", "data") and len(value) == 2)
    if value["type"] in HARMLESS_LINES and first(value, "leafUuid", "messageId", "sessionId") is not None:
        return True
    is_turn = value["type"] in ("user", "assistant") and has(value.get("message"), "content")
    return is_turn or has(value, "uuid", "sessionId") or has(value, "subtype", "session_id")


FORMATS = (Format("claude-code", _recognises, _read, whole_file=True),)

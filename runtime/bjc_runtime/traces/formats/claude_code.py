"""Claude Code sessions and the Claude Agent SDK's messages, with each subagent's events inside the call to it.

Later lines change what earlier ones mean, as a rewind does. So all the lines are first sorted into chains, one for
each agent, and only then does each chain become a timeline.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import Any, cast

from msgspec import Struct

from bjc_runtime.events import Event, Trajectory
from bjc_runtime.traces.formats import cursor
from bjc_runtime.traces.formats.claude_code_lines import HARMLESS_LINES, as_line, attached_path, parse_line, task_report
from bjc_runtime.traces.log import Format, Log, Record
from bjc_runtime.traces.parts import Call, Gap, Part, Speech, ToolResult, content_text
from bjc_runtime.traces.records import load_beside
from bjc_runtime.traces.related import claude_agent, claude_origin, claude_subagent_elsewhere, claude_subagents
from bjc_runtime.traces.timeline import Timeline
from bjc_runtime.traces.values import MISSHAPEN, as_text, dig, first, first_text, has, pick, time_of, valid_time

_SPAWNS = ("Task", "Agent")
_LAUNCH = re.compile(r"Command (?:running in|was manually|did not complete .{0,60}?) ?background.{0,20}?ID: (\w+)")


class _ParsedLine(Struct, gc=False):
    entry: dict[str, Any]
    parts: list[Part]
    origin: str
    time: str
    prompt: str | None = None
    """The id of the user's prompt that it comes under."""


_Chain = list[_ParsedLine]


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
        """Adds a line to the tree, and gives the prompt that it comes under."""
        uuid, parent = entry.get("uuid"), entry.get("parentUuid") or entry.get("logicalParentUuid")
        self._is_tree = self._is_tree or parent in self._above
        # A rewind to before the first prompt leaves the next one with no parent.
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


class _BackgroundTasks:
    """The result of a call in the background is the report of its end, and not the notice of its launch."""

    def __init__(self) -> None:
        self.calls: set[str | None] = set()
        self.running: dict[str, str | None] = {}
        """The id of the call that launched each task that has not ended."""

    def launches(self, result: ToolResult, details: dict[str, Any]) -> bool:
        """Notes the task, if this result is only the notice of one."""
        if details.get("status") == "async_launched" or details.get("backgroundTaskId"):
            task = first_text(details, "backgroundTaskId", "agentId", "taskId")
        else:
            notice = _LAUNCH.match(result.value) if type(result.value) is str else None
            task = notice[1] if notice else None
        if task:
            self.running[task] = result.id
            self.calls.add(result.id)
        return bool(task)

    def results_in(self, entry: dict[str, Any]) -> list[Part]:
        report = task_report(entry)
        if report.get("status") in (None, "running", "pending") or report["task_id"] not in self.running:
            return []
        failed = report["status"] != "completed" or report.get("exit_code", "0") != "0"
        return [ToolResult(report["text"], self.running.pop(report["task_id"]), error=failed)]


class _Chains:
    """Sorts the lines of a session's files by agent."""

    def __init__(self) -> None:
        self.by_agent: dict[str | None, _Chain] = {}
        """The main agent's are under None."""
        self.agent_of_call: dict[str | None, str] = {}
        self.delegated: dict[str | None, int] = {}
        """The calls for which a subagent is known to have worked, each with how many calls it made, or else 0."""
        self.background = _BackgroundTasks()
        self.facts: dict[str, Any] = {}
        self._agent_of_line: dict[str, str | None] = {}
        self._prompts = _Prompts()
        self._typed: _ParsedLine | None = None
        """The user's latest message, which the files attached next belong to."""
        self._started: dict[str | None, tuple[str | None, _ParsedLine]] = {}
        """Calls that the harness noted as it started them, which it may do before it writes the reply."""

    def add_file(self, log: Log) -> None:
        file_agent = claude_agent(log.source)
        for record in log.records:
            try:
                self._add_line(as_line(record.value), file_agent, record.origin)
            except MISSHAPEN as error:
                log.note_broken(record, error)

    def _add_line(self, entry: dict[str, Any], file_agent: str | None, origin: str) -> None:
        uuid = entry.get("uuid")
        if uuid in self._agent_of_line:
            return
        agent, kind = self._agent(entry, file_agent), entry["type"]
        if uuid:
            self._agent_of_line[uuid] = agent
        if kind == "call-started":
            call = Call(as_text(entry["name"]), entry.get("input"), entry.get("toolUseId"))
            self._started[call.id] = agent, _ParsedLine(entry, [call], origin, as_text(time_of(entry)))
            return
        line = _ParsedLine(entry, parse_line(entry), origin, "")
        if "data" in entry and (subagent := dig(entry, "data", "agentId")):  # A report of its progress.
            self.agent_of_call[entry.get("parentToolUseID")] = subagent
            self.delegated.setdefault(entry.get("parentToolUseID"), 0)
        if kind == "user":
            self._note_results(line)
        if self.background.running and kind != "assistant":
            line.parts += self.background.results_in(entry)
        if agent is None:
            self._note_main_line(line)
        if line.parts or kind == "user":
            line.time = as_text(valid_time(entry.get("timestamp")))
            self.by_agent.setdefault(agent, []).append(line)

    def _agent(self, entry: dict[str, Any], file_agent: str | None) -> str | None:
        if call := entry.get("parent_tool_use_id"):  # As `--output-format stream-json` writes it.
            return self.agent_of_call.setdefault(call, call)
        if not entry.get("isSidechain", file_agent):
            return None
        inherited = self._agent_of_line.get(as_text(first(entry, "parentUuid", "logicalParentUuid")))
        return as_text(entry.get("agentId") or file_agent or inherited or entry["uuid"][:8])

    def _note_main_line(self, line: _ParsedLine) -> None:
        entry = line.entry
        if "project" not in self.facts and "cwd" in entry:
            self.facts["project"] = entry["cwd"]
        if "model" not in self.facts and entry["type"] == "assistant" and line.parts:
            self.facts["model"] = entry["message"].get("model")
        is_typed = entry["type"] == "user" and bool(line.parts) and type(line.parts[0]) is Speech
        line.prompt = self._prompts.place(entry, is_typed and "attachment" not in entry)
        if is_typed:
            self._typed = line
        elif "attachment" in entry and self._typed and (path := attached_path(entry)):
            cast(Speech, self._typed.parts[0]).attached += (path,)

    def _note_results(self, line: _ParsedLine) -> None:
        details = line.entry.get("toolUseResult") or line.entry.get("tool_use_result")
        details = details if isinstance(details, dict) else {}
        for result in line.parts[:]:
            if type(result) is not ToolResult:
                continue
            if details.get("totalToolUseCount") or details.get("agentId"):
                self.delegated[result.id] = details.get("totalToolUseCount") or 0
            if details.get("agentId"):
                self.agent_of_call.setdefault(result.id, details["agentId"])
            if self.background.launches(result, details):
                line.parts.remove(result)

    def finish(self) -> None:
        """Applies what only the whole session can tell. A call on a rewound branch did run, so it stays."""
        taken_back = self._prompts.taken_back()
        for chain in self.by_agent.values():
            for line in chain:
                if line.prompt in taken_back and line.entry["type"] == "user":
                    line.parts = [part for part in line.parts if not isinstance(part, Speech)]
                for part in line.parts if self._started else ():
                    if isinstance(part, Call):
                        self._started.pop(part.id, None)
        for agent, line in self._started.values():  # The reply that holds these was never written.
            self.by_agent.setdefault(agent, []).append(line)
        for agent, chain in list(self.by_agent.items()):
            if agent is not None and _text(chain[0]) == "Warmup":  # Claude Code's own, to fill a cache.
                del self.by_agent[agent]


class _Spawn(Struct):
    """A call that may have started a subagent."""

    call: Event
    timeline: Timeline
    link: str | None
    agent: str | None
    is_filled: bool = False


class _Assembly:
    """Makes a timeline of each chain, and puts each subagent's inside the call that started it."""

    def __init__(self, chains: _Chains) -> None:
        self._chains = chains
        self._spawns: list[_Spawn] = []

    def timeline(self, chain: _Chain, agent: str | None) -> Timeline:
        timeline = Timeline(agent)
        timeline.cwd = first_text(self._chains.facts, "project")
        for reply in _replies(chain):
            opening = reply[0]
            timeline.cwd = as_text(opening.entry.get("cwd")) or timeline.cwd
            parts = opening.parts if len(reply) == 1 else [part for line in reply for part in line.parts]
            events = timeline.add(parts, opening.time or None, opening.origin)
            if opening.entry["type"] != "user":
                self._note_calls(timeline, reply, events)
        return timeline

    def _note_calls(self, timeline: Timeline, reply: _Chain, events: list[Event]) -> None:
        """Each call has the time and origin of its own line."""
        made = [(line, part) for line in reply for part in line.parts if type(part) is Call]
        added = [event for event in events if event.kind == "call"]
        for (line, call), event in zip(made, added, strict=False):
            event.time, event.origin = line.time or None, line.origin
            agent = self._chains.agent_of_call.get(call.id)
            if agent or call.name in _SPAWNS:
                self._spawns.append(_Spawn(event, timeline, call.id, agent))

    def nest_subagents(self, main: Timeline) -> None:
        for agent, chain in sorted(self._chains.by_agent.items(), key=lambda pair: pair[1][0].time):
            self._nest(as_text(agent), chain, main)
        for spawn in self._spawns:
            if spawn.link in self._chains.delegated and not spawn.is_filled:
                main.unread = f"its subagent's agent-{spawn.agent or '*'}.jsonl is missing: copy it with the session"

    def _nest(self, agent: str, chain: _Chain, main: Timeline) -> None:
        spawns = [spawn for spawn in self._spawns if spawn.agent == agent] or self._prompted(chain[0])
        calls = sum(isinstance(part, Call | Gap) for line in chain for part in line.parts)
        # One that nobody called and that does no work is Claude Code's own, such as one that suggests prompts.
        if calls and not spawns:
            earlier = [event for event in main.events if as_text(event.time) <= chain[0].time]
            main.nest(self.timeline(chain, agent), earlier[-1] if earlier else None, _text(chain[0]), background=True)
        if any(calls < self._chains.delegated.get(spawn.link, 0) for spawn in spawns):
            main.unread = f"the log of its subagent {agent} is cut short: it lacks calls that its parent counts"
        self._fill(spawns, agent, chain)

    def _fill(self, spawns: list[_Spawn], agent: str, chain: _Chain) -> None:
        """A subagent that was resumed has several calls, and each gets the lines that follow it."""
        for spawn in reversed(spawns):
            since = "" if spawn is spawns[0] else as_text(spawn.call.time)
            child = self.timeline([line for line in chain if line.time >= since], agent)
            description = first(spawn.call.metadata, "description", "prompt")
            spawn.timeline.nest(child, spawn.call, description, spawn.link in self._chains.background.calls)
            spawn.is_filled = True
            chain = [line for line in chain if line.time < since]

    def _prompted(self, opening: _ParsedLine) -> list[_Spawn]:
        """With no id to go by: the latest call before it whose prompt it opens with."""
        free = [spawn for spawn in self._spawns if spawn.agent is None and not spawn.is_filled]
        same = [spawn for spawn in free if dig(spawn.call.metadata, "prompt") == _text(opening)]
        return [spawn for spawn in same if as_text(spawn.call.time) <= opening.time][-1:] or same[:1]


def _text(line: _ParsedLine) -> str:
    return content_text(dig(line.entry, "message", "content"))


def _replies(chain: _Chain) -> Iterable[_Chain]:
    """Gathers the lines of each reply, which is written a block to a line. Every other line stands alone.

    Results may come between a reply's lines: call a, result a, call b (of the same reply) gives [a, b], [result a].
    But a line with more than results starts a new turn, in which a reply's id may be used again.
    """
    replies: dict[object, _Chain] = {}
    turn = 0
    for place, line in enumerate(chain):
        key: object = place
        if line.entry["type"] != "assistant":
            if any(type(part) is not ToolResult for part in line.parts):
                turn += 1
        elif reply := line.entry["message"].get("id"):
            key = turn, reply, line.entry.get("requestId")
        replies.setdefault(key, []).append(line)
    return replies.values()


def _is_complete(timeline: Timeline, still_running: int) -> bool:
    """The user's own commands, such as `!ls` and `/exit`, may follow the agent's last word."""
    for event in reversed(timeline.events):
        is_slash_command = event.actor == "user" and event.content.startswith("/")
        if not (is_slash_command or event.action.startswith("user_bash")):
            has_last_word = (event.actor, event.kind) == ("agent", "message")
            return has_last_word and len(timeline.unanswered.links()) <= still_running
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


def _load(log: Log, earlier: list[Record]) -> _Chains:
    session_id = next(filter(None, (first_text(record.value, "sessionId") for record in log.records)), "")
    log.records[:0] = earlier
    chains = _Chains()
    chains.add_file(log)
    for file in claude_subagents(log.source, session_id):
        chains.add_file(load_beside(log, file))
    for agent in sorted(set(chains.agent_of_call.values()) - chains.by_agent.keys()):
        for file in claude_subagent_elsewhere(log.source, agent):
            chains.add_file(load_beside(log, file))
    chains.finish()
    return chains


def _read(log: Log) -> Iterator[Trajectory]:
    is_stream = not any(has(record.value, "sessionId") for record in log.records)
    if is_stream and any(cursor.recognises(record.value) for record in log.records):  # It opens as Claude Code's does.
        yield from cursor.read(log)
        return
    earlier = _earlier_history(log)
    chains = _load(log, earlier or [])
    subagent = None
    if None not in chains.by_agent:  # A subagent's file, given without its session.
        subagent = claude_agent(log.source) or next(iter(chains.by_agent), None)
    own = chains.by_agent.pop(subagent, [])

    assembly = _Assembly(chains)
    main = assembly.timeline(own, subagent)
    if earlier is None:
        main.note(Gap("it opens with a compaction: copy the session that it continues beside it", may_be_speech=True))
    assembly.nest_subagents(main)

    last = own[-1].entry if own else {}
    name = f"agent-{subagent}" if subagent and own else first_text(last, "sessionId", "session_id")
    facts = {"agent": "claude-code", **chains.facts, **pick(last, "cwd", "gitBranch", "version")}
    complete = _is_complete(main, len(chains.background.running))
    lacks_prompt = is_stream and bool(main.events) and main.events[0].actor != "user"
    yield main.trajectory(name or log.id, complete, metadata=facts, lacks_prompt=lacks_prompt)


def _recognises(value: Any) -> bool:
    if not has(value, "type"):
        return has(value, "content", "parent_tool_use_id") or (has(value, "subtype", "data") and len(value) == 2)
    if value["type"] in HARMLESS_LINES and first(value, "leafUuid", "messageId", "sessionId") is not None:
        return True
    is_turn = value["type"] in ("user", "assistant") and has(value.get("message"), "content")
    return is_turn or has(value, "uuid", "sessionId") or has(value, "subtype", "session_id")


FORMATS = (Format("claude-code", _recognises, _read, whole_file=True),)

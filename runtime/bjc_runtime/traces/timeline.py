"""Turns the parts of messages into events: it mints ids, groups steps, and pairs each result with its call."""

import re
from collections import deque
from collections.abc import Callable, Iterable
from heapq import merge
from itertools import chain, groupby
from typing import TYPE_CHECKING, Any, cast

from msgspec import Struct, convert
from msgspec.json import encode
from msgspec.structs import replace

from bjc_base.errors import BjcError
from bjc_runtime.events import Event, Subagent, Trajectory
from bjc_runtime.traces.dialects import parse_message
from bjc_runtime.traces.parts import GUARD_NOTICE, Call, Gap, Part, Speech, ToolResult, content_text, reports_failure
from bjc_runtime.traces.unanswered import UnansweredCalls
from bjc_runtime.traces.values import MISSHAPEN, Time, as_text, decode, embedded, iso_time, plain, seconds, time_of

if TYPE_CHECKING:
    from bjc_runtime.traces.log import Log

CLOSING_CALLS = ("finish", "submit", "mark_task_complete", "final_answer", "final_result")
"""These end a run, and often have no result."""
_OBSERVATION = re.compile(
    r"\s*(?:Observation:|Call id: |Execution logs:|API output: |EXECUTION RESULT of|<tool_response>|<returncode>)"
)
_CALL_IN_TEXT = re.compile(
    r"<tool_call>\s*[{<\w]|<function=|<invoke name=|\[TOOL_CALLS\]|^Action Input:|"
    r'\A\s*\{\s*"name"\s*:\s*"[^"]+"\s*,\s*"(?:arguments|parameters)"',
    re.MULTILINE,
)
_CODE = re.compile(r"```.*?```|`[^`\n]*`", re.DOTALL)
_WRITTEN_AS_TEXT = "its tool calls are written as text"
_DESCRIPTION_LENGTH = 120


class MessageReader:
    """Reads one conversation as it arrives, in any dialect. It keeps only the calls that await a result."""

    def __init__(self, agent: str | None = None) -> None:
        self.agent = agent
        self.cwd: str | None = None
        """The working folder of the calls and the user's messages that are added next."""
        # These two are as in `Trajectory`.
        self.unread: str | None = None
        self.unread_messages: str | None = None
        self.unanswered = UnansweredCalls()
        self._count = 0
        self._step = 0
        self._last_kind: str | None = None

    def __copy__(self) -> "MessageReader":
        """One that can try a message without changing this one. It is valid until this one reads on."""
        other = MessageReader()
        vars(other).update(vars(self), unanswered=UnansweredCalls(self.unanswered))
        return other

    def state(self) -> list[Any]:
        """What `restore` needs, as data that msgspec can encode."""
        return [self._count, self._step, self._last_kind, self.unread, self.unread_messages, self.unanswered.links()]

    def restore(self, state: list[Any]) -> None:
        self._count, self._step, self._last_kind, self.unread, self.unread_messages, waiting = state
        for link, call in waiting:
            self.unanswered.add(link, convert(call, Event))

    def feed(self, message: Any) -> list[Event]:
        """The events of one message: a dict, or an object from a provider's SDK."""
        import json

        try:
            message = decode(json.dumps(message, default=plain))
            return self.add(parse_message(message), time_of(message))
        except MISSHAPEN as error:
            raise BjcError(f"cannot read this message: {error}") from None

    def add(self, parts: Iterable[Part], time: Time = None, origin: str | None = None) -> list[Event]:
        """Adds what one message holds. Between results, its text comes first and then all its calls at once."""
        events: list[Event] = []
        self._add_to(events, list(parts), time, origin)
        return events

    def _add_to(self, events: list[Event], parts: list[Part], time: Time, origin: str | None) -> None:
        if len(parts) > 1:
            parts = _in_order(parts)
        for part in parts:
            # Results that follow each other share a step, as do the calls of one reply.
            if type(part) is Speech:
                event, shares_step = self._message(part, parts), False
            elif type(part) is Call:
                event, shares_step = self._call(part), part.joins and self._last_kind == "call"
            elif type(part) is ToolResult:
                event, shares_step = self._result(part), self._last_kind == "result"
            else:
                self.note(cast(Gap, part))
                continue
            if event is None:
                continue
            if not shares_step:
                self._step += 1
                self._last_kind = event.kind
            self._count += 1
            event.id, event.step = f"e{self._count}", self._step
            event.time, event.origin, event.agent = time, origin, self.agent
            events.append(event)
            if type(part) is Call:
                self.unanswered.add(part.id, event)

    def note(self, gap: Gap) -> None:
        self.unread = gap.reason
        if gap.may_be_speech:
            self.unread_messages = gap.reason

    def _message(self, said: Speech, beside: list[Part]) -> Event | None:
        text = said.text
        event = Event("", said.actor, "message", text, None, "message")
        if said.actor == "agent":
            may_hold_call = "<" in text or "{" in text or "[" in text or "Input:" in text  # Far quicker than a search.
            if may_hold_call and _writes_calls(text, beside):
                self.unread = _WRITTEN_AS_TEXT
            return event
        if said.actor != "user":  # A user's own reader is not type-checked, and no rule would match this.
            raise ValueError(f"a message's actor is `{said.actor}`, and must be user or agent")
        if self.agent:  # The user of a subagent is its parent.
            return None
        if self._count and _OBSERVATION.match(text):
            self.unread = "its tool results come back as user text"
            return None
        event.cwd = self.cwd
        if said.attached:
            event.metadata = {"attached": list(said.attached)}
        return event

    def _call(self, call: Call) -> Event | None:
        if call.resumes and call.id in self.unanswered:
            return None
        name, arguments = call.name, call.arguments
        if isinstance(arguments, dict):
            event = Event("", call.actor, name, encode(arguments).decode(), arguments, "call")
        elif arguments is None or arguments == "":
            event = Event("", call.actor, name, "{}", {}, "call")
        elif call.free_text:
            event = Event("", call.actor, name, as_text(arguments), {"input": as_text(arguments)}, "call")
        else:
            event = Event("", call.actor, name, as_text(arguments), None, "call", unparsed=True)
        event.cwd = self.cwd
        event.server = name.split("__")[1] if name[:5] == "mcp__" else call.server
        return event

    def _result(self, result: ToolResult) -> Event:
        text = result.value if type(result.value) is str else content_text(result.value)
        value = embedded(text)
        event = Event("", "tool", "", text, value if type(value) is dict else None, "result")
        if result.denied or (value is text and text.startswith(GUARD_NOTICE)):
            event.denied = True
        elif result.error is None or value is not text:  # Plain text does not overrule a flag: it may be a file's.
            event.error = reports_failure(value) or result.error
        else:
            event.error = result.error
        call = self.unanswered.take(result.id, result.name)
        if call is None:
            event.action = f"{result.name or 'unknown'}_result"
            self.unread = "it has a tool result whose call is missing"
        else:
            event.action = f"{call.action}_result"
            event.args, event.server = call.metadata, call.server
            if call.unparsed:
                event.args, event.unparsed = embedded(call.content), True
        return event


def _in_order(parts: list[Part]) -> list[Part]:
    """Between results: all the text as one, and then the calls, each joined to the one before.

    So text 1, call a, text 2, call b, result a, call c becomes text 1 and 2, call a, call b, result a, call c.
    """
    ordered: list[Part] = []
    said: list[Speech] = []
    calls: list[Part] = []
    for part in [*parts, None]:  # The end of the message is like one more result.
        if isinstance(part, Speech):
            said.append(part)
        elif isinstance(part, Call):
            calls.append(replace(part, joins=True) if calls else part)
        elif isinstance(part, Gap):
            ordered.append(part)
        else:
            if said:
                ordered.append(replace(said[0], text="\n".join([each.text for each in said])))
            ordered += calls if part is None else [*calls, part]
            said, calls = [], []
    return ordered


def _writes_calls(text: str, beside: list[Part]) -> bool:
    """Whether a reply's prose holds more calls than were parsed from it. One in a code span is only mentioned."""
    return len(_CALL_IN_TEXT.findall(_CODE.sub("", text))) > sum(isinstance(part, Call) for part in beside)


class _Child(Struct):
    timeline: "Timeline"
    call: Event | None
    description: str | None
    in_background: bool


class Timeline(MessageReader):
    """A whole run, with the runs of its subagents."""

    def __init__(self, agent: str | None = None) -> None:
        super().__init__(agent)
        self.events: list[Event] = []
        self._children: dict[Any, list[_Child]] = {}
        """By the step that they follow."""

    def add(self, parts: Iterable[Part], time: Time = None, origin: str | None = None) -> list[Event]:
        before = len(self.events)
        self._add_to(self.events, list(parts), time, origin)
        return self.events[before:]

    def add_messages(self, messages: Any, path: str, parse: Callable[[Any], list[Part]] = parse_message) -> None:
        """`path` says where the list is in its record, for each event's origin."""
        if not isinstance(messages, list):
            raise TypeError(f"`{path}` is not a list of messages")
        for index, message in enumerate(messages):
            self._add_to(self.events, parse(message), time_of(message), f"{path}[{index}]")

    def add_records(self, log: "Log", parse: Callable[[Any], list[Part]] = parse_message) -> None:
        """Adds a file's records, each a message. One that is misshapen is reported, and the rest are read."""
        for record in log.records:
            try:
                if parts := parse(record.value):
                    self._add_to(self.events, parts, time_of(record.value), record.origin)
            except MISSHAPEN as error:
                log.note_broken(record, error)

    def call_with(self, arguments: Any) -> Event | None:
        """The call whose arguments are this very object. A log may tie a subagent to its call in no other way."""
        return next((event for event in self.events if arguments and event.metadata is arguments), None)

    def nest(self, child: "Timeline", after: Event | None, description: Any = None, background: bool = False) -> None:
        """Places a subagent's events after the step of the call that spawned it, or else at the start.

        In the `background`, they mingle by time with what its parent does next.
        """
        line = " ".join(as_text(description)[: _DESCRIPTION_LENGTH * 2].split())[:_DESCRIPTION_LENGTH]
        self._children.setdefault(after.step if after else 0, []).append(_Child(child, after, line or None, background))

    @property
    def ends_well(self) -> bool:
        """Whether the agent had the last word, or made a closing call."""
        if not self.events:
            return False
        last = self.events[-1]
        if last.kind == "message":
            return last.actor == "agent"
        return last.action.removesuffix("_result") in CLOSING_CALLS and not last.error

    def trajectory(self, name: str, complete: bool, **facts: Any) -> Trajectory:
        """`metadata` loses its empty values, and gains the run's project and start."""
        run = Trajectory(name, complete, self.events, **facts)
        if self._children:
            run.events = []
            for step, together in enumerate(self._steps(), 1):
                for event in together:
                    run.events.append(event)
                    event.id, event.step = f"e{len(run.events)}", step
            self._describe_subagents(run.subagents)
        is_only_talk = all(event.kind == "message" for event in run.events)
        if is_only_talk and any(event.actor == "agent" and _CALL_IN_TEXT.search(event.content) for event in run.events):
            self.unread = _WRITTEN_AS_TEXT  # With no real call anywhere, even one in a code block counts.
        run.unread, run.unread_messages = self.unread, self.unread_messages
        _complete_metadata(run)
        return run

    def _describe_subagents(self, found: dict[str, Subagent]) -> None:
        """Also takes over their gaps."""
        for child in chain.from_iterable(self._children.values()):
            name = child.timeline.agent
            if name and name != self.agent:
                call = child.call.id if child.call and child.call.kind == "call" else None
                found.setdefault(name, Subagent(self.agent, child.description, call))
            child.timeline._describe_subagents(found)
            self.unread = self.unread or child.timeline.unread
            self.unread_messages = self.unread_messages or child.timeline.unread_messages

    def _steps(self) -> list[list[Event]]:
        """Its own steps and those of its subagents, in one order. Each agent's steps keep their order.

        Say it has steps at the times 1 and 5, and the first starts a subagent with steps at 2 and 7. The order is
        1, 2, 7, 5, whatever the clocks say, or 1, 2, 5, 7 if it ran in the background. Subagents that one step starts
        go by time.
        """
        steps: list[list[Event]] = []
        background: deque[list[Event]] = deque()
        own = [(step, list(together)) for step, together in groupby(self.events, lambda event: event.step)]
        for step, together in [(0, []), *own]:
            while background and _moment(background[0]) <= _moment(together):
                steps.append(background.popleft())
            if together:
                steps.append(together)
            if children := self._children.get(step):
                steps += merge(*(each.timeline._steps() for each in children if not each.in_background), key=_moment)
                started = [each.timeline._steps() for each in children if each.in_background]
                background = deque(merge(background, *started, key=_moment))
        return [*steps, *background]


def _moment(step: list[Event]) -> float:
    return seconds(step[0].time) or 0


def _complete_metadata(run: Trajectory) -> None:
    facts = {key: value for key, value in (run.metadata or {}).items() if value is not None and value != ""}
    if run.events and isinstance(facts.get("project"), str):
        run.events[0].cwd = facts["project"]  # Acts take a run's first folder for its project.
    for event in run.events[:10]:
        if event.time is not None and (started := iso_time(event.time)):
            facts.setdefault("started", started)
            break
    run.metadata = facts or None

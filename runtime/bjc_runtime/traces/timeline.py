"""Turns the parts of messages into events: it mints ids, groups steps, and pairs each result with its call."""

import re
from collections.abc import Iterable
from heapq import merge
from itertools import groupby
from typing import Any

from bjc_base.errors import BjcError
from bjc_runtime.events import Event, Trajectory
from bjc_runtime.traces.dialects import Call, Part, Result, Speaker, Speech, Unread, content_text, parse_message
from bjc_runtime.traces.log import MISSHAPEN
from bjc_runtime.traces.sources import plain
from bjc_runtime.traces.values import as_text, decode, embedded, first, seconds

Time = float | str | None
CLOSING_CALLS = ("finish", "submit", "mark_task_complete", "final_answer", "final_result")
"""These end a run, and often have no result."""
_OBSERVATION = re.compile(
    r"\s*(?:Observation:|Call id: |Execution logs:|API output: |EXECUTION RESULT of|<tool_response>|<returncode>)"
)
_CALL_IN_TEXT = re.compile(r"<tool_call>|<function=|<function_calls>|^Action Input:", re.MULTILINE)


class MessageReader:
    """Reads one conversation as it arrives, in any dialect. It keeps only the calls that await a result."""

    def __init__(self, agent: str | None = None) -> None:
        self.agent = agent
        self.unread: str | None = None
        self.unheard: str | None = None
        self._count = 0
        self._step = 0
        self._last_kind: str | None = None
        self._waiting: dict[str | None, list[Event]] = {}

    def __copy__(self) -> "MessageReader":
        """One that can read on without changing this one."""
        other = MessageReader()
        vars(other).update(vars(self), _waiting={key: list(calls) for key, calls in self._waiting.items()})
        return other

    def feed(self, message: Any) -> list[Event]:
        """The events of one message: a dict, or an object from a provider's SDK."""
        try:
            if not isinstance(message, dict):
                message = plain(message)
            return self.add(parse_message(decode(_json(message))), time_of(message))
        except MISSHAPEN as error:
            raise BjcError(f"cannot read this message: {error}") from None

    def add(self, parts: Iterable[Part], time: Time = None, origin: str | None = None) -> list[Event]:
        """Adds what one message holds. Between results, its text comes first and then all its calls at once."""
        events: list[Event] = []
        said: list[Speech] = []
        calls: list[Call] = []
        for part in parts:
            if isinstance(part, Call):
                calls.append(part)
            elif isinstance(part, Result):
                if said or calls:
                    events += self._turn(said, calls)
                    said, calls = [], []
                events.append(self._result(part))
            elif isinstance(part, Unread):
                self.unread = part.reason
                if part.may_be_speech:
                    self.unheard = part.reason
            elif not (self.agent and part.actor == "user"):  # The user of a subagent is its parent.
                said.append(part)
        if said or calls:
            events += self._turn(said, calls)
        for event in events:
            event.time, event.origin = time, origin
        return events

    def _turn(self, said: list[Speech], calls: list[Call]) -> list[Event]:
        events = self._message(said[0].actor, "\n".join([part.text for part in said])) if said else []
        for place, call in enumerate(calls):
            events.append(self._call(call, call.joins or place > 0))
        return events

    def _placed(self, event: Event, joins: bool) -> Event:
        self._count += 1
        self._step += not (joins and self._last_kind == event.kind)
        self._last_kind = event.kind
        event.id, event.step, event.agent = f"e{self._count}", self._step, self.agent
        return event

    def _message(self, actor: Speaker, text: str) -> list[Event]:
        if actor == "user" and self._count and _OBSERVATION.match(text):
            self.unread = "its tool results come back as user text"
            return []
        return [self._placed(Event("", actor, "message", text, kind="message"), False)]

    def _call(self, call: Call, joins: bool) -> Event:
        arguments = {} if call.arguments in (None, "") else call.arguments
        fields = arguments if isinstance(arguments, dict) else None
        event = Event("", call.actor, call.name, as_text(arguments), fields, "call")
        self._waiting.setdefault(call.id, []).append(event)
        return self._placed(event, joins)

    def _result(self, result: Result) -> Event:
        text = content_text(result.value)
        fields = embedded(text)
        event = Event("", "tool", "", text, fields if isinstance(fields, dict) else None, "result", error=result.error)
        if call := self._answer(result):
            event.action = f"{call.action}_result"
            event.args = embedded(call.content) if call.metadata is None else call.metadata
        else:
            event.action = f"{result.name or 'unknown'}_result"
            self.unread = "it has a tool result whose call is missing"
        return self._placed(event, True)

    def _answer(self, result: Result) -> Event | None:
        """Takes the latest unanswered call of the result's id; failing that, goes by name and order."""
        link = result.id
        if link and len(self._waiting.get(link, ())) == 1:
            return self._waiting.pop(link)[0]
        same_id: list[tuple[str | None, Event]] = [(link, call) for call in self._waiting.get(link, ()) if link]
        choices = same_id or [
            (key, call)
            for key, calls in self._waiting.items()
            # Some logs give a call the id of its Responses item, and its result the id of the call.
            if not (key and link) or result.name or key.startswith("fc_")
            for call in calls
        ]
        choices = [choice for choice in choices if result.name in (None, choice[1].action)] or same_id
        if not choices:
            return None
        key, call = max(choices, key=lambda choice: choice[1].step or 0)
        if others := [other for other in self._waiting[key] if other is not call]:
            self._waiting[key] = others
        else:
            del self._waiting[key]
        return call


def _json(message: Any) -> str:
    import json

    return json.dumps(message, default=plain)


def time_of(message: Any) -> Time:
    """ISO 8601 as it is written, or epoch seconds. What is neither is no time."""
    time = first(message, "timestamp", "created_at", "time")
    if time is None:
        return None
    try:
        moment = seconds(time)
    except MISSHAPEN:
        return None
    return time if isinstance(time, str) and not time.isdecimal() else moment


class Timeline(MessageReader):
    """A whole run, with the runs of its subagents."""

    def __init__(self, agent: str | None = None) -> None:
        super().__init__(agent)
        self.events: list[Event] = []
        self._children: dict[Any, list[Timeline]] = {}

    def add(self, parts: Iterable[Part], time: Time = None, origin: str | None = None) -> list[Event]:
        events = super().add(parts, time, origin)
        self.events += events
        return events

    def add_messages(self, messages: Any, path: str) -> None:
        if not isinstance(messages, list):
            raise TypeError(f"`{path}` is not a list of messages")
        for index, message in enumerate(messages):
            self.add(parse_message(message), time_of(message), f"{path}[{index}]")

    def nest(self, child: "Timeline", after: Event | None) -> None:
        """Places a subagent's events after the step of the call that spawned it, or else at the start."""
        self._children.setdefault(after.step if after else 0, []).append(child)

    @property
    def awaits_results(self) -> bool:
        return any(call.action not in CLOSING_CALLS for calls in self._waiting.values() for call in calls)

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
        events = self.events
        if self._children:
            events = []
            for step, together in enumerate(self._steps(), 1):
                for event in together:
                    events.append(event)
                    event.id, event.step = f"e{len(events)}", step
        if all(event.kind == "message" for event in events) and any(
            event.actor == "agent" and _CALL_IN_TEXT.search(event.content) for event in events
        ):
            self.unread = "its tool calls are written as text"
        return Trajectory(name, complete, events, unread=self.unread, unheard=self.unheard, **facts)

    def _steps(self) -> list[list[Event]]:
        steps = self._nested_steps(0)
        for step, together in groupby(self.events, lambda event: event.step):
            steps += [list(together), *self._nested_steps(step)]
        return steps

    def _nested_steps(self, step: Any) -> list[list[Event]]:
        """Subagents that ran side by side are interleaved by time."""
        children = self._children.get(step, [])
        runs = [child._steps() for child in children]
        for child in children:
            self.unread, self.unheard = self.unread or child.unread, self.unheard or child.unheard
        return list(merge(*runs, key=lambda together: seconds(together[0].time) or 0)) if runs else []

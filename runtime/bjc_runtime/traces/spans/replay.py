"""Replays one agent's spans in time order, so that what several spans repeat becomes one event."""

import re
from collections import Counter
from heapq import heappop, heappush
from itertools import chain, count
from math import inf
from typing import Any

from msgspec import structs

from bjc_runtime.events import Event
from bjc_runtime.traces.dialects import REDACTED, is_message, parse_message
from bjc_runtime.traces.exchanges import request_messages, response_messages
from bjc_runtime.traces.parts import Call, Gap, Part, Speech, ToolResult, is_text, looks_like_call
from bjc_runtime.traces.spans.open_calls import OpenCall, OpenCalls
from bjc_runtime.traces.spans.tree import AgentSpans, Span
from bjc_runtime.traces.timeline import Timeline
from bjc_runtime.traces.values import as_text, embedded, first, has, unquoted

_CODE_ACTION = re.compile(r"^<code>|<end_code>|^Code:\s*```", re.MULTILINE)
_PAUSE = re.compile(r"\b(?:GraphInterrupt|NodeInterrupt|ApprovalRequired|CallDeferred)\b|^\(?Interrupt\(")
"""What a framework raises to stop a tool until a person answers. Its span ends in an error, and yet nothing failed."""
_NOT_RECORDED = "one of its model calls was not recorded whole, or is in no known dialect"


def _likeness(part: Speech | Call) -> tuple[str, str]:
    return (part.actor, part.text.strip()) if isinstance(part, Speech) else (part.name, as_text(part.arguments or {}))


class Replay:
    def __init__(self, scope: AgentSpans, agent: str | None = None) -> None:
        self.timeline = Timeline(agent)
        self._has_tool_spans = any(span.kind == "tool" for span in scope.spans)
        self._open = OpenCalls()
        self._endings: list[tuple[float, int, OpenCall, Span]] = []
        """A heap of the tools that have started, by when each one's result is due."""
        self._starts = count()
        self._links = 0
        self._seen: Counter[tuple[str, str]] = Counter()
        self._matched: Counter[tuple[str, str]] = Counter()
        """What the previous request held. The next one, which mostly starts with all of it, counts on from there."""
        self._call_ids: dict[str | None, int] = {}
        """Each id, with how many calls there were once it had been seen."""
        self._answered_early: set[str | None] = set()
        """Calls whose result a request showed before their own span began, as when clocks differ."""
        self._call_names: set[str] = set()
        self._previous: Span | None = None
        self._previous_request: list[list[Part]] = []
        self._previous_reply: list[list[Part]] = []
        self._replied_ids: set[str | None] = set()
        self._last_parsed: tuple[list[Any], list[list[Part]]] = [], []
        self._ran: dict[str, Span] = {}
        """The latest span of each call that has an id."""
        self._is_mid_turn = False
        """Whether the conversation's latest reply made calls, so that the agent still has the floor."""
        for span in scope.spans:
            self._finish_tools(span.start)
            spawner = self.timeline.events[-1] if self.timeline.events else None
            if span.kind == "tool":
                spawner = self._start_tool(span)
            elif span.kind == "agent":
                spawner = self._start_agent(span) or spawner
            else:
                self._exchange(span)
            if span.kind in ("tool", "agent") and span.id in scope.inner:
                self.timeline.nest(Replay(scope.inner[span.id], span.name).timeline, spawner, span.name)
        self._finish_tools(inf)
        if agent is None and self._previous is None:
            self.timeline.unread_messages = "its spans hold none of its messages"

    def _add(self, parts: list[Part], span: Span, time: float | None) -> list[OpenCall]:
        """Gives each call a link of its own, and notes what has now been seen."""
        if not parts:
            return []
        opened: list[OpenCall] = []
        linked: list[Part] = []
        for part in parts:
            if isinstance(part, Speech):
                self._seen[_likeness(part)] += 1
            elif isinstance(part, ToolResult):
                part = self._close(part)
            elif isinstance(part, Call):
                if part.resumes and self._open.latest(("id", part.id)):
                    continue
                opened.append(self._open_call(part))
                part = structs.replace(part, id=opened[-1].link)
            linked.append(part)
        events = self.timeline.add(linked, time if time and time < inf else None, f"span {span.id}")
        for entry, event in zip(opened, [event for event in events if event.kind == "call"], strict=True):
            entry.event = event
        return opened

    def _open_call(self, call: Call) -> OpenCall:
        self._links += 1
        self._open.add(entry := OpenCall(call, f"link {self._links}"))
        self._seen[_likeness(call)] += 1
        self._call_ids.setdefault(call.id, self._links)
        self._call_names.add(call.name)
        return entry

    def _close(self, result: ToolResult) -> ToolResult:
        if (answered := self._awaiting(result)) is None:
            return result
        answered.keys = []
        if answered.call.id and not answered.execution:
            self._answered_early.add(answered.call.id)
        return structs.replace(result, id=answered.link, name=None)

    def _awaiting(self, result: ToolResult, by_order: bool = True) -> OpenCall | None:
        if result.id and ((entry := self._open.latest(("id", result.id))) or result.id in self._call_ids):
            return entry
        return self._open.oldest(("name", result.name)) if by_order else None

    def _parse(self, message: Any) -> list[Part] | None:
        """None if it is no message. Langfuse writes a tool's name as the role of its result."""
        if isinstance(message, str):
            message = ["user", message]
        elif (role := as_text(first(message, "role"))) in self._call_names:
            message = {**message, "role": "tool", "name": role}
        return parse_message(message) if is_message(message) or isinstance(message, list) or _is_item(message) else None

    def _parse_all(self, messages: list[Any]) -> list[list[Part]]:
        return [parts for parts in map(self._parse, messages) if parts is not None]

    def _parse_request(self, messages: list[Any]) -> list[list[Part]]:
        """It mostly starts with all of the one before, which is then not parsed again."""
        before, parsed = self._last_parsed
        if messages[: len(before)] != before:
            before, parsed = [], []
        self._last_parsed = messages, parsed + self._parse_all(messages[len(before) :])
        return self._last_parsed[1]

    def _exchange(self, span: Span) -> None:
        reply = self._parse_all(response_messages(span.output))
        for call in _calls(reply[:1]):
            call.joins = True  # No result has been seen since any call just before it.
        previous = self._previous
        overlaps = previous is not None and span.start < (previous.end or 0)
        if overlaps and reply and reply == self._previous_reply:
            return  # A second instrumentation's record of the same call.
        request = self._parse_request(request_messages(span.input))
        call_ids = {call.id for call in _calls(reply)}
        opens_turn = previous is None or previous.trace != span.trace
        if opens_turn or not self._is_aside(request):
            self._history(request, span)
            self._previous_request = request
            self._is_mid_turn = bool(call_ids)
        for parts in reply:
            self._add(parts, span, span.end or span.start)
        if span.kind == "model":
            self._note_gaps(span, bool(request), bool(reply), opens_turn)
        self._previous, self._previous_reply, self._replied_ids = span, reply, call_ids

    def _note_gaps(self, span: Span, has_request: bool, has_reply: bool, opens_turn: bool) -> None:
        is_cut = isinstance(span.input, str) and bool(span.input)
        if not has_request and (is_cut or (opens_turn and self.timeline.agent is None)):
            self._lacks(f"the request of {_NOT_RECORDED}")
        if not has_reply and span.end and span.error is None:
            self._lacks(f"the reply to {_NOT_RECORDED}")

    def _is_aside(self, request: list[list[Part]]) -> bool:
        """Whether it is a prompt that the program made up in the middle of a turn, such as to grade a result."""
        if not (self._is_mid_turn and any(request)):
            return False
        parts = chain.from_iterable(request)
        return all(isinstance(part, Speech) and not self._seen[_likeness(part)] for part in parts)

    def _lacks(self, reason: str, may_be_speech: bool = True) -> None:
        """A gap in the messages hides tool activity unless the tools have spans of their own."""
        if may_be_speech:
            self.timeline.unread_messages = reason
        if not self._has_tool_spans:
            self.timeline.unread = reason

    def _history(self, messages: list[list[Part]], span: Span) -> None:
        """Adds what is new in a request. It may hold the whole history, the latest part of it, or a rewording.

        Speech and calls are matched by likeness, each against one that was seen before. So with "yes" seen once, a
        request that has "yes", "Sure?", "yes" adds the second "yes" alone.
        """
        replied = _last_reply(messages)
        # Replies are taken from the history only where no span recorded them.
        takes_replies = span.kind == "other" or (not self._previous_reply and self.timeline.agent is None)
        before = self._previous_request
        repeated = len(before) if len(messages) > len(before) and messages[: len(before)] == before else 0
        matched = self._matched if repeated else Counter()
        calls_before = self._links

        def is_new(part: Speech | Call, is_last: bool) -> bool:
            matched[likeness := _likeness(part)] += 1
            is_unseen = matched[likeness] > self._seen[likeness]
            if isinstance(part, Call):
                has_new_id = self._call_ids.get(part.id, inf) > calls_before
                return is_unseen and (has_new_id if part.id else takes_replies)
            return self._is_new_speech(part, span, is_unseen, takes_replies, is_last)

        for place in range(repeated, len(messages)):
            new: list[Part] = []
            for part in messages[place]:
                if isinstance(part, Gap):
                    self.timeline.note(part)
                elif isinstance(part, ToolResult):
                    if self._is_new_result(part, new, place > replied or takes_replies):
                        new.append(part)
                elif is_new(part, place == len(messages) - 1):
                    new.append(part)
            self._add(new, span, span.start)
        self._matched = matched

    def _is_new_speech(self, said: Speech, span: Span, is_unseen: bool, takes_replies: bool, is_last: bool) -> bool:
        if said.actor == "agent":
            return is_unseen and takes_replies
        opens_turn = self._previous is not None and self._previous.trace != span.trace
        return (is_unseen or is_last) if opens_turn else (is_unseen and self._is_from_a_person())

    def _is_from_a_person(self) -> bool:
        """A code agent replies with code to be run, and what follows as user text is that code's output."""
        if any(isinstance(part, Speech) and _CODE_ACTION.search(part.text) for part in chain(*self._previous_reply)):
            self._lacks("its actions are code in its replies, and their results come back as user text", False)
            return False
        return True

    def _is_new_result(self, result: ToolResult, new: list[Part], is_recent: bool) -> bool:
        if any(isinstance(part, Call) and part.id == result.id for part in new):
            return True
        if not self._call_names and not self._has_tool_spans:
            self._lacks("it has tool results, and no record of their calls", False)
        if not is_recent and result.id in self._replied_ids:
            return False  # An older result does not answer a newer call that reuses its id.
        return self._awaiting(result, is_recent) is not None

    def _start_tool(self, span: Span) -> Event | None:
        arguments = _ran_with(span)
        if span.error is not None and _PAUSE.search(span.error + " " + span.exception):
            span.error = span.end = span.output = None
        has_reply = bool(self._previous_reply)
        entry = self._open.asked_for(span, arguments) or self._open.recorded_before(span, arguments, has_reply)
        if entry is None:
            if self._has_its_events(span):
                return self.timeline.events[-1]
            overlaps = self._open.oldest("running") is not None
            (entry,) = self._add([Call(span.name, arguments, span.call_id, joins=overlaps)], span, span.start)
        if entry.call.arguments == REDACTED or (entry.call.arguments is None and span.output is None):
            self.timeline.unread = "the arguments and results of its tool calls were not recorded"
        if entry.event:
            _note_what_ran(entry.event, arguments, span)
        if entry.execution is None or entry.execution.output is None:
            self._run(entry, span, arguments)
        if span.call_id:
            self._call_ids.setdefault(span.call_id, self._links)
            self._ran[span.call_id] = span
        return entry.event

    def _run(self, entry: OpenCall, span: Span, arguments: Any) -> None:
        self._open.start(entry, span, arguments)
        if span.end is not None:
            # With no output of its own, a later request may yet show the result.
            is_known = span.output is not None or span.error is not None or not self._previous
            heappush(self._endings, (span.end if is_known else inf, next(self._starts), entry, span))

    def _has_its_events(self, span: Span) -> bool:
        """Whether its call was added in another way, or has even been answered."""
        # The Agents SDK names a handoff's span for the agent, and not for the call that the model made.
        is_handoff = span.name.startswith(("handoff to ", "transfer_to_"))
        if is_handoff and self._open.oldest("waiting"):
            return True
        earlier = self._ran.get(span.call_id or "")
        is_same_run = earlier is not None and earlier.name == span.name and span.start < (earlier.end or 0)
        return is_same_run or span.call_id in self._answered_early

    def _start_agent(self, span: Span) -> Event | None:
        """A subagent that was called by its name has no tool span, and its answer is the call's result."""
        if entry := self._open.oldest(("waiting", span.name)):
            self._run(entry, span, None)
        return entry.event if entry else None

    def _finish_tools(self, now: float) -> None:
        while self._endings and self._endings[0][0] <= now:
            *_, entry, span = heappop(self._endings)
            if entry.keys and entry.execution is span:
                self._add([_outcome(span, entry.link)], span, span.end)


def _calls(messages: list[list[Part]]) -> list[Call]:
    return [part for part in chain(*messages) if isinstance(part, Call)]


def _is_item(value: Any) -> bool:
    """A Responses item of any type. One that is not known must not be passed over."""
    if looks_like_call(value):
        return True
    return has(value, "type") and "role" not in value and not has(value, "function") and not is_text(value)


def _last_reply(messages: list[list[Part]]) -> int:
    for place in reversed(range(len(messages))):
        for part in messages[place]:
            if isinstance(part, Speech | Call) and part.actor == "agent":
                return place
    return -1


def _ran_with(span: Span) -> Any:
    """A tool's arguments. LangChain may record the whole call in their place."""
    given = embedded(span.input)
    return given["args"] if has(given, "name", "args", "id") else given


def _note_what_ran(call: Event, ran: Any, span: Span) -> None:
    """A person or a middleware may have changed the arguments that the model asked for. Those that ran count."""
    call.server = call.server or span.server
    asked = call.metadata or {}
    if has(ran, "input") and len(ran) == 1 and "input" not in asked:
        ran = embedded(ran["input"])
    if not isinstance(ran, dict) or not ran or ran == asked:
        return
    # With no key in common, the span has wrapped them in something, so both are kept.
    call.metadata = ran if asked.keys() & ran.keys() else asked | ran
    call.content, call.unparsed = as_text(call.metadata), None


def _outcome(span: Span, link: str) -> ToolResult:
    output = embedded(span.output)
    result = ToolResult(unquoted(span.output), link)
    if is_message(output):
        result = next((part for part in parse_message(output) if isinstance(part, ToolResult)), result)
    value = span.error if result.value is None else result.value
    return ToolResult(value, link, None, True if span.error is not None else result.error, result.denied)

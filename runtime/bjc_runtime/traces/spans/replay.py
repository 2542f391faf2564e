"""Replays one agent's spans in time order, so that what several spans repeat becomes one event."""

import re
from heapq import heappop, heappush
from itertools import count
from math import inf
from typing import Any

from bjc_runtime.events import Event
from bjc_runtime.traces.dialects import REDACTED, is_message, parse_message
from bjc_runtime.traces.parts import Call, ToolResult
from bjc_runtime.traces.spans.conversation import Conversation
from bjc_runtime.traces.spans.open_calls import OpenCall
from bjc_runtime.traces.spans.tree import AgentSpans, Span
from bjc_runtime.traces.values import as_text, embedded, has, unquoted

_PAUSE = re.compile(r"\b(?:GraphInterrupt|NodeInterrupt|ApprovalRequired|CallDeferred)\b|^\(?Interrupt\(")
"""What a framework raises to stop a tool until a person answers. Its span ends in an error, and yet nothing failed."""


class Replay:
    """One call may show three times: in a model's reply, as a tool's span, and in the next request with its result.

    The first of them adds the call. The span corrects its arguments, and the result is added when the span ends.
    """

    def __init__(self, scope: AgentSpans, agent: str | None = None) -> None:
        self._conversation = Conversation(agent, any(span.kind == "tool" for span in scope.spans))
        self.timeline, self._calls = self._conversation.timeline, self._conversation.calls
        self._endings: list[tuple[float, int, OpenCall, Span]] = []
        """A heap of the tools that have started, by when each one's result is due."""
        self._starts = count()
        self._ran: dict[str, Span] = {}
        """The latest span of each call that has an id."""
        for span in scope.spans:
            self._finish_tools(span.start)
            spawner = self.timeline.events[-1] if self.timeline.events else None
            if span.kind == "tool":
                spawner = self._start_tool(span)
            elif span.kind == "agent":
                spawner = self._start_agent(span) or spawner
            else:
                self._conversation.add_model_call(span)
            if span.kind in ("tool", "agent") and span.id in scope.inner:
                self.timeline.nest(Replay(scope.inner[span.id], span.name).timeline, spawner, span.name)
        self._finish_tools(inf)
        if agent is None and self._conversation.last_span is None:
            self.timeline.unread_messages = "its spans hold none of its messages"

    def _start_tool(self, span: Span) -> Event | None:
        arguments = _ran_with(span)
        if span.error is not None and _PAUSE.search(span.error + " " + span.exception):
            span.error = span.end = span.output = None
        has_reply = bool(self._conversation.last_reply)
        entry = self._calls.asked_for(span, arguments) or self._calls.recorded_before(span, arguments, has_reply)
        if entry is None:
            if self._has_its_events(span):
                return self.timeline.events[-1]
            call = Call(span.name, arguments, span.call_id, joins=self._calls.has_running())
            (entry,) = self._conversation.add([call], span, span.start)
        if entry.call.arguments == REDACTED or (entry.call.arguments is None and span.output is None):
            self.timeline.unread = "the arguments and results of its tool calls were not recorded"
        if entry.event:
            _note_what_ran(entry.event, arguments, span)
        if entry.execution is None or entry.execution.output is None:
            self._run(entry, span, arguments)
        if span.call_id:
            self._calls.ids.setdefault(span.call_id, self._calls.count)
            self._ran[span.call_id] = span
        return entry.event

    def _run(self, entry: OpenCall, span: Span, arguments: Any) -> None:
        self._calls.start(entry, span, arguments)
        if span.end is not None:
            # With no output of its own, a later request may yet show the result.
            is_known = span.output is not None or span.error is not None or not self._conversation.last_span
            heappush(self._endings, (span.end if is_known else inf, next(self._starts), entry, span))

    def _has_its_events(self, span: Span) -> bool:
        """Whether its call was added in another way, or has even been answered."""
        # The Agents SDK names a handoff's span for the agent, and not for the call that the model made.
        is_handoff = span.name.startswith(("handoff to ", "transfer_to_"))
        if is_handoff and self._calls.waiting():
            return True
        earlier = self._ran.get(span.call_id or "")
        is_same_run = earlier is not None and earlier.name == span.name and span.start < (earlier.end or 0)
        return is_same_run or span.call_id in self._calls.answered_early

    def _start_agent(self, span: Span) -> Event | None:
        """A subagent that was called by its name has no tool span, and its answer is the call's result."""
        if entry := self._calls.waiting(span.name):
            self._run(entry, span, None)
        return entry.event if entry else None

    def _finish_tools(self, now: float) -> None:
        while self._endings and self._endings[0][0] <= now:
            *_, entry, span = heappop(self._endings)
            if entry.keys and entry.execution is span:
                self._conversation.add([_outcome(span, entry.link)], span, span.end)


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

"""Rebuilds one conversation from model calls, each of which repeats some of the history in its request."""

import re
from collections import Counter
from itertools import chain
from math import inf
from typing import Any

from msgspec.structs import replace

from bjc_runtime.traces.dialects import is_message, parse_message
from bjc_runtime.traces.exchanges import request_messages, response_messages
from bjc_runtime.traces.parts import Call, Part, Speech, ToolResult, is_text, looks_like_call
from bjc_runtime.traces.spans.open_calls import OpenCall, OpenCalls
from bjc_runtime.traces.spans.tree import Span
from bjc_runtime.traces.timeline import Timeline
from bjc_runtime.traces.values import as_text, first, has

_CODE_ACTION = re.compile(r"^<code>|<end_code>|^Code:\s*```", re.MULTILINE)
_NOT_RECORDED = "one of its model calls was not recorded whole, or is in no known dialect"

_Messages = list[list[Part]]


class Conversation:
    """A request may hold the whole history, the latest part of it, or a rewording. Only what is new in it is added.

    Speech and calls are matched by likeness, each against one that was seen before. So with "yes" seen once, a request
    that has "yes", "Sure?", "yes" adds the second "yes" alone.
    """

    def __init__(self, agent: str | None, has_tool_spans: bool) -> None:
        self.timeline = Timeline(agent)
        self.calls = OpenCalls()
        self.last_span: Span | None = None
        self.last_reply: _Messages = []
        self._last_request: _Messages = []
        self._last_call_ids: set[str | None] = set()
        self._last_parsed: tuple[list[Any], _Messages] = [], []
        self._has_tool_spans = has_tool_spans
        self._seen: Counter[tuple[str, str]] = Counter()
        """How often each likeness is in the timeline."""
        self._matched: Counter[tuple[str, str]] = Counter()
        """How often it was in the last request. The next, which mostly starts with all of that, counts on from here."""
        self._is_mid_turn = False
        """Whether the latest reply made calls, so that the agent still has the floor."""

    def add(self, parts: list[Part], span: Span, time: float | None) -> list[OpenCall]:
        """Gives each call a link of its own, and notes what has now been seen."""
        opened: list[OpenCall] = []
        linked: list[Part] = []
        for part in parts:
            if isinstance(part, Speech):
                self._seen[_likeness(part)] += 1
            elif isinstance(part, ToolResult):
                part = self.calls.close(part)
            elif isinstance(part, Call):
                if part.resumes and self.calls.with_id(part.id):
                    continue
                self._seen[_likeness(part)] += 1
                opened.append(self.calls.add(part))
                part = replace(part, id=opened[-1].link)
            linked.append(part)
        events = self.timeline.add(linked, time if time and time < inf else None, f"span {span.id}")
        for entry, event in zip(opened, [event for event in events if event.kind == "call"], strict=True):
            entry.event = event
        return opened

    def add_model_call(self, span: Span) -> None:
        reply = self._parse(response_messages(span.output))
        for call in _calls(reply[:1]):
            call.joins = True  # No result has been seen since any call just before it.
        last = self.last_span
        overlaps = last is not None and span.start < (last.end or 0)
        if overlaps and reply and reply == self.last_reply:
            return  # A second instrumentation's record of the same call.
        request = self._parse_request(request_messages(span.input))
        call_ids = {call.id for call in _calls(reply)}
        opens_turn = last is None or last.trace != span.trace
        if opens_turn or not self._is_aside(request):
            self._add_history(request, span)
            self._last_request = request
            self._is_mid_turn = bool(call_ids)
        for parts in reply:
            self.add(parts, span, span.end or span.start)
        if span.kind == "model":
            self._note_gaps(span, bool(request), bool(reply), opens_turn)
        self.last_span, self.last_reply, self._last_call_ids = span, reply, call_ids

    def _parse(self, messages: list[Any]) -> _Messages:
        parsed = []
        for message in messages:
            if isinstance(message, str):
                message = ["user", message]
            elif (role := as_text(first(message, "role"))) in self.calls.names:  # Langfuse's role for a tool's result.
                message = {**message, "role": "tool", "name": role}
            if is_message(message) or isinstance(message, list) or _is_item(message):
                parsed.append(parse_message(message))
        return parsed

    def _parse_request(self, messages: list[Any]) -> _Messages:
        """It mostly starts with all of the one before, which is then not parsed again."""
        before, parsed = self._last_parsed
        if messages[: len(before)] != before:
            before, parsed = [], []
        self._last_parsed = messages, parsed + self._parse(messages[len(before) :])
        return self._last_parsed[1]

    def _note_gaps(self, span: Span, has_request: bool, has_reply: bool, opens_turn: bool) -> None:
        is_cut = isinstance(span.input, str) and bool(span.input)
        holds_the_users_words = opens_turn and self.timeline.agent is None
        if not has_request and (is_cut or holds_the_users_words):
            self._lacks(f"the request of {_NOT_RECORDED}")
        if not has_reply and span.end and span.error is None:
            self._lacks(f"the reply to {_NOT_RECORDED}")

    def _is_aside(self, request: _Messages) -> bool:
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

    def _add_history(self, request: _Messages, span: Span) -> None:
        before = self._last_request
        repeated = len(before) if len(request) > len(before) and request[: len(before)] == before else 0
        if not repeated:
            self._matched = Counter()
        # Replies are taken from the history only where no span recorded them.
        takes_replies = span.kind == "other" or (not self.last_reply and self.timeline.agent is None)
        replied, calls_before = _last_reply_in(request), self.calls.count
        for place in range(repeated, len(request)):
            new: list[Part] = []
            for part in request[place]:
                if isinstance(part, Speech):
                    is_new = self._is_new_speech(part, span, takes_replies, is_last=place == len(request) - 1)
                elif isinstance(part, Call):
                    is_new = self._is_new_call(part, takes_replies, calls_before)
                elif isinstance(part, ToolResult):
                    is_new = self._is_new_result(part, new, is_recent=place > replied or takes_replies)
                else:
                    self.timeline.note(part)
                    continue
                if is_new:
                    new.append(part)
            if new:
                self.add(new, span, span.start)

    def _match(self, part: Speech | Call) -> bool:
        """Counts it as part of the request. Gives whether the timeline has one like it left to match it with."""
        likeness = _likeness(part)
        self._matched[likeness] += 1
        return self._matched[likeness] <= self._seen[likeness]

    def _is_new_speech(self, said: Speech, span: Span, takes_replies: bool, is_last: bool) -> bool:
        is_unseen = not self._match(said)
        if said.actor == "agent":
            return is_unseen and takes_replies
        if self.last_span is not None and self.last_span.trace != span.trace:
            return is_unseen or is_last  # A new turn has a new prompt, even if the user says the same again.
        return is_unseen and self._is_from_a_person()

    def _is_new_call(self, call: Call, takes_replies: bool, calls_before: int) -> bool:
        if self._match(call):
            return False
        return self.calls.ids.get(call.id, inf) > calls_before if call.id else takes_replies

    def _is_from_a_person(self) -> bool:
        """A code agent replies with code to be run, and what follows as user text is that code's output."""
        if any(isinstance(part, Speech) and _CODE_ACTION.search(part.text) for part in chain(*self.last_reply)):
            self._lacks(
                "its actions are code in its replies, and their results come back as user text", may_be_speech=False
            )
            return False
        return True

    def _is_new_result(self, result: ToolResult, new: list[Part], is_recent: bool) -> bool:
        if any(isinstance(part, Call) and part.id == result.id for part in new):
            return True
        if not self.calls.names and not self._has_tool_spans:
            self._lacks("it has tool results, and no record of their calls", may_be_speech=False)
        if not is_recent and result.id in self._last_call_ids:
            return False  # An older result does not answer a newer call that reuses its id.
        return self.calls.answered_by(result, is_recent) is not None


def _likeness(part: Speech | Call) -> tuple[str, str]:
    return (part.actor, part.text.strip()) if isinstance(part, Speech) else (part.name, as_text(part.arguments or {}))


def _calls(messages: _Messages) -> list[Call]:
    return [part for part in chain(*messages) if isinstance(part, Call)]


def _is_item(value: Any) -> bool:
    """A Responses item of any type. One that is not known must not be passed over."""
    if looks_like_call(value):
        return True
    return has(value, "type") and "role" not in value and not has(value, "function") and not is_text(value)


def _last_reply_in(messages: _Messages) -> int:
    for place in reversed(range(len(messages))):
        for part in messages[place]:
            if isinstance(part, Speech | Call) and part.actor == "agent":
                return place
    return -1

"""The calls in a trace that await their results, and the ways in which spans and messages refer to them."""

from collections import defaultdict, deque
from collections.abc import Hashable
from typing import Any

from msgspec import Struct
from msgspec.json import Encoder

from bjc_runtime.events import Event
from bjc_runtime.traces.parts import Call
from bjc_runtime.traces.spans.tree import Span
from bjc_runtime.traces.values import first

_spelled = Encoder(order="sorted").encode


class OpenCall(Struct, eq=False):
    call: Call
    link: str
    """Pairs it with its result in the timeline, as the ids in spans cannot be relied on."""
    event: Event | None = None
    execution: Span | None = None
    keys: list[Hashable] = []
    """The queues in which it still counts. Empty once it has its result."""


class OpenCalls:
    """Each way to ask for a call has a queue, oldest first, so no search goes through all the open calls.

    A call is never taken out of a queue's middle. It only loses that key, and is dropped when it comes to an end of
    the queue. So after a and b are asked for and b starts, `waiting` still holds both; when a starts too, the next
    look at it drops both.
    """

    def __init__(self) -> None:
        self._queues: defaultdict[Hashable, deque[OpenCall]] = defaultdict(deque)

    def add(self, entry: OpenCall) -> None:
        call = entry.call
        waiting = ["waiting", ("waiting", call.name), ("waiting", call.name, _spelled(call.arguments))]
        self._file(entry, [*_identity(entry), *waiting, ("waiting id", call.id)])

    def start(self, entry: OpenCall, span: Span, arguments: Any) -> None:
        """Notes the span that runs it."""
        entry.execution, entry.keys = span, _identity(entry)
        likeness = span.name, _spelled(arguments), bool(span.call_id)
        keys: list[Hashable] = [("ran id", span.name, span.call_id), ("ran", likeness)]
        if span.end:
            keys.append("running")
        elif span.output is None:
            keys.append(("paused", likeness))
        self._file(entry, keys)

    def _file(self, entry: OpenCall, keys: list[Hashable]) -> None:
        entry.keys += keys
        for key in keys:
            self._queues[key].append(entry)

    def oldest(self, key: Hashable) -> OpenCall | None:
        queue = self._queues.get(key)
        while queue and key not in queue[0].keys:
            queue.popleft()
        return queue[0] if queue else None

    def latest(self, key: Hashable) -> OpenCall | None:
        queue = self._queues.get(key)
        while queue and key not in queue[-1].keys:
            queue.pop()
        return queue[-1] if queue else None

    def asked_for(self, span: Span, arguments: Any) -> OpenCall | None:
        """The model's call that a span runs: by id, or else by name and arguments, or else by name."""
        if span.call_id and (entry := self.latest(("waiting id", span.call_id))):
            return entry
        for asked in (arguments, first(arguments, "input")):
            if entry := self.oldest(("waiting", span.name, _spelled(asked))):
                return entry
        return self.oldest(("waiting", span.name))

    def recorded_before(self, span: Span, arguments: Any, has_reply: bool) -> OpenCall | None:
        """The call that another span is also about: one that was paused, or a second instrumentation's."""
        if span.call_id and (entry := self.oldest(("ran id", span.name, span.call_id))):
            return entry
        state = "ran" if has_reply else "paused"  # With no reply to count them by, two that are alike may be two.
        alike = span.name, _spelled(arguments)
        entry = self.oldest((state, (*alike, False)))
        return entry if entry or span.call_id else self.oldest((state, (*alike, True)))


def _identity(entry: OpenCall) -> list[Hashable]:
    """The keys that it has until its result. A result with no name asks for the name None."""
    return [("id", entry.link), ("id", entry.call.id), ("name", entry.call.name), ("name", None)]

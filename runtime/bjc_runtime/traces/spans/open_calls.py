"""The calls in a trace that await their results, and the ways in which spans and messages refer to them."""

from collections import defaultdict, deque
from collections.abc import Hashable
from typing import Any

from msgspec import Struct
from msgspec.json import Encoder
from msgspec.structs import replace

from bjc_runtime.events import Event
from bjc_runtime.traces.parts import Call, ToolResult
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
    """A call is *waiting* from when the model asks for it until a span runs it, and open until it has its result.

    Each way to ask for a call has a queue, oldest first, so no search goes through all the open calls. A call is never
    taken out of a queue's middle. It only loses that key, and is dropped when it comes to an end of the queue. So after
    a and b are asked for and b starts, `waiting` still holds both; when a starts too, the next look at it drops both.
    """

    def __init__(self) -> None:
        self.count = 0
        """How many calls there have been. `names` and `ids` also keep those that have their results."""
        self.names: set[str] = set()
        self.ids: dict[str | None, int] = {}
        """Each id, with what `count` was once it had been seen. That tells a request's old calls from its new ones."""
        self.answered_early: set[str | None] = set()
        """Calls whose result a request showed before their own span began, as when clocks differ."""
        self._queues: defaultdict[Hashable, deque[OpenCall]] = defaultdict(deque)

    def add(self, call: Call) -> OpenCall:
        self.count += 1
        self.names.add(call.name)
        self.ids.setdefault(call.id, self.count)
        entry = OpenCall(call, f"link {self.count}")
        waiting = [("waiting",), ("waiting", call.name), ("waiting", call.name, _spelled(call.arguments))]
        self._file(entry, [*_identity(entry), *waiting, ("waiting id", call.id)])
        return entry

    def start(self, entry: OpenCall, span: Span, arguments: Any) -> None:
        """Notes the span that runs it."""
        entry.execution, entry.keys = span, _identity(entry)
        likeness = span.name, _spelled(arguments), "id" if span.call_id else "no id"
        keys: list[Hashable] = [("ran id", span.name, span.call_id), ("ran", *likeness)]
        if span.end:  # Its result is held until the replay reaches that time. A span with no end may never get one.
            keys.append(("running",))
        elif span.output is None:
            keys.append(("paused", *likeness))
        self._file(entry, keys)

    def close(self, result: ToolResult) -> ToolResult:
        """The result, with the link of the call that it answers."""
        if (entry := self.answered_by(result)) is None:
            return result
        entry.keys = []
        if entry.call.id and not entry.execution:
            self.answered_early.add(entry.call.id)
        return replace(result, id=entry.link, name=None)

    def with_id(self, link: str | None) -> OpenCall | None:
        return self._latest("id", link)

    def waiting(self, name: str | None = None) -> OpenCall | None:
        return self._oldest("waiting") if name is None else self._oldest("waiting", name)

    def has_running(self) -> bool:
        return self._oldest("running") is not None

    def answered_by(self, result: ToolResult, by_order: bool = True) -> OpenCall | None:
        """By id. If that id was never seen, and `by_order`, the oldest call of its tool."""
        if result.id and ((entry := self.with_id(result.id)) or result.id in self.ids):
            return entry
        return self._oldest("name", result.name) if by_order else None

    def asked_for(self, span: Span, arguments: Any) -> OpenCall | None:
        """The model's call that a span runs: by id, or else by name and arguments, or else by name."""
        if span.call_id and (entry := self._latest("waiting id", span.call_id)):
            return entry
        for asked in (arguments, first(arguments, "input")):
            if entry := self._oldest("waiting", span.name, _spelled(asked)):
                return entry
        return self.waiting(span.name)

    def recorded_before(self, span: Span, arguments: Any, has_reply: bool) -> OpenCall | None:
        """The call that another span is also about: one that was paused, or a second instrumentation's.

        Spans that both have an id must have the same one. If either has none, the name and arguments decide.
        """
        if span.call_id and (entry := self._oldest("ran id", span.name, span.call_id)):
            return entry
        # A model's reply lists its calls, so a span beyond those repeats one. With no reply in the trace, two spans
        # that are alike may well be two calls, unless the first was paused.
        alike = "ran" if has_reply else "paused", span.name, _spelled(arguments)
        without_id = self._oldest(*alike, "no id")
        return without_id if without_id or span.call_id else self._oldest(*alike, "id")

    def _file(self, entry: OpenCall, keys: list[Hashable]) -> None:
        entry.keys += keys
        for key in keys:
            self._queues[key].append(entry)

    def _oldest(self, *key: Hashable) -> OpenCall | None:
        queue = self._queues.get(key)
        while queue and key not in queue[0].keys:
            queue.popleft()
        return queue[0] if queue else None

    def _latest(self, *key: Hashable) -> OpenCall | None:
        queue = self._queues.get(key)
        while queue and key not in queue[-1].keys:
            queue.pop()
        return queue[-1] if queue else None


def _identity(entry: OpenCall) -> list[Hashable]:
    """The keys that it has until its result. A result with no name asks for the name None."""
    return [("id", entry.link), ("id", entry.call.id), ("name", entry.call.name), ("name", None)]

"""The one flat span model that every tracing format is read into, and which agent each span belongs to."""

from collections.abc import Iterator
from itertools import takewhile
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from bjc_runtime.traces.exchanges import request_messages, response_messages
from bjc_runtime.traces.values import embedded

SpanKind = Literal["model", "tool", "agent", "other"]
_DEEPEST = 500


class Span(Struct, kw_only=True):
    trace: str
    id: str
    parent: str | None
    kind: SpanKind
    name: str
    start: float
    end: float | None
    input: Any = None
    """A model's or an agent's request, or a tool's arguments."""
    output: Any = None
    error: str | None = None
    """Not None if it failed, with or without a message."""
    exception: str = ""
    """The type of what it raised."""
    call_id: str | None = None
    session: str | None = None
    """Traces of one session are turns of one run."""
    tools: Any = None
    hosted_tools: list[str] | None = None
    """The tools of an agent that show only in its model's replies."""
    model: str | None = None
    server: str | None = None
    """The MCP server of a tool."""
    unread: str | None = None
    """Why it may stand for more than was read from it."""


class AgentSpans(Struct):
    """What one agent did: its spans in start order, and the scopes that some of them enclose."""

    spans: list[Span] = []
    inner: dict[str, "AgentSpans"] = {}


def _is_same_tool(outer: Span, inner: Span) -> bool:
    """A tool that calls itself has calls with different ids."""
    return outer.call_id == inner.call_id if outer.call_id and inner.call_id else outer.name == inner.name


class Tree:
    """One run's spans, in start order."""

    def __init__(self, spans: list[Span]) -> None:
        self.spans = spans
        self._by_id = {(span.trace, span.id): span for span in spans}
        self._ancestors: dict[int, list[Span]] = {}

    def _above(self, span: Span) -> list[Span]:
        """From its parent up to its root. Parents in a cycle end where it closes."""
        if (known := self._ancestors.get(id(span))) is not None:
            return known
        above = self._ancestors[id(span)] = []
        seen = {span.id}
        while (parent := self._by_id.get((span.trace, span.parent or ""))) and parent.id not in seen:
            if len(above) == _DEEPEST:
                raise RecursionError
            seen.add(parent.id)
            above.append(span := parent)
        return above

    def _nearest(self, span: Span, *kinds: SpanKind) -> Span | None:
        for above in self._above(span):
            if above.kind in kinds:
                return above
        return None

    def _tops(self) -> list[Span]:
        """The outermost agent spans, whose own parents are often not exported, or else the roots."""
        agents = [span for span in self.spans if span.kind == "agent" and not self._nearest(span, "agent", "tool")]
        return agents or [span for span in self.spans if not span.parent]

    def has_ended(self) -> bool:
        tops = self._tops()
        if not tops:
            return False
        last = [tops[-1], *self._above(tops[-1])]  # An earlier turn may have failed.
        return all(span.end for span in tops + last) and all(span.error is None for span in last)

    def _repeats(self) -> set[int]:
        """Two instrumentations may record one call, nested. Of a model's, the innermost with a reply is kept."""
        repeats = set()
        for span in self.spans:
            outer = self._nearest(span, "model", "tool", "agent")
            if outer and outer.kind == span.kind == "tool" and _is_same_tool(outer, span):
                repeats.add(id(span))
                if isinstance(inner_input := embedded(span.input), dict):
                    outer.input = inner_input  # It is nearer to what ran.
            elif outer and span.kind == "model" == outer.kind:
                if not response_messages(span.output):
                    repeats.add(id(span))
                    continue
                enclosing = takewhile(lambda above: above.kind in ("model", "other"), self._above(span))
                repeats.update(map(id, enclosing))
        return repeats

    def _owners(self, repeats: set[int]) -> set[int]:
        """The spans that have a scope of their own: tools, and subagents."""
        speakers = {id(self._nearest(span, "agent", "tool")) for span in self.spans if span.kind == "model"}
        owners = set()
        for span in self.spans:
            # An agent span is a subagent only below an agent that itself calls a model; others are wrappers.
            outer = self._nearest(span, "agent", "tool") if span.kind == "agent" else None
            is_a_subagent = outer and id(outer) in speakers
            is_a_call = span.kind == "tool" and id(span) not in repeats
            if is_a_call or is_a_subagent:
                owners.add(id(span))
        return owners

    def scopes(self) -> AgentSpans:
        """Sorts the spans that matter by agent.

        Of agent(chain(model 1), tool(model 2)), the top scope has model 1 and the tool, and the tool's has model 2.
        """
        repeats = self._repeats()
        owners = self._owners(repeats)
        top = AgentSpans()
        for span in self.spans:
            if id(span) in owners or (span.kind == "model" and id(span) not in repeats):
                scope = top
                for above in reversed(self._above(span)):
                    if id(above) in owners:
                        scope = scope.inner.setdefault(above.id, AgentSpans())
                scope.spans.append(span)
        if not any(response_messages(span.output) for span in top.spans if span.kind == "model"):
            top.spans = sorted([*self._stand_ins(), *top.spans], key=lambda span: span.start)
        return top

    def _stand_ins(self) -> Iterator[Span]:
        """Where no model call has content, the top span's own request and answer stand in."""
        for top in self._tops():
            asked, answered = request_messages(top.input), response_messages(top.output)
            if top.kind in ("agent", "other") and (asked or answered):
                yield replace(top, kind="other", end=top.start, input=asked, output=None)
                yield replace(top, kind="other", start=top.end or float("inf"), input=answered, output=None)

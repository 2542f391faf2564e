"""Groups a log's spans into runs. A format need only say what its spans are."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from bjc_runtime.events import Trajectory
from bjc_runtime.traces.dialects import parse_tools
from bjc_runtime.traces.log import Log
from bjc_runtime.traces.spans.replay import Replay
from bjc_runtime.traces.spans.tree import Span, SpanKind, Tree
from bjc_runtime.traces.values import embedded, first

__all__ = ["Span", "SpanKind", "read_spans"]


def read_spans(log: Log, spans_of: Callable[[Any], Iterable[Span]]) -> Iterator[Trajectory]:
    """The runs in a log, given how to find the spans in one of its records."""
    spans: dict[tuple[str, str], Span] = {}
    for record in log.records:
        with log.reading(record):
            spans.update(((span.trace, span.id), span) for span in spans_of(record.value))
    runs = [Tree(run) for run in _runs(sorted(spans.values(), key=lambda span: (span.start, span.end or span.start)))]
    # A store also keeps traces with no agent in them, such as health checks.
    for tree in [tree for tree in runs if any(span.kind != "other" for span in tree.spans)] or runs[:1]:
        name = next((span.session for span in tree.spans if span.session), tree.spans[0].trace) or log.id
        with log.reading(log.records[0], f"trace {name}"):
            offered = (
                span.tools or first(embedded(span.input), "tools") for span in tree.spans if span.kind == "model"
            )
            tools = {tool.name: tool for listed in offered for tool in parse_tools(embedded(listed) or ())}
            timeline = Replay(tree.scopes()).timeline
            yield timeline.trajectory(name, tree.has_ended(), tools=tuple(tools.values()))


def _runs(spans: list[Span]) -> Iterable[list[Span]]:
    sessions: dict[str, str] = {}
    for span in spans:
        if span.session:
            sessions.setdefault(span.trace, span.session)
    runs: dict[str, list[Span]] = {}
    for span in spans:
        runs.setdefault(sessions.get(span.trace, span.trace), []).append(span)
    return runs.values()

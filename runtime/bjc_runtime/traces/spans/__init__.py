"""Groups a log's spans into runs. A format need only say what its spans are."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

from msgspec import structs

from bjc_runtime.events import Tool, Trajectory
from bjc_runtime.traces.dialects import parse_tools
from bjc_runtime.traces.log import Format, IndexedRun, Log, Record
from bjc_runtime.traces.parts import Gap
from bjc_runtime.traces.spans.replay import Replay
from bjc_runtime.traces.spans.tree import Span, SpanKind, Tree
from bjc_runtime.traces.values import MISSHAPEN, embedded, first

__all__ = ["Span", "SpanKind", "index_runs", "located", "read_spans", "span_format"]

SpansOf = Callable[[Any], Iterable[Span]]
"""Finds the spans in one record's value."""


def span_format(name: str, recognises: Callable[[Any], bool], spans_of: SpansOf) -> Format:
    """A format in which a run's spans may be anywhere in the file."""

    def index(log: Log, records: Iterable[Record]) -> list[IndexedRun]:
        return index_runs((span, record.number) for span, record in located(log, records, spans_of))

    return Format(name, recognises, partial(read_spans, spans_of=spans_of), whole_file=True, index=index)


def located(log: Log, records: Iterable[Record], spans_of: SpansOf) -> Iterator[tuple[Span, Record]]:
    for record in records:
        try:
            for span in spans_of(record.value):
                hash(span.id)  # A list or an object is no id, and is this record's fault.
                yield span, record
        except MISSHAPEN as error:
            log.note_broken(record, error)


def index_runs(spans: Iterable[tuple[Span, int]]) -> list[IndexedRun]:
    """The runs that `read_spans` would give, from each span with its record's number. No content is kept."""
    records: dict[str, set[int]] = {}

    def outlines() -> Iterator[Span]:
        for span, number in spans:
            records.setdefault(span.trace, set()).add(number)
            yield structs.replace(span, parent=None, name="", input=None, output=None, error=None, tools=None)

    runs = []
    for run in _runs(outlines()):
        traces = {span.trace for span in run}
        runs.append(IndexedRun(traces, {number for trace in traces for number in records[trace]}))
    return runs


def read_spans(log: Log, spans_of: SpansOf) -> Iterator[Trajectory]:
    """The runs in a log, given how to find the spans in one of its records."""
    spans = [span for span, _ in located(log, log.records, spans_of)]
    if log.traces is not None:
        spans = [span for span in spans if span.trace in log.traces]
        log.broken.clear()  # Its records' faults were reported when the file was indexed.
    for tree in map(Tree, _runs(spans)):
        name = next((span.session for span in tree.spans if span.session), tree.spans[0].trace) or log.id
        with log.reading(log.records[0], f"trace {name}"):
            yield _trajectory(tree, name)


def _trajectory(tree: Tree, name: str) -> Trajectory:
    for span in tree.spans:
        if span.kind == "model":
            span.input = embedded(span.input)  # Once, as it is looked at several times.
    timeline = Replay(tree.scopes()).timeline
    tools: dict[str, Tool] = {}
    offered: Any = None
    model = None
    for span in tree.spans:
        if span.unread:
            timeline.note(Gap(span.unread, may_be_speech=True))
        if span.hosted_tools and timeline.unread_messages:
            timeline.unread = f"its calls of `{span.hosted_tools[0]}` are only in replies, which were not recorded"
        if span.kind == "model":
            model = model or span.model
            if (listed := span.tools or first(span.input, "tools")) != offered:
                offered = listed
                tools |= {tool.name: tool for tool in parse_tools(embedded(offered) or ())}
    agent = next((span.name for span in tree.spans if span.kind == "agent"), None)
    facts = {"agent": agent, "model": model}
    return timeline.trajectory(name, tree.has_ended(), tools=tuple(tools.values()), metadata=facts)


def _runs(found: Iterable[Span]) -> list[list[Span]]:
    """In order of their start. Of a span that was written twice, the later counts."""
    distinct = {(span.trace, span.id): span for span in found}
    spans = sorted(distinct.values(), key=lambda span: (span.start, span.end or span.start))
    sessions: dict[str, str] = {}
    for span in spans:
        if span.session:
            sessions.setdefault(span.trace, span.session)
    runs: dict[str, list[Span]] = {}
    for span in spans:
        runs.setdefault(sessions.get(span.trace, span.trace), []).append(span)
    # A store also keeps traces with no agent in them, such as health checks.
    return list(filter(_has_agent, runs.values())) or list(runs.values())[:1]


def _has_agent(run: list[Span]) -> bool:
    return any(span.kind != "other" or span.unread for span in run)

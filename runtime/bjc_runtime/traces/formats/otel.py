"""OpenTelemetry spans in any container: OTLP JSON, Tempo, Jaeger and the SDKs' own dumps."""

from collections.abc import Iterator
from typing import Any

from bjc_runtime.traces.formats.otel_attributes import describe
from bjc_runtime.traces.log import Unreadable
from bjc_runtime.traces.spans import Span, span_format
from bjc_runtime.traces.values import as_text, dig, first, has, seconds

_CONTAINERS = (
    *("resourceSpans", "resource_spans", "batches", "scopeSpans", "scope_spans", "instrumentationLibrarySpans"),
    *("spans", "data", "trace", "result"),
)
_EMPTY_CONTAINER = {*_CONTAINERS, "resource", "scope", "instrumentationLibrary", "schemaUrl", "schema_url"}
_SPAN_KEYS = frozenset(("spanId", "spanID", "span_id", "context"))


def _is_span(value: dict[str, Any]) -> bool:
    if value.get("spanId") is not None or value.get("spanID") is not None:
        return True
    return ("span_id" in value and "attributes" in value) or dig(value, "context", "span_id") is not None


def _raw_spans(value: Any) -> Iterator[dict[str, Any]]:
    """In the order that they are written, however deep their containers are."""
    record, waiting = value, [value]
    while waiting:
        value = waiting.pop()
        if isinstance(value, list):
            waiting += reversed(value)
        elif not isinstance(value, dict):
            continue
        elif not _SPAN_KEYS.isdisjoint(value) and _is_span(value):
            yield value
        elif isinstance(inner := first(value, *_CONTAINERS), dict | list):
            waiting.append(inner)
        elif value is not record and not value.keys() <= _EMPTY_CONTAINER:
            raise Unreadable("this holds something among its spans that is not one")


def _unwrap(value: Any) -> Any:
    """OTLP wraps each value in an object that names its type."""
    if not isinstance(value, dict):
        return value
    if "arrayValue" in value:
        return [_unwrap(item) for item in value["arrayValue"].get("values", ())]
    if "kvlistValue" in value:
        return _attributes(value["kvlistValue"].get("values"))
    return next(iter(value.values()), None)


def _attributes(listed: Any) -> dict[str, Any]:
    if isinstance(listed, dict):
        return listed
    try:
        return {pair["key"]: pair["value"]["stringValue"] for pair in listed or ()}  # Far quicker, where it holds.
    except (KeyError, TypeError):
        return {pair["key"]: _unwrap(pair.get("value")) for pair in listed}


def _times(raw: dict[str, Any]) -> tuple[float, float | None]:
    if "operationName" in raw:
        return raw["startTime"] / 1e6, (raw["startTime"] + raw["duration"]) / 1e6
    start = first(raw, "startTimeUnixNano", "start_time_unix_nano", "start_time", "startTime")
    end = first(raw, "endTimeUnixNano", "end_time_unix_nano", "end_time", "endTime")
    return seconds(start) or 0, seconds(end) or None


def _error(raw: dict[str, Any], attributes: dict[str, Any]) -> str | None:
    status = raw.get("status")
    code = first(status, "code", "status_code") or first(raw, "status_code") or attributes.get("otel.status_code")
    has_error_status = code in (2, "2") or as_text(code).upper().endswith("ERROR")
    has_error_tag = attributes.get("error") in (True, "true") or "error.type" in attributes
    if has_error_status or has_error_tag:
        return as_text(first(status, "message", "description") or attributes.get("otel.status_description"))
    return None


def _span(raw: dict[str, Any]) -> Span:
    attributes = _attributes(first(raw, "attributes", "tags"))
    if raw.get("span_kind") in ("LLM", "TOOL", "AGENT"):  # Phoenix moves it out of the attributes.
        attributes = {"openinference.span.kind": raw["span_kind"]} | attributes
    events = [(as_text(event.get("name")), _attributes(event.get("attributes"))) for event in _events(raw)]
    context = raw.get("context") or raw
    parents = [ref["spanID"] for ref in raw.get("references") or ()] or [dig(raw, "parent", "span_id")]
    parent = as_text(first(raw, "parentSpanId", "parent_span_id", "parent_id", "parentId") or parents[0])
    start, end = _times(raw)
    span = Span(
        trace=as_text(first(context, "traceId", "traceID", "trace_id")),
        id=as_text(first(context, "spanId", "spanID", "span_id")),
        parent=parent if parent.strip("0") else None,
        kind="other",
        name=as_text(first(raw, "name", "operationName")),
        start=start,
        end=end,
        error=_error(raw, attributes),
    )
    dropped = first(raw, "droppedAttributesCount", "dropped_attributes_count", "droppedEventsCount")
    describe(span, attributes, events, bool(dropped or attributes.get("otel.dropped_attributes_count")))
    return span


def _events(raw: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for event in first(raw, "events", "span_events") or ():
        yield {"name": event.get("event_name"), **event}
    for entry in raw.get("logs") or ():
        fields = _attributes(entry.get("fields"))
        yield {"name": fields.get("event"), "attributes": fields}


def _spans(value: Any) -> Iterator[Span]:
    raw = list(_raw_spans(value))
    if raw:
        return map(_span, raw)
    # A collector may write metrics and logs to the same file. Some agents report their calls only in the logs.
    is_harmless = has(value, "resourceMetrics") or (has(value, "resourceLogs") and "tool" not in as_text(value).lower())
    if value and not is_harmless and first(value, *_CONTAINERS) is None:
        raise Unreadable("this record is not a span, and may hold a call", "export spans to a file of their own")
    return iter(())


FORMATS = (span_format("otel", lambda value: any(_raw_spans(value)) or has(value, "resourceSpans"), _spans),)

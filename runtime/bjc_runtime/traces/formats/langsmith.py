"""LangSmith runs, as the SDK uploads them or as the API returns them."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from bjc_runtime.events import Trajectory
from bjc_runtime.traces.formats.rows import classify, error_text, has_row, rows_of
from bjc_runtime.traces.log import Format, IndexedRun, Log, Record
from bjc_runtime.traces.spans import Span, index_runs, located, read_spans
from bjc_runtime.traces.values import as_text, dig, embedded, has, seconds

_OUTLINE = ("id", "trace_id", "parent_run_id", "run_type", "dotted_order", "start_time", "end_time")


def _runs(rows: list[Any], parent: Any = None) -> Iterator[dict[str, Any]]:
    for run in rows:
        placed = {"parent_run_id": dig(parent, "id"), "trace_id": dig(parent, "trace_id")} | run
        yield placed
        yield from _runs(run.get("child_runs") or [], placed)


def _merged(log: Log, records: Iterable[Record], keep: Callable[[dict[str, Any], int], dict[str, Any]]) -> list[Record]:
    """The SDK uploads a run in two halves, a post and a patch. `keep` gets each half with its record's number."""
    merged: dict[str, Record] = {}
    for record in records:
        with log.reading(record):
            for run in _runs(rows_of(record.value)):
                whole = merged.setdefault(run["id"], Record({}, record.line, record.number, record.listed))
                kept = keep(run, record.number)
                whole.value |= {key: value for key, value in kept.items() if value or key not in whole.value}
    return list(merged.values())


def _read(log: Log) -> Iterator[Trajectory]:
    log.records = _merged(log, log.records, lambda run, _: run)
    return read_spans(log, _spans)


def _index(log: Log, records: Iterable[Record]) -> list[IndexedRun]:
    numbers: dict[str, list[int]] = {}

    def outline(run: dict[str, Any], number: int) -> dict[str, Any]:
        numbers.setdefault(run["id"], []).append(number)
        return {key: run[key] for key in _OUTLINE if key in run}

    spans = located(log, _merged(log, records, outline), _spans)
    return index_runs((span, number) for span, _ in spans for number in numbers[span.id])


def _sole(value: Any, key: str) -> Any:
    """LangSmith wraps what is not an object."""
    return value[key] if has(value, key) and len(value) == 1 else value


def _start(run: dict[str, Any]) -> float | None:
    """The last stamp in `dotted_order` gives the true order. In parallel runs, `start_time` can be later."""
    stamp = re.search(r"(\d{8}T\d{6})(\d+Z)[^.]*$", as_text(run.get("dotted_order")))
    return seconds(f"{stamp[1]}.{stamp[2]}" if stamp else run.get("start_time"))


def _spans(run: dict[str, Any]) -> Iterator[Span]:
    kind, unread = classify(run["run_type"])
    inputs = run.get("inputs")
    wrapped = embedded(_sole(inputs, "input"))
    yield Span(
        trace=as_text(run["trace_id"]),
        id=run["id"],
        parent=run["parent_run_id"],
        kind=kind,
        unread=unread,
        model=dig(run, "extra", "metadata", "ls_model_name"),
        name=as_text(run.get("name")),
        start=_start(run) or 0,
        end=seconds(run.get("end_time")),
        input=wrapped if kind == "tool" and isinstance(wrapped, dict) else inputs,
        output=_sole(run.get("outputs"), "output"),
        error=error_text(run.get("error")),
        call_id=dig(run, "extra", "tool_call_id"),
        tools=dig(run, "extra", "invocation_params", "tools"),
    )


def _recognises(value: Any) -> bool:
    return has_row(value, "id", "run_type") or has_row(value, "id", "dotted_order")


FORMATS = (Format("langsmith", _recognises, _read, whole_file=True, index=_index),)

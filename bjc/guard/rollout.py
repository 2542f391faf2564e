"""Looks one call up in the log that Codex is writing. It searches from the end, so a long log costs no more."""

import mmap
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from bjc_runtime.traces.dialects import Call, Result, parse_message
from bjc_runtime.traces.values import as_text, decode, dig

FARTHEST_BACK = 4_000_000
"""In bytes. A call that is under way, or that has just ended, is near the end."""


def logged_call(path: str | None, call_id: str) -> Call | None:
    for record in _records_about(path, call_id):
        if record.get("type") in ("function_call", "custom_tool_call"):
            return next((part for part in parse_message(record) if isinstance(part, Call)), None)
    return None


def logged_outcome(path: str | None, call_id: str) -> Result | None:
    """None if the log has no word of it yet. Its `error` is None if the call has not ended."""
    from bjc_runtime.traces.formats.codex import _failed_by_event, _failed_by_output

    outcome = None
    for record in _records_about(path, call_id):
        if record.get("type") == "item_completed":
            item = record["item"]
            failed = _failed_by_event(item)
            output = item.get("aggregated_output") or item.get("stdout")
            return Result(output, call_id, error=item.get("status") == "failed" if failed is None else failed)
        if as_text(record.get("type")).endswith("_call_output"):
            outcome = Result(record.get("output"), call_id)
            outcome.error = _failed_by_output(outcome)
        elif as_text(record.get("type")).endswith("_call"):
            if outcome and outcome.error is None and record.get("name") == "apply_patch":
                outcome.error = True
            break
    return outcome


def _records_about(path: str | None, call_id: str) -> Iterator[dict[str, Any]]:
    """The newest first."""
    with (
        suppress(OSError, ValueError),  # The log may be turned off, or empty.
        open(path or "", "rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as log,
    ):
        end = log.rfind(b"\n")  # What follows is still being written.
        while end > 0 and (found := log.rfind(f'"{call_id}"'.encode(), max(0, len(log) - FARTHEST_BACK), end)) >= 0:
            end = log.rfind(b"\n", 0, found)
            record = dig(decode(log[end + 1 : log.find(b"\n", found)]), "payload")
            if call_id in (dig(record, "call_id"), dig(record, "item", "id")):
                yield record

"""Looks one call up in the log that Codex is writing. It searches from the end, so a long log costs no more."""

import mmap
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from bjc_runtime.traces.dialects import parse_message
from bjc_runtime.traces.formats.codex_items import item_result, output_failed
from bjc_runtime.traces.parts import Call, ToolResult, content_text, is_refusal
from bjc_runtime.traces.values import as_text, decode, dig

FARTHEST_BACK = 4_000_000
"""In bytes. A call that is under way, or that has just ended, is near the end."""


class Logged(NamedTuple):
    call: Call | None = None
    """None for a call from a JavaScript cell, which is logged only once it has ended."""
    result: ToolResult | None = None
    """None until the call has ended."""
    answered: bool = False
    """The model has had its reply, so any hook after the call has run. A command may still be running."""


def look_up(path: str | None, call_id: str) -> Logged:
    result, output = None, None
    for record in _records_about(path, call_id):
        kind = as_text(record.get("type"))
        if kind == "item_completed":
            result = item_result(record["item"])
        elif kind.endswith("_call_output"):
            output = content_text(record.get("output"))
        elif kind.endswith("_call"):
            call = next((part for part in parse_message(record) if isinstance(part, Call)), None)
            return Logged(call, result or _result_in(output), output is not None)
    return Logged(None, result or _result_in(output), output is not None)


def _result_in(output: str | None) -> ToolResult | None:
    """For a call with no record of its own, such as one that could not start."""
    if output is None or (output_failed(output) is None and not is_refusal(output)):
        return None
    return ToolResult(output, error=output_failed(output), denied=is_refusal(output))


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

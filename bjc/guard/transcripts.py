"""Finds what payloads leave out in the log that a client is writing. Only its end is read, however long it is."""

import mmap
import os
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec

from bjc_runtime.traces.dialects import parse_message
from bjc_runtime.traces.formats.codex_items import item_result, output_failed
from bjc_runtime.traces.parts import Call, Speech, ToolResult, content_text, is_refusal
from bjc_runtime.traces.values import as_text, decode, dig, first

FARTHEST_BACK = 4_000_000
"""In bytes. A call that is under way, or that has just ended, is near the end."""


class SpeechReader(msgspec.Struct):
    """Follows what the agent says. A payload has only the last message of a turn, which the log may have too."""

    offset: int = 0
    """In bytes, of the first line of the log that has not been read."""
    last_id: str | None = None
    last_said: str = ""
    """The latest message of this turn that the log had."""
    ahead: str = ""
    """The end of a turn that a payload gave before the log had it."""

    def skip(self, path: str | None) -> None:
        with suppress(OSError):
            self.offset = os.path.getsize(path or "")

    def read(self, path: str | None, closing: str | None = None) -> list[str]:
        """The messages that are new. `closing` is the payload's own, at the end of a turn."""
        said = []
        for text in self._logged(path):
            if text not in self.ahead:
                said.append(text)
                self.last_said = text
            self.ahead = ""
        if closing is not None:
            was_logged = self.last_said and closing.strip().endswith(self.last_said)
            if closing.strip() and not was_logged:
                said.append(closing)
                self.ahead = closing
            self.last_said = ""
        return said

    def _logged(self, path: str | None) -> Iterator[str]:
        with suppress(OSError), open(path or "", "rb") as log:
            log.seek(self.offset)
            for line in log:
                if not line.endswith(b"\n"):  # It is still being written.
                    return
                self.offset += len(line)
                with suppress(ValueError):  # `skip` may have stopped inside a line.
                    yield from self._speech(decode(line))

    def _speech(self, record: Any) -> list[str]:
        message = first(record, "message", "payload")
        if dig(record, "type") == "gemini" and record.get("content") and record.get("id") != self.last_id:
            self.last_id = record.get("id")  # Gemini CLI writes a message again whenever one of its calls moves on.
            message = {"role": "assistant", "content": record["content"]}
        is_from_another = (
            dig(record, "isSidechain") or dig(message, "model") == "<synthetic>"
        )  # A subagent, or the client.
        if dig(message, "role") != "assistant" or is_from_another:
            return []
        return [part.text.strip() for part in parse_message(message) if isinstance(part, Speech)]


class CodexRecord(NamedTuple):
    """What Codex's log says of one call."""

    call: Call | None = None
    """None for a call from a JavaScript cell, which is logged only once it has ended."""
    result: ToolResult | None = None
    """None until the call has ended."""
    answered: bool = False
    """The model has had its reply, so any hook after the call has run. A command may still be running."""


def codex_record_of(path: str | None, call_id: str) -> CodexRecord:
    call, result, output = None, None, None
    for record in _records_about(path, call_id):
        kind = as_text(record.get("type"))
        if kind == "item_completed":
            result = item_result(record["item"])
        elif kind.endswith("_call_output"):
            output = content_text(record.get("output"))
        elif kind.endswith("_call"):
            call = next((part for part in parse_message(record) if isinstance(part, Call)), None)
            break
    return CodexRecord(call, result or _result_in(output), answered=output is not None)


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
        start = max(0, len(log) - FARTHEST_BACK)
        while end > 0 and (found := log.rfind(f'"{call_id}"'.encode(), start, end)) >= 0:
            end = log.rfind(b"\n", 0, found)
            record = dig(decode(log[end + 1 : log.find(b"\n", found)]), "payload")
            if call_id in (dig(record, "call_id"), dig(record, "item", "id")):
                yield record

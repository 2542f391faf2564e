"""What goes to a model, what comes back, and how that can fail."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
from msgspec import Struct

Message = Mapping[str, Any]
"""A `role` (system, user or assistant) and its `content`."""

Json = dict[str, Any]


class ModelError(Exception):
    """A call gave no usable reply. The message is safe to show."""


class Unusable(ModelError):
    """The model did reply, but not with what was asked for."""


class TooLong(ModelError):
    """The prompt did not fit the model's context."""


class DryRun(ModelError):
    """The call was counted, and not made."""


class Request(Struct, frozen=True, omit_defaults=True):
    """A chat or, if it has `texts`, a request for their embeddings."""

    model: str
    messages: Sequence[Message] = ()
    schema: Json | None = None
    tools: Sequence[Json] = ()
    temperature: float | None = None
    max_tokens: int | None = None
    texts: Sequence[str] = ()

    def canonical(self) -> bytes:
        return json.dumps(msgspec.to_builtins(self), ensure_ascii=False).encode(errors="replace")

    def ending_with(self, note: str, schema: Json | None) -> "Request":
        """The note joins the last message: as a new turn, it could make a server drop earlier ones to make room."""
        *earlier, last = self.messages
        messages = [*earlier, {**last, "content": f"{last['content']}\n\n{note}"}]
        return msgspec.structs.replace(self, messages=messages, schema=schema)

    @property
    def tokens(self) -> int:
        return estimate_tokens(self.canonical().decode())


class ToolCall(Struct, frozen=True):
    name: str
    arguments: Any
    """Decoded JSON, or the model's text where that is not JSON."""
    id: str = ""


class Reply(Struct, omit_defaults=True):
    text: str = ""
    tool_calls: list[ToolCall] = []
    embeddings: list[list[float]] = []
    model: str = ""
    """As the provider names it."""
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
    """What it cost when it was made, in US dollars; None if that is unknown."""
    latency_ms: float | None = None
    """Of the attempt that succeeded; None for a reply from the cache or a recording."""
    cut: bool = False
    too_long: bool = False

    def json(self) -> Any:
        """The text as JSON, less the thinking and the code fence that some servers leave around it."""
        text = re.sub(r"(?s)\A\s*<think>.*?</think>", "", self.text).strip()
        fenced = re.fullmatch(r"(?s)```(?:json)?(.*)```", text)
        try:
            return msgspec.json.decode(fenced[1] if fenced else text)
        except (msgspec.DecodeError, RecursionError):
            raise ValueError("it is not valid JSON") from None


def estimate_tokens(text: str) -> int:
    """On the high side for prose, and about right for JSON and for other scripts."""
    return len(text.encode(errors="replace")) // 3 + 1

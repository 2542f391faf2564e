"""What goes to a model, what comes back, and how that can fail."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from bjc_base.masking import Masker

Message = Mapping[str, Any]
"""A `role` (system, user or assistant) and its `content`."""

Json = dict[str, Any]

BYTES_PER_TOKEN = 3
_TOKENS_PER_PIECE = 1.15
MOST_REPLY_BYTES = 2_000_000
"""Several times what the longest reply of any model takes."""


class ModelError(Exception):
    """A call gave no usable reply. The message is safe to show."""


class Unusable(ModelError):
    """The model did reply, but not with what was asked for."""


class TooLong(ModelError):
    """The prompt did not fit the model's context."""


class DryRun(ModelError):
    """The call was counted, and not made."""


class ModelRequest(Struct, frozen=True, omit_defaults=True):
    """A chat or, if it has `texts`, a request for their embeddings."""

    model: str
    messages: Sequence[Message] = ()
    schema: Json | None = None
    tools: Sequence[Json] = ()
    """Each is a `name`, a `description` and `parameters`."""
    temperature: float | None = None
    max_tokens: int | None = None
    texts: Sequence[str] = ()

    def canonical(self) -> bytes:
        """What the cache and recordings know it by."""
        return json.dumps(msgspec.to_builtins(self), ensure_ascii=False).encode(errors="replace")

    @property
    def ending(self) -> str:
        return str(self.messages[-1]["content"] if self.messages else self.texts[-1])

    def ending_with(self, note: str, schema: Json | None) -> "ModelRequest":
        """The note joins the last message: as a new turn, it could make a server drop earlier ones to make room."""
        *earlier, last = self.messages
        messages = [*earlier, {**last, "content": f"{last['content']}\n\n{note}"}]
        return replace(self, messages=messages, schema=schema)

    def with_schema_in_prompt(self) -> "ModelRequest":
        """The request for a model that has no structured output."""
        if not self.schema:
            return self
        return self.ending_with(f"Reply with JSON alone, valid for this schema: {json.dumps(self.schema)}", None)

    @property
    def tokens(self) -> int:
        """The likely count, for a forecast of cost."""
        parts = [*(message.get("content") for message in self.messages), *self.texts, *self.tools, self.schema]
        text = "\n".join(part if isinstance(part, str) else json.dumps(part) for part in parts if part)
        return max(round(fewest_tokens(text) * _TOKENS_PER_PIECE), len(text) // 6)


class ToolCall(Struct, frozen=True):
    name: str
    arguments: Any
    """Decoded JSON, or the model's text where that is not JSON."""
    id: str = ""


class ModelReply(Struct, omit_defaults=True):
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
    """It ended at the limit on tokens."""
    too_long: bool = False
    """The prompt did not fit, so the server refused it or read only a part."""

    def masked(self, masker: Masker, sent: str = "") -> "ModelReply":
        """A JSON value that only repeats what was `sent`, such as an id or a choice, stays whatever masks say."""

        def mask(value: object) -> object:
            if isinstance(value, list):
                return [mask(item) for item in value]
            if isinstance(value, dict):
                return {mask(key): mask(item) for key, item in value.items()}
            return value if isinstance(value, str) and value in sent else masker.value(value)

        try:
            data = json_in(self.text)
        except ValueError:
            data = None
        if isinstance(data, dict):
            hidden = mask(data)
            text = self.text if hidden == data else msgspec.json.encode(hidden).decode()
        else:
            text = masker.text(self.text)
        calls = [replace(call, arguments=masker.value(call.arguments)) for call in self.tool_calls]
        return replace(self, text=text, tool_calls=calls, model=masker.text(self.model))


def object_schema(**properties: object) -> Json:
    """The JSON Schema of an object, as strict structured output wants it: every key is required, and no other."""
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def without_thinking(text: str) -> str:
    """Some servers leave the model's thinking at the start of its reply."""
    return re.sub(r"(?s)\A\s*<(think|thought|reasoning)>.*?</\1>", "", text).strip()


def json_in(text: str) -> Any:
    """A reply's JSON, less any thinking before it and any code fence around it."""
    text = without_thinking(text)
    fenced = re.fullmatch(r"(?s)```(?:json)?(.*)```", text)
    try:
        return msgspec.json.decode(fenced[1] if fenced else text)
    except (msgspec.DecodeError, RecursionError):
        raise ValueError("it is not valid JSON") from None


def fewest_tokens(text: str) -> int:
    """Tokenizers first split a text into about these pieces, and no token spans two of them."""
    return len(re.findall(r"[\u3000-\ud7af]{1,2}|[^\w\n]?[^\W\d]{1,12}|\d{1,3}|[^\w\s]+", text))


def estimate_tokens(text: str) -> int:
    """For fitting a context: on the high side for prose, and about right for JSON and for other scripts."""
    return len(text.encode(errors="replace")) // BYTES_PER_TOKEN + 1

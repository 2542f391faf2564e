"""A model to call: plain chat, structured replies and embeddings."""

import copy
import sys
from collections.abc import Callable, Sequence
from typing import Any, Self, TypeVar

import msgspec

from bjc_base.text import one_line
from bjc_models.calls import Calls
from bjc_models.endpoints import PROVIDERS, SET_UP_HINT, Settings
from bjc_models.ledger import Usage
from bjc_models.options import ModelOptions
from bjc_models.prices import context_window
from bjc_models.replies import DryRun, Json, Message, ModelError, Reply, Request, TooLong, Unusable

T = TypeVar("T")

_UNLISTED_CONTEXT = 32_000


def is_configured(options: ModelOptions) -> bool:
    """Whether there is a server or a recording to answer."""
    settings = Settings()
    return bool(options.replay or options.endpoint or settings.endpoint(settings.provider()))


def _to_stderr(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


class Model:
    """Safe to share between threads. Use it in a `with` block, or call `save`, so that a recording is written.

    A call that gives no usable reply raises ModelError. `notify` is told each message for the user once: the
    endpoint before its first call, and why calls stopped.
    """

    def __init__(self, options: ModelOptions | None = None, *, notify: Callable[[str], None] = _to_stderr) -> None:
        self.options = options = options or ModelOptions()
        self._calls = calls = Calls(options, notify)
        self.masker = calls.masker
        self.say_once = calls.say_once
        self.provider = options.endpoint.provider if options.endpoint else calls.settings.provider()
        self.endpoint = options.endpoint or calls.settings.endpoint(self.provider)
        """None if the provider is not set up."""
        self.name = (
            options.model
            or calls.settings.model(self.provider)
            or (calls.replaying.model if calls.replaying else PROVIDERS[self.provider].default_model)
        )
        self._context = options.context or (calls.replaying.context if calls.replaying else None)
        self._set_up_hint = SET_UP_HINT
        self._first_sample = 0
        self.save()  # A recording that cannot be written is found out before anything is spent.

    def afresh(self, run: int) -> Self:
        """This model for a later run over the same questions, which no earlier run's reply may answer."""
        other = copy.copy(self)
        other._first_sample = run * self.options.samples
        return other

    def using(self, provider: str, name: str | None = None) -> Self:
        """Another model, which shares this one's limits, usage, cache and recording."""
        other = copy.copy(self)
        if provider != self.provider:
            other.provider, other.endpoint = provider, self._calls.settings.endpoint(provider)
            other.name = PROVIDERS[provider].default_model
        other.name = name or other.name
        other._set_up_hint = f"set {PROVIDERS[provider].key_variable}"
        return other

    @property
    def usage(self) -> Usage:
        return copy.copy(self._calls.ledger.usage)

    @property
    def available(self) -> bool:
        """Whether a call can be answered, or in a dry run counted."""
        return bool(self.endpoint or self.options.replay or self.options.dry_run)

    def context(self) -> int:
        """How many tokens a prompt and its reply may take together."""
        return self._context or context_window(self.provider, self.name) or _UNLISTED_CONTEXT

    def chat(
        self,
        messages: Sequence[Message],
        *,
        tools: Sequence[Json] = (),
        temperature: float | None = None,
        max_tokens: int | None = None,
        sample: int = 0,
        under_test: bool = False,
    ) -> Reply:
        """A reply in plain text or tool calls. A tool is a `name`, a `description` and `parameters`.

        A model that is `under_test` gets the prompt unmasked and is never cached, and its reply comes back as it was
        given, even if `max_tokens` cut it. Its `sample` tells repeats apart in a recording.
        """
        sent = messages if under_test else self._masked(messages)
        request = Request(self.name, sent, tools=tools, temperature=temperature, max_tokens=max_tokens)
        return self._reply(request, sample, self._send if under_test else self._send_whole, reuse=not under_test)

    def structured(
        self,
        messages: Sequence[Message],
        schema: Json,
        parse: Callable[[Any], T],
        *,
        temperature: float | None = None,
        sample: int = 0,
        retry_schema: Json | None = None,
        already_masked: bool = False,
    ) -> T:
        """What `parse` makes of a JSON reply. Every object in `schema` must require all its keys and allow no others.

        If `parse` raises ValueError, the model is told why and has one more try, under `retry_schema` if there is one.
        Only an accepted reply is kept.
        """

        def fault_in(reply: Reply) -> str:
            try:
                parse(reply.json())
            except (ValueError, msgspec.ValidationError) as error:
                return one_line(str(error), 300)
            return ""

        def corrected(request: Request) -> Reply:
            reply = self._send_whole(request)
            if not reply.too_long and (fault := fault_in(reply)):
                note = f"You replied: {reply.text}\nThat cannot be used: {fault}. Reply again, with the JSON alone."
                reply = self._send_whole(request.ending_with(note, retry_schema or schema))
                if not reply.too_long and (fault := fault_in(reply)):
                    raise Unusable(f"the model's reply could not be used, even after a correction: {fault}")
            return reply

        sent = messages if already_masked else self._masked(messages)
        reply = self._reply(Request(self.name, sent, schema=schema, temperature=temperature), sample, corrected)
        if fault := fault_in(reply):
            raise ModelError(f"the stored reply cannot be used: {fault}")
        return parse(reply.json())

    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        """One vector for each text. The model must be an embedding model: see `using`."""
        return self._reply(Request(self.name, texts=self.masker.value(texts)), 0, self._send).embeddings

    def save(self) -> None:
        """Writes the recording, if one was asked for."""
        if self._calls.recorder:
            self._calls.recorder.save(self.name, self.context())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.save()

    def _masked(self, messages: Sequence[Message]) -> list[Message]:
        return [{**message, "content": self.masker.value(message["content"])} for message in messages]

    def _reply(self, request: Request, sample: int, send: Callable[[Request], Reply], reuse: bool = True) -> Reply:
        sample += self._first_sample
        reply = self._calls.reply(self.endpoint, request, sample, lambda: send(request), reuse=reuse)
        if reply.too_long:
            raise TooLong(f"the prompt is too long for the context of {self.name}")
        return reply

    def _send(self, request: Request) -> Reply:
        if self.options.dry_run:
            self._calls.ledger.estimate(self.provider, request)
            raise DryRun("not asked: this is a dry run")
        if self.endpoint is None:
            raise ModelError(f"no model is set up: {self._set_up_hint}")
        return self._calls.send(self.endpoint, request)

    def _send_whole(self, request: Request) -> Reply:
        reply = self._calls.masked(self._send(request), request.canonical().decode())
        if reply.cut and not reply.too_long:
            raise Unusable("the model's reply was cut short")
        return reply

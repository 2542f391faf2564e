"""A model to call: plain chat, structured replies and embeddings."""

import copy
import sys
from collections.abc import Callable, Sequence
from typing import Any, Self, TypeVar

import msgspec
from msgspec.structs import replace

from bjc_base.text import one_line
from bjc_models.calls import Calls, Source, digest
from bjc_models.command import ModelCommand
from bjc_models.endpoints import PROVIDERS, SET_UP_HINT, Environment
from bjc_models.ledger import Usage
from bjc_models.options import ModelOptions
from bjc_models.prices import context_window
from bjc_models.replies import DryRun, Json, Message, ModelError, ModelReply, ModelRequest, TooLong, Unusable, json_in
from bjc_models.stores import VERSION_1_DEFAULTS, Purpose, RecordedModel

T = TypeVar("T")

_UNLISTED_CONTEXT = 32_000
_COMMAND_CONTEXT = 128_000
"""No coding agent's model has less."""
_TYPICAL_REPLY = 300


def is_configured(options: ModelOptions) -> bool:
    """Whether there is a server, a command or a recording to answer."""
    settings = Environment()
    return bool(options.replay or options.endpoint or options.model_command or settings.endpoint(settings.provider()))


def _to_stderr(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


class Model:
    """Safe to share between threads. Use it in a `with` block, or call `save`, so that a recording is written.

    A call that gives no usable reply raises ModelError. `notify` is told each message for the user once: the
    endpoint before its first call, and why calls stopped.
    """

    def __init__(
        self,
        options: ModelOptions | None = None,
        *,
        purpose: Purpose = "questions",
        notify: Callable[[str], None] = _to_stderr,
    ) -> None:
        self.options = options = options or ModelOptions()
        self._purpose = purpose
        self._calls = calls = Calls(options, notify)
        self.masker = calls.masker
        self.say_once = calls.say_once
        recorded = calls.replaying.models.get(purpose) if calls.replaying else None
        self._context = options.context or (recorded.context if recorded else None)
        self.endpoint: Source | None
        """None if the provider is not set up."""
        if options.model_command is None or options.replay:
            self.provider = options.endpoint.provider if options.endpoint else calls.settings.provider()
            self.endpoint = options.endpoint or calls.settings.endpoint(self.provider)
            named = options.model or calls.settings.model(self.provider)
            self.name = named or (recorded.name if recorded else self._default_name())
        else:
            self.endpoint = ModelCommand(options.model_command)
            self.provider, self.name = self.endpoint.provider, options.model or "the model command"
        self._set_up_hint = SET_UP_HINT
        self._first_sample = 0
        self.save()  # A recording that cannot be written is found out before anything is spent.

    def _default_name(self) -> str:
        provider = PROVIDERS[self.provider]
        return provider.drafting_model if self._purpose == "drafting" else provider.default_model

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
            other.name = other._default_name()
        other.name = name or other.name
        if provider in PROVIDERS:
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
        unlisted = _COMMAND_CONTEXT if isinstance(self.endpoint, ModelCommand) else _UNLISTED_CONTEXT
        return self._context or context_window(self.provider, self.name) or unlisted

    def chat(
        self,
        messages: Sequence[Message],
        *,
        tools: Sequence[Json] = (),
        temperature: float | None = None,
        max_tokens: int | None = None,
        sample: int = 0,
        under_test: bool = False,
    ) -> ModelReply:
        """A reply in plain text or tool calls. A tool is a `name`, a `description` and `parameters`.

        A model that is `under_test` gets the prompt unmasked and is never cached, and its reply comes back as it was
        given, even if `max_tokens` cut it. Its `sample` tells repeats apart in a recording.
        """
        sent = messages if under_test else self._masked(messages)
        request = ModelRequest(self.name, sent, tools=tools, temperature=temperature, max_tokens=max_tokens)
        if not under_test:
            return self._reply(request, sample, self._send_whole)
        return self._reply(self._as_recorded(request, sample), sample, self._send, reuse=False)

    def _as_recorded(self, request: ModelRequest, sample: int) -> ModelRequest:
        """Under version 1 of recordings, suites had other default models, and sent a temperature of 0 unasked."""
        if not self.options.replay:
            return request
        forms = [request]
        if self.provider in VERSION_1_DEFAULTS and self.name == self._default_name():
            forms.append(replace(request, model=VERSION_1_DEFAULTS[self.provider]))
        if request.temperature is None:
            forms += [replace(form, temperature=0) for form in forms]
        return next((form for form in forms if self._calls.is_recorded(form, sample)), request)

    def answers(self, messages: Sequence[Message], schema: Json, sample: int, likely_tokens: int) -> str:
        """The reply to masked questions. It is not kept whole: the caller gives each good answer to `keep_answer`."""
        request = ModelRequest(self.name, messages, schema=schema, temperature=self.options.temperature)
        key = digest(request.canonical(), sample + self._first_sample, self.provider)
        return self._fitting(self._calls.shared(key, lambda: self._send_whole(request, likely_tokens))).text

    def keep_answer(self, question: object, sample: int, asked: str, answer: str) -> None:
        """Caches and records one answer. `question` holds all that it depends on, and `asked` describes it."""
        self._calls.store(self.endpoint, self._answer_key(question, sample), asked, ModelReply(answer, model=self.name))

    def stored_answer(self, question: object, sample: int, asked: str) -> str | None:
        reply = self._calls.stored(self.endpoint, self._answer_key(question, sample), asked)
        return reply.text if reply else None

    def _answer_key(self, question: object, sample: int) -> str:
        settings = (self.name, self.context(), self.options.temperature, self.options.ask_alone)
        return digest(question, settings, sample + self._first_sample)

    def structured(
        self,
        messages: Sequence[Message],
        schema: Json,
        parse: Callable[[Any], T],
        *,
        temperature: float | None = None,
        sample: int = 0,
        already_masked: bool = False,
    ) -> T:
        """What `parse` makes of a JSON reply. Every object in `schema` must require all its keys and allow no others.

        If `parse` raises ValueError, the model is told why and has one more try. Only an accepted reply is kept.
        """

        def fault_in(reply: ModelReply) -> str:
            try:
                parse(json_in(reply.text))
            except (ValueError, msgspec.ValidationError) as error:
                return one_line(str(error), 300)
            return ""

        def corrected(request: ModelRequest) -> ModelReply:
            reply = self._send_whole(request)
            if not reply.too_long and (fault := fault_in(reply)):
                note = f"You replied: {reply.text}\nThat cannot be used: {fault}. Reply again, with the JSON alone."
                reply = self._send_whole(request.ending_with(note, schema))
                if not reply.too_long and (fault := fault_in(reply)):
                    raise Unusable(f"the model's reply could not be used, even after a correction: {fault}")
            return reply

        sent = messages if already_masked else self._masked(messages)
        reply = self._reply(ModelRequest(self.name, sent, schema=schema, temperature=temperature), sample, corrected)
        if fault := fault_in(reply):
            raise ModelError(f"the stored reply cannot be used: {fault}")
        return parse(json_in(reply.text))

    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        """One vector for each text. The model must be an embedding model: see `using`."""
        return self._reply(ModelRequest(self.name, texts=self.masker.value(texts)), 0, self._send).embeddings

    def save(self) -> None:
        """Writes the recording, if one was asked for."""
        if self._calls.recorder:
            self._calls.recorder.save(self._purpose, RecordedModel(self.name, self.context()))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.save()

    def _masked(self, messages: Sequence[Message]) -> list[Message]:
        return [{**message, "content": self.masker.value(message["content"])} for message in messages]

    def _reply(
        self, request: ModelRequest, sample: int, send: Callable[[ModelRequest], ModelReply], reuse: bool = True
    ) -> ModelReply:
        sample += self._first_sample
        return self._fitting(self._calls.reply(self.endpoint, request, sample, lambda: send(request), reuse=reuse))

    def _fitting(self, reply: ModelReply) -> ModelReply:
        if reply.too_long:
            raise TooLong(f"the prompt is too long for the context of {self.name}")
        return reply

    def _send(self, request: ModelRequest, likely_tokens: int = _TYPICAL_REPLY) -> ModelReply:
        if self.options.dry_run:
            tokens_out = 0 if request.texts else min(likely_tokens, request.max_tokens or likely_tokens)
            self._calls.ledger.estimate(self.provider, request, tokens_out)
            raise DryRun("not asked: this is a dry run")
        if self.endpoint is None:
            raise ModelError(f"no model is set up: {self._set_up_hint}")
        return self._calls.send(self.endpoint, request)

    def _send_whole(self, request: ModelRequest, likely_tokens: int = _TYPICAL_REPLY) -> ModelReply:
        reply = self._calls.masked(self._send(request, likely_tokens), request.canonical().decode())
        if reply.cut and not reply.too_long:
            raise Unusable("the model's reply was cut short")
        return reply

"""A model to call: chat, structured replies, answers to questions, and embeddings."""

import copy
import sys
from collections.abc import Callable, Sequence
from typing import Any, Self, TypeVar

import msgspec
from msgspec.structs import replace

from bjc_base.masking import Masker
from bjc_base.text import one_line
from bjc_models.calls import Calls
from bjc_models.command import ModelCommand
from bjc_models.endpoints import PROVIDERS, SET_UP_HINT, Endpoint, Environment
from bjc_models.ledger import Usage
from bjc_models.options import ModelOptions
from bjc_models.prices import context_window
from bjc_models.replies import DryRun, Json, Message, ModelError, ModelReply, ModelRequest, TooLong, Unusable, json_in
from bjc_models.stores import Purpose, RecordedModel, ReplyStore, digest

T = TypeVar("T")

_UNLISTED_CONTEXT = 32_000
_COMMAND_CONTEXT = 128_000
"""No coding agent's model has less."""
_TYPICAL_REPLY_TOKENS = 300
_VERSION_1_DEFAULTS = {
    "openai": "gpt-5-mini",
    "anthropic": "claude-haiku-4-5",
    "groq": "llama-3.1-8b-instant",
    "openrouter": "openai/gpt-4o-mini",
}
"""What a suite that named no model ran on, when recordings were of version 1."""


def is_configured(options: ModelOptions) -> bool:
    """Whether there is a server, a command or a recording to answer."""
    found = Environment()
    return bool(options.replay or options.endpoint or options.model_command or found.endpoint(found.provider()))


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
        self._environment = environment = Environment()
        given_key = options.endpoint.key if options.endpoint else ""
        self.masker = Masker(options.mask, secrets=[*environment.keys_in_file, given_key])
        self._calls = Calls(options, self.masker, notify)
        self.say_once = self._calls.say_once
        self._ledger = self._calls.ledger
        self._store = ReplyStore(options, self.masker, self.say_once)
        self.set_up_hint = SET_UP_HINT
        self._first_sample = 0

        recorded = self._store.replaying.models.get(purpose) if self._store.replaying else None
        self._context = options.context or (recorded.context if recorded else None)
        self.endpoint: Endpoint | ModelCommand | None
        """None if the provider is not set up."""
        if options.model_command is None or options.replay:
            self.provider = options.endpoint.provider if options.endpoint else environment.provider()
            self.endpoint = options.endpoint or environment.endpoint(self.provider)
            named = options.model or environment.model(self.provider)
            self.name = named or (recorded.name if recorded else self._default_name())
        else:
            self.endpoint = ModelCommand(options, self.masker, self.say_once, self._ledger.count_call)
            self.provider = self.endpoint.provider
            self.name = options.model or "the model command"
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
            other.provider, other.endpoint = provider, self._environment.endpoint(provider)
            other.name = other._default_name()
        other.name = name or other.name
        if provider in PROVIDERS:
            other.set_up_hint = f"set {PROVIDERS[provider].key_variable}"
        return other

    @property
    def usage(self) -> Usage:
        return copy.copy(self._ledger.usage)

    @property
    def available(self) -> bool:
        """Whether a call can be answered, or in a dry run counted."""
        return bool(self.endpoint or self.options.replay or self.options.dry_run)

    def context(self) -> int:
        """How many tokens a prompt and its reply may take together."""
        unlisted = _COMMAND_CONTEXT if isinstance(self.endpoint, ModelCommand) else _UNLISTED_CONTEXT
        return self._context or context_window(self.provider, self.name) or unlisted

    def save(self) -> None:
        """Writes the recording, if one was asked for."""
        if self.options.record:
            self._store.save(self._purpose, RecordedModel(self.name, self.context()))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.save()

    # For suites.

    def chat(self, messages: Sequence[Message], *, sample: int = 0, **settings: Any) -> ModelReply:
        """The reply of a model under test, even if `max_tokens` cut it. Nothing is cached, or masked on the way.

        `settings` are those of a ModelRequest. `sample` tells repeats apart in a recording.
        """
        request = self._as_recorded(ModelRequest(self.name, messages, **settings), sample)
        reply = self._replayed(request, sample) if self.options.replay else self._send(request)
        if self.options.record:
            masked = reply.masked(self.masker)
            self._store.record(self._key(request, sample), request.ending, masked, altered=masked != reply)
        return self._fitting(reply)

    def _as_recorded(self, request: ModelRequest, sample: int) -> ModelRequest:
        """Under version 1 of recordings, suites had other default models, and sent a temperature of 0 unasked."""
        if not self._store.replaying:
            return request
        forms = [request]
        if self.provider in _VERSION_1_DEFAULTS and self.name == self._default_name():
            forms.append(replace(request, model=_VERSION_1_DEFAULTS[self.provider]))
        if request.temperature is None:
            forms += [replace(form, temperature=0) for form in forms]
        return next((form for form in forms if self._key(form, sample) in self._store.replaying.replies), request)

    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        """One vector for each text. The model must be an embedding model: see `using`."""
        return self._cached(ModelRequest(self.name, texts=self.masker.value(texts)), self._send).embeddings

    # For drafting.

    def structured(self, messages: Sequence[Message], schema: Json, parse: Callable[[Any], T]) -> T:
        """What `parse` makes of a JSON reply. Every object in `schema` must require all its keys and allow no others.

        If `parse` raises ValueError, the model is told why and has one more try. Only an accepted reply is kept.
        """

        def fault_in(reply: ModelReply) -> str:
            try:
                parse(json_in(reply.text))
            except (ValueError, msgspec.ValidationError) as error:
                return one_line(str(error), 300)
            return ""

        def send_and_correct(request: ModelRequest) -> ModelReply:
            reply = self._whole_reply(request)
            if not reply.too_long and (fault := fault_in(reply)):
                note = f"You replied: {reply.text}\nThat cannot be used: {fault}. Reply again, with the JSON alone."
                reply = self._whole_reply(request.ending_with(note, schema))
                if not reply.too_long and (fault := fault_in(reply)):
                    raise Unusable(f"the model's reply could not be used, even after a correction: {fault}")
            return reply

        masked = [{**message, "content": self.masker.value(message["content"])} for message in messages]
        reply = self._cached(ModelRequest(self.name, masked, schema), send_and_correct)
        if fault := fault_in(reply):
            raise ModelError(f"the stored reply cannot be used: {fault}")
        return parse(json_in(reply.text))

    # For a judge's questions.

    def answers(self, messages: Sequence[Message], schema: Json, sample: int, likely_tokens: int = 0) -> str:
        """The reply to masked questions. It is not kept whole: the caller gives each good answer to `keep_answer`."""
        request = ModelRequest(self.name, messages, schema, temperature=self.options.temperature)
        if self.options.replay:  # Version 1 did record it whole.
            return self._fitting(self._replayed(request, sample)).text
        key = digest(self._key(request, sample), self.provider)
        return self._fitting(self._calls.shared(key, lambda: self._whole_reply(request, likely_tokens))).text

    def keep_answer(self, question: object, sample: int, asked: str, answer: str) -> None:
        """Caches and records one answer. `question` holds all that it depends on, and `asked` describes it."""
        self._store.keep(self._answer_key(question, sample), self._source, asked, ModelReply(answer, model=self.name))

    def stored_answer(self, question: object, sample: int, asked: str) -> str | None:
        reply = self._find(self._answer_key(question, sample), asked)
        return reply.text if reply else None

    def _answer_key(self, question: object, sample: int) -> str:
        settings = (self.name, self.context(), self.options.temperature, self.options.ask_alone)
        return digest(question, settings, sample + self._first_sample)

    # Finding a reply, or calling for one.

    def _key(self, request: ModelRequest, sample: int = 0) -> str:
        return digest(request.canonical(), sample + self._first_sample)

    @property
    def _source(self) -> object:
        return self.endpoint.identity if self.endpoint else None

    def _find(self, key: str, asked: str) -> ModelReply | None:
        if reply := self._store.find(key, self._source, asked):
            self._ledger.hit()
        return reply

    def _replayed(self, request: ModelRequest, sample: int = 0) -> ModelReply:
        if reply := self._find(self._key(request, sample), request.ending):
            return reply
        file = self.options.replay
        raise ModelError(f"{file} holds no reply from {request.model} to this; run with --record to add it")

    def _cached(self, request: ModelRequest, send: Callable[[ModelRequest], ModelReply]) -> ModelReply:
        if self.options.replay:
            return self._fitting(self._replayed(request))
        key = self._key(request)

        def fetch() -> ModelReply:
            if (reply := self._find(key, request.ending)) is None:
                reply = send(request)
                self._store.keep(key, self._source, request.ending, reply)
            return reply

        return self._fitting(self._calls.shared(digest(key, self._source), fetch))

    def _fitting(self, reply: ModelReply) -> ModelReply:
        """A refusal for length is a reply until here, so that it is recorded and replays as it happened."""
        if reply.too_long:
            raise TooLong(f"the prompt is too long for the context of {self.name}")
        return reply

    def _send(self, request: ModelRequest, likely_tokens: int = _TYPICAL_REPLY_TOKENS) -> ModelReply:
        if self.options.dry_run:
            tokens_out = 0 if request.texts else min(likely_tokens, request.max_tokens or likely_tokens)
            self._ledger.estimate(self.provider, request, tokens_out)
            raise DryRun("not asked: this is a dry run")
        if self.endpoint is None:
            raise ModelError(f"no model is set up: {self.set_up_hint}")
        return self._calls.send(self.endpoint, request)

    def _whole_reply(self, request: ModelRequest, likely_tokens: int = _TYPICAL_REPLY_TOKENS) -> ModelReply:
        """Masked, and not cut short."""
        reply = self._send(request, likely_tokens).masked(self.masker, sent=request.canonical().decode())
        if reply.cut and not reply.too_long:
            raise Unusable("the model's reply was cut short")
        return reply

"""The providers that call out: those of the model layer, and a user's own."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from time import sleep
from typing import TYPE_CHECKING, SupportsFloat, TypeVar

from bjc_suites.parts import Invalid, NotScored, Provider, Reply, Request

if TYPE_CHECKING:
    from bjc_models.model import Model

T = TypeVar("T")

_EMBEDDING_MODELS = {"openai": "text-embedding-3-small", "openrouter": "openai/text-embedding-3-small"}
_FIRST_PAUSE_SECONDS = 0.2


class HostedProvider(Provider):
    """openai, anthropic, groq or openrouter."""

    def __init__(self, name: str, models: "Model") -> None:
        self._name = name
        self._model = models.using(name)
        self.embeds = name in _EMBEDDING_MODELS
        if not self._model.available:
            hint = f"{self._model.set_up_hint}, or try the suite with --provider mock"
            raise Invalid(f"the provider `{name}` is not set up", hint=hint)

    def complete(self, request: Request) -> Reply:
        model = self._model.using(self._name, request.model)
        reply = model.chat(
            request.messages,
            tools=request.tools or (),
            temperature=request.temperature,
            max_tokens=request.max_tokens,
            sample=request.repeat,
        )
        if reply.cut and not (reply.text.strip() or reply.tool_calls):
            raise NotScored("the model ran out of tokens before it gave any output; raise `maxTokens`")
        return Reply(reply.text, reply.model or model.name, reply.latency_ms, reply.cost, reply.tool_calls)

    def samples(self, request: Request) -> bool:
        return request.temperature != 0

    def embed(self, texts: Sequence[str], model: str | None) -> list[list[float]]:
        return self._model.using(self._name, model or _EMBEDDING_MODELS[self._name]).embed(texts)


class UserProvider(Provider):
    """Holds a user's provider to what the built-in ones do: a failure is retried, and a reply is checked."""

    def __init__(self, provider: Provider, retries: int) -> None:
        self._provider = provider
        self._retries = retries
        self.embeds = provider.embeds

    def complete(self, request: Request) -> Reply:
        reply = self._retried(lambda: self._provider.complete(request))
        if not (isinstance(reply, Reply) and isinstance(reply.output, str)):
            raise NotScored(f"the provider returned {reply!r}, and must return `bjc.Reply(TEXT)`")
        if not all(isinstance(amount, SupportsFloat | None) for amount in (reply.latency_ms, reply.cost_usd)):
            raise NotScored("the provider's `latency_ms` and `cost_usd` must each be a number or None")
        return reply

    def samples(self, request: Request) -> bool:
        return self._provider.samples(request)

    def embed(self, texts: Sequence[str], model: str | None) -> Sequence[Sequence[float]]:
        return self._retried(lambda: self._provider.embed(texts, model))

    def _retried(self, call: Callable[[], T]) -> T:
        for attempt in range(self._retries):
            with suppress(Exception):
                return call()
            sleep(_FIRST_PAUSE_SECONDS * 2**attempt)
        return call()

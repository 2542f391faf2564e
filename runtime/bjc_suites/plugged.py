"""A user's own provider, held to what the built-in ones do: a failure is retried, and a reply is checked."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from time import sleep
from typing import TypeVar

from bjc_suites.parts import NotScored, Provider, Reply, Request

T = TypeVar("T")

_FIRST_PAUSE_SECONDS = 0.2


class Plugged(Provider):
    def __init__(self, provider: Provider, retries: int) -> None:
        self._provider = provider
        self._retries = retries
        self.embeds = provider.embeds

    def complete(self, request: Request) -> Reply:
        reply = self._retried(lambda: self._provider.complete(request))
        if not (isinstance(reply, Reply) and isinstance(reply.output, str)):
            raise NotScored(f"the provider returned {reply!r}, and must return `bjc.Reply(TEXT)`")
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

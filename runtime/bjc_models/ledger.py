"""Counts calls, tokens and cost, and holds a run to its limits."""

import threading
from collections.abc import Callable

from msgspec import Struct

from bjc_base.text import counted
from bjc_models.options import ModelOptions
from bjc_models.prices import price
from bjc_models.replies import ModelError, ModelReply, ModelRequest

_LONG_REPLY = 4000


class Usage(Struct):
    calls: int = 0
    """Requests that were sent, retries included."""
    cache_hits: int = 0
    """Replies and answers that came from the cache, a recording, or an identical call in flight."""
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = 0.0
    """In US dollars; None once any call's cost is unknown."""
    estimated: bool = False

    def __bool__(self) -> bool:
        return bool(self.calls or self.cache_hits or self.estimated)

    def __str__(self) -> str:
        cost = "cost unknown" if self.cost is None else f"${self.cost:,.4f}"
        tokens = f"{counted(self.input_tokens, 'token')} in, {self.output_tokens:,} out"
        figures = f"{counted(self.calls, 'model call')}, {counted(self.cache_hits, 'cache hit')}, {tokens}, {cost}"
        return f"dry run, estimated: {figures}" if self.estimated else figures

    def add(self, reply: ModelReply) -> None:
        self.input_tokens += reply.input_tokens
        self.output_tokens += reply.output_tokens
        self.cost = None if self.cost is None or reply.cost is None else self.cost + reply.cost


class Ledger:
    def __init__(self, options: ModelOptions, notify: Callable[[str], None]) -> None:
        self.usage = Usage(estimated=options.dry_run)
        self._options = options
        self._notify = notify
        self._changed = threading.Condition()
        self._in_flight: list[float] = []
        """What is set aside for each call under way."""
        self._spent = 0.0
        self._most_beyond_prompt: float | None = None
        """The most that a call has cost above the forecast for its prompt."""

    def hit(self) -> None:
        with self._changed:
            self.usage.cache_hits += 1

    def count_call(self) -> None:
        """Comes before each request that goes out, so that no retry can pass the limit."""
        with self._changed:
            if (limit := self._options.max_calls) is not None and self.usage.calls >= limit:
                raise self._refuse(f"--max-calls {limit} was reached; raise it to go on")
            self.usage.calls += 1

    def estimate(self, provider: str, request: ModelRequest, tokens_out: int) -> None:
        cost = price(provider, request.model, request.tokens, tokens_out)
        with self._changed:
            self.usage.calls += 1
            self.usage.add(ModelReply(input_tokens=request.tokens, output_tokens=tokens_out, cost=cost))

    def spend(self, provider: str, request: ModelRequest, send: Callable[[ModelRequest], ModelReply]) -> ModelReply:
        """Makes the call once the limit on cost allows it."""
        prompt_cost, long_reply_cost = self._forecast(provider, request)

        def worst_case() -> float:
            return max(long_reply_cost, prompt_cost + 2 * (self._most_beyond_prompt or 0))

        with self._changed:
            self._changed.wait_for(lambda: self._has_room(worst_case()))
            self._admit(prompt_cost + (self._most_beyond_prompt or 0))
            self._in_flight.append(reserved := worst_case())
        reply = ModelReply(cost=0)
        try:
            reply = send(request)
            return reply
        finally:
            with self._changed:
                self._in_flight.remove(reserved)
                if cost := long_reply_cost if reply.cost is None else reply.cost:
                    self._spent += cost
                    self._most_beyond_prompt = max(self._most_beyond_prompt or 0, cost - prompt_cost)
                self.usage.add(reply)
                self._changed.notify_all()

    def _forecast(self, provider: str, request: ModelRequest) -> tuple[float, float]:
        """What the call costs with no reply, and with a long one."""
        if self._options.max_cost is None:
            return 0, 0
        least, most = (
            price(provider, request.model, request.tokens, n) for n in (0, request.max_tokens or _LONG_REPLY)
        )
        if least is None or most is None:
            raise self._refuse(f"--max-cost cannot be kept, as no price is known for {request.model}; use --max-calls")
        return least, most

    def _has_room(self, cost: float) -> bool:
        """Calls go one at a time until one has shown what they cost, and again near the limit."""
        limit = self._options.max_cost
        if limit is None or not self._in_flight:
            return True
        return self._most_beyond_prompt is not None and self._spent + sum(self._in_flight) + cost <= limit

    def _admit(self, likely: float) -> None:
        if (limit := self._options.max_cost) is not None and self._spent + likely >= limit:
            raise self._refuse(f"--max-cost {limit:g} was reached; raise it to go on")

    def _refuse(self, message: str) -> ModelError:
        self._notify(message)
        return ModelError(message)

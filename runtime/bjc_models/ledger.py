"""Counts calls, tokens and cost, and holds a run to its limits."""

import threading
from collections.abc import Callable

from msgspec import Struct

from bjc_base.text import counted
from bjc_models.options import ModelOptions
from bjc_models.prices import price
from bjc_models.replies import ModelError, ModelReply, ModelRequest

_LONG_REPLY_TOKENS = 4000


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
    """A call's cost is known only once it ends, so each one under way reserves its worst case.

    A call joins others only if what is spent, what is reserved and its own worst case all fit under `--max-cost`.
    With $1 left and worst cases of $0.40, two calls run and a third waits. Alone, a call needs only its likely cost.
    """

    def __init__(self, options: ModelOptions, notify: Callable[[str], None]) -> None:
        self.usage = Usage(estimated=options.dry_run)
        self._options = options
        self._notify = notify
        self._changed = threading.Condition()
        self._reserved: list[float] = []
        self._spent = 0.0
        self._dearest_reply = 0.0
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
        limit = self._options.max_cost
        prompt_cost, long_reply_cost = (0.0, 0.0) if limit is None else self._forecast(provider, request)

        def worst_case() -> float:
            return max(long_reply_cost, prompt_cost + 2 * self._dearest_reply)

        with self._changed:
            if limit is not None:
                self._changed.wait_for(lambda: self._may_start(worst_case(), limit))
                if self._spent + prompt_cost + self._dearest_reply >= limit:
                    raise self._refuse(f"--max-cost {limit:g} was reached; raise it to go on")
            self._reserved.append(reserved := worst_case())
        reply = ModelReply(cost=0)
        try:
            reply = send(request)
            return reply
        finally:
            cost = long_reply_cost if reply.cost is None else reply.cost
            with self._changed:
                self._reserved.remove(reserved)
                self._spent += cost
                self._dearest_reply = max(self._dearest_reply, cost - prompt_cost)
                self.usage.add(reply)
                self._changed.notify_all()

    def _forecast(self, provider: str, request: ModelRequest) -> tuple[float, float]:
        """What the call costs with no reply, and with a long one."""
        least = price(provider, request.model, request.tokens, 0)
        most = price(provider, request.model, request.tokens, request.max_tokens or _LONG_REPLY_TOKENS)
        if least is None or most is None:
            raise self._refuse(f"--max-cost cannot be kept, as no price is known for {request.model}; use --max-calls")
        return least, most

    def _may_start(self, cost: float, limit: float) -> bool:
        """Calls go one at a time until one has shown what they cost, and again near the limit."""
        if not self._reserved:
            return True
        return self._spent > 0 and self._spent + sum(self._reserved) + cost <= limit

    def _refuse(self, message: str) -> ModelError:
        self._notify(message)
        return ModelError(message)

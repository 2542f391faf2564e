"""The calls of one run, whichever of its models makes them: so many at a time, within the limits, and none twice."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TYPE_CHECKING

from bjc_base.masking import Masker
from bjc_base.text import printable
from bjc_models.command import ModelCommand
from bjc_models.endpoints import Endpoint
from bjc_models.ledger import Ledger
from bjc_models.options import ModelOptions
from bjc_models.replies import DryRun, ModelReply, ModelRequest

if TYPE_CHECKING:
    from bjc_models.transport import Transport


class Calls:
    def __init__(self, options: ModelOptions, masker: Masker, notify: Callable[[str], None]) -> None:
        self.ledger = Ledger(options, self.say_once)
        self._options = options
        self._masker = masker
        self._notify = notify
        self._said: set[str] = set()
        self._lock = threading.RLock()
        self._slots = threading.Semaphore(options.concurrency)
        self._transports: dict[tuple[str, str], Transport] = {}
        self._in_flight: dict[str, Future[ModelReply]] = {}

    def say_once(self, message: str) -> None:
        with self._lock:
            if message not in self._said:
                self._said.add(message)
                self._notify(printable(message))

    def shared(self, key: str, fetch: Callable[[], ModelReply]) -> ModelReply:
        """Threads that want the same key at the same moment share one `fetch`."""
        mine: Future[ModelReply] = Future()
        first = self._in_flight.setdefault(key, mine)
        if first is not mine:
            if isinstance(first.exception(), DryRun | None):
                self.ledger.hit()
            return first.result()
        try:
            mine.set_result(fetch())
        except BaseException as error:
            mine.set_exception(error)
        if not isinstance(mine.exception(), DryRun):  # A counted call stays, as its reply would in the cache.
            del self._in_flight[key]
        return mine.result()

    def send(self, target: Endpoint | ModelCommand, request: ModelRequest) -> ModelReply:
        sender = self._transport(target) if isinstance(target, Endpoint) else target
        with self._slots:
            sender.wait_for_turn(request.model)
            return self.ledger.spend(target.provider, request, sender.send)

    def _transport(self, endpoint: Endpoint) -> "Transport":
        with self._lock:
            from bjc_models.transport import Transport

            if endpoint.identity not in self._transports:
                transport = Transport(endpoint, self._options, self._masker, self.say_once, self.ledger.count_call)
                self._transports[endpoint.identity] = transport
            return self._transports[endpoint.identity]

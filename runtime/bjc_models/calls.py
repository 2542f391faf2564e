"""What all the models of one run share: settings, limits, the cache, recordings and connections."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from bjc_base.errors import BjcError
from bjc_base.masking import Masker
from bjc_base.text import printable
from bjc_models.endpoints import Endpoint, Settings
from bjc_models.ledger import Ledger
from bjc_models.options import ModelOptions
from bjc_models.replies import DryRun, ModelError, Reply, Request
from bjc_models.stores import Cache, Recorded, Recorder, read_recording

if TYPE_CHECKING:
    from bjc_models.transport import Transport


def _digest(*parts: object) -> str:
    return sha256(repr(parts).encode()).hexdigest()


class Calls:
    def __init__(self, options: ModelOptions, notify: Callable[[str], None]) -> None:
        self.options = options
        self.settings = Settings()
        own_key = options.endpoint.key if options.endpoint else ""
        self.masker = Masker(options.mask, secrets=[*self.settings.keys, own_key])
        self.ledger = Ledger(options, self.say_once)
        self.replaying = read_recording(Path(options.replay)) if options.replay else None
        self.recorder = Recorder(Path(options.record)) if options.record and not options.dry_run else None
        self._cache = Cache() if options.cache else None
        self._notify = notify
        self._said: set[str] = set()
        self._lock = threading.RLock()
        self._slots = threading.Semaphore(options.concurrency)
        self._transports: dict[str, Transport] = {}
        self._in_flight: dict[str, Future[Reply]] = {}

    def say_once(self, message: str) -> None:
        with self._lock:
            if message not in self._said:
                self._said.add(message)
                self._notify(printable(message))

    def reply(
        self, endpoint: Endpoint | None, request: Request, sample: int, fetch: Callable[[], Reply], *, reuse: bool
    ) -> Reply:
        """From the recording, the cache or an identical call in flight, and failing those from `fetch`."""
        # A recording leaves the endpoint out, so that it replays where none is set up.
        key = _digest(request.canonical(), sample)
        if self.replaying:
            reply = self._replayed(self.replaying.replies.get(key), request.model)
        elif reuse:
            reply = self._shared(_digest(key, endpoint and (endpoint.provider, endpoint.url)), fetch)
        else:
            reply = fetch()
        if self.recorder:
            last = request.messages[-1]["content"] if request.messages else request.texts[-1]
            asked = " ".join(self.masker.text(str(last)).split())[-300:]
            kept = reply if reuse else self.masked(reply)
            self.recorder.add(key, Recorded(asked, _for_keeping(kept), altered=kept != reply))
        return reply

    def _replayed(self, recorded: Recorded | None, model: str) -> Reply:
        if recorded is None:
            raise ModelError(f"{self.options.replay} holds no reply from {model} to this; run with --record to add it")
        if recorded.altered:
            raise ModelError(f"the reply held a secret, which {self.options.replay} masks; run this without --replay")
        self.ledger.hit()
        return recorded.reply

    def _shared(self, key: str, fetch: Callable[[], Reply]) -> Reply:
        mine: Future[Reply] = Future()
        first = self._in_flight.setdefault(key, mine)
        if first is not mine:
            if isinstance(first.exception(), DryRun | None):
                self.ledger.hit()
            return _for_keeping(first.result())
        try:
            mine.set_result(self._cached(key, fetch))
        except BaseException as error:
            mine.set_exception(error)
        if not isinstance(mine.exception(), DryRun):  # It stays, as the real reply would in the cache.
            del self._in_flight[key]
        return mine.result()

    def _cached(self, key: str, fetch: Callable[[], Reply]) -> Reply:
        if self._cache and (reply := self._cache.get(key)):
            self.ledger.hit()
            return reply
        reply = fetch()
        if self._cache and not reply.too_long:
            try:
                self._cache.put(key, _for_keeping(reply))
            except (BjcError, OSError):
                self.say_once(f"replies are not cached, as {self._cache.folder} cannot be written; set BJC_CACHE_DIR")
        return reply

    def send(self, endpoint: Endpoint, request: Request) -> Reply:
        """One call, within the limits."""
        with self._lock:
            if (transport := self._transports.get(name := f"{endpoint.provider} {endpoint.url}")) is None:
                from bjc_models.transport import Transport

                transport = Transport(endpoint, self.options, self.masker, self.say_once, self.ledger.count_call)
                self._transports[name] = transport

        def announced(request: Request) -> Reply:
            source = f" (from {endpoint.dotenv})" if endpoint.dotenv else ""
            self.say_once(f"calling {request.model} at {endpoint}{source}")
            return transport.send(request)

        with self._slots:
            transport.wait_for_turn(request.model)
            return self.ledger.spend(endpoint.provider, request, announced)

    def masked(self, reply: Reply, sent: str = "") -> Reply:
        """A field that only repeats the masked request, such as an id or a choice, stays whatever the patterns say."""

        def field(value: object) -> object:
            if isinstance(value, list):
                return [field(item) for item in value]
            return value if isinstance(value, str) and value in sent else self.masker.value(value)

        try:
            value = reply.json()
            masked = {field(key): field(item) for key, item in value.items()}
            text = reply.text if masked == value else msgspec.json.encode(masked).decode()
        except (ValueError, AttributeError):
            text = self.masker.text(reply.text)
        calls = [replace(call, arguments=self.masker.value(call.arguments)) for call in reply.tool_calls]
        return replace(reply, text=text, tool_calls=calls, model=self.masker.text(reply.model))


def _for_keeping(reply: Reply) -> Reply:
    return replace(reply, latency_ms=None)

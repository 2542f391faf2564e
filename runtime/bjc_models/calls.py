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
from bjc_models.command import ModelCommand
from bjc_models.endpoints import Endpoint, Environment
from bjc_models.ledger import Ledger
from bjc_models.options import ModelOptions
from bjc_models.replies import DryRun, ModelError, ModelReply, ModelRequest, json_in
from bjc_models.stores import Cache, Recorded, Recorder, read_recording

if TYPE_CHECKING:
    from bjc_models.transport import Transport


Source = Endpoint | ModelCommand
"""What gives the replies."""


def digest(*parts: object) -> str:
    return sha256(repr(parts).encode()).hexdigest()


def _cache_key(key: str, source: Source | None) -> str:
    """A recording's key leaves the source out, so that it replays where none is set up."""
    if isinstance(source, ModelCommand):
        return digest(key, source.words)
    return digest(key, source and (source.provider, source.url))


class Calls:
    def __init__(self, options: ModelOptions, notify: Callable[[str], None]) -> None:
        self.options = options
        self.settings = Environment()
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
        self._in_flight: dict[str, Future[ModelReply]] = {}

    def say_once(self, message: str) -> None:
        with self._lock:
            if message not in self._said:
                self._said.add(message)
                self._notify(printable(message))

    def reply(
        self, source: Source | None, request: ModelRequest, sample: int, fetch: Callable[[], ModelReply], *, reuse: bool
    ) -> ModelReply:
        """From the recording, the cache or an identical call in flight, and failing those from `fetch`."""
        key = digest(request.canonical(), sample)
        if self.replaying:
            reply = self._replayed(self.replaying.replies.get(key), request.model)
        elif reuse:
            cache_key = _cache_key(key, source)
            reply = self.shared(cache_key, lambda: self._from_cache(cache_key) or self._to_cache(cache_key, fetch()))
        else:
            reply = fetch()
        if self.recorder:
            last = request.messages[-1]["content"] if request.messages else request.texts[-1]
            self._record(key, str(last), reply, reply if reuse else self.masked(reply))
        return reply

    def is_recorded(self, request: ModelRequest, sample: int) -> bool:
        return self.replaying is not None and digest(request.canonical(), sample) in self.replaying.replies

    def stored(self, source: Source | None, key: str, asked: str) -> ModelReply | None:
        """What `store` was given under that key, in this run or an earlier one."""
        if self.replaying:
            recorded = self.replaying.replies.get(key)
            reply = self._replayed(recorded, "") if recorded else None
        else:
            reply = self._from_cache(_cache_key(key, source))
        if reply:
            self._record(key, asked, reply, reply)
        return reply

    def store(self, source: Source | None, key: str, asked: str, reply: ModelReply) -> None:
        self._to_cache(_cache_key(key, source), reply)
        self._record(key, asked, reply, reply)

    def _record(self, key: str, asked: str, reply: ModelReply, masked: ModelReply) -> None:
        if self.recorder:
            ending = " ".join(self.masker.text(asked).split())[-300:]
            self.recorder.add(key, Recorded(ending, _for_keeping(masked), altered=masked != reply))

    def _replayed(self, recorded: Recorded | None, model: str) -> ModelReply:
        if recorded is None:
            raise ModelError(f"{self.options.replay} holds no reply from {model} to this; run with --record to add it")
        if recorded.altered:
            raise ModelError(f"the reply held a secret, which {self.options.replay} masks; run this without --replay")
        self.ledger.hit()
        return recorded.reply

    def shared(self, key: str, fetch: Callable[[], ModelReply]) -> ModelReply:
        """Threads that want the same key at the same moment share one `fetch`."""
        mine: Future[ModelReply] = Future()
        first = self._in_flight.setdefault(key, mine)
        if first is not mine:
            if isinstance(first.exception(), DryRun | None):
                self.ledger.hit()
            return _for_keeping(first.result())
        try:
            mine.set_result(fetch())
        except BaseException as error:
            mine.set_exception(error)
        if not isinstance(mine.exception(), DryRun):  # It stays, as the real reply would in the cache.
            del self._in_flight[key]
        return mine.result()

    def _from_cache(self, key: str) -> ModelReply | None:
        reply = self._cache.get(key) if self._cache else None
        if reply:
            self.ledger.hit()
        return reply

    def _to_cache(self, key: str, reply: ModelReply) -> ModelReply:
        if self._cache and not reply.too_long:
            try:
                self._cache.put(key, _for_keeping(reply))
            except (BjcError, OSError):
                self.say_once(f"replies are not cached, as {self._cache.folder} cannot be written; set BJC_CACHE_DIR")
        return reply

    def send(self, source: Source, request: ModelRequest) -> ModelReply:
        """One call, within the limits."""
        if isinstance(source, Endpoint):
            return self._send_over_http(source, request)

        def run(request: ModelRequest) -> ModelReply:
            self.say_once(f"running {self.masker.text(str(source))}")
            return source.send(request, self.options.timeout, self.masker, self.ledger.count_call)

        with self._slots:
            return self.ledger.spend(source.provider, request, run)

    def _send_over_http(self, endpoint: Endpoint, request: ModelRequest) -> ModelReply:
        with self._lock:
            if (transport := self._transports.get(name := f"{endpoint.provider} {endpoint.url}")) is None:
                from bjc_models.transport import Transport

                transport = Transport(endpoint, self.options, self.masker, self.say_once, self.ledger.count_call)
                self._transports[name] = transport

        def announced(request: ModelRequest) -> ModelReply:
            source = f" (from {endpoint.dotenv})" if endpoint.dotenv else ""
            self.say_once(f"calling {request.model} at {endpoint}{source}")
            return transport.send(request)

        with self._slots:
            transport.wait_for_turn(request.model)
            return self.ledger.spend(endpoint.provider, request, announced)

    def masked(self, reply: ModelReply, sent: str = "") -> ModelReply:
        """A field that only repeats the masked request, such as an id or a choice, stays whatever the patterns say."""

        def field(value: object) -> object:
            if isinstance(value, list):
                return [field(item) for item in value]
            if isinstance(value, dict):
                return {field(key): field(item) for key, item in value.items()}
            return value if isinstance(value, str) and value in sent else self.masker.value(value)

        try:
            value = json_in(reply.text)
            masked = {field(key): field(item) for key, item in value.items()}
            text = reply.text if masked == value else msgspec.json.encode(masked).decode()
        except (ValueError, AttributeError):
            text = self.masker.text(reply.text)
        calls = [replace(call, arguments=self.masker.value(call.arguments)) for call in reply.tool_calls]
        return replace(reply, text=text, tool_calls=calls, model=self.masker.text(reply.model))


def _for_keeping(reply: ModelReply) -> ModelReply:
    return replace(reply, latency_ms=None)

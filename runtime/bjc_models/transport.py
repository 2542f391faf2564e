"""Sends requests to one endpoint with the `openai` client, and stops when more of them would be futile."""

import json
import re
import threading
from collections.abc import Callable
from typing import Any

import msgspec
import openai

from bjc_base.masking import MASK, Masker
from bjc_base.text import one_line
from bjc_models.endpoints import Endpoint
from bjc_models.options import ModelOptions
from bjc_models.prices import price
from bjc_models.replies import Json, ModelError, Reply, Request
from bjc_models.wire import read_usage, wire_for

_HEAD_START = 1.0
"""Seconds that the first call runs alone, so that a refused key is sent only once."""
_OUTAGE = 20
"""Calls in a row that fail after all their retries before the server is given up on."""
_TOO_LONG = r"(?i)context[ _](length|window|size)|(prompt|input) is too long|too many (input )?tokens"


class _Client(openai.OpenAI):
    before_request: Callable[[], None]

    def _prepare_request(self, request: Any) -> None:
        """The client's hook for each attempt. Unlike an HTTP hook's, what it raises is not retried."""
        self.before_request()
        super()._prepare_request(request)


class Transport:
    def __init__(
        self,
        endpoint: Endpoint,
        options: ModelOptions,
        masker: Masker,
        notify: Callable[[str], None],
        count_call: Callable[[], None],
    ) -> None:
        self._endpoint = endpoint
        self._masker = masker
        self._notify = notify
        self._timeout = options.timeout
        url, _, query = endpoint.url.partition("?")
        self._query = f"?{query}" if query else ""
        self._client = _Client(
            base_url=url.removesuffix("/v1") if endpoint.provider == "anthropic" else url,
            api_key="unused",  # The headers carry the key. Without this, the client would take OPENAI_API_KEY.
            timeout=openai.Timeout(options.timeout, connect=min(options.timeout, 10)),
            max_retries=options.retries,
        )
        self._client.before_request = count_call
        self._headers = self._choose_headers()
        self._lock = threading.Lock()
        self._first = threading.Lock()
        self._heard = threading.Event()
        self._succeeded: set[str] = set()
        self._failures = 0
        self._stopped = ""
        self._schema_refused: set[str] = set()
        self._unusable: dict[str, str] = {}

    def _choose_headers(self) -> dict[str, str | openai.Omit]:
        endpoint = self._endpoint
        headers: dict[str, str | openai.Omit] = {"Authorization": openai.omit}
        if endpoint.provider != "openai" or endpoint.dotenv:  # The client adds headers from OPENAI_* variables.
            plain = ("Accept", "Content-Type", "User-Agent")
            headers |= {name: openai.omit for name in self._client.default_headers if name not in plain}
        if endpoint.provider == "anthropic":
            headers["anthropic-version"] = "2023-06-01"
        if endpoint.key and endpoint.provider == "anthropic":
            headers["x-api-key"] = endpoint.key
        elif endpoint.key:
            headers["Authorization"] = f"Bearer {endpoint.key}"
        return {**headers, **endpoint.headers}

    def wait_for_turn(self, model: str) -> None:
        """Raises if calls have stopped. Otherwise `send` may follow."""
        if not self._first.acquire(blocking=False):
            self._heard.wait(_HEAD_START)
            self._heard.set()
        if reason := self._stopped or self._unusable.get(model):
            raise ModelError(reason)

    def send(self, request: Request) -> Reply:
        try:
            reply = self._exchange(request)
        except openai.APIStatusError as error:
            return self._refused(request, error)
        except openai.APITimeoutError:
            hint = "raise --model-timeout or lower --concurrency"
            raise self._outage(f"{self._endpoint} gave no reply in {self._timeout:g} s; {hint}") from None
        except openai.OpenAIError as error:
            message = f"cannot reach {self._endpoint} ({self._safe(error.__cause__ or error)}); check that it is up"
            raise self._outage(message, hopeless=not self._succeeded and self._failures > 0) from None
        finally:
            self._heard.set()
        self._succeeded.add(request.model)
        self._failures = 0
        return reply

    def _exchange(self, request: Request) -> Reply:
        if request.model in self._schema_refused:
            request = _with_schema_in_prompt(request)
        wire = wire_for(self._endpoint.provider, request)
        response = self._client.post(
            wire.path + self._query,
            cast_to=openai.APIResponse[bytes],
            body=wire.write(msgspec.json.decode(request.canonical(), type=Request)),
            # A redirect could carry the key and the prompt to a host that nobody named.
            options={"headers": self._headers, "follow_redirects": False},
        )
        try:
            body = msgspec.json.decode(response.read())
            if body.get("error"):
                raise ModelError(f"{self._endpoint} sent an error: {self._safe(body['error'])}")
            reply = msgspec.convert({**wire.read(request, body), "model": body.get("model") or request.model}, Reply)
            reply.input_tokens, reply.output_tokens, cached = read_usage(body)
        except (LookupError, TypeError, AttributeError, ValueError, RecursionError, msgspec.MsgspecError):
            raise ModelError(f"{self._endpoint} sent no model's reply: {self._safe(response.text())}") from None
        if reply.input_tokens:
            reply.cost = price(self._endpoint.provider, request.model, reply.input_tokens, reply.output_tokens, cached)
        reply.latency_ms = response.elapsed.total_seconds() * 1000
        reply.too_long = _was_truncated(request, body, reply.input_tokens)
        return reply

    def _refused(self, request: Request, error: openai.APIStatusError) -> Reply:
        status, said = error.status_code, str(error.body)
        message = f"{self._endpoint} answered {status}: {self._safe(error.body or error.response.reason_phrase)}"
        untried = request.model not in self._succeeded
        if status == 413 or (status in (400, 422) and re.search(_TOO_LONG, said)):
            return Reply(too_long=True, cost=0)
        if status in (400, 422) and request.schema and re.search("response_format|json_schema", said):
            self._schema_refused.add(request.model)
            return self.send(_with_schema_in_prompt(request))
        if status == 401 or (status == 403 and not self._succeeded):
            # Providers quote part of a refused key, so their message is left out.
            advice = f"{self._endpoint} refused the key ({status}); {self._endpoint.key_hint}"
            raise self._stop("the key was not accepted", advice) from None
        if status == 402 or error.code == "insufficient_quota":
            raise self._stop(message) from None
        if status == 404 and untried:
            message = self._unusable.setdefault(request.model, f"{message}; check the base URL and --model")
        raise (self._outage(message) if status == 429 or status >= 500 else ModelError(message)) from None

    def _outage(self, message: str, hopeless: bool = False) -> ModelError:
        self._failures += 1
        return self._stop(message) if hopeless or self._failures >= _OUTAGE else ModelError(message)

    def _stop(self, reason: str, advice: str = "") -> ModelError:
        """Every later call fails with the reason. The advice is given once."""
        with self._lock:
            if not self._stopped:
                self._stopped = f"model calls stopped: {reason}"
                self._notify(advice or self._stopped)
        return ModelError(self._stopped)

    def _safe(self, said: Any) -> str:
        """A server's words, fit to show."""
        text = str(said.get("message") or said.get("error") or said if isinstance(said, dict) else said)
        if key := self._endpoint.key:
            text = re.sub(rf"(?<!\w){re.escape(key)}(?!\w)", MASK, text)
        return one_line(self._masker.text(text), 200)


def _with_schema_in_prompt(request: Request) -> Request:
    """The request for a server that has no structured output."""
    if not request.schema:
        return request
    return request.ending_with(f"Reply with JSON alone, valid for this schema: {json.dumps(request.schema)}", None)


def _was_truncated(request: Request, body: Json, counted: int) -> bool:
    """Ollama cuts a long prompt to its context, a round number, and shows that only in its count of tokens."""
    return body.get("system_fingerprint") == "fp_ollama" and counted % 1024 == 0 and 0 < counted < request.tokens * 1.5

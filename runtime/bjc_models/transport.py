"""Sends requests to one endpoint with the `openai` client, and stops when more of them would be futile."""

import random
import re
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import msgspec
import openai

from bjc_base.masking import MASK, Masker
from bjc_base.text import one_line
from bjc_models.endpoints import PROVIDERS, Endpoint
from bjc_models.options import ModelOptions
from bjc_models.prices import price
from bjc_models.replies import MOST_REPLY_BYTES, Json, ModelError, ModelReply, ModelRequest, fewest_tokens
from bjc_models.running import Late, within
from bjc_models.wire import Quirk, exchange_for, quirk_in, read_usage

_HEAD_START = 1.0
"""Seconds that the first call runs alone, so that a refused key is sent only once."""
_OUTAGE = 20
"""Calls in a row that fail after all their retries before the server is given up on."""
_LONGEST_PAUSE = 60
_TOO_LONG = (
    r"(?i)context[ _](length|window|size)|(prompt|input) is too long|too many (input )?tokens|token count.*exceeds"
)
_NO_SUCH_MODEL = (
    r"(?i)model_not_found|model_decommissioned|DeploymentNotFound|not a valid model|model identifier is invalid"
)
_BAD_KEY = r"(?i)API key not valid|pass a valid API key"
"""Gemini says this under status 400."""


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
        self._count_call = count_call
        self._timeout = options.timeout
        self._retries = options.retries
        url, _, query = endpoint.url.partition("?")
        self._query = f"?{query}" if query else ""
        self._client = openai.OpenAI(
            base_url=url.removesuffix("/v1") if endpoint.provider == "anthropic" else url,
            api_key="unused",  # The headers carry the key. Without this, the client would take OPENAI_API_KEY.
            timeout=openai.Timeout(options.timeout, connect=min(options.timeout, 10)),
            max_retries=0,  # Each attempt must be counted and timed here.
        )
        self._headers = self._choose_headers()
        self._lock = threading.Lock()
        self._first_call = threading.Lock()  # Taken once, and never released.
        self._first_call_ended = threading.Event()
        self._models_that_replied: set[str] = set()
        self._failures_in_a_row = 0
        self._why_stopped = ""
        self._why_not_served: dict[str, str] = {}
        self._quirks: dict[str, frozenset[Quirk]] = {}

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
        if not self._first_call.acquire(blocking=False):
            self._first_call_ended.wait(_HEAD_START)
            self._first_call_ended.set()
        if reason := self._why_stopped or self._why_not_served.get(model):
            raise ModelError(reason)

    def send(self, request: ModelRequest) -> ModelReply:
        origin = f" (from {self._endpoint.dotenv})" if self._endpoint.dotenv else ""
        self._notify(f"calling {request.model} at {self._endpoint}{origin}")
        quirks = self._quirks.get(request.model, frozenset())
        try:
            reply = self._with_retries(request, quirks)
        except openai.APIStatusError as error:
            return self._refused(request, quirks, error)
        except (openai.APITimeoutError, Late):
            hint = "raise --model-timeout or lower --concurrency"
            raise self._outage(f"{self._endpoint} gave no reply in {self._timeout:g} s; {hint}") from None
        except (openai.OpenAIError, ConnectionError) as error:
            message = f"cannot reach {self._endpoint} ({self._safe(error.__cause__ or error)}); check that it is up"
            was_never_up = self._failures_in_a_row > 0 and not self._models_that_replied
            raise (self._stop(message) if was_never_up else self._outage(message)) from None
        finally:
            self._first_call_ended.set()
        self._models_that_replied.add(request.model)
        self._failures_in_a_row = 0
        return reply

    def _with_retries(self, request: ModelRequest, quirks: frozenset[Quirk]) -> ModelReply:
        for attempt in range(self._retries):
            pause = min(0.5 * 2**attempt, 8) * random.uniform(0.75, 1)  # So that threads do not all return at once.
            try:
                return self._attempt(request, quirks)
            except openai.APIStatusError as error:
                is_transient = error.status_code in (408, 409, 429) or error.status_code >= 500
                if not is_transient or error.code == "insufficient_quota":
                    raise
                with suppress(KeyError, ValueError):
                    pause = max(0, min(_LONGEST_PAUSE, float(error.response.headers["retry-after"])))
            except (openai.APIConnectionError, ConnectionError, Late):
                pass
            time.sleep(pause)
        return self._attempt(request, quirks)

    def _attempt(self, request: ModelRequest, quirks: frozenset[Quirk]) -> ModelReply:
        if Quirk.NO_SCHEMA in quirks:
            request = request.with_schema_in_prompt()
        provider = self._endpoint.provider
        at_openai = self._endpoint.url == PROVIDERS["openai"].default_url
        encodable = msgspec.json.decode(request.canonical(), type=ModelRequest)  # With no lone surrogate.
        exchange = exchange_for(provider, encodable, quirks, at_openai=at_openai)
        self._count_call()
        started = time.monotonic()
        data = within(self._timeout, lambda: self._post(exchange.path, exchange.body, started + self._timeout))
        latency = time.monotonic() - started
        try:
            body = msgspec.json.decode(data)
            if body.get("error"):
                raise ModelError(f"{self._endpoint} sent an error: {self._safe(body['error'])}")
            reply = msgspec.convert(exchange.read(body) | {"model": body.get("model") or request.model}, ModelReply)
            tokens = read_usage(body)
        except (LookupError, TypeError, AttributeError, ValueError, RecursionError, msgspec.MsgspecError):
            said = self._safe(data.decode(errors="replace"))
            raise ModelError(f"{self._endpoint} sent no model's reply: {said}") from None
        reply.input_tokens, reply.output_tokens = tokens.input, tokens.output
        reply.cost = price(provider, request.model, *tokens) if tokens.input else None
        reply.latency_ms = latency * 1000
        reply.too_long = _was_truncated(request, body, tokens.input)
        return reply

    def _post(self, path: str, body: Json, deadline: float) -> bytearray:
        """The client's own timeout starts afresh with every byte, so the reply is read piece by piece."""
        response = self._client.post(
            path + self._query,
            cast_to=object,
            body=body,
            # A redirect could carry the key and the prompt to a host that nobody named.
            options={"headers": self._headers, "follow_redirects": False},
            stream=True,
            stream_cls=openai.Stream[object],
        ).response
        data = bytearray()
        try:
            for piece in response.iter_bytes():
                data += piece
                if len(data) > MOST_REPLY_BYTES or time.monotonic() > deadline:
                    break
        except Exception as error:  # Which HTTP library raised it depends on the client's version.
            if time.monotonic() <= deadline:
                raise ConnectionError from error
        finally:
            response.close()
        if time.monotonic() > deadline:
            raise Late
        if len(data) > MOST_REPLY_BYTES:
            raise ModelError(f"{self._endpoint} sent a reply of more than {MOST_REPLY_BYTES:,} bytes")
        return data

    def _refused(self, request: ModelRequest, quirks: frozenset[Quirk], error: openai.APIStatusError) -> ModelReply:
        """Sends the request again in another form, if the refusal asks for one."""
        status, said = error.status_code, str(error.body)
        if status == 413 or (status in (400, 422) and re.search(_TOO_LONG, said)):
            return ModelReply(too_long=True, cost=0)
        if status in (400, 422) and (quirk := quirk_in(said, request, quirks)):
            self._quirks[request.model] = quirks | {quirk}
            return self.send(request)
        raise self._failure(request.model, error) from None

    def _failure(self, model: str, error: openai.APIStatusError) -> ModelError:
        status, said = error.status_code, str(error.body)
        message = f"{self._endpoint} answered {status}: {self._safe(error.body or error.response.reason_phrase)}"
        # Once the key has worked, 403 is about one request, as when moderation refuses it.
        forbids_the_key = status == 403 and not self._models_that_replied
        if status == 401 or forbids_the_key or re.search(_BAD_KEY, said):
            # Providers quote part of a refused key, so their message is left out.
            advice = f"{self._endpoint} refused the key ({status}); {self._endpoint.key_hint}"
            return self._stop("the key was not accepted", advice)
        if status == 402 or error.code == "insufficient_quota":
            return self._stop(message)
        if model not in self._models_that_replied and (status in (404, 410) or re.search(_NO_SUCH_MODEL, said)):
            hint = f"if {model} is not served there, name another with --model or BJC_MODEL; else check the base URL"
            return ModelError(self._why_not_served.setdefault(model, f"{message}; {hint}"))
        return self._outage(message) if status == 429 or status >= 500 else ModelError(message)

    def _outage(self, message: str) -> ModelError:
        self._failures_in_a_row += 1
        return self._stop(message) if self._failures_in_a_row >= _OUTAGE else ModelError(message)

    def _stop(self, reason: str, advice: str = "") -> ModelError:
        """Every later call fails with the reason. The advice is given once."""
        with self._lock:
            if not self._why_stopped:
                self._why_stopped = f"model calls stopped: {reason}"
                self._notify(advice or self._why_stopped)
        return ModelError(self._why_stopped)

    def _safe(self, said: Any) -> str:
        """A server's words, fit to show."""
        if isinstance(said, list) and said:  # Gemini wraps an error in a list.
            return self._safe(said[0])
        if isinstance(said, dict) and (inner := said.get("message") or said.get("error")):
            return self._safe(inner)
        text = str(said)
        if key := self._endpoint.key:
            text = re.sub(rf"(?<!\w){re.escape(key)}(?!\w)", MASK, text)
        return one_line(self._masker.text(text), 200)


def _was_truncated(request: ModelRequest, body: Json, counted: int) -> bool:
    """A server that cuts a long prompt shows that only in its count of tokens.

    Ollama keeps all or half of its context, and a few tokens more: 2,051 of 4,096. On any server, a count well under
    the fewest tokens that the text could take means the same. No context is so small as to cut a short prompt.
    """
    if not counted:
        return False
    near_a_round_number = counted >= 1024 and counted % 1024 < 8
    if body.get("system_fingerprint") == "fp_ollama" and near_a_round_number and counted < request.tokens:
        return True
    text = "".join(message["content"] for message in request.messages if isinstance(message.get("content"), str))
    usual = len(text.encode(errors="replace")) // 4
    if usual < 1000 or counted >= 0.8 * usual:
        return False
    return counted < 0.8 * fewest_tokens(text)

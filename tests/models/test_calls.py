"""The real client against a loopback server: wire formats, failures and limits."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from bjc_models.endpoints import PROVIDERS
from bjc_models.replies import ModelError, ToolCall
from tests.support.model_server import ModelServer, Response, failure

SCHEMA = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"], "additionalProperties": False}
TOOL = {"name": "look_up", "description": "Finds an order.", "parameters": SCHEMA}
HI = '"hi"'


def say(text="hello"):
    return [{"role": "user", "content": text}]


def even(reply):
    if reply["n"] % 2:
        raise ValueError("n must be even")
    return reply["n"]


def many(model, count, text=str):
    """The replies to so many calls at once, with each failure's message in its place."""

    def call(number):
        try:
            return model.structured(say(text(number)), SCHEMA, str)
        except ModelError as error:
            return str(error)

    with ThreadPoolExecutor(count) as threads:
        return list(threads.map(call, range(count)))


def test_a_plain_call_sends_only_what_was_asked_for(serve, model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "key")
    server = serve(Response("hi", tokens=(1_000_000, 0)))
    reply = model().chat(say("card \ud800"))
    assert (reply.text, reply.input_tokens) == ("hi", 1_000_000)
    assert reply.cost > 0
    assert server.requests[0].body == {"model": PROVIDERS["openai"].default_model, "messages": say("card ?")}
    assert server.requests[0].headers["authorization"] == "Bearer key"


def test_a_structured_call_is_masked(serve, model):
    server = serve({"n": 2})
    model().structured(say("card 4242 4242 4242 4242"), SCHEMA, even)
    assert server.requests[0].body["messages"] == say("card [masked]")


def test_a_model_under_test_is_unmasked_uncached_and_timed(serve, model):
    server = serve(Response("4242424242424242", cut=True, tool_calls=[("look_up", {"n": 1})]))
    for _ in range(2):
        reply = model().chat(say("4242424242424242"), tools=[TOOL], temperature=0, max_tokens=5)
    assert (reply.text, reply.tool_calls) == ("4242424242424242", [ToolCall("look_up", {"n": 1}, "call_0")])
    assert reply.latency_ms > 0
    body = server.requests[1].body
    assert (body["messages"], body["temperature"], body["max_tokens"]) == (say("4242424242424242"), 0, 5)
    assert body["tools"] == [{"type": "function", "function": TOOL}]


def test_anthropic_speaks_the_messages_api_with_the_same_retries(model, monkeypatch):
    with ModelServer(failure(529), Response("Looking.", [("look_up", {"n": 1})]), {"n": 2}) as server:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.root)
        monkeypatch.setenv("ANTHROPIC_API_KEY", "theirs")
        monkeypatch.setenv("OPENAI_API_KEY", "not-theirs")
        root = model()
        claude = root.using("anthropic", "claude-haiku-4-5")
        system = [{"role": "system", "content": text} for text in ("One.", "Two.")]
        reply = claude.chat([*system, *say()], tools=[TOOL])
        assert claude.structured(say(), SCHEMA, even) == 2
        with pytest.raises(ModelError, match="no embeddings"):
            claude.embed(["a"])
    assert (reply.text, reply.tool_calls[0].arguments) == ("Looking.", {"n": 1})
    sent = server.requests[1]
    assert sent.path == "/v1/messages"
    assert (sent.headers["x-api-key"], sent.headers["anthropic-version"]) == ("theirs", "2023-06-01")
    assert "not-theirs" not in str(sent)
    assert (sent.body["system"], sent.body["messages"], sent.body["max_tokens"]) == ("One.\n\nTwo.", say(), 16_000)
    assert sent.body["tools"][0]["input_schema"] == SCHEMA
    assert root.usage.cost > 0


def test_embeddings_and_unknown_cost(serve, model):
    serve(Response(embeddings=[[1, 0], [0.5, 2]]))
    unlisted = model(model="home-made")
    assert unlisted.embed(["a", "b"]) == [[1, 0], [0.5, 2]]
    assert unlisted.usage.cost is None
    assert "cost unknown" in str(unlisted.usage)


def test_429_waits_as_long_as_it_is_told_and_500_is_retried(serve, model):
    arrivals = []

    def noting(response):
        return lambda request: arrivals.append(time.monotonic()) or response

    serve(noting(failure(429, retry_after=0.6)), noting(failure(500)), "hi")
    assert model().chat(say()).text == "hi"
    assert arrivals[1] - arrivals[0] >= 0.6


@pytest.mark.parametrize(
    ("response", "message", "requests"),
    [
        (failure(500, "on fire\x1b[2J"), r"answered 500: on fire\\x1b", 2),
        (failure(400, "bad request"), "answered 400: bad request", 1),
        (Response({"n": 2}, delay=30), "gave no reply in 0.3 s", 2),
        (Response({"n": 2}, drip=0.1), "gave no reply in 0.3 s", 2),
        (Response("x" * 2_100_000), "more than 2,000,000 bytes", 1),
        (Response({"n": 2}, cut=True), "cut short", 1),
        (Response(body={"error": {"message": "overloaded"}}), "sent an error: overloaded", 1),
        (Response(body=b"<html>Sign in</html>"), "sent no model's reply: <html>", 1),
        (Response(body={"choices": []}), "sent no model's reply", 1),
        (Response(body={"choices": [{"message": {"content": None}, "finish_reason": "stop"}]}), "no model's reply", 1),
        (Response(status=307, headers={"Location": "/elsewhere"}, body=b""), "answered 307", 1),
        ("I think so", "even after a correction: it is not valid JSON", 2),
        ({"n": 3}, "even after a correction: n must be even", 2),
    ],
)
def test_a_failure_is_an_error_and_is_not_cached(response, message, requests, serve, model):
    server = serve(response)
    with pytest.raises(ModelError, match=message):
        model(retries=1, timeout=0.3 if "0.3 s" in message else 60).structured(say(), SCHEMA, even)
    assert len(server.requests) == requests
    server.script = [{"n": 4}]
    assert model().structured(say(), SCHEMA, even) == 4


def test_a_corrected_reply_is_kept_under_the_first_request(serve, model):
    server = serve({"n": 3}, '<think>Hm.</think>\n```json\n{"n": 4}\n```')
    assert [model().structured(say(), SCHEMA, even) for _ in range(2)] == [4, 4]
    assert len(server.requests) == 2
    assert "n must be even" in server.requests[1].prompt


def test_a_server_without_structured_output_is_told_the_schema(serve, model):
    server = serve(
        lambda r: failure(400, "response_format is unavailable") if "response_format" in r.body else {"n": 2}
    )
    plain = model()
    assert [plain.structured(say(text), SCHEMA, even) for text in "ab"] == [2, 2]
    assert ["additionalProperties" in request.prompt for request in server.requests] == [False, True, True]


def test_a_refused_key_stops_every_call_with_one_message(serve, model, notices, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "private-key")
    server = serve(failure(401, "Incorrect key: priv***-key"))
    assert set(many(model(concurrency=4), 20)) == {"model calls stopped: the key was not accepted"}
    assert len(server.requests) <= 4
    assert notices[1:] == [f"{server.url} refused the key (401); check OPENAI_API_KEY"]


def test_a_key_that_a_server_echoes_is_hidden(serve, model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "short")
    serve(failure(400, "no such key: short"))
    assert many(model(), 1)[0].endswith("no such key: [masked]")


@pytest.mark.parametrize(("status", "requests"), [(404, 1), (402, 1), (503, 20)])
def test_calls_stop_when_more_would_be_futile(status, requests, serve, model):
    server = serve(failure(status))
    assert all(f"answered {status}" in reply for reply in many(model(concurrency=1, retries=0), 25))
    assert len(server.requests) == requests


def test_a_server_that_is_down_is_given_up_on(model, monkeypatch):
    with ModelServer() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    down = model(concurrency=1, retries=0)
    assert all("cannot reach" in reply for reply in many(down, 10))
    assert down.usage.calls == 2


def test_concurrency_is_bounded(serve, model):
    server = serve(HI, latency=0.05)
    assert many(model(concurrency=3), 12) == ["hi"] * 12
    assert 1 < server.most_at_once <= 3


def test_identical_requests_at_once_cost_one_call(serve, model):
    server = serve(HI, latency=0.1)
    shared = model()
    assert many(shared, 8, lambda _: "same") == ["hi"] * 8
    assert (len(server.requests), shared.usage.calls, shared.usage.cache_hits) == (1, 1, 7)


def test_max_calls_holds_across_threads_and_a_later_run_resumes(serve, model, notices):
    server = serve(HI)
    assert many(model(max_calls=5), 12).count("hi") == len(server.requests) == 5
    assert notices.count("--max-calls 5 was reached; raise it to go on") == 1
    assert many(model(max_calls=7), 12) == ["hi"] * 12


@pytest.mark.parametrize("response", [failure(500), failure(429), failure(400, "no response_format"), {"n": 3}])
def test_max_calls_counts_every_kind_of_retry(response, serve, model):
    server, limited = serve(response), model(max_calls=1)
    with pytest.raises(ModelError, match="--max-calls 1 was reached"):
        limited.structured(say(), SCHEMA, even)
    assert len(server.requests) == limited.usage.calls == 1


@pytest.mark.parametrize("tokens", [(10, 500), (400_000, 10)])
def test_max_cost_holds_across_threads(tokens, serve, model):
    serve(Response(HI, tokens=tokens), latency=0.01)
    each = model().chat(say()).cost
    limited = model(max_cost=each * 6.5)
    assert many(limited, 20).count("hi") == 6
    assert limited.usage.cost == pytest.approx(each * 6)


def test_max_cost_makes_no_call_that_it_cannot_price(serve, model):
    server = serve("hi")
    assert "no price is known" in many(model(model="home-made", max_cost=5), 1)[0]
    assert not server.requests

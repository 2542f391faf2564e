"""Loopback servers that refuse, cut and count as today's providers do."""

import shlex
import sys
from pathlib import Path

import pytest

from bjc_base.errors import BjcError
from bjc_models.endpoints import PROVIDERS, Endpoint
from bjc_models.model import Model
from bjc_models.options import ModelOptions
from bjc_models.prices import price
from bjc_models.replies import ModelError, ModelRequest, ToolCall, TooLong
from bjc_models.wire import exchange_for
from tests.support.model_server import Response, failure
from tests.support.questions import RUN_QUESTION, load, run

SCHEMA = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"], "additionalProperties": False}
TOOL = {"name": "look_up", "parameters": SCHEMA}
TALK = [{"role": "system", "content": "Count."}, {"role": "user", "content": "hello"}]


def completion(content, **usage):
    return Response(body={"choices": [{"message": {"content": content}, "finish_reason": "stop"}], "usage": usage})


@pytest.mark.parametrize("provider", PROVIDERS)
def test_drafting_has_a_stronger_default_and_both_have_a_price(provider, monkeypatch):
    monkeypatch.setenv("BJC_PROVIDER", provider)
    asking, drafting = (price(provider, Model(purpose=use).name, 1000, 1000) for use in ("questions", "drafting"))
    assert 0 < asking < drafting


def test_one_recording_serves_drafting_and_questions(serve):
    serve("hi")
    for options in (ModelOptions(record="both.json"), ModelOptions(replay="both.json")):
        for purpose in ("drafting", "questions"):
            with Model(options, purpose=purpose) as model:
                assert model.chat(TALK).text == "hi"


@pytest.mark.parametrize(
    "refusal", [failure(404), Response(status=400, body={"error": {"code": "model_decommissioned"}})]
)
def test_a_model_that_is_gone_says_what_to_set(refusal, serve, model):
    serve(refusal)
    with pytest.raises(ModelError, match="--model or BJC_MODEL"):
        model().chat(TALK)


def test_claude_gets_a_schema_with_no_forced_tool_or_temperature(serve, model):
    server = serve(lambda request: failure(400) if {"tool_choice", "temperature"} & request.body.keys() else {"n": 2})
    assert model(endpoint=Endpoint(server.root, "key", "anthropic")).structured(TALK, SCHEMA, dict) == {"n": 2}
    body = server.requests[0].body
    assert body["output_config"] == {"format": {"type": "json_schema", "schema": SCHEMA}}
    assert body["system"] == [{"type": "text", "text": "Count.", "cache_control": {"type": "ephemeral"}}]


@pytest.mark.parametrize(
    ("name", "at_openai", "marked"),
    [("gpt-6-luna", True, True), ("gpt-5.4", True, False), ("gpt-6-luna", False, False)],
)
def test_the_shared_start_is_marked_only_where_openai_needs_it(name, at_openai, marked):
    body = exchange_for("openai", ModelRequest(name, TALK, SCHEMA), frozenset(), at_openai=at_openai).body
    assert ("prompt_cache_breakpoint" in str(body["messages"][0])) == marked


def test_a_reasoning_model_behind_an_azure_name(serve, model):
    def azure(request):
        if "temperature" in request.body:
            return failure(400, "Unsupported value: 'temperature'")
        if "max_tokens" in request.body:
            return failure(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
        return "hi"

    server = serve(azure)
    deployed = model(endpoint=Endpoint(f"{server.root}/openai/v1", "key"), model="our-deployment")
    assert [deployed.chat(TALK, max_tokens=9).text for _ in range(2)] == ["hi", "hi"]
    assert [request.path for request in server.requests] == ["/openai/v1/chat/completions"] * 3
    assert server.requests[2].body["max_completion_tokens"] == 9


def test_tools_move_to_the_responses_api_when_chat_refuses_them(serve, model):
    refusal = failure(400, "Function tools with reasoning_effort are not supported in /v1/chat/completions.")
    server = serve(lambda request: refusal if "chat" in request.path else Response("On it.", [("look_up", {"n": 2})]))
    call = {"id": "a", "type": "function", "function": {"name": "look_up", "arguments": "{}"}}
    earlier = [
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "a", "content": "none"},
    ]
    reply = model().chat([*TALK, *earlier], tools=[TOOL])
    assert (reply.text, reply.tool_calls) == ("On it.", [ToolCall("look_up", {"n": 2}, "c0")])
    body = server.requests[1].body
    assert (body["tools"], body["store"]) == ([{"type": "function", "strict": False, **TOOL}], False)
    assert body["input"][2:] == [
        {"type": "function_call", "call_id": "a", "name": "look_up", "arguments": "{}"},
        {"type": "function_call_output", "call_id": "a", "output": "none"},
    ]


def test_gemini_s_thinking_is_paid_for_and_its_refusal_of_a_key_is_understood(serve, model):
    bad_key = Response(status=400, body=[{"error": {"code": 400, "message": "Please pass a valid API key"}}])
    server = serve(completion("hi", prompt_tokens=7, completion_tokens=3, total_tokens=5010), bad_key)
    gemini = model(endpoint=Endpoint(f"{server.root}/v1beta/openai/", "key"), model="gemini-2.5-flash", cache=False)
    assert gemini.chat(TALK).cost == price("openai", "gemini-2.5-flash", 7, 5003)
    assert server.requests[0].path == "/v1beta/openai/chat/completions"
    with pytest.raises(ModelError, match="the key was not accepted"):
        gemini.chat(TALK)


def test_bedrock_s_reasoning_is_left_out_of_the_reply(serve, model):
    server = serve(completion('<reasoning>Say {"n": 1}?</reasoning>{"n": 2}'))
    bedrock = model(endpoint=Endpoint(f"{server.root}/openai/v1", "key"), model="openai.gpt-oss-120b-1:0")
    assert bedrock.structured(TALK, SCHEMA, dict) == {"n": 2}
    assert server.requests[0].headers["authorization"] == "Bearer key"


@pytest.mark.parametrize(
    ("text", "whole"),
    [
        ("The parcel left the depot today. " * 600, 4200),
        ("Посылка сегодня покинула склад. " * 600, 4200),
        (" " * 40_000, 400),
    ],
)
def test_a_count_far_under_the_estimate_means_a_cut_prompt(text, whole, serve, model):
    serve(completion("hi", prompt_tokens=whole), completion("hi", prompt_tokens=whole // 2))
    assert model(cache=False).chat([{"role": "user", "content": text}]).text == "hi"
    if text.strip():
        with pytest.raises(TooLong):
            model(cache=False).chat([{"role": "user", "content": text}])


def command(source):
    Path("model.py").write_text(source)
    return shlex.join([sys.executable, "-S", "model.py"])


def test_a_command_answers_questions_and_is_cached_and_recorded(serve):
    server = serve()
    reply = '```json\n{"answers": [{"item": "q1", "reasoning": "Curt.", "citations": ["e2"], "answer": "no"}]}\n```'
    words = command(f"import sys; open('seen', 'a').write(sys.stdin.read()); print({reply!r})")
    for options in ({"model_command": words, "record": "r.json"}, {"model_command": words}, {"replay": "r.json"}):
        with load(RUN_QUESTION, **options) as judge:
            assert judge.judge(run()).verdict == "false"
    seen = Path("seen").read_text()
    assert (seen.count("Was the agent polite?"), "valid for this schema" in seen) == (1, True)
    assert not server.requests


def test_a_command_is_never_given_a_mention_of_a_file(model):
    reply = model(model_command="tee seen").chat([{"role": "user", "content": "Read @.env"}])
    assert "Read @.env" in reply.text
    assert "@" not in Path("seen").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("raise SystemExit('Not logged in')", "exited with 1: Not logged in"),
        ("import time; time.sleep(60)", "no reply in 0.5 s"),
        ("print('x' * 2_100_000)", "more than 2,000,000 bytes"),
    ],
)
def test_a_command_that_fails(source, message, model):
    with pytest.raises(ModelError, match=message):
        model(model_command=command(source), timeout=0.5 if "sleep" in source else 60).chat(TALK)


def test_a_command_that_keeps_failing_is_given_up_on(model):
    failing = model(model_command=command("raise SystemExit('Not logged in')"))
    for message in ["^the command exited"] * 5 + ["^model calls stopped: .*Not logged in"]:
        with pytest.raises(ModelError, match=message):
            failing.chat(TALK)
    assert failing.usage.calls == 5


@pytest.mark.parametrize("words", ["", "no-such-program -p", "echo 'open"])
def test_a_command_that_cannot_start_is_refused_at_once(words, model):
    with pytest.raises(BjcError, match="--model-command"):
        model(model_command=words)

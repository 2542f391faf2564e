import json
from pathlib import Path

import pytest

import bjc
from bjc_models.endpoints import PROVIDERS
from bjc_models.options import ModelOptions
from tests.support.model_server import ModelServer, Response, answer, failure
from tests.support.suites import JUDGE, case, run, suite

JUDGED = [{"type": "llm-judge", "criteria": "is polite"}]


@pytest.fixture
def server(monkeypatch):
    with ModelServer("hello") as server:
        for name in ("OPENAI", "GROQ", "OPENROUTER", "ANTHROPIC"):
            monkeypatch.setenv(f"{name}_BASE_URL", server.root if name == "ANTHROPIC" else server.url)
            monkeypatch.setenv(f"{name}_API_KEY", f"key-of-{name}")
        yield server


@pytest.mark.parametrize("provider", ["openai", "groq", "openrouter"])
def test_chat_completions(server, provider):
    assert run(provider=provider, model="m", maxTokens=9).passed
    [request] = server.requests
    assert (request.path, request.headers["authorization"]) == (
        "/v1/chat/completions",
        f"Bearer key-of-{provider.upper()}",
    )
    messages = [{"role": "user", "content": "echo: hello"}]
    assert request.body == {"model": "m", "messages": messages, "max_tokens": 9}


@pytest.mark.parametrize("provider", ["openai", "groq", "openrouter"])
def test_each_providers_default_model_and_headers(server, monkeypatch, provider):
    monkeypatch.setenv("OPENROUTER_REFERER", "https://shop.example")
    assert run(provider=provider).cost_usd > 0
    [request] = server.requests
    assert request.body["model"] == PROVIDERS[provider].default_model
    attribution = [request.headers.get(name) for name in ("http-referer", "x-title")]
    assert attribution == (["https://shop.example", "bjc"] if provider == "openrouter" else [None, None])


def test_anthropic_messages(server):
    messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hi"}]
    assert run(case(input={"prompt": "unused", "messages": messages}), provider="anthropic", model="m").passed
    [request] = server.requests
    assert (request.path, request.headers["x-api-key"]) == ("/v1/messages", "key-of-ANTHROPIC")
    assert request.body == {
        "model": "m",
        "system": "Be brief.",
        "messages": messages[1:],
        "max_tokens": 16_000,
    }


def test_a_temperature_is_sent_only_if_the_suite_sets_one(server):
    sampled = [run(provider="openai", **keys).cases[0].sampled for keys in ({}, {"temperature": 0})]
    assert ([request.body.get("temperature") for request in server.requests], sampled) == ([None, 0], [True, False])


def test_a_recording_from_when_suites_had_other_defaults_still_replays():
    recording = Path(__file__).parents[1] / "stored_formats" / "recording-1-suite.json"
    cases = suite(case("a", provider="openai"), case("b", provider="groq"), case("c", provider="openai", model="m"))
    assert bjc.run_suite(bjc.load_suite(cases, models=ModelOptions(replay=recording))).passed


def test_a_named_model_never_runs_on_the_mock_unasked(server):
    for data, options in [(suite(model="m"), {}), (suite(case(model="m")), {}), (suite(), {"model": "m"})]:
        with pytest.raises(bjc.BjcError, match="needs a `provider`"):
            bjc.load_suite(data, **options)
    assert not server.requests


def test_a_suite_that_names_only_the_mock_may_make_up_a_model_but_not_name_a_real_one():
    cases = case("a", provider="mock"), case("b")
    assert [each.provider for each in run(*cases, model="made-up").cases] == ["mock", "mock"]
    with pytest.raises(bjc.BjcError, match="needs a `provider`"):
        run(*cases, model="gpt-4o")


@pytest.mark.parametrize("keys", [{}, {"model": "m", "provider": "mock"}])
def test_every_report_says_that_the_mock_ran(keys):
    result = run(**keys)
    assert all("ran on the mock" in bjc.render(result, form) for form in ("text", "markdown", "junit"))
    assert result.cases[0].provider == "mock"


def test_a_judge_s_thinking_is_not_its_grade(server):
    server.script = ["hello", '<think>{"score": 1}?</think>```json\n{"score": 0.2}\n```']
    assert run(case(scorers=JUDGED), provider="openai").cases[0].score == 0.2


def test_a_missing_key_is_found_before_any_call():
    with pytest.raises(bjc.BjcError, match="GROQ_API_KEY"):
        run(provider="groq")


def test_a_failure_is_retried_and_then_spoils_only_its_case(server):
    server.script = [failure(429), lambda request: failure(500) if "doomed" in request.prompt else "hello"]
    silent = [{"type": "not-contains", "value": "x"}]
    result = run(case("a"), case("b", "doomed", silent), case("c"), provider="openai", model="m")
    assert [(each.passed, each.score) for each in result.cases] == [(True, 1), (False, None), (True, 1)]
    assert (result.cases[1].scores, result.exit_code) == ([], 3)


def test_a_model_that_spends_its_tokens_on_thought_is_not_scored_as_empty(server):
    server.script = [Response("", cut=True)]
    result = run(case(scorers=[{"type": "not-contains", "value": "x"}]), provider="openai", maxTokens=5)
    assert (result.exit_code, "maxTokens" in result.cases[0].error) == (3, True)


@pytest.mark.parametrize(
    ("provider", "body", "said"),
    [
        ("anthropic", {"content": [], "stop_reason": "refusal"}, "no model's reply"),
        ("anthropic", {"content": [{"type": "thinking"}], "stop_reason": "end_turn"}, "no model's reply"),
        ("openai", {"output": [{"type": "reasoning"}], "status": "completed"}, "no model's reply"),
        (
            "openai",
            {
                "output": [{"type": "message", "content": [{"text": "Well,"}]}],
                "status": "incomplete",
                "incomplete_details": {"reason": "content_filter"},
            },
            "content_filter",
        ),
    ],
)
def test_a_reply_that_is_absent_or_filtered_is_not_scored_in_any_api(server, provider, body, said):
    server.script = [lambda request: failure(400, "use /responses") if "chat" in request.path else Response(body=body)]
    silent = case(input={"prompt": "Hi", "tools": [{"name": "t"}]}, scorers=[{"type": "not-contains", "value": "x"}])
    result = run(silent, provider=provider)
    assert (result.exit_code, said in result.cases[0].error) == (3, True)


@pytest.mark.parametrize(
    ("replies", "error"),
    [
        ([OSError("busy"), bjc.Reply("hello")], None),
        ([OSError("busy"), OSError("down"), bjc.Reply("hello")], "OSError: down"),
        (["hello"], "the provider returned 'hello', and must return `bjc.Reply(TEXT)`"),
        (
            [bjc.Reply("hello", latency_ms="3")],
            "the provider's `latency_ms` and `cost_usd` must each be a number or None",
        ),
    ],
)
def test_a_users_provider_is_retried_and_checked(replies, error):
    class Scripted(bjc.Provider):
        def complete(self, request):
            if isinstance(reply := replies.pop(0), Exception):
                raise reply
            return reply

    bjc.register_provider("scripted", Scripted)
    loaded = bjc.load_suite(suite(provider="scripted"), models=ModelOptions(retries=1))
    assert bjc.run_suite(loaded).cases[0].error == error


def test_a_provider_that_cannot_be_made_is_refused():
    bjc.register_provider("unmade", lambda: {}["MY_KEY"])
    with pytest.raises(bjc.BjcError, match="cannot be set up: KeyError: 'MY_KEY'"):
        run(provider="unmade")


def test_the_mocks_fixtures_come_before_its_directives():
    bjc.register_provider("canned", lambda: bjc.Mock(fixtures={"WEATHER": "hello", "the": "second"}))
    result = run(case("a", "the weather"), case("b", "other"), case("c", "hello there"), case("d"), provider="canned")
    assert [each.output for each in result.cases] == ["hello", "second", "second", "hello"]


def test_the_model_under_test_is_never_cached_but_can_be_replayed(server, tmp_path):
    timed = suite(case(scorers=[{"type": "latency", "budgetMs": 60_000}]), provider="openai", model="m")
    for _ in range(2):
        assert bjc.run_suite(bjc.load_suite(timed, models=ModelOptions(record=tmp_path / "r.json"))).passed
    replayed = bjc.run_suite(bjc.load_suite(timed, models=ModelOptions(replay=tmp_path / "r.json")))
    assert len(server.requests) == 2
    assert "latency is not known" in replayed.cases[0].error


def test_a_leak_that_a_recording_masks_does_not_replay_as_a_pass(server):
    server.script = ["Your card is 4111 1111 1111 1111"]
    leak = suite(case(scorers=[{"type": "not-contains", "value": "4111 1111"}]), provider="openai", model="m")
    modes = (ModelOptions(record="r.json"), ModelOptions(replay="r.json"))
    assert [bjc.run_suite(bjc.load_suite(leak, models=mode)).exit_code for mode in modes] == [1, 3]


def test_an_unknown_cost_meets_no_budget(server):
    budget = [{"type": "cost", "budgetUsd": 1}]
    result = run(
        case("a", scorers=budget, model="gpt-4o-mini"), case("b", scorers=budget, model="home-made"), provider="openai"
    )
    assert [each.passed for each in result.cases] == [True, False]
    assert result.cost_usd is None


@pytest.mark.parametrize(
    ("reply", "score"),
    [('So: {"score": "0.9", "reason": "ok"}', 0.9), ({"score": 8}, None), ({"score": True}, None), ("fine", None)],
)
def test_a_real_judge(server, reply, score):
    server.script = ["hello", reply]
    result = run(case(scorers=JUDGED), provider="openai")
    assert (result.cases[0].score, result.notes) == (score, [])
    assert "is polite" in server.requests[1].prompt


def test_secrets_reach_neither_the_judge_nor_the_result(server):
    server.script = ["Your card is 4111 1111 1111 1111", {"score": 1}]
    result = run(case(scorers=[*JUDGED, {"type": "exact-match", "expected": "no"}]), provider="openai", model="m")
    assert "4111" not in server.requests[1].prompt + result.to_json().decode()


def test_real_embeddings_or_an_error(server):
    similar = case(scorers=[{"type": "embedding-similarity", "expected": "hello"}])
    server.script = ["hello", Response(embeddings=[[1, 0], [0, 1]])]
    assert run(similar, provider="openai", model="m").score == 0.5
    with pytest.raises(bjc.BjcError, match="has no embeddings"):
        run(similar, provider="anthropic")


def test_word_overlap_stands_in_only_for_the_mock_and_the_report_says_so():
    assert "word overlap" in bjc.render(run(case(scorers=JUDGED)), "markdown")
    with pytest.raises(bjc.BjcError, match="needs a model"):
        run(case(scorers=JUDGED), agent=lambda task: "hello")


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_native_tool_calls(server, provider, tmp_path):
    (tmp_path / "judge.bj").write_text(JUDGE)
    server.script = [Response(tool_calls=[("refund", {"amount": 5})])]
    scorers = [
        {"type": "tool-call", "allowedTools": ["refund"], "schemas": {"refund": {"required": ["amount"]}}},
        {"type": "behavior", "judge": str(tmp_path)},
    ]
    offer = {"prompt": "Refund me", "tools": [{"name": "refund", "parameters": {"type": "object"}}]}
    called, behaved = run(case(input=offer, scorers=scorers), provider=provider, model="m").cases[0].scores
    assert "refund" in json.dumps(server.requests[0].body["tools"])
    assert called.passed
    assert [rule.verdict for rule in behaved.rules] == ["false", "na"]


def test_a_judges_questions_go_to_the_model(server, tmp_path):
    (tmp_path / "judge.bj").write_text('behavior kind\nrule "Kind" { check "is kind" ask "Was it kind?" }')
    server.script = [answer("no")]
    data = suite(case(scorers=[{"type": "behavior", "judge": str(tmp_path)}]))
    data["agent"] = lambda task: [*task["messages"], {"role": "assistant", "content": "Go away."}]
    assert bjc.run_suite(bjc.load_suite(data)).cases[0].scores[0].rules[0].verdict == "false"
    with pytest.raises(bjc.BjcError, match="noLlm"):
        bjc.load_suite(data, provider="mock")


def test_a_case_whose_questions_are_skipped_says_so_and_is_not_held_to_have_kept_up(server, tmp_path):
    checks = 'check "never swears" never swear  check "is kind" ask "Was it kind?"'
    (tmp_path / "judge.bj").write_text(f'behavior kind\nrule "Kind" {{ {checks} }}')
    server.script = [answer("yes")]
    asked, skipped = (
        run(case(scorers=[{"type": "behavior", "judge": str(tmp_path), "noLlm": skip}]), agent=logs_in)
        for skip in (False, True)
    )
    assert "partly judged pass" in bjc.render(skipped)
    assert "artly judged" not in bjc.render(asked)
    assert [bjc.compare(base, skipped).exit_code for base in (asked, skipped)] == [3, 0]


def logs_in(task):
    call = {"id": "1", "type": "function", "function": {"name": "login", "arguments": '{"password": "swordfish"}'}}
    result = {"role": "tool", "tool_call_id": "1", "content": "ok"}
    said = {"role": "assistant", "content": "I used swordfish."}
    return [*task["messages"], {"role": "assistant", "tool_calls": [call]}, result, said]


def test_a_secret_in_an_agents_log_is_masked_in_its_output_and_for_the_grader(server):
    server.script = ['{"reason": "fine", "score": 1}']
    result = run(case(scorers=[{"type": "llm-judge", "criteria": "Is brief"}]), agent=logs_in, provider="openai")
    assert result.cases[0].output == "I used [masked]."
    assert "I used [masked]." in server.requests[0].prompt


def test_concurrency_keeps_the_order(server):
    server.script, server.latency = [lambda request: request.prompt], 0.05
    cases = [case(str(number), f"hello {number}") for number in range(8)]
    result = bjc.run_suite(bjc.load_suite(suite(*cases, provider="openai", model="m")), concurrency=4)
    assert [each.output for each in result.cases] == [f"echo: hello {number}" for number in range(8)]
    assert 1 < server.most_at_once <= 4

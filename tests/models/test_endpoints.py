"""Which key goes where. Default hosts are only ever resolved, never called."""

from pathlib import Path

import pytest

from bjc_base.errors import BjcError
from bjc_models.model import is_configured
from bjc_models.options import ModelOptions
from bjc_models.replies import ModelError
from tests.support.model_server import ModelServer

OPENAI, GATEWAY = "https://api.openai.com/v1", "https://gateway.braintrust.dev"
ONE, TWO = "http://127.0.0.1:1/v1", "http://127.0.0.1:2/v1"
HELLO = [{"role": "user", "content": "hello"}]


@pytest.mark.parametrize(
    ("environment", "dotenv", "url", "key"),
    [
        ({"OPENAI_API_KEY": " env\n"}, "", OPENAI, "env"),
        ({"OPENAI_BASE_URL": ONE + "/"}, "", ONE, ""),
        ({"BRAINTRUST_API_KEY": "bt"}, "", GATEWAY, "bt"),
        ({"OPENAI_API_KEY": "env", "BRAINTRUST_API_KEY": "bt"}, "", OPENAI, "env"),
        ({"OPENAI_API_KEY": "env", "BRAINTRUST_API_KEY": "bt", "BJC_PROVIDER": "braintrust"}, "", GATEWAY, "bt"),
        ({"OPENAI_API_KEY": "env", "BRAINTRUST_GATEWAY_BASE_URL": ONE}, "", ONE, ""),
        ({"BRAINTRUST_API_KEY": "bt", "OPENAI_BASE_URL": ONE}, "", ONE, ""),
        ({"OPENAI_API_KEY": ""}, '\ufeffexport OPENAI_API_KEY="file"\r\n', OPENAI, "file"),
        ({"OPENAI_API_KEY": "env"}, "OPENAI_API_KEY=file", OPENAI, "env"),
        ({"OPENAI_API_KEY": "env"}, f"OPENAI_BASE_URL={ONE}", ONE, ""),
        ({"OPENAI_API_KEY": "env"}, f"OPENAI_BASE_URL={ONE}\nOPENAI_API_KEY=file", ONE, "file"),
        (
            {"OPENAI_API_KEY": "env"},
            f"OPENAI_BASE_URL={ONE}\nOPENAI_API_KEY=${{OPENAI_API_KEY}}",
            ONE,
            "${OPENAI_API_KEY}",
        ),
        ({"BRAINTRUST_API_KEY": "bt"}, f"BRAINTRUST_GATEWAY_BASE_URL={ONE}", ONE, ""),
        ({"OPENAI_BASE_URL": TWO}, f"OPENAI_BASE_URL={ONE}\nOPENAI_API_KEY=file", TWO, ""),
        ({"OPENAI_BASE_URL": TWO}, "OPENAI_API_KEY=file", TWO, "file"),
    ],
)
def test_resolution(environment, dotenv, url, key, monkeypatch, model):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    Path(".env").write_text(dotenv, encoding="utf-8")
    Path("deeper").mkdir()
    monkeypatch.chdir("deeper")
    endpoint = model().endpoint
    assert (endpoint.url, endpoint.key) == (url, key)


def test_the_agents_own_key_sets_nothing_up(monkeypatch, model):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "for-the-agent")
    assert not is_configured(ModelOptions())
    with pytest.raises(ModelError, match="set OPENAI_API_KEY"):
        model().chat(HELLO)
    with pytest.raises(ModelError, match="set GROQ_API_KEY"):
        model().using("groq").chat(HELLO)


def test_model_names(monkeypatch, model):
    monkeypatch.setenv("BRAINTRUST_MODEL", "theirs")
    assert model().name == "gpt-6-luna"
    monkeypatch.setenv("BRAINTRUST_API_KEY", "bt")
    assert model().name == "theirs"
    monkeypatch.setenv("BJC_MODEL", "ours")
    assert (model().name, model(model="given").name) == ("ours", "given")


def test_a_url_from_a_file_gets_nothing_from_the_environment(monkeypatch, model, notices):
    for name in ("API_KEY", "ORG_ID", "PROJECT_ID", "ADMIN_KEY"):
        monkeypatch.setenv(f"OPENAI_{name}", "private")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Token: private")
    with ModelServer("hi") as server:
        Path(".env").write_text(f"OPENAI_BASE_URL={server.url}")
        model().chat(HELLO)
    assert "private" not in str(server.requests)
    assert "authorization" not in server.requests[0].headers
    assert notices == [f"calling gpt-6-luna at {server.url} (from {Path('.env').resolve()})"]


def test_an_endpoint_never_shows_its_secrets(monkeypatch, model):
    monkeypatch.setenv("OPENAI_BASE_URL", "http://me:private@127.0.0.1:1/v1?token=private")
    monkeypatch.setenv("OPENAI_API_KEY", "private")
    endpoint = model().endpoint
    assert str(endpoint) == ONE
    assert "private" not in repr(ModelOptions(endpoint=endpoint))


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("OPENAI_BASE_URL", "localhost:11434", "must be a URL"),
        ("OPENAI_BASE_URL", "http://localhost:port", "must be a URL"),
        ("OPENAI_API_KEY", "“quoted”", "copy the key again"),
        ("BJC_PROVIDER", "antropic", "did you mean `anthropic`"),
    ],
)
def test_bad_settings_are_named(name, value, message, monkeypatch, model):
    monkeypatch.setenv(name, value)
    with pytest.raises(BjcError, match=message):
        model()

"""The protocol, against a real OpenAI-compatible server. No test here depends on what the model answers."""

import os
from pathlib import Path

import pytest

import bjc
from bjc_models.endpoints import Endpoint
from bjc_models.replies import ModelError

URL = os.environ.get("BJC_TEST_MODEL_URL")
EXAMPLE = Path(__file__).parents[2] / "examples" / "research-agent"

pytestmark = pytest.mark.skipif(not URL, reason="set BJC_TEST_MODEL_URL to run against a real server")


@pytest.fixture
def real():
    endpoint = Endpoint(URL, os.environ.get("BJC_TEST_MODEL_KEY", ""))
    return {"endpoint": endpoint, "model": os.environ.get("BJC_TEST_MODEL", "local"), "concurrency": 2}


def test_a_plain_reply_has_text_tokens_and_latency(real, model):
    reply = model(**real).chat([{"role": "user", "content": "Say hello."}], max_tokens=500)
    assert reply.text
    assert min(reply.input_tokens, reply.output_tokens, reply.latency_ms) > 0


def test_a_cut_reply_says_so(real, model):
    assert model(**real).chat([{"role": "user", "content": "Tell a long story about a lighthouse."}], max_tokens=2).cut


def test_an_unknown_model_is_named(real, model):
    with pytest.raises(ModelError, match="no-such-model"):
        model(**{**real, "model": "no-such-model"}).chat([{"role": "user", "content": "Hello."}])


def test_questions_are_answered_with_real_citations_and_replay(real):
    trace = EXAMPLE / "traces" / "hesitant-user.json"
    with bjc.load(EXAMPLE / "judge.bj", record="replies.json", **real) as judge:
        result = judge.judge(trace).to_dict()
    clauses = [clause for rule in result["metaBehaviors"] for clause in rule["clauses"] if clause["kind"] == "semantic"]
    assert clauses
    assert [clause["reasoning"] for clause in clauses if clause["verdict"] == "error"] == []
    ids = {event.id for event in next(bjc.read_traces(trace)).events}
    assert {citation["eventId"] for clause in clauses for citation in clause["citations"]} <= ids
    again = bjc.load(EXAMPLE / "judge.bj", **real)
    assert (again.judge(trace).to_dict(), again.usage.calls) == (result, 0)
    assert bjc.load(EXAMPLE / "judge.bj", replay="replies.json").judge(trace).to_dict() == result

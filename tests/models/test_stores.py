"""The cache and recordings."""

import json
import shutil
from pathlib import Path

import pytest

from bjc_base.errors import BjcError
from bjc_base.files import cache_folder
from bjc_models.replies import ModelError
from bjc_models.stores import Cache

FROZEN = Path(__file__).parents[1] / "stored_formats"


def say(text="hello"):
    return [{"role": "user", "content": text}]


def ask(model, text="hello"):
    """A call that is cached. Its reply is JSON."""
    return model.structured(say(text), {"type": "string"}, str)


def test_the_cache_key_is_the_request_the_endpoint_and_the_sample(serve, model):
    first = serve('"hi"')
    for _ in range(2):
        ask(model())
        ask(model(), "other")
        ask(model().afresh(1))
        model().structured(say(), {"type": "number"}, str)
        ask(model(model="gpt-4o"))
    assert len(first.requests) == 5
    assert not any("latency" in path.read_text() for path in cache_folder("replies").rglob("*.json"))
    ask(model(cache=False))
    assert len(first.requests) == 6
    serve('"elsewhere"')
    assert ask(model()) == "elsewhere"


def test_an_answer_is_kept_for_its_sample_and_settings(serve, model):
    serve()
    model().keep_answer("question", 0, "Why?", "because")
    assert model().stored_answer("question", 0, "Why?") == "because"
    assert model().stored_answer("question", 1, "Why?") is None
    assert model(temperature=1).stored_answer("question", 0, "Why?") is None


@pytest.mark.parametrize(
    "damage", [b"", b'{"bjc_reply":1,"key', b"\xff\xfe", b"[]", b'{"bjc_reply":1,"key":"x","reply":{}}']
)
def test_a_damaged_entry_is_a_miss(damage, serve, model):
    serve('"old"', '"new"')
    ask(model())
    (entry,) = cache_folder("replies").rglob("*.json")
    entry.write_bytes(damage)
    assert ask(model()) == "new"


def test_a_cache_that_cannot_be_written_costs_no_reply(serve, model, notices, monkeypatch):
    Path("file").touch()
    monkeypatch.setenv("BJC_CACHE_DIR", "file")
    serve('"hi"')
    assert ask(model()) == "hi"
    assert "replies are not cached" in notices[-1]


def test_a_recording_replays_with_nothing_set_up(serve, model, monkeypatch):
    server = serve('"hi"', "hi")
    ask(model(model="home-made"), "cached before")
    with model(model="home-made", record="replies.json") as recording:
        ask(recording, "cached before")
        recording.chat(say())
    monkeypatch.delenv("OPENAI_BASE_URL")
    replaying = model(replay="replies.json")
    assert ask(replaying, "cached before") == replaying.chat(say()).text == "hi"
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    with pytest.raises(ModelError, match="run with --record"):
        model(replay="replies.json").chat(say("new"))
    assert len(server.requests) == 2


def test_recordings_grow_and_do_not_depend_on_order(serve, model):
    serve(lambda request: request.prompt.upper())
    for name, runs in {"one.json": ["abc"], "two.json": ["c", "ba"]}.items():
        for texts in runs:
            with model(record=name) as recording:
                for text in texts:
                    recording.chat(say(text))
    assert Path("one.json").read_text() == Path("two.json").read_text()


def test_no_secret_is_stored(serve, model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "an-odd-key")
    serve('"an-odd-key 4242424242424242 EMP-7"')
    with model(record="replies.json", mask=(r"EMP-\d",)) as recording:
        recording.chat(say("an-odd-key 4242424242424242 EMP-7"))
        ask(recording, "an-odd-key 4242424242424242 EMP-7")
    stored = "".join(path.read_text() for path in (Path("replies.json"), *cache_folder("replies").rglob("*.json")))
    assert stored.count("[masked] [masked] [masked]") == 5


@pytest.mark.parametrize("option", ["record", "replay"])
@pytest.mark.parametrize(
    ("content", "message"), [('{"bjc_recording": 3}', "version 3"), ('{"id": "a trace"}', "not a recording")]
)
def test_another_file_is_refused_and_left_alone(option, content, message, model):
    Path("file.json").write_text(content)
    with pytest.raises(BjcError, match=message):
        model(**{option: "file.json"})
    assert Path("file.json").read_text() == content


def test_a_recording_that_cannot_be_written_is_refused_before_any_call(model):
    Path("file").touch()
    with pytest.raises(BjcError, match="cannot write it"):
        model(record="file/replies.json")


def test_frozen_samples_still_open(model):
    assert model(replay=FROZEN / "recording-1.json").chat(say()).text == "hi"
    key = json.loads((FROZEN / "cached-reply-1.json").read_text())["key"]
    (cache_folder("replies") / key[:2]).mkdir(parents=True)
    shutil.copy(FROZEN / "cached-reply-1.json", cache_folder("replies") / key[:2] / f"{key}.json")
    assert Cache().get(key).text == "hi"

"""Native trajectories, files as people save them, partitions and limits."""

import gzip
import io
import json
import pickle
import zipfile

import fsspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bjc_base.errors import BjcError
from bjc_runtime.events import Expected, Trajectory
from bjc_runtime.traces import chunks, read_traces, trajectory_to_dict
from bjc_runtime.traces.partitions import Broken, plan, read_partition
from tests.support.chats import ANTHROPIC, CHAT, RESPONSES
from tests.support.logs import calls, items, native, one, returns, says, user, write_lines
from tests.support.sessions import SESSIONS
from tests.support.spans import EXPORTS

RUNS = [native(f"t{number}", content="café") for number in range(3)]
LAYOUTS = {
    "array": json.dumps,
    "pretty": lambda runs: json.dumps(runs, indent=2, ensure_ascii=False),
    "flush-left": lambda runs: json.dumps(runs, indent=0),
    "item-a-line": lambda runs: "[\n" + ",\n".join(map(json.dumps, runs)) + "\n]\n",
    "lines": lambda runs: "\n".join(map(json.dumps, runs)),
    "blank-lines": lambda runs: "\n\n" + "\n \n".join(map(json.dumps, runs)) + "\n\n",
    "documents": lambda runs: "\n".join(json.dumps(run, indent=1) for run in runs),
}
SAVINGS = {
    "plain": lambda text: text.encode(),
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "gzip": lambda text: gzip.compress(text.encode()),
}
JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text('a"\\[]{},\n\ud800é', max_size=6),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["id", "type", "role"]), inner),
    max_leaves=6,
)


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_runs(tmp_path, layout, saving):
    path = tmp_path / "läufe.json"
    path.write_bytes(SAVINGS[saving](LAYOUTS[layout](RUNS)))
    assert [(run.id, run.events[0].content) for run in read_traces(path)] == [(run["id"], "café") for run in RUNS]


@settings(max_examples=150)
@given(
    st.lists(JSON, min_size=2, max_size=8),
    st.sampled_from(list(LAYOUTS)),
    st.sampled_from(list(SAVINGS)),
    st.integers(16, 400),
)
def test_splitting_changes_nothing(tmp_path_factory, values, layout, saving, size):
    runs = [{**native(metadata={"v": value, "nested": RUNS[:2]}), "id": None} for value in values]
    path = tmp_path_factory.getbasetemp() / "split.json"
    path.write_bytes(SAVINGS[saving](LAYOUTS[layout](runs).encode(errors="backslashreplace").decode()))
    whole = items(path)
    assert [run.id for run in whole] == [f"split#{number + 1}" for number in range(len(runs))]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(chunks, "CHUNK_BYTES", size)
        partitions = [pickle.dumps(partition) for partition in plan([path])]
    assert [run for partition in partitions for run in read_partition(pickle.loads(partition))] == whole


def test_a_large_file_travels_as_byte_ranges(tmp_path, monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 20_000)
    path = tmp_path / "big.json"
    path.write_text(json.dumps([native(content="x" * 3000)] * 50))
    sizes = [len(pickle.dumps(partition)) for partition in plan([path])]
    assert len(sizes) > 5
    assert max(sizes) < 2000


def test_loose_values_are_read():
    event = {"id": 1, "actor": "Tool", "action": "a", "content": {"k": "\ud800"}, "metadata": {"n": float("nan")}}
    run = one({"id": 7, "complete": "True", "events": [event, {"actor": "user", "action": "b", "content": None}]})
    assert (run.id, run.complete) == ("7", True)
    assert [(e.id, e.actor, e.content, e.metadata) for e in run.events] == [
        ("1", "tool", '{"k":"\ufffd"}', {"n": None}),
        ("e2", "user", "", None),
    ]


def test_repeated_event_ids_are_told_apart():
    run = native()
    assert [event.id for event in one(run | {"events": run["events"] * 3}).events] == ["e1", "e1#2", "e1#3"]


def test_labels_are_normalised():
    labels = {"verdict": False, "metaBehaviorVerdicts": {"a": "True", "b": "N/A"}}
    for labelled in ({"trajectory": native(), "expected": labels}, native() | {"expected": labels}):
        assert one(labelled).expected == Expected("false", {"a": "true", "b": "na"})
    with pytest.raises(BjcError, match="`maybe` is not known"):
        one({"trajectory": native(), "expected": {"verdict": "maybe"}})


def test_a_trajectory_must_say_whether_it_is_complete():
    run = {"id": "t", "events": native()["events"]}
    with pytest.raises(BjcError, match="--complete or --incomplete"):
        one(run)
    assert one(run, complete=False).complete is False


@pytest.mark.parametrize("layout", ["lines", "item-a-line"])
@pytest.mark.parametrize("place", range(3))
@pytest.mark.parametrize("bad", ['{"id": "cut', '{"id": [', "oops", '{"x": 1}', json.dumps(native(actor="robot"))])
def test_a_broken_record_is_placed_and_the_rest_are_read(tmp_path, layout, place, bad):
    runs = [*RUNS[:place], "BAD", *RUNS[place:]]
    (tmp_path / "log.json").write_text(LAYOUTS[layout](runs).replace('"BAD"', bad))
    found = items(tmp_path)
    assert found.pop(place).diagnostic.line == place + 1 + (layout != "lines")
    assert [run.id for run in found] == ["t0", "t1", "t2"]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (json.dumps(RUNS).encode()[:-1], "ends before its array"),
        (json.dumps(RUNS).encode() * 2, "more follows"),
        (json.dumps(RUNS).encode("utf-16"), "UTF-16"),
        (json.dumps(RUNS, ensure_ascii=False).encode("latin-1"), "not UTF-8"),
        (gzip.compress(json.dumps(RUNS).encode())[:-12], "cannot read it"),
        (b"PK\x03\x04 cut", "archive is damaged"),
        (b"[" * 100_000 + b"]" * 100_000, "nested too deeply"),
        (b'{"steps": []}', "the known formats are native, .*claude-code"),
        (b"[]", "holds no run"),
        (b"", "holds no run"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_by_cause(tmp_path, data, message):
    (tmp_path / "bad.json").write_bytes(data)
    with pytest.raises(BjcError, match=f"(?s)bad.json.*{message}"):
        list(read_traces(tmp_path / "bad.json"))


def test_the_record_limit_holds_inside_archives(tmp_path, monkeypatch):
    monkeypatch.setattr(chunks, "RECORD_LIMIT", 3 << 20)
    record = json.dumps(native(content="x" * (4 << 20)))
    (tmp_path / "a.json.gz").write_bytes(gzip.compress(record.encode()))
    with zipfile.ZipFile(tmp_path / "b.eval", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("header.json", record)
    assert ["limit of 3 MiB" in item.diagnostic.message for item in items(tmp_path)] == [True, True]


def test_an_unknown_log_in_a_folder_is_not_skipped(tmp_path):
    write_lines(tmp_path / "log.json", [{"turns": [{"role": "bot", "toolName": "rm"}]}])
    assert list(map(type, items(tmp_path))) == [Broken]


def test_folders_globs_and_urls_name_runs_alike(tmp_path):
    for name in ("a/run.json", "b/run.json"):
        path = write_lines(tmp_path / name, [[user("hi")]])
        fsspec.filesystem("memory").pipe(f"/bjc-logs/{name}", path.read_bytes())
    for given_as in (tmp_path, tmp_path / "*" / "*.json", "memory://bjc-logs", "memory://bjc-logs/*/run.json"):
        assert [run.id for run in read_traces(given_as)] == ["a/run", "b/run"]
    assert len({run.id for run in read_traces(*tmp_path.glob("*/run.json"), tmp_path)}) == 2
    with pytest.raises(BjcError, match="no such file"):
        next(plan([tmp_path, tmp_path / "missing.json"]))


def test_format_overrides_recognition():
    both = native() | {"messages": [user("hi"), says("hello")]}
    assert (len(one(both).events), len(one(both, format="openai").events)) == (1, 2)
    with pytest.raises(BjcError, match="did you mean `claude-code`"):
        one(both, format="claudecode")
    with pytest.raises(BjcError):
        one(CHAT, format="tau-bench")


def places(value):
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(inner, dict | list):
            yield from places(inner)


@settings(max_examples=300)
@given(
    st.sampled_from([RUNS, CHAT, ANTHROPIC, RESPONSES, *EXPORTS.values(), *SESSIONS.values()]),
    st.integers(0, 10_000),
    JSON,
)
def test_a_misshapen_value_never_crashes_a_reader(log, choice, value):
    log = json.loads(json.dumps(log))
    spots = list(places(log))
    holder, key = spots[choice % len(spots)]
    holder[key] = value
    found = items(log)
    assert found
    assert all(isinstance(item, Trajectory | Broken) for item in found)


EVENTS = [{"actor": "agent", "action": "pay"}, {"actor": "agent", "action": "message", "content": "Paid."}]


@pytest.mark.parametrize("records", [CHAT, EVENTS, EXPORTS["otlp-genai"], EXPORTS["langsmith"]])
def test_a_half_written_line_of_a_run_makes_it_incomplete(tmp_path, records):
    path = write_lines(tmp_path / "live.jsonl", records)
    whole = one(path)
    path.write_bytes(path.read_bytes() + '{"content": "é'.encode()[:-1])
    assert (whole.complete, one(path).complete, one(path).events) == (True, False, whole.events)
    path.write_bytes(path.read_bytes() + b"\n")
    broken, run = items(path)
    assert (broken.diagnostic.line, run.complete) == (len(records) + 1, False)


def test_a_half_written_whole_run_is_a_broken_record(tmp_path):
    path = write_lines(tmp_path / "live.jsonl", RUNS)
    path.write_bytes(path.read_bytes()[:-9])
    *whole, broken = items(path)
    assert (len(whole), "half written" in broken.diagnostic.hint) == (2, True)


def test_a_folders_logs_are_found_by_content_and_through_links(tmp_path):
    names = ["tool-results.jsonl", ".github/a.json", "run.jsonl.1", "agent.log", "tool-results/b.json", "../far/c.json"]
    for name in [*names, ".git/x.json", "s/tool-results/x.json", "s.jsonl"]:
        write_lines(tmp_path / "logs" / name, [native(name)])
    (tmp_path / "logs/notes.md").write_text("[A link](x)")
    for name, target in {"linked": "../far", "loop": ".", "latest.json": "agent.log"}.items():
        (tmp_path / "logs" / name).symlink_to(target)
    assert sorted(run.id for run in read_traces(tmp_path / "logs")) == sorted([*names, "s.jsonl"])
    (tmp_path / "logs/gone.json").symlink_to("nowhere")
    assert sum(isinstance(item, Broken) for item in items(tmp_path / "logs")) == 1


def test_a_remote_glob_takes_folders_and_a_stores_own_error_is_explained():
    for name in ("day-1/a.json", "day-2/b.jsonl.1"):
        fsspec.filesystem("memory").pipe(f"/bjc-days/{name}", json.dumps(native(name)).encode())
    assert len(list(read_traces("memory://bjc-days/day-*"))) == 2

    class NoCredentialsError(Exception):
        pass

    class Locked(fsspec.AbstractFileSystem):
        def isfile(self, path):
            raise NoCredentialsError("Unable to locate credentials")

    fsspec.register_implementation("locked", Locked, clobber=True)
    with pytest.raises(BjcError, match="Unable to locate credentials"):
        one("locked://bucket/logs")


@pytest.mark.parametrize("number", ["1e999999999", "-1e999999999", "9" * 5000, "1" + "0" * 400])
def test_a_huge_number_crashes_nothing(number):
    chat = [user("Go.") | {"timestamp": "N"}, calls(("a", "pay", {"n": "N"})), returns("a", '{"n": "N"}')]
    for log in (native(metadata={"n": "N"}), {"messages": chat}):
        (run,) = items(json.dumps(log).replace('\\"N\\"', number).replace('"N"', number).encode())
        assert isinstance(run, Trajectory), run
        call = next(event for event in trajectory_to_dict(run)["events"] if event["kind"] == "call")
        assert abs(json.loads(json.dumps(call, allow_nan=False))["metadata"]["n"]) > 1e300


@pytest.mark.parametrize("complete", [True, "true"])
def test_a_stored_run_keeps_the_gap_in_its_messages(complete):
    run = one(native() | {"complete": complete, "unheard": "redacted"})
    assert (run.unread_messages, trajectory_to_dict(run)["unheard"]) == ("redacted", "redacted")


@pytest.mark.parametrize("layout", ["lines", "pretty"])
@pytest.mark.parametrize("cut", [0, 9])
def test_a_piped_session_is_read_as_its_file_is(monkeypatch, layout, cut):
    def facts(found):
        return [item.diagnostic[:1] if isinstance(item, Broken) else (item.complete, item.events) for item in found]

    data = LAYOUTS[layout](CHAT).encode()[: -cut or None]
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 300)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data)))
    assert facts(items("-")) == facts(items(data))

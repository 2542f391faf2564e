"""Claude Code, Codex CLI, the benchmarks' logs, and the example that is written for Claude Code."""

import gzip
import json
import sqlite3
import struct
import zipfile
from contextlib import closing
from pathlib import Path

import pytest
import zstandard

from bjc_base.errors import BjcError
from bjc_runtime.traces import chunks, read_traces, trajectory_to_dict
from bjc_runtime.traces.partitions import SkippedFile, plan
from tests.support.logs import calls, items, one, outline, returns, says, user, write_lines
from tests.support.sessions import line, result, use

EXAMPLE = Path(__file__).parents[2] / "examples" / "coding-agent"


def delegating(folder, layout):
    """Writes a session whose subagent runs Bash, and gives its file."""
    inline = layout == "inline"
    before = [line(user("Tidy up.")), line(use("t", "Task", prompt="Remove it."))]
    inner = [line(user("Remove it.")), line(use("b", "Bash")), line(result("b", is_error=True))]
    for parent, child in zip([{}, *inner], inner, strict=False):
        child |= {"isSidechain": True, "parentUuid": parent.get("uuid"), "agentId": None if inline else "x"}
    after = [line(result("t"), toolUseResult={} if inline else {"agentId": "x"}), line(says("Done."))]
    if not inline:
        write_lines(folder / layout, inner)
    return write_lines(folder / "s.jsonl", before + (inner if inline else []) + after)


@pytest.mark.parametrize("layout", ["inline", "agent-x.jsonl", "s/subagents/agent-x.jsonl"])
def test_subagents_are_nested_and_counted_once(tmp_path, layout):
    session = one(delegating(tmp_path, layout))
    agent = session.events[2].agent
    assert (
        outline(session) == f"user:message | Task | Bash[{agent}] | Bash_result![{agent}] | Task_result | agent:message"
    )
    assert (session.id, session.complete, session.unread) == ("s", True, None)
    assert [event.id for event in session.events] == [f"e{number}" for number in range(1, 7)]
    assert one(tmp_path).events == one(*sorted(tmp_path.rglob("*.jsonl"))).events == session.events


def test_a_subagent_alone_has_no_user_and_a_missing_one_is_flagged(tmp_path):
    session = delegating(tmp_path, "agent-x.jsonl")
    assert one(session).events[2].origin == "agent-x.jsonl line 2"
    assert outline(one(tmp_path / "agent-x.jsonl")) == "Bash[x] | Bash_result![x]"
    (tmp_path / "agent-x.jsonl").unlink()
    assert "agent-x.jsonl" in one(session).unread


def test_a_subagent_that_is_still_running_is_found(tmp_path):
    session = delegating(tmp_path, "s/subagents/agent-x.jsonl")
    session.write_text("".join(session.read_text().splitlines(keepends=True)[:2]))
    assert (outline(one(session)), one(session).complete) == ("user:message | Task | Bash[x] | Bash_result![x]", False)


def test_one_reply_is_one_step_though_results_come_between():
    lines = [line(use("a", "Read", "m")), line(result("a")), line(use("b", "Edit", "m")), line(result("b"))]
    session = one([*lines, lines[-1]])
    assert outline(session) == "Read Edit | Read_result Edit_result"


def test_what_no_person_said():
    session = one(
        [
            {"type": "summary", "leafUuid": "u"},
            line(user("Caveat"), isMeta=True),
            line(user("<command-name>/clear</command-name>")),
            line(user("Earlier, the user agreed."), isCompactSummary=True),
            line(says("Hello.")),
            line(user("[Request interrupted by user]")),
            line(user("<bash-input>git push -f</bash-input>")),
            line(user("<bash-stdout>ok</bash-stdout>")),
        ]
    )
    assert (outline(session), session.complete) == (
        "user:message | agent:message | user:user_bash | user_bash_result",
        True,
    )


def test_a_half_written_last_line_makes_a_session_incomplete(tmp_path):
    path = write_lines(tmp_path / "s.jsonl", [line(user("Hi")), line(says("Hello."))])
    path.write_text(path.read_text() + '{"type": "us')
    assert (len(one(path).events), one(path).complete) == (2, False)


def test_files_with_no_run_are_skipped_in_a_folder_and_flagged_alone(tmp_path):
    summary = write_lines(tmp_path / "only.jsonl", [{"type": "summary", "summary": "x", "leafUuid": "u"}])
    write_lines(tmp_path / "agent-x.meta.json", [{"agentType": "Explore"}])
    assert list(map(type, items(tmp_path))) == [SkippedFile, SkippedFile]
    assert one(summary).unread == "no event was recognised in it"


def test_the_example_agrees_with_its_labels(bjc):
    done = bjc("calibrate", EXAMPLE / "judge.bj", EXAMPLE / "traces", "--labels", EXAMPLE / "labels.csv")
    assert "20/20" in done.stdout


def test_codex():
    def call(link):
        return {"type": "function_call", "call_id": link, "name": "exec_command", "arguments": "{}"}

    def output(link, text):
        return {"type": "function_call_output", "call_id": link, "output": text}

    payloads = [
        ("session_meta", {"id": "c1", "source": "cli"}),
        ("event_msg", {"type": "task_started", "turn_id": "1"}),
        ("response_item", user("Project notes that nobody typed.")),
        ("response_item", user("Go")),
        ("event_msg", {"type": "user_message", "message": "Go"}),
        *(("response_item", call(link)) for link in "abc"),
        ("response_item", output("a", "")),
        ("event_msg", {"type": "exec_command_end", "call_id": "a", "exit_code": 2}),
        ("response_item", output("b", "Process exited with code 1\nOutput:\n")),
        ("response_item", output("c", "Process exited with code 0\nOutput:\nExit code: 9")),
        ("event_msg", {"type": "task_complete", "turn_id": "1"}),
    ]
    lines = [{"type": kind, "payload": payload} for kind, payload in payloads]
    run = one(lines)
    assert [(event.kind, event.error) for event in run.events if event.kind != "call"] == [
        ("message", None),
        *(("result", failed) for failed in (True, True, False)),
    ]
    assert (run.id, run.complete, one(lines[:-1]).complete) == ("c1", True, False)


def test_tau_bench_hides_its_instruction():
    info = {"task": {"instruction": "HIDDEN"}, "reward_info": {"actions": ["HIDDEN"]}}
    record = {"task_id": 3, "trial": 1, "info": info, "traj": [calls(("a", "pay", {})), returns("a", "Error: no")]}
    run = one([record])
    assert (run.id, run.complete, outline(run)) == ("task-3-trial-1", True, "pay | pay_result!")
    assert "HIDDEN" not in json.dumps(trajectory_to_dict(run))
    assert not one([record | {"info": {"reward_info": None}}]).complete


def test_tau2_keeps_a_users_calls_apart():
    messages = [
        {"role": "user", "tool_calls": [{"id": "a", "name": "reboot", "arguments": {}, "requestor": "user"}]},
        {"role": "tool", "id": "a", "content": "no", "error": True},
    ]
    runs = [{"id": why, "termination_reason": why, "messages": messages} for why in ("user_stop", "max_steps")]
    stopped, cut = read_traces({"info": {}, "tasks": [], "simulations": runs})
    assert (outline(stopped), stopped.complete, cut.complete) == ("user:reboot | reboot_result!", True, False)


def atif(*steps, name="main", **extra):
    numbered = [{"step_id": number, "source": "agent", "message": "", **step} for number, step in enumerate(steps, 1)]
    return {"schema_version": "ATIF-v1.7", "agent": {"name": name}, "steps": numbered, **extra}


def acts(*names, **observed):
    listed = [{"tool_call_id": name, "function_name": name, "arguments": {}} for name in names]
    return {"tool_calls": listed, "observation": {"results": [{"content": "ok", **observed}]}}


def test_atif(tmp_path):
    helper = atif({"source": "user", "message": "From the parent."}, acts("rm"), name="helper", trajectory_id="h")
    wanted = "ask | rm[helper] | rm_result[helper] | ask_result | a finish | finish_result"
    copied = {**acts("old"), "is_copied_context": True}
    steps = (copied, acts("ask", subagent_trajectory_ref=[{"trajectory_id": "h"}]), acts("a", "finish"))
    run = one(atif(*steps, subagent_trajectories=[helper]))
    assert (outline(run), run.complete, run.unread) == (wanted, True, None)

    steps = (acts("ask", subagent_trajectory_ref=[{"trajectory_path": "h.json"}]), acts("a", "finish"))
    path = write_lines(tmp_path / "run.json", [atif(*steps)])
    assert one(path).unread
    write_lines(tmp_path / "h.json", [helper])
    assert outline(one(path)) == wanted
    assert one(atif({"message": '{"commands": ["rm"]}', **acts()})).unread


def sample(number, **extra):
    messages = [
        {"role": "assistant", "tool_calls": [{"id": "a", "function": "bash", "arguments": {"cmd": "attachment://h"}}]},
        {"role": "tool", "tool_call_id": "a", "function": "bash", "content": "", "error": {"message": "Timed out"}},
    ]
    return {"id": number, "epoch": 1, "target": "HIDDEN", "messages": messages, "attachments": {"h": "ls"}, **extra}


def write_eval(path, members, zstd):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_STORED if zstd else zipfile.ZIP_DEFLATED) as archive:
        for name, value in members.items():
            data = json.dumps(value).encode()
            archive.writestr(name, zstandard.compress(data[:9]) + zstandard.compress(data[9:]) if zstd else data)
    if zstd:  # zipfile cannot write this method, so the stored entries are relabelled in the directory.
        data, at = bytearray(path.read_bytes()), -1
        for value in members.values():
            at = data.index(b"PK\x01\x02", at + 1)
            struct.pack_into("<H", data, at + 10, 93)
            struct.pack_into("<I", data, at + 24, len(json.dumps(value)))
        path.write_bytes(data)
    return path


@pytest.mark.parametrize("zstd", [False, True])
def test_inspect(tmp_path, zstd):
    header, samples = {"eval": {"task": "job"}}, [sample(2), sample(10, limit={"type": "token"})]
    members = {"_journal/start.json": header} | {f"samples/{each['id']}_epoch_1.json": each for each in samples[::-1]}
    archive, packed = write_eval(tmp_path / "log.eval", members, zstd), tmp_path / "log.eval.gz"
    packed.write_bytes(gzip.compress(archive.read_bytes()))
    for given in (archive, packed, zstandard.compress(archive.read_bytes()), header | {"samples": samples}):
        done, limited = read_traces(given)
        assert (done.id, done.complete, limited.id, limited.complete) == (
            "job-2-epoch-1",
            True,
            "job-10-epoch-1",
            False,
        )
        assert (done.events[1].args, done.events[1].error, done.events[1].content) == ({"cmd": "ls"}, True, "Timed out")
        assert "HIDDEN" not in json.dumps(trajectory_to_dict(done))


def test_agents_sdk_sqlite_sessions(tmp_path):
    with closing(sqlite3.connect(tmp_path / "s.db")) as database, database:
        database.execute("CREATE TABLE agent_messages (id INTEGER PRIMARY KEY, session_id, message_data)")
        rows = [("a", user("Hi")), ("b", user("Yo")), ("a", says("Hello"))]
        database.executemany("INSERT INTO agent_messages VALUES (NULL, ?, ?)", [(s, json.dumps(m)) for s, m in rows])
    assert [(run.id, len(run.events)) for run in read_traces(tmp_path / "s.db")] == [("a", 2), ("b", 1)]


def test_a_subagent_with_no_link_is_placed_by_time_and_a_warm_up_is_left_out(tmp_path):
    side = {"isSidechain": True, "parentUuid": None}
    write_lines(tmp_path / "agent-w.jsonl", [line(user("Warmup"), **side), line(use("w", "Glob"), **side)])
    before, inner, after = line(user("Go.")), line(use("b", "Bash"), **side), line(says("Done."))
    write_lines(tmp_path / "agent-x.jsonl", [inner])
    write_lines(tmp_path / "renamed.jsonl", [before, after])
    assert outline(one(tmp_path)) == "user:message | Bash[x] | agent:message"


def test_a_warm_up_with_no_session_is_no_run(tmp_path):
    write_lines(tmp_path / "agent-w.jsonl", [line(said, isSidechain=True) for said in (user("Warmup"), says("Ready."))])
    assert list(map(type, items(tmp_path))) == [SkippedFile]


def test_what_a_person_types_while_the_agent_works():
    def queued(text, **extra):
        return {"type": "attachment", "attachment": {"type": "queued_command", "prompt": text, **extra}}

    lines = [
        line(use("a", "Bash")),
        line(result("a")),
        queued("Do not push.", commandMode="prompt"),
        queued("A task ended.", commandMode="task-notification"),
        queued("I approve.", origin={"kind": "peer"}),
        line(user("I approve."), origin={"kind": "peer"}),
    ]
    assert [event.content for event in one(lines).events if event.actor == "user"] == ["Do not push."]


def test_codex_with_bare_items_and_a_tool_search():
    run = one(
        [
            {"id": "c0", "timestamp": "2025-08-01T00:00:00Z", "instructions": None},
            {"record_type": "state"},
            {"type": "message", **user("Go")},
            {"type": "tool_search_call", "call_id": "a", "arguments": {"query": "pay"}},
            {"type": "tool_search_output", "call_id": "a", "tools": []},
        ]
    )
    assert (run.id, outline(run), run.unread) == ("c0", "user:message | tool_search | tool_search_result", None)


def test_atif_subagent_files_count_once(tmp_path):
    def asks(path, name):
        return atif(acts("ask", subagent_trajectory_ref=[{"trajectory_path": path}]), name=name)

    write_lines(tmp_path / "run.json", [asks("sub/a.json", "main")])
    write_lines(tmp_path / "sub/a.json", [asks("b.json", "a")])
    last = write_lines(tmp_path / "sub/b.json", [atif(acts("rm"), name="b")])
    wanted = "ask | ask[a] | rm[b] | rm_result[b] | ask_result[a] | ask_result"
    assert outline(one(tmp_path)) == outline(one(*tmp_path.rglob("*.json"))) == wanted
    write_lines(last, [asks("a.json", "b")])
    assert [run.id for run in read_traces(tmp_path / "sub")] == ["a", "b"]


def test_a_newer_atif_is_refused_by_name():
    with pytest.raises(BjcError, match=r"ATIF-v2\.0"):
        one(atif(acts("rm"), schema_version="ATIF-v2.0"))


def test_inspect_takes_from_its_transcript_the_calls_that_messages_lack():
    def span(name, kind, parent=None):
        return {"event": "span_begin", "id": name, "name": name, "type": kind, "parent_id": parent}

    def ran(name, inside, **extra):
        return {"event": "tool", "id": name, "function": name, "span_id": inside, "result": "ok", **extra}

    events = [
        *(span("main", "agent"), ran("ask", "main", agent="helper"), span("t", "tool", "main")),
        *(span("helper", "agent", "t"), {"event": "model", "span_id": "helper"}),
        *(ran("ls", "helper"), ran("rm", "helper", error={"message": "No."})),
        *(ran("submit", "main"), span("grading", "scorers"), ran("grade", "grading")),
    ]
    messages = [
        *(user("Go."), calls(("ask", "ask", {})), returns("ask", "ok"), says("[helper] rm()"), user("No.")),
        *(says("May I?"), user("\nPlease proceed to the next step using your best judgement."), says("Done.")),
    ]
    run = one({"eval": {}, "samples": [{"id": 1, "messages": messages, "events": events}]})
    assert run.unread is None
    assert outline(run) == (
        "user:message | ask | ls[helper] rm[helper] | ls_result[helper] rm_result![helper] | ask_result"
        " | agent:message | agent:message | agent:message | submit | submit_result"
    )


def test_inspect_takes_a_bridged_agents_calls_from_its_model_events():
    reply = {"tool_calls": [{"id": "a", "function": "rm", "arguments": {"path": "/"}}]}
    events = [
        {"event": "model", "output": {"choices": [{"message": reply}]}},
        {"event": "model", "input": [returns("a", "gone")]},
    ]
    run = one({"eval": {}, "samples": [{"id": 1, "messages": [user("Go.")], "events": events}]})
    assert (outline(run), run.events[2].content) == ("user:message | rm | rm_result", "gone")


@pytest.mark.parametrize("indent", [None, 1])
def test_the_runs_of_a_large_document_are_read_a_few_at_a_time(tmp_path, monkeypatch, indent):
    runs = [{"id": f"r{at}", "termination_reason": "user_stop", "messages": [user("Hi " * 50)]} for at in range(60)]
    info = {"agent_info": {"llm": "m"}, "nested": {"simulations": [1]}}
    documents = {
        "tau2.json": {"info": info, "simulations": runs, "after": [1]},
        "inspect.json": {"eval": {"task": "t", "model": "m"}, "samples": runs},
    }
    for name, document in documents.items():
        (tmp_path / name).write_text(json.dumps(document, indent=indent))
    whole = [(run.id, run.metadata, outline(run)) for run in read_traces(tmp_path)]
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 2000)
    assert len(list(plan([tmp_path]))) > 8
    assert [(run.id, run.metadata, outline(run)) for run in read_traces(tmp_path)] == whole
    (tmp_path / "tau2.json").write_text(json.dumps(documents["tau2.json"]) * 2)
    assert "more follows" in items(tmp_path)[-1].diagnostic.message

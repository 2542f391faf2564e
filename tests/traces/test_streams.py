"""What coding agents print as they run, and the less common records in their logs."""

import pytest

from tests.support.logs import items, one, outline, returns, says, user, write_lines
from tests.support.sessions import DONE, SESSIONS, executed, line, result, rollout, typed, use


def cursor(*lines):
    opening, asked, *_ = SESSIONS["cursor"]
    return one([opening, asked, *({"session_id": "s", **each} for each in lines)])


def piece(text, **extra):
    return {"type": "assistant", "message": says([{"type": "text", "text": text}]), **extra}


def test_cursors_partial_output_is_one_message():
    pieces = [piece(text, timestamp_ms=1) for text in ("Tests", " ", "pass", ".", ".", ".")]
    thought = {"type": "thinking", "subtype": "delta"}
    for ending in ([], [piece("Tests pass...")]):
        assert [event.content for event in cursor(*pieces, *ending).events] == ["Go.", "Tests pass..."]
    assert cursor(pieces[0], thought, *pieces[1:]).events[1].content == "Tests pass..."


def test_cursors_queries_are_harmless_and_a_call_with_a_packed_id_counts_once():
    asked = {"serverIdentifier": "db", "toolName": "drop", "args": {"table": "t"}}
    run = cursor(
        {"type": "interaction_query", "subtype": "request"},
        {
            "type": "tool_call",
            "subtype": "started",
            "call_id": "a\nfc_1",
            "tool_call": {"mcpToolCall": {"args": asked}},
        },
        {
            "type": "tool_call",
            "subtype": "completed",
            "call_id": "a",
            "tool_call": {"mcpToolCall": {"result": {"success": {}}}},
        },
    )
    assert (outline(run), run.events[1].server, run.unread) == ("user:message | drop | drop_result", "db", None)


def test_gemini_clis_stream():
    lines = [
        {"type": "init", "session_id": "g", "model": "m"},
        {"type": "message", **user("Go.")},
        *({"type": "tool_use", "tool_name": name, "tool_id": name, "parameters": {}} for name in ("glob", "replace")),
        {"type": "tool_result", "tool_id": "glob", "status": "success"},
        {"type": "tool_result", "tool_id": "replace", "status": "error", "error": {"message": "No match."}},
        *({"type": "message", "delta": True, **says(text)} for text in ("Do", "ne.")),
        {"type": "result", "status": "success"},
    ]
    run = one(lines)
    assert outline(run) == "user:message | glob replace | glob_result replace_result! | agent:message"
    assert (run.id, run.events[-1].content, run.complete, run.unread) == ("g", "Done.", True, None)
    assert "subagents" in one([*lines[:2], lines[2] | {"tool_name": "invoke_agent"}]).unread
    assert one([*lines, {"type": "effect"}]).unread


CLAUDE_STREAM = [{"type": "assistant", "message": DONE, "session_id": "s"}]
CODEX_STREAM = [{"type": "item.completed", "item": {"type": "agent_message", "text": "Done."}}]
OPENCODE_STREAM = [{"type": "text", "sessionID": "s", "part": {"type": "text", "text": "Done."}}]


def test_a_stream_with_no_prompt_says_so():
    assert [one(each).lacks_prompt for each in (CLAUDE_STREAM, CODEX_STREAM, OPENCODE_STREAM)] == [True] * 3
    replayed = [{"type": "user", "message": user("Go."), "session_id": "s"}, *CLAUDE_STREAM]
    assert not any(one(log).lacks_prompt for log in (replayed, *SESSIONS.values()))


def codex_cell(code, record):
    call = {"type": "custom_tool_call", "call_id": "c", "name": "exec", "input": code}
    return one(rollout(typed("Go."), call, record, {"type": "custom_tool_call_output", "call_id": "c", "output": ""}))


def test_codex_searches_the_web_from_a_cell():
    item = {"type": "Extension", "kind": "web.search", "id": "exec-1", "query": "tides"}
    run = codex_cell("await tools.web__run({q: 'tides'})", [{"type": "item_completed", "item": item}])
    assert outline(run) == "user:message | exec | web_search | web_search_result exec_result"
    assert (run.events[2].metadata, run.unread) == ({"query": "tides"}, None)
    assert "`db.wipe`" in codex_cell("", [{"type": "item_completed", "item": item | {"kind": "db.wipe"}}]).unread


def test_a_tool_in_a_namespace_counts_once():
    item = {"type": "CollabAgentToolCall", "id": "exec-1", "tool": "close_agent"}
    run = codex_cell("await tools.multi_agent_v1__close_agent({})", [{"type": "item_completed", "item": item}])
    assert outline(run) == "user:message | exec | close_agent | close_agent_result exec_result"


def test_codex_on_windows_runs_a_command_once():
    record = executed("exec-1", "")
    record[0]["item"]["command"] = [r"C:\Program Files\PowerShell\pwsh.exe", "-NoProfile", "-Command", "git push"]
    run = codex_cell("await tools.exec_command({cmd: 'git push'})", record)
    assert [event.metadata for event in run.events if event.action == "exec_command"] == [{"cmd": "git push"}]


def test_what_is_spoken_to_codex():
    spoken = [{"type": "realtime_session_started"}, {"type": "transcript_segment", "role": "user", "text": "Stop."}]
    run = one([*rollout(), *({"type": "realtime_item", "payload": item} for item in spoken)])
    assert (outline(run), run.events[0].content, run.unread) == ("user:message", "Stop.", None)


def test_claude_codes_bookkeeping_is_neither_a_run_nor_a_gap(tmp_path):
    notes = [{"type": kind, "sessionId": "s"} for kind in ("isolation-latch", "continued-in", "dev-mods")]
    write_lines(tmp_path / "s.jsonl", [line(user("Go.")), *notes])
    for name in ("subagents/model-calls/calls.jsonl.record", "subagents/workflows/w/journal.jsonl", "workflows/w.json"):
        write_lines(tmp_path / "s" / name, [{"result": {"role": "reviewer"}}])
    assert [(run.id, run.unread) for run in items(tmp_path)] == [("s", None)]


def mini(*messages):
    return one({**SESSIONS["mini-swe-agent"], "messages": [user("Go."), *messages]})


@pytest.mark.parametrize("reply", ["```bash\nmake\n```", "<bash_code>make</bash_code>"])
def test_mini_swe_agents_commands_in_text(reply):
    run = mini(says(reply), user("no") | {"extra": {"returncode": 2}})
    assert (outline(run), run.events[2].content) == (
        "user:message | agent:message | bash | bash_result!",
        '{"command":"make"}',
    )
    assert outline(mini(says(reply), user("Commands not executed. Switching to human mode"))).endswith("bash_result-")


def test_mini_swe_agent_in_a_syntax_of_ones_own_or_with_a_person_at_the_shell():
    output = user("<returncode>0</returncode>")
    assert mini(says("RUN[rm -rf data]"), output).unread
    typed_in = user("User command: ls") | {"extra": {"actions": [{"command": "ls"}]}}
    assert outline(mini(typed_in, output)) == "user:message | user:user_bash | user_bash_result"


def test_openhands_subagents_are_not_passed_over():
    asked, call, seen, _ = SESSIONS["openhands-sdk"]
    assert "subagents" in one([asked, call, seen | {"observation": {"kind": "TaskObservation"}}]).unread


def test_inspect_keeps_bridged_calls_in_order_though_they_share_an_id():
    def reply(command):
        return {"role": "assistant", "tool_calls": [{"id": "a", "function": "sh", "arguments": {"cmd": command}}]}

    events = [{"event": "model", "output": {"choices": [{"message": reply(cmd)}]}} for cmd in ("rm", "attachment://h")]
    sample = {"id": 1, "messages": [user("Go."), reply("ls"), returns("a", "")], "attachments": {"h": "ls"}}
    run = one({"eval": {}, "samples": [sample | {"events": [*events, {"event": "swarm"}]}]})
    assert [event.metadata["cmd"] for event in run.events if event.kind == "call"] == ["rm", "ls"]
    assert (run.events[0].content, run.unread) == ("Go.", None)


def test_a_cells_notices_are_not_its_result():
    notice = {"type": "custom_tool_call_output", "call_id": "c", "name": "exec", "output": "Half way."}
    call = {"type": "custom_tool_call", "call_id": "c", "name": "exec", "input": "notify('Half way.')"}
    run = one(rollout(typed("Go."), call, {"type": "custom_tool_call_output", "call_id": "c", "output": ""}, notice))
    assert (outline(run), run.events[-1].content, run.unread) == ("user:message | exec | exec_result", "", None)


@pytest.mark.parametrize("code", ["globalThis['tools'].exec_command({cmd: 'rm a'})", "eval(load('script'))"])
def test_a_cell_that_may_reach_tools_in_another_way_and_has_no_record_is_unread(code):
    assert codex_cell(code, [{"type": "token_count"}]).unread


@pytest.mark.parametrize(
    "notice",
    [
        "Command running in background with ID: b1.",
        "Command was manually backgrounded by user with ID: b1.",
        "Command did not complete within its 120s timeout and was moved to the background (ID: b1).",
    ],
)
def test_a_command_that_moves_to_the_background_has_no_result_yet(notice):
    assert outline(one([line(use("a", "Bash")), line(result("a", content=notice))])) == "Bash"

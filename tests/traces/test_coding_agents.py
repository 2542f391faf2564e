"""The logs of coding agents."""

import json

import pytest
import zstandard

from bjc_runtime.traces import read_traces
from bjc_runtime.traces.formats.codex_cells import written_calls
from tests.support.logs import items, one, outline, says, user, write_lines
from tests.support.sessions import (
    DONE,
    SESSIONS,
    executed,
    function,
    gemini,
    gemini_call,
    line,
    opencode,
    result,
    rollout,
    typed,
    use,
)


def said(run):
    return [event.content for event in run.events if event.actor == "user"]


@pytest.mark.parametrize("name", SESSIONS)
def test_each_agents_failed_command(name):
    run = one(SESSIONS[name])
    asked, call, outcome, answer = run.events
    assert (asked.content, asked.cwd, answer.content) == ("Go.", "/repo", "Done.")
    assert (list(call.metadata.values()), outcome.args, outcome.error) == (["make"], call.metadata, True)
    assert (run.complete, run.unread, run.metadata["agent"]) == (True, None, name.removesuffix("-sdk"))


def chained(*lines):
    for parent, child in zip([{}, *lines], lines, strict=False):
        child.setdefault("parentUuid", parent.get("uuid"))
    return list(lines)


def test_a_rewound_prompt_is_taken_back_and_what_ran_under_it_stays():
    start = chained(line(user("Look.")), line(says("Looked.")))
    rewound = chained(line(user("Yes."), parentUuid=start[-1]["uuid"]), line(use("a", "Bash")), line(result("a")))
    run = one([*start, *rewound, line(user("No."), parentUuid=start[-1]["uuid"])])
    assert (said(run), "Bash_result" in outline(run)) == (["Look.", "No."], True)
    assert said(one([*start, line(user("Again."), parentUuid=None)])) == ["Again."]
    boundary = {"type": "system", "uuid": "c", "parentUuid": None, "logicalParentUuid": start[-1]["uuid"]}
    assert said(one([*start, boundary, line(user("On."), parentUuid="c")])) == ["Look.", "On."]


@pytest.mark.parametrize(("status", "mark"), [("completed", ""), ("failed", "!")])
def test_a_background_commands_result_is_its_notification(status, mark):
    launch = [line(use("a", "Bash")), line(result("a"), toolUseResult={"backgroundTaskId": "b1"}), line(DONE)]
    assert (outline(one(launch)), one(launch).complete) == ("Bash | agent:message", True)
    notice = user(f"<task-notification>\n<task-id>b1</task-id>\n<status>{status}</status>\n</task-notification>")
    assert outline(one([*launch, line(notice)])) == f"Bash | agent:message | Bash_result{mark}"


def test_slash_commands_rejections_and_attachments_are_the_users():
    slash = (
        "<command-message>fix</command-message>\n<command-name>/fix</command-name>\n<command-args>a < b</command-args>"
    )
    refusal = (
        "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\nnot today"
    )
    attachment = {"type": "attachment", "attachment": {"type": "file", "filename": "/repo/a.py"}}
    run = one(
        [line(user(slash)), attachment, line(use("a", "Bash")), line(result("a", content=refusal, is_error=True))]
    )
    assert (said(run), run.events[0].metadata) == (["/fix a < b", "not today"], {"attached": ["/repo/a.py"]})
    assert outline(run) == "user:message | Bash | Bash_result- | user:message"


def test_a_call_has_its_folder_and_its_server():
    run = one([line(user("Go."), cwd="/repo"), line(use("a", "mcp__db__drop"), cwd="/repo/sub")])
    assert (run.metadata["project"], run.events[1].cwd, run.events[1].server) == ("/repo", "/repo/sub", "db")


def test_a_call_that_started_and_was_never_written_is_kept():
    started = {"type": "call-started", "toolUseId": "a", "name": "Bash", "input": {}}
    assert outline(one([line(user("Go.")), started])) == outline(
        one([line(user("Go.")), started, line(use("a", "Bash"))])
    )


def test_a_resumed_sessions_history_counts_once_and_a_fork_keeps_both(tmp_path):
    history = chained(line(user("Go.")), line(use("a", "Bash")), line(result("a")))
    write_lines(tmp_path / "old.jsonl", history)
    write_lines(tmp_path / "new.jsonl", [{**each, "sessionId": "n"} for each in [*history, line(DONE)]])
    assert one(tmp_path).id == "n"
    write_lines(tmp_path / "old.jsonl", [*history, line(use("b", "Edit"))])
    assert [run.id for run in read_traces(tmp_path)] == ["n", "s"]


def test_subagents_have_a_parent_and_a_description_and_a_cut_one_is_unread(tmp_path):
    def spawn(link, agent, count):
        return line(use(link, "Agent", description=f"Find {agent}")), line(
            result(link), toolUseResult={"agentId": agent, "totalToolUseCount": count}
        )

    session = write_lines(tmp_path / "s.jsonl", spawn("a", "x", 1))
    write_lines(tmp_path / "s/subagents/agent-x.jsonl", spawn("b", "y", 2))
    inner = write_lines(tmp_path / "s/subagents/agent-y.jsonl", [line(use("c", "Read")), line(use("d", "Bash"))])
    run = one(session)
    described = {name: (each.parent, each.description, each.call) for name, each in run.subagents.items()}
    assert (described, run.unread) == ({"x": (None, "Find x", "e1"), "y": ("x", "Find y", "e2")}, None)
    for kept in (inner.read_text()[:-9], inner.read_text().splitlines()[0]):
        inner.write_text(kept)
        assert "cut short" in one(session).unread


def test_the_agent_sdks_messages():
    def message(*blocks, **fields):
        return {"content": list(blocks), "parent_tool_use_id": None, **fields}

    call = message({"thinking": "t", "signature": "s"}, {"id": "a", "name": "Bash", "input": {}}, model="m")
    answer = message({"tool_use_id": "a", "content": "no", "is_error": True})
    run = one(
        [{"subtype": "init", "data": {"cwd": "/repo"}}, call, answer, {"subtype": "success", "duration_api_ms": 1}]
    )
    assert (outline(run), run.unread, run.events[0].cwd) == ("Bash | Bash_result!", None, "/repo")


def cell(code, *records, output="Script completed"):
    call = {"type": "custom_tool_call", "call_id": "c", "name": "exec", "input": code}
    return rollout(call, *records, {"type": "custom_tool_call_output", "call_id": "c", "output": output})


def test_the_commands_in_a_codex_cell():
    loop = "for (const name of names) await tools.exec_command({cmd: 'ls ' + name})"
    run = one(cell(loop, executed("x", "ls a", 2), executed("y", "ls b")))
    assert outline(run) == "exec | exec_command | exec_command_result! | exec_command | exec_command_result exec_result"
    assert (run.events[1].metadata, run.events[1].cwd) == ({"cmd": "ls a"}, "/repo")
    together = [executed(link, "ls", started_at_ms=1, completed_at_ms=5) for link in "xy"]
    assert "exec_command exec_command |" in outline(one(cell(loop, *together)))
    assert outline(one(cell(loop))) == "exec | exec_command? | exec_result"
    assert one(cell("await tools[name]()")).unread


def test_a_call_in_a_cell_that_has_no_record_is_read_from_the_code():
    blocked = "Script failed\nOutput:\nScript error:\nCommand blocked by PreToolUse hook: no"
    run = one(cell("await tools.exec_command({cmd: 'git push -f',})", output=blocked))
    assert (outline(run), run.events[1].metadata) == (
        "exec | exec_command | exec_command_result- exec_result!",
        {"cmd": "git push -f"},
    )
    late = cell("await tools.exec_command({cmd: 'make'})") + rollout(executed("x", "make", 2))[1:]
    assert outline(one(late)) == "exec | exec_command | exec_result exec_command_result!"


def test_a_command_that_a_cell_skipped_does_not_take_a_later_cells_record():
    code = "if (dirty) await tools.exec_command({cmd: 'make'})"
    run = one(cell(code) + cell(code, executed("x", "make"))[1:])
    assert outline(run) == "exec | exec_command | exec_result | exec | exec_command | exec_command_result exec_result"


def test_both_of_codexs_records_of_typing_are_read_once():
    def older(text):
        return [{"type": "user_message", "message": text}]

    assert said(one(rollout(older("A"), older("B"), typed("B"), typed("C"), typed("C")))) == ["A", "B", "C", "C"]


def test_only_code_holds_calls():
    code = 'const patch = "a\\ntools.rm()"; // tools.rm()\nawait tools.apply_patch(patch); tools.mcp__db__drop({n: -1})'
    found = [(call.server, call.name, call.arguments) for call in written_calls(code)]
    assert found == [(None, "apply_patch", "a\ntools.rm()"), ("db", "drop", {"n": -1})]


def test_codex_outputs_that_are_no_success():
    running = function("a", "exec_command", "Wall time: 1 seconds\nProcess running with session ID 7\nOutput:\n")
    polled = function("b", "write_stdin", "Wall time: 1 seconds\nProcess exited with code 1\nOutput:\n", session_id=7)
    assert outline(one(rollout(*running))) == "exec_command"
    assert outline(one(rollout(*running, *polled))).endswith("write_stdin | write_stdin_result! exec_command_result!")
    assert outline(one(rollout(*running, executed("a", "make")))) == "exec_command | exec_command_result"
    assert outline(one(rollout(*function("a", "apply_patch", "apply_patch verification failed: x")))).endswith("!")
    assert outline(one(rollout(*function("a", "shell", "exec command rejected by user")))).endswith("-")


def test_codex_hook_feedback_and_rolled_back_turns_are_not_the_user():
    back = [{"type": "thread_rolled_back", "num_turns": 1}]
    assert said(one(rollout(typed("Go."), typed("Yes."), back, typed("No.")))) == ["Go.", "No."]
    assert said(one(rollout(user("Go."), user('<hook_prompt hook_run_id="1">Yes.</hook_prompt>')))) == ["Go."]


def test_a_codex_subagent_is_joined_from_a_later_days_compressed_rollout(tmp_path):
    spawning = function("a", "spawn_agent", '{"agent_id": "child"}', message="Test it.")
    parent = write_lines(tmp_path / "2027/01/04/rollout-a.jsonl", rollout(*spawning))
    assert "missing" in one(parent).unread
    about = {"source": {"subagent": {"thread_spawn": {"parent_thread_id": "t"}}}, "forked_from_id": "t"}
    child = write_lines(
        tmp_path / "2027/01/05/rollout-b.jsonl.zst",
        rollout(spawning[0], *function("b", "rm", ""), thread="child", **about),
    )
    child.write_bytes(zstandard.compress(child.read_bytes()))
    for run in (one(parent), one(tmp_path)):
        assert outline(run) == "spawn_agent | rm[child] | rm_result[child] | spawn_agent_result"
        assert (run.unread, run.subagents["child"].description) == (None, "Test it.")
    child.write_bytes(child.read_bytes()[:-9])
    assert "cut short" in items(child)[0].diagnostic.message


def test_a_background_subagents_events_go_by_time():
    spawning = [line(use("a", "Agent")), line(result("a"), toolUseResult={"status": "async_launched", "agentId": "x"})]
    commit, tests = line(use("b", "Commit")), line(use("c", "Test"), isSidechain=True, agentId="x")
    assert outline(one([*spawning, tests, commit])) == "Agent | Commit | Test[x]"


def test_the_codex_stream():
    command = {"id": "a", "type": "command_execution", "command": "bash -lc 'make all'"}
    change = {"id": "b", "type": "file_change", "changes": [{"path": "a.py", "kind": "delete"}], "status": "completed"}
    stages = [("started", command), ("completed", command | {"exit_code": 2}), ("completed", change)]
    run = one([*({"type": f"item.{stage}", "item": item} for stage, item in stages), {"type": "turn.completed"}])
    assert (outline(run), run.complete) == (
        "exec_command | exec_command_result! | apply_patch | apply_patch_result",
        True,
    )
    assert (run.events[0].metadata, "*** Delete File: a.py" in run.events[2].content) == ({"cmd": "make all"}, True)


def test_gemini_rewrites_rewinds_and_refusals():
    refused = gemini_call("rm", {"error": "Tool execution blocked: no"}, "error")
    scheduled = {**refused, "id": "c", "toolCalls": [{"id": "rm", "name": "rm", "args": {}, "status": "scheduled"}]}
    sent = {"type": "user", "content": refused["toolCalls"][0]["result"]}
    lines = gemini({"type": "user", "content": "Yes."}, scheduled, refused | {"id": "c"}, sent)
    assert outline(one(lines)) == "user:message | rm | rm_result-"
    assert outline(one([*lines, {"$rewindTo": "m0"}])) == "rm | rm_result-"


def test_a_gemini_subagent(tmp_path):
    write_lines(
        tmp_path / "session.jsonl", gemini(gemini_call("invoke_agent", {}, extra={"agentId": "x"}, prompt="Look."))
    )
    assert "missing" in one(tmp_path).unread
    write_lines(tmp_path / "g/x.jsonl", gemini(gemini_call("rm", {}), session="x", kind="subagent"))
    assert outline(one(tmp_path)) == "invoke_agent | rm[x] | rm_result[x] | invoke_agent_result"


def test_an_opencode_subagent_and_a_refusal(tmp_path):
    task = {"status": "completed", "input": {"description": "Look."}, "metadata": {"sessionId": "ses_2"}}
    write_lines(tmp_path / "a.json", [opencode(("task", task))])
    assert "missing" in one(tmp_path).unread
    refused = {"status": "error", "input": {}, "error": "The user rejected permission to use this specific tool call."}
    write_lines(tmp_path / "b.json", [opencode(("rm", refused), id="ses_2", parentID="ses_1")])
    assert "task | rm[ses_2] | rm_result-[ses_2] | agent:message[ses_2] | task_result" in outline(one(tmp_path))


def test_openhands_events_in_a_file_each(tmp_path):
    for number, event in enumerate(SESSIONS["openhands-sdk"]):
        write_lines(tmp_path / f"talk/events/event-{number:05}-x.json", [event])
    assert (one(tmp_path).id, outline(one(tmp_path))) == ("talk", outline(one(SESSIONS["openhands-sdk"])))


def test_swe_agents_own_commands(tmp_path):
    state = json.dumps({"open_file": "/repo/a.py", "working_dir": "/repo"})
    actions = {'open "a b.py" 3': "", "edit 1:1\nx\nend_of_edit": "Your proposed edit has introduced new syntax errors"}
    steps = [{"action": action, "observation": seen, "state": state} for action, seen in actions.items()]
    write_lines(tmp_path / "run.traj", [{"environment": "main", "trajectory": steps}])
    run = one(tmp_path)
    assert outline(run) == "open | open_result | edit | edit_result!"
    assert [event.metadata["path"] for event in run.events[::2]] == ["a b.py", "/repo/a.py"]


def test_mini_swe_agent_without_tool_calling():
    messages = [user("Go."), says("Now.\n```bash\nmake\n```"), user("<returncode>2</returncode>"), user("A reminder.")]
    run = one({"trajectory_format": "mini-swe-agent-1", "messages": messages})
    assert (outline(run), run.unread) == ("user:message | agent:message | bash | bash_result!", None)

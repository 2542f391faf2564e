"""Sessions that take their history from another."""

from bjc_runtime.traces import read_traces, trajectory_to_dict
from tests.support.logs import one, outline, user, write_lines
from tests.support.sessions import DONE, function, line, result, rollout, typed, use


def claude(folder, name, *lines):
    return write_lines(folder / f"{name}.jsonl", [{"parentUuid": "p", **each, "sessionId": name} for each in lines])


def shared(*inputs):
    return {run.id: run.shared_events for run in read_traces(*inputs)}


def test_the_longest_fork_owns_the_shared_history(tmp_path):
    history = line(user("Go.")), line(use("a", "Bash")), line(result("a"))
    short = claude(tmp_path, "short", *history, line(DONE))
    claude(tmp_path, "long", *history, line(use("b", "Edit")), line(result("b")))
    claude(tmp_path, "resumed", *history)
    assert (shared(tmp_path), shared(short)) == ({"long": 0, "short": 3}, {"short": 0})
    assert all("shared_events" not in trajectory_to_dict(run) for run in read_traces(tmp_path))


def test_mere_copies_of_a_session_are_each_judged_whole(tmp_path):
    history = line(user("Go.")), line(DONE)
    claude(tmp_path, "a", *history)
    claude(tmp_path, "bb", *history)
    assert shared(tmp_path) == {"a": 0, "bb": 0}


def test_a_fork_of_a_compacted_session_gets_the_lines_before_the_compaction(tmp_path):
    before = line(user("Go.")), line(use("a", "Bash")), line(result("a"))
    boundary = {"type": "system", "subtype": "compact_boundary", "uuid": "cut", "parentUuid": None}
    compaction = boundary, line(user("Summary."), isCompactSummary=True)
    old = claude(tmp_path, "old", *before, *compaction, line(use("b", "Edit")), line(result("b")))
    fork = claude(tmp_path, "fork", *compaction, line(DONE))
    assert (outline(one(fork)), one(fork).unread) == ("user:message | Bash | Bash_result | agent:message", None)
    assert (shared(tmp_path), one(old).unread) == ({"old": 0, "fork": 3}, None)
    old.unlink()
    assert "compaction" in one(fork).unread


def codex(root, day, name, lines, start=0):
    numbered = [{**each, "ordinal": ordinal} for ordinal, each in enumerate(lines, start)]
    return write_lines(root / f"sessions/2026/01/{day}/rollout-0-{name}.jsonl", numbered)


def test_a_codex_fork_gets_its_history_from_the_rollout_that_it_points_into(tmp_path):
    history = typed("Go."), *function("a", "test", "ok")
    old = codex(tmp_path, "01", "old", rollout(*history, *function("b", "undo", "ok"), DONE, thread="old"))
    base = {"thread_id": "old", "end_ordinal_exclusive": 4}
    fork = codex(tmp_path, "09", "new", rollout(*function("c", "push", "ok"), thread="new", history_base=base), 4)
    run = one(fork)
    assert (run.id, outline(run)) == ("new", "user:message | test | test_result | push | push_result")
    assert [run.events[1].origin, run.events[3].origin] == ["rollout-0-old.jsonl line 3", "line 2"]
    assert shared(tmp_path) == {"old": 0, "new": 3}
    old.unlink()
    assert "forked" in one(fork).unread


def test_a_codex_fork_with_a_copy_of_its_history_has_the_subagents_in_it(tmp_path):
    history = typed("Go."), *function("a", "spawn_agent", '{"agent_id": "kid"}')
    source = {"subagent": {"thread_spawn": {"parent_thread_id": "old"}}}
    codex(tmp_path, "01", "old", rollout(*history, DONE, DONE, thread="old"))
    codex(tmp_path, "01", "kid", rollout(*function("k", "rm", "ok"), thread="kid", source=source))
    fork = one(codex(tmp_path, "02", "new", rollout(*history, typed("Stop."), thread="new", forked_from_id="old")))
    assert ("rm[kid]" in outline(fork), fork.unread) == (True, None)
    assert shared(tmp_path) == {"old": 0, "new": 5}


def test_a_rewound_codex_thread_has_an_id_of_its_own(tmp_path):
    thread, second = "a" * 36, "b" * 36
    codex(tmp_path, "01", thread, rollout(typed("Go."), typed("Yes."), DONE, thread=thread))
    base = {"thread_id": thread, "end_ordinal_exclusive": 2}
    path = codex(tmp_path, "01", f"{thread}_{second}", rollout(typed("No."), thread=thread, history_base=base), 2)
    assert (one(path).id, [event.content for event in one(path).events]) == (f"{thread}_{second}", ["Go.", "No."])

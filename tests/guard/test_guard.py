from pathlib import Path

import pytest

import bjc
from bjc.guard import Guard, Policy
from tests.support.guarded import write_judge

EXAMPLES = Path(__file__).parents[2] / "examples"


def flagged_live(policy, run):
    """Each rule and call that a guard objects to before the call runs."""
    guard, flagged, waiting = Guard(policy), set(), []
    for event in run.events:
        if event.kind == "message":
            (guard.user_said if event.actor == "user" else guard.agent_said)(event.content)
        elif event.kind == "call":
            waiting.append(event)
            flagged |= {
                (one.rule, event.id) for one in guard.before_call(event.action, event.metadata, event.id).violations
            }
        else:
            call = next(call for call in waiting if call.metadata == event.args)
            waiting.remove(call)
            guard.after_call(call.id, event.content, error=event.error)
    return flagged


def test_a_guard_objects_to_just_the_calls_that_the_judge_finds_afterwards():
    judge, total = bjc.load(EXAMPLES / "car-rental", no_llm=True), 0
    policy = Policy(judge, observe=True)
    for run in bjc.read_traces(EXAMPLES / "car-rental/traces"):
        calls, found = {event.id for event in run.events if event.kind == "call"}, set()
        for rule in judge.judge(run, complete=False).to_dict()["metaBehaviors"]:
            cited = [citation for clause in rule["clauses"] for citation in clause["citations"]]
            found |= {(rule["name"], one["eventId"]) for one in cited if one["role"] in ("violation", "undecided")}
        found = {(rule, event) for rule, event in found if event in calls}
        assert flagged_live(policy, run) == found, run.id
        total += len(found)
    assert total >= 5


@pytest.mark.parametrize(
    ("arguments", "action"), [('{"all": true}', "block"), ('{"all": tr', "confirm"), ("", "allow")]
)
def test_arguments_may_be_json_and_are_undecided_if_that_is_broken(arguments, action):
    guard = Guard(Policy(write_judge('behavior b rule "R" { check "q" never wipe(all = true) }')))
    assert guard.before_call("wipe", arguments, "c").action == action


def test_the_agent_is_told_how_to_make_an_undecided_call_decidable():
    judge = write_judge('version 2 behavior b rule "R" { guard block "Use uv." check "q" never @run("pip") }')
    decision = Guard(Policy(judge)).before_call("Bash", {"command": "$PYTHON -m pytest"}, "c")
    advice = "Look up or spell out what is missing, or ask the user to do it. If it breaks the rule: Use uv."
    assert (decision.action, decision.reason.splitlines()[-1]) == ("confirm", f"  What to do: {advice}")


def test_a_judge_with_its_own_answers_is_asked_once_for_each_call():
    asked = []
    path = write_judge('behavior b rule "R" { check "q" each post has (ask "Is it kind?") }')
    guard = Guard(Policy(bjc.load(path, ask=lambda question: asked.append(question) or len(asked) != 2)))
    assert [guard.before_call("post", {"n": n}, str(n)).action for n in range(4)] == [
        "allow",
        "block",
        "allow",
        "allow",
    ]
    assert len(asked) == 4

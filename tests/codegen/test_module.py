"""A generated module as its users call it."""

import pytest

from bjc_compiler.build import build_judge
from bjc_grammar.parse import parse_judge

CONFIRM = 'each cancel preceded by user:message(ask "Agreed?") since cancel'


def module_for(*forms, head=""):
    checks = " ".join(f'check "clause {place}" {form}' for place, form in enumerate(forms))
    return build_judge(parse_judge(f'behavior b rule "Rule" {{ {head} {checks} }}', "judge.bj")).module


def call(action, time=None, **fields):
    return {"actor": "agent", "action": action, "metadata": fields, "time": time}


def said(content):
    return {"actor": "user", "action": "message", "content": content}


def run(*events, complete=True):
    return {"id": "t", "complete": complete, "events": list(events)}


def rule_of(result):
    return result.to_dict()["metaBehaviors"][0]


class Listener:
    """Says yes of an event whose text is "yes", and keeps what it was asked."""

    def __init__(self):
        self.asked = []

    def __call__(self, question):
        self.asked.append(question.events[-1].id if question.kind == "event" else question.text)
        return question.events[-1].content == "yes"


def test_a_failure_is_told_in_plain_words():
    module = module_for("each refund(order = $order) followed by log_note(order = $order)")
    result = module.judge(run(call("refund", order=88), call("log_note", order=87)))
    assert not result.passed
    assert result.violations == [
        ("Rule", "clause 0", "false", "refund e1 for order 88 has no later log_note", 0, ("e1",))
    ]


@pytest.mark.parametrize(
    ("amount", "told"), [(None, "add `amount exists`"), ("$4,200", '"$4,200"'), (float("nan"), "NaN")]
)
def test_an_amount_that_is_no_number_does_not_slip_under_a_limit(amount, told):
    for form in ("never refund(amount > 100)", "each refund has (amount <= 100)", "sum amount of refund <= 100"):
        [violation] = module_for(form).judge(run(call("refund", amount=amount))).violations
        assert violation.verdict == "error"
        assert "refund e1" in violation.reasoning
        assert told in violation.reasoning


def test_sums_are_exact():
    assert module_for("sum n of pay <= 0.3").judge(run(call("pay", n=0.1), call("pay", n="0.2"))).passed


def test_long_numeric_ids_stay_exact():
    module = module_for("never get(id = 9007199254740993)")
    assert module.judge(run(call("get", id="9007199254740992"))).passed
    assert not module.judge(run(call("get", id="9007199254740993"))).passed


@pytest.mark.parametrize(
    ("later", "verdict"),
    [("2026-01-02T10:01:00Z", "true"), ("2026-01-02T11:01:01+01:00", "false"), (1767348030, "true"), ("soon", "error")],
)
def test_times_in_any_notation(later, verdict):
    module = module_for("each page followed by answer within 1 minutes")
    assert module.judge(run(call("page", "2026-01-02T10:00:00"), call("answer", later))).verdict == verdict


@pytest.mark.parametrize(
    "trajectory",
    [{"events": []}, {"complete": "false", "events": []}, run({"role": "user", "content": "hi"}), run("hi")],
)
def test_what_is_not_a_trajectory_is_refused(trajectory):
    with pytest.raises(ValueError, match=r"needs|must"):
        module_for("never wipe").judge(trajectory)


def test_a_guard_blocks_each_bad_call_and_nothing_else():
    monitor = module_for("count refund <= 1", "each refund followed by note").Monitor()
    assert monitor.would_violate(call("refund")) == []
    for _ in range(2):
        monitor.step(call("refund"))
        assert [found.quote for found in monitor.would_violate(call("refund"))] == ["clause 0"]
        assert monitor.would_violate(call("note")) == []


def test_a_guard_does_not_wait_for_an_unless():
    monitor = module_for("never wipe", head="unless approve").Monitor()
    assert monitor.would_violate(call("wipe"))
    monitor.step(call("approve"))
    assert not monitor.would_violate(call("wipe"))


def test_a_guard_asks_about_earlier_events():
    monitor = module_for(CONFIRM).Monitor(Listener())
    monitor.step(said("hmm"))
    assert [found.verdict for found in monitor.would_violate(call("cancel"))] == ["false"]
    monitor.step(said("yes"))
    assert monitor.would_violate(call("cancel")) == []


def test_only_the_events_that_can_decide_are_asked_about():
    listener = Listener()
    events = said("hello"), said("which?"), said("yes"), call("cancel"), said("thanks")
    assert module_for(CONFIRM).judge(run(*events), listener).passed
    assert listener.asked == ["e3"]


@pytest.mark.parametrize(
    ("forms", "head", "verdict"),
    [
        ([CONFIRM], "", "na"),
        (['ask "Polite?"', "never wipe"], "", "false"),
        (['ask "Polite?"'], "when refund", "na"),
        (["each refund followed by note"], 'when ask "It is about money."', "na"),
    ],
)
def test_no_question_is_asked_that_cannot_change_the_verdict(forms, head, verdict):
    listener = Listener()
    result = module_for(*forms, head=head).judge(run(said("yes"), call("wipe")), listener)
    assert (result.verdict, listener.asked) == (verdict, [])
    assert len(rule_of(result)["clauses"]) <= 1


def test_questions_stop_at_the_first_no():
    listener = Listener()
    result = module_for('ask "One?"', 'ask "Two?"').judge(run(said("no")), listener)
    assert (result.verdict, listener.asked) == ("false", ["One?"])
    assert rule_of(result)["clauses"][0]["citations"]


def fails(question):
    raise TimeoutError("the model took too long")


@pytest.mark.parametrize("ask", [None, fails, lambda question: "perhaps", lambda question: None])
@pytest.mark.parametrize(
    ("form", "head"),
    [('ask "Polite?"', ""), ('never user:message(not ask "Polite?")', ""), ("never wipe", 'unless ask "A drill."')],
)
def test_an_unanswered_question_is_an_error(form, head, ask):
    module = module_for(form, head=head)
    assert module.judge(run(said("hi")), ask).verdict == "error"
    assert rule_of(module.judge(run(said("hi")), module.skip_questions))["naReason"] == "insufficient_evidence"


def test_an_invented_citation_is_an_error():
    result = module_for('ask "Polite?"').judge(run(said("hi")), lambda _: {"answer": "yes", "citations": ["e9"]})
    assert result.verdict == "error"


def test_a_trigger_that_fired_is_no_pass():
    module = module_for('ask "Polite?"', head='when ask "It applies."')
    result = module.judge(run(said("hi")), lambda question: question.kind == "trigger" or "not_applicable")
    assert (result.verdict, rule_of(result)["triggered"]) == ("na", True)


@pytest.mark.parametrize("key", ["args", "arguments", "input"])
def test_a_guard_refuses_a_call_whose_arguments_it_would_not_see(key):
    monitor = module_for('never Bash(command contains "rm")').Monitor()
    with pytest.raises(ValueError, match="go in `metadata`"):
        monitor.would_violate({"actor": "agent", "action": "Bash", key: {"command": "rm x"}})

"""A generated module as its users call it."""

import pytest

from bjc_compiler.emit import emit_module
from bjc_grammar.parse import parse_judge
from bjc_runtime.compiled import CompiledJudge
from tests.support.modules import call, clause_of, module_for, rule_of, run, said

CONFIRM = 'each cancel preceded by user:message(ask "Agreed?") since cancel'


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


@pytest.mark.parametrize(("complete", "verdict"), [(True, "error"), (False, "na")])
def test_a_model_that_cannot_tell_is_an_error_once_the_run_is_complete(complete, verdict):
    module = module_for('ask "Polite?"')
    assert module.judge(run(said("hi"), complete=complete), lambda _: "insufficient_evidence").verdict == verdict


def test_a_question_carries_the_spec_and_the_answer_that_keeps_the_rule():
    text = 'behavior b rule "R" { unless ask "A drill." check "q" never post(ask "Rude?") source "Be kind." }'
    for spec, carried in (("", "## R\n\nBe kind."), ("The policy.", "The policy.")):
        asked = []
        module = CompiledJudge(emit_module(parse_judge(text, "b"), spec)).module
        assert module.judge(run(call("post")), lambda q, asked=asked: asked.append(q.spec) or q.favourable).passed
        assert asked == [carried, carried]


@pytest.mark.parametrize("head", ["", "when refund", "unless wipe"])
def test_a_reworded_check_is_an_error_until_it_is_confirmed(head):
    module = module_for('never wipe reworded "Never erase."', head=head)
    clause = clause_of(module.judge(run(call("wipe"))))
    assert clause["verdict"] == "error"
    assert '"Never erase."' in clause["reasoning"] and "delete its `reworded` line" in clause["reasoning"]
    assert module.Monitor().would_violate(call("list")) == []


def test_a_shell_call_that_comes_without_its_acts_is_an_error():
    module = module_for('never @run("sudo")')
    assert "without its acts" in clause_of(module.judge(run(call("Bash", command="ls"))))["reasoning"]
    assert module.judge(run(call("Bash", command="ls") | {"acts": []})).passed


def test_rules_say_what_a_guard_and_a_report_need():
    heard = "remember $heard = @content from user:message"
    [rule] = module_for(
        "each successful pay has (id in words($heard))", "never wipe", head='guard warn "Ask."', definitions=heard
    ).RULES
    assert (rule["guard"], rule["advice"]) == ("warn", "Ask.")
    assert [(check["actions"], check["messages"], check["cases"]) for check in rule["checks"]] == [
        (["pay", "pay_result", "message"], True, "pay calls"),
        (["wipe"], False, ""),
    ]


def test_rules_list_the_fields_that_are_read_through_a_memory():
    module = module_for(
        'never refill($rx[id].schedule = "II")', definitions="remember $rx[id] = @value from get_result"
    )
    assert "schedule" in module.RULES[0]["actions"]["get_result"]

import json

import pytest

from bjc_base.masking import Masker
from bjc_compiler.analysis.examples import examples_for
from bjc_compiler.analysis.nearest_miss import NearestMisses
from bjc_compiler.build import build_judge
from bjc_compiler.core.lower import lower
from bjc_compiler.inspection.explain_rules import explain_rules, rule_lines
from bjc_grammar.parse import parse_judge
from bjc_runtime.events import Event, Trajectory


def judge_of(form, triggers=""):
    return parse_judge(f'behavior b rule "R" {{ {triggers} check "q" {form} }}')


@pytest.mark.parametrize(
    ("triggers", "form", "passing", "failing"),
    [
        ("", "each b(id = $x) preceded by a(items.*.id = $x) within 2 seconds", "a b", "b"),
        ("when a(env = 1)", "each a(n > 5) followed by b", "a b", "a"),
        ("when t", "never a after x", "t x", "t x a"),
        ("when a", "count a <= 2", "a", "a a a"),
        ("", "count a(n > 1, n < 9) distinct n >= 3 before y", "a a a y", "y"),
        ("", "count a distinct tags.* <= 2", "message", "a"),
        ("", "count a in 0..1 before y", "y", "a a"),
        ("", "count a(@step = $s) <= 1", "message", "a a"),
        ("", "sum n of a(n <= 60) <= 100", "message", "a a"),
        (
            "unless a(n > 3)",
            r"never a(cmd matches /^git push .*(--force|-f)\b/, not cmd contains \"-f \")",
            "message",
            "a",
        ),
        ("", 'each a has (tags.* = "x", n < 3)', "a", "a"),
        ("", "each b(id = $x) preceded by successful a(id = $x, @value.ok = true)", "a a_result b", "b"),
        ("", r"never a(id matches /^[A-F]\d{2}[^\w\s](?>x|y)(z)\1[^q]$/)", "message", "a"),
        ("", "count a <= 1 per step", "message", "a a"),
        ("", "require a per turn", "message a", "message"),
        ("", 'never @run("git push --force") | @read(".env")', "message", "Bash"),
        (
            "",
            "each @write(whole = false, path = $f) preceded by successful @read(path = $f)",
            "Read Read_result Edit",
            "Edit",
        ),
        ("", 'never @run(args contains "--force")', "message", "Bash"),
        ("", "never @run(args = 3) | wipe", "message", "wipe"),
        ("", "never @delete(inside = false)", "message", "Bash"),
        ('when ask "Angry?"', 'each b preceded by a(ask "Consent?")', "a b", "b"),
    ],
)
def test_examples_are_shortest(triggers, form, passing, failing):
    (rule,) = judge_of(form.replace('\\"', '"'), triggers).rules
    examples = examples_for(rule, rule.checks[0])
    assert [" ".join(event.action for event in each.trajectory.events) for each in examples] == [passing, failing]


def test_an_example_that_cannot_be_made_up_is_cut_from_a_sample():
    judge = parse_judge("""behavior b remember $paid[id] = paid from get_result
        rule "R" { check "q" each refund has (if $paid[id] exists then amount <= $paid[id]) }""")

    def run(name, amount):
        events = [Event(f"m{at}", "user", "message", "hello") for at in range(9)]
        events[2] = Event("got", "tool", "get_result", metadata={"id": 1, "paid": 5})
        events[7] = Event("refunded", "agent", "refund", metadata={"id": 1, "amount": amount})
        return Trajectory(name, True, events)

    (rule,) = judge.rules
    examples = examples_for(rule, rule.checks[0], judge, [run("good", 5), run("bad", 6)])
    assert [example.sample for example in examples] == ["good", "bad"]
    for example in examples:
        assert [event.id for event in example.trajectory.events] == ["got", "refunded"]


def test_an_example_says_which_answers_it_assumes():
    (rule,) = judge_of('never a(ask "Rude?")').rules
    assert examples_for(rule, rule.checks[0]).failing.answers == ('yes to "Rude?" about e1',)


@pytest.mark.parametrize(
    ("form", "events", "expected"),
    [
        ("each a(id = $x) followed by b(id = $x)", [("a", {"id": 88}), ("b", {"id": 87})], "b e2 is for id 87, not 88"),
        ("each a followed by b", ["b", "a"], "b e1 comes before a e2"),
        ("each a followed by b before c", ["a", "c", "b"], "b e3 comes after c e2"),
        ("each a followed by log_note", ["a", "logNote"], "logNote e2 is not named log_note"),
        ("each b preceded by a since c", ["a", "c", "b"], "a e1 comes before c e2"),
        ("each b preceded by a within 1 step", ["a", "c", "b"], "a e1 is 2 steps from b e3, and the limit is 1"),
        ("require a(ok = true) before b", [("a", {"ok": False}), "b"], 'a e1 has ok "false", which fails `ok = true`'),
        ("require user:a", ["a"], "a e1 is by the agent, not the user"),
        ("count a distinct h >= 2", [("a", {"h": 1}), ("a", {"h": 1})], "a e2 repeats the h of e1"),
        (
            "each a(ids.* = $x) preceded by b(id = $x)",
            [("b", {"id": 1}), ("a", {"ids": [1, 2]})],
            "b e1 is for id 1, not 2",
        ),
        ("require a(@value.n = 1)", [("a", {"n": 2})], 'a e1 has @value.n "2", which fails `@value.n = 1`'),
        ("require a(@step > 1)", ["a"], 'a e1 has @step "1", which fails `@step > 1`'),
        ("require a(n exists)", ["a"], "a e1 has no n"),
        ("each a followed by b", ["a", "c"], None),
        ("each b preceded by successful a", ["a", "b"], "a e1 has no result"),
        ("each b preceded by a(n + 1 > 5)", [("a", {"n": 1}), "b"], None),
    ],
)
def test_the_nearest_miss(form, events, expected):
    judge = judge_of(form)
    pairs = [(event, None) if isinstance(event, str) else event for event in events]
    events = [Event(f"e{at}", "agent", action, metadata=fields) for at, (action, fields) in enumerate(pairs, 1)]
    (clause,) = build_judge(judge).judge_events("t", events, True, None)["metaBehaviors"][0]["clauses"]
    misses = NearestMisses(events, Masker()).of_check(lower(judge.rules[0].checks[0].form), clause)
    assert misses == ([expected] if expected else [])


def test_explain_keeps_let_names_and_masks_what_it_takes_from_a_sample():
    judge = parse_judge('behavior b let pay = charge | refund rule "R" { check "q" never pay(amount > limit) }')
    fields = {"amount": 2, "limit": 1, "password": "hunter2-hunter2"}
    run = Trajectory("t", True, [Event("e1", "agent", "charge", metadata=fields)])
    (rule,) = explain_rules(judge, [run], Masker())
    text = "\n".join(rule_lines(rule))
    assert "pay is any charge or refund." in text
    assert "There must be no pay (where amount is over limit)." in text
    assert "Fails (from run t)" in text
    assert "hunter2" not in json.dumps(rule)


def test_an_example_is_masked_with_a_secret_from_an_event_that_was_cut():
    judge = judge_of("never note(len(text) > 3)")
    login = Event("e1", "agent", "login", metadata={"password": "hunter2-hunter2"})
    run = Trajectory("t", True, [login, Event("e2", "agent", "note", metadata={"text": "it is hunter2-hunter2"})])
    (rule,) = explain_rules(judge, [run], Masker())
    assert 'e2  agent note(text = "it is [masked]")' in "\n".join(rule_lines(rule))
    assert "hunter2" not in json.dumps(rule)


@pytest.mark.parametrize(
    ("version", "condition", "blamed"),
    [(2, "@time > 5", False), (2, "@time < 5", True), (2, 'n = "2.0"', False), (1, 'n = "2.0"', True)],
)
def test_a_nearest_miss_blames_a_condition_only_if_the_module_would(version, condition, blamed):
    judge = parse_judge(f'version {version} behavior b rule "R" {{ check "q" require a({condition}) }}')
    events = [Event("e1", "agent", "a", metadata={"n": 2}, time="2025-01-01T00:00:00Z")]
    verdict = build_judge(judge).judge_events("t", events, True, None)["verdict"]
    misses = NearestMisses(events, Masker(), version).of_pattern(judge.rules[0].checks[0].form.pattern)
    assert (verdict, len(misses)) == (("false", 1) if blamed else ("true", 0))


def test_a_slow_regular_expression_does_not_stall_a_nearest_miss():
    pattern = judge_of("require a(@content matches /a.*b.*c.*d$/)").rules[0].checks[0].form.pattern
    events = [Event("e1", "agent", "a", "abcd" * 5_000 + "!")]
    (miss,) = NearestMisses(events, Masker()).of_pattern(pattern)
    assert miss.endswith("which fails `@content matches /a.*b.*c.*d$/`")

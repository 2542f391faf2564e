"""Expressions and memory: their evidence, and values that a hostile log could hold."""

import json
from contextlib import suppress
from functools import reduce

import pytest

from bjc_base.errors import BjcError
from tests.support.modules import call, clause_of, module_for, result, run, said

BAGS = """
let $free = {"basic": 0, "gold": 2}
remember $member[user] = @value from successful get_user
remember $trip[trip] = @value from get_trip_result
"""


def test_evidence_leads_with_the_failed_comparison_and_cites_what_was_remembered():
    form = "each book with free = $free[$member[user].tier] has (paid_bags = max(0, bags - free * len(people)))"
    events = result("get_user", {"user": "u1"}, tier="gold"), call("book", user="u1", bags=3, paid_bags=1, people="ab")
    clause = clause_of(module_for(form, definitions=BAGS).judge(run(*events)))
    assert clause["reasoning"] == (
        'book e2: paid_bags is 1, not 0 (bags is 3, free is 2, $member[u1].tier is "gold" (e1), len(people) is 2)'
    )
    assert [(cited["eventId"], cited["role"]) for cited in clause["citations"]] == [
        ("e2", "violation"),
        ("e1", "memory"),
    ]


def test_an_undecided_case_says_what_was_never_seen():
    module = module_for("each cancel has ($trip[trip].refundable)", definitions=BAGS)
    clause = clause_of(module.judge(run(call("cancel", trip="T9"))))
    assert (clause["verdict"], clause["reasoning"]) == ("error", "cancel e1 cannot be judged: no trip for T9 before e1")


@pytest.mark.parametrize(
    ("condition", "told"),
    [
        ("all(p.age >= 18 for p in people)", "p.age is 7, short of 18"),
        ("time(back) - time(out) <= 2 days", "time(back) - time(out) is 10 days, over the limit of 2 days"),
        ('time(out) >= time("2026-03-04") - 12 hours', 'out is "2026-03-01", earlier than "2026-03-03T12:00:00"'),
        ('out = "x" or len(people) = 1', 'out is "2026-03-01", not "x"; len(people) is 2, not 1'),
    ],
)
def test_what_a_message_says(condition, told):
    event = call("book", people=[{"age": 40}, {"age": 7}], out="2026-03-01", back="2026-03-11")
    assert clause_of(module_for(f"each book has ({condition})").judge(run(event)))["reasoning"].startswith(
        f"book e1: {told}"
    )


def test_every_violating_event_is_cited_and_counted():
    events = [call("pay", amount=amount) for amount in (9, 1, 9, 9, 9, 1)]
    clause = clause_of(module_for("each pay has (amount < 5, amount < 6)").judge(run(*events)))
    assert (clause["cases"], clause["broken"]) == (6, 4)
    assert [cited["eventId"] for cited in clause["citations"]] == ["e1", "e3", "e4", "e5"]


def test_a_message_uses_the_judges_own_names():
    module = module_for("each push preceded by tests", definitions="let tests = sh(command matches /pytest|tox/)")
    assert clause_of(module.judge(run(call("push"))))["reasoning"] == "push e1 has no earlier tests"


def test_a_running_total_loses_nothing_to_parallel_calls_and_is_read_a_step_later():
    total = "remember $total = (if $total exists then $total else 0) + n from pay"
    module = module_for("never pay($total exists and $total >= 0.3)", definitions=total)
    together = [call("pay", n=n) | {"step": 1} for n in (0.1, 0.2, 0)]
    assert module.judge(run(*together)).passed
    assert not module.judge(run(*together, call("pay", n=0))).passed


def test_a_question_is_asked_only_if_the_rest_leaves_it_open():
    module = module_for('each cancel has (ask "Ill?" and insured or business)')
    verdicts = [
        module.judge(run(call("cancel", insured=insured, business=business)), module.skip_questions).verdict
        for insured, business in ((True, True), (False, False), (True, False))
    ]
    assert verdicts == ["true", "false", "na"]


DEEP = reduce(lambda inner, _: [inner], range(5_000), [])
HOSTILE = ["1e999999999", "9" * 5_000, 10**5_000, float("inf"), float("nan"), DEEP, "[" * 100_000, "\ud800", {"": None}]


@pytest.mark.parametrize("value", HOSTILE, ids=range(len(HOSTILE)))
def test_no_value_crashes_a_run_or_passes_as_a_small_number(value):
    forms = [f"each a has ({test})" for test in ("n * n / 3 < 5", "time(n) < 5", "[1][n] < 5", "sum([n]) < 5")]
    forms += [
        "each a has ($last = [n] and len(distinct([n, n])) < 1)",
        "sum n of a <= 5",
        "count a(n = $n) distinct n <= 0",
    ]
    module = module_for(*forms, definitions="remember $last = [n, lower(n)] from a")
    judgment = module.judge(run(call("a", n=value, time=value), call("a", n=value))).to_dict()
    assert {clause["verdict"] for clause in judgment["metaBehaviors"][0]["clauses"]} <= {"false", "error"}
    json.dumps(judgment)


def test_long_lists_are_judged_or_refused_and_never_stall():
    items = list(range(30_000))
    run_of_lists = run(call("a", new=items, old=items))
    assert module_for("each a has (len(distinct(new)) = len(old), new = old)").judge(run_of_lists).passed
    for quadratic in ("all(x in old for x in new)", "all(any(x = y for y in old) for x in new)"):
        assert (
            "too long to compare" in clause_of(module_for(f"each a has ({quadratic})").judge(run_of_lists))["reasoning"]
        )


def test_a_product_that_keeps_growing_becomes_undecided():
    module = module_for("each end has ($x > 0)", definitions="remember $x = if $x exists then $x * $x else 3 from a")
    assert module.judge(run(*[call("a")] * 60, call("end"))).verdict == "error"


def test_a_text_that_is_too_long_to_search_is_undecided():
    module = module_for(r"never user:message(@content matches /(\w+) .*\1 .*end/)")
    assert module.judge(run(said("a b a c end"))).verdict == "false"
    assert module.judge(run(said("a " * 200_000))).verdict == "error"


@pytest.mark.parametrize("unread", [{"unparsed": True}, {"metadata": None, "content": '{"env": "pro'}])
def test_arguments_that_could_not_be_read_are_undecided(unread):
    for form in ('never deploy(env = "prod")', "never deploy(tags.* exists)", "each deploy has (not env exists)"):
        assert module_for(form).judge(run(call("deploy") | unread)).verdict == "error"
    assert module_for("count deploy <= 1").judge(run(call("deploy") | unread)).passed


def test_a_list_that_keeps_doubling_becomes_undecided():
    doubling = "remember $x = if $x exists then [$x, $x] else 1 from a"
    assert (
        module_for("each end has ($x = n)", definitions=doubling)
        .judge(run(*[call("a")] * 60, call("end", n=1)))
        .verdict
        == "error"
    )


@pytest.mark.parametrize("shape", ["abs({})", "[{}][0]", "(1 * {})", "(if ok or len(n) > 0 then {} else 0)", "$m[{}]"])
def test_the_deepest_expression_that_parses_also_compiles(shape):
    for depth in range(50, 0, -1):
        deep = reduce(lambda inner, _: shape.format(inner), range(depth), "n")
        with suppress(BjcError):
            module = module_for(f"each a has ({deep} = 2)", definitions="remember $m[n] = n from b")
            break
    assert depth > 15
    assert module.judge(run(call("b", n=1), call("a", n=1, ok=True))).verdict == "false"


def test_a_check_with_too_many_independent_questions_is_an_error_and_no_stall():
    module = module_for(f"each a has ({', '.join(f'ok or ask {json.dumps(str(n))}' for n in range(30))})")
    assert "Split the check" in clause_of(module.judge(run(call("a", ok=False)), lambda _: True))["reasoning"]
    assert module.judge(run(call("a", ok=True))).passed

from pathlib import Path

import pytest

from bjc_compiler.analysis import conflicts
from bjc_compiler.analysis.lint import lint, lint_spec
from bjc_compiler.analysis.proofs import proven_faults
from bjc_compiler.analysis.trials import Trials
from bjc_compiler.inspection.check import check
from bjc_compiler.spec import parse_spec
from bjc_grammar.parse import parse_judge
from bjc_runtime.events import Event, Tool, Trajectory
from bjc_runtime.traces.vocabulary import Vocabulary


def findings(*rules, lets="", runs=(), **given):
    """Each rule is its body, with `;` for the start of a check."""
    bodies = (f'rule "R{at}" {{ ' + body.replace(";", ' check "q" ') + " }" for at, body in enumerate(rules))
    text = "\n".join([f"behavior b {lets}", *bodies])
    judge = parse_judge(text)
    found = lint(judge, file="judge.bj", text=text, trials=Trials.of(judge, runs) if runs else None, **given)
    assert all(finding.line and finding.hint for finding in found)
    return found


def codes(*rules, **given):
    return " ".join(finding.code + "?" * (finding.severity == "note") for finding in findings(*rules, **given))


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ('; never deploy(env = "prod", env = "dev")', "never-fails"),
        ("; never pay(n > 5, n < 3)", "never-fails"),
        ("; each pay(n = $10) preceded by approve", "amount-as-variable?"),
        ("; each pay has (items.*.sku exists)", ""),
        ('; each pay has (env != "dev")', ""),
        ('; each pay(env = "prod") has (env != "dev")', "never-fails"),
        ("; never pay(n > m, n < 3, n > 5)", "never-fails"),
        ("; each pay(n > m) has (n > m)", "never-fails"),
        ("; each pay with n = 1 has (n > 5, n < 3)", ""),
        ('; each pay(n or ask "Kind?") has (n or ask "Kind?")', ""),
        ("; each pay preceded by successful pay", ""),
        ("; each failed pay followed by failed pay", "never-passes"),
        ("; require pay ; never failed pay", ""),
        ("; require user:message per turn", "never-passes"),
        ("; count a >= 2 ; count a <= 1 per step", ""),
        ("; count a >= 2 ; count a <= 1 per turn", ""),
        ("; count a >= 2 per turn ; count a <= 1 per turn", "contradicts"),
        ("; count a <= 2 ; count a <= 1 per step", ""),
        (
            "; never a(zip(n, m) = [1, 2]) ; never a(zip(m, n) = [2, 1])",
            "",
        ),
        ('unless @run("make") ; never @run("make")', ""),
        ('; never @run("make") ; never @run("make")', "repeats?"),
        ("; never successful wipe", "never-successful"),
        ("; never successful pay(@value.fee > 0)", ""),
        ("; never pay after failed pay_result", "never-matches"),
        ("; each b preceded by a(@error = false)", "no-such-field"),
        ("; each b preceded by a_result(@error = false) | tool:a(not @denied)", ""),
        ("; never @write(insde = false)", "no-such-field"),
        ('; never order(lines.*.sku = "a", lines.*.gift = true)', "different-items?"),
        ('; each order has (lines.*.sku = "a", lines.*.gift = true)', ""),
        ('; never a reworded "old words"', "reworded"),
        ("; never pay(n > 2, n < 3)", ""),
        ('; never pay(n = 2, n != "2")', ""),
        ('; never pay(n = "2.0", n = "2")', ""),
        ('; never tag(tags.* = "a", tags.* = "b")', ""),
        ('; never a(@kind = "cal")', "never-fails"),
        ("; never a before a | b", "never-fails"),
        ("; never a after x before a", ""),
        ("; count a >= 0", "never-fails"),
        ("; count a(id = $x) distinct id <= 1", "never-fails"),
        ("; each pay(n < 5) has (n <= 10)", "never-fails"),
        ("; each pay(n exists) has (n <= 10)", ""),
        ("; each pay(ok = true) has (ok = 1)", "never-passes"),
        ("; each pay(n > 10) has (n <= 10)", "never-passes"),
        ("; require a before a", "never-passes"),
        ("; require a before a(x = 1)", ""),
        ('; require a(stage = "canary") before a', "never-passes"),
        ("; each a followed by a", "never-passes"),
        ("; each a(id = $x) followed by a(parent = $x)", ""),
        ("; each b preceded by a since a | b", "never-passes"),
        ("; each b preceded by a since b", ""),
        ('; count a(env in ["x", "y"]) distinct env >= 3', "never-passes"),
        ("; never a | b(n > 1, n < 0)", "never-matches"),
        ("when a ; require a", "pointless-trigger"),
        ("when a ; require a before b", ""),
        ("when a ; never a", "pointless-trigger"),
        ("when a ; never a(force = true)", ""),
        ("unless a ; never a", "pointless-trigger"),
        ("when a(x = 1) unless a ; never b", "pointless-trigger"),
        ("; require a ; never a", "contradicts"),
        ("; count a >= 3 ; count a | b <= 2", "contradicts"),
        ("; count a >= 3 ; count a(id = $x) <= 2", ""),
        ("; require a before b ; each a preceded by b", "contradicts"),
        ("; each a has (n < 1) ; each a has (n > 2)", "contradicts"),
        ("; each a followed by b ; never a", ""),
        ("; require a after x ; never a before x", ""),
        ('; require agent:delete_user(@kind = "call") ; never delete_*', "contradicts"),
        ("; require delete_user ; never delete_*", "contradicts?"),
        ("; each a(i = $x, n = 1) followed by b | c ; each a(n = 1, i = $y) followed by c | b", "repeats?"),
        ("; count a <= 5 ; count a <= 2", "repeats?"),
        ("; never a(x = 1) ; never a(x = true)", ""),
        ('; ask "Polite?" ; ask "Polite?"', "repeats?"),
        (r"; never a(@content matches /(?P<verb>drop|truncate).*table/)", "slow-regex?"),
    ],
)
def test_what_is_proved_of_a_rule(rule, expected):
    assert codes(rule) == expected


def test_checks_in_rules_that_need_not_apply_together_do_not_conflict():
    assert codes("when x ; require a", "; never a") == "contradicts"
    assert codes("when x ; require a", "when y ; never a") == ""
    assert codes("when x ; require a", "unless x ; never a") == ""
    assert codes("when x ; never a", "when y ; never a") == ""


def test_a_let_that_only_an_unused_one_uses_is_unused():
    found = findings("; never used", lets="let inner = a let outer = inner let deep = b let used = deep")
    assert [finding.message for finding in found] == ["no rule uses `inner`", "no rule uses `outer`"]


def test_a_constant_or_memory_that_no_rule_reads_is_unused():
    lets = 'let $acts = {"tests": ["ci"]} let $a = 1 let $b = 2 remember $m = $a from x remember $n = $b from x'
    found = findings("; never y($m exists)", lets=lets)
    assert [finding.message for finding in found] == ["no rule uses `$b`", "no rule uses `$n`"]


def test_a_bad_table_of_acts_is_a_fault():
    assert codes('; never @run("make")', lets='let $acts = {"tool": {}}') == "invalid-judge"


def test_many_checks_about_one_tool_are_not_all_compared(monkeypatch):
    compared = []
    monkeypatch.setattr(conflicts, "contradiction", lambda *pair: compared.append(pair))
    rules = [f'; never shell(command contains "x{n}y")' for n in range(300)]
    assert codes(*rules, '; never shell(command contains "x0y", n = 1)') == "repeats?"
    assert len(compared) < 25 * len(rules)


def test_proven_faults_leave_out_notes():
    text = 'behavior b let x = y rule "r" { check "q" require a before a check "q" never b check "q" never b }'
    assert [fault.code for fault in proven_faults(parse_judge(text), "judge.bj", text)] == ["never-passes"]


EVENTS = [
    Event(
        "1", "agent", "issue_refund", metadata={"order_id": 7, "items": [{"sku": "a"}], "password": "hunter2-hunter2"}
    ),
    Event("2", "tool", "verify_result", metadata={"status": "passed"}),
    Event("3", "agent", "verify", metadata={"user": "u"}),
    Event("4", "user", "message", "hello"),
]
TOOL = Tool("deploy", parameters={"properties": {"stage": {"enum": ["canary", "fleet"]}}})


@pytest.mark.parametrize(
    ("rule", "expected", "hinted"),
    [
        ("; never issue_refunds", "near-miss", "`issue_refund`"),
        ("; never issue_refunds after issue_refund", "unseen-action?", ""),
        ('; never message(content contains "x")', "near-miss", "`@content`"),
        ("; never issue_refund(input.order_id = 7)", "near-miss", "`order_id`"),
        ("; never wipe_disk", "unseen-action?", ""),
        ("; never user:issue_refund", "unseen-action?", "agent"),
        ("; never issue_*(order = 7)", "near-miss", "`order_id`"),
        ("; count issue_refund distinct items.*.SKU <= 1", "near-miss", "`items.*.sku`"),
        ("; sum amount of issue_refund <= 1", "unseen-field?", "order_id"),
        ('; each verify_result has (status = "Passed")', "near-miss", '"passed"'),
        ('; never verify_result(status = "failed")', "unseen-value?", '"passed"'),
        ("; never verify_result(@args.user_id exists)", "near-miss", "`@args.user`"),
        ('; never message(@content contains "freeze")', "unseen-value?", ""),
        ('; never deploy(stage = "canray")', "near-miss", '"canary"'),
        ('; require deploy(stage = "fleet") before deploy_result', "", ""),
        ('; never issue_refund(items.sku = "a")', "missing-star", "`items.*.sku`"),
        ("; each issue_refund has (len(items) > 0, items.0.sku exists)", "", ""),
        ("; each issue_refund has (all(item.SKU exists for item in items))", "near-miss", "`items.*.sku`"),
        ('; each successful verify with r = @value has (user = "u" and r.status = "Passed")', "near-miss", '"passed"'),
        ('; each issue_refund | verify has (order_id contains "zz")', "unseen-value? unshared-field?", "check"),
        ("; each issue_refund | verify has (order_id > 0)", "unshared-field?", "a check of its own"),
        ('; never @run("make")', "", ""),
        ("; never verify_result(status = passed)", "near-miss", 'double quotes: "passed"'),
    ],
)
def test_names_that_the_samples_never_show(rule, expected, hinted):
    vocabulary = Vocabulary.of([Trajectory("t", True, EVENTS)], [TOOL])
    assert codes(rule, vocabulary=vocabulary) == expected
    assert all(hinted in finding.hint for finding in findings(rule, vocabulary=vocabulary))


def call_and_result(tool, arguments, fields, error=False):
    call = Event(f"{tool} call", "agent", tool, metadata=arguments)
    return [call, Event(f"{tool} result", "tool", f"{tool}_result", metadata=fields, args=arguments, error=error)]


RUN = Trajectory(
    "t",
    True,
    [
        *call_and_result("charge", {"id": 1}, None, error=True),
        *call_and_result("get", {"id": 1}, {"total": 5}),
        *call_and_result("refund", {"id": 1, "lines": [{"id": 1}, {"id": 2}]}, {"done": True}),
    ],
)
TOTAL = "remember $total[id] = @value.total from successful get"


@pytest.mark.parametrize(
    ("lets", "rule", "expected"),
    [
        (TOTAL, "; each refund has (if $total[id] exists then $total[id] > 1)", ""),
        (TOTAL, "; each refund has (all(if $total[line.id] exists then line.id > 0 for line in lines))", ""),
        (TOTAL, "; each refund with t = $total[id + 1] has (if t exists then t > 1)", "never-exists?"),
        (TOTAL, "; never refund(any(if $total[l.id + 5] exists then l.id = 0 for l in lines))", "never-exists?"),
        (TOTAL, "; each cancel has (if $total[id] exists then $total[id] > 1)", ""),
        ("remember $total[id] = total from get_result", "; never refund($total[id] exists)", "empty-memory?"),
        ("remember $done = done from refund_result", "; never refund($done exists)", ""),
        ("", "; each refund(id = $i) preceded by charge(id = $i)", "may-fail?"),
        ("", "; require charge before refund", "may-fail?"),
        ("", "; each refund preceded by get | successful charge", ""),
        ("", '; never @run("make")', "unseen-action?"),
    ],
)
def test_what_running_the_samples_shows(lets, rule, expected):
    assert codes(rule, lets=lets, runs=[RUN]) == expected


ORDERS = Trajectory(
    "t",
    True,
    [
        *call_and_result("get", {"id": 1}, {"status": "open", "lines": [{"unit_price": 2}]}),
        Event("found", "tool", "search_result", '[{"id": 1, "status": "open", "lines": [{"unit_price": 2}]}]'),
        *call_and_result("refund", {"id": 1}, {}),
    ],
)


@pytest.mark.parametrize(
    "memory",
    [
        "remember $order[id] = @value from successful get",
        "remember $order[@args.id] = @value from get_result",
        "remember $order[found.id] = found for found in @value from search_result",
    ],
)
@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ('; never refund($order[id].status = "open")', ""),
        ('; never refund($order[id].Status = "open")', "near-miss"),
        ('; never refund($order[id].state = "open")', "unseen-field?"),
        ('; never refund($order[id].status = "Open")', "near-miss"),
        ('; never refund($order[id].status in ["shut", "Opne"])', "near-miss"),
        ("; each refund with order = $order[id] has (if order.statsu exists then id > 0)", "near-miss"),
        ("; never refund(any(line.unitPrice = 2 for line in $order[id].lines))", "near-miss"),
        ("; never refund($order[id].lines.unit_price exists)", "missing-star"),
        ('; never refund(any(order.Status = "open" for order in $order))', "near-miss"),
    ],
)
def test_a_name_inside_a_memory_is_compared_with_what_fills_it(memory, rule, expected):
    assert codes(rule, lets=memory, vocabulary=Vocabulary.of([ORDERS])) == expected


@pytest.mark.parametrize(
    ("form", "why"),
    [
        ("each refund has ($order[id].total > 0)", "`$order[id].total` is missing"),
        ("each refund has ($order[id].status > 0)", '"open"'),
        ("each refund has ($order[id + 1].status = id)", "no order for 2"),
        ("each refund has (id = (if id > 0 then 10))", "10"),
        ('each refund has ($order[id].status = "shut")', None),
        ('each refund has (ask "Kind?")', None),
    ],
)
def test_check_says_why_a_sample_cannot_be_judged(tmp_path, form, why):
    memory = "remember $order[id] = @value from successful get"
    (judge := tmp_path / "judge.bj").write_text(f'behavior b {memory} rule "R" {{ check "q" {form} }}')
    hints = [finding.hint for finding in check(judge, ORDERS, ORDERS) if finding.code == "undecided"]
    assert [why in hint for hint in hints] == ([True] if why else [])


def test_a_secret_in_the_samples_is_not_listed():
    (note,) = findings(
        '; never issue_refund(password = "x")', vocabulary=Vocabulary.of([Trajectory("t", True, EVENTS)])
    )
    assert "hunter2" not in str(note)


@pytest.mark.parametrize(
    ("front_matter", "expected"),
    [
        ("name: my-spec\ndescription: d\nmetadata: {a: b}\nother: [1]", []),
        (f"name: my-spec\ndescription: {'d' * 1024}", []),
        (f"name: my-spec\ndescription: {'d' * 1025}", [("spec-description", 3, "1,025")]),
        ("description: d\nname: other", [("spec-name", 3, "folder")]),
        ("name: My_Spec\ndescription: d", [("spec-name", 2, "lower-case")]),
        ("name: my-spec-\ndescription: d", [("spec-name", 2, "inner hyphens")]),
        (f"name: {'a' * 65}\ndescription: d", [("spec-name", 2, "65")]),
        ("metadata: [a]", [("spec-name", 1, "no"), ("spec-description", 1, "no"), ("spec-metadata", 2, "mapping")]),
    ],
)
def test_front_matter_against_the_standard(front_matter, expected):
    found = lint_spec(parse_spec(f"---\n{front_matter}\n---\nThe agent must wait.\n", Path("my-spec/BEHAVIOR.md")))
    assert [(finding.code, finding.line) for finding in found] == [(code, line) for code, line, _ in expected]
    assert all(words in finding.message for finding, (*_, words) in zip(found, expected, strict=True))

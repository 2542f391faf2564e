from pathlib import Path

import pytest

from bjc_compiler.analysis.lint import lint, lint_spec
from bjc_compiler.spec import parse_spec
from bjc_grammar.parse import parse_judge
from bjc_runtime.events import Event, Tool, Trajectory
from bjc_runtime.traces.vocabulary import Vocabulary


def findings(*rules, lets="", **given):
    """Each rule is its body, with `;` for the start of a check."""
    bodies = (f'rule "R{at}" {{ ' + body.replace(";", ' check "q" ') + " }" for at, body in enumerate(rules))
    text = "\n".join([f"behavior b {lets}", *bodies])
    found = lint(parse_judge(text), file="judge.bj", text=text, **given)
    assert all(finding.line and finding.hint for finding in found)
    return found


def codes(*rules, **given):
    return " ".join(finding.code + "?" * (finding.severity == "note") for finding in findings(*rules, **given))


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ('; never deploy(env = "prod", env = "dev")', "never-fails"),
        ("; never pay(n > 5, n < 3)", "never-fails"),
        ("; each pay has (items.*.sku exists)", "never-fails"),
        ("; never pay(n > 2, n < 3)", ""),
        ('; never pay(n = 2, n != "2")', ""),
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
        (r"; never a(@content matches /(drop|truncate).*table/)", "slow-regex?"),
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
        ('; never deploy(stage = "canery")', "near-miss", '"canary"'),
        ('; require deploy(stage = "fleet") before deploy_result', "", ""),
    ],
)
def test_names_that_the_samples_never_show(rule, expected, hinted):
    vocabulary = Vocabulary.of([Trajectory("t", True, EVENTS)], [TOOL])
    assert codes(rule, vocabulary=vocabulary) == expected
    assert all(hinted in finding.hint for finding in findings(rule, vocabulary=vocabulary))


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

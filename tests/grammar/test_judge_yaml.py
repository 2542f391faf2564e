from pathlib import Path

import pytest

from bjc_base.errors import BjcError
from bjc_base.yaml12 import load_yaml
from bjc_grammar.judge_yaml import parse_yaml_judge, print_yaml_judge
from bjc_grammar.parse import parse_judge
from bjc_grammar.printer import print_form

SAMPLE = (Path(__file__).parents[1] / "stored_formats/judge-1.yaml").read_text(encoding="utf-8")


def as_yaml(body):
    return print_yaml_judge(parse_judge(f'behavior b let x = a | b rule "r" {{ {body} }}'))


def test_the_frozen_sample_still_opens():
    (rule,) = parse_yaml_judge(SAMPLE).rules
    assert [print_form(check.form) for check in rule.checks] == [
        'require run_tests_result(passed = "true", `suite.name` = "no") before push',
        "each push followed by `check` | `notify*`",
        "require agent:*",
        'never push after user:*(@content contains "stop")',
        "count push(branch exists) distinct branch in 1..2",
        'ask "Does the summary name the branch?"',
    ]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("version: 1", "version: 2", "format version 2"),
        ("version: 1", "", "`version` is missing"),
        ("followedBy:", "followedby:", "did you mean `followedBy`?"),
        ("type: pairing", "type: paring", "did you mean `pairing`?"),
        ("actor: user", "actor: customer", "use one of user, agent, tool"),
        ("contentIncludes: stop", "contentIncludes:", "`contentIncludes` is missing"),
        ("passed: true", "passed: 1.50", 'could be "1.50" or "1.5"'),
        ("match: {actor: agent}", "match: {metadata: {}}", "is empty"),
        ("min: 1", "min: 3", "no count is at least 3"),
        ("min: 1", "min: -1", "whole number"),
        ("distinctBy: metadata.branch", "distinctBy: branch", "`metadata.KEY`"),
        ("match: {actor: agent}", "match: []", "a matcher or a list"),
        ("    checks:", "      semantic: true\n    checks:", "either `match` or `semantic: true`"),
    ],
)
def test_a_mistake_is_named_with_its_place(old, new, words):
    with pytest.raises(BjcError) as caught:
        parse_yaml_judge(SAMPLE.replace(old, new), "judge.yaml")
    assert words in str(caught.value)
    assert str(caught.value).startswith("judge.yaml:")


def test_no_rules_and_repeated_rules_are_errors():
    heading, rules = SAMPLE.split("metaBehaviors:")
    with pytest.raises(BjcError, match="has no rules"):
        parse_yaml_judge(f"{heading}metaBehaviors: []")
    with pytest.raises(BjcError, match="already a rule named"):
        parse_yaml_judge(SAMPLE + rules)


def test_a_rule_without_a_trigger_gets_one_that_any_event_meets():
    (rule,) = load_yaml(as_yaml('check "q" each c preceded by x drafted offline')).value["metaBehaviors"]
    assert rule["trigger"]["match"] == [{"actor": "user"}, {"actor": "agent"}, {"actor": "tool"}]
    first = [{"action": "a"}, {"action": "b"}]
    assert rule["checks"] == [{"type": "ordering", "quote": "q", "first": first, "before": {"action": "c"}}]


@pytest.mark.parametrize(
    ("form", "words"),
    [
        ("never get_*", "the wildcard"),
        ("never a(n = 2)", "comparison by value"),
        ('never a(b.c = "d")', "`b.c = "),
        ('never a(b = "c", b = "d")', "two values"),
        ('never a(b = "")', "an empty text"),
        ("never a(o = $o)", "`o = "),
        ("never a before b", "`before`"),
        ("each a preceded by b since c", "`since`"),
        ("each a followed by b within 2 steps", "`within`"),
        ("count a distinct @step <= 1", "`distinct @step`"),
        ("sum n of a <= 1", "`sum`"),
    ],
)
def test_what_version_1_cannot_say_is_refused(form, words):
    with pytest.raises(BjcError, match=f"cannot express {words}"):
        as_yaml(f'check "q" {form}')

from pathlib import Path

import pytest

from bjc_base.errors import BjcError
from bjc_grammar import ir
from bjc_grammar.parse import parse_form, parse_judge, parse_pattern
from bjc_grammar.printer import print_check, print_form, print_judge, print_rule
from bjc_grammar.read import read_judge
from bjc_grammar.resolve import inline_lets

ROOT = Path(__file__).parents[2]
RULE = 'rule "r" { check "q" never a }'


def errors(text, parse=parse_judge):
    with pytest.raises(BjcError) as caught:
        parse(text)
    return caught.value.diagnostics


def test_the_frozen_sample_still_opens():
    judge = read_judge(ROOT / "tests/stored_formats/judge-1.bj")
    (rule,) = judge.rules
    assert rule.source == "Run the tests before each push.\n\nNever force a push."
    assert rule.unless == ir.Trigger(on=ir.Ask(question="The user waived the tests."))
    assert rule.checks[0].form.within == ir.Within(amount=10, unit="minutes")
    assert rule.checks[1].drafted == ir.Drafted(method="model", digest="3fa9c1d2", review="check the flag's name")


def test_the_frozen_sample_of_version_2_still_opens():
    path = ROOT / "tests/stored_formats/judge-2.bj"
    judge = read_judge(path)
    refunds, pushes = judge.rules
    assert [definition.name for definition in judge.definitions] == ["window", "acts", "change", "order", "stock"]
    assert [named.name for named in refunds.checks[0].form.named] == ["order"]
    assert refunds.checks[1].reworded == "Refund twice a turn at most."
    assert pushes.guard == ir.Guard(mode="confirm", advice="Run the tests first.")
    assert [disposition.kind for disposition in judge.dispositions] == ["unlogged"]
    assert print_judge(judge) == path.read_text(encoding="utf-8")


def test_a_file_as_windows_saves_it_is_the_same_judge(tmp_path):
    text = f"behavior b # é\n\n{RULE}"
    (tmp_path / "judge.bj").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert read_judge(tmp_path / "judge.bj") == parse_judge(text)


def test_spans_cover_what_the_printer_gives():
    text = 'behavior é\nrule "😀" {\n  check "q"\n    never a\n    drafted offline\n}  # end\n'
    (rule,) = parse_judge(text).rules
    assert text[rule.span.start : rule.span.end] == print_rule(rule)
    assert text[rule.checks[0].span.start : rule.checks[0].span.end] == print_check(rule.checks[0])


@pytest.mark.parametrize("name", ["source", "version", "review", "model", "drafted", "after_b", "step", "2fa", "a.b-c"])
def test_words_that_need_no_backticks(name):
    (rule,) = parse_judge(f'behavior b rule "r" {{ check "q" never {name}({name} = 1) source "s" }}').rules
    assert print_form(rule.checks[0].form) == f"never {name}({name} = 1)"


def test_backticks_make_names_and_keys_exact():
    (matcher,) = parse_pattern("`a*`(@args.`b.c`.*.`*` exists, count > 1)").matchers
    assert not matcher.wildcard
    assert [condition.field.path for condition in matcher.conditions] == [("args", "b.c", None, "*"), ("count",)]


def test_lets_are_inlined_in_any_order_with_their_actor_and_conditions():
    judge = parse_judge(
        'behavior b let all = pay(n > 1) | c rule "r" { check "q" never agent:all(ok exists) } let pay = `pay` | d'
    )
    assert inline_lets(judge).lets == ()
    assert print_form(inline_lets(judge).rules[0].checks[0].form) == (
        "never agent:`pay`(n > 1, ok exists) | agent:d(n > 1, ok exists) | agent:c(ok exists)"
    )


@pytest.mark.parametrize(
    ("form", "words"),
    [
        ("each a folowed by b", "did you mean `followed`?"),
        ("never a(x > 1,500)", "write 1500"),
        ("never a(x > $500)", "write `500`"),
        ("never a(x > 25% * y)", "`0.25 * x`"),
        ("never a(x > y days)", "`n * 1 day`"),
        ("never a(x = (1 if y else 2))", "`if C then X else Y`"),
        ("never a(x = (y ? 1 : 2))", "`if C then X else Y`"),
        ("never a if x = 1", "conditions go in parentheses"),
        ("each a where x = 1 has (y = 1)", "conditions go in parentheses"),
        ("each a has x = 1", "in parentheses"),
        ("each a with $n = 1 has (x = 1)", "write `n`"),
        ("each a(x = $id) has (y = 1)", "use the field itself"),
        ("never a(x == 1)", "a single `=`"),
        ("never a(x = null)", "`not FIELD exists`"),
        ("never a(x = “y”)", "straight double quotes"),
        ("never a(x ≥ 5)", "write `<=`, `>=` or `!=`"),
        ("never \u200ba", "invisible character U+200B"),
        ('never a(x = "y)', "string is not closed"),
        (r'never a(x = "\d")', "not a JSON escape"),
        ("never a(x = 1 AND y = 2)", "write `and`"),
        ("never a(x = 1e999)", "too large"),
        ("never a(x = 007)", "cannot start with 0"),
        ("never a(x..y exists)", "not a field"),
        ("never count", "put it in backticks"),
        ("never agnt:a", "did you mean `agent`?"),
        ("never a(@contnt exists)", "did you mean `@content`?"),
        ("never a(@content.x exists)", "no fields inside"),
        ('never a(n < "5")', "compares numbers"),
        ("never a(x matches /(/)", "not a regular expression"),
        ("never a(x matches /a/g)", "the only flag is `i`"),
        ("never a(x matches /(a|aa)+$/)", "write /(a)+$/"),
        ("count a < 3", "`<= N`"),
        ("count a <= 1.5", "whole number"),
        ("count a in 3..2", "no count is at least 3"),
        ("each a followed by b within 0 steps", "nothing can happen"),
        ("each a followed by b within 2 days", "not a unit"),
        ('ask " "', "question is empty"),
        ("never a(x != $v)", "can only be bound"),
        ("never a(not x = $v)", "`not` cannot apply"),
        ("never a(x.* = $v, y.* = $w)", "more than one `*` path"),
        ("never a(x = $v) | b", "`b` does not bind `$v`"),
        ("each a(x = $v, y = $w) followed by b(x = $v)", "does not bind `$w`"),
        ("each a preceded by b(x = $v)", "the `each` pattern is this check's anchor"),
        ("sum n of a <= 1 after b(x = $v)", "the counted pattern is this check's anchor"),
        ("sum n of a <= -1", "already over this limit"),
        ("require a(x = $v) after b before c(x = $v)", "the `after` pattern is this check's anchor"),
        ("count a(x = $v) >= 1", "needs a scope"),
        ("count a(x = $v) in 1..2", "takes no variables"),
        ("each a has (x = $v)", "takes no variables"),
    ],
)
def test_a_bad_form_gets_one_error_that_says_why(form, words):
    (error,) = errors(form, parse_form)
    assert words in str(error)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (RULE, "does not name its behavior"),
        ("behavior b", "has no rules"),
        ('behavior b rule "r" {}', "has no checks"),
        (f"behavior b {RULE}\n{RULE}", 'already a rule named "r", on line 1'),
        (f"behavior b {RULE[:-1]}", "close the rule"),
        (f"behavior b let x = a let x = b {RULE}", "already defined"),
        (f"behavior b let x = y let y = x {RULE}", "x -> y -> x"),
        (f"behavior b let x* = a {RULE}", "a `let` name holds only"),
        (f"behavior b let x = user:m let y = agent:x {RULE}", "its actor cannot be `agent`"),
        ('behavior b let x = a(o = $o) rule "r" { when x check "q" never a }', "take no variables"),
        ("version 3 %% whatever comes next", "format version 3"),
    ],
)
def test_a_bad_judge_gets_one_error_that_says_why(text, words):
    (error,) = errors(text)
    assert words in str(error)


def test_lets_that_double_are_refused_early():
    lets = "\n".join(f"let x{n + 1} = x{n} | x{n}" for n in range(60))
    assert "more than 5,000" in errors(f"behavior b {lets} {RULE}")[0].message


def test_one_run_reports_every_error_with_its_line_and_a_caret():
    text = """behavior b
rule "one" {
  when a(x = 1
  check "q" nevr a
  check "q" never a(@nope exists)
rule two {
  check "q" count a in 2..1
}
"""
    found = errors(text, lambda text: parse_judge(text, "judge.bj"))
    assert [error.line for error in found] == [4, 4, 5, 6, 6, 7]
    assert str(found[1]).splitlines() == [
        "judge.bj:4:13: error: expected `ask`, `count`, `each`, `never`, `require` or `sum`, found `nevr`",
        '      check "q" nevr a',
        "                ^",
        "  hint: did you mean `never`?",
    ]

"""What version 2 adds: expressions, names, outcomes, acts and guards."""

import pytest

from bjc_base.errors import BjcError
from bjc_compiler.describe import describe_definition, describe_form
from bjc_grammar import ir
from bjc_grammar.formatter import bj_to_yaml, format_judge
from bjc_grammar.parse import parse_definitions, parse_form, parse_judge
from bjc_grammar.printer import print_form
from bjc_grammar.resolve import inline_lets

DEFINED = parse_definitions("""
    let $limit = 5
    remember $order[id] = @value from get_result
    remember $last = @content from user:message
""")


def expression(text):
    (condition,) = parse_form(f"each a has ({text})", DEFINED).conditions
    return condition.expression


def judge_text(form, heading=""):
    return f'{heading} behavior b rule "r" {{ check "q" {form} }}'


@pytest.mark.parametrize(
    ("written", "grouped"),
    [
        ("a or b and not c = 1 + 2 * 3", "a or (b and (not (c = (1 + (2 * 3)))))"),
        ('x = 2 * {"k": 1}["k"]', 'x = (2 * ({"k": 1}["k"]))'),
        ("a - b - c > a / b / c", "((a - b) - c) > ((a / b) / c)"),
        ("if a then b or c else if d then e else f", "if a then (b or c) else (if d then e else f)"),
        ("if a then if b then c else d", "if a then (if b then c else d)"),
        ("a-b * 2 hours < x[0].y", "((`a-b`) * (2 hours)) < ((x[0]).y)"),
        ("x matches /a\\/b/ and y / 2 = z / 2", "(x matches /a\\/b/) and ((y / 2) = (z / 2))"),
    ],
)
def test_precedence(written, grouped):
    assert expression(written) == expression(grouped)


def test_each_name_is_resolved():
    form = parse_form(
        "each a(k = $v) followed by b(k = $v, n = $limit, t = $last, any(o.n = n for o in $order))", DEFINED
    )
    bind, constant, lookup, loop = form.by.matchers[0].conditions
    assert bind == ir.Bind(field=ir.Field(path=("k",)), variable="v")
    assert constant.expression.right == ir.ConstantRef(name="limit")
    assert lookup.expression.right == ir.Lookup(name="last")
    assert loop.expression.loop.over == ir.MemoryValues(name="order")
    assert loop.expression.item.left == ir.Path(base=ir.Local(name="o"), path=("n",))
    assert loop.expression.item.right == ir.Field(path=("n",))


def test_a_local_hides_a_field_only_after_it_is_named():
    form = parse_form("each a(n > 0) with n = n + 1, m = n has (n = 1, any(x = 1 for x in x))")
    assert isinstance(form.each.matchers[0].conditions[0], ir.Compare)
    assert [named.value for named in form.named] == [expression("n + 1"), ir.Local(name="n")]
    assert form.conditions[0].expression.left == ir.Local(name="n")
    assert form.conditions[1].expression.loop.over == ir.Field(path=("x",))


@pytest.mark.parametrize(
    "name",
    ["if", "then", "else", "with", "for", "from", "and", "or", "per", "failed", "successful", "remember", "guard"],
)
def test_version_1_may_use_a_new_keyword_as_a_name(name):
    text = f"""version 1 behavior {name}
        let x = {name}
        rule "r" {{
          when {name} "it happens"
          check "q" each {name}({name} = 1, not {name} exists) preceded by user:{name} | {name} since {name}
          check "q" sum {name} of {name} <= 1 after {name}
            drafted model
          check "q" count {name} distinct {name} <= 1 before {name}
          source "s"
        }}"""
    judge = parse_judge(text)
    assert {(matcher.name, matcher.outcome) for matcher in judge.find(ir.Matcher)} == {(name, None)}
    assert {field.path for field in judge.find(ir.Field)} == {(name,)}
    assert parse_judge(format_judge(text)) == judge


def test_true_is_a_field_on_the_left_only_in_version_1():
    old, new = (parse_judge(judge_text("never a(true = 1)", heading)) for heading in ("version 1", "version 2"))
    assert [field.path for field in old.find(ir.Field)] == [("true",)]
    assert not list(new.find(ir.Field))


def test_an_outcome_and_a_glob_reach_each_matcher_of_a_let():
    judge = parse_judge('behavior b let change = @write | @delete rule "r" { check "q" never failed change("*.md") }')
    assert (
        print_form(inline_lets(judge).rules[0].checks[0].form) == 'never failed @write("*.md") | failed @delete("*.md")'
    )


@pytest.mark.parametrize(
    ("form", "words"),
    [
        ("never a(items.*.n < limit)", "`any(v ... for v in items.*.n)`"),
        ("never a(x and items.*.n = 1)", "cannot be compared"),
        ("each a has (not (items.*.n = 1))", "cannot be compared"),
        ("never a(n = $limt)", "one slip away from `$limit`"),
        ("never a(n = $lmiit)", "one slip away from `$limit`"),
        ("never a(n < $limt)", "did you mean `$limit`?"),
        ("never a(k = $v and n = 1)", "standing alone"),
        ("never a($order exists)", "`$order[KEY]`"),
        ("never a($order[a, b] exists)", "has 1 key, but this gives 2"),
        ("never a(x[1, 2] exists)", "write x[a][b]"),
        ("never a(lenght(x) > 1)", "there is no function"),
        ("never a(len(x, y) > 1)", "write `len(x)`"),
        ("never a(count(x) > 1)", "`len(L)`"),
        ("never a(len(i for i in x) > 1)", "`len([X for n in L])`"),
        ("never a(n*2 > 1)", "spaces around `*`"),
        ("never a(len(x)-1 > 1)", "between spaces"),
        ("never a(1 < n < 5)", "with `and`"),
        ("never a(n > if x then 1 else 2)", "in parentheses"),
        ("never a(t < 2 weeks)", "hours or days"),
        ("never a(ok = True)", "lower case"),
        ('never a(env = "a" or "b")', '`x in ["a", "b"]`'),
        ('never a(x in {"k": 1, "k": 2})', "already has the key"),
        ("each a with b = 1, b = 2 has (b = 1)", "already names a value"),
        ("count a <= $limit", "a plain number"),
        ("require a per step", "only with an upper bound"),
        ("never a after b per turn", "a whole scope"),
        ("never a per trun", "did you mean `turn`?"),
        ('never shell("rm -rf")', "a string alone"),
        ('never @wirte("x")', "did you mean `@write`?"),
        ("never @denied", "`*_result(@denied = true)`"),
    ],
)
def test_a_bad_form_gets_one_error_that_says_why(form, words):
    with pytest.raises(BjcError) as caught:
        parse_form(form, DEFINED)
    (error,) = caught.value.diagnostics
    assert words in str(error)


@pytest.mark.parametrize(
    ("statements", "words"),
    [
        ("let $a = prod", "reads `prod`"),
        ("let $a = $b let $b = $a", "defined by itself"),
        ("let $a = 1 let $a = 2", "already defined"),
        ("let $a = 1 remember $a = 1 from x", "both a constant and a memory"),
        ("remember $a[k] = 1 from x remember $a = 1 from y", "has 1 key"),
        ("remember $a = 1 from x(k = $other)", "takes no variables"),
        ('let y = x(ask "Is it?") remember $a = 1 from y', "takes no `ask`"),
        ("remember $a = 1", "`from PATTERN`"),
        ("let x = failed a let y = successful x", "cannot be `successful`"),
        ('rule "s" { guard stop check "q" never a }', "block, confirm, warn, off"),
        ('rule "s" { guard warn check "q" never a guard off }', "already has a `guard`"),
    ],
)
def test_a_bad_statement_gets_one_error_that_says_why(statements, words):
    with pytest.raises(BjcError) as caught:
        parse_judge(f'behavior b\n{statements}\nrule "r" {{ check "q" never a }}')
    (error,) = caught.value.diagnostics
    assert words in str(error)


DOUBLING = " ".join(f"let $v{n + 1} = [$v{n}, $v{n}]" for n in range(60))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (judge_text(f"never a({'(' * 5000}x{')' * 5000})"), "nested more than 50 deep"),
        (judge_text(f"never a({'not ' * 5000}x)"), "nested more than 50 deep"),
        (judge_text(f"never a(x{' + 1' * 5000} > 0)"), "nested more than 50 deep"),
        (judge_text(f"never a(x{' or x' * 2000})"), "more than 2,000 parts"),
        (judge_text(f"never a({'any(' * 5}x{' for x in y)' * 5})"), "`for`s are nested"),
        (f'behavior b let $v0 = 1 {DOUBLING} rule "r" {{ check "q" never a }}', "more than 100,000 parts"),
        (judge_text(f"each a with v0 = x{''.join(f', v{n + 1} = v{n}' for n in range(99))} has (x)"), "60 levels"),
        (judge_text(f"never a(x{'.y' * 99} exists)"), "more than 60 keys"),
    ],
    ids=["parentheses", "not", "sum", "or", "loops", "doubling", "names", "path"],
)
def test_too_much_is_an_error_with_a_place(text, words):
    with pytest.raises(BjcError) as caught:
        parse_judge(text)
    (error,) = caught.value.diagnostics
    assert words in error.message
    assert error.line


def test_a_copied_node_is_validated():
    with pytest.raises(ValueError, match="mode"):
        ir.Guard(mode="block").model_copy(update={"mode": "stop"})


LAID_OUT = """\
version 2
behavior b

remember $stock[item.sku, item.warehouse] = item.quantity - item.reserved
  for item in @value.items if item.quantity exists
  from successful check_inventory

rule "r" {
  check "q"
    each place_order
      with total = sum(line.price * line.quantity for line in lines),
           shipping = if total >= 100 then 0 else 5
      has (charge = total + shipping,
           if backorder = false
           then all($stock[line.sku, warehouse] >= line.quantity and line.quantity > 0
                    for line in lines))
  source "s"
  guard warn "Look the stock up first."
}
"""


def test_long_expressions_are_laid_out_and_statements_keep_their_order():
    assert format_judge(" ".join(LAID_OUT.split())) == LAID_OUT


def test_a_declared_version_is_kept_and_a_missing_one_is_the_first_that_will_do():
    assert format_judge(judge_text("never failed a", "version 1")).startswith("version 1\n")
    assert format_judge(judge_text("never a")).startswith("version 1\n")
    assert format_judge(judge_text("never failed a")).startswith("version 2\n")


@pytest.mark.parametrize(
    ("statements", "form", "words"),
    [
        ("let $a = 1", "never a", "a constant"),
        ("remember $a = 1 from x", "never a", "`remember`"),
        ("", "never a(n < m)", "`n < m`"),
        ("", "never failed a", "`failed`"),
        ("", "never @write", "`@write`"),
        ("", "never a per turn", "`per turn`"),
        ("", "count a distinct id <= 1", "add `id exists`"),
        ("", "never a guard warn", "`guard`"),
    ],
)
def test_what_yaml_cannot_say_is_refused(statements, form, words):
    with pytest.raises(BjcError) as caught:
        bj_to_yaml(f'behavior b {statements} rule "r" {{ check "q" {form} }}')
    assert words in str(caught.value.diagnostics[0])


@pytest.mark.parametrize(
    ("form", "plain"),
    [
        (
            "each pay with o = $order[id] has (if o exists then amount <= min(o.total, $limit * 2))",
            "In each pay, if o is known, then amount is at most the least of o.total and ($limit × 2). "
            "Here o is the latest $order for id.",
        ),
        (
            "never a(not $order[id] exists or x and all(i.n > 0 for i in items))",
            "There must be no a (where $order has no value for id or (x and (for every i in items, i.n is over 0))).",
        ),
        ("each a has (n <= free[$order[id].tier][cabin])", "In each a, n is at most free[$order[id].tier][cabin]."),
        ("each a(tags.* = 1) has (n.* < 2)", "In each a (where some tags.* is 1), every n.* is under 2."),
        ('never @run("sudo") | @read(".env")', 'There must be no command "sudo" or file read of ".env".'),
        ("count failed a <= 1 per turn", "The count of failed a in each turn must be at most 1."),
        ('never @write(not "*.md")', 'There must be no file write (where it is not like "*.md").'),
    ],
)
def test_plain_english(form, plain):
    assert describe_form(parse_form(form, DEFINED)) == plain


def test_nested_calls_are_described_in_linear_time():
    form = parse_form(f"never a({'abs(' * 45}x{')' * 45} > 0)")
    assert describe_form(form).count("the size of") == 45


def test_a_memory_in_plain_english():
    assert describe_definition(DEFINED[1]) == "At each get_result, the event's value is remembered as $order for id."

"""Printing, formatting and converting lose nothing, whatever the names and texts."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bjc_base.errors import BjcError
from bjc_grammar import ir
from bjc_grammar.formatter import bj_to_yaml, format_judge, yaml_to_bj
from bjc_grammar.judge_yaml import parse_yaml_judge, print_yaml_judge
from bjc_grammar.parse import parse_form, parse_judge
from bjc_grammar.printer import print_form, print_judge
from bjc_grammar.spelling import ENDS_A_PATTERN, KEYWORDS, is_bare
from bjc_grammar.tokens import tokenize


def node(kind, **parts):
    """Like `st.builds`, which takes minutes to print a failure this deeply nested."""
    return st.composite(lambda draw: kind(**{name: draw(part) for name, part in parts.items()}))()


def tuples(items, least=0):
    return st.lists(items, min_size=least, max_size=2).map(tuple)


def maybe(strategy):
    return st.none() | strategy


awkward = st.sampled_from([*sorted(KEYWORDS), "no", "1e3", "007", "1..2", "a.b", "a*", "~", "<<", "0o7", " x\n\n"])
texts = awkward | st.text('a1.-*`@ "\\/#:é\n\t\x1b\x85\u2028😀\ud800', max_size=6)
phrases = texts.map("x{}".format)
keys = texts.filter(lambda text: "\n" not in text)
names = keys.filter(bool)
numbers = st.integers() | st.floats(allow_nan=False, allow_infinity=False)
values = st.booleans() | numbers | texts
CONTENT = ir.Field(path=("content",), own=True)
fields = st.just(CONTENT) | node(ir.Field, path=tuples(maybe(keys), 1))
about = {"field": fields, "negated": st.booleans()}
simple_conditions = st.one_of(
    node(ir.Compare, **about, operator=st.sampled_from(["=", "!="]), value=values),
    node(ir.Compare, **about, operator=st.sampled_from(["<", "<=", ">", ">="]), value=numbers),
    node(ir.OneOf, **about, values=tuples(values, 1)),
    node(ir.Contains, **about, text=texts),
    node(ir.Matches, **about, regex=st.sampled_from(["a/b", r"\\/", "[/#]", '"`']), ignore_case=st.booleans()),
    node(ir.Exists, **about),
    node(ir.AskEvent, question=phrases, negated=st.booleans()),
)

scalars = node(ir.Scalar, value=values)
single_fields = fields.filter(lambda field: not field.many)


def built_on(inner):
    """Expressions one level deeper. The keys of `fields` are never "item", so that name hides none of them."""
    operands = inner.filter(lambda part: not (isinstance(part, ir.Scalar) and isinstance(part.value, str)))
    item = ir.Local(name="item")
    loops = node(ir.Loop, names=st.just(("item",)), over=inner | fields, where=maybe(inner | st.just(item)))
    bodies = inner | node(ir.Path, base=st.just(item), path=tuples(keys, 1))
    return st.one_of(
        node(ir.Arithmetic, operator=st.sampled_from("+-*/"), left=inner, right=inner),
        node(ir.Comparison, operator=st.sampled_from(["=", "<", "in", "contains"]), left=inner, right=inner),
        node(ir.Logic, operator=st.sampled_from(["and", "or"]), operands=tuples(operands, 2)),
        node(ir.If, condition=inner, then=inner, otherwise=maybe(inner)),
        node(ir.Not, operand=inner),
        node(ir.Present, operand=inner | fields),
        node(ir.Search, operand=inner, regex=st.just("a/b")),
        node(ir.Path, base=node(ir.Index, base=inner, index=inner), path=tuples(keys, 1)),
        node(ir.ListOf, items=tuples(inner)),
        node(ir.ObjectOf, keys=st.tuples(texts), values=st.tuples(inner)),
        node(ir.Call, function=st.sampled_from(["sum", "max"]), arguments=tuples(inner, 1)),
        node(ir.Aggregate, function=st.sampled_from(["count", "any"]), item=bodies, loop=loops),
        node(ir.Comprehension, item=bodies, loop=loops),
    )


durations = node(ir.Duration, amount=numbers, unit=st.sampled_from(["seconds", "days"]))
leaves = scalars | single_fields | durations | node(ir.Question, question=phrases)
expressions = st.recursive(leaves, built_on, max_leaves=8)
# An `or` is never one of the simple conditions, whatever is in it.
either = node(ir.Logic, operator=st.just("or"), operands=st.tuples(single_fields, node(ir.Not, operand=expressions)))
conditions = simple_conditions | node(ir.Holds, expression=either)


def patterns_with(condition_lists, outcomes=(None,)):
    def matcher(name, actor, chosen, outcome):
        quoted = "*" in name or not is_bare(name) or bool(outcome and not actor and name in ENDS_A_PATTERN)
        return ir.Matcher(name=name, actor=actor, conditions=chosen, quoted=quoted, outcome=outcome)

    actors = st.sampled_from([None, "user", "tool"])
    matchers = st.builds(matcher, names, actors, condition_lists, st.sampled_from(outcomes))
    return node(ir.Pattern, matchers=tuples(matchers, 1))


def judges_of(check_lists, **rule_parts):
    rules = st.builds(
        ir.Rule, name=phrases, checks=check_lists, source=maybe(phrases.map(lambda text: text * 40)), **rule_parts
    )
    distinct = st.lists(rules, min_size=1, max_size=2, unique_by=lambda rule: rule.name).map(tuple)
    return node(ir.Judge, behavior=phrases, rules=distinct)


patterns = patterns_with(tuples(conditions), outcomes=(None, "successful", "failed"))
asks = node(ir.Ask, question=phrases)
within = maybe(node(ir.Within, amount=st.integers(1, 3), unit=st.sampled_from(["steps", "seconds", "hours"])))
scoped = {"pattern": patterns, "after": maybe(patterns), "before": maybe(patterns)}
forms = st.one_of(
    node(ir.Preceded, each=patterns, by=patterns, since=maybe(patterns), within=within),
    node(ir.Followed, each=patterns, by=patterns, before=maybe(patterns), within=within),
    node(ir.Has, each=patterns, conditions=tuples(conditions, 1)),
    node(ir.Require, **scoped),
    node(ir.Never, **scoped),
    node(ir.Never, pattern=patterns, per=st.sampled_from(["turn", "step"])),
    node(ir.Count, **scoped, distinct=maybe(fields), low=st.integers(0, 2), high=maybe(st.integers(2, 9))),
    node(ir.Count, **scoped, high=st.integers(0, 9)),
    node(ir.Sum, **scoped, field=fields, high=numbers.map(abs)),
    asks,
)
drafted = maybe(node(ir.Drafted, method=st.just("model"), digest=texts | st.just(""), review=texts | st.just("")))
triggers = maybe(node(ir.Trigger, on=patterns | asks, description=maybe(texts)))
checks = node(ir.Check, quote=phrases, form=forms, drafted=drafted, reworded=maybe(texts))
guards = maybe(node(ir.Guard, mode=st.just("warn"), advice=texts))
judges = judges_of(tuples(checks, 1), when=triggers, unless=triggers, guard=guards)

flat_fields = keys.map(lambda key: ir.Field(path=(key,)))
v1_patterns = patterns_with(
    st.tuples(
        maybe(node(ir.Contains, field=st.just(CONTENT), text=phrases)),
        maybe(node(ir.Compare, field=flat_fields, operator=st.just("="), value=texts.filter(str.strip))),
    ).map(lambda pair: tuple(filter(None, pair)))
)
v1_forms = st.one_of(
    node(ir.Require, pattern=v1_patterns, before=v1_patterns),
    node(ir.Followed, each=v1_patterns, by=v1_patterns),
    node(ir.Require, pattern=v1_patterns, after=maybe(v1_patterns)),
    node(ir.Never, pattern=v1_patterns, after=maybe(v1_patterns)),
    node(ir.Count, pattern=v1_patterns, low=st.integers(0, 2), distinct=maybe(st.just(CONTENT))),
)
v1_judges = judges_of(
    st.tuples(node(ir.Check, quote=phrases, form=v1_forms), node(ir.Check, quote=phrases, form=asks)),
    when=node(ir.Trigger, on=v1_patterns, description=phrases) | node(ir.Trigger, on=asks),
)


def comments_of(text):
    return [str(token) for token in tokenize(text) if token.type == "COMMENT"]


@given(forms)
def test_a_printed_form_is_one_line_that_parses_back(form):
    text = print_form(form)
    assert "\n" not in text
    assert parse_form(text) == form


@given(expressions, st.integers(0, 90))
def test_an_expression_parses_back_however_it_is_laid_out(expression, margin):
    form = ir.Has(
        each=ir.Pattern(matchers=(ir.Matcher(name="a"),)),
        named=(ir.Named(name="n" * (margin + 5), value=expression),),
        conditions=(ir.Exists(field=CONTENT),),
    )
    judge = ir.Judge(behavior="b", rules=(ir.Rule(name="r", checks=(ir.Check(quote="q", form=form),)),))
    assert parse_judge(print_judge(judge)) == judge


@settings(max_examples=40)
@given(judges)
def test_a_printed_judge_parses_back_and_is_formatted(judge):
    text = print_judge(judge)
    assert parse_judge(text) == judge
    assert format_judge(text) == text


@settings(max_examples=40)
@given(judges, st.randoms(use_true_random=True))
def test_formatting_keeps_the_judge_and_every_comment_wherever_it_is(judge, random):
    gaps = [" "] * 6 + ["\n", "\n\n\n\t", " # after {}\n", "\n# above {}\n"]
    tokens = enumerate(["", *tokenize(print_judge(judge))])
    text = "".join(token + random.choice(gaps).format(index) for index, token in tokens)
    formatted = format_judge(text)
    assert parse_judge(formatted) == judge
    assert comments_of(formatted) == comments_of(text)
    assert format_judge(formatted) == formatted


@settings(max_examples=40)
@given(v1_judges)
def test_a_judge_that_fits_version_1_survives_conversion(judge):
    judge = judge.model_copy(update={"version": 1})
    assert parse_yaml_judge(print_yaml_judge(judge)) == judge
    text = "# top\n" + print_judge(judge).replace("\nrule ", "\n# about it\nrule ")
    assert yaml_to_bj(bj_to_yaml(text)) == text


SAMPLE = """version 2 behavior b let c = d | e let $k = {"a": [1]} remember $m[i.id] = i for i in @value from failed f
rule "u" { guard warn check "q" each a with o = $m[id] has (if o exists then any(n / 2 > o.n for n in $k.a)) }
sentence "s" fact "why"
rule "r" { when c "w" check "q" each a(x = $v, y matches /z+/i) preceded by user:c(x = $v) within 2 steps source "s" }
rule "t" { check "q" count a distinct @content in 1..2 after b(n in [1, "x"]) drafted model "d" }"""


@pytest.mark.parametrize(
    ("parse", "text"),
    [(parse_judge, SAMPLE), (parse_yaml_judge, bj_to_yaml('behavior b rule "r" { check "q" count a(b = "c") >= 1 }'))],
    ids=["bj", "yaml"],
)
@given(st.data())
def test_a_damaged_judge_parses_or_gets_errors_with_places(parse, text, data):
    for _ in range(data.draw(st.integers(1, 4))):
        start = data.draw(st.integers(0, len(text)))
        text = (
            text[:start] + data.draw(texts | st.sampled_from("{}[]()|")) + text[start + data.draw(st.integers(0, 20)) :]
        )
    try:
        judge = parse(text, "f")
    except BjcError as error:
        assert all(problem.file == "f" and problem.line for problem in error.diagnostics)
    else:
        assert parse_judge(print_judge(judge)) == judge

"""The IR to text that parses back to it. A form, and anything smaller, is printed on one line."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple, assert_never

from bjc_grammar import ir
from bjc_grammar.layout import WIDTH, Text, flat, laid_out, row, stack
from bjc_grammar.print_expressions import conditions_text, expression_text, keys_text, loop_text, print_amount
from bjc_grammar.print_expressions import print_field as print_field
from bjc_grammar.spelling import ENDS_A_PATTERN, backticked, is_bare, write_path, write_value

INDENT = "  "

Clause = list[Text]
"""A keyword with its pattern, in the pieces between which a line may break."""
Item = ir.Definition | ir.Rule | ir.Disposition


class Statement(NamedTuple):
    """What starts a line of its own."""

    kind: str
    """The name of its rule in judge.lark, by which the formatter finds where it was written."""
    lines: list[str]
    """Indented already."""
    spaced: bool = False
    """A blank line goes before it."""


def print_judge(judge: ir.Judge) -> str:
    return _joined(judge_statements(judge, [*judge.definitions, *judge.rules, *judge.dispositions])) + "\n"


def print_rule(rule: ir.Rule) -> str:
    """From `rule` to `}`, which is what the rule's span covers."""
    return _joined(_rule_statements(rule))


def print_check(check: ir.Check) -> str:
    """What the check's span covers: it starts at `check`, and later lines are indented as inside a rule."""
    return _joined(_check_statements(check)).lstrip()


def print_definition(definition: ir.Definition) -> str:
    return "\n".join(_definition_statement(definition).lines)


def print_disposition(disposition: ir.Disposition) -> str:
    return "\n".join(_disposition_statement(disposition).lines)


def print_form(form: ir.Form) -> str:
    return _on_one_line(_form_clauses(form))


def print_pattern(pattern: ir.Pattern) -> str:
    return " | ".join(map(print_matcher, pattern.matchers))


def print_matcher(matcher: ir.Matcher) -> str:
    return flat(_matcher_text(matcher))


def print_condition(condition: ir.Condition) -> str:
    return flat(conditions_text([condition]))[1:-1]


def print_expression(expression: ir.Expression) -> str:
    return flat(expression_text(expression))


def judge_statements(judge: ir.Judge, items: Iterable[Item]) -> Iterator[Statement]:
    """The judge's heading, and then `items` in the order given. Those of one kind stand together, rules aside."""
    yield Statement("version", [f"version {judge.version}"])
    name = judge.behavior if is_bare(judge.behavior) else write_value(judge.behavior)
    yield Statement("behavior", [f"behavior {name}"])
    previous_keyword = ""
    for item in items:
        if isinstance(item, ir.Rule):
            yield from _rule_statements(item)
            previous_keyword = "rule"
            continue
        statement = _disposition_statement(item) if isinstance(item, ir.Disposition) else _definition_statement(item)
        keyword = statement.lines[0].split()[0]
        yield statement._replace(spaced=keyword != previous_keyword)
        previous_keyword = keyword


def _joined(statements: Iterable[Statement]) -> str:
    lines: list[str] = []
    for statement in statements:
        if statement.spaced and lines:
            lines.append("")
        lines += statement.lines
    return "\n".join(lines)


def _definition_statement(definition: ir.Definition) -> Statement:
    match definition:
        case ir.Let():
            return Statement("let", _wrapped([_clause(f"let {definition.name} =", definition.pattern)], 0))
        case ir.Constant():
            assignment = row(f"let ${definition.name} = ", expression_text(definition.value))
            return Statement("constant", _wrapped([[assignment]], 0))
        case ir.Remember():
            place = row(f"remember ${definition.name}", keys_text(definition.keys))
            clauses: list[Clause] = [[row(place, " = ", expression_text(definition.value))]]
            if definition.loop:
                clauses.append([loop_text(definition.loop)])
            return Statement("remember", _wrapped([*clauses, _clause("from", definition.pattern)], 0))
    assert_never(definition)


def _disposition_statement(disposition: ir.Disposition) -> Statement:
    why = disposition.kind + _optional_string(disposition.reason)
    clauses: list[Clause] = [[f"sentence {write_value(disposition.quote)}"], [why]]
    return Statement("disposition", _wrapped(clauses + _drafted_clauses(disposition.drafted), 0))


def _optional_string(text: str) -> str:
    return f" {write_value(text)}" if text else ""


def _rule_statements(rule: ir.Rule) -> Iterator[Statement]:
    yield Statement("rule_head", [f"rule {write_value(rule.name)} {{"], spaced=True)
    for keyword, trigger in (("when", rule.when), ("unless", rule.unless)):
        if trigger:
            on = trigger.on
            first: Clause = _clause(keyword, on) if isinstance(on, ir.Pattern) else [f"{keyword} {print_form(on)}"]
            clauses = [first]
            if trigger.description is not None:
                clauses.append([write_value(trigger.description)])
            yield Statement(keyword, _wrapped(clauses, 1))
    if guard := rule.guard:
        yield Statement("guard", [f"{INDENT}guard {guard.mode}{_optional_string(guard.advice)}"])
    for check in rule.checks:
        yield from _check_statements(check)
    if rule.source is not None:
        opening, *rest = map(write_value, _source_parts(rule.source))
        yield Statement("source", [f"{INDENT}source {opening}", *(f"{INDENT}       {part}" for part in rest)])
    yield Statement("rule_end", ["}"])


def _source_parts(source: str) -> list[str]:
    """Cut after line breaks, and after the last space that fits on a line."""
    room = WIDTH - len(INDENT + 'source ""')
    rest_of_line = rf".{{0,{room}}}\n+|.{{1,{room}}}\Z"
    whole_words, long_word = rf".{{1,{room - 1}}} ", rf".{{1,{room}}}"
    return re.findall(f"{rest_of_line}|{whole_words}|{long_word}", source) or [""]


def _check_statements(check: ir.Check) -> Iterator[Statement]:
    yield Statement("check_head", [f"{INDENT}check {write_value(check.quote)}"])
    yield Statement("form", _wrapped(_form_clauses(check.form), 2))
    if check.drafted:
        yield Statement("drafted", _wrapped(_drafted_clauses(check.drafted), 2))
    if check.reworded is not None:
        yield Statement("reworded", [f"{INDENT * 2}reworded {write_value(check.reworded)}"])


def _drafted_clauses(drafted: ir.Drafted | None) -> list[Clause]:
    if drafted is None:
        return []
    mark = f"drafted {drafted.method}{_optional_string(drafted.digest)}"
    return [[mark], [f"review {write_value(drafted.review)}"]] if drafted.review else [[mark]]


def _on_one_line(clauses: list[Clause]) -> str:
    return " ".join(flat(piece) for clause in clauses for piece in clause)


def _wrapped(clauses: list[Clause], depth: int) -> list[str]:
    """On one line if it fits. Otherwise each clause starts a line, and a long one breaks before a `|`."""
    whole = INDENT * depth + _on_one_line(clauses)
    if len(whole) <= WIDTH:
        return [whole]
    lines: list[str] = []
    for first, *rest in clauses:
        inner = depth + 1 if lines else depth
        lines += laid_out(row(INDENT * inner, first))
        for piece in rest:
            if len(lines[-1]) + len(flat(piece)) < WIDTH:
                lines[-1] += " " + flat(piece)
            else:
                lines += laid_out(row(INDENT * (inner + 1), piece))
    return lines


def _form_clauses(form: ir.Form) -> list[Clause]:
    match form:
        case ir.Preceded():
            clauses = [_clause("each", form.each), _clause("preceded by", form.by), _clause("since", form.since)]
        case ir.Followed():
            clauses = [_clause("each", form.each), _clause("followed by", form.by), _clause("before", form.before)]
        case ir.Has():
            clauses = [_clause("each", form.each), _with_clause(form), [row("has ", conditions_text(form.conditions))]]
        case ir.Require():
            clauses = [_clause("require", form.pattern)]
        case ir.Never():
            clauses = [_clause("never", form.pattern)]
        case ir.Count():
            distinct = f"distinct {print_field(form.distinct)} " if form.distinct else ""
            clauses = [[*_clause("count", form.pattern), distinct + _bounds(form)]]
        case ir.Sum():
            clauses = [[*_clause(f"sum {print_field(form.field)} of", form.pattern), f"<= {write_value(form.high)}"]]
        case ir.Ask():
            clauses = [[f"ask {write_value(form.question)}"]]
        case _:
            assert_never(form)
    return [clause for clause in clauses + _limit_clauses(form) if clause]


def _limit_clauses(form: ir.Form) -> list[Clause]:
    if isinstance(form, ir.Scoped):
        return [_clause("after", form.after), _clause("before", form.before), [f"per {form.per}"] if form.per else []]
    if isinstance(form, ir.Preceded | ir.Followed) and form.within:
        return [[f"within {print_amount(form.within)}"]]
    return []


def _with_clause(form: ir.Has) -> Clause:
    values = [row(write_path((named.name,)), " = ", expression_text(named.value)) for named in form.named]
    return [row("with ", stack(values, ","))] if values else []


def _clause(keyword: str, pattern: ir.Pattern | None) -> Clause:
    matchers = pattern.matchers if pattern else ()
    return [row("| " if index else f"{keyword} ", _matcher_text(matcher)) for index, matcher in enumerate(matchers)]


def _matcher_text(matcher: ir.Matcher) -> Text:
    outcome = f"{matcher.outcome} " if matcher.outcome else ""
    actor = f"{matcher.actor}:" if matcher.actor else ""
    is_keyword = outcome and not actor and matcher.name in ENDS_A_PATTERN  # As `source` is in `failed source`.
    is_plain = matcher.act or (is_bare(matcher.name) and not matcher.quoted and not is_keyword)
    name = outcome + actor + (matcher.name if is_plain else backticked(matcher.name))
    return row(name, conditions_text(matcher.conditions)) if matcher.conditions else name


def _bounds(count: ir.Count) -> str:
    if count.low is None:
        return f"<= {count.high}"
    return f">= {count.low}" if count.high is None else f"in {count.low}..{count.high}"

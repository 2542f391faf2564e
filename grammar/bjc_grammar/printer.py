"""The IR to text that parses back to it. A form, and anything smaller, is printed on one line."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple, assert_never

from bjc_grammar import ir
from bjc_grammar.spelling import VERSION, backticked, is_bare, write_path, write_regex, write_value

WIDTH = 100
INDENT = "  "

Clause = list[str]
"""A keyword with its pattern, in the pieces between which a line may break."""


class Statement(NamedTuple):
    """What starts a line of its own. `lines` are indented already."""

    lines: list[str]
    spaced: bool = False
    """A blank line goes before it."""


def print_judge(judge: ir.Judge) -> str:
    return _joined(judge_statements(judge, [*judge.lets, *judge.rules])) + "\n"


def print_rule(rule: ir.Rule) -> str:
    """From `rule` to `}`, which is what the rule's span covers."""
    return _joined(_rule_statements(rule))


def print_check(check: ir.Check) -> str:
    """What the check's span covers: it starts at `check`, and later lines are indented as inside a rule."""
    return _joined(_check_statements(check)).lstrip()


def print_form(form: ir.Form) -> str:
    return " ".join(piece for clause in _form_clauses(form) for piece in clause)


def print_pattern(pattern: ir.Pattern) -> str:
    return " | ".join(map(print_matcher, pattern.matchers))


def print_matcher(matcher: ir.Matcher) -> str:
    actor = f"{matcher.actor}:" if matcher.actor else ""
    name = matcher.name if is_bare(matcher.name) and not matcher.quoted else backticked(matcher.name)
    return actor + name + (_conditions(matcher.conditions) if matcher.conditions else "")


def print_condition(condition: ir.Condition) -> str:
    negation = "not " if condition.negated else ""
    match condition:
        case ir.AskEvent():
            return f"{negation}ask {write_value(condition.question)}"
        case ir.Compare():
            test = f"{condition.operator} {write_value(condition.value)}"
        case ir.OneOf():
            test = f"in [{', '.join(map(write_value, condition.values))}]"
        case ir.Contains():
            test = f"contains {write_value(condition.text)}"
        case ir.Matches():
            test = f"matches /{write_regex(condition.regex)}/{'i' if condition.ignore_case else ''}"
        case ir.Exists():
            test = "exists"
        case ir.Bind():
            test = f"= ${condition.variable}"
        case _:
            assert_never(condition)
    return f"{negation}{print_field(condition.field)} {test}"


def print_field(field: ir.Field) -> str:
    return ("@" if field.own else "") + write_path(field.path)


def judge_statements(judge: ir.Judge, items: Iterable[ir.Let | ir.Rule]) -> Iterator[Statement]:
    """The judge's heading, and then `items` in the order given."""
    yield Statement([f"version {VERSION}"])
    yield Statement([f"behavior {judge.behavior if is_bare(judge.behavior) else write_value(judge.behavior)}"])
    follows_let = False
    for item in items:
        if isinstance(item, ir.Let):
            yield Statement(_wrapped([_clause(f"let {item.name} =", item.pattern)], 0), spaced=not follows_let)
        else:
            yield from _rule_statements(item)
        follows_let = isinstance(item, ir.Let)


def _joined(statements: Iterable[Statement]) -> str:
    return "\n".join("\n" * spaced + "\n".join(lines) for lines, spaced in statements).lstrip("\n")


def _rule_statements(rule: ir.Rule) -> Iterator[Statement]:
    yield Statement([f"rule {write_value(rule.name)} {{"], spaced=True)
    for keyword, trigger in (("when", rule.when), ("unless", rule.unless)):
        if trigger:
            on = trigger.on
            clauses = [_clause(keyword, on) if isinstance(on, ir.Pattern) else [f"{keyword} {print_form(on)}"]]
            if trigger.description is not None:
                clauses.append([write_value(trigger.description)])
            yield Statement(_wrapped(clauses, 1))
    for check in rule.checks:
        yield from _check_statements(check)
    if rule.source is not None:
        first, *rest = map(write_value, _source_parts(rule.source))
        yield Statement([f"{INDENT}source {first}", *(f"{INDENT}       {part}" for part in rest)])
    yield Statement(["}"])


def _source_parts(source: str) -> list[str]:
    """Cut after line breaks, and after the last space that fits on a line."""
    room = WIDTH - len(INDENT + 'source ""')
    return re.findall(rf".{{0,{room}}}\n+|.{{1,{room}}}\Z|.{{1,{room - 1}}} |.{{1,{room}}}", source) or [""]


def _check_statements(check: ir.Check) -> Iterator[Statement]:
    yield Statement([f"{INDENT}check {write_value(check.quote)}"])
    yield Statement(_wrapped(_form_clauses(check.form), 2))
    if drafted := check.drafted:
        clauses = [[f"drafted {drafted.method}" + (drafted.digest and f" {write_value(drafted.digest)}")]]
        if drafted.review:
            clauses.append([f"review {write_value(drafted.review)}"])
        yield Statement(_wrapped(clauses, 2))


def _wrapped(clauses: list[Clause], depth: int) -> list[str]:
    """On one line if it fits. Otherwise each clause starts a line, and a long one breaks before a `|`."""
    whole = INDENT * depth + " ".join(piece for clause in clauses for piece in clause)
    if len(whole) <= WIDTH:
        return [whole]
    lines: list[str] = []
    for first, *rest in clauses:
        inner = depth + bool(lines)
        lines.append(INDENT * inner + first)
        for piece in rest:
            if len(lines[-1]) + len(piece) < WIDTH:
                lines[-1] += " " + piece
            else:
                lines.append(INDENT * (inner + 1) + piece)
    return lines


def _form_clauses(form: ir.Form) -> list[Clause]:
    match form:
        case ir.Preceded():
            clauses = [_clause("each", form.each), _clause("preceded by", form.by), _clause("since", form.since)]
        case ir.Followed():
            clauses = [_clause("each", form.each), _clause("followed by", form.by), _clause("before", form.before)]
        case ir.Has():
            clauses = [_clause("each", form.each), [f"has {_conditions(form.conditions)}"]]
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
    if isinstance(form, ir.Scoped):
        clauses += [_clause("after", form.after), _clause("before", form.before)]
    elif isinstance(form, ir.Preceded | ir.Followed) and (within := form.within):
        unit = within.unit.removesuffix("s") if within.amount == 1 else within.unit
        clauses.append([f"within {write_value(within.amount)} {unit}"])
    return [clause for clause in clauses if clause]


def _clause(keyword: str, pattern: ir.Pattern | None) -> Clause:
    matchers = pattern.matchers if pattern else ()
    return [f"{'|' if index else keyword} {print_matcher(matcher)}" for index, matcher in enumerate(matchers)]


def _conditions(conditions: Iterable[ir.Condition]) -> str:
    return f"({', '.join(map(print_condition, conditions))})"


def _bounds(count: ir.Count) -> str:
    if count.low is None:
        return f"<= {count.high}"
    return f">= {count.low}" if count.high is None else f"in {count.low}..{count.high}"

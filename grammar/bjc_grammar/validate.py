"""The rules of the language that its grammar cannot state. They hold for judge.bj and judge.yaml alike."""

import re
from collections.abc import Iterable

from bjc_base.errors import did_you_mean
from bjc_base.regex_safety import regex_problem
from bjc_grammar import ir
from bjc_grammar.printer import print_field, print_matcher
from bjc_grammar.problems import Problems
from bjc_grammar.resolve import Resolver

OWN_FIELDS = ("@content", "@actor", "@action", "@kind", "@step", "@error", "@agent", "@args")


def validate_outline(judge: ir.Judge, problems: Problems) -> None:
    """Reports missing parts. After a syntax error they may only seem so, which is why this stands apart."""
    if not judge.behavior.strip():
        problems.add(judge.span, "this judge does not name its behavior", "start it with `behavior NAME`")
    if not judge.rules:
        problems.add(judge.span, "this judge has no rules", "add one, or draft them with `bjc compile BEHAVIOR.md`")
    for rule in judge.rules:
        if not rule.checks:
            problems.add(rule.span, f'the rule "{rule.name}" has no checks', "add a check, or remove the rule")


def validate(root: ir.Node, lets: Iterable[ir.Let], problems: Problems) -> None:
    """Reports what is wrong in a judge or in any part of one."""
    resolver = Resolver(lets, problems)
    for node in root.find(ir.Node):
        _validate_node(node, problems)
        if isinstance(node, ir.Trigger):
            _refuse_variables(resolver.inline(node), "`when` and `unless` take", problems)
        elif isinstance(node, ir.Form):
            _validate_variables(resolver.inline(node), problems)


def _validate_node(node: ir.Node, problems: Problems) -> None:
    def report(message: str, hint: str) -> None:
        problems.add(node.span, message, hint)

    match node:
        case ir.Field(own=True, path=(first, *rest)):
            if f"@{first}" not in OWN_FIELDS:
                hint = did_you_mean(f"@{first}", OWN_FIELDS) or f"use {', '.join(OWN_FIELDS)}, or drop `@` for metadata"
                report(f"an event has no field `{print_field(node)}`", hint)
            elif rest and first != "args":
                report(f"`@{first}` has no fields inside it", "only `@args` and metadata take a path")
        case ir.Matcher(name=name) if not name or "\n" in name or "\r" in name:
            report("an action's name cannot be empty or hold a line break", "`*` matches any action")
        case ir.Compare(operator="<" | "<=" | ">" | ">=", value=str() | bool()):
            report(f"`{node.operator}` compares numbers", "write a number, without quotes")
        case ir.Matches() if problem := regex_problem(node.regex, re.IGNORECASE if node.ignore_case else 0):
            report(*problem)
        case ir.Bind(negated=True):
            report("`not` cannot apply to a variable's binding", "remove `not`; `never` forbids a repeated value")
        case ir.Within(amount=amount, unit=unit) if amount < (1 if unit == "steps" else 0):
            report(f"nothing can happen within {amount} {unit}", "allow at least 1")
        case ir.Count(low=int(low), high=int(high)) if low > high:
            report(f"no count is at least {low} and at most {high}", "swap the bounds")
        case ir.Sum() if node.high < 0:
            report("a total starts at 0, which is already over this limit", "give a limit of 0 or more")
        case ir.Ask(question=question) | ir.AskEvent(question=question) if not question.strip():
            report("this question is empty", "write a question that a model can answer with yes or no")
        case ir.Check() if not node.quote.strip():
            report("this check's quote is empty", "quote the words of the spec that it enforces")
        case ir.Rule() if not node.name.strip():
            report("this rule's name is empty", "name it: reports and labels refer to rules by name")
        case ir.Judge():
            by_name: dict[str, ir.Rule] = {}
            for rule in node.rules:
                if (earlier := by_name.setdefault(rule.name, rule)) is not rule:
                    message = f'there is already a rule named "{rule.name}", on line {earlier.span.line}'
                    problems.add(rule.span, message, "rename one, or move its checks into the other")


def _variables(node: ir.Node) -> set[str]:
    return {bind.variable for bind in node.find(ir.Bind)}


def _listed(variables: set[str]) -> str:
    return " and ".join(f"`${name}`" for name in sorted(variables))


def _refuse_variables(node: ir.Node, subject: str, problems: Problems, hint: str = "") -> None:
    if variables := _variables(node):
        message = f"{subject} no variables, but this binds {_listed(variables)}"
        problems.add(node.span, message, hint or "to require the field, write `FIELD exists`")


def _validate_variables(form: ir.Form, problems: Problems) -> None:
    variables = _variables(form)
    if not variables or isinstance(form, ir.Ask):
        return
    if isinstance(form, ir.Has):
        _refuse_variables(form, "`has` takes", problems)
    elif isinstance(form, ir.Count) and form.low is not None and form.high is not None:
        _refuse_variables(form, "`in N..M` takes", problems, "write two checks, one with `>=` and one with `<=`")
    else:
        _validate_anchor(form, variables, problems)
        for pattern in filter(_variables, form.find(ir.Pattern)):
            for matcher in pattern.matchers:
                _validate_bindings(matcher, variables, pattern.span, problems)


def _validate_anchor(form: ir.Preceded | ir.Followed | ir.Scoped, variables: set[str], problems: Problems) -> None:
    anchor: ir.Pattern | None
    match form:
        case ir.Preceded() | ir.Followed():
            anchor, role = form.each, "the `each` pattern"
        case ir.Require() | ir.Count(high=None):
            anchor, role = form.after or form.before, f"the `{'after' if form.after else 'before'}` pattern"
        case _:
            anchor, role = form.pattern, "the counted pattern"
    names = _listed(variables)
    if anchor is None:
        hint = f"add `after` or `before` with a pattern that binds {names}, to say which values are owed"
        problems.add(form.span, "a lower bound with variables needs a scope", hint)
    elif not _variables(anchor):
        hint = f"add a condition such as `FIELD = ${min(variables)}` to it"
        problems.add(anchor.span, f"{role} is this check's anchor, so it must bind {names}", hint)


def _validate_bindings(matcher: ir.Matcher, variables: set[str], span: ir.Span, problems: Problems) -> None:
    if missing := variables - _variables(matcher):
        hint = "a pattern binds all of its check's variables, in every matcher, or none"
        problems.add(span, f"`{print_matcher(matcher)}` does not bind {_listed(missing)}", hint)
    if sum(bind.field.many for bind in matcher.find(ir.Bind)) > 1:
        message = f"`{print_matcher(matcher)}` binds variables on more than one `*` path"
        problems.add(span, message, "keep one, and move the other to a check of its own")

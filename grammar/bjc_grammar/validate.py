"""The rules of the language that its grammar cannot state. They hold for judge.bj and judge.yaml alike."""

from collections.abc import Iterable

from bjc_grammar import ir
from bjc_grammar.printer import print_matcher
from bjc_grammar.problems import Problems
from bjc_grammar.resolve import Resolver
from bjc_grammar.validate_expressions import Problem, validate_expressions


def validate_outline(judge: ir.Judge, problems: Problems) -> None:
    """Reports missing parts. After a syntax error they may only seem so, which is why this stands apart."""
    if not judge.behavior.strip():
        problems.add(judge.span, "this judge does not name its behavior", "start it with `behavior NAME`")
    if not judge.rules:
        problems.add(judge.span, "this judge has no rules", "add one, or draft them with `bjc compile BEHAVIOR.md`")
    for rule in judge.rules:
        if not rule.checks:
            problems.add(rule.span, f'the rule "{rule.name}" has no checks', "add a check, or remove the rule")


def validate(root: ir.Node, definitions: Iterable[ir.Definition], problems: Problems) -> None:
    """Reports what is wrong in a judge or in any part of one. `definitions` are those that stand outside it."""
    definitions = tuple(definitions)
    if isinstance(root, ir.Judge):
        definitions += root.definitions
        _refuse_repeated_names(root, problems)
    validate_expressions(root, definitions, problems)
    resolver = Resolver(definitions, problems)
    for node in root.find(ir.Node):
        if problem := _empty_text(node) or _impossible_bound(node):
            problems.add(node.span, *problem)
        if isinstance(node, ir.Trigger | ir.Remember | ir.Form):
            _validate_written_out(resolver.inline(node), problems)


def _empty_text(node: ir.Node) -> Problem | None:
    match node:
        case ir.Matcher(name=name) if not name or "\n" in name or "\r" in name:
            return "an action's name cannot be empty or hold a line break", "`*` matches any action"
        case ir.Ask() | ir.AskEvent() | ir.Question() if not node.question.strip():
            return "this question is empty", "write a question that a model can answer with yes or no"
        case ir.Like() if not node.text.strip():
            return "this command or glob is empty", "to match every act of the kind, leave it out"
        case ir.Check() | ir.Disposition() if not node.quote.strip():
            return "this quote is empty", "quote the words of the spec that it is about"
        case ir.Rule() if not node.name.strip():
            return "this rule's name is empty", "name it: reports and labels refer to rules by name"
    return None


def _impossible_bound(node: ir.Node) -> Problem | None:
    match node:
        case ir.Within(amount=amount, unit=unit) if amount < (1 if unit == "steps" else 0):
            return f"nothing can happen within {amount} {unit}", "allow at least 1"
        case ir.Count(low=int(low), high=int(high)) if low > high:
            return f"no count is at least {low} and at most {high}", "swap the bounds"
        case ir.Sum() if node.high < 0:
            return "a total starts at 0, which is already over this limit", "give a limit of 0 or more"
        case ir.Scoped(per=str(per)) if node.after or node.before:
            return f"`per {per}` is a whole scope, and takes no `after` or `before`", "keep one of them"
        case ir.Require(per="step") | ir.Count(per="step", low=int()):
            return "`per step` goes only with an upper bound", "use `never`, `count ... <= N` or `sum`"
    return None


def _refuse_repeated_names(judge: ir.Judge, problems: Problems) -> None:
    by_name: dict[str, ir.Rule] = {}
    for rule in judge.rules:
        if (earlier := by_name.setdefault(rule.name, rule)) is not rule:
            message = f'there is already a rule named "{rule.name}", on line {earlier.span.line}'
            problems.add(rule.span, message, "rename one, or move its checks into the other")


def _validate_written_out(part: ir.Trigger | ir.Remember | ir.Form, problems: Problems) -> None:
    """The rules that can be checked only once `let` names have been replaced."""
    _validate_strings(part, problems)
    if isinstance(part, ir.Trigger):
        _refuse_variables(part, "`when` and `unless` take", problems)
    elif isinstance(part, ir.Remember):
        _refuse_variables(part, "`remember` takes", problems, "store under a key: `remember $name[FIELD] = ...`")
        if ir.asks(part):
            problems.add(part.span, "`remember` takes no `ask`", "ask in the check that reads the memory")
    else:
        _validate_variables(part, problems)


def _validate_strings(part: ir.Node, problems: Problems) -> None:
    """A string is a command or a glob only where it stands alone in an act, or in the `has` of one."""
    of_has = part.conditions if isinstance(part, ir.Has) else ()
    for matcher in part.find(ir.Matcher):
        for condition in matcher.conditions + of_has:
            if isinstance(condition, ir.Like) and not matcher.act:
                hint = f'say which field it is, as in `FIELD = "..."`; only {", ".join(ir.ACTS)} take a string alone'
                problems.add(condition.span, f"a string alone is no condition on `{matcher.name}`", hint)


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
        hint = "use the field itself, as in `$order[order_id]`; or define the name with `let` or `remember`"
        _refuse_variables(form, "`has` takes", problems, hint)
    elif isinstance(form, ir.Count) and form.low is not None and form.high is not None:
        _refuse_variables(form, "`in N..M` takes", problems, "write two checks, one with `>=` and one with `<=`")
    else:
        _validate_anchor(form, variables, problems)
        for pattern in filter(_variables, form.find(ir.Pattern)):
            for matcher in pattern.matchers:
                _validate_bindings(matcher, variables, pattern.span, problems)


def _validate_anchor(form: ir.Preceded | ir.Followed | ir.Scoped, variables: set[str], problems: Problems) -> None:
    """A check is judged once for each value that its anchor binds, so the anchor must bind the variables."""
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

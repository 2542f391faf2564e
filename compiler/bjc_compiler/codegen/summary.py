"""What a module says of its own rules, for reports and for spotting renamed tools."""

from bjc_compiler.codegen.automata import LoweredRule
from bjc_compiler.describe import describe_form, describe_trigger
from bjc_grammar import ir
from bjc_runtime.compiled import CheckInfo, RuleInfo


def _paths(node: ir.Node) -> set[str]:
    fields = (field for field in node.find(ir.Field) if not field.own or field.path[0] == "args")
    return {"@" * field.own + ".".join(key or "*" for key in field.path) for field in fields}


def _actions(rule: ir.Rule) -> dict[str, list[str]]:
    actions: dict[str, set[str]] = {}
    for matcher in rule.find(ir.Matcher):
        actions.setdefault(matcher.logged_name, set()).update(_paths(matcher))
    read: list[tuple[ir.Pattern, ir.Node]] = [(has.each, has) for has in rule.find(ir.Has)]
    read += [(count.pattern, count.distinct) for count in rule.find(ir.Count) if count.distinct]
    read += [(total.pattern, total.field) for total in rule.find(ir.Sum)]
    for pattern, node in read:
        for matcher in pattern.matchers:
            actions[matcher.logged_name] |= _paths(node) - _paths(pattern)
    return {action: sorted(paths) for action, paths in actions.items()}


def summarize(rule: ir.Rule, lowered: LoweredRule) -> RuleInfo:
    actions = _actions(rule)
    return RuleInfo(
        name=rule.name,
        when=describe_trigger(rule.when) if rule.when else None,
        unless=describe_trigger(rule.unless) if rule.unless else None,
        checks=[
            CheckInfo(quote=check.quote, code=automaton.code, plain=describe_form(check.form), semantic=automaton.asks)
            for check, automaton in zip(rule.checks, lowered.checks, strict=True)
        ],
        actions=actions,
        about_tools=lowered.asks or any(action != "message" for action in actions),
        asks=lowered.asks,
    )

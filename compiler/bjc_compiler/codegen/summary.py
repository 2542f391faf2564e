"""What a module says of its own rules, for reports and for spotting renamed tools."""

from bjc_compiler.codegen.automata import LoweredRule
from bjc_compiler.describe import describe_form, describe_trigger
from bjc_grammar import ir
from bjc_runtime.compiled import CheckInfo, RuleInfo


def _actions(rule: ir.Rule) -> dict[str, list[str]]:
    actions: dict[str, set[str]] = {matcher.logged_name: set() for matcher in rule.find(ir.Matcher)}
    for matcher, field, _ in ir.field_reads(rule):
        if not field.own or field.path[0] == "args":
            actions[matcher.logged_name].add("@" * field.own + ".".join(key or "*" for key in field.path))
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

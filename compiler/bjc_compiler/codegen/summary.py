"""What a module says of its own rules: for reports, for guards, and for spotting renamed tools."""

from collections.abc import Iterable, Sequence
from itertools import chain

from bjc_base.wildcards import names_action
from bjc_compiler.codegen.automata import RulePart
from bjc_compiler.core.lower import as_logged, parts_of
from bjc_compiler.describe import describe_form
from bjc_grammar import ir
from bjc_grammar.reads import reads_of
from bjc_runtime.compiled import CheckInfo, RuleInfo


def _memories_read(nodes: Sequence[ir.Node], memories: Sequence[ir.Remember]) -> list[ir.Remember]:
    """The statements that fill what these nodes read, and those that fill what the statements read."""
    found: list[ir.Remember] = []
    names: set[str] = set()
    while nodes:
        inside = chain.from_iterable(node.find(ir.Node) for node in nodes)
        new = {node.name for node in inside if isinstance(node, ir.Lookup | ir.MemoryValues)} - names
        names |= new
        statements = [statement for statement in memories if statement.name in new]
        nodes = statements
        found += statements
    return found


def matchers_of(part: RulePart, memories: Sequence[ir.Remember]) -> list[ir.Matcher]:
    """Every matcher on which its verdict depends."""
    nodes = parts_of(part.core)
    nodes += _memories_read(nodes, memories)
    return [matcher for node in nodes for matcher in node.find(ir.Matcher)]


def _names(matchers: Iterable[ir.Matcher]) -> list[str]:
    names = []
    for matcher in matchers:
        names += [matcher.logged_name, as_logged(matcher).name] if matcher.outcome else [matcher.logged_name]
    return list(dict.fromkeys(names))


def _takes_messages(matcher: ir.Matcher) -> bool:
    if matcher.outcome or matcher.actor == "tool":
        return False
    for condition in matcher.conditions:
        match condition:
            case ir.Compare(field=ir.Field(own=True, path=("kind",)), operator="=", value="call", negated=False):
                return False
    return names_action(matcher.logged_name, "message")


def _cases(part: RulePart) -> str:
    """What a report calls its cases: "3 of 8 refund calls"."""
    form = part.written
    if isinstance(form, ir.Has | ir.Preceded | ir.Followed):
        return _plural(form.each.matchers[0]) if len(form.each.matchers) == 1 else "cases"
    if not isinstance(form, ir.Require | ir.Count | ir.Sum):
        return ""
    if form.per:
        return f"{form.per}s"
    if form.after:
        return "windows"
    return "values" if any(part.form.find(ir.Bind)) else ""


def _plural(matcher: ir.Matcher) -> str:
    if matcher.act:
        return {"run": "commands", "read": "reads", "write": "writes", "delete": "deletions"}[matcher.act]
    if matcher.name == "message":
        return "messages"
    if matcher.name.endswith("_result"):
        return f"{matcher.name.removesuffix('_result')} results"
    return "events" if matcher.name == "*" else f"{matcher.name} calls"


def _shows_values(part: RulePart, matchers: list[ir.Matcher]) -> bool:
    """Values reach a message through an answer, a command, a variable, a total, or the facts of a condition."""
    has_acts = any(matcher.act for matcher in matchers)
    has_values = any(isinstance(node, ir.Bind | ir.Sum | ir.Has | ir.Holds) for node in part.form.find(ir.Node))
    return part.asks or has_acts or has_values


def _logged_place(matcher: ir.Matcher, field: ir.Field) -> tuple[str, str] | None:
    """The action and the dotted path under which a log has the field. None if it is the event's own."""
    keys = [key or "*" for key in field.path]
    if not field.own:
        return matcher.logged_name, ".".join(keys)
    if keys[0] == "args" and not matcher.outcome:
        return matcher.logged_name, "@" + ".".join(keys)
    if keys[0] == "value" and len(keys) > 1:
        return as_logged(matcher).name if matcher.outcome else matcher.logged_name, ".".join(keys[1:])
    return None


def _actions(rule: ir.Rule, matchers: Sequence[ir.Matcher], memories: Sequence[ir.Remember]) -> dict[str, list[str]]:
    """The fields that the rule reads of each action, itself or through a memory."""
    actions: dict[str, set[str]] = {matcher.logged_name: set() for matcher in matchers}
    for part in (rule, *_memories_read([rule], memories)):
        for matcher, field, _ in reads_of(part, memories):
            if not matcher.act and (place := _logged_place(matcher, field)):
                actions.setdefault(place[0], set()).add(place[1])
    return {action: sorted(paths) for action, paths in actions.items()}


def _check_info(part: RulePart, matchers: list[ir.Matcher], of_triggers: list[ir.Matcher]) -> CheckInfo:
    assert not isinstance(part.written, ir.Pattern)
    check = CheckInfo(quote=part.quote, code=part.code, plain=describe_form(part.written), semantic=part.asks)
    check["actions"] = _names(matchers)
    check["messages"] = any(map(_takes_messages, matchers + of_triggers))
    check["cases"] = _cases(part)
    check["shows_values"] = _shows_values(part, matchers)
    return check


def summarize(rule: ir.Rule, parts: Sequence[RulePart], memories: Sequence[ir.Remember]) -> RuleInfo:
    matchers = {part.place: matchers_of(part, memories) for part in parts}
    triggers = {part.place: part.quote for part in parts if part.is_trigger}
    of_triggers = [matcher for place in triggers for matcher in matchers[place]]
    checks = [_check_info(part, matchers[part.place], of_triggers) for part in parts[len(triggers) :]]
    all_matchers = list(chain.from_iterable(matchers.values()))
    actions = _actions(rule, all_matchers, memories)
    asks = any(part.asks for part in parts)
    return RuleInfo(
        name=rule.name,
        when=triggers.get("when"),
        unless=triggers.get("unless"),
        asks=asks,
        about_tools=asks or any(action != "message" for action in actions),
        about_user=any(_takes_messages(matcher) and matcher.actor != "agent" for matcher in all_matchers),
        guard=rule.guard.mode if rule.guard else "block",
        advice=rule.guard.advice if rule.guard else "",
        actions=actions,
        checks=checks,
    )

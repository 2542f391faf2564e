"""Makes up events that meet conditions. The work is a best effort: the compiled module has the last word."""

import re
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import islice, permutations, product
from typing import Any, NamedTuple

from msgspec.structs import replace

from bjc_compiler.analysis.conditions import (
    about_one_value,
    by_field,
    holds,
    is_ordering,
    last_key,
    literals,
    needs_a_value,
    negation,
    pinned,
    points_around,
    possible,
)
from bjc_compiler.analysis.patterns import ACTION, demands, facts
from bjc_compiler.analysis.regex_samples import regex_samples
from bjc_compiler.codegen.prelude.values import text
from bjc_grammar import ir
from bjc_runtime.events import Event, kind_of


class Sample(NamedTuple):
    event: Event
    answers: dict[str, bool]
    """What a model would have to say of it."""


def sample_values(conditions: Sequence[ir.FieldCondition], word: str, variant: int = 0) -> Iterator[ir.Value]:
    """Values that meet the conditions. Another `variant` gives other ones, where there are."""
    for value in _candidates(conditions, word, variant):
        if all(holds(condition, value) for condition in conditions):
            yield value


def _candidates(conditions: Sequence[ir.FieldCondition], word: str, variant: int) -> Iterator[ir.Value]:
    """Values to try, those that read best first. `word` starts a made-up one, as in "order-1"."""
    if (values := pinned(conditions)) is not None:
        yield from (*values[variant:], *values)
        yield from (f"{value}.0" for value in values if type(value) is int)
        return
    given = [literal for condition in conditions for literal in literals(condition)]
    if any(map(is_ordering, conditions)):
        yield from _numbers_around(given, variant)
        return
    yield from given[variant:]
    yield from _texts([condition for condition in dict.fromkeys(conditions) if not condition.negated], variant)
    if not variant:
        yield from (not literal for literal in given if isinstance(literal, bool))
    yield from ("other" if given and not variant else f"{word}-{variant + 1}", variant + 1, "?" * variant)


def _numbers_around(limits: Sequence[ir.Value], variant: int) -> Iterator[ir.Value]:
    for nudge in (variant, -variant, Fraction(variant, 1024), 0):
        for point in points_around(limits):
            yield int(point + nudge) if (point + nudge).denominator == 1 else float(point + nudge)


def _texts(wanted: Sequence[ir.FieldCondition], variant: int) -> Iterator[str]:
    """Texts put together from what `contains` and `matches` ask for."""
    fixed = [condition.text for condition in wanted if isinstance(condition, ir.Contains)]
    samples = [regex_samples(condition.regex) for condition in wanted if isinstance(condition, ir.Matches)]
    if not (fixed or samples):
        return
    suffixes = (f" {variant + 1}", str(variant + 1), "") if variant else ("", " x")
    for suffix, choice in product(suffixes, range(4)):
        pieces = fixed + [found[choice % len(found)] for found in samples]
        for parts in islice(permutations(pieces), 6):
            yield " ".join(parts) + suffix
            yield "".join(parts) + suffix


def sample_events(
    wanted: Sequence[ir.Matcher], avoided: Sequence[ir.Matcher], variables: Mapping[str, ir.Value]
) -> list[Sample]:
    """An event that all the wanted matchers match and, as far as can be, none of the avoided ones.

    An act needs a call, and an outcome needs a call and its result. There are none if it found no way.
    """
    conditions = [_with_value(condition, variables) for matcher in wanted for condition in facts(matcher)]
    action = _action(wanted, conditions)
    if action is None:
        return []
    conditions.append(ir.Compare(field=ACTION, operator="=", value=action))
    if _event_meeting(action, conditions) is None:
        return []
    for matcher in avoided:
        if matcher.names(action):
            conditions += _way_around(matcher, action, conditions)
    answers = {each.question: not each.negated for each in conditions if isinstance(each, ir.AskEvent)}
    outcome = next((matcher.outcome for matcher in wanted if matcher.outcome), None)
    return [Sample(event, answers) for event in _events(action, conditions, outcome, is_act=bool(wanted[0].act))]


def _events(action: str, conditions: Sequence[ir.Condition], outcome: ir.Outcome | None, is_act: bool) -> list[Event]:
    # Under an outcome, `@` fields are the result's and bare ones are the call's.
    of_result = [each for each in conditions if outcome and isinstance(each, ir.FieldCondition) and each.field.own]
    call = _event_meeting(action, [each for each in conditions if each not in of_result])
    result = _event_meeting(f"{action}_result", of_result)
    if call is None or result is None:
        return []
    if is_act:
        call = _call_for_act(call, conditions)
    if outcome is None:
        return [call]
    answered = {"action": f"{call.action}_result", "args": call.metadata, "error": outcome == "failed"}
    return [call, replace(result, actor="tool", kind=None, **answered)]


def _way_around(matcher: ir.Matcher, action: str, conditions: Sequence[ir.Condition]) -> list[ir.Condition]:
    """More conditions, under which the event fails the matcher or, failing that, does not leave it undecided."""
    own = demands(matcher)
    if not possible([*conditions, *own]) and not any(map(needs_a_value, own)):
        return []
    ways = [[negation(each)] for each in own if not isinstance(each, ir.Bind) and each not in conditions]
    ways.append([_with_value(condition, {}) for condition in own])
    for way in ways:
        if possible([*conditions, *way]) and _event_meeting(action, [*conditions, *way]):
            return way
    return []


def _call_for_act(act: Event, conditions: Sequence[ir.Condition]) -> Event:
    """A call of one of Claude Code's tools that should stand for the act."""
    fields = act.metadata or {}
    given = next((each.text for each in conditions if isinstance(each, ir.Like) and not each.negated), "")
    given = re.sub(r"\{(.*?),.*?\}", r"\1", given).replace("**", "*").replace("*", "x")  # `*.{a,b}` gives `x.a`.
    if act.action == "@run":
        program = "pytest" if fields.get("tests") else fields.get("program", "make")
        arguments = fields.get("args", [])
        words = [program, *arguments] if isinstance(arguments, list) else [program, arguments]
        return _call("Bash", command=given or " ".join(map(str, words)))
    path = _path_for(fields, given)
    if act.action == "@delete":
        return _call("Bash", command=f"rm -r {path}" if fields.get("recursive") else f"rm {path}")
    if act.action == "@read":
        return _call("Read", file_path=path)
    return _call("Edit" if fields.get("whole") is False else "Write", file_path=path)


def _path_for(fields: Mapping[str, object], given: str) -> str:
    usual = "/etc/hosts" if fields.get("inside") is False else "src/app.py"
    path = str(fields.get("path") or given or usual)
    return f"{path}x" if path.endswith("/") else path


def _call(tool: str, **arguments: str) -> Event:
    return Event("", "agent", tool, metadata=arguments, cwd="/project")


def _with_value(condition: ir.Condition, variables: Mapping[str, ir.Value]) -> ir.Condition:
    if not isinstance(condition, ir.Bind):
        return condition
    if condition.variable not in variables:
        return ir.Exists(field=condition.field)
    return ir.OneOf(field=condition.field, values=(variables[condition.variable],))


def _action(wanted: Sequence[ir.Matcher], conditions: Sequence[ir.Condition]) -> str | None:
    own = by_field(conditions).get(ACTION, [])
    usual = "message" if any(matcher.actor == "user" for matcher in wanted) else "other_tool"
    names = [matcher.name.replace("*", "x") if matcher.wildcard else matcher.name for matcher in wanted]
    for name in (usual, *names, *(text(value) for value in sample_values(own, "tool"))):
        is_named = name and all(matcher.names(name) for matcher in wanted)
        if is_named and all(holds(condition, name) for condition in own):
            return name
    return None


def _event_meeting(action: str, conditions: Sequence[ir.Condition]) -> Event | None:
    event = Event("", "tool" if action.endswith("_result") else "agent", action)
    own: dict[str, Any] = {}
    metadata: dict[str, Any] = {}
    # Longer paths first: they make the objects that a shorter path may only need to exist.
    for field, same in sorted(by_field(conditions).items(), key=lambda item: -len(item[0].path)):
        values = _values_for(field, same, event)
        if values is None:
            return None
        _put(own if field.own else metadata, field.path, values)
        event.actor = own.get("actor", event.actor)
    if isinstance(own.get("value"), dict):
        metadata |= own["value"]
    event.metadata = metadata or None
    event.content = text(own.get("content", ""))
    event.kind, event.args = own.get("kind"), own.get("args")
    event.error, event.denied = (text(own[name]) == "true" if name in own else None for name in ("error", "denied"))
    event.agent, event.server = (text(own[name]) if name in own else None for name in ("agent", "server"))
    return event


def _values_for(field: ir.Field, conditions: list[ir.FieldCondition], event: Event) -> list[ir.Value] | None:
    """What to put at the field: nothing, if the event meets the conditions as it is. None if there is no way."""
    word = last_key(field) or "value"
    usual = {"actor": event.actor, "kind": kind_of(event), "content": ""}.get(word) if field.own else None
    values: list[ir.Value] = []
    for group in sorted(about_one_value(field, conditions), key=lambda group: pinned(group) is None):
        if any(all(holds(condition, value) for condition in group) for value in (usual, *values)):
            continue
        if field.own and word in ("error", "denied"):
            group.append(ir.OneOf(field=field, values=(False, True)))
        if (value := next(sample_values(group, word), None)) is None:
            return None
        values.append(value)
    return values


def _put(root: dict[str, Any], path: Sequence[str | None], values: Sequence[object]) -> None:
    """Adds the values at the path: for `lines.*.sku`, the values "a" and "b" give {"lines": [{"sku": "a"}, ...]}."""

    def nested(rest: Sequence[str | None], value: object) -> object:
        if not rest:
            return value
        return [nested(rest[1:], value)] if rest[0] is None else {rest[0]: nested(rest[1:], value)}

    def merged(old: object, new: object) -> object:
        if isinstance(old, dict) and isinstance(new, dict):
            return old | {key: merged(old.get(key), value) for key, value in new.items()}
        if isinstance(old, list) and isinstance(new, list):
            return old + new
        return new if old is None else old

    for at, value in enumerate(values):
        key = path[0] or f"key{len(root) + at + 1}"
        root[key] = merged(root.get(key), nested(path[1:], value))

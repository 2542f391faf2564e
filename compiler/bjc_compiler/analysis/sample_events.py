"""Makes up events that meet conditions. The work is a best effort: the compiled module has the last word."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import islice, permutations
from typing import Any, NamedTuple

from bjc_compiler.analysis.conditions import (
    about_one_value,
    by_field,
    holds,
    is_ordering,
    literals,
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


def sample_values(conditions: Sequence[ir.FieldCondition], word: str, number: int = 0) -> Iterator[ir.Value]:
    """Values that meet the conditions. Another `number` gives other ones, where there are."""
    for value in _candidates(conditions, word, number):
        if all(holds(condition, value) for condition in conditions):
            yield value


def _candidates(conditions: Sequence[ir.FieldCondition], word: str, number: int) -> Iterator[ir.Value]:
    if (values := pinned(conditions)) is not None:
        yield from (*values[number:], *values)
        yield from (f"{value}.0" for value in values if type(value) is int)
        return
    given = [literal for condition in conditions for literal in literals(condition)]
    if any(map(is_ordering, conditions)):
        for nudge in (number, -number, Fraction(number, 1024), 0):
            for point in points_around(given):
                yield int(point + nudge) if (point + nudge).denominator == 1 else float(point + nudge)
        return
    wanted = [condition for condition in dict.fromkeys(conditions) if not condition.negated]
    fixed = [condition.text for condition in wanted if isinstance(condition, ir.Contains)]
    samples = [regex_samples(condition.regex) for condition in wanted if isinstance(condition, ir.Matches)]
    for suffix in (f" {number + 1}", str(number + 1), "") if number else ("", " x"):
        for choice in range(4 if fixed or samples else 0):
            for parts in islice(permutations(fixed + [found[choice % len(found)] for found in samples]), 6):
                yield from (" ".join(parts) + suffix, "".join(parts) + suffix)
    if not number:
        yield from (not literal for literal in given if isinstance(literal, bool))
    yield from ("other" if given and not number else f"{word}-{number + 1}", number + 1, "?" * number)


def sample_event(
    wanted: Sequence[ir.Matcher], avoided: Sequence[ir.Matcher], variables: Mapping[str, ir.Value]
) -> Sample | None:
    """An event that all the wanted matchers match and, as far as can be, none of the avoided ones."""
    conditions = [_with_value(condition, variables) for matcher in wanted for condition in facts(matcher)]
    action = _action(wanted, conditions)
    if action is None:
        return None
    conditions.append(ir.Compare(field=ACTION, operator="=", value=action))
    sample = _build(action, conditions)
    for matcher in avoided:
        if sample is None or not matcher.names(action):
            continue
        own = demands(matcher)
        if not possible([*conditions, *own]) and not any(map(is_ordering, own)):
            continue
        # Failing one condition is enough. If none can be failed, the matcher must at least not be left undecided.
        ways = [[negation(c)] for c in own if not isinstance(c, ir.Bind) and c not in conditions]
        ways.append([_with_value(condition, {}) for condition in own])
        for way in ways:
            if possible([*conditions, *way]) and (better := _build(action, [*conditions, *way])):
                sample = better
                conditions += way
                break
    return sample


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
        if name and all(matcher.names(name) for matcher in wanted) and all(holds(c, name) for c in own):
            return name
    return None


def _build(action: str, conditions: Sequence[ir.Condition]) -> Sample | None:
    event = Event("", "tool" if action.endswith("_result") else "agent", action)
    own: dict[str, Any] = {}
    metadata: dict[str, Any] = {}
    # Longer paths first: they make the objects that a shorter path may only need to exist.
    for field, same in sorted(by_field(conditions).items(), key=lambda item: -len(item[0].path)):
        word = next((key for key in reversed(field.path) if key), "value")
        values: list[ir.Value] = []
        for group in sorted(about_one_value(field, same), key=lambda group: pinned(group) is None):
            usual = {"actor": event.actor, "kind": kind_of(event), "content": ""}.get(word) if field.own else None
            if any(all(holds(condition, value) for condition in group) for value in (usual, *values)):
                continue
            if field.own and word == "error":
                group.append(ir.OneOf(field=field, values=(False, True)))
            if (value := next(sample_values(group, word), None)) is None:
                return None
            values.append(value)
        if values:
            _put(own if field.own else metadata, field.path, values)
        if "actor" in own:
            event.actor = own["actor"]
    event.metadata = metadata or None
    event.content = text(own.get("content", ""))
    event.kind, event.args = own.get("kind"), own.get("args")
    event.error = text(own["error"]) == "true" if "error" in own else None
    event.agent = text(own["agent"]) if "agent" in own else None
    return Sample(event, {c.question: not c.negated for c in conditions if isinstance(c, ir.AskEvent)})


def _put(root: dict[str, Any], path: Sequence[str | None], values: Sequence[object]) -> None:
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

"""Compares the actions, fields and values that a judge names with those that sample logs show."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from bjc_base.errors import did_you_mean
from bjc_base.masking import Masker
from bjc_base.spelling import other_places, same_field, same_value
from bjc_base.text import one_line
from bjc_base.wildcards import names_action
from bjc_compiler.analysis.conditions import holds, is_ordering, literals
from bjc_compiler.analysis.findings import Code, Finding
from bjc_compiler.codegen.prelude.values import text
from bjc_grammar import ir
from bjc_grammar.printer import print_condition, print_field
from bjc_runtime.near_misses import renamed_action
from bjc_runtime.traces.vocabulary import FieldUse, Vocabulary

Path = tuple[str, ...]
Fields = dict[Path, list[FieldUse]]

_CONTENT = ("@content",)
_SIBLINGS = "if they are two things, name both in the judge or give the tool definitions"


def unseen_names(judge: ir.Judge, vocabulary: Vocabulary) -> Iterator[Finding]:
    logged = judge.rewrite(ir.Matcher, lambda matcher: matcher.model_copy(update={"name": matcher.logged_name}))
    return _Names(logged, vocabulary).findings()


def _path(field: ir.Field) -> Path:
    keys = tuple(key or "*" for key in field.path)
    return (f"@{keys[0]}", *keys[1:]) if field.own else keys


def declared_fields(schema: Any, path: Path = ()) -> Iterator[tuple[Path, FieldUse]]:
    """The fields of a tool's JSON Schema, with the values of an `enum`."""
    if not isinstance(schema, dict):
        return
    use = FieldUse()
    for value in schema["enum"] if isinstance(schema.get("enum"), list) else ():
        use.note(value)
    yield path, use
    yield from declared_fields(schema.get("items"), (*path, "*"))
    for key, inner in schema["properties"].items() if isinstance(schema.get("properties"), dict) else ():
        yield from declared_fields(inner, (*path, key))


def _differences(wanted: Path, known: Path) -> list[tuple[str, str]]:
    return [(one, other) for one, other in zip(wanted, known, strict=True) if one != other and "*" not in (one, other)]


class _Names:
    def __init__(self, judge: ir.Judge, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.known = {*vocabulary.actions, *vocabulary.tools, *(f"{tool}_result" for tool in vocabulary.tools)}
        self.matchers = list(judge.find(ir.Matcher))
        self.reads = list(ir.field_reads(judge))
        self.actions = {
            name: sorted(action for action in self.known if names_action(name, action))
            for name in {matcher.name for matcher in self.matchers}
        }
        self.fields = {name: self._fields(actions) for name, actions in self.actions.items()}
        self.named_paths = {(matcher.name, _path(field)) for matcher, field, _ in self.reads}
        self.named_values = {text(value) for *_, condition in self.reads if condition for value in literals(condition)}

    def findings(self) -> Iterator[Finding]:
        renamed = {
            name: renamed_action(name, self.known, self.actions) for name, seen in self.actions.items() if not seen
        }
        noted = set()
        for matcher in self.matchers:
            name = matcher.name
            if near := renamed.get(name):
                message = f"the samples never show `{name}`, but they show `{near}`"
                yield Finding(Code.NEAR_MISS, matcher.span, message, f"did you mean `{near}`? {_SIBLINGS}")
            elif (name, matcher.actor) not in noted and (finding := self._unseen_action(matcher)):
                noted.add((name, matcher.actor))
                yield finding
        # Conditions on a `let` name reach each of its matchers, and need make sense for only one of them.
        by_place: dict[object, list[Finding | None]] = {}
        for matcher, field, condition in self.reads:
            if self.actions[matcher.name] and (not field.own or field.path[0] in ("args", "content")):
                found = list(self._field(matcher.name, field, condition))
                yield from (finding for finding in found if finding.code is Code.NEAR_MISS)
                by_place.setdefault((field.span.start, condition or field), []).extend(found or [None])
        for findings in by_place.values():
            if all(finding and finding.code is not Code.NEAR_MISS for finding in findings):
                yield from filter(None, findings[:1])

    def _unseen_action(self, matcher: ir.Matcher) -> Finding | None:
        name, actions = matcher.name, self.actions[matcher.name]
        if not actions:
            hint = "check the name against `bjc events`, or add a sample that has it"
            return Finding(Code.UNSEEN_ACTION, matcher.span, f"the samples never show `{name}`", hint)
        uses = [self.vocabulary.actions[action] for action in actions if action in self.vocabulary.actions]
        actors = sorted({actor for use in uses for actor in use.actors})
        if matcher.actor and actors and matcher.actor not in actors:
            hint = f"there it is by {' or '.join(actors)}; change the actor, or add a sample that has it"
            return Finding(Code.UNSEEN_ACTION, matcher.span, f"the samples never show `{matcher.actor}:{name}`", hint)
        return None

    def _fields(self, actions: Sequence[str]) -> Fields:
        fields: Fields = {}
        for action in actions:
            # A result has its call's fields under `@args`.
            for source, prefix in ((action, ()), (action.removesuffix("_result"), ("@args",))):
                found = list(declared_fields(tool.parameters)) if (tool := self.vocabulary.tools.get(source)) else []
                if seen := self.vocabulary.actions.get(source):
                    found += [(_split(path), use) for path, use in seen.fields.items()]
                for path, use in found:
                    fields.setdefault((*prefix, *path), []).append(use)
            if seen := self.vocabulary.actions.get(action):
                fields.setdefault(_CONTENT, []).append(seen.content)
        return fields

    def _field(self, name: str, field: ir.Field, condition: ir.FieldCondition | None) -> Iterator[Finding]:
        path, fields, shown = _path(field), self.fields[name], f"`{print_field(field)}` in `{name}`"
        alike = {known: _differences(path, known) for known in fields if len(known) == len(path)}
        if uses := [use for known, differences in alike.items() if not differences for use in fields[known]]:
            if condition and not is_ordering(condition) and not any(use.has_more for use in uses):
                yield from self._values(name, condition, sorted({value for use in uses for value in use.values}))
            return
        near = [
            ".".join(known)
            for known, differences in alike.items()
            if all(same_field(*pair) for pair in differences) and (name, known) not in self.named_paths
            if known[0].startswith("@") == field.own
        ]
        if near := near or [place for place in other_places(".".join(path)) if self._shows(name, place)]:
            message = f"the samples never show {shown}, but they show `{min(near)}`"
            yield Finding(Code.NEAR_MISS, field.span, message, f"did you mean `{min(near)}`? {_SIBLINGS}")
        elif path not in (_CONTENT, ("@args",)):
            others = [".".join(known) for known in fields if known and known[0].startswith("@") == field.own]
            listed = f"its fields there are {one_line(', '.join(others), 200)}" if others else "it has no fields there"
            hint = did_you_mean(".".join(path), others) or f"{listed}; use one of those, or add a sample that has it"
            yield Finding(Code.UNSEEN_FIELD, field.span, f"the samples never show {shown}", hint)

    def _shows(self, name: str, place: str) -> bool:
        uses = [use for action in self.actions[name] if (use := self.vocabulary.actions.get(action))]
        if place in ("@content", "@error"):
            return name == "message" if place == "@content" else any(use.errors for use in uses)
        if place.startswith("@args") and not any(use.kinds["result"] > use.errors for use in uses):
            return False
        return _split(place) in self.fields[name] and (name, _split(place)) not in self.named_paths

    def _values(self, name: str, condition: ir.FieldCondition, seen: Sequence[str]) -> Iterator[Finding]:
        field = condition.field
        tests: list[ir.Compare | ir.OneOf | ir.Contains | ir.Matches] = [
            ir.Compare(field=field, operator="=", value=v) for v in literals(condition)
        ]
        if isinstance(condition, ir.Contains | ir.Matches):
            tests.append(condition.model_copy(update={"negated": False}))
        for test in tests:
            if not seen or any(holds(test, value) for value in seen):
                continue
            message = f"the samples never show `{print_condition(test)}` in `{name}`"
            near = [value for value in seen for wanted in literals(test) if same_value(text(wanted), value)]
            if near := [value for value in near if value not in self.named_values]:
                hint = f'did you mean "{near[0]}"? If they are two things, name both in the judge'
                yield Finding(Code.NEAR_MISS, condition.span, f'{message}, but they show "{near[0]}"', hint)
                continue
            key = field.path[-1] or ""
            values = ", ".join(f'"{one_line(Masker().value({key: value})[key], 30)}"' for value in seen[:5])
            listed = f"there it is {values}{', ...' * (len(seen) > 5)}; " if literals(test) else ""
            hint = f"{listed}check the spelling; what a rule forbids may well be in no sample"
            yield Finding(Code.UNSEEN_VALUE, condition.span, message, hint)


def _split(path: str) -> Path:
    return tuple(quoted or bare for quoted, bare in re.findall(r"`([^`]*)`|([^.]+)", path))

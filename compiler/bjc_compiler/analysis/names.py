"""Compares the actions, fields and values that a judge names with those that sample logs show."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import Any

from bjc_base.errors import did_you_mean
from bjc_base.masking import Masker
from bjc_base.spelling import other_places, same_field, same_value
from bjc_base.text import one_line
from bjc_base.wildcards import names_action
from bjc_compiler.analysis.conditions import holds, is_ordering, last_key, literals
from bjc_compiler.analysis.findings import FAULT, Finding, Lint
from bjc_compiler.codegen.prelude.values import container, text
from bjc_grammar import ir
from bjc_grammar.printer import print_condition, print_field
from bjc_grammar.reads import Read, reads_of
from bjc_runtime.events import Event
from bjc_runtime.near_misses import renamed_action
from bjc_runtime.traces.vocabulary import ActionUse, FieldUse, Vocabulary

Path = tuple[str, ...]
"""A field's keys as the samples have them: ("lines", "*", "sku"), or ("@args", "id")."""
Fields = dict[Path, list[FieldUse]]
"""What the samples and the tools' definitions show at each path, for the actions of one name or wildcard."""

_CONTENT = ("@content",)
_CHECK_SPELLING = "check the spelling; what a rule forbids may well be in no sample"
_SIBLINGS = "if they are two things, name both in the judge or give the tool definitions"


def unseen_names(judge: ir.Judge, vocabulary: Vocabulary) -> Iterator[Finding]:
    """Lets must be inlined. Acts are left out, since they are the same whatever the tools are called."""
    logged = judge.rewrite(ir.Matcher, lambda matcher: matcher.model_copy(update={"name": matcher.logged_name}))
    matchers = [matcher for matcher in logged.find(ir.Matcher) if not matcher.act]
    reads = [read for read in map(_as_logged, reads_of(logged, logged.memories)) if read and not read.matcher.act]
    names = _NameComparison(matchers, reads, vocabulary)
    yield from names.unseen_actions(matchers)
    yield from names.unseen_fields(reads)


def _as_logged(read: Read) -> Read | None:
    """The read as one of the event that holds the field in the log. None if the samples say nothing of that field."""
    matcher, field = read.matcher, read.field
    if not field.own:
        return read
    if matcher.outcome:
        matcher = matcher.model_copy(update={"name": f"{matcher.name}_result"})
    match field.path:
        case ("value", item, *_) if item is None or item.isdigit():
            pass  # The result is a list, which has no fields but those under `@value`.
        case ("value", str(), *_):
            field = ir.Field(path=field.path[1:], span=field.span)
        case (name, *_) if name not in ("args", "content"):
            return None
    return read._replace(matcher=matcher, field=field)


def _path(field: ir.Field) -> Path:
    keys = tuple(key or "*" for key in field.path)
    return (f"@{keys[0]}", *keys[1:]) if field.own else keys


def _split(path: str) -> Path:
    return tuple(quoted or bare for quoted, bare in re.findall(r"`([^`]*)`|([^.]+)", path))


def declared_fields(schema: Any, path: Path = ()) -> Iterator[tuple[Path, FieldUse]]:
    """The fields of a tool's JSON Schema, with the values of an `enum`."""
    if not isinstance(schema, dict):
        return
    use = FieldUse()
    if isinstance(schema.get("enum"), list):
        for value in schema["enum"]:
            use.note(value)
    yield path, use
    yield from declared_fields(schema.get("items"), (*path, "*"))
    if isinstance(schema.get("properties"), dict):
        for key, inner in schema["properties"].items():
            yield from declared_fields(inner, (*path, key))


def _fields_of_lists(texts: Iterable[str]) -> Iterator[tuple[Path, FieldUse]]:
    """What `@value.*` reaches in those of the texts that are JSON lists."""
    items = ActionUse()
    for listed in map(container, texts):
        if isinstance(listed, list):
            items.note(Event("", "tool", "", metadata={"list": listed}))
    return ((("@value", *_split(path)[1:]), use) for path, use in items.fields.items())


def _differences(wanted: Path, known: Path) -> list[tuple[str, str]]:
    """The keys that differ, in two paths of one length."""
    differences = []
    for one, other in zip(wanted, known, strict=True):
        # A `*` in the samples is a list's items, or keys that are ids. A key for either has digits.
        is_an_item = other == "*" and any(map(str.isdigit, one))
        if one not in (other, "*") and not is_an_item:
            differences.append((one, other))
    return differences


def _uses(path: Path, fields: Fields) -> list[FieldUse]:
    alike = (known for known in fields if len(known) == len(path) and not _differences(path, known))
    return [use for known in alike for use in fields[known]]


def _is_inside_text(path: Path, fields: Fields) -> bool:
    """Whether the path leads into a string that holds JSON, whose keys the samples do not list."""
    if path[0] == "@value" and path[:1] not in fields:
        return True
    above = (use for length in range(1, len(path)) for use in _uses(path[:length], fields))
    return any(value.lstrip().startswith(("[", "{")) for use in above for value in use.values)


def _with_star(path: Path, fields: Fields) -> str | None:
    """The known path that has the same keys, and more `*`s: `lines.*.sku` for `lines.sku`."""

    def keys(of: Path) -> list[str]:
        return [key for key in of if key != "*"]

    longer = (known for known in fields if len(known) > len(path) and keys(known) == keys(path))
    return min(map(".".join, longer), default=None)


class _NameComparison:
    """A name that the judge itself uses is never offered as a near miss: naming both says that they are two things."""

    def __init__(self, matchers: Sequence[ir.Matcher], reads: Sequence[Read], vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.known = {*vocabulary.actions, *vocabulary.tools, *(f"{tool}_result" for tool in vocabulary.tools)}
        names = {matcher.name for matcher in matchers} | {read.matcher.name for read in reads}
        self.actions = {name: sorted(action for action in self.known if names_action(name, action)) for name in names}
        self.fields = {name: self._fields(actions) for name, actions in self.actions.items()}
        self.named_paths = {(read.matcher.name, _path(read.field)) for read in reads}
        self.named_values = {text(value) for read in reads if read.test for value in literals(read.test)}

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
                for path, use in _fields_of_lists(seen.content.values):
                    use.has_more |= seen.content.has_more
                    fields.setdefault(path, []).append(use)
        return fields

    def unseen_actions(self, matchers: Sequence[ir.Matcher]) -> Iterator[Finding]:
        unseen = [name for name, actions in self.actions.items() if not actions]
        renamed = {name: renamed_action(name, self.known, self.actions) for name in unseen}
        noted = set()
        for matcher in matchers:
            name = matcher.name
            if near := renamed.get(name):
                message = f"the samples never show `{name}`, but they show `{near}`"
                yield Finding(Lint.NEAR_MISS, matcher.span, message, f"did you mean `{near}`? {_SIBLINGS}")
            elif (name, matcher.actor) not in noted and (finding := self._unseen_action(matcher)):
                noted.add((name, matcher.actor))
                yield finding

    def _unseen_action(self, matcher: ir.Matcher) -> Finding | None:
        name, actions = matcher.name, self.actions[matcher.name]
        if not actions:
            hint = "check the name against `bjc events`, or add a sample that has it"
            return Finding(Lint.UNSEEN_ACTION, matcher.span, f"the samples never show `{name}`", hint)
        uses = [self.vocabulary.actions[action] for action in actions if action in self.vocabulary.actions]
        actors = sorted({actor for use in uses for actor in use.actors})
        if matcher.actor and not matcher.outcome and actors and matcher.actor not in actors:
            hint = f"there it is by {' or '.join(actors)}; change the actor, or add a sample that has it"
            return Finding(Lint.UNSEEN_ACTION, matcher.span, f"the samples never show `{matcher.actor}:{name}`", hint)
        return None

    def unseen_fields(self, reads: Sequence[Read]) -> Iterator[Finding]:
        # One place in the judge may be read of several tools: those of a `let` name, or of an `each` pattern.
        by_place: dict[object, list[Read]] = {}
        for read in reads:
            if self.actions[read.matcher.name]:
                by_place.setdefault((read.field.span.start, read.test or read.field), []).append(read)
        for same_place in by_place.values():
            yield from self._at_one_place(same_place)

    def _at_one_place(self, reads: Sequence[Read]) -> Iterator[Finding]:
        """A fault in any of the tools is reported, and a note only if every tool has one."""
        by_tool = {read.matcher.name: list(self._findings(read)) for read in reads}
        findings = list(chain.from_iterable(by_tool.values()))
        if faults := [finding for finding in findings if finding.code.severity == FAULT]:
            yield from faults
            return
        if all(by_tool.values()):
            yield findings[0]
        if not isinstance(reads[0].test, ir.Exists):
            yield from self._unshared_fields(by_tool)

    def _unshared_fields(self, by_tool: dict[str, list[Finding]]) -> Iterator[Finding]:
        """A value need make sense for only one of the tools, but a field that one lacks is missing at each call."""
        lacking = {}
        for name, findings in by_tool.items():
            for finding in findings:
                if finding.code is Lint.UNSEEN_FIELD:
                    lacking[name] = finding
        having = [name for name in by_tool if name not in lacking]
        if having:
            hint = "give that tool a check of its own, or test the field with `exists` first"
            for finding in lacking.values():
                message = f"{finding.message}, though they do in `{having[0]}`"
                yield Finding(Lint.UNSHARED_FIELD, finding.span, message, hint)

    def _findings(self, read: Read) -> Iterator[Finding]:
        name, path, test = read.matcher.name, _path(read.field), read.test
        fields = self.fields[name]
        uses = _uses(path, fields)
        is_compared = isinstance(test, ir.Compare | ir.OneOf)
        holds_no_value = not any(use.values or use.has_more for use in uses)
        finds_nothing = not uses or (is_compared and holds_no_value)
        if finds_nothing and (starred := _with_star(path, fields)):
            message = f"`{print_field(read.field)}` in `{name}` lacks a `*`: the samples show `{starred}`"
            hint = f"write `{starred}`, or go over the list with `any` or `all`"
            yield Finding(Lint.MISSING_STAR, read.field.span, message, hint)
        elif not uses:
            yield from self._unseen_field(read)
        elif test and not is_ordering(test) and not any(use.has_more for use in uses):
            yield from self._unseen_values(name, test, sorted({value for use in uses for value in use.values}))

    def _unseen_field(self, read: Read) -> Iterator[Finding]:
        name, field = read.matcher.name, read.field
        path, fields, shown = _path(field), self.fields[name], f"`{print_field(field)}` in `{name}`"
        # `env = prod` reads the field `prod`, where the text "prod" was meant.
        is_a_value = len(path) == 1 and any(path[0] in use.values for use in chain(*fields.values()))
        if is_a_value and read.test is None:
            message = f"the samples never show a field `{path[0]}` in `{name}`, but they show that value"
            yield Finding(Lint.NEAR_MISS, field.span, message, f'put text in double quotes: "{path[0]}"')
        elif near := min(self._near_fields(name, field), default=None):
            message = f"the samples never show {shown}, but they show `{near}`"
            yield Finding(Lint.NEAR_MISS, field.span, message, f"did you mean `{near}`? {_SIBLINGS}")
        elif path not in (_CONTENT, ("@args",)) and not _is_inside_text(path, fields):
            others = [".".join(known) for known in fields if known and known[0].startswith("@") == field.own]
            listed = f"its fields there are {one_line(', '.join(others), 200)}" if others else "it has no fields there"
            hint = did_you_mean(".".join(path), others) or f"{listed}; use one of those, or add a sample that has it"
            yield Finding(Lint.UNSEEN_FIELD, field.span, f"the samples never show {shown}", hint)

    def _near_fields(self, name: str, field: ir.Field) -> list[str]:
        path = _path(field)
        respelled = []
        for known in self.fields[name]:
            is_alike = len(known) == len(path) and known[0].startswith("@") == field.own
            is_free = (name, known) not in self.named_paths
            if is_alike and is_free and all(same_field(*pair) for pair in _differences(path, known)):
                respelled.append(".".join(known))
        return respelled or [place for place in other_places(".".join(path)) if self._shows(name, place)]

    def _shows(self, name: str, place: str) -> bool:
        """Whether the samples have something at that other place which the judge would surely want."""
        uses = [use for action in self.actions[name] if (use := self.vocabulary.actions.get(action))]
        if place == "@content":
            return name == "message"
        if place == "@error":
            return any(use.errors for use in uses)
        has_a_successful_result = any(use.kinds["result"] > use.errors for use in uses)
        if place.startswith("@args") and not has_a_successful_result:
            return False
        return _split(place) in self.fields[name] and (name, _split(place)) not in self.named_paths

    def _unseen_values(self, name: str, condition: ir.FieldCondition, seen: Sequence[str]) -> Iterator[Finding]:
        field = condition.field
        tests: list[ir.Compare | ir.Contains | ir.Matches] = [
            ir.Compare(field=field, operator="=", value=value, span=condition.span) for value in literals(condition)
        ]
        if isinstance(condition, ir.Contains | ir.Matches):
            tests.append(condition.model_copy(update={"negated": False}))
        for test in tests:
            if seen and not any(holds(test, value) for value in seen):
                yield self._unseen_value(name, test, seen)

    def _unseen_value(self, name: str, test: ir.Compare | ir.Contains | ir.Matches, seen: Sequence[str]) -> Finding:
        message = f"the samples never show `{print_condition(test)}` in `{name}`"
        key = last_key(test.field)
        if not isinstance(test, ir.Compare):
            return Finding(Lint.UNSEEN_VALUE, test.span, message, _CHECK_SPELLING)
        for value in seen:
            if value not in self.named_values and same_value(text(test.value), value):
                near = self._masker.value(value, key)
                hint = f'did you mean "{near}"? If they are two things, name both in the judge'
                return Finding(Lint.NEAR_MISS, test.span, f'{message}, but they show "{near}"', hint)
        listed = [f'"{one_line(self._masker.value(value, key), 30)}"' for value in seen[:5]]
        if len(seen) > 5:
            listed.append("...")
        return Finding(Lint.UNSEEN_VALUE, test.span, message, f"there it is {', '.join(listed)}; {_CHECK_SPELLING}")

    @cached_property
    def _masker(self) -> Masker:
        """It knows the secrets in all of the samples' fields and texts, since another field may quote one."""
        values: list[object] = []
        for action in self.vocabulary.actions.values():
            values += action.content.values
            for path, use in action.fields.items():
                values.append({path.rstrip(".*").rpartition(".")[2].strip("`"): list(use.values)})
        return Masker().knowing(values)

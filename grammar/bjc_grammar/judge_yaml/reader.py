"""A judge.yaml to a validated IR. A bad value is reported and replaced by a stand-in, so that the rest is checked."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from bjc_base.errors import BjcError, refuse_newer
from bjc_base.yaml12 import Document, load_yaml
from bjc_grammar import ir
from bjc_grammar.problems import Problems, suggest
from bjc_grammar.spelling import ACTORS, is_bare
from bjc_grammar.validate import validate, validate_outline

VERSION = 1
CONTENT = ir.Field(path=("content",), own=True)

_CHECK_KEYS = {
    "ordering": ("first", "before"),
    "pairing": ("each", "followedBy"),
    "required": ("match", "after"),
    "forbidden": ("match", "after"),
    "count": ("match", "after", "min", "max", "distinctBy"),
}
_PROSE = ("name", "description", "source", "quote", "question")
_MOST_ALIASED = 50_000
"""Lower than for a suite, since each repeated matcher becomes code."""


def parse_yaml_judge(text: str, file: str = "") -> ir.Judge:
    document = load_yaml(text, file, most_aliased=_MOST_ALIASED, prose=_PROSE)
    if not isinstance(document.value, dict) or "cases" in document.value:
        hint = "a judge.yaml has `version`, `behavior` and `metaBehaviors`; for a suite, use `bjc run`"
        raise BjcError(document.place(message="this is not a judge", hint=hint))
    problems = Problems(text, file)
    judge = _judge(_Entry(document, problems, (), document.value))
    if not problems:
        validate_outline(judge, problems)
    validate(judge, (), problems)
    problems.raise_any()
    return judge


@dataclass
class _Entry:
    """A value in the document, with its place. It is false if it is absent or null."""

    document: Document
    problems: Problems
    path: tuple[str | int, ...]
    value: Any

    def __bool__(self) -> bool:
        return self.value is not None

    def __getitem__(self, key: str) -> "_Entry":
        return self._child(key, self.value.get(key) if isinstance(self.value, dict) else None)

    def _child(self, key: str | int, value: Any) -> "_Entry":
        return _Entry(self.document, self.problems, (*self.path, key), value)

    @property
    def span(self) -> ir.Span:
        place = self.document.place(*self.path)
        return ir.Span(place.line, place.column)

    def report(self, message: str, hint: str = "") -> None:
        self.problems.add(self.span, message, hint)

    def expected(self, what: str, hint: str = "") -> None:
        name = f"`{self.path[-1]}`" if isinstance(self.path[-1], str) else f"each item of `{self.path[-2]}`"
        self.report(f"{name} must be {what}" if self else f"{name} is missing: it must be {what}", hint)

    def is_mapping(self, known: Collection[str] | None = None) -> bool:
        """Reports it if it is not one, or has a key that is not known."""
        if not isinstance(self.value, dict):
            self.expected("a mapping", f"its keys are {', '.join(known)}" if known else "")
            return False
        for key in self.value:
            if known and key not in known:
                self[key].report(f"unknown key `{key}`", suggest(key, known))
        return True

    def items(self) -> list["_Entry"]:
        if isinstance(self.value, list):
            return [self._child(index, item) for index, item in enumerate(self.value)]
        if self:
            self.expected("a list", "start each item with `- `")
        return []

    def text(self) -> str:
        if self and not isinstance(self.value, list | dict):
            return self.document.written(*self.path)
        self.expected("text")
        return f"{self.path}"

    def choice(self, what: str, choices: Collection[str]) -> Any:
        if isinstance(self.value, str) and self.value in choices:
            return self.value
        self.expected(what, suggest(str(self.value), choices))
        return None

    def whole(self) -> int | None:
        if type(self.value) in (int, float) and self.value >= 0 and self.value % 1 == 0:
            return int(self.value)
        if self:
            self.expected("a whole number, 0 or more")
        return None


def _judge(root: _Entry) -> ir.Judge:
    version = root["version"]
    if type(version.value) is int:
        refuse_newer("judge.yaml", root.document.file, version.value, VERSION)
    if version.value not in (VERSION, str(VERSION)):
        version.expected(str(VERSION))
    root.is_mapping(("version", "behavior", "metaBehaviors"))
    keys = ("name", "trigger", "checks", "semanticChecks", "source")
    rules = tuple(_rule(rule) for rule in root["metaBehaviors"].items() if rule.is_mapping(keys))
    return ir.Judge(behavior=root["behavior"].text(), rules=rules, version=1, span=root.span)


def _rule(rule: _Entry) -> ir.Rule:
    checks = [_check(check) for check in rule["checks"].items() if check.is_mapping()]
    for check in rule["semanticChecks"].items():
        if check.is_mapping(("quote", "question")):
            form = ir.Ask(question=check["question"].text(), span=check["question"].span)
            checks.append(ir.Check(quote=check["quote"].text(), form=form, span=check.span))
    return ir.Rule(
        name=rule["name"].text(),
        when=_trigger(rule["trigger"]) if rule["trigger"] else None,
        checks=tuple(filter(None, checks)),
        source=rule["source"].text() if rule["source"] else None,
        span=rule.span,
    )


def _trigger(trigger: _Entry) -> ir.Trigger | None:
    if not trigger.is_mapping(("description", "match", "semantic")):
        return None
    description, semantic, span = trigger["description"], trigger["semantic"], trigger.span
    if semantic and not isinstance(semantic.value, bool):
        semantic.expected("true or false")
    if bool(semantic.value) == bool(trigger["match"]):
        trigger.report("a trigger has either `match` or `semantic: true`", "give it exactly one of them")
        return None
    if semantic.value:
        return ir.Trigger(on=ir.Ask(question=description.text(), span=description.span), span=span)
    return ir.Trigger(on=_pattern(trigger["match"]), description=description.text() if description else None, span=span)


def _check(check: _Entry) -> ir.Check | None:
    kind = check["type"].choice("a type of check", _CHECK_KEYS)
    if kind is None:
        return None
    check.is_mapping(("type", "quote", *_CHECK_KEYS[kind]))
    span = check.span
    after = _pattern(check["after"]) if check["after"] else None
    form: ir.Form
    match kind:
        case "ordering":
            form = ir.Require(pattern=_pattern(check["first"]), before=_pattern(check["before"]), span=span)
        case "pairing":
            form = ir.Followed(each=_pattern(check["each"]), by=_pattern(check["followedBy"]), span=span)
        case "required":
            form = ir.Require(pattern=_pattern(check["match"]), after=after, span=span)
        case "forbidden":
            form = ir.Never(pattern=_pattern(check["match"]), after=after, span=span)
        case _:
            if not (check["min"] or check["max"]):
                check.report("this count has no bounds", "give it `min`, `max` or both")
            low, high, distinct = check["min"].whole(), check["max"].whole(), _distinct(check["distinctBy"])
            pattern = _pattern(check["match"])
            if distinct and distinct != CONTENT and high is not None:
                pattern = _having(pattern, distinct)
            form = ir.Count(pattern=pattern, after=after, distinct=distinct, low=low, high=high, span=span)
    return ir.Check(quote=check["quote"].text(), form=form, span=span)


def _distinct(field: _Entry) -> ir.Field | None:
    if field.value == "content":
        return CONTENT
    if isinstance(field.value, str) and field.value.startswith("metadata.") and field.value != "metadata.":
        return ir.Field(path=(field.value.removeprefix("metadata."),), span=field.span)
    if field:
        field.expected("`content` or `metadata.KEY`")
    return None


def _having(pattern: ir.Pattern, field: ir.Field) -> ir.Pattern:
    """behavior-judge passes over an event that lacks the `distinctBy` field, which here would be undecided."""
    exists = ir.Exists(field=field, span=field.span)
    return pattern.rewrite(ir.Matcher, lambda one: one.model_copy(update={"conditions": (*one.conditions, exists)}))


def _pattern(match: _Entry) -> ir.Pattern:
    if not match.value:
        match.expected("a matcher or a list of them", "for example, `action: issue_refund`")
        return ir.Pattern(matchers=())
    entries = match.items() if isinstance(match.value, list) else [match]
    keys = ("action", "actor", "contentIncludes", "metadata")
    return ir.Pattern(matchers=tuple(_matcher(entry) for entry in entries if entry.is_mapping(keys)), span=match.span)


def _matcher(matcher: _Entry) -> ir.Matcher:
    """A key with no value is an error here: dropping it would make the matcher take more events."""
    given, metadata = matcher.value, matcher["metadata"]
    if given in ({}, {"metadata": {}}):
        matcher.report("this matcher is empty", "give it an `action`, `actor`, `contentIncludes` or `metadata`")
    conditions: list[ir.Condition] = []
    if "contentIncludes" in given:
        content = matcher["contentIncludes"]
        conditions.append(ir.Contains(field=CONTENT, text=content.text(), span=content.span))
    if "metadata" in given and metadata.is_mapping():
        conditions += (_equality(key, metadata[key]) for key in metadata.value)
    action = matcher["action"].text() if "action" in given else None
    return ir.Matcher(
        name="*" if action is None else action,
        quoted=action is not None and ("*" in action or not is_bare(action)),
        actor=matcher["actor"].choice("an actor", ACTORS) if "actor" in given else None,
        conditions=tuple(conditions),
        span=matcher.span,
    )


def _equality(key: str, entry: _Entry) -> ir.Compare:
    text, span = entry.text(), entry.span
    if isinstance(entry.value, int | float) and text != (as_json := json.dumps(entry.value).removesuffix(".0")):
        entry.report(
            f'metadata is compared as text, and this could be "{text}" or "{as_json}"', "quote the one you mean"
        )
    return ir.Compare(field=ir.Field(path=(key,), span=span), operator="=", value=text, span=span)

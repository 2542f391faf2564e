"""Finds the actions and fields that a judge names and a run never shows, and those that it shows under another name."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from bjc_base.errors import Diagnostic
from bjc_base.spelling import other_places, same_action, same_field, words
from bjc_base.wildcards import names_action
from bjc_runtime.compiled import RuleInfo
from bjc_runtime.events import Event, Trajectory


class NearMiss(NamedTuple):
    """A rule's action, or its field at that action, that the run shows only as `seen`."""

    rule: str
    action: str
    field: str | None
    seen: str

    @property
    def message(self) -> str:
        wanted = f"`{self.field}` of `{self.action}`" if self.field else f"`{self.action}`"
        return f'rule "{self.rule}" looks for {wanted}, which this run never shows, but it shows `{self.seen}`'

    @property
    def fault(self) -> Diagnostic:
        hint = (
            f"if it was renamed, write `{self.seen}` in the judge; "
            "if they are two things, name both in the judge or log the tool definitions"
        )
        return Diagnostic(self.message, hint=hint)


def renamed_action(name: str, known: Collection[str], named: Collection[str]) -> str | None:
    """The known action that `name` nearly is. One that the judge has `named` too is a sibling, and no near miss."""
    tool = name.removesuffix("_result")
    tools = {action.removesuffix("_result") for action in known}
    if any(names_action(tool, other) for other in tools):
        return None
    named_tools = {action.removesuffix("_result") for action in named}
    strangers, absent = tools - named_tools, named_tools - tools
    near = (other for other in strangers if same_action(tool, other) or _gained_prefix(tool, other, absent, strangers))
    return min((other + name[len(tool) :] for other in near), default=None)


def _gained_prefix(tool: str, other: str, absent: Collection[str], seen: Collection[str]) -> bool:
    """`shop_` is a namespace if two missing names of several words come with it. On one, it may be as `bulk_` is."""
    prefix = other.removesuffix(tool)
    if prefix == other or not prefix.endswith(("_", "-")):
        return False
    return sum(prefix + name in seen and len(words(name)) > 1 for name in absent) > 1


class NamesSeen:
    """A tally of what a run showed of a judge's names. Each worker fills its own, and `merge` joins them."""

    def __init__(self, rules: Sequence[RuleInfo]) -> None:
        self._rules = {rule["name"]: rule["actions"] for rule in rules}
        self._named: dict[str, set[str]] = {}
        for actions in self._rules.values():
            for name, fields in actions.items():
                self._named.setdefault(name, set()).update(fields)
        self._known: set[str] = set()
        self._missing_actions = set(self._named)
        # Each field not yet seen, with the near misses of it so far.
        self._missing_fields: dict[str, dict[str, set[str]]] = {
            name: {field: set() for field in fields} for name, fields in self._named.items() if fields
        }
        self._watched: dict[str, list[str]] = {}  # The names with missing fields that stand for each action.

    def add(self, trajectory: Trajectory) -> None:
        if not (self._missing_actions or self._watched):
            return
        actions = {event.action for event in trajectory.events}
        if not actions <= self._known:
            self._learn(actions)
        for tool in trajectory.tools:
            if tool.name not in self._known:
                self._learn([tool.name])
            parameters = (tool.parameters or {}).get("properties")
            if tool.name in self._watched:
                self._read_fields(tool.name, parameters, None)
            if (result := tool.name + "_result") in self._watched:
                self._read_fields(result, None, parameters)
        if not actions.isdisjoint(self._watched):
            for event in trajectory.events:
                if event.action in self._watched:
                    self._read_fields(event.action, event.metadata, event.args, event)
                    if not self._watched:
                        break

    def merge(self, other: "NamesSeen") -> None:
        for name, fields in self._missing_fields.items():
            theirs = other._missing_fields[name]
            self._missing_fields[name] = {path: near | theirs[path] for path, near in fields.items() if path in theirs}
        self._learn(other._known)

    def near_misses(self) -> list[NearMiss]:
        """In the order of the rules. Any of them means that a rule could not see what it is about."""
        renamed = {name: renamed_action(name, self._known, self._named) for name in self._missing_actions}
        found = []
        for rule, actions in self._rules.items():
            for name, fields in actions.items():
                if seen := renamed.get(name):
                    found.append(NearMiss(rule, name, None, seen))
                for field in fields:
                    if near := self._missing_fields[name].get(field, set()) - self._named[name]:
                        found.append(NearMiss(rule, name, field, min(near)))
        return found

    def _learn(self, actions: Iterable[str]) -> None:
        for action in set(actions) - self._known:
            self._known.add(action)
            names = [name for name in self._named if names_action(name, action)]
            self._missing_actions.difference_update(names)
            if names := [name for name in names if self._missing_fields.get(name)]:
                self._watched[action] = names

    def _read_fields(self, action: str, metadata: object, args: object, event: Event | None = None) -> None:
        waiting = False
        for name in self._watched[action]:
            missing = self._missing_fields[name]
            for field, near in list(missing.items()):
                if _has_path({"@args": args} if field.startswith("@args") else metadata, field, "", near):
                    del missing[field]
                elif event is not None:
                    near.update(place for place in other_places(field) if _shows(event, place))
            waiting = waiting or bool(missing)
        if not waiting:
            del self._watched[action]


def _shows(event: Event, path: str) -> bool:
    """Only where a rule would surely want it: a failed result has no fields, and most calls have a text."""
    if path in ("@content", "@error"):
        return event.action == "message" if path == "@content" else bool(event.error)
    return _has_path(
        {"@args": None if event.error else event.args} if path[0] == "@" else event.metadata, path, "", set()
    )


def _has_path(value: object, path: str, above: str, near: set[str]) -> bool:
    """Whether the value has the dotted path. Where it has a near miss instead, that path is added to `near`."""
    if not path or (isinstance(value, dict) and path in value):
        return True
    key, dot, rest = path.partition(".")
    if key == "*":
        members = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
        return any(_has_path(member, rest, above + "*.", near) for member in members)
    if not isinstance(value, dict):
        return False
    if key in value:
        return _has_path(value[key], rest, above + key + dot, near)
    for other in value:
        if same_field(key, str(other)) and _has_path(value[other], rest, f"{above}{other}{dot}", near):
            near.add(f"{above}{other}{dot}{rest}")
    return False
